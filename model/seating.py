"""Fitting a joint to a pose that an animator gave its bodies, which need not obey the joint."""

import dataclasses
import math

import numpy as np

from .asset import Joint
from .d6 import D6_KINDS, as_d6
from .settings.joint import ANGULAR_AXES, D6_AXES
from .transforms import Array, compose, invert_pose, quaternion_from_rotation, rotation_from_quaternion


def joined_frame(joint: Joint) -> Array:
    """The pose of frame 1 in frame 0, with its offset along and about the locked axes taken away."""
    d6 = as_d6(joint)
    free = np.array([getattr(d6.settings, name).motion != "LOCKED" for name in D6_AXES])
    relative, turn = invert_pose(d6.frame0) @ d6.frame1, invert_pose(joint.frame0) @ d6.frame0
    quaternion = quaternion_from_rotation(relative) * [*free[3:], 1]
    return turn @ compose(relative[:3, 3] * free[:3], rotation_from_quaternion(quaternion)) @ turn.T


def seated(joint: Joint, relative: Array) -> Joint:
    """A copy that is not strained where the original has frame 1 at the pose `relative` in frame 0.

    The first body takes up the offset along locked axes, as a shrugged shoulder does, and the second body that about
    them, as a turned forearm does. The limits grow to hold the pose.
    """
    if joint.settings.kind not in D6_KINDS:
        return joint
    posed = dataclasses.replace(joint, frame1=joint.frame0 @ relative)
    joined = joined_frame(posed)
    shift = compose(relative[:3, 3] - joined[:3, 3])
    widened = {
        name: dataclasses.replace(axis, lower=min(axis.lower, angle), upper=max(axis.upper, angle))
        for name, angle in _limited_angles(posed).items()
        for axis in [getattr(joint.settings, name)]
    }
    return dataclasses.replace(
        joint,
        settings=dataclasses.replace(joint.settings, **widened),
        frame0=joint.frame0 @ shift,
        frame1=joint.frame1 @ invert_pose(relative) @ shift @ joined,
    )


def beyond_limits(joint: Joint) -> float:
    """The largest angle by which the frames are turned past a limit."""
    axes = [(getattr(joint.settings, name), angle) for name, angle in _limited_angles(joint).items()]
    return max([0.0, *(max(axis.lower - angle, angle - axis.upper) for axis, angle in axes)])


def _limited_angles(joint: Joint) -> dict[str, float]:
    """By block: the twist and the two swings of a pyramid, as PhysX measures them."""
    if joint.settings.kind not in ("REVOLUTE", "D6"):
        return {}
    d6 = as_d6(joint)
    x, y, z, w = quaternion_from_rotation(joined_frame(d6))
    twist = math.hypot(x, w) or 1.0
    swings = (w * y - x * z) / twist, (w * z + x * y) / twist
    angles = 2 * math.atan2(x, w), *(4 * math.atan2(each, 1 + twist) for each in swings)
    names = ("angular",) if joint.settings.kind == "REVOLUTE" else ANGULAR_AXES
    return {
        name: float(angle)
        for name, angle in zip(names, angles, strict=False)
        if getattr(joint.settings, name).motion == "LIMITED"
    }
