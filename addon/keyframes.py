"""Writing many keyframes at once, on Blender 4.5 and 5 alike."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..model.transforms import Array

LINEAR = 1  # The place of "LINEAR" in `Keyframe.interpolation`, for `foreach_set`.


def write_curve(datablock: Any, data_path: str, frames: Array, values: Array, index: int = 0) -> None:
    """Replace one F-curve with linear keys."""
    animation = datablock.animation_data or datablock.animation_data_create()
    if animation.action is None:
        animation.action = bpy.data.actions.new(f"{datablock.name}Action")
    curve = animation.action.fcurve_ensure_for_datablock(datablock, data_path, index=index)
    points = curve.keyframe_points
    points.clear()
    points.add(len(frames))
    points.foreach_set("co", np.stack([frames, values], axis=1).astype(np.float32).ravel())
    points.foreach_set("interpolation", np.full(len(frames), LINEAR, np.int32))
    curve.update()


def write_transforms(obj: Any, frames: Array, bases: Sequence[Any], *, with_scale: bool = True) -> None:
    """Key a `matrix_basis` for each frame, in the object's own rotation mode and without flips."""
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
    for data_path, rows in channels.items():
        for index, values in enumerate(np.array(rows).T):
            write_curve(obj, data_path, frames, values, index)
