"""The opinions that turn one imported prim into what the scene has now."""

from dataclasses import dataclass

from pxr import Sdf, Usd

from .. import tables
from ..specs import (
    copy_property,
    remove_property,
    same_attribute,
    same_stored,
    samples_of,
    schemas_of,
    set_targets,
    targets_of,
)
from ..writing.context import WriteContext
from .layout import LayoutInPlace

TRANSLATE, ORDER = "xformOp:translate", "xformOpOrder"
_OUTER, _INNER = tables.LOCAL_VELOCITY_KEY.split(":")
METADATA = {"displayName": "", "kind": "", "instanceable": False, "customData": {_OUTER: {_INNER: False}}}
"""What the writer may say of a prim, each with the value that takes it back."""
_PRECISIONS = ("half", "float", "double", "quat", "point", "vector", "normal", "color", "texCoord")


def changed_properties(before: Sdf.PrimSpec | None, now: Sdf.PrimSpec, layout: LayoutInPlace) -> set[str]:
    """The names of those that only one of the two has, or that differ."""
    old = {each.name: each for each in before.properties} if before else {}
    changed = set()
    for each in now.properties:
        other = old.pop(each.name, None)
        if isinstance(each, Sdf.AttributeSpec) and isinstance(other, Sdf.AttributeSpec):
            is_same = same_attribute(other, each)
        else:
            is_same = other and [layout.follow(path, layout.origin) for path in targets_of(other)] == targets_of(each)
        if not is_same:
            changed.add(each.name)
    return changed | old.keys()


def block(prim: Sdf.PrimSpec, stated: Sdf.PropertySpec) -> None:
    """Take away the value or the targets that a weaker layer gives."""
    remove_property(prim, stated.name)
    if isinstance(stated, Sdf.AttributeSpec):
        blocked = Sdf.AttributeSpec(prim, stated.name, stated.typeName, stated.variability, stated.custom)
        blocked.default = Sdf.ValueBlock()
    else:
        set_targets(Sdf.RelationshipSpec(prim, stated.name, stated.custom), [])


def edit_schemas(prim: Sdf.PrimSpec, added: list[str], withdrawn: list[str]) -> None:
    """On top of what the spec does to the list already."""
    edits = prim.GetInfo("apiSchemas")
    if edits.isExplicit:
        edits.explicitItems = [each for each in dict.fromkeys([*edits.explicitItems, *added]) if each not in withdrawn]
    else:
        edits.prependedItems = list(dict.fromkeys([*edits.prependedItems, *added]))
        edits.deletedItems = [each for each in dict.fromkeys([*edits.deletedItems, *withdrawn]) if each not in added]
    if added or withdrawn:
        prim.SetInfo("apiSchemas", edits)


