"""Other names for files whose own paths USD misreads, such as those with a backslash or that are not UTF-8."""

import atexit
import functools
import re
import shutil
import tempfile
from pathlib import Path

from ...model.report import AssetError

_MISREAD = re.compile(r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]|<UDIM>|:SDF_FORMAT_ARGS:")
_PREFIX = "physics-assets-links-"


def usable_path(path: Path) -> Path:
    """The file's absolute path, or one that leads to it through a link with a plain name."""
    path = path.resolve()
    odd = next((each for each in (path, *path.parents) if _MISREAD.search(each.name)), None)
    if odd is None:
        return path
    try:
        folder = Path(tempfile.mkdtemp(dir=_links_folder()))
        # Its neighbours get links too, so that relative paths still lead to them.
        for each in odd.parent.iterdir():
            (folder / each.name).symlink_to(each)
        link = folder / f"{folder.name}-{_MISREAD.sub('_', odd.name[-50:])}"
        link.symlink_to(odd)
    except OSError as error:
        raise AssetError(f"{path.name}: USD cannot open a path with the name '{odd.name}'; rename that") from error
    return link / path.relative_to(odd)


def is_alias(path: Path) -> bool:
    """Such a path ends with this process, so it must not be kept."""
    return any(part.startswith(_PREFIX) for part in path.parts)


@functools.cache
def _links_folder() -> str:
    """It lasts as long as the process, since a stage opens its files when it first needs them."""
    folder = tempfile.mkdtemp(prefix=_PREFIX)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
