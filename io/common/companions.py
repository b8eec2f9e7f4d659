"""The files that go with a document, such as its textures: their names, and writing them beside it or into a zip."""

import hashlib
import itertools
import re
import struct
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Self

from ...model.report import Report
from ...model.visuals import Texture
from .atomic import move, replacing, write_verified
from .file_names import folded, portable

UDIM = "<UDIM>"
"""In the name of a tiled image, it stands for the number of each tile."""

_ENDING = re.compile(rf"[._]?{UDIM}.*|\.[^.]*$|$")
_MOST_ATTEMPTS = 10


@dataclass(frozen=True, eq=False)
class Companion:
    name: str
    contents: Mapping[str, bytes | None]
    """By the text that replaces `UDIM` in the name; a single file is under "". None is a file that is missing."""

    @classmethod
    def read(cls, name: str, tiles: Mapping[str, Texture], report: Report) -> Self:
        return cls(name, {tile: _content(texture, report) for tile, texture in tiles.items()})

    def files(self, name: str) -> dict[str, bytes | None]:
        return {name.replace(UDIM, tile): data for tile, data in self.contents.items()}

    def possible_names(self) -> Iterator[str]:
        """Its own, and then names that follow from its content, so that every export finds the same one."""
        pattern = "" not in self.contents
        name = portable(self.name.replace(UDIM, "{UDIM}") if pattern else self.name)
        yield (name := name.replace("{UDIM}", UDIM) if pattern else name)
        digest = hashlib.sha256(b"".join(data or b"" for data in self.contents.values()))
        while True:
            yield _ENDING.sub(rf"-{digest.hexdigest()[:8]}\g<0>", name, count=1)
            digest.update(b"next")


Paths = Mapping[Companion, str]
"""Where each is found from the document."""


def _content(texture: Texture, report: Report) -> bytes | None:
    try:
        return texture.path.read_bytes() if texture.data is None and texture.path else texture.data or b""
    except OSError as error:
        report.warn(texture.file_name, "", f"the image cannot be copied: {error.strerror}")
        return None


def place(companions: Collection[Companion], folder: str, root: Path | None = None) -> tuple[Paths, dict[str, bytes]]:
    """A path in `folder` for each, and the files to write. None takes the name of a different file.

    That holds for the files that are already in that folder under `root` too, which other documents may use.
    """
    is_there = root is not None and (root / folder).is_dir()
    present = {folded(each.name): each for each in (root / folder).iterdir()} if root and is_there else {}
    planned: dict[str, tuple[str, bytes | None]] = {}

    def fits(name: str, data: bytes | None) -> bool:
        if other := present.get(folded(name)):
            return other.name == name and data is not None and _holds(other, data)
        return planned.get(folded(name), (name, data)) == (name, data)

    paths = {}
    for companion in companions:
        name = next(
            each for each in companion.possible_names() if all(itertools.starmap(fits, companion.files(each).items()))
        )
        planned |= {folded(file): (file, data) for file, data in companion.files(name).items()}
        paths[companion] = f"{folder}/{name}"
    new = (each for key, each in planned.items() if key not in present)
    return paths, {f"{folder}/{name}": data for name, data in new if data is not None}


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def write_with_companions(
    path: Path, document: Callable[[Paths], bytes], companions: Collection[Companion], folder: str
) -> None:
    """Write the document, and its companions into `folder` beside it. Nothing moves until all of it is on the disk."""
    with replacing(path) as new:
        for attempts_left in reversed(range(_MOST_ATTEMPTS)):
            paths, files = place(companions, folder, path.parent)
            write_verified(new, document(paths))
            for number, data in enumerate(files.values()):
                write_verified(new.with_name(str(number)), data)
            try:
                for number, name in enumerate(files):
                    _add(new.with_name(str(number)), path.parent / name)
                return
            except FileExistsError:
                # An export that runs beside this one has just taken the name.
                if not attempts_left:
                    raise


def _add(source: Path, target: Path) -> None:
    """A rename alone would replace a file that is there."""
    target.parent.mkdir(exist_ok=True)
    target.touch(exist_ok=False)
    move(source, target)


def zipped(members: Mapping[str, bytes], *, align: int = 0) -> bytes:
    """A compressed archive, or with `align` a plain one in which each member's data starts at a multiple of it."""
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", allowZip64=False) as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980, so that the same scene gives the same bytes.
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            if align:
                # The header has 30 bytes and the name, and a field of padding 4 bytes with the id that USD gives it.
                padding = -(stream.tell() + 30 + len(name.encode()) + 4) % align
                entry.extra = struct.pack("<HH", 0x1986, padding) + bytes(padding)
            archive.writestr(entry, content, zipfile.ZIP_STORED if align else zipfile.ZIP_DEFLATED)
    return stream.getvalue()
