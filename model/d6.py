"""Fixed, revolute, prismatic and spherical joints said as D6 joints, whose twist axis is X."""

import dataclasses

import numpy as np

from .asset import Joint
from .settings.joint import (
    ANGULAR_AXES,
    AXIS_FRICTION,
    D6_AXES,
    AngularAxis,
    AngularLimit,
    JointSettings,
    LinearAxis,
    RotationDrive,
)
from .transforms import Array, Numbers, compose, cycle_axes, euler_from_rotation, rotation_from_euler

D6_KINDS = ("FIXED", "REVOLUTE", "PRISMATIC", "SPHERICAL", "D6")

# Where the block of a hinge or slider lies among the six axes.
D6_BLOCK = {"angular": "angular_x", "linear": "linear_x"}


def as_d6(joint: Joint) -> Joint:
    """The same joint, of one of `D6_KINDS`, with its own axis turned onto X. Blocks are shared, not copied."""
    settings = joint.settings
    if settings.kind == "D6":
        return joint
    axes = {name: (LinearAxis if name.startswith("linear") else AngularAxis)(motion="LOCKED") for name in D6_AXES}
    if settings.kind == "REVOLUTE":
        axes["angular_x"] = settings.angular
    elif settings.kind == "PRISMATIC":
        axes["linear_x"] = settings.linear
    elif settings.kind == "SPHERICAL":
        shared = {name: getattr(settings.cone, name) for name in AXIS_FRICTION}
        start = 0.0 if settings.cone.starts_at_zero else None
        for name, axis in zip(ANGULAR_AXES, (AngularAxis(), *_cone_axes(settings)), strict=True):
            axes[name] = dataclasses.replace(axis, start_position=start, **shared)
    d6 = dataclasses.replace(
        settings,
        kind="D6",
        axis="X",
        swing_shape="CONE" if settings.kind == "SPHERICAL" else "PYRAMID",
        distance=type(settings.distance)(),
        slerp=RotationDrive(),
        **axes,
    )
    turn = np.eye(4) if settings.kind == "FIXED" else compose(rotation=cycle_axes("X", settings.axis))
    animation = {}
    for path, samples in joint.animation.items():
        block, rest = path.split(".", 1)
        animation[f"{D6_BLOCK.get(block, block)}.{rest}"] = samples
    return dataclasses.replace(
        joint, settings=d6, frame0=joint.frame0 @ turn, frame1=joint.frame1 @ turn, animation=animation
    )


def _cone_axes(settings: JointSettings) -> list[AngularAxis]:
    cone = settings.cone
    if cone.angle0 is None or cone.angle1 is None:
        return [AngularAxis(), AngularAxis()]
    response = {each.name: getattr(cone, each.name) for each in dataclasses.fields(AngularLimit)}
    return [
        AngularAxis(motion="LIMITED", lower=-angle, upper=angle, **response) for angle in (cone.angle0, cone.angle1)
    ]


def target_rotation(angles: Numbers) -> Array:
    """The 3x3 rotation of frame 1 in frame 0 that a D6 joint's three angular targets ask for: Rz Ry Rx.

    Measured in PhysX 5. In an articulation the three targets are a rotation vector instead.
    """
    return rotation_from_euler(angles)


def target_angles(rotation: Array) -> tuple[float, float, float]:
    """The inverse of `target_rotation`."""
    return euler_from_rotation(rotation)
