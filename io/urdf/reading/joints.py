"""A joint's type, axis, limits, dynamics and mimic."""

import math

import numpy as np

from ....model.asset import Joint
from ....model.joint_axes import Axis
from ....model.settings import JointSettings
from ....model.settings.joint import ANGULAR_AXES, LINEAR_AXES
from ...common.xml_tree import Element
from ...robots.assembly import Move, axis_frame, couple, is_single, single_move
from ...robots.axes import ENDLESS
from .values import Values

SINGLE_TYPES = ("revolute", "continuous", "prismatic")
TYPES = (*SINGLE_TYPES, "fixed", "floating", "planar", "spherical")


def type_of(element: Element, values: Values) -> str:
    if (kind := element.get("type").strip().lower()) not in TYPES:
        values.error(element, f"URDF has no joint of the type '{element.get('type')}'; it is taken as fixed")
    return kind if kind in TYPES else "fixed"


def read_move(element: Element, kind: str, start: float, values: Values) -> Move:
    """Of any joint but a fixed one."""
    name, dynamics = element.get("name"), element.find("dynamics")
    if kind in SINGLE_TYPES:
        move = single_move(name, kind != "prismatic", _direction(element, values), start)
        block = move.settings.linear if kind == "prismatic" else move.settings.angular
        _read_limit(element, kind, block, values)
    elif kind == "spherical":
        move = Move(name, JointSettings("SPHERICAL"), np.eye(4))
        block = move.settings.cone
    else:
        # An articulation would lock the sliding axes of a D6 joint.
        move = Move(name, JointSettings("D6", exclude_from_articulation=True), np.eye(4))
        if kind == "planar":
            normal, move.frame = axis_frame(_direction(element, values))
            for axis, linear, angular in zip("XYZ", LINEAR_AXES, ANGULAR_AXES, strict=True):
                getattr(move.settings, linear if axis == normal else angular).motion = "LOCKED"
        return move
    block.viscous_friction = values.amount(dynamics, "damping")
    block.static_friction = block.dynamic_friction = values.amount(dynamics, "friction")
    return move


def _direction(element: Element, values: Values) -> np.ndarray:
    direction = values.numbers(element.find("axis"), "xyz", 3)
    if direction is not None and np.linalg.norm(direction) < 1e-12:
        values.error(element, "its axis has no length; X is used")
        direction = None
    return np.array([1.0, 0, 0]) if direction is None else direction


def _read_limit(element: Element, kind: str, axis: Axis, values: Values) -> None:
    limit = element.find("limit")
    # Exporters write zero for a value that they do not know.
    effort, speed = (values.number(limit, name, 0.0, endless=True) for name in ("effort", "velocity"))
    axis.drive.max_force, axis.max_velocity = (each if 0 < each < ENDLESS else math.inf for each in (effort, speed))
    if kind == "continuous":
        return
    if limit is None:
        values.warn(element, f"a {kind} joint needs a limit; it is left free")
        return
    lower, upper = (values.number(limit, name, 0.0, endless=True) for name in ("lower", "upper"))
    if lower > upper:
        values.warn(limit, "the lower limit is above the upper, which PyBullet takes for no limit; it is left free")
    elif lower > -ENDLESS or upper < ENDLESS:
        axis.motion, axis.lower, axis.upper = "LIMITED", max(lower, -ENDLESS), min(upper, ENDLESS)
    if lower == upper == 0:
        values.warn(limit, "both limits are zero, so the joint is locked; MuJoCo would leave it free")


def read_mimic(mimic: Element, follower: Joint, joints: dict[str, Joint], values: Values) -> bool:
    """False, with a warning, if it cannot be followed."""
    leader = ahead = joints.get(mimic.get("joint").strip())
    while ahead and ahead is not follower:
        ahead = ahead.leader
    if leader is None or not is_single(leader):
        values.error(mimic, f"'{mimic.get('joint')}' is no hinge or slider of this robot, so nothing is followed")
    elif ahead:
        values.error(mimic, "the joint would follow itself, so nothing is followed")
    else:
        couple(follower, leader, values.number(mimic, "multiplier", 1.0), values.number(mimic, "offset", 0.0))
    return follower.leader is not None
