"""The difference between two exports in place, as the prims of a layer."""

from dataclasses import dataclass, field

from pxr import Sdf, Usd

from ....model.asset import Node
from .. import tables
from ..specs import copy_property, prims_below, schemas_of, targets_of
from ..writing.context import WriteContext
from .geometry import bring_back_below, vacate, write_edited_visual
from .layout import LayoutInPlace
from .opinions import Override, changed_properties


@dataclass
class Differences:
    context: WriteContext
    """Its layer is the scene as it is now."""
    layout: LayoutInPlace
    live: Usd.Stage
    """The file as it is now, with the variants that the import chose."""
    layer: Sdf.Layer
    _defined: set[Sdf.Path] = field(default_factory=set)

    def write(self) -> None:
        context, layout, original = self.context, self.layout, self.layout.original
        overrides, helpers = {}, []
        with Sdf.ChangeBlock():
            for now in prims_below(context.layer.pseudoRoot):
                old = layout.imported_path(now.path)
                before, stated = original.baseline.GetPrimAtPath(old), original.prim(old)
                if stated and not (str(old) in original.names and layout.is_gone(old, layout.origin)):
                    overrides[now.path] = Override(stated, before, now, layout, context, self.layer)
                elif stated:
                    continue
                elif before and self._is_unchanged(before, now):
                    helpers.append(now)
                elif now.typeName != "Scope" or now.properties or now.path in layout.paths.values():
                    self.define(now.path)
            visuals = {prim.path for node, prim in context.visual_prims.items() if self._is_blenders(node)}
            for path, override in overrides.items():
                changed = changed_properties(override.before, override.now, layout)
                if path in visuals and (live := self.live.GetPrimAtPath(override.stated.path)):
                    changed = write_edited_visual(override, live, changed, context.report)
                override.write(changed)
            self._connect(overrides, helpers)
            self._move_and_delete()
        self._make_room(overrides)

    def _is_unchanged(self, before: Sdf.PrimSpec, now: Sdf.PrimSpec) -> bool:
        is_same_kind = before.typeName == now.typeName and schemas_of(before) == schemas_of(now)
        return is_same_kind and not changed_properties(before, now, self.layout)

    def _is_blenders(self, node: Node) -> bool:
        looks = self.context.looks
        return node in looks.geometry and not (node in looks.kept or node in looks.primitives)

    def define(self, path: Sdf.Path) -> None:
        """Copy a prim that the file does not have, along with whatever else it needs that the file does not have."""
        now = self.context.layer.GetPrimAtPath(path)
        if not now or path == Sdf.Path.absoluteRootPath or path in self._defined:
            return
        if self.layout.original.prim(self.layout.imported_path(path)):
            return
        self._defined.add(path)
        self.define(path.GetParentPath())
        prim = Sdf.CreatePrimInLayer(self.layer, path)
        for key in now.ListInfoKeys():
            prim.SetInfo(key, now.GetInfo(key))
        for each in now.properties:
            copy_property(each, prim)
            for target in targets_of(each):
                self.define(target.GetPrimPath())

    def _connect(self, overrides: dict[Sdf.Path, Override], helpers: list[Sdf.PrimSpec]) -> None:
        """The writer adds prims of its own, such as a default material. One that an edit needs is written after all,
        and so are the relationships that give it its effect."""
        count = -1
        while count != len(self._defined):
            count = len(self._defined)
            for path, override in overrides.items():
                for each in override.now.relationships:
                    if self._defined.intersection(targets_of(each)):
                        override.write({each.name})
                    if self.layer.GetRelationshipAtPath(path.AppendProperty(each.name)):
                        for target in targets_of(each):
                            self.define(target.GetPrimPath())
            for helper in helpers:
                if any(self._defined.intersection(targets_of(each)) for each in helper.relationships):
                    self.define(helper.path)

    def _move_and_delete(self) -> None:
        """A layer cannot move a prim, but it can switch it off and reference it from elsewhere."""
        layout = self.layout
        for new, old in layout.arrivals.items():
            move(self.layer, old, layout.home_of(old), new)
        for old in map(Sdf.Path, layout.original.names):
            was_written = bool(layout.original.baseline.GetPrimAtPath(old))
            if (
                was_written
                and layout.is_gone(old, layout.origin)
                and not layout.is_gone(old.GetParentPath(), layout.origin)
            ):
                Sdf.CreatePrimInLayer(self.layer, layout.home_of(old)).active = False

    def _make_room(self, overrides: dict[Sdf.Path, Override]) -> None:
        """For the imported geometry prims that are written as an Xform above their geometry and colliders."""
        context = self.context
        for node, prim in context.prims.items():
            override = overrides.get(prim.path)
            if not override or node.source.prim_type in tables.GROUPING_TYPES or prim.spec.typeName != "Xform":
                continue
            if override.before and override.before.typeName == "Xform":
                continue
            vacate(override)
            message = f"USD allows no geometry inside geometry, so the {node.source.prim_type} is now below an Xform"
            context.report.approximated(node.name, "type", message)
            live = self.live.GetPrimAtPath(override.stated.path)
            if node in context.looks.kept and node in context.visual_prims and live:
                bring_back_below(override, context.visual_prims[node].path, self.layer.subLayerPaths[0], live)


def move(layer: Sdf.Layer, old: Sdf.Path, home: Sdf.Path, new: Sdf.Path) -> None:
    """`old` is the prim's path in the file, and `home` where it would be if only its ancestors had moved."""
    prim = Sdf.CreatePrimInLayer(layer, new)
    prim.specifier, prim.active = Sdf.SpecifierDef, True
    prim.referenceList.Prepend(Sdf.Reference(primPath=old))
    Sdf.CreatePrimInLayer(layer, home).active = False
