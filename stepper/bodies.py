"""The bodies and their motion as arrays. Index 0 is the static world, and `Asset.bodies[i]` is i + 1.

The stepper works in each body's principal frame: at its centre of mass, along its axes of inertia.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.algebra import (
    LAST,
    NEXT,
    TINY,
    cross,
    dot,
    length,
    multiply,
    rotate,
    rotation_of,
    split_poses,
    turn_between,
    turned,
    unrotate,
)
from ..model.asset import Asset, Body, Collider, Node
from ..model.mass import mass_properties
from ..model.settings import BodySettings
from ..model.transforms import Array, compose
from .table import Table, items_last
from .tolerances import SUNK_DEPTH, SUNK_SHARE


@dataclass(eq=False)
class Masses:
    mass: Array
    inertia: Array
    """(3, n) principal moments."""
    frames: Array
    """(n, 4, 4) each principal frame in its node's pose."""

    def __post_init__(self) -> None:
        self._node_offset, self._node_turn = split_poses(np.linalg.inv(self.frames))

    def node_poses(self, position: Array, orientation: Array) -> tuple[Array, Array]:
        """From the poses of the principal frames to those of the nodes."""
        return position + rotate(rotation_of(orientation), self._node_offset), multiply(orientation, self._node_turn)


@dataclass(eq=False)
class Bodies(Table):
    mass: Array
    inertia: Array
    dynamic: Array
    kinematic: Array
    gravity: Array
    """(3, n) zero on a locked axis, and for a body that ignores it."""
    free: Array
    """(6, n) 1 on each world axis that the body may move along or turn about, else 0."""
    damping: Array
    """(6, n) in 1/s."""
    max_speed: Array
    """(2, n) linear and angular."""
    push_out: Array
    gyroscopic: Array
    sleep_threshold: Array
    continuous: Array
    """Has either kind of CCD."""
    surface_velocity: Array
    """(6, n) what contacts feel of a conveyor: a kinematic body with an authored velocity."""
    belt: Array
    """(6, n) the velocity that friction feels of a body's surface, at the node's origin."""
    belt_is_local: Array
    """If so it is given in the principal frame, else in the world."""
    thrust: Array
    """(6, n) the constant force and torque."""
    thrust_is_local: Array
    thrust_is_acceleration: Array
    origin: Array
    """(3, n) the node's origin in the principal frame."""

    def size(self) -> Array:
        return 2 * np.sqrt(self.inertia.sum(0) / self.mass)

    def sunk_depth(self) -> Array:
        """Beyond which an overlap is a fault."""
        return np.where(self.dynamic, np.minimum(SUNK_SHARE * self.size(), SUNK_DEPTH), SUNK_DEPTH)


def read_masses(asset: Asset) -> Masses:
    compounds = asset.colliders_by_body()
    masses, moments, frames = [1.0], [np.ones(3)], [np.eye(4)]
    for body in asset.bodies:
        mass, principal, frame = principal_properties(body, compounds[body])
        masses.append(mass)
        moments.append(principal)
        frames.append(frame)
    return Masses(np.array(masses), items_last(moments, 3), np.array(frames))


def principal_properties(body: Body, colliders: list[Collider]) -> tuple[float, Array, Array]:
    """Its mass, its principal moments, and its principal frame in its node's pose."""
    properties = mass_properties(body, colliders)
    principal, axes = properties.principal()
    return properties.mass, np.maximum(principal, 1e-9 * principal.max()), compose(properties.center, axes)


