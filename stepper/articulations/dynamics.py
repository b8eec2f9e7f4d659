"""The equations of motion of some trees of bodies, in joint coordinates.

With u the speeds of the degrees of freedom and J what they give each body, a substep of length h solves

    M Δu = h Jᵀ (applied forces − inertial forces) + rowsᵀ λ,   M = Jᵀ (bodies' inertia) J + armature = L Lᵀ.

In z = Lᵀ Δu that is the problem of `solvers.newton`, so loops, contacts and drags are the rows that they are elsewhere.
"""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import TINY, einsum, length
from ...model.transforms import Array
from ..bodies import Bodies, thrust_acceleration
from ..constraints.rows import Rows
from .linkage import Linkage
from .spatial import apply, cross_twists, position_in, rotation_in, velocity_products


@dataclass(eq=False)
class Linearisation:
    transforms: Array
    twists: Array
    jacobian: Array
    """As `Linkage.jacobian` gives them."""
    momentum: Array
    """The Jacobian times the bodies' inertia."""
    response: Array
    """L⁻ᵀ, which takes z to Δu."""
    added_inertia: Array | None


class TreeDynamics:
    def __init__(self, linkage: Linkage, bodies: Bodies, armature: Array) -> None:
        """`bodies` are the members."""
        self._linkage, self._bodies, self._armature = linkage, bodies, np.diag(armature)
        self.inertia = np.concatenate([np.tile(bodies.mass, (3, 1)), bodies.inertia]).T.copy()
        """(n, 6)."""
        self._gravity, self._damping = bodies.gravity.T[:, :, None].copy(), bodies.damping.T.copy()
        moments = bodies.inertia.T
        self._gyroscopic = np.zeros_like(self.inertia)
        self._gyroscopic[:, 3:] = (np.roll(moments, 1, 1) - np.roll(moments, -1, 1)) / moments
        self._gyroscopic *= bodies.gyroscopic[:, None]
        self._slowest_cap = np.repeat(bodies.max_speed.T, 3, 1) / np.sqrt(3)
        self._has_thrust = bool(bodies.thrust.any())
        self._mobility = np.concatenate([1 / self.inertia, np.zeros((1, 6))]).T.copy()

    def linearise(self, transforms: Array, least_inertia: Array | None = None) -> Linearisation:
        """`least_inertia` is (n, 3), for the mass matrix alone.

        With h² k there, and k the torque per radian with which tension turns a link back, that torque is implicit. A
        light link between heavy loads would otherwise flutter at √(k / inertia), faster than a substep can follow.
        """
        twists, jacobian = self._linkage.jacobian(transforms)
        momentum = weighted = jacobian * self.inertia.reshape(-1, 1)
        added = None
        if least_inertia is not None and (lacking := least_inertia - self.inertia[:, 3:]).max() > 0:
            added = np.concatenate([np.zeros_like(lacking), np.maximum(lacking, 0)], 1)
            weighted = momentum + jacobian * added.reshape(-1, 1)
        factor = np.linalg.cholesky(jacobian.T.dot(weighted) + self._armature)
        return Linearisation(transforms, twists, jacobian, momentum, np.linalg.inv(factor).T, added)

    def pulls(self, linear: Linearisation, net_force: Array) -> Array:
        """The force in each member's joint, if only the joints give the members these (n, 6) in their own frames."""
        force = net_force[:, None, :3] @ linear.transforms[: len(net_force), :3, :3]
        return length(force[:, 0].T.dot(self._linkage.below))

    def accelerations(self, linear: Linearisation, speed: Array, duration: float) -> tuple[Array, Array]:
        """(n, 6) in each body's frame: its acceleration at steady joint speeds, and that less its own if loose."""
        linkage, own = self._linkage, linear.transforms[: len(self.inertia)]
        twists = linear.twists * speed[:, None]
        turning = cross_twists(linkage.moved_by.dot(twists).take(linkage.carrier, 0), twists)
        velocity = linear.jacobian.dot(speed).reshape(-1, 6)
        centripetal, spin_products = velocity_products(velocity)
        curving = apply(own, linkage.moved_by[: len(own)].dot(turning)) + centripetal

        kept = np.exp(-duration * self._damping)
        if np.count_nonzero(np.abs(velocity) > self._slowest_cap):
            capped = self._bodies.max_speed / (length(velocity.T.reshape(2, 3, -1)) + TINY)
            kept = np.minimum(kept, capped.T.repeat(3, 1))
        forced = curving + self._gyroscopic * spin_products + (1 - kept) / duration * velocity
        if linear.added_inertia is not None:
            forced += linear.added_inertia / (duration * self.inertia) * velocity
        forced -= (own[:, :, :3] @ self._gravity)[:, :, 0]
        if self._has_thrust:
            thrust = thrust_acceleration(self._bodies, own[:, :3, :3].T).T
            forced -= np.concatenate([apply(own[:, :3, :3], thrust[:, :3]), thrust[:, 3:]], 1)
        return curving, forced

    def affordable(
        self, before: Linearisation, speed: Array, work: float, transforms: Array, new_speed: Array
    ) -> float:
        """The share of their new speeds that the joints may keep, so that a substep adds no energy but the rows' work.

        Inertial forces do no work, but taken explicitly they can add any amount, as when a weighted chain snaps taut.
        """

        def kinetic(jacobian: Array, speed: Array) -> float:
            return 0.5 * (self.inertia.ravel().dot(jacobian.dot(speed) ** 2) + speed.dot(self._armature).dot(speed))

        n, bodies = len(self.inertia), self._bodies
        acceleration = bodies.gravity + thrust_acceleration(bodies, transforms[:n, :3, :3].T)[:3]
        travel = position_in(transforms[:n]) - position_in(before.transforms[:n])
        allowed = kinetic(before.jacobian, speed) + work + (bodies.mass * acceleration * travel.T).sum()
        return float(
            np.sqrt(np.clip(allowed / (kinetic(self._linkage.jacobian(transforms)[1], new_speed) + TINY), 0, 1))
        )

    def in_world(self, linear: Linearisation) -> Array:
        """(n + 1, 6, d) the Jacobian along the world's axes, and then zero for every other body."""
        n, size = len(self.inertia), self._linkage.size
        jacobian = np.zeros((n + 1, 2, 3, size))
        np.matmul(rotation_in(linear.transforms[:n])[:, None], linear.jacobian.reshape(n, 2, 3, size), jacobian[:n])
        return jacobian.reshape(n + 1, 6, size)

    def reduced(self, rows: Rows, in_world: Array) -> tuple[Array, Array, Array]:
        """Rows between bodies as (r k, d) rows on joint speeds, and likewise for their impulses.

        The last is about the inverse effective mass that each would have if its bodies were loose.
        """
        columns, (r, k) = self._linkage.column.take(rows.bodies), rows.rate.shape
        pairs = in_world.take(columns.T, 0).reshape(k, 12, -1)

        def reduce(jacobian: Array) -> Array:
            return (jacobian.reshape(r, 12, k).transpose(2, 0, 1) @ pairs).swapaxes(0, 1).reshape(r * k, -1)

        reading = reduce(rows.jacobian)
        loose = einsum("rsik,isk->rk", rows.jacobian * rows.jacobian, self._mobility.take(columns, 1)).ravel()
        return reading, reading if rows.mass_scale is None else reduce(rows.jacobian * rows.mass_scale), loose
