"""The reader's steps, in order."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path

from pxr import Tf, Usd

from ....model.asset import Asset, Node
from ....model.report import AssetError, Report
from ....model.settings import ColliderSettings
from ....model.settings.declaration import Vector
from ..opening import open_stage, start_time
from ..units import StageUnits
from ..variants import Choices
from .bodies import read_bodies, weigh_shapeless_bodies
from .colliders import read_colliders, read_primitive
from .context import ReadContext
from .filters import read_filters
from .foreign import foreign_text, report_lost_schemas
from .joints import read_joints, start_at_zero
from .materials import bound_path, prototype_path, read_materials
from .nodes import read_nodes, stand_roots_upright
from .scenes import read_scenes


@dataclass
class StageAsset:
    """An asset, and what Blender's side needs to match its own import of the visuals to it."""

    asset: Asset
    units: StageUnits
    primitives: dict[Node, ColliderSettings]
    """The exact size of each Cube, Sphere and the like, collider or not."""
    colours: dict[Node, Vector]
    """The display colour of those primitives."""
    looks: dict[Node, str]
    """The path of the material that is bound to those primitives."""
    prototypes: dict[Node, str]
    """Equal for nodes whose geometry is one prim, instanced."""
    pieces: tuple[str, ...] = ()
    """The prims that hold the exported pieces of a collider, and become no objects."""


def read_file(path: Path, report: Report, *, variant: Choices = "") -> Asset:
    return read_stage(open_stage(path, report, variant), Path(path), report).asset


def read_stage(stage: Usd.Stage, path: Path, report: Report) -> StageAsset:
    context = ReadContext(stage, start_time(stage), _stage_units(stage, path.name, report), report)
    asset = context.asset
    asset.frames_per_second = stage.GetTimeCodesPerSecond()
    try:
        parts = (read_materials, read_bodies, read_colliders, weigh_shapeless_bodies, read_joints, read_filters)
        for step in (read_nodes, *parts, read_scenes, stand_roots_upright, _drop_plain_default_material):
            step(context)
        start_at_zero(asset)
        result = _with_geometry_notes(context)
        for part in (asset, *asset.nodes, *asset.materials, *asset.groups):
            if part.source.path:
                part.source.foreign = foreign_text(context.prims[part.source.path], context.report)
        report_lost_schemas(context)
    except (Tf.ErrorException, TypeError, ValueError) as error:
        # Values are read lazily, so a damaged crate file, or an array of the wrong type, shows only here.
        raise AssetError(f"{path.name}: the file is damaged: {' '.join(str(error).split())[:300]}") from error
    return result


def _stage_units(stage: Usd.Stage, name: str, report: Report) -> StageUnits:
    units = StageUnits.of(stage)
    rate = stage.GetTimeCodesPerSecond()
    for key, size in (
        ("metersPerUnit", units.metres),
        ("kilogramsPerUnit", units.kilograms),
        ("timeCodesPerSecond", rate),
    ):
        if not 0 < size < math.inf:
            raise AssetError(f"{name}: {key} is {size}, but must be above zero")
    if not stage.HasAuthoredMetadata("metersPerUnit"):
        report.warn(name, "metersPerUnit", "it is not authored, which means centimetres")
    if not stage.HasAuthoredMetadata("upAxis"):
        report.warn(name, "upAxis", f"it is not authored, which means {units.up_axis}")
    return units


def _drop_plain_default_material(context: ReadContext) -> None:
    """The material bound to the scene is a scene setting, and a material only if a collider names it too."""
    asset = context.asset
    bound = {material for each in asset.colliders for material in (each.material, *each.face_materials)}
    asset.materials = [each for each in asset.materials if each.settings is not asset.default_material or each in bound]
    asset.default_material = dataclasses.replace(asset.default_material)


def _with_geometry_notes(context: ReadContext) -> StageAsset:
    result = StageAsset(context.asset, context.units, {}, {}, {}, {}, tuple(context.pieces))
    has_materials = bool(context.of_type("Material"))
    for node, prim in context.node_prims():
        if primitive := read_primitive(prim, context.units.metres):
            result.primitives[node] = primitive
            if colours := prim.value("primvars:displayColor"):
                result.colours[node] = tuple(colours[0])
            if has_materials and (look := bound_path(prim.prim, "")):
                result.looks[node] = look
        if prim.prim.IsInstanceProxy():
            result.prototypes[node] = prototype_path(prim.prim)
        elif "xformOp:transform:point" in prim.authored:
            result.prototypes[node] = str(prim.prim.GetMetadata("references").GetAddedOrExplicitItems()[0].primPath)
    return result
