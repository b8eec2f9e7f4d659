"""Joints: their targets, frames, limits and drives."""

import dataclasses

import numpy as np
from pxr import Gf, Sdf

from ....model.asset import Joint, Node
from ....model.d6 import as_d6
from ....model.joint_axes import articulation_joints, posed_positions
from ....model.settings import JointSettings
from ....model.settings.joint import ANGULAR_AXES, BLOCKS_IN_USE, AngularAxis, LinearAxis
from ....model.transforms import Array, decompose, invert, transform_points
from .. import tables
from ..values import quaternion_of, stored_factor
from .context import WriteContext
from .couplings import write_couplings
from .joint_friction import write_joint_friction
from .prims import PrimWriter

UNSAID = (
    "inverse_mass_scale0",
    "inverse_inertia_scale0",
    "inverse_mass_scale1",
    "inverse_inertia_scale1",
    "project_to_body0",
    "project_to_body1",
    "projection_distance",
    "projection_angle",
    "improved_slerp",
    "reporting",
    "visualization",
)
# An imported spherical joint may have kept these, which would wake up on a D6 joint.
IDLE_ON_A_BALL = ("PhysicsDriveAPI", "PhysicsLimitAPI", "PhysicsJointStateAPI", "PhysxLimitAPI", "PhysxMimicJointAPI")


def write_joints(context: WriteContext) -> None:
    prims = {joint: _joint_prim(joint, context) for joint in context.asset.joints}
    context.joint_paths = {joint: prim.path for joint, prim in prims.items()}
    in_articulation = set(articulation_joints(context.asset))
    for original, prim in prims.items():
        joint = _with_state(original, prim, context) if original in in_articulation else original
        settings = _sayable(joint, context)
        for schema in (tables.JOINT, tables.JOINT_KIND.get(settings.kind)):
            if schema:
                prim.write(schema, settings)
        write_joint_friction(joint.node.name, settings, prim, context)
        _write_attachment(joint, 0, joint.target0, joint.frame0, prim, context)
        _write_attachment(joint, 1, joint.target1, joint.frame1, prim, context)
        for name in BLOCKS_IN_USE[settings.kind]:
            if name in tables.INSTANCES:
                _write_block(joint, settings, name, prim, context)
        for name, other in zip(
            tables.COUPLED_JOINTS.get(settings.kind, ()), (joint.coupled0, joint.coupled1), strict=False
        ):
            prim.relate(name, [prims[other].path] if other else [])
    write_couplings(prims, context)


def _with_state(joint: Joint, prim: PrimWriter, context: WriteContext) -> Joint:
    """PhysX starts an articulation's joint at zero unless its state is written, wherever the links stand."""
    is_ball, positions = joint.settings.kind == "SPHERICAL", posed_positions(joint)
    if not positions or (is_ball and joint.settings.cone.starts_at_zero):
        return joint
    if is_ball:
        message = "PhysX starts a spherical joint at zero, so this posed one is written as the D6 joint that it equals"
        context.report.approximated(joint.node.name, "starts_at_zero", message)
        prim.spec.typeName = tables.JOINT_TYPES["D6"]
        prim.withdraw(IDLE_ON_A_BALL)
        joint = as_d6(joint)
        # An articulation has no other shape of swing limit.
        joint.settings.swing_shape = "PYRAMID"
    settings = dataclasses.replace(joint.settings)
    for name, position in positions.items():
        if (axis := getattr(settings, name)).start_position is None:
            setattr(settings, name, dataclasses.replace(axis, start_position=position))
    return dataclasses.replace(joint, settings=settings)


def _joint_prim(joint: Joint, context: WriteContext) -> PrimWriter:
    """The node's own prim, unless the object has geometry or a body too."""
    prim = context.prims[joint.node]
    if joint.node in context.layout.without_transform:
        return prim
    return context.define(context.layout.names.claim(prim.path, "Joint"), tables.JOINT_TYPES[joint.settings.kind])


