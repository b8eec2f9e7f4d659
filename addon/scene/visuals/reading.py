"""Reads a scene with its visuals."""

from collections.abc import Iterable

from bpy.types import ID, Depsgraph, Object

from ....model.asset import Asset
from ....model.report import Report
from ....model.visuals import Visual
from ...blender_types import Context, instances_of, original
from ..meshes import MESH_LIKE, evaluated_mesh, is_plain, mesh_of
from ..placement import unit_scale
from ..reader import SceneAsset, read_scene
from ..timeline import may_be_animated, visiting_frames
from .materials import LookReader
from .meshes import visual_from_mesh


def read_with_visuals(context: Context, objects: Iterable[Object] | None, report: Report) -> Asset:
    """`objects`, or the whole view layer, as it is on the scene's first frame."""
    scene = context.scene
    with visiting_frames(scene) as visit:
        if scene.frame_current != scene.frame_start and any(map(_may_change, context.view_layer.objects)):
            visit(scene.frame_start)
        read = read_scene(context, objects, report)
        _add_visuals(context, read, report)
    return read.asset


def _may_change(obj: Object) -> bool:
    return may_be_animated(obj) or (obj.type in MESH_LIKE and not is_plain(obj))


def _add_visuals(context: Context, read: SceneAsset, report: Report) -> None:
    depsgraph, scale, looks = context.evaluated_depsgraph_get(), unit_scale(context.scene), LookReader(report)
    colliding = {collider.node for collider in read.asset.colliders}
    visuals: dict[tuple[ID | None, ...], list[Visual]] = {}
    for node, obj in read.objects.items():
        if obj.type not in (*MESH_LIKE, "EMPTY"):
            report.dropped(obj.name, "data", f"this format gets meshes only, so this {obj.type.lower()} is a bare node")
        elif node.collision_only and obj.type != "EMPTY" and node not in colliding:
            report.dropped(obj.name, "data", "it is disabled in renders, so its mesh is left out")
        if obj.type not in MESH_LIKE or node.collision_only:
            continue
        key = (obj.data, *(slot.material for slot in obj.material_slots)) if is_plain(obj) else (obj,)
        if key not in visuals:
            with evaluated_mesh(obj, depsgraph) as mesh:
                slots = (obj if is_plain(obj) else obj.evaluated_get(depsgraph)).material_slots
                shown = [looks.of(original(slot.material), mesh) if slot.material else None for slot in slots if mesh]
                visuals[key] = [visual_from_mesh(mesh, obj.data.name, scale, shown)] if mesh and obj.data else []
        node.visuals = visuals[key]
        if (stored := mesh_of(obj)) and (stored.shape_keys or obj.find_armature()):
            report.dropped(obj.name, "deformation", "skins and shape keys are written as the shape that they now give")
    _report_bare_instances(depsgraph, read, report)


def _report_bare_instances(depsgraph: Depsgraph, read: SceneAsset, report: Report) -> None:
    """Geometry that a modifier instances is neither an object nor part of the modified mesh."""
    suspects = {obj for obj in read.objects.values() if any(each.type == "NODES" for each in obj.modifiers)}
    for instance in instances_of(depsgraph) if suspects else ():
        if (obj := original(instance.parent)) in suspects and obj == original(instance.object):
            report.dropped(obj.name, "instances", "its modifier's instances are left out; add a Realize Instances node")
