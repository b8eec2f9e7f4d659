"""Rigid bodies and articulation roots."""

import dataclasses
import math

import numpy as np

from ....model.asset import Body, Collider
from ....model.joint_axes import friction_blocks
from ....model.kinematics import joint_trees
from ....model.mass import mass_properties
from ....model.settings import BodySettings
from ....model.settings.joint import LinearAxis
from ....model.transforms import SHEAR_TOLERANCE, as_vector, decompose, euler_from_rotation, shear
from .. import tables
from ..pieces import exports_pieces
from .colliders import has_more_than_density
from .context import WriteContext
from .prims import PrimWriter

UNSAID = (
    "wake_counter",
    "ccd_friction",
    "min_ccd_advance",
    "dominance_group",
    "owner_client",
    "contact_report_threshold",
    "send_sleep_notifies",
    "query_kinematic_target",
    "visualization",
)


def write_bodies(context: WriteContext) -> None:
    compounds = context.asset.colliders_by_body()
    for body in context.asset.bodies:
        _write_body(body, compounds[body], context)
    for articulation in context.asset.articulations:
        prim = context.prims[articulation.node]
        prim.apply(tables.ARTICULATION_API)
        prim.write(tables.PHYSX_ARTICULATION, articulation.settings)
        if prim.has(tables.NEWTON_ARTICULATION.api):
            prim.write(tables.NEWTON_ARTICULATION, articulation.settings)
    if context.units.metres < 1:
        _keep_top_speeds_firm(context)


def _keep_top_speeds_firm(context: WriteContext) -> None:
    for tree in joint_trees(context.asset):
        blocks = [each for joint in tree.joints for each in friction_blocks(joint.settings).values()]
        if any(each.max_velocity < math.inf and not isinstance(each, LinearAxis) for each in blocks):
            for prim in (context.prims[link.node] for link in tree.links):
                if tables.CFM_SCALE not in prim.spec.attributes:
                    prim.apply(tables.PHYSX_BODY.api)
                    prim.set(tables.CFM_SCALE, "float", tables.CFM_IN_METRES * context.units.metres**2)


def _write_body(body: Body, colliders: list[Collider], context: WriteContext) -> None:
    prim, name, report = context.prims[body.node], body.node.name, context.report
    settings = _in_stage_axes(body, context)
    if settings.disable_simulation:
        report.approximated(name, "disable_simulation", "written as a static body whose colliders are off")
    moves = settings.kind != "STATIC" and not settings.disable_simulation
    prim.set_unless("physics:rigidBodyEnabled", "bool", moves, assumed=True)
    if moves:
        prim.set_unless("physics:kinematicEnabled", "bool", settings.kind == "KINEMATIC", assumed=False)
    if settings.local_velocity:
        outer, inner = tables.LOCAL_VELOCITY_KEY.split(":")
        prim.spec.customData[outer] = {inner: True}
    differ = _engines_differ(body, colliders) or any(_mass_is_hidden(each, context) for each in colliders)
    if settings.kind != "STATIC" and (context.options.resolve_mass or differ):
        _resolve_mass(settings, body, colliders, context)
    prim.write(tables.BODY, settings, apply=True)
    prim.write(tables.PHYSX_BODY, settings)
    prim.write(tables.MASS, settings)
    _write_pushes(body, prim, context)
    context.report_unsaid(name, settings, UNSAID)
    if shear(body.node.matrix) > SHEAR_TOLERANCE:
        report.warn(name, "transform", "it is sheared, which PhysX cannot simulate")
    if body.node in context.layout.resets:
        outermost = [each for each in body.node.lineage() if context.owners[each]][-1]
        report.approximated(
            outermost.name,
            "nested bodies",
            "those below it reset their transforms, so that older readers see them as separate; they will not "
            "follow a prim that references and moves the asset (choose Nested Bodies: Keep or Move Out for that)",
        )


def _write_pushes(body: Body, prim: PrimWriter, context: WriteContext) -> None:
    """The constant force and the surface velocity."""
    settings, turn = body.settings, context.units.turn[:3, :3].T
    force, surface = dataclasses.replace(settings.constant_force), dataclasses.replace(settings.surface_velocity)
    if force.enabled or any((*force.force, *force.torque)):
        if not force.local:
            force.force, force.torque = as_vector(turn @ force.force), as_vector(turn @ force.torque)
        prim.write(tables.CONSTANT_FORCE, force)
    # Even when it is switched off, the schema stops PhysX from taking a kinematic body's velocity for its surface's.
    is_belt = settings.kind == "KINEMATIC" and any((*settings.linear_velocity, *settings.angular_velocity))
    if surface.enabled or (any((*surface.linear, *surface.angular)) and not is_belt):
        if surface.local:
            surface.linear = as_vector(surface.linear / _scale(body))
        else:
            surface.linear, surface.angular = as_vector(turn @ surface.linear), as_vector(turn @ surface.angular)
        prim.write(tables.SURFACE_VELOCITY, surface)


def _in_stage_axes(body: Body, context: WriteContext) -> BodySettings:
    settings, units = dataclasses.replace(body.settings), context.units
    settings.lock_position = units.reorder_world_axes(settings.lock_position)
    settings.lock_rotation = units.reorder_world_axes(settings.lock_rotation)
    if settings.local_velocity:
        settings.linear_velocity = as_vector(settings.linear_velocity / _scale(body))
    else:
        settings.linear_velocity = as_vector(units.turn[:3, :3].T @ settings.linear_velocity)
        settings.angular_velocity = as_vector(units.turn[:3, :3].T @ settings.angular_velocity)
    return settings


def _scale(body: Body) -> np.ndarray:
    scale = decompose(body.node.matrix)[1]
    return np.where(scale == 0, 1, scale)


def _engines_differ(body: Body, colliders: list[Collider]) -> bool:
    settings = body.settings
    if settings.kind != "DYNAMIC" or (settings.mass and settings.inertia and settings.center_of_mass):
        return False
    if not colliders or any(
        each.settings.hollow or each.settings.trigger or not each.settings.collides or exports_pieces(each)
        for each in colliders
    ):
        return True
    densities = {
        each.settings.density or settings.density or (each.material and each.material.settings.density)
        for each in colliders
    }
    uneven = len(densities) > 1 or any(each.settings.mass for each in colliders)
    return bool(settings.mass) and len(colliders) > 1 and uneven


def _mass_is_hidden(collider: Collider, context: WriteContext) -> bool:
    """Inside an instance, PhysX reads a collider's density alone."""
    return has_more_than_density(collider) and any(
        each in context.layout.prototypes for each in collider.node.lineage()
    )


def _resolve_mass(settings: BodySettings, body: Body, colliders: list[Collider], context: WriteContext) -> None:
    properties = mass_properties(body, colliders)
    moments, axes = properties.principal()
    settings.mass, settings.inertia = properties.mass, as_vector(moments)
    settings.center_of_mass = as_vector(properties.center / _scale(body))
    settings.principal_axes = euler_from_rotation(axes)
    if not context.options.resolve_mass:
        field = "mass_distribution" if body.settings.mass and len(colliders) > 1 else "mass"
        context.report.approximated(
            body.node.name, field, "engines would differ, so mass, centre and inertia are written out"
        )
    for collider in colliders:
        if collider.settings.hollow:
            context.report.approximated(collider.node.name, "hollow", "written as the inertia of its body")
