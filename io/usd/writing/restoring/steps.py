"""What is restored of each imported part, in order."""

from pxr import Sdf

from .....model.asset import Node
from ... import tables
from ...pieces import PIECES_KEY
from ...specs import prims_below, schemas_of
from ..context import WriteContext
from ..foreign import retarget_foreign
from ..names import true_name
from ..prims import PrimWriter
from .animation import restore_transform
from .bindings import Bindings
from .copying import Copier
from .properties import restore_properties
from .visuals import is_visual, restore_hiding, restore_shading, restore_visual

# Blender makes objects of what lies below a PointInstancer, and the import folds other scenes into one.
NEVER_COPIED = ("PhysicsScene", "PointInstancer")


def restore_originals(context: WriteContext) -> None:
    if not context.looks.originals:
        return
    bindings = Bindings(context)
    nodes = {id(node.source): node for node in context.prims}
    parts = []
    for prim, subject, source in context.imported:
        node, original = nodes.get(id(source)), context.layout.original_of(source)
        if original and prim.original and (node is None or prim is context.prims[node]):
            parts.append((prim.original, prim, node, Copier(subject, source, original, context)))
    with Sdf.ChangeBlock():
        for old, prim, node, copier in parts:
            _restore_part(old, prim, node, copier, bindings)
        restore_hiding([(old, prim, node, copier) for old, prim, node, copier in parts if node], context)
        for old, prim, node, copier in parts:
            below = context.layout.contents.get(node) if node else prim.path
            if below and old.typeName not in ("Material", "PointInstancer") and _is_first_copy(old, prim, copier):
                _restore_children(old, below, copier)
        for origin, original in context.looks.originals.items():
            if copier := next((each for *_, each in parts if each.source.origin == origin), None):
                if context.looks.is_whole_scene and original is context.main_original:
                    _restore_children(original.layer.pseudoRoot, Sdf.Path.absoluteRootPath, copier)
                _report_flattened(copier)
        retarget_foreign(context)
    bindings.restore()


def _restore_part(old: Sdf.PrimSpec, prim: PrimWriter, node: Node | None, copier: Copier, bindings: Bindings) -> None:
    _restore_metadata(old, prim, copier)
    properties = [each for each in old.properties if not each.name.startswith("material:binding")]
    if old.typeName == "Material":
        restore_shading(old, prim, copier)
    restore_properties([each for each in properties if not is_visual(each)], old, prim, copier)
    if node:
        restore_transform(old, prim, node, copier)
        restore_visual(old, prim, node, copier, bindings)
    else:
        bindings.offer(old, prim.path, copier, with_looks=True)


def _restore_metadata(old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier) -> None:
    is_renamed = true_name(copier.subject, copier.source) != copier.source.name
    copier.metadata(old, prim.spec, but=("customData", *(["displayName"] * is_renamed)))
    if old.HasInfo("customData"):
        data, ours = old.GetInfo("customData"), prim.spec.GetInfo("customData")
        outer, inner = tables.LOCAL_VELOCITY_KEY.split(":")
        # The one key that is a setting of ours.
        if isinstance(data.get(outer), dict) and tables.BODY.api in schemas_of(old):
            ours[outer] = data[outer] | (ours.get(outer) or ({inner: False} if inner in data[outer] else {}))
        prim.spec.SetInfo("customData", data | ours)


def _is_first_copy(old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier) -> bool:
    layout = copier.context.layout
    path = layout.follow(old.path, copier.source.origin)
    is_in_prototype = bool(layout.prototype_folder and prim.path.HasPrefix(layout.prototype_folder))
    return is_in_prototype or path == prim.path


def _restore_children(old: Sdf.PrimSpec, parent: Sdf.Path, copier: Copier) -> None:
    """The prims that became nothing in Blender: folders, unused materials, render settings and the like."""
    context, origin = copier.context, copier.source.origin
    for child in old.nameChildren:
        is_part = str(child.path) in copier.original.names or (origin, child.path) in context.layout.moved
        if is_part or child.typeName in (*NEVER_COPIED, "GeomSubset") or PIECES_KEY in child.customData:
            continue
        path = parent.AppendChild(child.name)
        there = context.layer.GetPrimAtPath(path)
        if child.typeName in ("", "Scope") and (not there or there.typeName == "Scope"):
            copier.prim(child, path)
            _restore_children(child, path, copier)
        elif not there:
            for each in (child, *prims_below(child)):
                if str(each.path) not in copier.original.names:
                    copier.prim(each, each.path.ReplacePrefix(child.path, path))
        elif there.typeName != child.typeName:
            context.report.dropped(str(child.path), "", f"another prim has taken its path, {path}")


def _report_flattened(copier: Copier) -> None:
    layout, origin = copier.context.layout, copier.source.origin
    for path, field, message in copier.original.flattened:
        if not layout.is_gone(Sdf.Path(path), origin):
            copier.context.report.approximated(path, field, f"{message}; an export of the edits only keeps it")