def read_bodies(asset: Asset, masses: Masses, links: set[Body]) -> Bodies:
    """As in PhysX, the `links` of articulations have no locked axes."""
    bodies = [Body(Node("World"), BodySettings(kind="STATIC")), *asset.bodies]

    def column(value: Callable[[BodySettings], Any], *shape: int, dtype: type = float) -> Array:
        return items_last([value(body.settings) for body in bodies], *shape, dtype=dtype)

    dynamic = column(lambda each: each.kind == "DYNAMIC" and not each.disable_simulation, dtype=bool)
    kinematic = column(lambda each: each.kind == "KINEMATIC" and not each.disable_simulation, dtype=bool)
    free = (
        1 - column(lambda each: (*each.lock_position, *each.lock_rotation), 6) * [body not in links for body in bodies]
    ) * dynamic
    surface_velocity = np.zeros((6, len(bodies)))
    for index in np.flatnonzero(kinematic & ~column(lambda each: each.surface_velocity.enabled, dtype=bool)):
        surface_velocity[:, index] = np.concatenate(bodies[index].world_velocities())
    to_node = masses.frames[:, :3, :3].transpose(1, 2, 0)

    def in_own_frame(values: Array, is_local: Array) -> Array:
        return np.where(is_local, [unrotate(to_node, each) for each in values], values).reshape(6, -1)

    belt = column(lambda each: (*each.surface_velocity.linear, *each.surface_velocity.angular), 2, 3)
    belt *= column(lambda each: each.surface_velocity.enabled) * (dynamic | kinematic)
    thrust = column(lambda each: (*each.constant_force.force, *each.constant_force.torque), 2, 3)
    thrust *= column(lambda each: each.constant_force.enabled) * dynamic
    belt_is_local = column(lambda each: each.surface_velocity.local, dtype=bool)
    thrust_is_local = column(lambda each: each.constant_force.local, dtype=bool)
    return Bodies(
        mass=masses.mass,
        inertia=masses.inertia,
        dynamic=dynamic,
        kinematic=kinematic,
        gravity=np.array(asset.gravity, float)[:, None] * free[:3] * column(lambda each: not each.disable_gravity),
        free=free,
        damping=column(lambda each: (each.linear_damping, each.angular_damping), 2).repeat(3, 0).clip(0),
        max_speed=column(lambda each: (each.max_linear_velocity, each.max_angular_velocity), 2).clip(0),
        push_out=np.where(dynamic, column(lambda each: each.max_depenetration_velocity).clip(0), np.inf),
        gyroscopic=column(lambda each: each.gyroscopic, dtype=bool)
        & (np.ptp(masses.inertia, axis=0) > 1e-5 * masses.inertia.max(0)),
        sleep_threshold=column(lambda each: each.sleep_threshold),
        continuous=column(lambda each: each.speculative_ccd or (each.ccd and asset.settings.ccd), dtype=bool),
        surface_velocity=surface_velocity,
        belt=in_own_frame(belt, belt_is_local),
        belt_is_local=belt_is_local,
        thrust=in_own_frame(thrust, thrust_is_local),
        thrust_is_local=thrust_is_local,
        thrust_is_acceleration=column(lambda each: each.constant_force.mode == "ACCELERATION", dtype=bool),
        origin=-unrotate(to_node, masses.frames[:, :3, 3].T),
    )


@dataclass(eq=False)
class Motion(Table):
    """Of the principal frames, in world space."""

    position: Array
    orientation: Array
    velocity: Array
    """(6, n) linear, then angular."""

    def displace(self, displacement: Array) -> None:
        """Move by (6, n) translations and rotation vectors."""
        self.position = self.position + displacement[:3]
        self.orientation = turned(self.orientation, displacement[3:])

    def carry(self, bodies: Array, duration: float) -> None:
        """Move these at their velocities."""
        if len(bodies):
            carried = self.take(bodies)
            carried.displace(duration * carried.velocity)
            self[..., bodies] = carried

    def displacement_to(self, position: Array, orientation: Array) -> Array:
        return np.concatenate([position - self.position, turn_between(self.orientation, orientation)])


def precess(start: Array, bodies: Bodies, duration: float) -> Array:
    """Euler's equations for a spin in the principal frame, I₁ ω̇₁ = (I₂ − I₃) ω₂ ω₃ and so on, by the midpoint rule.

    The result is scaled back to the energy that it started with, so that no spin can make it unstable.
    """
    inertia, second, third = bodies.inertia, NEXT, LAST
    coupling = (inertia.take(second, 0) - inertia.take(third, 0)) / inertia * (duration * bodies.gyroscopic)
    middle = start + 0.5 * coupling * start.take(second, 0) * start.take(third, 0)
    end = start + coupling * middle.take(second, 0) * middle.take(third, 0)
    return end * np.sqrt(dot(start, inertia * start) / (dot(end, inertia * end) + TINY))


def belt_velocity(bodies: Bodies, rotation: Array) -> Array:
    """(6, n) the surface velocities in the world, at the centres of mass."""
    linear, spin = (
        np.where(bodies.belt_is_local, rotate(rotation, each), each) for each in bodies.belt.reshape(2, 3, -1)
    )
    return np.concatenate([linear - cross(spin, rotate(rotation, bodies.origin)), spin])


def thrust_acceleration(bodies: Bodies, rotation: Array) -> Array:
    """(6, n) what the constant forces give: linear in the world, and angular in the principal frame."""
    force, torque = (
        np.where(bodies.thrust_is_local, each, unrotate(rotation, each)) for each in bodies.thrust.reshape(2, 3, -1)
    )
    linear, angular = (np.where(bodies.thrust_is_acceleration, 1, each) for each in (bodies.mass, bodies.inertia))
    return np.concatenate([rotate(rotation, force) / linear, torque / angular])


def capped(velocity: Array, max_speed: Array) -> Array:
    parts = velocity.reshape(2, 3, -1)
    return (parts * np.minimum(1, max_speed / (length(parts) + TINY))[:, None]).reshape(6, -1)


def energy_per_mass(velocity: Array, rotation: Array, bodies: Bodies) -> Array:
    """½ (v² + ωᵀ I ω / m)."""
    spin = unrotate(rotation, velocity[3:])
    return 0.5 * (dot(velocity[:3], velocity[:3]) + dot(spin, bodies.inertia * spin) / bodies.mass)
