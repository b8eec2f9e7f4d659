"""What keeps an imported robot from standing: motors that are no drives, and no floor. And their fixes."""

import importlib.util
import math
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Object

from ...io.robots.notes import is_unchanged, note_of, robot_of
from ...io.robots.servos import Servo, drive_values, set_drive
from ...model.analysis.springs import Mechanism
from ...model.asset import Asset, Joint
from ...model.checks import Finding
from ...model.checks.survey import Survey
from ...model.joint_axes import moving_axes, posed_positions
from ...model.kinematics import joint_trees
from ...model.unsimulated import CODE
from ..authoring import bodies, drives
from ..authoring.objects import editable_physics
from ..blender_types import current_context
from ..properties.generated import from_model
from ..scene.placement import unit_scale
from ..scene.reader import read_scene


def idle_motors(asset: Asset) -> dict[Joint, list[Servo]]:
    """The joints that their file gave a motor, and that have no drive but the spring they may have come with."""
    motors: dict[Joint, list[Servo]] = {}
    has_any = any(
        each.source.prim_type == "MjcActuator" or "urdf:limit:" in each.source.foreign for each in asset.nodes
    )
    if has_any and (bpy.utils.expose_bundled_modules() or importlib.util.find_spec("pxr")):
        from ...io.usd.reading.motors import kept_motors

        motors = kept_motors(asset)
    motors |= {joint: [Servo(max_force=force)] for joint in asset.joints if (force := note_of(joint.node).motor)}

    def is_idle(joint: Joint) -> bool:
        own = [axis.drive for axis in moving_axes(joint.settings).values()]
        if len(own) != 1 or not joint.settings.active:
            return False
        has_gains = own[0].enabled and (own[0].stiffness or own[0].damping)
        return not has_gains or is_unchanged(note_of(joint.node).imported, drive_values(own[0]))

    return {joint: servos for joint, servos in motors.items() if is_idle(joint)}


def check_motors(asset: Asset) -> Iterator[Finding]:
    motors = idle_motors(asset)
    for tree in joint_trees(asset) if motors else ():
        if own := [joint for joint in (*tree.joints, *tree.loop_joints) if joint in motors]:
            problem = (
                f"its file gave motors to {len(own)} of its joints, such as {own[0].node.name}, which are no drives"
            )
            yield Finding("idle-motors", tree.articulation.node.name, problem)
    for node in asset.nodes:
        if note_of(node).unsimulated:
            yield Finding(CODE, node.name, f"its file has {'; '.join(note_of(node).unsimulated)}")


def check_floor(asset: Asset) -> Iterator[Finding]:
    """Not for an export: a robot's file is not meant to have a floor."""
    owners = asset.owners()
    fixed = {body for tree in joint_trees(asset) if tree.fixed_base for body in tree.links}
    has_ground = any(not (body := owners[each.node]) or body.settings.kind != "DYNAMIC" for each in asset.colliders)
    for tree in () if has_ground or fixed or asset.gravity[2] >= 0 else joint_trees(asset):
        is_held = any(
            None in (owners[each.target0], owners[each.target1]) for each in asset.joints if each.settings.active
        )
        if robot_of(tree.articulation.node) and not is_held:
            yield Finding("no-floor", tree.articulation.node.name, "its base floats, and the scene has no floor")
            return


def drive_motors(root: Object, _: Finding) -> None:
    """A servo keeps its gains. A plain motor gets those that hold the pose. Both aim at the pose that they start in."""
    context = current_context()
    read, scale = read_scene(context, physics_only=True, animation=False), unit_scale(context.scene)
    trees = [tree for tree in joint_trees(read.asset) if read.objects[tree.articulation.node] == root]
    motors = {
        joint: servos
        for joint, servos in idle_motors(read.asset).items()
        if any(joint in (*each.joints, *each.loop_joints) for each in trees)
    }
    mechanism, plain = Mechanism(read.asset), []
    for joint, servos in motors.items():
        ((block, axis),) = moving_axes(joint.settings).items()
        drive = axis.drive
        if any(each.stiffness or each.damping for each in servos):
            set_drive(drive, servos)
            if ratio := max(each.damping_ratio for each in servos):
                drive.damping = 2 * ratio * math.sqrt(drive.stiffness * mechanism.effective_inertia(joint, block))
            start = posed_positions(joint).get(block, 0.0) if axis.start_position is None else axis.start_position
            drive.target_position = min(max(start, axis.lower), axis.upper) if axis.motion == "LIMITED" else start
        else:
            drive.max_force = sum(each.max_force for each in servos)
            plain += [read.objects[joint.node]] * (not joint.settings.mimic.enabled)
        from_model(getattr(editable_physics(read.objects[joint.node]).joint, block).drive, drive, scale)
    if plain:
        drives.hold_pose(plain, are_motors=True)


def add_floor(_root: Object, _: Finding) -> None:
    context = current_context()
    survey = Survey(read_scene(context, physics_only=True, animation=False).asset)
    lowest = min((-survey.reach(body, np.array([[0, 0, -1.0]]))[0] for body in survey.body_bounds), default=0.0)
    bodies.add_ground_plane(float(lowest) / unit_scale(context.scene))
