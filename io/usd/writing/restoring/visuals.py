"""Meshes, cameras, lights and shading, where Blender gives back less than it was given."""

from pxr import Sdf, UsdGeom

from .....model.asset import Node
from ... import tables
from ...original import LENGTH_KEY, UV_TYPES, is_geometry_array, is_left_out
from ...reading.foreign import INSTANCER_ARRAYS, LOOK_APIS, LOOK_PREFIXES
from ...specs import copy_property, delete_prim, owner_of, prims_below, same_stored, samples_of, schemas_of
from ..context import WriteContext
from ..geometry import LENGTH_ATTRIBUTES, is_material_subset
from ..layout import is_type
from ..prims import PrimWriter
from .bindings import Bindings
from .copying import Copier

HIDING = ("visibility", "purpose")
HIDDEN = ("guide", "proxy", "invisible")
# These name points or faces by their numbers, or go by the winding.
BY_TOPOLOGY = ("corner", "crease", "holeIndices", "orientation", "subsetFamily:")
FAMILY_TYPE = "subsetFamily:materialBind:familyType"
SKINNING = ("skel:", "primvars:skel:", "SkelBindingAPI")


def is_visual(spec: Sdf.PropertySpec) -> bool:
    """Whether it belongs to the prim's geometry, camera, light or shading."""
    name = spec.name
    if name.startswith(LOOK_PREFIXES):
        return not name.startswith(("ui:", "userProperties:"))
    return ":" not in name and not spec.custom and is_type(owner_of(spec).typeName, UsdGeom.Imageable)


def restore_visual(old: Sdf.PrimSpec, own: PrimWriter, node: Node, copier: Copier, bindings: Bindings) -> None:
    context = copier.context
    is_unedited, prim = node in context.looks.unedited, context.visual_prims.get(node)
    if old.typeName in tables.GROUPING_TYPES or prim is None:
        prim = own
        bindings.offer(old, own.path, copier, with_looks=True)
        if not _restore_type(old, own, node, copier):
            _copy_missing([each for each in old.attributes if each.name.startswith("primvars:")], own, copier)
            return
    else:
        bindings.offer(old, prim.path, copier, with_looks=is_unedited)
    prim.apply(*(api for api in schemas_of(old) if api.startswith(LOOK_APIS) and not api.startswith(SKINNING)))
    properties = [each for each in old.properties if _is_own_visual(each)]
    # The faces of a skinned mesh are as they came, but its points are written in their pose.
    is_unedited &= not any(each.name.startswith(SKINNING) for each in old.properties)
    if old.typeName in tables.SHAPE_OF_TYPE:
        _restore_primitive(properties, old, prim, copier, is_unedited=is_unedited)
    elif is_unedited and not any(map(is_left_out, properties)):
        _replace(properties, old, prim, copier, with_arrays=True)
    elif is_unedited and _has_same_topology(old, prim.spec):
        _replace([each for each in properties if not is_left_out(each)], old, prim, copier, with_arrays=False)
    else:
        is_unedited = False
        fitting = [each for each in properties if not (each.name.startswith(BY_TOPOLOGY) or _is_array(each))]
        _copy_missing(fitting, prim, copier)
    name_first_uv_map(old, prim.spec)
    _report_lost_arrays(properties, prim, copier)
    _restore_subsets(old, prim, copier, bindings, is_unedited=is_unedited)


def _is_own_visual(spec: Sdf.PropertySpec) -> bool:
    return is_visual(spec) and not spec.name.startswith(("xformOp", "material:", *HIDING, *SKINNING))


def _is_array(spec: Sdf.PropertySpec) -> bool:
    return isinstance(spec, Sdf.AttributeSpec) and is_geometry_array(spec)


