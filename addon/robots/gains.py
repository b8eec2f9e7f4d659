"""Gains for every joint of a rig at once."""

import math

import numpy as np
from bpy.types import Object

from ...model.analysis.joint_inertia import joint_inertias
from ...model.analysis.springs import Mechanism, spring_gains
from ...model.report import AssetError, Report
from ..authoring.objects import editable_physics
from ..authoring.settings import assign
from ..blender_types import Context
from .posing import aim
from .rig import Rig, authored_rig


def tune_rig(context: Context, obj: Object, frequency: float, damping_ratio: float, report: Report) -> list[str]:
    """Make each leading joint a spring of this frequency (Hz) in the start pose. Returns the names of those tuned."""
    if not (0 < frequency < math.inf and 0 <= damping_ratio < math.inf):
        raise AssetError(f"{obj.name}: a spring needs a frequency above zero, and a damping ratio of zero or more")
    rig = authored_rig(context, obj, meshes=True)
    robot, mechanism = rig.robot, Mechanism(rig.read.asset)
    tuned = [index for index in robot.leaders if _can_tune(rig, index, report)]
    if not tuned:
        raise AssetError(f"{obj.name}: its rig has no hinge, slider or D6 axis that a spring could drive")
    for dof in robot.dofs:
        editable_physics(rig.object_of(dof))
    inertias, starts, targets = joint_inertias(robot, robot.start), robot.targets(robot.start), {}
    for index in tuned:
        dof, inertia = robot.dofs[index], inertias[index]
        if dof.block in ("angular_y", "angular_z"):
            # PhysX has one drive for both swings.
            inertia = np.max([inertias[each] for each in robot.places(dof.joint) if robot.dofs[each].column > 3])
        if dof.axis.drive.mode == "ACCELERATION":
            inertia /= mechanism.drive_inertia(dof.joint, dof.block)
        stiffness, damping = spring_gains(float(inertia), frequency, damping_ratio)
        assign(rig.stored_axis(dof).drive, {"enabled": True, "stiffness": stiffness, "damping": damping})
        if dof.joint.settings.slerp.enabled and dof.is_angle:
            editable_physics(rig.object_of(dof)).joint.slerp.enabled = False
            report.approximated(dof.joint.node.name, "slerp", "its slerp drive is replaced with a drive on each axis")
        if not rig.is_keyed(dof):
            targets[index] = dof.axis.drive.target_position if dof.is_servo else starts[index]
    aim(rig, targets)
    for dof in (robot.dofs[index] for index in sorted(robot.followers)):
        if dof.axis.drive.enabled:
            rig.stored_axis(dof).drive.enabled = False
            report.warn(dof.name, "drive", "it follows other joints, so its drive is switched off")
    return [robot.dofs[index].name for index in tuned]


def _can_tune(rig: Rig, index: int, report: Report) -> bool:
    dof = rig.robot.dofs[index]
    drive = dof.axis.drive
    if not dof.block:
        report.warn(dof.joint.node.name, "drive", "PhysX drives no spherical joint; make it a D6 joint")
        return False
    if drive.enabled and not drive.stiffness and (drive.target_velocity or rig.is_keyed(dof, "target_velocity")):
        report.warn(dof.name, "drive", "it is a motor that aims for a speed, and is left as it is")
        return False
    return True
