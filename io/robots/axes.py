"""A joint as a chain of single coordinates: its slides along X, Y and Z, and then its turns about Z, Y and X."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...model.asset import Joint
from ...model.d6 import as_d6, target_angles
from ...model.joint_axes import FAR_LIMIT, Axis, posed_positions
from ...model.kinematics import joint_coordinates, joint_motion
from ...model.settings.joint import ANGULAR_AXES, D6_AXES, LINEAR_AXES
from ...model.transforms import Array, compose, rotation_about

_OWN_BLOCK = {"REVOLUTE": "angular", "PRISMATIC": "linear"}
ENDLESS = 1e6
"""Stands for the open side of a limit, in metres or radians."""


@dataclass(eq=False)
class Coordinate:
    """One slide or turn. Its value is the joint's own, even where the tree runs through the joint backwards."""

    joint: Joint
    index: int
    """Among `D6_AXES`."""
    settings: Axis
    start: float
    speed: float
    in_ball: bool
    """It is one component of a ball's rotation vector."""
    rest: float = 0.0
    """Its value in the pose in which the file has the links."""
    anchor: Array | None = None
    direction: Array | None = None
    """In the world, in that pose."""

    @property
    def turns(self) -> bool:
        return self.index >= 3

    @property
    def block(self) -> str:
        """Of `JointSettings`."""
        return _OWN_BLOCK.get(self.joint.settings.kind, D6_AXES[self.index])

    @property
    def limits(self) -> tuple[float, float] | None:
        axis = self.settings
        if axis.motion == "LOCKED" or (axis.motion == "LIMITED" and axis.lower >= axis.upper):
            return (0.0, 0.0) if axis.lower != axis.upper or axis.motion == "LOCKED" else (axis.lower, axis.upper)
        # Far limits are only there because PhysX couples no hinge without limits.
        if axis.motion == "FREE" or min(-axis.lower, axis.upper) > 0.99 * FAR_LIMIT:
            return None
        return max(axis.lower, -ENDLESS), min(axis.upper, ENDLESS)

    @property
    def line(self) -> tuple[Array, Array]:
        assert self.anchor is not None and self.direction is not None
        return self.anchor, self.direction


def coordinates_of(joint: Joint, *, balls: bool, articulated: bool) -> list[Coordinate]:
    """From frame 0 to frame 1. With `balls`, three turns that have no limits of their own are one ball."""
    d6, kind = as_d6(joint), joint.settings.kind
    axes = {name: getattr(d6.settings, name) for name in D6_AXES}
    moving = [name for name in (*LINEAR_AXES, *ANGULAR_AXES[::-1]) if axes[name].motion != "LOCKED"]
    turning = [name for name in ANGULAR_AXES if name in moving]
    is_ball = balls and (kind == "SPHERICAL" or all(axes[name].motion == "FREE" for name in ANGULAR_AXES))
    values = joint_coordinates(d6.frame0, d6.frame1)
    if kind == "REVOLUTE":
        values[3] = posed_positions(joint).get("angular", 0.0)
    for index, axis in enumerate(axes.values()):
        if articulated and axis.start_position is not None:
            values[index] = axis.start_position
    if len(turning) > 1 and not is_ball:
        values[3:] = target_angles(joint_motion(values))
    values[np.abs(values) < 1e-6] = 0
    return [
        Coordinate(
            joint,
            index := D6_AXES.index(name),
            axes[name],
            float(values[index]),
            axes[name].start_velocity * articulated,
            is_ball and name in turning,
        )
        for name in moving
    ]


def place_chain(chain: list[Coordinate], near: Array, sign: int, rest_of: Callable[[Coordinate], float]) -> Array:
    """Give each coordinate its line, starting at the frame on the parent, and return the frame on the child.

    `sign` is -1 where the parent carries frame 1.
    """
    ball = np.zeros(3)
    for each in chain:
        along = sign * np.eye(3)[each.index % 3]
        each.rest, each.anchor, each.direction = rest_of(each), near[:3, 3].copy(), near[:3, :3] @ along
        if each.in_ball:
            ball += along * each.rest
            if each is [other for other in chain if other.in_ball][-1]:
                near = near @ compose(rotation=rotation_about(ball, math.hypot(*ball)))
        elif each.turns:
            near = near @ compose(rotation=rotation_about(along, each.rest))
        else:
            near = near @ compose(along * each.rest)
    return near


def coupled_coordinate(chain: list[Coordinate], axis: str = "X") -> Coordinate | None:
    """The one that a mimic, a gear or a tendon means: a hinge's or slider's own, or a D6 joint's turn about `axis`."""
    wanted = f"angular_{axis.lower()}"
    return next((each for each in chain if not each.in_ball and each.block in (wanted, *_OWN_BLOCK.values())), None)
