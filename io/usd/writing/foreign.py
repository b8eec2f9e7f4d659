"""Writing back what an imported prim said that we do not model."""

from pxr import Sdf

from ....model.asset import Source
from ..specs import copy_property, schemas_of, set_targets, targets_of
from ..units import StageUnits
from .context import WriteContext
from .prims import PrimWriter
from .stale import withdraw_coupling

UNITLESS_TYPES = ("bool", "token", "string", "asset", "int", "uint", "int64", "uchar")


def write_foreign(prim: PrimWriter, subject: str, source: Source, context: WriteContext) -> None:
    """Call this before the prim's own settings are written, which then take precedence."""
    context.note_import(prim, subject, source)
    if not source.foreign:
        return
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(source.foreign)
    kept = layer.GetPrimAtPath(source.path)
    prim.apply(*schemas_of(kept))
    if kept.kind:
        prim.spec.kind = kept.kind
    prim.has_kept_properties = True
    for each in kept.properties:
        context.note_targets(copy_property(each, prim.spec), subject, source)

    units = StageUnits(*map(layer.pseudoRoot.GetInfo, ("metersPerUnit", "kilogramsPerUnit", "upAxis")))
    numbers = [each.name for each in kept.attributes if str(each.typeName.scalarType) not in UNITLESS_TYPES]
    if numbers and not units.matches(context.units):
        context.report.warn(
            subject, ", ".join(numbers), "kept as imported, although the stage's units or up axis changed"
        )


def retarget_foreign(context: WriteContext) -> None:
    """Once every prim has its place, point what was kept at the new paths, and no longer at what is gone."""
    layout = context.layout
    while context.kept_targets:
        path, (subject, source, targets) = context.kept_targets.popitem()
        spec = context.layer.GetPropertyAtPath(path)
        # A setting may have been written over it since.
        if not spec or targets_of(spec) != targets:
            continue
        gone = [each for each in targets if layout.is_gone(each, source.origin)]
        set_targets(spec, [context.retargeted(each, path, source) for each in targets if each not in gone])
        if gone:
            names = ", ".join(map(str, gone))
            context.report.dropped(subject, path.name, f"it no longer names {names}, which is not exported")
        if len(gone) == len(targets):
            withdraw_coupling(context.define(path.GetPrimPath(), ""), path.name)
