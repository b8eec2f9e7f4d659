"""COLLADA says whether an axis is locked, limited or free by its two bounds alone."""

import math

from ...model.settings.joint import BLOCKS_IN_USE, AngularAxis, JointSettings, LinearAxis


def axis_bounds(axis: LinearAxis | AngularAxis) -> tuple[float, float]:
    if axis.motion == "LOCKED":
        return 0.0, 0.0
    return (axis.lower, axis.upper) if axis.motion == "LIMITED" and axis.lower <= axis.upper else (-math.inf, math.inf)


def set_axis_bounds(axis: LinearAxis | AngularAxis, lower: float, upper: float) -> None:
    """Crossed bounds are Bullet's way to say "free"."""
    if lower > upper or (math.isinf(lower) and math.isinf(upper)):
        axis.motion = "FREE"
    elif lower == upper == 0:
        axis.motion = "LOCKED"
    else:
        axis.motion, axis.lower, axis.upper = "LIMITED", lower, upper


def has_bouncing_limit(settings: JointSettings) -> bool:
    limits = (getattr(settings, block) for block in BLOCKS_IN_USE[settings.kind] if block != "slerp")
    return any(limit.restitution > 0 and getattr(limit, "motion", "LIMITED") == "LIMITED" for limit in limits)
