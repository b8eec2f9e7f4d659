"""Finds ROS packages, and the files that a description names, without ROS. The network is never used."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from ...model.report import AssetError, Report
from ..common.documents import read_bytes
from ..common.references import candidate_paths, find_file
from ..common.xml_tree import parse

MOST_LEVELS = 6
"""So many folders above a file are searched."""
_MOST_SIBLINGS = 500
_IN_PACKAGE = re.compile(r"(?:file://)?\$\(find ([^)]+)\)/*(.*)|(?:package|model)://([^/]+)/*(.*)", re.IGNORECASE)


def package_name(folder: Path) -> str:
    """What its `package.xml` calls it, which is often not the folder's name. Empty if it has none."""
    with suppress(AssetError):
        return parse(read_bytes(folder / "package.xml"), "package.xml", Report()).find_text("name")
    return ""


class Packages:
    def __init__(self, document: Path, given: Mapping[str, str]) -> None:
        self.folder = Path(os.path.normpath(document.absolute().parent))
        self._above = [self.folder, *self.folder.parents][: MOST_LEVELS + 1]
        self._given = {name: Path(folder).expanduser().absolute() for name, folder in given.items()}
        for name, folder in self._given.items():
            if not folder.is_dir():
                raise AssetError(f"{document.name}: the folder {folder}, given for the package {name}, does not exist")

    def folder_of(self, name: str) -> Path | None:
        return next((each for each in self._folders(name) if os.path.isdir(each)), None)  # noqa: PTH112 (it never raises)

    def guess(self) -> Path:
        """The folder of the document's own package, going by the usual layout."""
        return self.folder.parent if self.folder.name in ("urdf", "xacro", "robots") else self.folder

    def find(self, reference: str) -> Path | None:
        if match := _IN_PACKAGE.fullmatch(reference.strip().replace("\\", "/")):
            name, rest = (each for each in match.groups() if each is not None)
            for folder in self._places(name.strip()):
                if found := find_file(folder, rest) or find_file(folder, unquote(rest)):
                    return found
            reference = rest
        folders = self._above[:2]
        found = (find_file(folder, each) for each in candidate_paths(reference) for folder in folders)
        return next(filter(None, found), None)

    def where_looked(self, reference: str) -> str:
        if match := _IN_PACKAGE.fullmatch(reference.strip().replace("\\", "/")):
            name = (match[1] or match[3]).strip()
            if folder := self.folder_of(name):
                return f"looked in {folder}, and in {self.folder} and above"
            return self.not_found(name)
        note = ", since the network is never used" * bool(re.match(r"(?!file:)\w\w+://", reference))
        return f"looked in {self.folder} and the folder above{note}"

    def not_found(self, name: str) -> str:
        return (
            f"looked for the package {name} in and beside {self.folder} and the {len(self._above) - 1} folders above, "
            f"and in AMENT_PREFIX_PATH and ROS_PACKAGE_PATH; give its folder as {name}=DIR under Packages (--package)"
        )

    def _places(self, name: str) -> Iterator[Path]:
        yield from self._folders(name, installed=False)
        yield from self._above
        yield from self._folders(name)

    def _folders(self, name: str, *, installed: bool = True) -> Iterator[Path]:
        if name in self._given:
            yield self._given[name]
        for folder in self._above:
            if name in (folder.name, package_name(folder)):
                yield folder
            yield folder / name
        yield from self._beside.get(name, ())
        for variable, below in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")) if installed else ():
            for folder in map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep))):
                yield folder if folder.name == name else folder / below / name

    @cached_property
    def _beside(self) -> dict[str, list[Path]]:
        """The packages in the folders above, by the names that they give themselves."""
        found: dict[str, list[Path]] = {}
        for folder in self._above:
            with suppress(OSError):
                for each in sorted(folder.iterdir())[:_MOST_SIBLINGS]:
                    found.setdefault(package_name(each), []).append(each)
        return found
