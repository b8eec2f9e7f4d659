"""Where each value of a joint lies in space, for its figures and its handles alike.

Every joint is laid out as a D6 joint, in the frames that `as_d6` gives it, and as the stepper measures it:
frame 1 = frame 0 · travel · swing · twist.
"""

from dataclasses import dataclass

import numpy as np

from ...model.asset import Joint
from ...model.d6 import D6_KINDS, as_d6, target_rotation
from ...model.settings.joint import ANGULAR_AXES, LINEAR_AXES, AngularAxis, LinearAxis, LinearDrive, RotationDrive
from ...model.transforms import Array, Numbers, invert_pose, transform_points
from .figures import AXIS_VECTORS, turned

FIRST, SECOND, SWUNG = range(3)
"""A joint's frames. The last is frame 1 with its twist undone, against which the twist is read."""
ENDLESS = 1e9
"""A limit beyond this is no limit."""
TWIST_SHARE = 0.55
TARGET_SHARE = 1.25
"""Radii of a ball joint's twist arc and of a drive's target, as shares of the limit's radius."""


@dataclass(frozen=True, eq=False)
class Axis:
    """One of the six that is not locked."""

    index: int
    settings: LinearAxis | AngularAxis
    path: str
    """Of its block in the joint as it is stored."""
    name: str
    """The axis of the joint object that it lies along."""

    @property
    def direction(self) -> Array:
        return AXIS_VECTORS[self.index]

    @property
    def is_angular(self) -> bool:
        return isinstance(self.settings, AngularAxis)

    @property
    def is_limited(self) -> bool:
        return self.settings.motion == "LIMITED" and self.settings.lower <= self.settings.upper

    @property
    def stored_ends(self) -> dict[str, float]:
        """The limits that would act if the motion were limited, by the name of their setting."""
        lower, upper = self.settings.lower, self.settings.upper
        return {
            name: end for name, end in (("lower", lower), ("upper", upper)) if lower <= upper and abs(end) < ENDLESS
        }

    @property
    def ends(self) -> dict[str, float]:
        return self.stored_ends if self.is_limited else {}


