"""The properties of an imported prim that are neither its look nor its transform."""

from pxr import Sdf

from ... import tables
from ...reading.foreign import COOKED_DATA, INSTANCER_ARRAYS, LOOK_APIS
from ...reading.scenes import OWNER
from ...specs import owner_of, same_attribute, samples_of, schemas_of, targets_of
from ..foreign import UNITLESS_TYPES
from ..prims import PrimWriter
from .animation import has_same_samples
from .copying import Copier

PARTS = (tables.BODY.api, tables.COLLISION.api, tables.ARTICULATION_API, tables.MATERIAL.api)
# Attributes that mean something only together, and that the writer puts in words of its own.
JOINTLY_STATED = ("physics:gravity", "limit:")


def restore_properties(properties: list[Sdf.PropertySpec], old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier) -> None:
    baseline = copier.context.baseline_of(copier.source)
    known = set(baseline.properties.keys()) if baseline else set()
    written = {each.name: each for each in prim.spec.properties}
    # What the writer left out right after the import, it left out because that changes nothing.
    is_same_part = all(prim.has(api) for api in PARTS if api in schemas_of(old))
    if (
        tables.COLLISION.api in set(schemas_of(old)) - set(schemas_of(baseline))
        and old.typeName in tables.GROUPING_TYPES
    ):
        copier.context.report.approximated(copier.subject, tables.COLLISION.api, "it is written on the geometry below")
    is_same_part &= prim.spec.typeName == old.typeName or old.typeName not in tables.JOINT_TYPES.values()
    if is_same_part:
        unsaid = set(schemas_of(old)) - set(schemas_of(baseline))
        prim.apply(
            *(api for api in schemas_of(old) if api in unsaid and not api.startswith((*LOOK_APIS, *COOKED_DATA)))
        )
    restored = [
        each
        for each in properties
        if not each.name.startswith("xformOp")
        and (
            _is_unchanged(each, written[each.name], baseline, copier)
            if each.name in written
            else is_same_part and each.name not in known and _changes_nothing(each, copier)
        )
    ]
    for each in restored:
        copier.copy(each, prim.spec)


def _is_unchanged(old: Sdf.PropertySpec, new: Sdf.PropertySpec, baseline: Sdf.PrimSpec | None, copier: Copier) -> bool:
    """Whether the imported property says what the written one does, in a form that the writer does not keep."""
    if isinstance(old, Sdf.RelationshipSpec):
        targets = [copier.context.retargeted(each, new.path, copier.source) for each in targets_of(old)]
        before = targets_of(baseline.properties.get(old.name)) if baseline else []
        unedited = {copier.context.retargeted(each, new.path, copier.source) for each in before} == set(targets_of(new))
        # The members of a group are listed in another order, and without those that a member above them brings.
        is_list = old.name.startswith("collection:") and unedited and set(targets) >= set(targets_of(new))
        return targets != targets_of(new) and (is_list or set(targets) == set(targets_of(new)))
    if not (isinstance(old, Sdf.AttributeSpec) and isinstance(new, Sdf.AttributeSpec)):
        return False
    if samples_of(old):
        return same_attribute(old, new) or has_same_samples(old, new, copier)
    if group := next((each for each in JOINTLY_STATED if old.name.startswith(each)), None):
        prefix = old.name.rpartition(":")[0] if group == "limit:" else group
        return (
            copier.has_same_units
            and baseline is not None
            and _is_unedited(prefix, owner_of(new), owner_of(old), baseline)
        )
    # Beyond its type, variability, `custom` and value, it has metadata.
    return len(old.ListInfoKeys()) > 4 and same_attribute(old, new)


def _is_unedited(prefix: str, new: Sdf.PrimSpec, old: Sdf.PrimSpec, baseline: Sdf.PrimSpec) -> bool:
    now, stated, before = (
        {a.name: a for a in each.attributes if a.name.startswith(prefix)} for each in (new, old, baseline)
    )
    is_complete = prefix != "physics:gravity" or len(stated) == 2 or _is_plain_gravity(stated)
    return is_complete and now.keys() == before.keys() and all(same_attribute(now[each], before[each]) for each in now)


def _is_plain_gravity(stated: dict[str, Sdf.AttributeSpec]) -> bool:
    """The writer moves the length of the direction into the magnitude, so one half alone would count it twice."""
    direction = stated.get("physics:gravityDirection")
    return direction is None or direction.default is None or round(direction.default.GetLength(), 3) in (0, 1)


def _changes_nothing(each: Sdf.PropertySpec, copier: Copier) -> bool:
    """Of a property that was not written even before any edit."""
    context, name = copier.context, each.name
    if name == OWNER:
        return [str(target) for target in targets_of(each)] in ([], [context.asset.source.path])
    if isinstance(each, Sdf.RelationshipSpec):
        return not targets_of(each)
    assert isinstance(each, Sdf.AttributeSpec)
    # The members that it brings are listed one by one.
    if name in INSTANCER_ARRAYS or (name.endswith(":includeRoot") and each.default) or name.startswith(COOKED_DATA):
        return False
    return copier.has_same_units or str(each.typeName.scalarType) in UNITLESS_TYPES or name.startswith(("ui:", "user"))
