"""What only an articulation's joints have, as arrays: armature, friction, top speed, motors, mimics and tendons."""

from dataclasses import dataclass
from typing import NamedTuple

from ...model.asset import Asset, Joint
from ...model.couplings import mimics, tendon_paths
from ...model.d6 import D6_KINDS, as_d6
from ...model.kinematics import JointTree
from ...model.settings import TendonSettings
from ...model.settings.joint import AngularAxis, JointSettings, LinearAxis
from ...model.transforms import Array
from ..table import Table, items_last
from ..tolerances import HIGH_RATE
from .joint_table import JointTable, axes_in_order
from .rows import FAR, RIGID

MIMIC_DRAG = 4 / 3
"""PhysX damps a compliant mimic by this much more for each step in a second. Measured from 120 to 1,920 steps."""


@dataclass(eq=False)
class Axes(Table):
    """(6, k), in the order of `JointTable`."""

    armature: Array
    static_friction: Array
    dynamic_friction: Array
    viscous_friction: Array
    max_velocity: Array
    no_load_speed: Array
    speed_drop: Array
    effort_drop: Array


class Term(NamedTuple):
    joint: int
    axis: int
    weight: float
    leverage: float | None = None
    """A tendon's torque or force on the joint's link, for each newton."""


class Coupling(NamedTuple):
    """Keeps a weighted sum of joint coordinates within bounds."""

    terms: list[Term]
    lower: float
    upper: float
    stiffness: float = 0
    damping: float = RIGID
    per_mass: bool = False


def read_axes(joints: list[Joint], table: JointTable) -> Axes:
    rows = []
    for joint, first, tree in zip(joints, table.first_axis.tolist(), table.tree.tolist(), strict=True):
        settings = as_d6(joint).settings if tree >= 0 and joint.settings.kind in D6_KINDS else JointSettings()
        rows.append([_axis_row(axis, settings) for axis in axes_in_order(settings, first)])
    return Axes(*items_last(rows, 6, 8).clip(0).swapaxes(0, 1).copy())


def _axis_row(axis: LinearAxis | AngularAxis, joint: JointSettings) -> tuple[float, ...]:
    armature = axis.armature if axis.armature is not None else 0 if joint.older_armature else joint.armature
    friction = max(axis.static_friction, axis.dynamic_friction), axis.dynamic_friction, axis.viscous_friction
    return (
        armature,
        *friction,
        axis.max_velocity,
        axis.drive.no_load_speed,
        axis.drive.speed_drop,
        axis.drive.effort_drop,
    )


def read_joint_couplings(asset: Asset, table: JointTable, trees: list[JointTree]) -> list[Coupling]:
    number, owners = {joint: index for index, joint in enumerate(asset.joints)}, asset.owners()

    def term(joint: Joint, axis: str, weight: float, leverage: float | None = None) -> Term:
        """A hinge and a slider have only one axis to mean."""
        kind, index = joint.settings.kind, number[joint]
        turn = ("XYZ".index(axis) - table.first_axis[index]) % 3 if kind == "D6" else 0
        return Term(index, 0 if kind == "PRISMATIC" else 3 + int(turn), weight, leverage)

    couplings = []
    for tree in trees:
        for joint, leader in mimics(tree):
            mimic = joint.settings.mimic
            terms = [term(joint, mimic.axis, 1), term(leader, mimic.leader_axis, -mimic.ratio)]
            offset = mimic.linear_offset if joint.settings.kind == "PRISMATIC" else mimic.angular_offset
            frequency, ratio = mimic.natural_frequency, mimic.damping_ratio
            damping = 2 * ratio * frequency + MIMIC_DRAG * max(asset.settings.steps_per_second, HIGH_RATE)
            is_soft = frequency > 0 and ratio > 0
            hard = Coupling(terms, offset, offset)
            couplings.append(hard._replace(stiffness=frequency**2, damping=damping, per_mass=True) if is_soft else hard)
        for path in tendon_paths(tree, owners):
            # PhysX shares the tension among the joints.
            terms = [term(joint, "X", own.gearing, own.force_coefficient / len(path)) for joint, own in path]
            couplings += _tendon_rows(path[0][1], terms) if path[0][1].active else []
    return couplings


def _tendon_rows(root: TendonSettings, terms: list[Term]) -> list[Coupling]:
    rows, rest = [], root.rest_length - root.offset
    if root.stiffness > 0 or root.damping > 0:
        rows.append(Coupling(terms, rest, rest, max(root.stiffness, 0), max(root.damping, 0)))
    if root.limit_stiffness > 0 and (root.lower, root.upper) != (None, None):
        lower, upper = -FAR if root.lower is None else root.lower, FAR if root.upper is None else root.upper
        rows.append(Coupling(terms, lower - root.offset, upper - root.offset, root.limit_stiffness, 0))
    return rows
