"""Checks a file and its includes, and has MuJoCo read it where it cannot take Blender down."""

from functools import partial
from pathlib import Path

from ...model.asset import Asset
from ...model.report import AssetError, Entry, Report
from ..common import limits
from ..common.documents import parse_document, read_bytes
from ..common.isolation import Caps, run_isolated
from ..common.numbers import DECIMAL_COMMA
from ..common.references import candidate_paths, find_file, is_remote
from ..common.xml_tree import Element, parse
from .library import require_mujoco

SECONDS, MEGABYTES = 120.0, 4096
_NUMBER_CHARACTERS = set("0123456789+-eE, ")


def read_file(path: Path | str, report: Report) -> Asset:
    """Local damage is reported; a file that MuJoCo does not compile raises `AssetError` with MuJoCo's reason."""
    path = Path(path)
    caps = Caps(f"{path.name}: reading it with MuJoCo", SECONDS, MEGABYTES)
    asset, entries = run_isolated(partial(_read, path.absolute()), caps)
    report.extend(entries)
    return asset


def _read(path: Path) -> tuple[Asset, list[Entry]]:
    report = Report()
    root = parse_document(read_bytes(path), path.name, "MJCF", "mujoco", report)
    _paste_includes(root, path, report)
    _check_attributes(root, path.name)
    require_mujoco(f"{path.name}: reading MJCF")
    from .reading.asset import read_asset

    return read_asset(root, path, report), list(report)


def _paste_includes(root: Element, path: Path, report: Report) -> None:
    """By our own parser, for its limits, and because MuJoCo's takes UTF-8 alone."""
    seen, waiting = {path.resolve()}, [(root, path.parent)]
    while waiting:
        holder, folder = waiting.pop()
        children, holder.children = [(each, folder) for each in reversed(holder.children)], []
        while children:
            child, own_folder = children.pop()
            if child.tag != "include":
                holder.children.append(child)
                waiting.append((child, own_folder))
                _note_folder(child, own_folder, path.parent)
                continue
            name = child.get("file")
            tried = (
                find_file(each, candidate) for candidate in candidate_paths(name) for each in (path.parent, own_folder)
            )
            if not (found := next(filter(None, tried), None)):
                raise AssetError(f"{path.name}: line {child.line}: the included file '{name}' is not in {path.parent}")
            if found.resolve() in seen:
                raise AssetError(f"{path.name}: line {child.line}: '{name}' is included twice, or includes itself")
            seen.add(found.resolve())
            limits.INCLUDES.check(len(seen) - 1, path.name)
            children += [
                (each, found.parent) for each in reversed(parse(read_bytes(found), found.name, report).children)
            ]


def _note_folder(element: Element, own_folder: Path, main_folder: Path) -> None:
    """MuJoCo looks for an asset from the main file, and then beside the included file that names it."""
    name = element.get("file")
    if name and not is_remote(name) and not find_file(main_folder, name) and (found := find_file(own_folder, name)):
        element.set(file=str(found))


def _check_attributes(root: Element, file_name: str) -> None:
    for element in root.descendants():
        for name, text in element.attributes.items():
            if (name.startswith("file") or name.endswith("dir")) and is_remote(text):
                raise AssetError(
                    f"{file_name}: line {element.line}: '{text}' is not local, and the network is never used"
                )
            if set(text) <= _NUMBER_CHARACTERS and DECIMAL_COMMA.search(text) and name != "name":
                raise AssetError(f"{file_name}: line {element.line}: {name} is '{text[:60]}'; MJCF has decimal points")