def _restore_type(old: Sdf.PrimSpec, prim: PrimWriter, node: Node, copier: Copier) -> bool:
    """Of a prim that Blender made an Empty of, such as a dome light. Returns whether it is that prim again."""
    context, type_name = copier.context, old.typeName
    if (
        type_name in ("", prim.spec.typeName)
        or prim.spec.typeName != "Xform"
        or not is_type(type_name, UsdGeom.Xformable)
    ):
        return False
    is_bare = node in context.looks.unedited and node not in context.collider_prims and node in context.layout.contents
    fits = copier.has_same_units or not is_type(type_name, UsdGeom.Gprim)
    is_whole = not (any(map(is_left_out, old.attributes)) or type_name in ("PointInstancer", "Skeleton"))
    if is_bare and fits and is_whole and node not in context.layout.above_new_geometry:
        prim.spec.typeName = type_name
        return True
    if node not in context.collider_prims and node not in context.layout.prototypes:
        context.report.approximated(copier.subject, "type", f"the {type_name} is written as an Xform")
    return False


def _copy_missing(
    properties: list[Sdf.PropertySpec] | list[Sdf.AttributeSpec], prim: PrimWriter, copier: Copier
) -> None:
    for each in properties:
        if each.name not in prim.spec.properties and not is_left_out(each) and each.name not in INSTANCER_ARRAYS:
            copier.copy(each, prim.spec)


def _restore_primitive(
    properties: list[Sdf.PropertySpec], old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier, *, is_unedited: bool
) -> None:
    """Its size is the writer's, unless that is the same."""
    sizes = ("size", "radius", "height", "axis", "width", "length", "extent")
    for each in properties if prim.spec.typeName == old.typeName else ():
        written = prim.spec.attributes.get(each.name)
        if each.name not in sizes and (written is None or is_unedited):
            copier.copy(each, prim.spec)
        elif written and isinstance(each, Sdf.AttributeSpec) and each.name != "extent" and copier.has_same_units:
            stated = copier.original.stage.GetAttributeAtPath(each.path).Get(copier.original.timeline.start)
            if same_stored(stated, written.default):
                copier.copy(each, prim.spec)


def _has_same_topology(old: Sdf.PrimSpec, new: Sdf.PrimSpec) -> bool:
    """Blender's importer takes out the faces that it cannot hold."""
    for name in ("points", "faceVertexCounts", "faceVertexIndices"):
        stated, written = old.attributes.get(name), new.attributes.get(name)
        if stated and not (written and len(written.default or ()) == stated.customData.get(LENGTH_KEY)):
            return False
    orientation = old.attributes.get("orientation")
    return not (orientation and orientation.default == "leftHanded")


def _replace(
    properties: list[Sdf.PropertySpec], old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier, *, with_arrays: bool
) -> None:
    """Put the imported attributes in place of Blender's. An absent one means its fallback, so Blender's goes too."""
    collides = prim.has(tables.COLLISION.api)
    ours = ["doubleSided"] * (collides and ("doubleSided" in prim.spec.attributes or "doubleSided" in _stated(prim)))
    # A fallback is a length in the file's own unit.
    stays = (*ours, "extent", *(() if copier.has_same_units else LENGTH_ATTRIBUTES))
    for each in list(prim.spec.attributes):
        is_array = is_geometry_array(each)
        if _is_own_visual(each) and (with_arrays if is_array else each.name not in stays):
            prim.remove(each.name)
    prim.spec.typeName = old.typeName
    for each in properties:
        if each.name not in ours:
            if f"{each.name}:indices" not in old.attributes:
                prim.remove(f"{each.name}:indices")
            copier.copy(each, prim.spec)


def _stated(prim: PrimWriter) -> list[str]:
    """The properties that were a collider's at the import, and so are written as its settings."""
    was_collider = prim.original and tables.COLLISION.api in schemas_of(prim.original)
    return list(prim.original.properties.keys()) if prim.original and was_collider else []


def name_first_uv_map(old: Sdf.PrimSpec, new: Sdf.PrimSpec) -> bool:
    """Blender calls it `st`, whatever the imported shaders know it as. Returns whether it got that name too."""
    if "primvars:st" in old.attributes or "primvars:st" not in new.attributes:
        return False
    maps = (each for each in old.attributes if each.typeName in UV_TYPES and is_geometry_array(each))
    name = next((each.name for each in maps if each.name not in new.attributes), "")
    for suffix in ("", ":indices") if name else ():
        if written := new.attributes.get(f"primvars:st{suffix}"):
            copy_property(written, new, name + suffix)
    return bool(name)


