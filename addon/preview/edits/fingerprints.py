"""Values that change when something that the simulation depends on does.

Blender says which objects were updated, but not why: editing any property of ours counts as a change of geometry.
"""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, FCurve, Object, Scene

from ...blender_types import BulkCollection
from ...properties.access import has_part, physics_of
from ...scene import authored
from ...scene.keyframes import curves_of
from ...scene.meshes import evaluated_mesh, plain_mesh, read_array
from ...scene.placement import authored_channels, unit_scale
from ...scene.ragdolls import pose_bones
from ...scene.timeline import frames_per_second, may_be_animated


def _identity(datablock: ID | None) -> int:
    return datablock.session_uid if datablock else 0


def of_structure(obj: Object) -> tuple:
    animation = obj.animation_data
    return (
        (_identity(obj.parent), obj.parent_type, obj.parent_bone, obj.rotation_mode),
        (_identity(obj.data), _identity(obj.instance_collection), obj.instance_type),
        [_identity(slot.material) for slot in obj.material_slots],
        [(each.enabled, each.influence > 0) for each in obj.constraints],
        may_be_animated(obj) and animation and (len(curves_of(obj)), len(animation.drivers), len(animation.nla_tracks)),
    )


def of_placement(obj: Object, frame: int) -> tuple[tuple, tuple] | None:
    """The authored scale at a frame, and the rest of the object's own transform. None where it cannot be told."""
    animation = obj.animation_data
    if animation and (animation.drivers or animation.nla_tracks):
        return None
    channels = authored_channels(obj, frame)
    return (channels.pop("scale"), channels.pop("delta_scale")), (channels, authored.parent_inverse(obj).copy())


def of_pose(armature: Object) -> list[tuple[float, ...]]:
    """Of the channels of its bones that nothing animates."""
    animation = armature.animation_data
    if animation and any(not track.mute for track in animation.nla_tracks):
        return []
    keyed = {curve.data_path for curve in (*curves_of(armature), *(animation.drivers if animation else ()))}
    return [
        getattr(bone, name)[:]
        for bone in pose_bones(armature)
        for name in ("location", authored.rotation_path(bone.rotation_mode), "scale")
        if not keyed or bone.path_from_id(name) not in keyed
    ]


def of_geometry(obj: Object, depsgraph: Depsgraph, known: dict[ID, int]) -> int:
    """`known` holds the fingerprints of the meshes that objects share."""
    key = plain_mesh(obj) or obj
    if key not in known:
        with evaluated_mesh(obj, depsgraph) as mesh:
            arrays = () if mesh is None else (
                read_array(mesh.vertices, "co", 3, np.float32),
                read_array(mesh.loops, "vertex_index", 1, np.int32),
                read_array(mesh.polygons, "material_index", 1, np.int32),
            )  # fmt: skip
        known[key] = hash(tuple(each.tobytes() for each in arrays))
    return known[key]


def of_scene(scene: Scene, listing: Iterable[Object]) -> tuple:
    """`listing` are the objects with filtered pairs or tendons. Blender has no event for an item leaving a list."""
    groups = [
        (
            each.session_uid,
            _hash(each.all_objects, "session_uid", 1, np.int32),
            len(stored.filtered),
            len(stored.excludes),
        )
        for each in bpy.data.collections
        if each.is_property_set("physics_assets") and (stored := physics_of(each)).enabled
    ]
    lengths = [
        (len(physics_of(obj).filtered), has_part(obj, "joint") and len(physics_of(obj).joint.tendons))
        for obj in listing
    ]
    return scene.frame_start, frames_per_second(scene), unit_scale(scene), groups, lengths


def of_animation(objects: Iterable[Object], frame: int) -> list[object]:
    """Of the objects' keyframes and drivers, and those of the objects that their constraints and drivers read."""
    values: list[object] = []
    for obj in sorted(_with_targets(objects), key=_identity):
        drivers = list(obj.animation_data.drivers) if obj.animation_data else []
        values += [of_placement(obj, frame), [each.driver.expression for each in drivers if each.driver]]
        values += [_of_curve(curve) for curve in (*curves_of(obj), *drivers)]
    return values


def _with_targets(objects: Iterable[Object]) -> set[Object]:
    found: set[Object] = set()
    waiting: list[ID | None] = list(objects)
    while waiting:
        obj = waiting.pop()
        if isinstance(obj, Object) and obj not in found:
            found.add(obj)
            drivers = obj.animation_data.drivers if obj.animation_data else ()
            waiting += [obj.parent, *(getattr(each, "target", None) for each in obj.constraints)]
            variables = [variable for each in drivers if each.driver for variable in each.driver.variables]
            waiting += [target.id for variable in variables for target in variable.targets]
    return found


def _of_curve(curve: FCurve) -> tuple:
    points = curve.keyframe_points
    shape = [_hash(points, name, 2, np.float32) for name in ("co", "handle_left", "handle_right")]
    return shape, _hash(points, "interpolation", 1, np.int32), curve.extrapolation, len(curve.modifiers)


def _hash(items: BulkCollection, attribute: str, width: int, dtype: type) -> int:
    return hash(read_array(items, attribute, width, dtype).tobytes())
