"""Fixes for whole rigs and their links. Each takes the finding's object, and the finding."""

import numpy as np
from bpy.types import Object

from ...model.analysis.springs import Mechanism
from ...model.checks import Finding
from ...model.kinematics import joint_trees
from ..authoring import bodies, drives
from ..authoring.objects import editable_physics
from ..authoring.settings import copy_group, reset
from ..blender_types import current_context
from ..properties.access import physics_of
from ..robots import posing
from ..robots.rig import authored_rig
from .mechanism_fixes import read_joint
from .subjects import at_fault, other_of


def start_within_limits(obj: Object, _: Finding) -> None:
    context = current_context()
    rig = authored_rig(context, obj)
    robot = rig.robot
    inside = np.clip(robot.start, *robot.limits.T)
    # A mimic is brought inside by its leader, whose limits take its own in.
    posing.start_at(context, rig, robot.moved(robot.start, dict(enumerate(inside.tolist()))))


def hold_rig(_root: Object, finding: Finding) -> None:
    rig = authored_rig(current_context(), other_of(finding))
    drives.hold_pose({rig.object_of(dof) for dof in rig.robot.dofs})


def raise_force_limit(obj: Object, finding: Finding) -> None:
    """To twice the load, which leaves the drive something to move it with."""
    found, joint = read_joint(obj)
    load = Mechanism(found.asset).weight_on(joint, finding.setting.split(".")[1])
    at_fault(obj, finding, up=1).max_force = 2 * abs(load)


def free_base(obj: Object, finding: Finding) -> None:
    """The weld goes, and an articulation that it fixed floats on its base."""
    found, weld = read_joint(obj)
    for tree in joint_trees(found.asset):
        if tree.fixed_base and tree.joints[0] is weld:
            root, base = found.objects[tree.articulation.node], other_of(finding)
            copy_group(editable_physics(root).articulation, editable_physics(base).articulation)
            bodies.remove_physics([root], "ARTICULATION")
    physics_of(obj).joint.active = False


def compute_inertia(obj: Object, finding: Finding) -> None:
    for name in ("inertia", "principal_axes"):
        reset(at_fault(obj, finding, up=1), name)


def go_home(obj: Object, _: Finding) -> None:
    context = current_context()
    rig = authored_rig(context, obj)
    posing.pose(context, rig, rig.home())
