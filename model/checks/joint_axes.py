"""Mistakes in a joint's limits and drives."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..asset import Joint
from ..settings.declaration import same_value
from ..settings.joint import BLOCKS_IN_USE, AngularAxis, LinearAxis, LinearDrive, RotationDrive
from .findings import Finding, about
from .survey import Survey

TUNING = ("restitution", "bounce_threshold", "stiffness", "damping")
GAINS = ("mode", "stiffness", "damping", "max_force")
WIDEST_LIMIT = math.radians(179)
"""What PhysX holds on any axis."""
SLACK = 1e-5
"""For the rounding of single precision."""


def check(survey: Survey) -> Iterator[Finding]:
    for joint in survey.asset.joints:
        settings, in_articulation = joint.settings, joint in survey.in_articulation
        if not settings.active:
            continue
        for name in BLOCKS_IN_USE[settings.kind]:
            block = getattr(settings, name)
            if name == "slerp":
                yield from _gains(joint, "slerp", block)
                continue
            if isinstance(block, LinearAxis | AngularAxis):
                yield from _limits(joint, name, block, in_articulation=in_articulation)
                yield from _drive(joint, name, block)
            yield from _tuning(joint, name, block, survey)
        if settings.kind == "D6":
            yield from _swings(joint)
        elif settings.kind == "SPHERICAL":
            yield from _cone(joint)
        elif settings.kind == "DISTANCE" and (settings.distance.minimum or 0) > _or_endless(settings.distance.maximum):
            yield about(joint.node, "reversed-distances", "its minimum is above its maximum", "joint.distance")


def _or_endless(value: float | None) -> float:
    return math.inf if value is None else value


def _axis_name(block: str) -> str:
    """`angular_y` is the "angular Y" axis."""
    return f"{block[:-2]} {block[-1].upper()}" if block[-2] == "_" else block


def _limits(joint: Joint, name: str, axis: LinearAxis | AngularAxis, *, in_articulation: bool) -> Iterator[Finding]:
    if axis.motion != "LIMITED":
        return
    node, path, label = joint.node, f"joint.{name}", _axis_name(name)
    if axis.lower > axis.upper:
        code = "crossed-limits" if joint.settings.kind == "D6" else "reversed-limits"
        yield about(node, code, f"its lower {label} limit is above the upper", path)
    elif math.isinf(axis.lower) != math.isinf(axis.upper):
        problem = f"its {label} limit has one side only"
        yield about(node, "one-sided-limit", problem, path, fixable=isinstance(axis, AngularAxis))
    elif isinstance(axis, AngularAxis) and _is_wide(name, axis) and not in_articulation:
        yield about(node, "wide-limit", f"its {label} limit reaches half a turn or more", path)


def _is_wide(name: str, axis: AngularAxis) -> bool:
    """A hinge may reach half a turn, and a twist may if it does so both ways. A swing never may."""
    bounds = [abs(bound) for bound in (axis.lower, axis.upper) if math.isfinite(bound)]
    may_reach = name == "angular" or (name == "angular_x" and min(bounds, default=0) > math.pi - SLACK)
    return max(bounds, default=0) > math.pi + (SLACK if may_reach else -SLACK)


def _drive(joint: Joint, name: str, axis: LinearAxis | AngularAxis) -> Iterator[Finding]:
    drive, label = axis.drive, _axis_name(name)
    if not drive.enabled:
        return
    if axis.motion == "LOCKED":
        yield about(
            joint.node, "drive-on-locked-axis", f"its {label} axis is locked, and driven", f"joint.{name}.drive"
        )
        return
    yield from _gains(joint, name, drive)
    if axis.motion == "LIMITED" and drive.stiffness > 0 and axis.lower <= axis.upper:
        keyed = joint.animation.get(f"{name}.drive.target_position")
        targets = np.array([drive.target_position]) if keyed is None else keyed.values
        if targets.min() < axis.lower - SLACK or targets.max() > axis.upper + SLACK:
            problem = f"its {label} drive's target lies outside the limits"
            yield about(joint.node, "target-outside-limits", problem, f"joint.{name}", fixable=keyed is None)


def _gains(joint: Joint, name: str, drive: LinearDrive | RotationDrive) -> Iterator[Finding]:
    # Under a slerp drive, the three turning drives only carry the targets.
    is_replaced = name.startswith("angular_") and joint.settings.slerp.enabled
    if drive.enabled and drive.stiffness == drive.damping == 0 and not is_replaced:
        problem = f"its {_axis_name(name)} drive has neither stiffness nor damping"
        yield about(joint.node, "drive-without-gains", problem, f"joint.{name}")


def _tuning(joint: Joint, name: str, block: Any, survey: Survey) -> Iterator[Finding]:
    if not (block.restitution or block.stiffness or block.damping):
        return
    if name == "cone":
        is_limited = block.angle0 is not None and block.angle1 is not None
    elif name == "distance":
        is_limited = block.maximum is not None or (block.minimum is not None and joint.settings.kind == "DISTANCE")
    else:
        is_limited = block.motion == "LIMITED"
    problem = f"its {_axis_name(name)} limit is given bounce or softness"
    if not is_limited:
        yield about(joint.node, "tuning-without-limit", f"{problem}, but is off", f"joint.{name}")
    elif joint in survey.in_articulation:
        yield about(joint.node, "tuning-in-articulation", problem, f"joint.{name}")
    elif block.restitution and not block.stiffness and survey.asset.settings.solver != "PGS":
        yield about(joint.node, "bounce-needs-pgs", f"its {_axis_name(name)} limit is set to bounce", f"joint.{name}")


def _swings(joint: Joint) -> Iterator[Finding]:
    first, second = joint.settings.angular_y, joint.settings.angular_z
    if first.motion == second.motion == "LIMITED" and _differ(first, second, TUNING):
        yield about(joint.node, "unequal-swing-limits", "its Y and Z limits differ in bounce or softness")
    both_driven = all(axis.drive.enabled and axis.motion != "LOCKED" for axis in (first, second))
    if both_driven and not joint.settings.slerp.enabled and _differ(first.drive, second.drive, GAINS):
        yield about(joint.node, "unequal-swing-gains", "its Y and Z drives have different gains")


def _differ(first: object, second: object, names: tuple[str, ...]) -> bool:
    return not all(same_value(getattr(first, name), getattr(second, name)) for name in names)


def _cone(joint: Joint) -> Iterator[Finding]:
    settings = joint.settings
    angles = {"angle0": settings.cone.angle0, "angle1": settings.cone.angle1}
    if list(angles.values()).count(None) == 1:
        yield about(joint.node, "one-cone-angle", "only one angle of its cone is set", "joint.cone")
    for name, angle in angles.items():
        if angle is not None and (angle == 0 or angle >= math.pi - SLACK):
            problem = f"a cone angle is {math.degrees(angle):.4g}°, and must lie between 0° and 180°"
            yield about(joint.node, "cone-angle", problem, f"joint.cone.{name}")
