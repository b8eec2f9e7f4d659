"""The hidden folder in which an export prepares its files, and clearing up those that killed exports left.

An export holds a lock in its folder, and the system lets go of a lock however its process ends. So a folder whose lock
can be taken is abandoned.
"""

import errno
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PREFIX = ".writing-"
_LOCK = "lock"
_FILES = "files"
# Where no lock tells, a folder is taken for abandoned at this age.
_OLD_SECONDS = 3600


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder within `parent`, so that moving a file out of it is a rename on one file system."""
    for other in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if other.is_dir() and _is_abandoned(other):
                _remove(other)
    # Not by `tempfile`: on Windows only the owner may open what is made in its folders, even after a rename.
    folder = parent / f"{_PREFIX}{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        with (folder / _LOCK).open("wb") as file:
            with suppress(OSError):  # Some network file systems have no locks.
                lock(file)
            (folder / _FILES).mkdir()
            yield folder / _FILES
    finally:
        _remove(folder)


def scratch_beside(scratch: Path, suffix: str) -> Path:
    """A name in the scratch folder's `parent` that is cleared up with it, for a file that holds relative paths."""
    return scratch.parent.with_name(scratch.parent.name + suffix)


def _is_abandoned(folder: Path) -> bool:
    # The inner folder is made once the lock is held, so an export that is just starting is not taken for a dead one.
    if (folder / _FILES).exists():
        try:
            with (folder / _LOCK).open("r+b") as file:
                lock(file)
            return True
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                return False
    return time.time() - folder.stat().st_mtime > _OLD_SECONDS


def lock(file: BinaryIO) -> None:
    """Until the file is closed. It raises `OSError` if another holds the lock."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove(folder: Path) -> None:
    with suppress(OSError):
        for beside in folder.parent.glob(f"{folder.name}.*"):
            beside.unlink()
    shutil.rmtree(folder, ignore_errors=True)
