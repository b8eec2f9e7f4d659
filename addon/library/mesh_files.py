"""Any mesh file into an empty scene, by Blender's own importers, and the other files that it is made from."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import bpy

from ...io.formats import USD
from ...model.report import AssetError, Report
from ..exchange import headless
from .jobs import MESH_SUFFIXES

_COMPLAINT = re.compile(r"(?i)\b(warn(ing)?|error|invalid|cannot|failed)\b")
_LOG_PREFIX = re.compile(r"^(.*\| *)?((?i:warning|error):? +)*")
MOST_COMPLAINTS = 5


def load_meshes(path: Path, up: str, report: Report) -> None:
    if path.suffix.lower() not in MESH_SUFFIXES:
        headless.load(path, report)
        return
    with path.open("rb") as file:
        head = file.read(32)
    if not head or head.startswith(b"version https://git-lfs"):
        raise AssetError("this is a Git LFS pointer; run `git lfs pull`" if head else "the file is empty")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        try:
            # Blender's importers only print what they skip.
            with headless.quiet_blender(log, descriptors=(1, 2)):
                _import(str(path), path.suffix.lower(), up)
        except RuntimeError as error:
            lines = [line for line in str(error).strip().splitlines() if not line.startswith("Location:")]
            raise AssetError(f"Blender cannot read it: {_LOG_PREFIX.sub('', lines[-1])}") from error
        lines = log.read_text("utf-8", "replace").replace(str(path), path.name).splitlines()
    complaints = list(
        dict.fromkeys(_LOG_PREFIX.sub("", line) for line in lines if _COMPLAINT.search(line.replace(path.name, "")))
    )
    for line in complaints[:MOST_COMPLAINTS]:
        report.warn(path.name, "", f"Blender's importer says: {line}")
    if len(complaints) > MOST_COMPLAINTS:
        report.warn(path.name, "", f"Blender's importer has {len(complaints) - MOST_COMPLAINTS} more complaints")


def files_read(path: Path) -> list[Path]:
    """Call it after `load_meshes`."""
    linked = [Path(each) for each in bpy.utils.blend_paths(absolute=True, packed=False) if each]
    return sorted({*linked, *_named_in(path)} - {path})


def _import(path: str, suffix: str, up: str) -> None:
    if suffix in (".glb", ".gltf"):
        # The importer would add a sphere to draw bones with.
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)
    elif suffix == ".fbx":
        bpy.ops.wm.fbx_import(filepath=path)
    else:
        importer = {".obj": bpy.ops.wm.obj_import, ".stl": bpy.ops.wm.stl_import, ".ply": bpy.ops.wm.ply_import}[suffix]
        if up == "Y" or (up == "AUTO" and suffix == ".obj"):
            importer(filepath=path, forward_axis="NEGATIVE_Z", up_axis="Y")
        else:
            importer(filepath=path, forward_axis="Y", up_axis="Z")


def _named_in(path: Path) -> Iterator[Path]:
    """Those that leave no path in the scene."""
    suffix = path.suffix.lower()
    if suffix == ".obj":
        yield path.with_suffix(".mtl")
        for name in re.findall(rb"(?m)^\s*mtllib[ \t]+(.*?)\s*$", path.read_bytes()):
            yield path.parent / name.decode(errors="surrogateescape").strip('"')
    elif suffix == ".gltf":
        with suppress(ValueError):
            document = json.loads(path.read_bytes())
            uris = [each.get("uri", "data:") for kind in ("buffers", "images") for each in document.get(kind, ())]
            yield from (path.parent / unquote(uri) for uri in uris if not uri.startswith("data:"))
    elif suffix in USD.suffixes:
        from pxr import UsdUtils

        layers, _, missing = UsdUtils.ComputeAllDependencies(str(path))
        yield from map(Path, [*(layer.realPath for layer in layers), *missing])
