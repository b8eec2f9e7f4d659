"""The files that imported prims name by a relative path, such as textures. The path stays relative, and still leads
to the file."""

import glob
import os
import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from pxr import Ar, Sdf

from ....model.report import Report
from ....model.visuals import Texture
from ...common.companions import UDIM, Companion
from ..original import Original
from ..specs import asset_paths

# These name other files in turn, by relative paths, and so cannot be copied alone.
NAME_OTHERS = (".mdl", ".mtlx", ".osl", ".usd", ".usda", ".usdc")


def relative_path(file: Path, folder: Path) -> str | None:
    """As USD anchors it to a layer in `folder`. None if the two are on different drives."""
    try:
        path = Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:
        return None
    return path if path.startswith("../") else f"./{path}"


def carry_kept_files(
    layer: Sdf.Layer,
    originals: Iterable[Original],
    target: Path,
    report: Report,
    stand_in: Callable[[str], Companion | None],
) -> tuple[dict[str, Companion], dict[str, str]]:
    """By the layer's asset paths: the files that go with the export, and new paths to those that stay where they are.

    `stand_in` gives the image of a file name that Blender holds, for a file that is no longer there.
    """
    places = {path: original.locate(path) for original in originals for path in original.relative_files}
    folder, is_package = target.parent.resolve(), target.suffix.lower() == ".usdz"
    companions, paths = {}, {}
    for path in filter(places.__contains__, asset_paths(layer)):
        file = Path(places[path])
        tiles, is_packed = _tiles(places[path]), Ar.IsPackageRelativePath(places[path])
        name = Path(Ar.SplitPackageRelativePathInner(places[path])[1]).name if is_packed else file.name
        can_stay = not (is_package or is_packed) and (file.is_relative_to(folder) or file.suffix.lower() in NAME_OTHERS)
        if tiles and can_stay:
            paths[path] = relative_path(file, folder) or places[path]
        elif found := Companion.read(name, tiles, report) if tiles else stand_in(name):
            companions[path] = found
        else:
            report.warn(name, "", f"the imported file names {places[path]}, which is not there")
            paths[path] = (not is_packed and relative_path(file, folder)) or places[path]
    return companions, paths


def _tiles(path: str) -> dict[str, Texture]:
    """The files that are there: one under "", or each tile of an image under its number."""
    if Ar.IsPackageRelativePath(path):
        package, member = Ar.SplitPackageRelativePathOuter(path)
        try:
            with zipfile.ZipFile(package) as archive:
                found = {_tile(member, name): name for name in archive.namelist() if _tile(member, name) is not None}
                return {tile or "": Texture(name, data=archive.read(name)) for tile, name in found.items()}
        except (OSError, zipfile.BadZipFile):
            return {}
    file = Path(path)
    files = file.parent.glob(glob.escape(file.name).replace(UDIM, "????")) if UDIM in file.name else [file]
    return {_tile(file.name, each.name) or "": Texture(each.name, each) for each in sorted(files) if each.is_file()}


def _tile(pattern: str, name: str) -> str | None:
    found = re.fullmatch(re.escape(pattern).replace(UDIM, r"(\d{4})"), name)
    return "".join(found.groups()) if found else None
