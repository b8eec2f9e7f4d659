"""Rigid bodies and articulation roots."""

from pxr import UsdGeom

from ....model.asset import Articulation, Body, Node
from ....model.settings import ArticulationSettings, BodySettings
from ....model.settings.declaration import ZERO, same_value
from ....model.transforms import as_vector, decompose
from .. import tables
from .context import PrimReader, ReadContext


def read_bodies(context: ReadContext) -> None:
    _read_parts(context)
    bodies = {body.node for body in context.asset.bodies}
    outermost = {}
    for node in (body.node for body in context.asset.bodies):
        above = [each for each in node.lineage() if each in bodies][1:]
        if above and not UsdGeom.Xformable(context.prims[node.source.path].prim).GetResetXformStack():
            outermost[above[-1]] = None
    for node in outermost:
        message = "bodies lie below it without a reset; PhysX 5 and OpenUSD 25.11 keep them apart, older readers do not"
        context.report.warn(node.source.path, "xformOpOrder", message)


def weigh_shapeless_bodies(context: ReadContext) -> None:
    """With neither collider nor mass, a body weighs one of the stage's units."""
    for body, colliders in context.asset.colliders_by_body().items():
        if body and not colliders and body.settings.mass is None and context.units.kilograms != 1:
            body.settings.mass = context.units.kilograms


def _read_parts(context: ReadContext) -> None:
    for node, prim in context.node_prims():
        if tables.BODY.api in prim.apis and not prim.is_a(UsdGeom.Xformable):
            prim.error(tables.BODY.api, "a body needs a prim with a transform, so PhysX makes none here")
        elif prim.has(tables.BODY.api):
            context.asset.bodies.append(Body(node, _body_settings(node, prim, context)))
            if prim.prim.IsInstanceProxy():
                prim.error(tables.BODY.api, "PhysX cannot move a body inside an instance; here it is an ordinary body")
        # Newton's schema includes the standard one.
        if prim.has(tables.ARTICULATION_API) or tables.NEWTON_ARTICULATION.api in prim.apis:
            articulation = Articulation(node)
            read_articulation(articulation.settings, prim)
            context.asset.articulations.append(articulation)


def read_articulation(settings: ArticulationSettings, prim: PrimReader) -> None:
    newton = ArticulationSettings()
    prim.read(tables.NEWTON_ARTICULATION, newton)
    # The schema stays in the kept text, so that an export applies it again.
    prim.understood.remove(tables.NEWTON_ARTICULATION.api)
    if not prim.read(tables.PHYSX_ARTICULATION, settings):
        settings.self_collisions &= newton.self_collisions


def read_pushes(settings: BodySettings, node: Node, prim: PrimReader) -> None:
    """The body's constant force and its surface velocity."""
    turn, force, surface = prim.units.turn[:3, :3], settings.constant_force, settings.surface_velocity
    if tables.CONSTANT_FORCE.api in prim.apis:
        prim.read(tables.CONSTANT_FORCE, force)
        if not force.local:
            force.force, force.torque = as_vector(turn @ force.force), as_vector(turn @ force.torque)
    if tables.SURFACE_VELOCITY.api in prim.apis:
        prim.read(tables.SURFACE_VELOCITY, surface)
        if settings.kind == "KINEMATIC" and any((*settings.linear_velocity, *settings.angular_velocity)):
            prim.warn("physics:velocity", f"PhysX ignores it on a kinematic body with {tables.SURFACE_VELOCITY.api}")
            settings.linear_velocity = settings.angular_velocity = ZERO
        if surface.local:
            surface.linear = as_vector(decompose(node.matrix)[1] * surface.linear)
        else:
            surface.linear, surface.angular = as_vector(turn @ surface.linear), as_vector(turn @ surface.angular)


def _body_settings(node: Node, prim: PrimReader, context: ReadContext) -> BodySettings:
    settings = BodySettings(mass_distribution="BY_DENSITY")
    for schema in (tables.BODY, tables.PHYSX_BODY, tables.MASS):
        prim.read(schema, settings)
    kinematic = prim.value("physics:kinematicEnabled")
    settings.kind = "STATIC" if not prim.value("physics:rigidBodyEnabled") else "KINEMATIC" if kinematic else "DYNAMIC"
    read_pushes(settings, node, prim)
    if tables.CFM_SCALE in prim.authored:
        # The value that an export writes is no choice of the file's, and the next export works it out again.
        stored = prim.prim.GetAttribute(tables.CFM_SCALE).Get()
        if isinstance(stored, float) and same_value(stored / context.units.metres**2, tables.CFM_IN_METRES):
            prim.understood.add(tables.CFM_SCALE)

    units = context.units
    settings.lock_position = units.reorder_world_axes(settings.lock_position)
    settings.lock_rotation = units.reorder_world_axes(settings.lock_rotation)
    settings.local_velocity = bool(prim.prim.GetCustomDataByKey(tables.LOCAL_VELOCITY_KEY))
    if settings.local_velocity:
        settings.linear_velocity = as_vector(decompose(node.matrix)[1] * settings.linear_velocity)
    else:
        settings.linear_velocity = as_vector(units.turn[:3, :3] @ settings.linear_velocity)
        settings.angular_velocity = as_vector(units.turn[:3, :3] @ settings.angular_velocity)
    return settings