def _sayable(joint: Joint, context: WriteContext) -> JointSettings:
    """The settings, with what USD cannot say approximated."""
    settings, name, report = dataclasses.replace(joint.settings), joint.node.name, context.report
    context.report_unsaid(name, settings, UNSAID)
    if not settings.drive_limits_are_forces and any(
        _limits_force(settings, each) for each in BLOCKS_IN_USE[settings.kind]
    ):
        report.approximated(name, "drive_limits_are_forces", "the drives' impulse limits are written as forces")
    if settings.broken:
        report.approximated(name, "broken", "written as a disabled joint")
        settings.active = False
    if settings.kind != "D6":
        return settings
    if settings.slerp.enabled:
        report.approximated(name, "slerp", "written as three drives, one for each axis, with its gains")
        gains = dataclasses.asdict(settings.slerp)
        for each in ANGULAR_AXES:
            axis = getattr(settings, each)
            setattr(settings, each, dataclasses.replace(axis, drive=dataclasses.replace(axis.drive, **gains)))
    if settings.swing_shape == "CONE" and settings.angular_y.motion == settings.angular_z.motion == "LIMITED":
        report.approximated(name, "swing_shape", "a D6 joint's cone is written as the pyramid around it")
        settings.angular_y = dataclasses.replace(settings.angular_y, lower=-settings.angular_y.upper)
        settings.angular_z = dataclasses.replace(settings.angular_z, lower=-settings.angular_z.upper)
    return settings


def _limits_force(settings: JointSettings, name: str) -> bool:
    block = getattr(settings, name)
    drive = getattr(block, "drive", block)
    return getattr(drive, "enabled", False) and bool(np.isfinite(drive.max_force))


def _write_attachment(
    joint: Joint, side: int, target: Node | None, frame: Array, prim: PrimWriter, context: WriteContext
) -> None:
    path, matrix = _target_prim(joint, target, context)
    prim.relate(f"physics:body{side}", [path] if path else [])
    world = context.units.to_stage(frame)
    position = transform_points(invert(matrix), world[:3, 3])
    prim.set(f"physics:localPos{side}", "point3f", Gf.Vec3f(*position))
    prim.set(f"physics:localRot{side}", "quatf", quaternion_of(decompose(matrix)[0][:3, :3].T @ world[:3, :3]))


def _target_prim(joint: Joint, target: Node | None, context: WriteContext) -> tuple[Sdf.Path | None, Array]:
    """The prim that a frame is relative to, and its world matrix."""
    layout, imported = context.layout, bool(joint.node.source.path)
    if target is None:
        # An empty target is the world of whichever stage references the asset. The default prim moves with the asset.
        if imported or context.owners[layout.root_node] or layout.root == Sdf.Path.absoluteRootPath:
            return None, np.eye(4)
        return layout.root, layout.world[layout.root_node]
    body = context.owners[target]
    if body is None and target in context.collider_prims:
        # PhysX stops a jointed body from touching a static collider only if the joint names the collider's own prim.
        return context.collider_prims[target]
    if body and not imported:
        target = body.node
    return layout.paths[target], layout.world[target]


def _write_block(joint: Joint, settings: JointSettings, name: str, prim: PrimWriter, context: WriteContext) -> None:
    block, instance = getattr(settings, name), tables.INSTANCES[name]
    unsaid = ("contact_distance",)
    if name == "distance" and settings.kind == "D6":
        unsaid += ("minimum", "spring", "spring_stiffness", "spring_damping")
    context.report_unsaid(joint.node.name, block, unsaid, f"{name}.")
    is_axis = isinstance(block, LinearAxis | AngularAxis)
    stored = _with_bounds(joint, name, block, context) if is_axis else block
    for schema in tables.block_schemas(settings.kind, name):
        prim.write(schema, stored, instance)
    if not (is_axis and block.drive.enabled):
        return
    prim.write(tables.DRIVE, block.drive, instance)
    for row in tables.DRIVE.rows:
        if samples := joint.animation.get(f"{name}.drive.{row.setting}"):
            attribute, values = (
                row.attribute.format(instance),
                samples.values / stored_factor(row, block.drive, context.units),
            )
            prim.set(attribute, row.type, float(values[0]))
            prim.set_samples(attribute, context.time_codes(samples.times), values.tolist())


def _with_bounds(
    joint: Joint, name: str, axis: LinearAxis | AngularAxis, context: WriteContext
) -> LinearAxis | AngularAxis:
    """USD has only bounds. Crossed ones lock a D6 axis, but free a hinge or slider, which equal ones hold."""
    is_d6, motion = joint.settings.kind == "D6", axis.motion
    if motion == "LIMITED" and is_d6 and axis.lower > axis.upper:
        context.report.approximated(
            joint.node.name, f"{name}.lower", "it is above the upper limit, so the axis is free"
        )
        motion = "FREE"
    one = np.radians(1.0) if isinstance(axis, AngularAxis) else context.units.metres
    bounds = {
        "FREE": (-np.inf, np.inf),
        "LOCKED": (one, -one) if is_d6 else (0.0, 0.0),
        "LIMITED": (axis.lower, axis.upper),
    }
    lower, upper = map(float, bounds[motion])
    return dataclasses.replace(axis, lower=lower, upper=upper)
