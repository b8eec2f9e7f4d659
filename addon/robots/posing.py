"""Posing a rig by its joints, and its home pose. With a preview running, the drives' targets move instead."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np
from bpy.types import Object

from ...model.asset import Node
from ...model.joint_axes import AT_ZERO
from ...model.report import AssetError, Report
from ...model.robot import Dof, Motions
from ...model.transforms import Array, euler_from_rotation, invert_pose
from .. import preview
from ..authoring.objects import editable_physics
from ..blender_types import Context
from ..preview.display.followers import body_followers, movable_joints
from ..preview.display.pose_writer import PoseWriter
from ..preview.tools.baking import is_changeable
from ..properties.access import physics_of
from ..properties.overrides import match_groups
from ..scene import authored
from ..scene.keyframes import is_animated
from ..scene.layer_context import LayerContext
from .rig import Rig, authored_rig, current_rig

SAME = 1e-3
"""Radians, or shares of the rig's size. Positions that differ by less count as the same."""


def joint_positions(context: Context, obj: Object) -> dict[str, float]:
    rig = _up_to_date(context, obj)
    return {dof.name: float(each) / rig.unit_of(dof) for dof, each in zip(rig.robot.dofs, rig.positions(), strict=True)}


def set_joint_positions(context: Context, obj: Object, values: Mapping[str, float]) -> None:
    """All are set, or none. A joint that follows others may be named only with the position that it then has."""
    rig = _up_to_date(context, obj)
    robot, now = rig.robot, rig.positions()
    if not isinstance(values, Mapping):
        raise AssetError(f"{obj.name}: joint positions are a dictionary of numbers by joint name, not {values!r}")
    asked = {rig.index_of(name): value for name, value in values.items()}
    asked = {index: _checked(rig, index, value, now[index]) for index, value in asked.items()}
    goals = {index: value for index, value in asked.items() if index not in robot.followers}
    if rig.playback:
        _aim_asked(rig, asked, now)
        return
    reached = robot.moved(now, goals)
    # A loop may have more freedom than its leaders take up, so its followers are tried as goals too.
    if _differ(rig, asked, reached):
        reached = robot.moved(now, {index: value for index, value in asked.items() if index not in robot.mimics})
    for index in _differ(rig, asked, reached)[:1]:
        dof = robot.dofs[index]
        cause = _following(rig, index) if index in robot.followers else "the loop that it is in stops it"
        raise AssetError(f"{dof.name}: {cause}, so it is at {reached[index] / rig.unit_of(dof):.6g} in this pose")
    pose(context, rig, reached)


def _up_to_date(context: Context, obj: Object) -> Rig:
    if session := preview.current(context.scene):
        session.refresh()
    return current_rig(context, obj)


def _checked(rig: Rig, index: int, value: object, now: float) -> float:
    dof, (low, high) = rig.robot.dofs[index], rig.robot.limits[index]
    if not isinstance(value, Real) or not math.isfinite(value):
        raise AssetError(f"{dof.name}: its position must be a finite number, not {value!r}")
    unit = rig.unit_of(dof)
    position = float(value) * unit
    if abs(position - now) <= AT_ZERO:
        return position
    if not low - AT_ZERO <= position <= high + AT_ZERO:
        limits = f"{low / unit:.6g} to {high / unit:.6g}" + " radians" * dof.is_angle
        raise AssetError(f"{dof.name}: {position / unit:.6g} is outside its limits, {limits}")
    return float(np.clip(position, low, high))


def _differ(rig: Rig, asked: Mapping[int, float], positions: Array) -> list[int]:
    return [index for index, value in asked.items() if not is_same(rig, index, value, positions[index])]


def is_same(rig: Rig, index: int, first: float, second: float) -> bool:
    return abs(first - second) <= SAME * rig.robot.units[index]


def _following(rig: Rig, index: int) -> str:
    if mimic := rig.robot.mimics.get(index):
        return f"it mimics {rig.robot.dofs[mimic[0]].name}"
    return "it follows the other joints of its loop or gear train"


def why_not_aimed(rig: Rig, index: int) -> str:
    """What keeps its target from being moved; empty if nothing does."""
    dof = rig.robot.dofs[index]
    if index in rig.robot.mimics:
        return _following(rig, index)
    if not dof.is_servo:
        return "it has no drive with stiffness"
    return "its target is animated" if rig.is_keyed(dof) else ""


