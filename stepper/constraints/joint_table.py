"""The joints' settings as arrays. Every joint is a D6 joint here, with three more coordinates that it may limit."""

import math
from dataclasses import dataclass

import numpy as np

from ...model.algebra import rotation_of, split_poses, unrotate
from ...model.asset import Joint, Node
from ...model.d6 import D6_KINDS, as_d6
from ...model.settings.joint import D6_AXES, AngularAxis, AngularLimit, JointSettings, LinearAxis, LinearLimit
from ...model.transforms import Array
from ..table import Table, items_last
from .rows import FAR, RIGID

DISTANCE, CONE, COUPLING = 6, 7, 8
"""The coordinates after the six axes."""
COORDINATES = 9

DISTANCE_SLACK = 0.025
"""m. PhysX lets a distance joint pass its bounds by this much, unless they are equal."""

_STIFFEST = 1e20
_Row = tuple[float, ...]
_FREE: _Row = (-FAR, FAR, 0, RIGID, 0, 0, 0)
_LOCKED: _Row = (0, 0, 0, RIGID, math.inf, 0, 0)
_UNDRIVEN: _Row = (0, RIGID, 0, False, 0, 0)


@dataclass(eq=False)
class Limits(Table):
    """(9, k)."""

    lower: Array
    upper: Array
    stiffness: Array
    damping: Array
    max_force: Array
    restitution: Array
    bounce_threshold: Array


@dataclass(eq=False)
class Drives(Table):
    """(6, k)."""

    stiffness: Array
    damping: Array
    max_force: Array
    per_mass: Array
    target_position: Array
    target_velocity: Array


@dataclass(eq=False)
class JointTable(Table):
    bodies: Array
    """(2, k)."""
    frame: Array
    """(4, 2, k) the orientation of each frame in its body's principal frame."""
    anchor: Array
    """(3, 2, k) from each centre of mass to the frame's origin, along the frame's axes."""
    first_axis: Array
    """Which of the joint's own axes is X here. The only turning axis always is, since X has no singular angle."""
    tree: Array
    """The number of the joint's articulation, or −1."""
    limits: Limits
    locked: Array
    """(6, k)."""
    is_ball: Array
    """In an articulation, and free to swing."""
    cone: Array
    """(2, k) half angles."""
    drives: Drives
    slerp: Array
    mass_scale: Array
    """(2, 6, k)."""
    break_load: Array
    """(2, k) force and torque."""
    projection: Array
    """(2, k) the distance and the angle that projection allows."""
    projected_side: Array
    """The side that projection moves, or −1."""


def read_joints(joints: list[Joint], trees: list[int], index_of: dict[Node | None, int], poses: Array) -> JointTable:
    """`poses` are the (n, 4, 4) principal frames of the bodies as they stand where the joints' frames were authored."""
    joints = [as_d6(joint) if joint.settings.kind in D6_KINDS else joint for joint in joints]
    settings = [joint.settings for joint in joints]
    tree = np.array(trees, int)
    bodies = items_last([(index_of[joint.target0], index_of[joint.target1]) for joint in joints], 2, dtype=int)
    first_axis = np.array([_first_axis(each) for each in settings], int)
    axes = [axes_in_order(each, first) for each, first in zip(settings, first_axis.tolist(), strict=True)]
    rows = list(zip(settings, axes, (tree >= 0).tolist(), strict=True))

    world = np.array([[joint.frame0 for joint in joints], [joint.frame1 for joint in joints]]).reshape(-1, 4, 4)
    cycle = (np.arange(3) + np.tile(first_axis, 2)[:, None]) % 3
    world[:, :3, :3] = np.take_along_axis(world[:, :3, :3], cycle[:, None], 2)
    origin, frame = split_poses(np.linalg.inv(poses[bodies.ravel()]) @ world)

    limits = Limits(*items_last([_limits(*each) for each in rows], COORDINATES, len(_FREE)).swapaxes(0, 1).copy())
    drives = Drives(*items_last([_drives(*each) for each in rows], 6, len(_UNDRIVEN)).swapaxes(0, 1).copy())
    locked = (limits.lower[:6] == limits.upper[:6]) & (limits.damping[:6] == RIGID)

    def unless_articulated(values: list, otherwise: float, *shape: int) -> Array:
        return np.where(tree >= 0, otherwise, items_last(values, *shape))

    scales = [
        (each.inverse_mass_scale0, each.inverse_inertia_scale0, each.inverse_mass_scale1, each.inverse_inertia_scale1)
        for each in settings
    ]
    sides = [1 if each.project_to_body0 else 0 if each.project_to_body1 else -1 for each in settings]
    return JointTable(
        bodies=bodies,
        frame=frame.reshape(4, 2, -1),
        anchor=unrotate(rotation_of(frame), origin).reshape(3, 2, -1),
        first_axis=first_axis,
        tree=tree,
        limits=limits,
        locked=locked,
        is_ball=(tree >= 0) & ~(locked[4] & locked[5]),
        cone=items_last([(each.angular_y.upper, each.angular_z.upper) for each in settings], 2).clip(1e-3, math.pi),
        drives=drives,
        slerp=np.array([_has_slerp(*each) for each in rows], bool),
        mass_scale=unless_articulated(scales, 1, 2, 2).clip(0).repeat(3, 1),
        break_load=unless_articulated([(each.break_force, each.break_torque) for each in settings], math.inf, 2),
        projection=items_last([(each.projection_distance, each.projection_angle) for each in settings], 2),
        projected_side=unless_articulated(sides, -1).astype(int),
    )


