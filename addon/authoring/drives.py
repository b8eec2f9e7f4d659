"""Drives that are set from the bodies' masses."""

import math
from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.analysis.springs import Mechanism, joint_position, movable_blocks, spring_gains
from ...model.asset import Body, Joint, Node
from ...model.kinematics import JointTree, joint_trees
from ...model.report import AssetError
from ...model.settings.joint import BLOCKS_IN_USE
from ...model.transforms import Array, decompose, invert_pose
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..scene.placement import in_metres, unit_scale
from ..scene.reader import SceneAsset, read_scene
from .objects import body_of, editable_physics
from .settings import assign

DEFAULT_SAG = math.radians(0.5)

Axis = tuple[Joint, str]
"""A joint, and the name of one of its blocks."""


def tune_spring(obj: Object, frequency: float, damping_ratio: float = 1.0, block: str = "") -> tuple[float, float]:
    read = _read()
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
    inertia = mechanism.effective_inertia(joint, block)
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


def hold_pose(objects: Iterable[Object], sag: float = DEFAULT_SAG) -> list[Object]:
    """Drive these joints, and those of these bodies' rigs, to the pose that is shown. Returns the joints.

    An axis that mimics another gets no drive: its leader holds it.
    """
    if not 0 < sag < math.inf:
        raise AssetError("the sag must be above zero")
    read, objects = _read(), list(objects)
    mechanism = Mechanism(read.asset)
    joints = [joint for joint in _chosen_joints(objects, read, mechanism) if movable_blocks(joint)]
    if not joints:
        names = ", ".join(obj.name for obj in objects) or "the selection"
        raise AssetError(f"{names}: there is no revolute, prismatic or D6 joint with a free axis to drive")
    trees = joint_trees(read.asset)
    in_trees, mimics = {joint for tree in trees for joint in tree.joints}, _mimics(trees)
    if all((joint, block) in mimics for joint in joints for block in movable_blocks(joint)):
        leader = mimics[joints[0], movable_blocks(joints[0])[0]][0]
        raise AssetError(f"{joints[0].node.name}: it mimics {leader.node.name}, so hold that joint instead")
    owners, scale = read.asset.owners(), unit_scale(current_context().scene)
    plans = []
    for joint in joints:
        frame0 = _moved(owners, joint.target0, read) @ joint.frame0
        frame1 = _moved(owners, joint.target1, read) @ joint.frame1
        targets = joint_position(joint, invert_pose(frame0) @ frame1, in_articulation=joint in in_trees)
        gains = {block: _holding_gains((joint, block), mimics, mechanism, sag) for block in targets}
        if "angular_y" in gains and "angular_z" in gains:
            # PhysX has one drive for both swings.
            gains["angular_y"] = gains["angular_z"] = max(gains["angular_y"], gains["angular_z"])
        plans.append((joint, editable_physics(read.objects[joint.node]).joint, targets, gains))
    for joint, stored, targets, gains in plans:
        if stored.kind == "D6" and stored.slerp.enabled:
            stored.slerp.enabled = False
        for block, target in targets.items():
            drive = getattr(stored, block).drive
            if (joint, block) in mimics:
                drive.enabled = False
                continue
            drive.stiffness, drive.damping = gains[block]
            drive.target_position = target / scale if block.startswith("linear") else target
            assign(drive, {"target_velocity": 0, "mode": "FORCE", "enabled": True})
    driven = [joint for joint in joints if any((joint, block) not in mimics for block in movable_blocks(joint))]
    return [read.objects[joint.node] for joint in driven]


def _mimics(trees: list[JointTree]) -> dict[Axis, Axis]:
    """The leader of each axis that follows one. Outside an articulation, none does."""
    mimics = {}
    for tree in trees:
        for joint in tree.joints:
            mimic, leader = joint.settings.mimic, joint.leader
            if mimic.enabled and leader is not None and leader is not joint and leader in tree.joints:
                own, followed = _coupled_block(joint, mimic.axis), _coupled_block(leader, mimic.leader_axis)
                if own and followed:
                    mimics[joint, own] = leader, followed
    return mimics


def _coupled_block(joint: Joint, axis: str) -> str | None:
    blocks = movable_blocks(joint)
    return next((each for each in blocks if joint.settings.kind != "D6" or each == f"angular_{axis.lower()}"), None)


def _holding_gains(axis: Axis, mimics: dict[Axis, Axis], mechanism: Mechanism, sag: float) -> tuple[float, float]:
    """A leader also holds what its followers carry. Their gains reach it times the square of the ratio."""
    gains = np.array(mechanism.holding_gains(*axis, sag))
    # Leaving this axis out ends the recursion where joints follow each other in a circle.
    others = {follower: leader for follower, leader in mimics.items() if follower != axis}
    for follower in (each for each, leader in others.items() if leader == axis):
        gains += follower[0].settings.mimic.ratio ** 2 * np.array(_holding_gains(follower, others, mechanism, sag))
    return float(gains[0]), float(gains[1])


def _read() -> SceneAsset:
    return read_scene(current_context(), physics_only=True, animation=False)


def _chosen_joints(objects: list[Object], read: SceneAsset, mechanism: Mechanism) -> list[Joint]:
    bodies = {body_of(obj) for obj in objects if not has_part(obj, "joint")}
    chosen = {joint for joint in read.asset.joints if read.objects[joint.node] in objects}
    for body in read.asset.bodies:
        if read.objects[body.node] in bodies:
            chosen.update(mechanism.joints_around(body))
    return [joint for joint in read.asset.joints if joint in chosen and joint.node not in read.instancers]


def _moved(owners: dict[Node | None, Body | None], target: Node | None, read: SceneAsset) -> Array:
    """The motion that takes a joint's target from where it was authored to where the preview shows it."""
    body = owners[target]
    if body is None or not physics_of(read.objects[body.node]).authored.previewing:
        return np.eye(4)
    shown = in_metres(read.objects[body.node].matrix_world, unit_scale(current_context().scene))
    return decompose(shown)[0] @ invert_pose(body.node.pose)