def _aim_asked(rig: Rig, asked: dict[int, float], now: Array) -> None:
    for index in _differ(rig, asked, now):
        if reason := why_not_aimed(rig, index):
            raise AssetError(f"{rig.robot.dofs[index].name}: {reason}, so it cannot be moved while the preview runs")
    aim(rig, {index: value for index, value in asked.items() if not why_not_aimed(rig, index)})


def aim(rig: Rig, targets: Mapping[int, float]) -> None:
    """Set these drives' targets, within the limits."""
    for index in targets:
        editable_physics(rig.object_of(rig.robot.dofs[index]))
    for index, target in targets.items():
        dof = rig.robot.dofs[index]
        rig.stored_axis(dof).drive.target_position = np.clip(target, *rig.robot.limits[index]) / rig.unit_of(dof)


def _servo_targets(rig: Rig, positions: Array) -> dict[int, float]:
    return {index: each for index, each in enumerate(rig.robot.targets(positions)) if not why_not_aimed(rig, index)}


def pose(context: Context, rig: Rig, positions: Array) -> None:
    """Make these positions the authored pose of an `authored_rig`.

    The start goes along, and so does a drive that held the old start, unless the joint has a home that was set.
    """
    robot, homes = rig.robot, rig.home()
    held = {
        index
        for index, target in _servo_targets(rig, np.clip(robot.start, *robot.limits.T)).items()
        if is_same(rig, index, target, robot.dofs[index].axis.drive.target_position)
        and not rig.home_of(robot.dofs[index]).is_set
    }
    _move_objects(context, rig, positions)
    for dof, position, home in zip(robot.dofs, positions.tolist(), homes.tolist(), strict=True):
        if not rig.keeps_home(dof):
            _store_start(rig, dof, position, always=False)
        _store_home(rig, dof, home, position)
    aim(rig, {index: target for index, target in _servo_targets(rig, positions).items() if index in held})


def _store_start(rig: Rig, dof: Dof, position: float, *, always: bool) -> None:
    """The frames tell the start, unless a start position outranks them or a hinge is past half a turn."""
    if not dof.block:
        if dof.joint.settings.cone.starts_at_zero:
            physics_of(rig.object_of(dof)).joint.cone.starts_at_zero = False
        return
    is_ambiguous = dof.is_angle and abs(position) > math.pi - SAME
    if dof.is_articulated and (always or is_ambiguous or dof.axis.start_position is not None):
        rig.stored_axis(dof).start_position = position / rig.unit_of(dof)


def _store_home(rig: Rig, dof: Dof, home: float, posed: float) -> None:
    stored, unit = rig.home_of(dof), rig.unit_of(dof)
    stored.is_known, stored.positions[dof.column], stored.posed[dof.column] = True, home / unit, posed / unit
    match_groups(rig.object_of(dof))


def set_home(context: Context, obj: Object) -> Rig:
    """Store what the sliders show as the pose, the start and the drives' targets."""
    shown = _up_to_date(context, obj)
    values = {dof.name: slider_value(shown, index) for index, dof in enumerate(shown.robot.dofs)}
    with preview.authored_pose():
        rig = authored_rig(context, obj)
        robot = rig.robot
        wanted = np.clip([values[dof.name] for dof in robot.dofs], *robot.limits.T)
        positions = robot.moved(rig.posed(), {index: wanted[index] for index in robot.leaders})
        _move_objects(context, rig, positions)
        for dof, position in zip(robot.dofs, positions.tolist(), strict=True):
            _store_start(rig, dof, position, always=True)
            _store_home(rig, dof, position, position)
            rig.home_of(dof).is_set = True
        aim(rig, _servo_targets(rig, positions))
    return rig


def go_home(context: Context, obj: Object) -> None:
    rig = _up_to_date(context, obj)
    if rig.playback:
        aim(rig, _servo_targets(rig, rig.home()))
    else:
        pose(context, rig, rig.home())


def show_start(context: Context, obj: Object) -> None:
    """Move the objects to where the start positions have them."""
    rig = authored_rig(context, obj)
    start_at(context, rig, rig.robot.moved(rig.robot.start, {}))


