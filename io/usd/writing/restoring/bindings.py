"""The material bindings of an imported file, wherever they still give each prim the material that it has now.

A binding reaches down to every descendant and serves physics too, so USD itself is asked what each one does.
"""

from dataclasses import dataclass, field

from pxr import Sdf, Usd, UsdShade, UsdUtils

from ... import tables
from ...point_instancers import outermost_instance
from ...specs import copy_property, remove_property, set_targets, targets_of
from ..context import WriteContext
from .copying import Copier


@dataclass
class Bindings:
    context: WriteContext
    _offers: dict[Sdf.Path, tuple[Sdf.RelationshipSpec, Copier]] = field(default_factory=dict)

    def offer(self, old: Sdf.PrimSpec, path: Sdf.Path, copier: Copier, *, with_looks: bool) -> None:
        for each in old.relationships:
            if each.name.startswith("material:binding") and (with_looks or ":physics" in each.name):
                self._offers[path.AppendProperty(each.name)] = each, copier

    def restore(self) -> None:
        """Call this last, and outside a change block."""
        context, changes = self.context, {}
        for path, (old, copier) in self._offers.items():
            targets = [context.retargeted(each, path, copier.source) for each in targets_of(old)]
            written = targets_of(context.layer.GetRelationshipAtPath(path))
            lost = [
                new
                for new, stated in zip(targets, targets_of(old), strict=True)
                if not context.layer.GetPrimAtPath(context.layout.in_prototype(new.GetPrimPath()))
                and (written or copier.original.prim(stated.GetPrimPath()))
            ]
            if lost and not written:
                context.report.dropped(copier.subject, path.name, f"{lost[0]} is not exported")
            elif not lost and (targets or not written) and (targets != written or old.HasInfo("bindMaterialAs")):
                changes[path] = old, targets, written
        if not changes:
            return
        # USD prints a warning for each binding that leads to no material.
        listener = UsdUtils.CoalescingDiagnosticDelegate()
        stage = Usd.Stage.Open(context.layer)
        wanted = {each: _bound(stage, *each)[0] for each in self._watched(stage)}
        with Sdf.ChangeBlock():
            for path, (old, targets, _) in changes.items():
                prim = context.define(path.GetPrimPath(), "")
                prim.apply("MaterialBindingAPI")
                set_targets(copy_property(old, prim.spec), targets)
        while wrong := {rel for each, was in wanted.items() for now, rel in [_bound(stage, *each)] if now != was} & {
            *changes
        }:
            with Sdf.ChangeBlock():
                for path in wrong:
                    prim = context.define(path.GetPrimPath(), "")
                    remove_property(prim.spec, path.name)
                    prim.relate(path.name, changes.pop(path)[2])
        listener.TakeUncoalescedDiagnostics()

    def _watched(self, stage: Usd.Stage) -> list[tuple[Sdf.Path, str]]:
        """The prims and purposes that the writer has given their materials. An unedited mesh takes its file's."""
        context, watched = self.context, []
        edited = {prim.path for node, prim in context.visual_prims.items() if node not in context.looks.unedited}
        for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
            path = prim.GetPath()
            if prim.HasAPI(tables.COLLISION.api):
                subsets = [each for each in prim.GetChildren() if each.GetTypeName() == "GeomSubset"]
                watched += [(each.GetPath(), "physics") for each in (prim, *subsets, outermost_instance(prim) or prim)]
            elif prim.GetTypeName() == "PhysicsScene":
                watched.append((path, "physics"))
            if context.layout.in_prototype(path) in edited:
                watched.append((path, ""))
        return watched


def _bound(stage: Usd.Stage, path: Sdf.Path, purpose: str) -> tuple[Sdf.Path | None, Sdf.Path]:
    """The material, and the spec of the binding that gives it. One without physics is none to a collider."""
    material, relationship = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(path)).ComputeBoundMaterial(purpose)
    counts = material and (not purpose or material.GetPrim().HasAPI(tables.MATERIAL.api))
    spec = relationship.GetPropertyStack(Usd.TimeCode.Default())[0] if relationship else None
    return material.GetPath() if counts else None, spec.path if spec else Sdf.Path.emptyPath
