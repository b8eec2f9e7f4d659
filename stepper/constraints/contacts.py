"""A contact patch as seven rows: one along the normal at each of four points, and three of friction.

    separation ≥ 0,   |(friction force, twisting torque / radius)| ≤ μ Σ normal force.

The normal and the arms stay as detected for the whole step, and separations follow their rates: that is exact for
rolling, and what PhysX does. Friction acts at the centre of pressure. Its first row lies along the slip, so that
limits on single rows give a round friction cone.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...model.algebra import TINY, cross, dot, einsum, length, marked, perpendicular
from ...model.transforms import Array
from ..bodies import Bodies, Motion
from ..table import Table
from ..tolerances import LEAST_PIVOT, LEAST_SLIP, LINE_GAP
from .contact_patches import Patches, overlap_depths, overlap_rows
from .restitution import next_rebound, start_rebound
from .rows import FAR, NORMAL_ROWS, RIGID, SIDES, Rows, Substep, by_side, point_jacobian, rate_of

WARM_START_ACCELERATION = 100.0
"""m/s². A new patch's warm start is capped at its effective mass times this."""

NORMAL, FRICTION = slice(NORMAL_ROWS), slice(NORMAL_ROWS, None)


@dataclass(eq=False)
class ContactMemory(Table):
    """What each patch carries from one step to the next."""

    key: Array
    normal_force: Array
    """(4, k)."""
    friction_force: Array
    """(3, k) in world space, on the second body."""
    twist_torque: Array
    gripping: Array
    """Friction was below its limit."""
    rebound: Array
    """(4, k)."""
    colour: Array
    is_new: Array
    """It has not been solved yet, or has just been struck, so that its force is no guide."""

    @classmethod
    def blank(cls, key: Array) -> Self:
        k = len(key)
        four, three = np.zeros((NORMAL_ROWS, k), np.float32), np.zeros((3, k), np.float32)
        return cls(key, four, three, three[0].copy(), np.zeros(k, bool), four.copy(), np.full(k, -1), np.ones(k, bool))

    def warm_started(self, key: Array) -> "ContactMemory":
        """The warm start for the patches with these rising keys. A new patch starts with no force."""
        if not (len(key) or len(self.key)):
            return self
        if len(key) == len(self.key) and (key == self.key).all():
            return self.copy()
        if not len(self.key):
            return self.blank(key)
        found = self.take(np.searchsorted(self.key, key).clip(max=len(self.key) - 1))
        new = marked(found.key != key)
        found[..., new] = found.blank(key[new])
        return found