def start_at(context: Context, rig: Rig, positions: Array) -> None:
    """Make these positions the pose and the start, also of the joints that start at their home."""
    homes = np.clip(rig.home(), *rig.robot.limits.T)
    _move_objects(context, rig, positions)
    for dof, position, home in zip(rig.robot.dofs, positions.tolist(), homes.tolist(), strict=True):
        _store_start(rig, dof, position, always=False)
        _store_home(rig, dof, position if rig.keeps_home(dof) else home, position)


def slider_value(rig: Rig, index: int) -> float:
    """In a preview, the target of a drive that can be aimed; else the position."""
    dof = rig.robot.dofs[index]
    if rig.playback and not why_not_aimed(rig, index):
        return rig.stored_axis(dof).drive.target_position * rig.unit_of(dof)
    return float(rig.positions()[index])


def pose_note(rig: Rig) -> str:
    """What the user should know of how the sliders relate to the viewport and to the start."""
    robot = rig.robot
    if rig.playback:
        return (
            "the sliders move the drives' targets"
            if any(dof.is_servo for dof in robot.dofs)
            else "no joint has a drive"
        )
    posed = dict(enumerate(rig.posed().tolist()))
    if _differ(rig, posed, robot.measured(rig.posed())):
        return "the links are not shown where they start. Go Home, or any slider, takes them there"
    if _differ(rig, posed, robot.start):
        return "away from home. The preview and exports start at home"
    return ""


def slide(context: Context, rig: Rig, index: int, value: float) -> None:
    """As far toward the value as the limits and loops allow."""
    value = float(np.clip(value, *rig.robot.limits[index]))
    if rig.playback:
        aim(rig, {index: value})
    else:
        pose(context, rig, rig.robot.moved(rig.posed(), {index: value}))


def _move_objects(context: Context, rig: Rig, positions: Array) -> None:
    """Each joint's frames go with their own bodies, so its limits and targets keep their meaning."""
    robot, read, source = rig.robot, rig.read, LayerContext(context)
    motions, still = robot.motions(positions), np.eye(4)
    moves = _node_motions(rig, motions)
    writer = PoseWriter(context.scene, read, {node: row for row, node in enumerate(moves)}, source.matrices())
    writer.write(np.array([*moves.values(), still]), source.matrices())
    for obj in filter(authored.is_previewing, writer.objects):
        authored.forget(obj)
    for joint in read.asset.joints:
        first, second = (motions.get(body, still) for body in robot.ends(joint))
        offset = invert_pose(first @ joint.frame0) @ second @ joint.frame1
        if np.abs(offset - invert_pose(joint.frame0) @ joint.frame1).max() > AT_ZERO / 20:
            stored = physics_of(read.objects[joint.node]).joint
            stored.frame1_location, stored.frame1_rotation = offset[:3, 3] / rig.scale, euler_from_rotation(offset)
    context.view_layer.update()


def _node_motions(rig: Rig, motions: Motions) -> dict[Node, Array]:
    """For the rig's bodies and joints, and for other bodies and joints that their parents would carry off."""
    asset, objects, still = rig.read.asset, rig.read.objects, np.eye(4)
    owners, followers, movable = asset.owners(), body_followers(rig.read, Report()), set(movable_joints(rig.read))
    moved = {body.node for body, motion in motions.items() if body and np.abs(motion - still).max() > AT_ZERO}
    moves: dict[Node, Array] = {}
    for body in asset.bodies:
        if body in motions or not moved.isdisjoint(body.node.lineage()):
            if body.node in followers:
                moves[body.node] = motions.get(body, still)
            elif body.node in moved:
                raise AssetError(f"{body.node.name}: a constraint or a driver places it, so it cannot be posed")
    for joint in asset.joints:
        motion = motions.get(rig.robot.ends(joint)[0], still)
        carried = motions.get(owners[joint.node], still)
        if joint in movable:
            if motion is not still or carried is not still:
                moves[joint.node] = motion
        elif np.abs(motion - carried).max() > AT_ZERO:
            raise AssetError(f"{joint.node.name}: this joint cannot be moved with its first body; put it on an Empty")
    for obj in (objects[node] for node in (*moves, *(joint.node for joint in rig.robot.joints))):
        if not is_changeable(obj, Report()):
            raise AssetError(f"{obj.name}: it is linked from another file; make an editable override to pose it")
    for obj in (objects[node] for node in moved):
        if is_animated(obj, "location") or is_animated(obj, "rotation_"):
            raise AssetError(f"{obj.name}: its keyframes would overrule the pose; delete them first")
    return moves