class JointLayout:
    def __init__(self, joint: Joint, radius: float, centers: tuple[Array | None, Array | None] = (None, None)) -> None:
        """`centers` are those of the two bodies, in the world."""
        self.joint, self.radius, self.centers = joint, radius, centers
        d6 = as_d6(joint) if joint.settings.kind in D6_KINDS else joint
        self.settings = d6.settings
        self.turn = (invert_pose(joint.frame0) @ d6.frame0).round()
        """From the layout's frames to the joint's own."""
        self.frames = np.array([d6.frame0, d6.frame1])
        self.reaches = [
            None if center is None else transform_points(invert_pose(frame), center)
            for frame, center in zip(self.frames, centers, strict=True)
        ]
        """To each body's centre, in that body's frame."""
        self.slides, self.turns = self._axes(LINEAR_AXES), self._axes(ANGULAR_AXES)

    def _axes(self, blocks: tuple[str, ...]) -> list[Axis]:
        if self.settings.kind != "D6":
            return []
        own = {"REVOLUTE": "angular", "PRISMATIC": "linear", "SPHERICAL": "cone"}.get(self.joint.settings.kind)
        return [
            Axis(index, getattr(self.settings, block), own or block, "XYZ"[self.turn[:3, index].argmax()])
            for index, block in enumerate(blocks)
            if getattr(self.settings, block).motion != "LOCKED"
        ]

    @property
    def swings(self) -> list[Axis]:
        """Y and Z, where both are limited and so make a cone or a pyramid."""
        swings = [axis for axis in self.turns if axis.index and axis.is_limited]
        return swings if len(swings) == 2 else []

    @property
    def is_cone(self) -> bool:
        return bool(self.swings) and self.settings.swing_shape == "CONE"

    def is_twist(self, axis: Axis) -> bool:
        return axis.is_angular and axis.index == 0 and len(self.turns) > 1

    def frame_of(self, axis: Axis) -> int:
        """The frame that the axis's limits are fixed to."""
        return SWUNG if self.is_twist(axis) else FIRST

    def needle(self, axis: Axis) -> Array:
        """The vector in frame 1 that shows an angle. It points at the second body, so an arc is where that sweeps."""
        reach = self.reaches[1] if self.reaches[1] is not None else np.zeros(3)
        if self.is_twist(axis):
            return TWIST_SHARE * self.radius * AXIS_VECTORS[1]
        if len(self.turns) > 1:
            return self.radius * AXIS_VECTORS[0] * (-1 if reach[0] < -0.05 * self.radius else 1)
        across = reach - (reach @ axis.direction) * axis.direction
        length = float(np.linalg.norm(across))
        return self.radius * (across / length if length > 0.05 * self.radius else AXIS_VECTORS[(axis.index + 1) % 3])

    def positions(self, axis: Axis, values: Numbers) -> Array:
        """(n, 3): where frame 1's origin, or its needle, is when the axis has each value."""
        if axis.is_angular:
            return turned(self.needle(axis), axis.direction, values)
        return np.asarray(values, float)[:, None] * axis.direction

    def swung(self, about_y: Array, about_z: Array) -> Array:
        """(n, 3): the needle at these swing angles. As in PhysX, an angle is 4 atan(q_i / (1 + q_w))."""
        y, z = np.tan(about_y / 4), np.tan(about_z / 4)
        square = y * y + z * z
        w, y, z = np.array([1 - square, 2 * y, 2 * z]) / (1 + square)
        return self.needle(self.swings[0])[0] * np.column_stack([2 * w * w - 1, 2 * w * z, -2 * w * y])

    def is_driven(self, axis: Axis) -> bool:
        return self._gains(axis).enabled

    def has_target(self, axis: Axis) -> bool:
        """Whether a spring pulls the axis to a position; a motor has only a speed."""
        return self.is_driven(axis) and self._gains(axis).stiffness > 0

    def _gains(self, axis: Axis) -> LinearDrive | RotationDrive:
        slerp = axis.is_angular and len(self.turns) == 3 and self.settings.slerp.enabled
        return self.settings.slerp if slerp else axis.settings.drive

    def targets(self, axis: Axis, values: Numbers) -> Array:
        """(n, 3): the mark of the drives' target in frame 0, as this axis's target takes each value."""
        goals = np.zeros((len(values), 3))
        for each in self.turns if axis.is_angular else self.slides:
            goals[:, each.index] = each.settings.drive.target_position * self.is_driven(each)
        goals[:, axis.index] = values
        if not axis.is_angular:
            return goals
        return np.array([target_rotation(angles) for angles in goals]) @ (TARGET_SHARE * self.needle(axis))

    def distances(self) -> dict[str, float]:
        """The bounds on the distance between the frames, by the name of their setting."""
        limit, kind = self.settings.distance, self.settings.kind
        bounds = {"minimum": limit.minimum if kind == "DISTANCE" else None, "maximum": limit.maximum}
        acting = kind in ("DISTANCE", "D6")
        return {name: value for name, value in bounds.items() if acting and value is not None and value < ENDLESS}


def swung_frames(first: Array, second: Array) -> Array:
    """(k, 4, 4) at the origins of `second`: `first` turned the shortest way until the X axes agree."""
    old, new = (
        each[:, :3, 0] / np.linalg.norm(each[:, :3, 0], axis=1, keepdims=True).clip(1e-30) for each in (first, second)
    )
    # Two reflections make the turn: one across the bisector of the two axes, then X itself reversed.
    middle = old + new
    middle /= np.linalg.norm(middle, axis=1, keepdims=True).clip(1e-30)
    result = second.copy()
    result[:, :3, 1:3] = first[:, :3, 1:3] - 2 * middle[:, :, None] * (middle[:, None] @ first[:, :3, 1:3])
    return result
