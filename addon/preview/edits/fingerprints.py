"""Values that change when something that the simulation depends on does.

Blender says which objects were updated, but not why: editing any property of ours counts as a change of geometry.
"""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...scene import authored
from ...scene.keyframes import curves_of
from ...scene.meshes import evaluated_mesh, is_plain, read_array
from ...scene.placement import authored_channels, unit_scale
from ...scene.timeline import frames_per_second, may_be_animated


def _identity(datablock: Any) -> int:
    return datablock.session_uid if datablock else 0


def of_structure(obj: Any) -> tuple:
    animation = obj.animation_data
    return (
        (_identity(obj.parent), obj.parent_type, obj.parent_bone, obj.rotation_mode),
        (_identity(obj.data), _identity(obj.instance_collection), obj.instance_type),
        [_identity(slot.material) for slot in obj.material_slots],
        [(each.enabled, each.influence > 0) for each in obj.constraints],
        may_be_animated(obj) and animation and (len(curves_of(obj)), len(animation.drivers), len(animation.nla_tracks)),
    )


def of_placement(obj: Any, frame: int) -> tuple[tuple, tuple] | None:
    """The authored scale at a frame, and the rest of the object's own transform. None where it cannot be told."""
    animation = obj.animation_data
    if animation and (animation.drivers or animation.nla_tracks):
        return None
    channels = authored_channels(obj, frame)
    return (channels.pop("scale"), channels.pop("delta_scale")), (channels, authored.parent_inverse(obj).copy())


def of_geometry(obj: Any, depsgraph: Any, known: dict[Any, int]) -> int:
    """`known` holds the fingerprints of the meshes that objects share."""
    key = obj.data if is_plain(obj) else obj
    if key not in known:
        with evaluated_mesh(obj, depsgraph) as mesh:
            arrays = () if mesh is None else (
                read_array(mesh.vertices, "co", 3, np.float32),
                read_array(mesh.loops, "vertex_index", 1, np.int32),
                read_array(mesh.polygons, "material_index", 1, np.int32),
            )  # fmt: skip
        known[key] = hash(tuple(each.tobytes() for each in arrays))
    return known[key]


def of_scene(scene: Any, filtering: Iterable[Any]) -> tuple:
    """`filtering` are the objects that pass through others. Blender has no event for an item removed from a list."""
    collections: Any = bpy.data.collections
    groups = [
        (
            each.session_uid,
            _hash(each.all_objects, "session_uid", 1, np.int32),
            len(stored.filtered),
            len(stored.excludes),
        )
        for each in collections
        if each.is_property_set("physics_assets") and (stored := each.physics_assets).enabled
    ]
    filters = [len(obj.physics_assets.filtered) for obj in filtering]
    return scene.frame_start, frames_per_second(scene), unit_scale(scene), groups, filters


def of_animation(objects: Iterable[Any], frame: int) -> list[Any]:
    """Of the objects' keyframes and drivers, and those of the objects that their constraints and drivers read."""
    values: list[Any] = []
    for obj in sorted(_with_targets(objects), key=_identity):
        drivers = list(obj.animation_data.drivers) if obj.animation_data else []
        values += [of_placement(obj, frame), [each.driver.expression for each in drivers]]
        values += [_of_curve(curve) for curve in (*curves_of(obj), *drivers)]
    return values


def _with_targets(objects: Iterable[Any]) -> set[Any]:
    found, waiting = set(), list(objects)
    while waiting:
        obj = waiting.pop()
        if obj is not None and obj.id_type == "OBJECT" and obj not in found:
            found.add(obj)
            drivers = obj.animation_data.drivers if obj.animation_data else ()
            waiting += [obj.parent, *(getattr(each, "target", None) for each in obj.constraints)]
            waiting += [target.id for each in drivers for name in each.driver.variables for target in name.targets]
    return found


def _of_curve(curve: Any) -> tuple:
    points = curve.keyframe_points
    shape = [_hash(points, name, 2, np.float32) for name in ("co", "handle_left", "handle_right")]
    return shape, _hash(points, "interpolation", 1, np.int32), curve.extrapolation, len(curve.modifiers)


def _hash(items: Any, attribute: str, width: int, dtype: type) -> int:
    return hash(read_array(items, attribute, width, dtype).tobytes())
