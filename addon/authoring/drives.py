"""Drives that are set from the bodies' masses."""

import math
from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.analysis.springs import Mechanism, movable_blocks, spring_gains
from ...model.asset import Joint
from ...model.report import AssetError
from ...model.rigs import robots_of
from ...model.robot import Motions, Robot
from ...model.settings.joint import BLOCKS_IN_USE
from ...model.transforms import Array, decompose, invert_pose
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..scene.authored import is_previewing
from ..scene.placement import in_metres, unit_scale
from ..scene.reader import SceneAsset
from .objects import body_of, editable_physics
from .parts import read_physics
from .settings import assign

DEFAULT_SAG = math.radians(0.5)


def tune_spring(obj: Object, frequency: float, damping_ratio: float = 1.0, block: str = "") -> tuple[float, float]:
    read = read_physics()
    joint = next((each for each in read.asset.joints if read.objects[each.node] == obj), None)
    if joint is None:
        raise AssetError(f"{obj.name}: it is not a joint in this scene")
    if not (0 < frequency < math.inf and 0 <= damping_ratio < math.inf):
        raise AssetError(f"{obj.name}: a spring needs a frequency above zero, and a damping ratio of zero or more")
    kind = joint.settings.kind
    springs = [each for each in BLOCKS_IN_USE[kind] if each != "cone" and (each != "distance" or kind == "DISTANCE")]
    block = block or next(iter(movable_blocks(joint) or springs), "")
    if block not in springs:
        offer = f"choose from {', '.join(springs)}" if springs else "it has none"
        raise AssetError(f"{obj.name}: this kind of joint has no {block} spring; {offer}".replace("  ", " "))
    stored = getattr(editable_physics(obj).joint, block)
    mechanism = Mechanism(read.asset)
    inertia = max(mechanism.effective_inertia(joint, block), mechanism.standing_inertia(joint, block))
    if block == "distance":
        stiffness, damping = spring_gains(inertia, frequency, damping_ratio)
        assign(stored, {"spring": True, "spring_stiffness": stiffness, "spring_damping": damping})
    else:
        drive = stored if block == "slerp" else stored.drive
        if drive.mode == "ACCELERATION":
            inertia /= mechanism.drive_inertia(joint, block)
        stiffness, damping = spring_gains(inertia, frequency, damping_ratio)
        assign(drive, {"enabled": True, "stiffness": stiffness, "damping": damping})
    return stiffness, damping


def hold_pose(objects: Iterable[Object], sag: float = DEFAULT_SAG, *, are_motors: bool = False) -> list[Object]:
    """Drive these joints, and those of these bodies' rigs, to the pose that is shown. Returns the joints.

    An axis that follows others gets no drive: its leader holds it. Joints that `are_motors` lead any loop that they
    are in. No target lies outside its limits.
    """
    if not 0 < sag < math.inf:
        raise AssetError("the sag must be above zero")
    read, objects = read_physics(), list(objects)
    mechanism = Mechanism(read.asset)
    joints = [joint for joint in _chosen_joints(objects, read, mechanism) if movable_blocks(joint)]
    if not joints:
        names = ", ".join(obj.name for obj in objects) or "the selection"
        raise AssetError(f"{names}: there is no revolute, prismatic or D6 joint with a free axis to drive")
    chosen, gains, targets, followers = set(joints), {}, {}, {}
    for robot in (each for each in robots_of(read.asset) if not chosen.isdisjoint(each.joints)):
        shown = _shown_targets(robot, read)
        # Any joint of a loop or gear train can lead it, so one that was picked alone is held.
        is_whole = not are_motors and all(dof.joint in chosen for dof in robot.dofs if dof.block)
        led, rates = (robot.followers, robot.rates(robot.start)) if is_whole else (robot.mimics, robot.mimic_rates)
        for index, dof in enumerate(robot.dofs):
            if dof.joint in chosen and index in led:
                mimic = robot.mimics.get(index)
                followers[dof.joint, dof.block] = f"mimics {robot.dofs[mimic[0]].name}" if mimic else ""
            elif dof.joint in chosen:
                targets[dof.joint, dof.block] = shown[index]
                gains[dof.joint, dof.block] = _holding_gains(robot, rates[:, index], mechanism, sag)
    if followers and not targets:
        (joint, _), mimics = next(iter(followers.items()))
        cause = f"it {mimics}, so hold that joint instead" if mimics else "its loop leaves it no freedom to hold"
        raise AssetError(f"{joint.node.name}: {cause}")
    if not targets:
        raise AssetError(
            f"{joints[0].node.name}: it is inactive, or moves no dynamic body, so there is nothing to hold"
        )
    stored = {joint: editable_physics(read.objects[joint.node]).joint for joint in joints}
    for joint, block in followers:
        getattr(stored[joint], block).drive.enabled = False
    for (joint, block), target in targets.items():
        if stored[joint].kind == "D6" and stored[joint].slerp.enabled:
            stored[joint].slerp.enabled = False
        # PhysX has one drive for both swings.
        shared = ("angular_y", "angular_z") if block in ("angular_y", "angular_z") else (block,)
        drive = getattr(stored[joint], block).drive
        drive.stiffness, drive.damping = max(gains.get((joint, each), (0, 0)) for each in shared)
        drive.target_position = target / unit_scale(current_context().scene) if block.startswith("linear") else target
        assign(drive, {"target_velocity": 0, "mode": "FORCE", "enabled": True})
    driven = {joint for joint, _ in targets}
    return [read.objects[joint.node] for joint in joints if joint in driven]


def _shown_targets(robot: Robot, read: SceneAsset) -> list[float]:
    """For the pose that a preview shows, or else for the one that the rig starts in, brought within the limits."""
    scale, stored = (
        unit_scale(current_context().scene),
        [physics_of(read.objects[dof.joint.node]) for dof in robot.dofs],
    )
    motions: Motions = {
        body: decompose(in_metres(obj.matrix_world, scale))[0] @ invert_pose(body.node.pose)
        for body in robot.bodies
        if is_previewing(obj := read.objects[body.node])
    }
    if motions:
        turns = [own.state.joint_angles[dof.column % 3] for dof, own in zip(robot.dofs, stored, strict=True)]
        positions = robot.measured(np.array(turns), motions)
    else:
        # A joint that starts at its home may be posed elsewhere.
        turns = [own.home.posed[dof.column] for dof, own in zip(robot.dofs, stored, strict=True)]
        positions = np.where([own.home.is_set for own in stored], robot.measured(np.array(turns)), robot.start)
    return robot.targets(np.clip(positions, *robot.limits.T))


def _holding_gains(robot: Robot, rates: Array, mechanism: Mechanism, sag: float) -> tuple[float, float]:
    """A leader also holds what its followers carry. Their gains reach it times the square of their `rates`."""
    shares = [(dof, rate) for dof, rate in zip(robot.dofs, rates, strict=True) if rate and dof.block]
    gains = np.sum([rate**2 * np.array(mechanism.holding_gains(dof.joint, dof.block, sag)) for dof, rate in shares], 0)
    return float(gains[0]), float(gains[1])


def _chosen_joints(objects: list[Object], read: SceneAsset, mechanism: Mechanism) -> list[Joint]:
    bodies = {body_of(obj) for obj in objects if not has_part(obj, "joint")}
    chosen = {joint for joint in read.asset.joints if read.objects[joint.node] in objects}
    for body in read.asset.bodies:
        if read.objects[body.node] in bodies:
            chosen.update(mechanism.joints_around(body))
    return [joint for joint in read.asset.joints if joint in chosen and joint.node not in read.instancers]
