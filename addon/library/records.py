"""What an output was made from. Its record is also the lock by which runs share a folder."""

import errno
import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO

from ...io.common.scratch import lock
from .jobs import Result

FOLDER = ".rig"
POLL_SECONDS = 0.1


@dataclass
class Record:
    source: str = ""
    """Relative to the output's folder like all paths here, so that machines may mount a library in different places."""
    recipe: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    output: str = ""
    """Digests. That of the output is empty while it is being written."""
    result: Result = field(default_factory=Result)


class RecordFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self) -> Record:
        """An empty one if there is none, or it is damaged."""
        self._file.seek(0)
        try:
            stored = json.loads(self._file.read())
            return Record(**stored | {"result": Result(**stored["result"])})
        except (ValueError, TypeError, KeyError):
            return Record()

    def write(self, record: Record) -> None:
        self._file.truncate(0)
        self._file.write(json.dumps(asdict(record), indent=1).encode())
        self._file.flush()


@contextmanager
def locked_record(output: Path) -> Iterator[RecordFile]:
    """Waits while another run has it. The system lets go of a lock however its process ends."""
    folder = output.parent / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{output.name}.json").open("a+b") as file:
        file.seek(0)
        while _is_held(file):
            time.sleep(POLL_SECONDS)
        yield RecordFile(file)


def _is_held(file: BinaryIO) -> bool:
    try:
        lock(file)
    except OSError as error:
        # Some network file systems have no locks.
        return error.errno in (errno.EAGAIN, errno.EACCES)
    return False


def digest_of(path: Path) -> str:
    """Empty for a file that cannot be read. Dates are not to be trusted after a checkout, or across machines."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def code_digest() -> str:
    """Another version of the extension may make other props."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for path in sorted(
        (each for top in ("addon", "io", "model") for each in (root / top).rglob("*.py")), key=Path.as_posix
    ):
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:16]


def relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        # It is on another drive.
        return path.as_posix()
