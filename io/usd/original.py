"""What an import remembers of its file, so that an export can tell the edits and write the rest back as it was."""

import functools
import hashlib
import json
import os
import re
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from pxr import Sdf, Usd, UsdUtils

from .reading.foreign import COOKED_DATA
from .specs import asset_paths, delete_prim, owner_of, prims_below
from .units import StageUnits, Timeline

LENGTH_KEY = "physicsAssetsLength"
"""In the custom data of an array that was left out: how many elements it had."""
SHAPE_ARRAYS = ("points", "normals", "faceVertexCounts", "faceVertexIndices", "curveVertexCounts", "widths")
# The types whose geometry Blender imports.
GEOMETRY_TYPES = ("Mesh", "Points", "BasisCurves", "NurbsCurves")
UV_TYPES = (Sdf.ValueTypeNames.TexCoord2fArray, Sdf.ValueTypeNames.Float2Array)
MOST_KEPT_ELEMENTS = 1_000_000


@dataclass(eq=False)
class Original:
    file: str
    """The absolute path that the file had at the import."""
    digest: str
    """Of all the layers that the stage used."""
    stage_text: str
    """The composed stage with its instances expanded, and without the geometry that Blender holds."""
    chosen_variants: dict[str, dict[str, str]]
    """By prim and set: the selections that the import made."""
    flattened: list[tuple[str, str, str]]
    """What one flat layer cannot hold: each with its prim, field and message."""
    unlisted: list[str]
    """The paths of inactive and abstract prims, which are not in `stage_text` but whose names are taken."""
    relative_files: list[str]
    """The asset paths of `stage_text`, which are absolute, that the file gave as relative ones."""
    scene_path: str = ""
    """Of the physics scene whose settings were imported."""
    names: dict[str, str] = field(default_factory=dict)
    """By path: the name that each prim got as an object or a collection."""
    material_names: dict[str, str] = field(default_factory=dict)
    baseline_text: str = ""
    """What an export in place wrote right after the import. An edit is a difference from this."""
    baseline_report: list[str] = field(default_factory=list)
    looks: dict[str, dict[str, str]] = field(default_factory=dict)
    """By path: what Blender's side needs to tell whether a mesh, camera, light or material was edited."""

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps(asdict(self)).encode(), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**json.loads(zlib.decompress(data)))

    @functools.cached_property
    def layer(self) -> Sdf.Layer:
        return _parsed(self.stage_text)

    @functools.cached_property
    def baseline(self) -> Sdf.Layer:
        return _parsed(self.baseline_text)

    @functools.cached_property
    def stage(self) -> Usd.Stage:
        return Usd.Stage.Open(self.layer)

    @functools.cached_property
    def units(self) -> StageUnits:
        return StageUnits.of(self.stage)

    @functools.cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.stage.GetStartTimeCode(), self.stage.GetTimeCodesPerSecond())

    @functools.cached_property
    def default_prim(self) -> Sdf.Path | None:
        prim = self.stage.GetDefaultPrim()
        return prim.GetPath() if prim else None

    @functools.cached_property
    def path(self) -> Path:
        """Where the file is now. Whoever finds that it has moved sets this."""
        return Path(self.file)

    def locate(self, relative_file: str) -> str:
        """Where one of `relative_files` is now, if it moved along with the file."""
        if self.path == Path(self.file):
            return relative_file
        return os.path.normpath(self.path.parent / os.path.relpath(relative_file, Path(self.file).parent))

    def prim(self, path: str | Sdf.Path) -> Sdf.PrimSpec | None:
        return self.layer.GetPrimAtPath(path)


def digest_of(stage: Usd.Stage) -> str:
    digests = []
    for layer in stage.GetUsedLayers():
        # A layer inside a package is covered by the package.
        if (path := Path(layer.realPath)).is_file():
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def remember(stage: Usd.Stage, path: Path) -> Original:
    """Of a stage from `open_stage`. The caller adds what only Blender's side knows."""
    flattened, unlisted, instances = _composition(stage)
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    layer = stage.Flatten(False)
    complaints = " ".join(each.commentary for each in listener.TakeUncoalescedDiagnostics())
    del listener
    if unknown := sorted(set(re.findall(r"unknown field '([^']+)'", complaints))):
        flattened.append(
            ("/", ", ".join(unknown), "this metadata belongs to a plug-in that is not here, and is left out")
        )
    for spec in prims_below(layer.pseudoRoot):
        _leave_out_geometry(spec)
    if instances:
        for spec in prims_below(layer.pseudoRoot):
            spec.ClearInstanceable()
        layer = Usd.Stage.Open(layer).Flatten(False)
    _copy_splines(stage.GetSessionLayer(), layer)
    for spec in reversed(list(prims_below(layer.pseudoRoot))):
        if spec.specifier != Sdf.SpecifierDef:
            delete_prim(spec)
    files = {each for each in asset_paths(layer) if Path(each).is_absolute()}
    for used in stage.GetUsedLayers() if files else ():
        files -= set(asset_paths(used))
    chosen = {
        str(spec.path): dict(spec.variantSelections)
        for spec in prims_below(stage.GetSessionLayer().pseudoRoot)
        if spec.variantSelections
    }
    text = layer.ExportToString()
    original = Original(str(path.resolve()), digest_of(stage), text, chosen, flattened, unlisted, sorted(files))
    original.layer = layer
    return original