@dataclass
class Override:
    stated: Sdf.PrimSpec
    """As the file had it."""
    before: Sdf.PrimSpec | None
    """As it was written right after the import, if it was."""
    now: Sdf.PrimSpec
    layout: LayoutInPlace
    context: WriteContext
    layer: Sdf.Layer

    @property
    def prim(self) -> Sdf.PrimSpec:
        """Asking for it makes it, so a prim with no opinion gets no spec."""
        return Sdf.CreatePrimInLayer(self.layer, self.now.path)

    def write(self, changed: set[str]) -> None:
        """`changed` names the properties that were edited."""
        self._write_metadata()
        withdrawn, needed = self._write_schemas(changed)
        if any(name.startswith("xformOp") for name in changed) and ORDER in self.now.attributes:
            self._write_transform({name for name in changed if name.startswith("xformOp")})
            changed = {name for name in changed if not name.startswith("xformOp")}
        for each in self.now.properties if changed or needed else ():
            # The attributes of one schema may mean something only together, like an inertia and its axes.
            if each.name in changed or self.context.schema_of.get((self.now.path, each.name)) in needed:
                self.state(each)
        for name in sorted(changed.difference(self.now.properties.keys())):
            self._take_back(name, is_idle=bool(withdrawn) or self.now.typeName != self.stated.typeName)

    def _write_metadata(self) -> None:
        before, now = self.before, self.now
        if before and now.typeName != before.typeName:
            self.prim.typeName = now.typeName
        for key, nothing in METADATA.items():
            was = (before or self.stated).GetInfo(key)
            if now.GetInfo(key) != was and (before or now.HasInfo(key)):
                self.prim.SetInfo(key, now.GetInfo(key) if now.HasInfo(key) else nothing)

    def _write_schemas(self, changed: set[str]) -> tuple[list[str], set[str]]:
        """Returns those that were withdrawn, and those that are new or have an edited attribute."""
        stated, before, now = map(schemas_of, (self.stated, self.before, self.now))
        needed = {self.context.schema_of.get((self.now.path, name), "") for name in changed}
        needed |= set(now) - set(before)
        needed |= {"MaterialBindingAPI" for name in changed if name.startswith("material:binding")}
        needed |= {"PhysicsFilteredPairsAPI" for name in changed if name == "physics:filteredPairs"}
        # The file's own bindings still need theirs.
        withdrawn = [each for each in before if each not in now and each in stated and each != "MaterialBindingAPI"]
        added = [each for each in now if each in needed and each not in stated]
        if added or withdrawn:
            edit_schemas(self.prim, added, withdrawn)
        return withdrawn, needed.intersection(now)

    def _write_transform(self, changed: set[str]) -> None:
        """A prim that was only moved keeps its own stack of operations, pivots and all."""
        order = self.stated.attributes.get(ORDER)
        operations = [each for each in (order and order.default) or () if not each.startswith("!reset")]
        specs = [each.attributes.get(TRANSLATE) for each in (self.stated, self.before, self.now) if each]
        is_still = len(specs) == 3 and all(each and each.default is not None and not samples_of(each) for each in specs)
        if (
            changed == {TRANSLATE}
            and operations[:1] == [TRANSLATE]
            and is_still
            and f"!invert!{TRANSLATE}" not in operations
        ):
            self.state(specs[-1])
            return
        for each in self.now.attributes:
            if each.name.startswith("xformOp"):
                self.state(each)

    def state(self, spec: Sdf.PropertySpec, stated: Usd.Attribute | None = None) -> None:
        """Write the property, unless the file says the same. `stated` stands in for what is remembered of it."""
        old = self.stated.properties.get(spec.name)
        if not isinstance(spec, Sdf.AttributeSpec):
            if [self.layout.follow(each, self.layout.origin) for each in targets_of(old)] != targets_of(spec):
                copy_property(spec, self.prim)
            return
        stated = stated or self.layout.original.stage.GetAttributeAtPath(self.stated.path.AppendProperty(spec.name))
        is_still = stated and not samples_of(spec) and not stated.GetNumTimeSamples()
        if is_still and same_stored(stated.Get(), spec.default, spec.name):
            return
        if isinstance(old, Sdf.AttributeSpec) and old.typeName != spec.typeName and _are_precisions(old, spec):
            self._write_as(spec, old)
        else:
            copy_property(spec, self.prim)

    def _write_as(self, spec: Sdf.AttributeSpec, old: Sdf.AttributeSpec) -> None:
        """All the opinions of an attribute must have one type."""
        remove_property(self.prim, spec.name)
        attribute = Sdf.AttributeSpec(self.prim, spec.name, old.typeName, old.variability, old.custom)
        convert = type(old.typeName.defaultValue)
        attribute.default = convert(spec.default)
        for time in samples_of(spec):
            self.layer.SetTimeSample(attribute.path, time, convert(spec.layer.QueryTimeSample(spec.path, time)))
        if spec.HasInfo("interpolation"):
            attribute.SetInfo("interpolation", spec.GetInfo("interpolation"))

    def _take_back(self, name: str, *, is_idle: bool) -> None:
        """An attribute that is still read gets its fallback, since some readers stumble over a blocked value."""
        prim = self.layout.original.stage.GetPrimAtPath(self.stated.path)
        old = self.stated.properties.get(name)
        fallback = None if is_idle and ":" in name else prim.GetPrimDefinition().GetAttributeFallbackValue(name)
        if fallback is not None and (old or name == "purpose") and (not is_idle or name in ("purpose", "visibility")):
            attribute = prim.GetAttribute(name)
            remove_property(self.prim, name)
            Sdf.AttributeSpec(self.prim, name, attribute.GetTypeName(), attribute.GetVariability()).default = fallback
        elif old:
            block(self.prim, old)


def _are_precisions(first: Sdf.AttributeSpec, second: Sdf.AttributeSpec) -> bool:
    """Whether the two types hold the same numbers, in single or double precision."""
    names = [str(each.typeName) for each in (first, second)]
    sizes = [
        (each.typeName.isArray, getattr(each.typeName.scalarType.defaultValue, "dimension", 1))
        for each in (first, second)
    ]
    return all(name.startswith(_PRECISIONS) for name in names) and sizes[0] == sizes[1]
