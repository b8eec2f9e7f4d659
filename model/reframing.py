"""Settings that are given in a node's own space, carried along when the geometry moves within that space.

Throughout, `change` takes a point of the geometry from where it was in the node's space to where it is, and `world` is
the node's present world matrix. So `world @ change` is the node under which the old settings are still right.
"""

import dataclasses
import itertools
from typing import TypeVar

import numpy as np

from .asset import Body, Collider
from .geometry.moments import diagonalize
from .mass import mass_properties
from .settings import BodySettings, ColliderSettings
from .settings.body import SurfaceVelocity
from .settings.collider import PRIMITIVE_SHAPES
from .settings.declaration import Vector
from .transforms import Array, as_vector, decompose, euler_from_rotation, rotation_from_euler, transform_points

WithMass = TypeVar("WithMass", BodySettings, ColliderSettings)

_RENAMINGS = np.array(
    [
        np.eye(3)[:, order] * signs
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
    ]
)
"""The 48 ways to reorder and reverse three axes."""


def turn_of(change: Array, world: Array) -> Array:
    """The 3x3 rotation from the axes of the node's old pose to those of its present one."""
    return decompose(world)[0][:3, :3].T @ decompose(world @ change)[0][:3, :3]


def carried_body(settings: BodySettings, change: Array, world: Array) -> BodySettings:
    settings = _carried_mass(settings, change, world)
    turn = turn_of(change, world)
    if settings.local_velocity:
        settings.linear_velocity = as_vector(turn @ settings.linear_velocity)
        settings.angular_velocity = as_vector(turn @ settings.angular_velocity)
    if (push := settings.constant_force).local:
        force, torque = as_vector(turn @ push.force), as_vector(turn @ push.torque)
        settings.constant_force = dataclasses.replace(push, force=force, torque=torque)
    settings.surface_velocity = _carried_surface(settings.surface_velocity, change, world)
    return settings


def _carried_surface(surface: SurfaceVelocity, change: Array, world: Array) -> SurfaceVelocity:
    """The surface spins about the node's origin, so a new origin takes the velocity that the surface had there."""
    shift = -world[:3, :3] @ change[:3, 3]
    linear, angular = np.array(surface.linear), np.array(surface.angular)
    if surface.local:
        turn = turn_of(change, world)
        linear, angular, shift = turn @ linear, turn @ angular, shift @ decompose(world)[0][:3, :3]
    return dataclasses.replace(surface, linear=as_vector(linear + np.cross(angular, shift)), angular=as_vector(angular))


def former_axes(body: Body, colliders: list[Collider], turn: Array) -> Vector:
    """The axes that a body's given moments had before the turn, when it had none of its own.

    They were those of its shape, and which of them came first depended on the node's axes.
    """
    shape_only = Body(body.node, dataclasses.replace(body.settings, inertia=None, principal_axes=None))
    inertia = turn.T @ mass_properties(shape_only, colliders).inertia @ turn
    # Where two moments are equal, rounding alone would choose their axes.
    inertia[np.abs(inertia) < 1e-5 * inertia.trace()] = 0
    return euler_from_rotation(turn @ diagonalize(inertia)[1])


def carried_collider(settings: ColliderSettings, change: Array, world: Array) -> ColliderSettings:
    """A primitive comes out as PhysX would have made it under the old node, so a round one stays round."""
    settings = _carried_mass(settings, change, world)
    if settings.shape not in PRIMITIVE_SHAPES:
        return settings
    linear, along = world[:3, :3], "XYZ".index(settings.axis)
    axes, lengths = _directed((world @ change)[:3, :3] @ rotation_from_euler(settings.rotation))
    renaming = _least_turned(axes, _directed(linear)[0], along if settings.shape in ("CONE", "PLANE") else None)
    rotation, order = _rotation_towards(axes @ renaming, linear), np.abs(renaming).argmax(0)
    lengths, stretch = lengths[order], np.linalg.norm(linear @ rotation, axis=0)
    along = order.tolist().index(along)
    across = [axis for axis in range(3) if axis != along or settings.shape == "SPHERE"]
    settings.offset = as_vector(transform_points(change, settings.offset))
    settings.rotation = as_vector(np.round(euler_from_rotation(rotation), 6) + 0.0)
    if settings.shape in ("BOX", "PLANE"):
        settings.size = as_vector(np.array(settings.size)[order] * lengths / stretch)
    else:
        settings.radius *= float(lengths[across].max() / stretch[across].max())
    if settings.shape in ("CAPSULE", "CYLINDER", "CONE"):
        settings.height *= float(lengths[along] / stretch[along])
    if settings.shape not in ("BOX", "SPHERE"):
        settings.axis = "XYZ"[along]
    return settings


def _carried_mass(settings: WithMass, change: Array, world: Array) -> WithMass:
    """A copy. As under an object's scale, the centre of mass moves with the geometry and the moments stay."""
    settings = dataclasses.replace(settings)
    if settings.center_of_mass is not None:
        settings.center_of_mass = as_vector(transform_points(change, settings.center_of_mass))
    turn = turn_of(change, world)
    has_axes = settings.inertia is not None or settings.principal_axes is not None
    if has_axes and np.abs(turn - np.eye(3)).max() > 1e-5:
        settings.principal_axes = euler_from_rotation(turn @ rotation_from_euler(settings.principal_axes or (0, 0, 0)))
    return settings


def _directed(linear: Array) -> tuple[Array, Array]:
    """The perpendicular unit axes that are nearest to a matrix's columns, mirrored if it is, and their lengths."""
    lengths = np.linalg.norm(linear, axis=0)
    return _polar(linear / lengths), lengths


def _polar(linear: Array) -> Array:
    left, _, right = np.linalg.svd(linear)
    return left @ right


def _least_turned(axes: Array, wanted: Array, pointed: int | None) -> Array:
    """The renaming that brings `axes` nearest to `wanted`. It must not reverse the axis that is `pointed`."""
    candidates = wanted.T @ axes @ _RENAMINGS
    allowed = np.linalg.det(candidates) > 0
    if pointed is not None:
        allowed &= _RENAMINGS[:, pointed].sum(1) > 0
    return _RENAMINGS[np.where(allowed, candidates.trace(axis1=1, axis2=2), -np.inf).argmax()]


def _rotation_towards(axes: Array, linear: Array) -> Array:
    """The rotation for which `_directed(linear @ rotation)` gives these axes. An uneven scale bends it away."""
    rotation = _polar(linear.T @ axes)
    for _ in range(200):
        previous, rotation = rotation, _polar(linear.T @ axes * np.linalg.norm(linear @ rotation, axis=0))
        if np.abs(rotation - previous).max() < 1e-9:
            break
    return rotation
