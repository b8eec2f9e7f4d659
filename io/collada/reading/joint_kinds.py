"""A D6 joint said as a weld, a hinge, a slider or a ball, where nothing that has an effect is lost by it."""

import dataclasses

import numpy as np

from ....model.asset import Joint
from ....model.settings import JointSettings
from ....model.settings.joint import ANGULAR_AXES, D6_AXES, AngularLimit, ConeLimit, RotationDrive
from ....model.transforms import Array, compose, cycle_axes


def simplify(joint: Joint, preferred_frame: Array) -> None:
    """If it can be, frame 0 becomes `preferred_frame` with the joint's `axis` chosen to suit."""
    d6 = joint.settings
    moving = [name for name in D6_AXES if getattr(d6, name).motion != "LOCKED"]
    if d6.slerp.enabled and set(moving) & set(ANGULAR_AXES):
        return
    typed = dataclasses.replace(
        d6, swing_shape="PYRAMID", slerp=RotationDrive(), **{name: type(getattr(d6, name))() for name in D6_AXES}
    )
    if not moving:
        typed.kind = "FIXED"
    elif len(moving) == 1:
        block, axis = moving[0].split("_")
        typed.kind, typed.axis = "REVOLUTE" if block == "angular" else "PRISMATIC", axis.upper()
        setattr(typed, block, getattr(d6, moving[0]))
    elif cone := _cone(d6, moving):
        typed.kind, typed.cone = "SPHERICAL", cone
    else:
        return
    joint.settings = typed
    for axis in "XYZ":
        turn = compose(rotation=cycle_axes(axis, typed.axis))
        if np.abs((joint.frame0 @ turn - preferred_frame)[:3, :3]).max() < 1e-4:
            joint.frame0, joint.frame1 = joint.frame0 @ turn, joint.frame1 @ turn
            typed.axis = "X" if typed.kind == "FIXED" else axis
            return


def _cone(d6: JointSettings, moving: list[str]) -> ConeLimit | None:
    twist, first, second = (getattr(d6, name) for name in ANGULAR_AXES)
    driven = any(axis.drive.enabled for axis in (twist, first, second))
    if moving != list(ANGULAR_AXES) or twist.motion != "FREE" or driven:
        return None
    if first.motion == second.motion == "FREE":
        return ConeLimit()
    if d6.swing_shape != "CONE":
        return None
    response = {each.name: getattr(first, each.name) for each in dataclasses.fields(AngularLimit)}
    return ConeLimit(angle0=first.upper, angle1=second.upper, **response)