def _report_lost_arrays(properties: list[Sdf.PropertySpec], prim: PrimWriter, copier: Copier) -> None:
    lost = [each for each in properties if _is_array(each) and each.name not in prim.spec.attributes]
    lost = [each.name for each in lost if each.customData.get(LENGTH_KEY) != 0]
    if lost := [name for name in lost if not name.endswith((":indices", "normals"))]:
        copier.context.report.dropped(copier.subject, ", ".join(lost), "Blender does not give it back")


def _restore_subsets(
    old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier, bindings: Bindings, *, is_unedited: bool
) -> None:
    """Blender makes a subset for each material, with a name of its own, and knows no other families."""
    context = copier.context
    stated = [each for each in old.nameChildren if each.typeName == "GeomSubset"]
    written = [each for each in prim.spec.nameChildren if each.typeName == "GeomSubset"]
    if not is_unedited:
        if others := [each.name for each in stated if not is_material_subset(each)]:
            context.report.dropped(copier.subject, ", ".join(others), "the faces of this subset may have changed")
        return
    physics = {_faces(each): rel for each in written if (rel := each.relationships.get("material:binding:physics"))}
    if not physics.keys() <= set(map(_faces, stated)):
        stated, written = [each for each in stated if not is_material_subset(each)], []
    targets = {faces: list(each.targetPathList.explicitItems) for faces, each in physics.items()}
    for each in written:
        delete_prim(each)
    for each in stated:
        subset = context.define(prim.path.AppendChild(each.name), "GeomSubset")
        copier.metadata(each, subset.spec)
        subset.apply(*schemas_of(each))
        for spec in each.properties:
            if not spec.name.startswith("material:binding"):
                copier.copy(spec, subset.spec)
        if is_material_subset(each) and _faces(each) in targets:
            subset.bind(targets[_faces(each)][0], "physics")
        bindings.offer(each, subset.path, copier, with_looks=True)
    if any(map(is_material_subset, stated)) and FAMILY_TYPE not in prim.spec.attributes:
        prim.set(FAMILY_TYPE, "token", "nonOverlapping", uniform=True)


def _faces(subset: Sdf.PrimSpec) -> frozenset[int]:
    indices = subset.attributes.get("indices")
    return frozenset(indices.default or ()) if indices else frozenset()


def restore_hiding(parts: list[tuple[Sdf.PrimSpec, PrimWriter, Node, Copier]], context: WriteContext) -> None:
    """Visibility and purpose reach down, so they come back only where nothing below was shown or hidden since."""
    changed: set[Node] = set()
    shown: set[Node] = set()
    for node in context.visual_prims:
        if not node.source.path and not node.collision_only:
            shown.update(node.lineage())
        elif node.source.path and node.collision_only != (node.source.purpose in HIDDEN):
            changed.update([node] if node.collision_only else node.lineage())
    for old, prim, node, copier in parts:
        for each in filter(None, map(old.attributes.get, HIDING)):
            hides = each.default in HIDDEN or bool(samples_of(each))
            if node not in changed and not (hides and node in shown):
                copier.copy(each, prim.spec)


def restore_shading(old: Sdf.PrimSpec, prim: PrimWriter, copier: Copier) -> None:
    """A material's networks for every renderer. One that was edited has Blender's instead."""
    context, outputs = copier.context, [each for each in old.attributes if each.name.startswith("outputs:")]
    if prim.path in context.reshaded:
        if lost := [
            each.name for each in outputs if each.name not in prim.spec.attributes and each.HasInfo("connectionPaths")
        ]:
            context.report.dropped(
                copier.subject, ", ".join(lost), "the material was edited, so it has Blender's shaders"
            )
        return
    prim.apply(*(api for api in schemas_of(old) if api.startswith(LOOK_APIS)))
    # A copy of a material has the same source, and must connect to its own shaders.
    inside = Copier(copier.subject, copier.source, copier.original, context, (old.path, prim.path))
    for each in old.properties:
        if is_visual(each) and not each.name.startswith("material:binding"):
            inside.copy(each, prim.spec)
    for each in prims_below(old):
        if str(each.path) not in copier.original.names:
            inside.prim(each, each.path.ReplacePrefix(old.path, prim.path))
