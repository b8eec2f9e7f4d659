"""The direct solver: one implicit step of all rows at once, exact at any mass ratio, for a few bodies.

Hard rows only keep an error from growing. Taking it back is left to `project`, which adds no velocity.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...model.algebra import einsum, marked
from ...model.transforms import Array
from ..constraints.rows import Rows
from ..tolerances import JOINT_REGULARISATION
from .newton import NotConvergedError, Problem, solve_problem
from .response import Response, places
from .terms import PROJECTION_TIME, Terms, position_bounds, problem_terms, rate_bounds, spread, table_of


@dataclass(eq=False)
class DirectSolver:
    bins: list[int]
    """The columns at which independent sets of bodies start, and the number of columns."""
    mass_ratio: float
    sweeps: int = 1
    precision: type = np.float64
    exact_joints: bool = True

    def solve(self, blocks: list[Rows], response: Response, kick: Array, duration: float) -> tuple[Array, Array]:
        if not blocks:
            return kick, kick
        if rows := self._lone_locks(blocks):
            z, impulse, change = solve_locks(rows, response, -rows.rate, kick, JOINT_REGULARISATION)
            rows.force = rows.mean_force = impulse / duration
            rows.mean_rate = rows.rate + change
            return z, z
        flat = _FlatRows(blocks, response)
        bounds = rate_bounds(flat.terms, flat.inverse_effective_mass, duration)
        z, impulse = self._solve(flat, bounds, duration, kick)
        forces, changes = flat.spread(impulse / duration), flat.spread(flat.rates(z))
        for rows, force, change in zip(blocks, forces, changes, strict=True):
            rows.force = rows.mean_force = force
            rows.mean_rate = rows.rate + change
        return z, z

    def project(self, blocks: list[Rows], response: Response) -> Array:
        if rows := self._lone_locks(blocks):
            return solve_locks(rows, response, rows.below, np.zeros(response.size), JOINT_REGULARISATION)[0]
        flat = _FlatRows(blocks, response)
        bounds = position_bounds(flat.terms, flat.inverse_effective_mass)
        return PROJECTION_TIME * self._solve(flat, bounds, PROJECTION_TIME, np.zeros(response.size))[0]

    def _lone_locks(self, blocks: list[Rows]) -> Rows | None:
        """The block, if it is the only one and `solve_locks` can take it."""
        is_one_system = len(blocks) == 1 and len(self.bins) == 2
        return blocks[0] if is_one_system and blocks[0].only_locks and blocks[0].mass_scale is None else None

    def _solve(
        self, flat: "_FlatRows", bounds: tuple[Array, Array, Array], duration: float, kick: Array
    ) -> tuple[Array, Array]:
        z, impulse = kick.copy(), duration * flat.terms.force
        terms = problem_terms(flat.terms, flat.inverse_effective_mass, bounds, duration, self.mass_ratio)
        failed: list[int] = []
        for own, inside in self._split(flat):
            problem = Problem(*flat.dense(inside, own), *(each[inside] for each in terms))
            try:
                z[own], impulse[inside] = solve_problem(problem, kick[own], impulse[inside])
            except NotConvergedError:
                failed += range(own.start // 6, own.stop // 6)
        if failed:
            raise NotConvergedError(failed)
        return z, impulse

    def _split(self, flat: "_FlatRows") -> list[tuple[slice, Array | slice]]:
        """For each bin that has rows: its part of z, and those rows."""
        parts = [slice(6 * start, 6 * stop) for start, stop in pairwise(self.bins)]
        if len(parts) == 1 and len(flat.inverse_effective_mass):
            return [(parts[0], slice(None))]
        first_place = np.minimum(flat.places[:, 0], flat.places[:, 6])
        inside = [marked((first_place >= own.start) & (first_place < own.stop)) for own in parts]
        return [(own, rows) for own, rows in zip(parts, inside, strict=True) if len(rows)]


class _FlatRows:
    """The rows in use of several blocks, as one list."""

    def __init__(self, blocks: list[Rows], response: Response) -> None:
        self._blocks = blocks
        jacobian, where = [], []
        for rows in blocks:
            columns = response.column.take(rows.bodies)
            jacobian.append(response.scale(rows.jacobian, columns).swapaxes(1, 2).reshape(-1, 12))
            where += [places(columns).T] * len(rows.jacobian)
        jacobian = impulse_jacobian = np.concatenate(jacobian)
        if any(rows.mass_scale is not None for rows in blocks):
            impulse_jacobian = jacobian * np.concatenate([_mass_scales(rows) for rows in blocks])
        terms = np.concatenate([table_of(rows) for rows in blocks], 1)
        inverse_effective_mass = einsum("ri,ri->r", jacobian, impulse_jacobian)
        self._count = len(inverse_effective_mass)
        self._kept = kept = ((terms[0] > 0) & (inverse_effective_mass > 1e-20)).nonzero()[0]
        self._jacobian = jacobian.take(kept, 0)
        self._impulse_jacobian = self._jacobian if impulse_jacobian is jacobian else impulse_jacobian.take(kept, 0)
        self.places, self.inverse_effective_mass = (
            np.concatenate(where).take(kept, 0),
            inverse_effective_mass.take(kept),
        )
        self.terms = Terms(terms.take(kept, 1))

    def dense(self, which: Array | slice, unknowns: slice) -> tuple[Array, Array]:
        """Some rows as matrices over a part of z: the one that reads rates, and the one that applies impulses."""
        size, own = unknowns.stop - unknowns.start, self.places[which] - unknowns.start
        index = np.minimum(own, size) + np.arange(0, (size + 1) * len(own), size + 1)[:, None]

        def matrix(entries: Array) -> Array:
            result = np.zeros(len(own) * (size + 1))
            result[index] = entries[which]
            return result.reshape(len(own), -1)[:, :size]

        jacobian = matrix(self._jacobian)
        return jacobian, jacobian if self._impulse_jacobian is self._jacobian else matrix(self._impulse_jacobian)

    def rates(self, z: Array) -> Array:
        return einsum("ri,ri->r", self._jacobian, z.take(self.places))

    def spread(self, values: Array) -> list[Array]:
        """Back into the blocks' shapes, with zero in the rows left out."""
        full = np.zeros(self._count)
        full[self._kept] = values
        return spread(full, self._blocks)


