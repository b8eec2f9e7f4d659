"""All rows of a substep, or of a projection, as one dense problem in joint coordinates."""

from collections.abc import Sequence

import numpy as np

from ...model.algebra import einsum, marked
from ...model.transforms import Array
from ..constraints.rows import Rows
from ..solvers.newton import MAX_ITERATIONS, Problem, solve_problem
from ..solvers.terms import PROJECTION_TIME, Terms, position_bounds, problem_terms, rate_bounds, spread, table_of
from ..tolerances import IMMOVABLE
from .dynamics import Linearisation, TreeDynamics
from .joint_rows import JointRows


class System:
    """The joints' own rows come first, and then those of the blocks."""

    def __init__(
        self,
        dynamics: TreeDynamics,
        linear: Linearisation,
        own: JointRows,
        terms: Terms,
        blocks: Sequence[Rows],
        mass_ratio: float,
    ) -> None:
        reading, pushing, least = own.jacobian, own.impulse_jacobian(linear.twists, linear.transforms), 0
        if blocks:
            in_world = dynamics.in_world(linear)
            parts = [(reading, pushing, np.zeros(own.count)), *(dynamics.reduced(rows, in_world) for rows in blocks)]
            readings, pushings, loose = zip(*parts, strict=True)
            reading, least = np.concatenate(readings), IMMOVABLE * np.concatenate(loose)
            pushing = reading if all(part[0] is part[1] for part in parts) else np.concatenate(pushings)
            terms = Terms(np.concatenate([terms.table, *map(table_of, blocks)], 1))
        self._own, self._blocks, self._terms, self._mass_ratio = own, blocks, terms, mass_ratio
        self._jacobian = reading.dot(linear.response)
        self._impulse_jacobian = self._jacobian if pushing is reading else pushing.dot(linear.response)
        self._mobility = einsum("ri,ri->r", self._jacobian, self._impulse_jacobian)
        self._kept = marked((terms.max_force > 0) & (self._mobility > least))

    def step(self, kick: Array, duration: float, share: float) -> tuple[Array, Array]:
        """z after a substep in which forces act for this share of it, and each row's force."""
        if share != 1:
            self._terms.weaken(share)
        z, force = self._step(kick, duration)
        if self._own.has_motors and self._own.keep_to_envelope(
            self._terms, force / share, self._jacobian.dot(z), share
        ):
            z, force = self._step(kick, duration)
        return z, force / share

    def store(self, z: Array, force: Array) -> None:
        """Leave a step's solution in the rows."""
        count = self._own.count
        self._own.store_forces(force[:count])
        if self._blocks:
            forces, changes = (spread(each[count:], self._blocks) for each in (force, self._jacobian.dot(z)))
            for rows, own_force, change in zip(self._blocks, forces, changes, strict=True):
                rows.force = rows.mean_force = own_force
                rows.mean_rate = rows.rate + change

    def _step(self, kick: Array, duration: float) -> tuple[Array, Array]:
        terms, mobility = Terms(self._terms.table.take(self._kept, 1)), self._mobility.take(self._kept)
        # A damper acts on the rate θ u₁ + (1 − θ) u₀ with which a free row decays exactly as it should: the mean for a
        # weak one, and the last for a strong one. With its spring at the same moment, the substep is second order.
        strength = duration * terms.damping * np.where(terms.per_mass, 1, mobility) + 0.012
        weight = -1 / np.expm1(-strength) - 1 / strength
        terms.damping *= weight
        terms.target[:] = terms.rate + (terms.target - terms.rate) / weight
        return self._solve(terms, mobility, rate_bounds(terms, mobility, duration, weight - 0.5), kick, duration)

    def project(self) -> Array:
        """The least z, now a displacement, that brings the rows within their bounds."""
        terms, mobility = Terms(self._terms.table.take(self._kept, 1)), self._mobility.take(self._kept)
        still = np.zeros(self._jacobian.shape[1])
        return (
            PROJECTION_TIME * self._solve(terms, mobility, position_bounds(terms, mobility), still, PROJECTION_TIME)[0]
        )

    def _solve(
        self, terms: Terms, mobility: Array, bounds: tuple[Array, Array, Array], kick: Array, duration: float
    ) -> tuple[Array, Array]:
        force = np.zeros(len(self._mobility))
        if not len(mobility):
            return kick, force
        reading = self._jacobian.take(self._kept, 0)
        pushing = reading if self._impulse_jacobian is self._jacobian else self._impulse_jacobian.take(self._kept, 0)
        problem = Problem(reading, pushing, *problem_terms(terms, mobility, bounds, duration, self._mass_ratio))
        # Giving up costs an articulation its friction and mimics, so it tries for longer.
        z, impulse = solve_problem(problem, kick, duration * terms.force, 2 * MAX_ITERATIONS)
        force[self._kept] = impulse / duration
        return z, force
