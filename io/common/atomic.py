"""Writing a file so that a failure leaves the old one."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...model.report import AssetError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path of the same name in a scratch folder, and on success move it over `path`.

    Other files written into that folder, such as textures, move too and keep their relative places.
    """
    path = Path(path)
    try:
        if path.is_dir():
            raise AssetError(f"{path}: cannot be written: it is a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, so that the move is a rename on one file system.
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=path.parent) as scratch:
            written = Path(scratch) / path.name
            yield written
            companions = [each for each in Path(scratch).rglob("*") if each.is_file() and each != written]
            for file in (*companions, written):
                target = path.parent / file.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
    except OSError as error:
        raise AssetError(f"{path}: cannot be written: {error.strerror or error}") from error
