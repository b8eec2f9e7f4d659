"""Makes a simulated pose the authored one."""

import math
from collections.abc import Collection

import numpy as np
from bpy.types import Object

from ....model.analysis.springs import joint_position
from ....model.asset import Joint, Node
from ....model.d6 import D6_BLOCK
from ....model.kinematics import joint_trees
from ....model.report import AssetError, Report
from ....model.settings.joint import BLOCKS_IN_USE, D6_AXES
from ....model.transforms import Array, euler_from_rotation, invert, invert_pose
from ...blender_types import Context
from ...properties.access import physics_of
from ...properties.stored import StoredJoint
from ...scene import authored
from ...scene.keyframes import is_animated
from ...scene.layer_context import LayerContext
from ...scene.placement import in_metres, unit_scale
from ...scene.ragdolls import bone_of
from ...scene.reader import read_scene
from ...scene.timeline import frames_per_second, visiting_frames
from .. import running
from ..display.bones import bone_matrices
from ..display.followers import body_followers, movable_joints
from ..display.pose_writer import UNMOVED, PoseWriter
from ..playback import Playback
from .baking import is_changeable
from .bone_keys import pose_armature
from .jobs import Job, borrowed_session, playback_of, shown


def apply_pose(context: Context, report: Report, seconds: float, objects: Collection[Object] | None = None) -> Job:
    """Apply what a running preview shows, or else simulate until the bodies rest, for at most `seconds`."""
    scene, source = context.scene, LayerContext(context)
    with borrowed_session(context, report) as session:
        yield from shown(session, None, "Settling", 0)
        playback = playback_of(session)
        bodies = playback.scene_asset.asset.bodies
        chosen = [
            index
            for node, index in playback.followers.items()
            if bodies[index].settings.kind == "DYNAMIC"
            and (objects is None or playback.scene_asset.objects[node] in objects)
            and is_changeable(playback.scene_asset.objects[node], report)
        ]
        ragdolls = [
            each
            for each in playback.bones
            if objects is None or any(_is_part(obj, each.armature) for obj in objects)
            if is_changeable(each.armature, report)
        ]
        limp = [index for each in ragdolls for index in sorted(each.bodies) if bodies[index].settings.kind == "DYNAMIC"]
        if not (chosen or limp):
            raise AssetError(f"{scene.name}: no dynamic body is {'there' if objects is None else 'selected'} to pose")
        if not session.has_moved_on:
            count = math.ceil(seconds * frames_per_second(scene))
            moving = [index for index in (*chosen, *limp) if not bodies[index].settings.disable_simulation]
            for tick in range(1, count + 1):
                yield from shown(session, scene.frame_start + tick, "Settling", (tick - 1) / count)
                if (frame := playback_of(session, playback).frame) and frame.asleep[moving].all():
                    break
                yield "Settling", tick / count
            else:
                report.warn(scene.name, "", f"some bodies were still moving after {seconds:g} s")
        playback_of(session, playback)
        depsgraph = context.evaluated_depsgraph_get()
        poses = [
            source.matrices().of(each.armature) @ in_metres(bone_matrices(each.armature, depsgraph), unit_scale(scene))
            for each in ragdolls
        ]
        running.stop(scene)
        with visiting_frames(scene) as visit:
            visit(scene.frame_start)
            _apply(source, playback, chosen, report)
            for each, world in zip(ragdolls, poses, strict=True):
                local = in_metres(invert(source.matrices().of(each.armature)) @ world, 1 / unit_scale(scene))
                pose_armature(each.armature, each.rows, local, report)
    return len(chosen) + len(limp)


def _is_part(obj: Object, armature: Object) -> bool:
    return armature in (obj, obj.find_armature(), (bone_of(obj) or (None,))[0])


def _apply(source: LayerContext, playback: Playback, chosen: list[int], report: Report) -> None:
    """The scene is read again, since its static parts may have been moved by hand during the run."""
    before, frame = playback.scene_asset.asset, playback.frame
    assert frame is not None
    now = read_scene(source, None, Report(), physics_only=True, animation=False)
    simulated = playback.motions(frame.positions, frame.orientations)
    by_hand = {old: new.pose @ invert_pose(old.pose) for old, new in zip(before.nodes, now.asset.nodes, strict=True)}
    carried = {before.bodies[index].node: simulated[index] for index in chosen}
    owners = before.owners()

    def motion_of(target: Node | None) -> Array:
        """Since the run began."""
        node = owner.node if (owner := owners[target]) else target
        return np.eye(4) if node is None else carried.get(node, by_hand[node])

    motions = [motion_of(body.node) @ invert_pose(by_hand[body.node]) for body in before.bodies]
    followers, movable = body_followers(now, Report()), set(movable_joints(now))
    in_trees = {joint for tree in joint_trees(now.asset) for joint in tree.joints}
    for index, (old, joint) in enumerate(zip(before.joints, now.asset.joints, strict=True)):
        frame0, frame1 = motion_of(old.target0) @ old.frame0, motion_of(old.target1) @ old.frame1
        if joint in movable and is_changeable(now.objects[joint.node], Report()):
            followers[joint.node] = len(motions)
            motions.append(frame0 @ invert_pose(joint.frame0))
            if any(each and each.node in carried for each in (owners[old.target0], owners[old.target1])):
                stored, offset = physics_of(now.objects[joint.node]).joint, invert_pose(frame0) @ frame1
                _set_joint(stored, joint, offset, bool(frame.joints.broken[index]), unit_scale(source.scene))
                if joint in in_trees:
                    _keep_whole_turns(stored, joint, offset, frame.joints.position[index])
        elif np.abs(frame0 - joint.frame0).max() + np.abs(frame1 - joint.frame1).max() > UNMOVED:
            report.warn(joint.node.name, "", "this joint cannot be moved with its bodies; check its frames")

    writer = PoseWriter(source.scene, now, followers, source.matrices())
    writer.write(np.array([*motions, np.eye(4)]), source.matrices())
    for obj in filter(authored.is_previewing, writer.objects):
        authored.forget(obj)
        if is_animated(obj, "location") or is_animated(obj, "rotation_"):
            report.warn(obj.name, "animation", "its keyframes overrule the applied pose; delete them first")


def _set_joint(stored: StoredJoint, joint: Joint, offset: Array, is_broken: bool, scale: float) -> None:
    """Each frame has gone with its own body, so the limits and targets still mean what they did."""
    stored.frame1_location = offset[:3, 3] / scale
    stored.frame1_rotation = euler_from_rotation(offset)
    if is_broken:
        stored.broken = True
    # The new pose is the start now.
    if joint.settings.cone.starts_at_zero:
        stored.cone.starts_at_zero = False
    for block in BLOCKS_IN_USE[joint.settings.kind]:
        if getattr(getattr(joint.settings, block), "start_position", None) is not None:
            getattr(stored, block).use_start_position = False


def _keep_whole_turns(stored: StoredJoint, joint: Joint, offset: Array, simulated: Array) -> None:
    """Frames tell an angle only within half a turn, whereas a hinge's limits, drive and couplings count whole turns."""
    positions = joint_position(joint, offset, in_articulation=True)
    angles = {block: angle for block, angle in positions.items() if block.startswith("angular")}
    for block, angle in angles.items() if len(angles) == 1 else ():
        if turns := round((simulated[D6_AXES.index(D6_BLOCK.get(block, block))] - angle) / math.tau):
            getattr(stored, block).start_position = angle + turns * math.tau