class ContactConstraints:
    """The patches of one group of bodies, over one step."""

    def __init__(
        self,
        patches: Patches,
        memory: ContactMemory,
        bodies: Bodies,
        belts: Array | None,
        bounce_threshold: float,
        step: float,
    ) -> None:
        """`belts` are the (6, n) surface velocities that only friction feels."""
        self.memory, self._belts = memory, None if belts is None else _belt_sides(belts, patches.bodies, bodies.dynamic)
        self._patches, self._step = patches, step
        self._bounce_threshold = bounce_threshold
        self._bouncy = bool(patches.surface.restitution.any())
        self.has_springs = bool(patches.surface.stiffness.any())
        self._surface_velocity = bodies.surface_velocity
        precision = patches.normal.dtype
        self._mass = 1 / (bodies.dynamic / bodies.mass).astype(precision).take(patches.bodies).sum(0)
        self._separation = patches.separation.copy()
        self._normal_jacobian = point_jacobian(patches.normal[None], patches.arms)
        self._any_tangent = perpendicular(patches.normal)
        memory.normal_force = np.multiply(memory.normal_force, patches.valid, dtype=precision)
        memory.friction_force = memory.friction_force.astype(precision, copy=False)
        memory.rebound = memory.rebound * patches.valid

        self._stiffness, self._damping, self._above, self._max_force = (
            np.full((NORMAL_ROWS + 3, len(memory.key)), value, precision) for value in (0, RIGID, 0, np.inf)
        )
        self._stiffness[NORMAL], self._damping[NORMAL] = patches.surface.stiffness, patches.surface.damping
        self._above[NORMAL] = FAR
        self._max_force[NORMAL][~patches.valid] = 0
        self._per_mass = None
        if patches.surface.per_mass.any():
            self._per_mass = patches.surface.per_mass & (np.arange(NORMAL_ROWS + 3) < NORMAL_ROWS)[:, None]

    def rows(self, substep: Substep) -> list[Rows]:
        patches, memory = self._patches, self.memory
        if substep.sweeps > 1:
            # Sweeps would take the rest of an impact's force for a load, and kick the bodies apart.
            kept = ~memory.is_new
            memory.normal_force, memory.friction_force = kept * memory.normal_force, kept * memory.friction_force
        velocity = by_side((substep.motion.velocity + self._surface_velocity).astype(self._mass.dtype), patches.bodies)
        normal_rate = rate_of(self._normal_jacobian, velocity)
        weight, centre, radius = self._centre_of_pressure(normal_rate, substep.duration)
        if self._belts is not None:
            velocity = velocity + self._belts.astype(velocity.dtype)

        # The slip has three parts: two along the surface, and radius × spin about the normal.
        sliding = velocity[:, :3] + cross(velocity[:, 3:], centre)
        sliding = sliding[1] - sliding[0]
        sliding -= patches.normal * dot(patches.normal, sliding)
        speed, spin = length(sliding), dot(patches.normal, velocity[1, 3:] - velocity[0, 3:])
        # While a patch mostly slides, its points resist spin half as much as they do when it only spins.
        radius = radius * np.sqrt(1 - 0.5 * speed**2 / (speed**2 + (radius * spin) ** 2 + LEAST_SLIP**2))
        spinning = radius * spin
        slip = np.hypot(speed, spinning)
        slipping = (slip > LEAST_SLIP) & ~memory.gripping

        # At rest, the first row lies along the force that friction has been holding.
        heading = np.where(slipping, sliding, memory.friction_force)
        heading -= patches.normal * dot(patches.normal, heading)
        size = length(heading)
        tangent = np.where(size > 1e-9, heading / (size + TINY), self._any_tangent)
        lean = np.arctan2(spinning, speed) * slipping
        cosine, sine = np.cos(lean), np.sin(lean)
        self._directions = np.array([cosine * tangent, cross(patches.normal, tangent), -sine * tangent])
        self._levers = radius * np.array([sine, np.zeros_like(sine), cosine])
        warm_start = dot(self._directions, memory.friction_force)
        warm_start += self._levers * (memory.twist_torque / (radius**2 + TINY))
        # Across the slip, Coulomb's force −μ N u / |u| is a damper.
        friction = np.where(slipping, patches.surface.dynamic_friction, patches.surface.static_friction)
        damping = self._damping.copy()
        damping[-2:] = np.where(slipping, friction * memory.normal_force.sum(0) / (slip + TINY) + 1e-20, RIGID)
        if substep.sweeps == 1 and len(self._lines):
            damping[-2:, self._pivot_lines(weight, speed, spin, warm_start)] = RIGID
        friction_jacobian = point_jacobian(self._directions, centre)
        friction_jacobian[:, :, 3:] += (self._levers[:, None] * patches.normal)[:, None] * SIDES

        below = np.zeros_like(damping)
        below[NORMAL] = -self._separation
        rows = Rows(
            patches.bodies,
            memory.colour,
            np.concatenate([self._normal_jacobian, friction_jacobian]),
            np.concatenate([normal_rate, rate_of(friction_jacobian, velocity)]),
            below,
            self._above,
            self._stiffness,
            damping,
            self._max_force,
            np.concatenate([memory.normal_force, warm_start]),
            per_mass=self._per_mass,
            friction=friction,
            push_out=patches.push_out,
            is_new=memory.is_new,
        )
        if self._bouncy:
            start_rebound(rows, memory.rebound)
        return [rows]

    @cached_property
    def _lines(self) -> Array:
        """The patches that touch at two points, such as that under a wheel."""
        return marked((self._patches.separation < LINE_GAP).sum(0) == 2)

    def _pivot_lines(self, weight: Array, speed: Array, spin: Array, warm_start: Array) -> Array:
        """Give each line that turns about a point of itself a row across it at either end. Returns those patches.

        Its ends rub in opposite directions, so any net force makes one of them grip: |force| + |torque| / radius ≤ μ N.
        That is why a cart's wheels steer it as if they stood on their outer edges.
        """
        patches, lines = self._patches, self._lines
        ends = (patches.separation.take(lines, 1) < LINE_GAP).T.nonzero()[1].reshape(-1, 2).T
        line = (patches.arms[ends[0], 0, :, lines] - patches.arms[ends[1], 0, :, lines]).T
        span = length(line)
        # The speed is that of the centre of pressure, which may be a whole span from the end that grips.
        turning = marked(speed.take(lines) + LEAST_PIVOT < 2 * span * np.abs(spin.take(lines)))
        lines, span = lines.take(turning), span.take(turning)
        if len(lines):
            along = line.take(turning, 1) / span
            # As in PhysX, each end has half of the friction, wherever the centre of pressure lies.
            across, reach = cross(patches.normal.take(lines, 1), along), span * weight[ends[::-1, turning], lines]
            self._directions[..., lines] = 0.5 * across, along, -0.5 * across
            self._levers[::2, lines], self._levers[1, lines] = 0.5 * reach, 0
            force, twist = self.memory.friction_force.take(lines, 1), self.memory.twist_torque.take(lines)
            warm_start[::2, lines] = 2 * (twist + SIDES[::-1, 0] * reach[::-1] * dot(across, force)) / span
            warm_start[1, lines] = dot(along, force)
        return lines

    def _centre_of_pressure(self, normal_rate: Array, duration: float) -> tuple[Array, Array, Array]:
        """Each point's share of the pressure, the (2, 3, k) arms to its centre, and the points' mean distance from it.

        A point weighs its last force, and the force that would stop it sinking in this substep.
        """
        arms = self._patches.arms
        depth = -self._separation - duration * normal_rate
        nearness = 1e-6 / (1 + 1e4 * (depth.max(0) - depth))
        weight = self.memory.normal_force + self._mass * (np.maximum(depth, 0) / duration**2 + nearness)
        weight /= weight.sum(0)
        centre = einsum("pk,psik->sik", weight, arms)
        return weight, centre, einsum("pk,pk->k", weight, length(arms[:, 0] - centre[0]))

    def store_forces(self, substep: Substep, solved: list[Rows]) -> None:
        (rows,), memory = solved, self.memory
        assert rows.friction is not None
        normal, friction = rows.force[NORMAL], rows.force[FRICTION]
        memory.gripping = np.abs(friction).max(0) < 0.97 * rows.friction * normal.sum(0)
        memory.is_new = np.zeros_like(memory.is_new)
        if substep.sweeps == 1:
            # The force of an impact is no guide to the next substep's, so the warm start at most doubles.
            # Within the solver's tolerance, the last force may have been below zero.
            most = 2 * np.maximum(memory.normal_force.sum(0), 0) + WARM_START_ACCELERATION * self._mass
            share = most / np.maximum(normal.sum(0), most)
            normal, friction, memory.is_new = share * normal, share * friction, share < 1
        memory.normal_force = normal
        memory.friction_force = einsum("rk,rik->ik", friction, self._directions)
        memory.twist_torque = dot(friction, self._levers)
        self._separation += substep.duration * rows.mean_rate[NORMAL]
        if self._bouncy:
            restitution = self._patches.surface.restitution
            memory.rebound = next_rebound(rows, substep, memory.rebound, restitution, self._bounce_threshold)

    def errors(self, motion: Motion, angles: bool) -> Array:
        return overlap_depths(self._patches, self._separation, self._step).max(0)

    def position_rows(self, motion: Motion, angles: bool) -> Rows:
        rows = overlap_rows(self._patches, self._normal_jacobian, self._separation, self.memory.colour, self._step)
        rows.force = self.memory.normal_force
        return rows

    def geometric_stiffness(self) -> None:
        return None


def _belt_sides(belts: Array, pairs: Array, dynamic: Array) -> Array:
    """(2, 6, k). In PhysX a dynamic body's surface runs backwards, except against an earlier dynamic body."""
    is_dynamic = dynamic.take(pairs)
    backwards = is_dynamic & ~(is_dynamic[::-1] & (pairs[::-1] < pairs))
    return by_side(belts, pairs) * np.where(backwards, -1, 1)[:, None]
