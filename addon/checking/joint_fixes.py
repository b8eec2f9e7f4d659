"""Fixes for joints. Each takes the joint's object, and the finding."""

import math

import numpy as np
from bpy.types import Object

from ...model.asset import Joint, Node
from ...model.checks import Finding
from ...model.checks.joint_axes import GAINS, TUNING, WIDEST_LIMIT
from ...model.seating import joined_frame
from ...model.settings import JointSettings
from ...model.transforms import compose, euler_from_rotation, rotation_from_euler
from ..authoring import drives
from ..authoring.settings import assign, reset
from ..properties.access import physics_of
from ..properties.generated import to_model
from ..properties.stored import SettingsGroup
from .subjects import at_fault

CALM_SPRING = 2.0
"""Hz, for a drive that has no gains."""


def exclude_joint(obj: Object, _: Finding) -> None:
    physics_of(obj).joint.exclude_from_articulation = True


def join_frames(obj: Object, _: Finding) -> None:
    stored = physics_of(obj).joint
    offset = compose(stored.frame1_location, rotation_from_euler(stored.frame1_rotation))
    joined = joined_frame(Joint(Node(obj.name), to_model(stored, JointSettings, 1), frame1=offset))
    stored.frame1_location, stored.frame1_rotation = joined[:3, 3], euler_from_rotation(joined)


def swap_limits(obj: Object, finding: Finding) -> None:
    axis = at_fault(obj, finding)
    axis.lower, axis.upper = sorted((axis.lower, axis.upper))


def swap_distances(obj: Object, finding: Finding) -> None:
    limit = at_fault(obj, finding)
    limit.minimum, limit.maximum = sorted((limit.minimum, limit.maximum))


def clamp_limits(obj: Object, finding: Finding) -> None:
    axis = at_fault(obj, finding)
    axis.lower, axis.upper = np.clip([axis.lower, axis.upper], -WIDEST_LIMIT, WIDEST_LIMIT)


def clamp_cone_angle(obj: Object, finding: Finding) -> None:
    cone, name = at_fault(obj, finding, up=1), finding.setting.rpartition(".")[2]
    setattr(cone, name, np.clip(getattr(cone, name), math.radians(1), WIDEST_LIMIT))


def complete_cone(obj: Object, finding: Finding) -> None:
    cone = at_fault(obj, finding)
    cone.angle0 = cone.angle1 = cone.angle0 if cone.use_angle0 else cone.angle1


def tune_drive(obj: Object, finding: Finding) -> None:
    drives.tune_spring(obj, CALM_SPRING, block=finding.setting.removeprefix("joint."))


def disable_drive(obj: Object, finding: Finding) -> None:
    at_fault(obj, finding).enabled = False


def clamp_target(obj: Object, finding: Finding) -> None:
    axis = at_fault(obj, finding)
    axis.drive.target_position = np.clip(axis.drive.target_position, axis.lower, axis.upper)


def match_swing_gains(obj: Object, _: Finding) -> None:
    joint = physics_of(obj).joint
    _match(joint.angular_y.drive, joint.angular_z.drive, (*GAINS, "use_max_force"))


def match_swing_limits(obj: Object, _: Finding) -> None:
    joint = physics_of(obj).joint
    _match(joint.angular_y, joint.angular_z, TUNING)


def reset_tuning(obj: Object, finding: Finding) -> None:
    for name in TUNING:
        reset(at_fault(obj, finding), name)


def _match(first: SettingsGroup, second: SettingsGroup, names: tuple[str, ...]) -> None:
    weaker, stiffer = sorted((first, second), key=lambda each: (each.stiffness, each.damping))
    assign(weaker, {name: getattr(stiffer, name) for name in names})
