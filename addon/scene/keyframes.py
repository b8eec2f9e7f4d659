"""Reading F-curves, and writing many keyframes at once, on Blender 4.5 and 5 alike."""

import zlib
from collections.abc import Sequence
from typing import cast

import bpy
import numpy as np
from bpy.types import Depsgraph, FCurve, Object, PoseBone, Scene
from mathutils import Matrix

from ...model.transforms import Array
from .timeline import frame_of

CONSTANT, LINEAR = 0, 1  # Their places in `Keyframe.interpolation`, for `foreach_set`.


def _channelbag(datablock: Object | Scene) -> "bpy.types.ActionChannelbag | None":
    animation = datablock.animation_data
    if animation is None or animation.action is None or animation.action_slot is None:
        return None
    # Not at the top: it would add a twentieth to the time of enabling the extension.
    from bpy_extras.anim_utils import action_get_channelbag_for_slot

    return cast(
        "bpy.types.ActionChannelbag | None", action_get_channelbag_for_slot(animation.action, animation.action_slot)
    )


def curves_of(datablock: Object | Scene) -> list[FCurve]:
    """The F-curves of the datablock's own action that have an effect."""
    bag = _channelbag(datablock)
    return [curve for curve in bag.fcurves if not (curve.mute or curve.is_empty)] if bag else []


def remove_curves(obj: Object, paths: tuple[str, ...]) -> None:
    """Those whose data paths start like one of these."""
    if bag := _channelbag(obj):
        for curve in [each for each in bag.fcurves if each.data_path.startswith(paths)]:
            bag.fcurves.remove(curve)


def checksum_of_motion(obj: Object) -> str:
    curves = [curve for curve in curves_of(obj) if curve.data_path.startswith(("location", "rotation_"))]
    checksum = 0
    for points in (curve.keyframe_points for curve in curves):
        points.foreach_get("co", keys := np.empty(2 * len(points), np.float32))
        checksum = zlib.crc32(keys.tobytes(), checksum)
    return str(checksum)


def own_action(obj: Object) -> None:
    """Give the object a copy of an action that it shares with others, or that is linked."""
    animation = obj.animation_data
    if animation is None or (action := animation.action) is None:
        return
    if not action.is_editable or (animation.action_slot and len(animation.action_slot.users()) > 1):
        animation.action = action.copy()


def is_animated(datablock: Object | Scene, data_path: str) -> bool:
    """Whether keyframes or a driver set a property whose path starts like this."""
    animation = datablock.animation_data
    curves = (*curves_of(datablock), *animation.drivers) if animation else ()
    return any(curve.data_path.startswith(data_path) for curve in curves)


def current_value(obj: Object, data_path: str, depsgraph: Depsgraph) -> float:
    """A number at the depsgraph's frame, also on an object that is disabled in viewports, which Blender skips."""
    evaluated = obj.evaluated_get(depsgraph)
    if not evaluated.is_evaluated:
        for curve in curves_of(obj):
            if curve.data_path == data_path:
                return curve.evaluate(frame_of(depsgraph))
    return evaluated.path_resolve(data_path)


def write_curve(
    datablock: Object, data_path: str, frames: Array, values: Array, index: int = 0, *, interpolation: int = LINEAR
) -> None:
    """Replace the keys of one F-curve."""
    animation = datablock.animation_data or datablock.animation_data_create()
    if animation.action is None:
        animation.action = bpy.data.actions.new(f"{datablock.name}Action")
    curve = animation.action.fcurve_ensure_for_datablock(datablock, data_path, index=index)
    points = curve.keyframe_points
    points.clear()
    points.add(len(frames))
    points.foreach_set("co", np.stack([frames, values], axis=1).astype(np.float32).ravel())
    points.foreach_set("interpolation", np.full(len(frames), interpolation, np.int32))
    curve.update()


def write_transforms(
    obj: Object | PoseBone, frames: Array, bases: Sequence[Matrix], *, with_scale: bool = True
) -> None:
    """Key a `matrix_basis` for each frame, in the object's or bone's own rotation mode and without flips."""
    mode = obj.rotation_mode
    locations, rotations, scales = [], [], []
    for basis in bases:
        location, rotation, scale = basis.decompose()
        if mode in ("QUATERNION", "AXIS_ANGLE"):
            if rotations:
                rotation.make_compatible(rotations[-1])
        else:
            rotation = rotation.to_euler(mode, rotations[-1] if rotations else obj.rotation_euler)
        locations.append(location)
        rotations.append(rotation)
        scales.append(scale)
    channels = {"location": locations, "scale": scales} if with_scale else {"location": locations}
    if mode == "AXIS_ANGLE":
        channels["rotation_axis_angle"] = [(each.angle, *each.axis) for each in rotations]
    else:
        channels["rotation_quaternion" if mode == "QUATERNION" else "rotation_euler"] = rotations
    owner = cast(Object, obj.id_data)
    for data_path, rows in channels.items():
        for index, values in enumerate(np.array(rows).T):
            write_curve(owner, obj.path_from_id(data_path), frames, values, index)
