"""Writing back what an imported prim said that we do not model."""

import math

from pxr import Sdf

from ....model.asset import Source
from .context import WriteContext
from .prims import PrimWriter

UNITLESS_TYPES = ("bool", "token", "string", "asset", "int", "uint", "int64", "uchar")


def write_foreign(prim: PrimWriter, subject: str, source: Source, context: WriteContext) -> None:
    """Call this before the prim's own settings are written, which then take precedence."""
    if not source.foreign:
        return
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(source.foreign)
    kept = layer.GetPrimAtPath(source.path)
    prim.apply(*kept.GetInfo("apiSchemas").GetAddedOrExplicitItems())
    if kept.kind:
        prim.spec.kind = kept.kind
    prim.has_kept_properties = True
    for each in kept.properties:
        path = prim.path.AppendProperty(each.name)
        Sdf.CopySpec(layer, each.path, context.layer, path)
        if isinstance(each, Sdf.RelationshipSpec):
            context.foreign_relationships.append((path, list(each.targetPathList.GetAddedOrExplicitItems())))

    units, stage = context.units, layer.pseudoRoot
    same_units = (
        math.isclose(stage.GetInfo("metersPerUnit"), units.metres, rel_tol=1e-6)
        and math.isclose(stage.GetInfo("kilogramsPerUnit"), units.kilograms, rel_tol=1e-6)
        and stage.GetInfo("upAxis") == units.up_axis
    )
    numbers = [each.name for each in kept.attributes if str(each.typeName.scalarType) not in UNITLESS_TYPES]
    if numbers and not same_units:
        context.report.warn(
            subject, ", ".join(numbers), "kept as imported, although the stage's units or up axis changed"
        )


def retarget_foreign(context: WriteContext) -> None:
    """Once every prim has its place, point the kept relationships at the new paths."""
    for path, targets in context.foreign_relationships:
        if relationship := context.layer.GetRelationshipAtPath(path):
            relationship.targetPathList.ClearEditsAndMakeExplicit()
            relationship.targetPathList.explicitItems = [context.layout.follow(each) for each in targets]