def _copy_splines(session: Sdf.Layer, layer: Sdf.Layer) -> None:
    """Flattening keeps the samples that `sample_splines` made, but not the splines beside them."""
    for prim in prims_below(session.pseudoRoot):
        for each in prim.attributes:
            if each.HasInfo("spline") and (flat := layer.GetAttributeAtPath(each.path)):
                others = {key: flat.GetInfo(key) for key in flat.ListInfoKeys() if not each.HasInfo(key)}
                Sdf.CopySpec(session, each.path, layer, each.path)
                for key, value in others.items():
                    layer.GetAttributeAtPath(each.path).SetInfo(key, value)


def _parsed(text: str) -> Sdf.Layer:
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text)
    return layer


def _composition(stage: Usd.Stage) -> tuple[list[tuple[str, str, str]], list[str], bool]:
    """What flattening loses, the prims that it hides, and whether there are instances."""
    flattened, unlisted = [], []
    prims = iter(stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)))
    for prim in prims:
        path = str(prim.GetPath())
        if not prim.IsActive() or prim.IsAbstract() or not prim.IsDefined():
            unlisted.append(path)
            prims.PruneChildren()
            if not prim.IsActive():
                flattened.append((path, "active", "the prim is inactive, and is left out"))
            continue
        for name in prim.GetVariantSets().GetNames() if prim.HasVariantSets() else ():
            variants = prim.GetVariantSet(name)
            chosen = variants.GetVariantSelection()
            others = ", ".join(each for each in variants.GetVariantNames() if each != chosen)
            kept = f"flattened to {chosen}" if chosen else "none is selected"
            flattened.append((path, f"variant set {name}", f"{kept}, without {others}" if others else kept))
        if prim.HasAuthoredPayloads():
            flattened.append((path, "payload", "its contents are written in place, and can no longer be unloaded"))
    return flattened, unlisted, bool(stage.GetPrototypes())


def _leave_out_geometry(spec: Sdf.PrimSpec) -> None:
    """Take out the arrays that Blender gives back. A mesh that it would change keeps them, unless it is huge."""
    if spec.typeName not in GEOMETRY_TYPES:
        return
    for each in [each for each in spec.attributes if each.name.startswith(COOKED_DATA)]:
        spec.RemoveProperty(each)
    arrays = [each for each in spec.attributes if is_geometry_array(each)]
    lengths = [len(each.default) if hasattr(each.default, "__len__") else 0 for each in arrays]
    samples = [spec.layer.GetNumTimeSamplesForPath(each.path) for each in arrays]
    orientation = spec.attributes.get("orientation")
    is_changed_by_blender = (
        any(samples)
        or (orientation and orientation.default == "leftHanded")
        or any(length and not _blender_keeps(each) for each, length in zip(arrays, lengths, strict=True))
    )
    size = sum(lengths) + sum(
        count * len(spec.layer.QueryTimeSample(each.path, spec.layer.ListTimeSamplesForPath(each.path)[0]) or ())
        for each, count in zip(arrays, samples, strict=True)
        if count
    )
    if is_changed_by_blender and size <= MOST_KEPT_ELEMENTS:
        return
    for each, length in zip(arrays, lengths, strict=True):
        each.ClearDefaultValue()
        each.ClearInfo("timeSamples")
        each.customData[LENGTH_KEY] = length


def is_geometry_array(attribute: Sdf.AttributeSpec) -> bool:
    """Whether it has a value for each point, face or corner."""
    name = attribute.name
    if not name.startswith("primvars:"):
        return name in (*SHAPE_ARRAYS, "velocities", "accelerations")
    values = owner_of(attribute).attributes.get(name.removesuffix(":indices")) or attribute
    return values.HasInfo("interpolation") and values.GetInfo("interpolation") != "constant"


def _blender_keeps(attribute: Sdf.AttributeSpec) -> bool:
    name = attribute.name.removesuffix(":indices")
    values = owner_of(attribute).attributes.get(name) or attribute
    is_uv = values.typeName in UV_TYPES
    return is_uv or name in (*SHAPE_ARRAYS, "primvars:normals", "primvars:displayColor")


def is_left_out(attribute: Sdf.PropertySpec) -> bool:
    return attribute.HasInfo("customData") and LENGTH_KEY in attribute.customData
