"""Writing a file so that a failure leaves the old one."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...model.report import AssetError
from .file_names import windows_refuses
from .scratch import scratch_folder

# Virus scanners and search indexers open each new file for a moment, and Windows renames no open file.
_RENAME_PAUSES = (0.05, 0.2, 0.75) if sys.platform == "win32" else ()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path in a scratch folder, and on success move that file over `path`. The caller verifies the file."""
    path = Path(path)
    try:
        if sys.platform == "win32" and windows_refuses(path.name):
            raise AssetError(f"{path}: cannot be written: Windows does not allow this file name")
        if path.is_dir():
            raise AssetError(f"{path}: cannot be written: it is a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as scratch:
            yield scratch / "new"
            move(scratch / "new", path)
    except OSError as error:
        raise AssetError(f"{path}: cannot be written: {error.strerror or error}") from error


def write_whole(path: Path, data: bytes) -> None:
    """Put `data` at `path`, or raise `AssetError` and leave what is there."""
    with replacing(path) as new:
        write_verified(new, data)


def write_verified(path: Path, data: bytes) -> None:
    """Raises `OSError` unless the disk holds exactly `data`."""
    path.write_bytes(data)
    flush_to_disk(path)
    if path.read_bytes() != data:
        raise OSError("the disk did not keep what was written to it")


def flush_to_disk(path: Path) -> None:
    """A network drive may only now say that it is full, and without this a power cut could leave an empty file."""
    with path.open("r+b") as file:
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise


def move(source: Path, target: Path) -> None:
    for pause in _RENAME_PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    try:
        source.replace(target)
    except PermissionError as error:
        raise OSError(f"{error.strerror}; it may be read-only, or open in a program") from error
