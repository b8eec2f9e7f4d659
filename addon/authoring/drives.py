"""Drives that are set from the bodies' masses."""

import math
from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.analysis.springs import Mechanism, joint_position, movable_blocks, spring_gains
from ...model.asset import Body, Joint, Node
from ...model.kinematics import joint_trees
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
    """Drive these joints, and those of these bodies' rigs, to the pose that is shown. Returns the joints."""
    if not 0 < sag < math.inf:
        raise AssetError("the sag must be above zero")
    read, objects = _read(), list(objects)
    mechanism = Mechanism(read.asset)
    joints = [joint for joint in _chosen_joints(objects, read, mechanism) if movable_blocks(joint)]
    if not joints:
        names = ", ".join(obj.name for obj in objects) or "the selection"
        raise AssetError(f"{names}: there is no revolute, prismatic or D6 joint with a free axis to drive")
    in_trees = {joint for tree in joint_trees(read.asset) for joint in tree.joints}
    owners, scale = read.asset.owners(), unit_scale(current_context().scene)
    plans = []
    for joint in joints:
        frame0 = _moved(owners, joint.target0, read) @ joint.frame0
        frame1 = _moved(owners, joint.target1, read) @ joint.frame1
        targets = joint_position(joint, invert_pose(frame0) @ frame1, in_articulation=joint in in_trees)
        gains = {block: mechanism.holding_gains(joint, block, sag) for block in targets}
        if "angular_y" in gains and "angular_z" in gains:
            # PhysX has one drive for both swings.
            gains["angular_y"] = gains["angular_z"] = max(gains["angular_y"], gains["angular_z"])
        plans.append((editable_physics(read.objects[joint.node]).joint, targets, gains))
    for stored, targets, gains in plans:
        if stored.kind == "D6" and stored.slerp.enabled:
            stored.slerp.enabled = False
        for block, target in targets.items():
            drive = getattr(stored, block).drive
            drive.stiffness, drive.damping = gains[block]
            drive.target_position = target / scale if block.startswith("linear") else target
            assign(drive, {"target_velocity": 0, "mode": "FORCE", "enabled": True})
    return [read.objects[joint.node] for joint in joints]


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