def _mass_scales(rows: Rows) -> Array:
    """(r · k, 12)."""
    scale = np.ones((12, rows.rate.shape[1])) if rows.mass_scale is None else rows.mass_scale.reshape(12, -1)
    return np.tile(scale.T, (len(rows.rate), 1))


def solve_locks(
    rows: Rows, response: Response, wanted: Array, kick: Array, regularisation: float
) -> tuple[Array, Array, Array]:
    """z, the rows' impulses, and the changes of their rates, where every row is a lock, as in a free-hanging chain.

    No row can become inactive, so there is one linear system and nothing to search for:

        (G Gᵀ + regularisation) λ = wanted − G kick,   z = kick + Gᵀ λ
    """
    (count, pairs), size = wanted.shape, response.size
    columns = response.column.take(rows.bodies)
    scaled = response.scale(rows.jacobian, columns)
    matrix = np.zeros((count, pairs * size))
    matrix[:, places(columns) + np.arange(0, pairs * size, size)] = scaled
    matrix = matrix.reshape(-1, size)

    kept = marked(((rows.max_force > 0) & (einsum("rik,rik->rk", scaled, scaled) > 1e-20)).ravel())
    held = matrix if len(kept) == len(matrix) else matrix.take(kept, 0)
    system = held @ held.T
    system.ravel()[:: len(kept) + 1] *= 1 + regularisation
    impulse = np.zeros(len(matrix))
    impulse[kept] = np.linalg.solve(system, wanted.take(kept) - held @ kick)
    z = kick + impulse @ matrix
    return z, impulse.reshape(count, pairs), (matrix @ z).reshape(count, pairs)