def free_axes(joints: JointTable) -> Array:
    """(6, k) the degrees of freedom. An axis that is locked away from zero has one, and a row that holds it."""
    return ~(joints.locked & (joints.limits.lower[:6] == 0))


def is_one_sided(axis: LinearAxis | AngularAxis) -> bool:
    """PhysX takes such a limit for a mistake and leaves the axis free, except on a twist or a hinge."""
    return math.isinf(axis.lower) != math.isinf(axis.upper)


def _first_axis(settings: JointSettings) -> int:
    turning = [each.motion != "LOCKED" for each in (settings.angular_x, settings.angular_y, settings.angular_z)]
    return turning.index(True) if settings.kind == "D6" and sum(turning) == 1 else 0


def axes_in_order(settings: JointSettings, first: int) -> list[LinearAxis | AngularAxis]:
    if settings.kind != "D6":
        return [LinearAxis()] * 3 + [AngularAxis()] * 3
    return [getattr(settings, D6_AXES[start + (first + step) % 3]) for start in (0, 3) for step in range(3)]


def _limit(lower: float, upper: float, response: LinearLimit | AngularLimit, articulated: bool) -> _Row:
    """An articulation's limits are always hard, and never bounce."""
    if lower > upper:
        return _FREE
    bounds = max(lower, -FAR), min(upper, FAR)
    if articulated:
        return (*bounds, *_LOCKED[2:])
    if response.stiffness > 0 or response.damping > 0:
        return (*bounds, *_spring(response.stiffness, response.damping), math.inf, 0, 0)
    return (*bounds, 0, RIGID, math.inf, min(max(response.restitution, 0), 1), response.bounce_threshold)


def _spring(stiffness: float, damping: float) -> tuple[float, float]:
    return min(max(stiffness, 0), _STIFFEST), min(max(damping, 0), _STIFFEST)


def _limits(settings: JointSettings, axes: list[LinearAxis | AngularAxis], articulated: bool) -> list[_Row]:
    rows = []
    for axis in axes:
        is_void = axis.lower > axis.upper or (not articulated and is_one_sided(axis) and axis is not settings.angular_x)
        if axis.motion != "LIMITED" or is_void:
            rows.append(_LOCKED if axis.motion == "LOCKED" else _FREE)
        elif articulated or isinstance(axis, LinearAxis):
            rows.append(_limit(axis.lower, axis.upper, axis, articulated))
        else:
            # Only an articulation counts turns.
            lower, upper = (min(max(bound, -math.pi), math.pi) for bound in (axis.lower, axis.upper))
            rows.append(_limit(lower, upper, axis, articulated))
    cone = _FREE
    if settings.swing_shape == "CONE" and not articulated and axes[4].motion == axes[5].motion == "LIMITED":
        rows[4] = rows[5] = _FREE
        cone = _limit(-FAR, 0, axes[5], articulated)
    coupling = _LOCKED if settings.kind in ("GEAR", "RACK_AND_PINION") else _FREE
    return [*rows, _FREE if articulated else _distance_limit(settings), cone, coupling]


def _distance_limit(settings: JointSettings) -> _Row:
    limit, own = settings.distance, settings.kind == "DISTANCE"
    lower = limit.minimum if own and limit.minimum else -FAR
    upper = FAR if limit.maximum is None else limit.maximum
    if not (own or settings.kind == "D6") or (lower, upper) == (-FAR, FAR):
        return _FREE
    if own:
        gains = (limit.spring_stiffness, limit.spring_damping) if limit.spring else (limit.stiffness, limit.damping)
        slack = DISTANCE_SLACK if lower < upper else 0
        return _limit(
            min(lower, upper) - slack, upper + slack, LinearLimit(stiffness=gains[0], damping=gains[1]), False
        )
    return _limit(lower, upper, limit, False)


def _has_slerp(settings: JointSettings, axes: list[LinearAxis | AngularAxis], articulated: bool) -> bool:
    """As in PhysX, slerp needs all three rotations, and then takes the place of their own drives."""
    turns_freely = all(axis.motion != "LOCKED" for axis in axes[3:])
    return settings.kind == "D6" and settings.slerp.enabled and turns_freely and not articulated


def _drives(settings: JointSettings, axes: list[LinearAxis | AngularAxis], articulated: bool) -> list[_Row]:
    slerp = _has_slerp(settings, axes, articulated)
    rows = []
    for axis in axes:
        gains = settings.slerp if slerp and isinstance(axis, AngularAxis) else axis.drive
        if not gains.enabled or axis.motion == "LOCKED":
            rows.append(_UNDRIVEN)
            continue
        spring = _spring(gains.stiffness, gains.damping)
        effort = (*spring, max(gains.max_force, 0), gains.mode == "ACCELERATION") if any(spring) else _UNDRIVEN[:4]
        rows.append((*effort, axis.drive.target_position, axis.drive.target_velocity))
    return rows
