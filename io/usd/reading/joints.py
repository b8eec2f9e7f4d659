"""Joints: their targets, frames, limits and drives."""

import math

import numpy as np

from ....model.asset import Asset, Joint, Node, Samples
from ....model.joint_axes import FAR_LIMIT, articulation_joints, moving_axes, posed_positions
from ....model.settings.joint import BLOCKS_IN_USE, AngularAxis, Drive, LinearAxis
from ....model.transforms import Array, compose, transform_points
from .. import tables
from ..values import rotation_of, stored_factor
from .context import PrimReader, ReadContext
from .couplings import read_couplings
from .joint_friction import read_joint_friction

KINDS = {type_name: kind for kind, type_name in tables.JOINT_TYPES.items()}


def read_joints(context: ReadContext) -> None:
    joints = {node: _joint(node, prim, context) for node, prim in context.node_prims() if prim.type_name in KINDS}
    by_path = {node.source.path: joint for node, joint in joints.items()}
    for node, joint in joints.items():
        prim = context.prims[node.source.path]
        read_couplings(joint, prim, by_path)
        if names := tables.COUPLED_JOINTS.get(joint.settings.kind):
            found = [next(iter(context.target_nodes(prim, name)), None) for name in names]
            joint.coupled0, joint.coupled1 = (joints.get(each) if each else None for each in found)
    for joint in joints.values():
        if joint.settings.mimic.enabled and joint.leader:
            _settle_mimic(joint, joint.leader, context)
    # A joint prim has no transform; its object stands at frame 0.
    for node, joint in joints.items():
        node.matrix = joint.frame0
    context.asset.joints = list(joints.values())


def _settle_mimic(follower: Joint, leader: Joint, context: ReadContext) -> None:
    """PhysX couples only hinges with two finite bounds, and judges them before it fills in or rounds any."""
    for joint in (follower, leader):
        if joint.settings.kind != "REVOLUTE":
            continue
        prim, axis = context.prims[joint.node.source.path], joint.settings.angular
        finite = [math.isfinite(prim.value(row.attribute, math.inf)) for row in tables.OWN_BOUNDS.rows]
        if all(finite) and axis.motion == "FREE":
            axis.motion, axis.lower, axis.upper = "LIMITED", -FAR_LIMIT, FAR_LIMIT
        elif any(finite) and not all(finite):
            message = f"{prim.path} has a limit with one side, so PhysX drops the mimic; it is switched off"
            context.report.warn(follower.node.source.path, "mimic", message)
            follower.settings.mimic.enabled = False


def start_at_zero(asset: Asset) -> None:
    """PhysX starts an articulation's joints at zero unless their state is written, wherever the links stand."""
    for joint in articulation_joints(asset):
        if posed_positions(joint):
            joint.settings.cone.starts_at_zero = joint.settings.kind == "SPHERICAL"
            for axis in moving_axes(joint.settings).values():
                axis.start_position = axis.start_position or 0.0


def _joint(node: Node, prim: PrimReader, context: ReadContext) -> Joint:
    joint = Joint(node)
    settings = joint.settings
    settings.kind = KINDS[prim.type_name]
    for schema in (tables.JOINT, tables.JOINT_KIND.get(settings.kind)):
        if schema:
            prim.read(schema, settings)
    joint.target0, joint.frame0 = _attachment(joint, prim, 0, context)
    joint.target1, joint.frame1 = _attachment(joint, prim, 1, context)
    for name in BLOCKS_IN_USE[settings.kind]:
        if name in tables.INSTANCES:
            _read_block(joint, name, prim, context)
    read_joint_friction(settings, prim)
    for api in prim.apis:
        if api not in prim.understood and api.startswith(("PhysicsDriveAPI", "PhysicsLimitAPI", "PhysxLimitAPI")):
            prim.warn(api, f"a {prim.type_name} has no such instance, so PhysX ignores it; it is kept as it is")
    return joint


def _attachment(joint: Joint, prim: PrimReader, side: int, context: ReadContext) -> tuple[Node | None, Array]:
    name = f"physics:body{side}"
    target = next(iter(context.target_nodes(prim, name)), None)
    if target is None and (paths := prim.targets(name)):
        joint.missing_targets.append(str(paths[0]))
        joint.settings.active = False
    try:
        position = np.array(prim.value(f"physics:localPos{side}", (0, 0, 0)), float).reshape(3) * context.units.metres
        quaternion = prim.value(f"physics:localRot{side}")
        rotation = np.eye(3) if quaternion is None else rotation_of(quaternion)
        if not (np.isfinite(position).all() and np.isfinite(rotation).all()):
            raise ValueError
    except (ValueError, AttributeError):
        prim.error(f"physics:localPos{side}", "the frame is not a position and a rotation; the target's origin is used")
        position, rotation = np.zeros(3), np.eye(3)
    if target is None:
        return None, context.units.turn @ compose(position, rotation)
    return target, compose(transform_points(target.matrix, position), target.pose[:3, :3] @ rotation)


def _read_block(joint: Joint, name: str, prim: PrimReader, context: ReadContext) -> None:
    block, instance = getattr(joint.settings, name), tables.INSTANCES[name]
    for schema in tables.block_schemas(joint.settings.kind, name):
        prim.read(schema, block, instance)
    if isinstance(block, LinearAxis | AngularAxis):
        _settle_motion(joint.settings.kind, block, prim)
        block.drive.enabled = prim.read(tables.DRIVE, block.drive, instance)
        if block.drive.enabled:
            joint.animation |= _target_animation(block.drive, name, prim, context)


def _settle_motion(kind: str, axis: LinearAxis | AngularAxis, prim: PrimReader) -> None:
    """USD has only bounds: none is free, and on a D6 joint crossed ones are a lock."""
    unbounded = axis.lower == -math.inf and axis.upper == math.inf
    if unbounded or (kind == "D6" and axis.lower > axis.upper):
        fresh = type(axis)()
        axis.motion, axis.lower, axis.upper = "FREE" if unbounded else "LOCKED", fresh.lower, fresh.upper
        return
    axis.motion = "LIMITED"
    if kind == "REVOLUTE" and math.isinf(axis.upper - axis.lower):
        prim.warn(
            "physics:lowerLimit" if math.isinf(axis.lower) else "physics:upperLimit",
            "the limit has one side only; the other is set to 180°, as PhysX does",
        )
        axis.lower, axis.upper = (
            math.copysign(math.pi, each) if math.isinf(each) else each for each in (axis.lower, axis.upper)
        )


def _target_animation(drive: Drive, block: str, prim: PrimReader, context: ReadContext) -> dict[str, Samples]:
    animation = {}
    for row in tables.DRIVE.rows:
        attribute = prim.prim.GetAttribute(row.attribute.format(tables.INSTANCES[block]))
        if row.setting.startswith("target") and attribute and attribute.ValueMightBeTimeVarying():
            times = attribute.GetTimeSamples()
            values = np.array([attribute.Get(time) for time in times], float) * stored_factor(row, drive, context.units)
            if len(times) and np.isfinite(values).all():
                seconds = np.array([context.seconds(time) for time in times])
                animation[f"{block}.drive.{row.setting}"] = Samples(seconds, values)
            else:
                context.report.dropped(prim.path, attribute.GetName(), "its animation has no usable samples")
    return animation
