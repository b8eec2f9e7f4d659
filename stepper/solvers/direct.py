"""The direct solver: one implicit step of all rows at once, exact at any mass ratio, for a few bodies.

Hard rows only keep an error from growing. Taking it back is left to `project`, which adds no velocity.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...model.transforms import Array
from ..constraints.rows import NORMAL_ROWS, Rows
from .newton import Problem, solve_problem
from .response import Response, places

JOINT_GIVE = 1e-6
"""Compliance added to each row as a share of its mobility, so that redundant rows share their load evenly."""
CONTACT_GIVE = 5e-4
"""More for contacts, which then take fewer rounds. It acts on the change of a force only, so nothing creeps."""
EASY_MASS_RATIO = 10
"""Beyond this, contacts give less in proportion, since it is the light body that sets a row's mobility."""
PROJECTION_TIME = 0.02
"""s. Errors of position are solved for as rates over this time, so that the same tolerance suits both."""


@dataclass(eq=False)
class DirectSolver:
    bins: list[int]
    """The columns at which independent sets of bodies start, and the number of columns."""
    mass_ratio: float
    sweeps: int = 1
    precision: type = np.float64

    def solve(self, blocks: list[Rows], response: Response, kick: Array, duration: float) -> tuple[Array, Array]:
        if not blocks:
            return kick, kick
        flat = _FlatRows(blocks, response)
        below, above, target, stiffness, damping, per_mass = map(
            flat.values, ("below", "above", "target", "stiffness", "damping", "per_mass")
        )
        mass = np.where(per_mass, 1 / flat.mobility, 1)
        # A spring is taken at x + θ h u. Only a stiff one needs θ = 1 to be stable, and θ = 0 loses no energy.
        ahead = duration * np.minimum(duration**2 * stiffness * mass * flat.mobility + 1e-3, 1)
        resistance = ahead * stiffness + damping
        gain, compliance = stiffness / resistance, 1 / (duration * mass * resistance)
        # Inside its bounds, a row may go as far as the bound in this substep.
        reach = np.where(below == above, gain, 1 / duration)
        aim = (1 - gain * ahead) * target - flat.values("rate")
        low, high = np.where(below > 0, gain, reach) * below + aim, np.where(above < 0, gain, reach) * above + aim
        low, high = np.where(above < 0, np.minimum(low, high), low), np.where(below > 0, np.maximum(low, high), high)

        z, impulse = self._solve(flat, low, high, compliance, duration, kick)
        forces, changes = flat.spread(impulse / duration), flat.spread(flat.rates(z))
        for rows, force, change in zip(blocks, forces, changes, strict=True):
            rows.force = rows.mean_force = force
            rows.mean_rate = rows.rate + change
        return z, z

    def project(self, blocks: list[Rows], response: Response) -> Array:
        flat = _FlatRows(blocks, response)
        low, high = flat.values("below") / PROJECTION_TIME, flat.values("above") / PROJECTION_TIME
        # Of the last forces only the pattern is wanted, hence the vanishing duration.
        return PROJECTION_TIME * self._solve(flat, low, high, 0 * low, 1e-30, np.zeros(response.size))[0]

    def _solve(
        self, flat: "_FlatRows", low: Array, high: Array, compliance: Array, duration: float, kick: Array
    ) -> tuple[Array, Array]:
        z, impulse = kick.copy(), duration * flat.values("force")
        max_impulse = duration * flat.values("max_force")
        patch, friction, pressing = flat.contact_terms()
        contact = (friction >= 0) | (pressing > 0)
        give = flat.mobility * np.where(contact, CONTACT_GIVE * min(1, EASY_MASS_RATIO / self.mass_ratio), JOINT_GIVE)
        carried = give * impulse * contact
        low, high, softness = low + carried, high + carried, compliance + give
        first_place = flat.places.min(1)
        for start, stop in pairwise(self.bins):
            own = slice(6 * start, 6 * stop)
            inside = np.flatnonzero((first_place >= own.start) & (first_place < own.stop))
            if len(inside):
                terms = (low, high, softness, flat.mobility, max_impulse, patch, friction, pressing)
                problem = Problem(*flat.dense(inside, own), *(each[inside] for each in terms))
                z[own], impulse[inside] = solve_problem(problem, kick[own], impulse[inside])
        return z, impulse


class _FlatRows:
    """The rows in use of several blocks, as one list."""

    def __init__(self, blocks: list[Rows], response: Response) -> None:
        self._blocks = blocks
        reading, pushing, where = [], [], []
        for rows in blocks:
            columns = response.column.take(rows.bodies)
            scaled = response.scale(rows.jacobian, columns).swapaxes(1, 2)
            reading.append(scaled.reshape(-1, 12))
            factor = rows.mass_scale
            pushing.append(reading[-1] if factor is None else (scaled * factor.reshape(12, -1).T).reshape(-1, 12))
            where += [places(columns).T] * len(scaled)
        self._symmetric = all(rows.mass_scale is None for rows in blocks)
        all_reading, all_pushing = np.concatenate(reading), np.concatenate(pushing)
        mobility = np.einsum("ri,ri->r", all_reading, all_pushing)
        self._count = len(mobility)
        self._kept = kept = np.flatnonzero(
            (np.concatenate([rows.max_force for rows in blocks], None) > 0) & (mobility > 1e-20)
        )
        self._reading, self._pushing = all_reading.take(kept, 0), all_pushing.take(kept, 0)
        self.places, self.mobility = np.concatenate(where).take(kept, 0), mobility.take(kept)

    def values(self, name: str) -> Array:
        """A field of `Rows`; zero where a block leaves it out."""
        parts = [getattr(rows, name) for rows in self._blocks]
        if all(part is None for part in parts):
            return np.zeros(len(self._kept))
        parts = [
            np.zeros(rows.rate.size) if part is None else part for rows, part in zip(self._blocks, parts, strict=True)
        ]
        return np.concatenate(parts, None).take(self._kept)

    def contact_terms(self) -> tuple[Array, Array, Array]:
        """Each row's contact patch, its coefficient if it is a friction row (else −1), and whether it is a normal row."""
        patch, friction, pressing = np.zeros(self._count, int), np.full(self._count, -1.0), np.zeros(self._count)
        start = 0
        for rows in self._blocks:
            shape, stop = rows.rate.shape, start + rows.rate.size
            if rows.push_out is not None:
                patch[start:stop].reshape(shape)[:] = np.arange(1, shape[1] + 1)
                pressing[start:stop].reshape(shape)[:NORMAL_ROWS] = 1
            if rows.friction is not None:
                friction[start:stop].reshape(shape)[NORMAL_ROWS:] = rows.friction
            start = stop
        return patch.take(self._kept), friction.take(self._kept), pressing.take(self._kept)

    def dense(self, which: Array, unknowns: slice) -> tuple[Array, Array]:
        """Some rows as matrices over a part of z: the one that reads rates, and the one that applies impulses."""
        size = unknowns.stop - unknowns.start
        index = (
            np.minimum(self.places.take(which, 0) - unknowns.start, size) + (size + 1) * np.arange(len(which))[:, None]
        )

        def matrix(entries: Array) -> Array:
            result = np.zeros((len(which), size + 1))
            result.put(index, entries.take(which, 0))
            return result[:, :size]

        reading = matrix(self._reading)
        return reading, reading if self._symmetric else matrix(self._pushing)

    def rates(self, z: Array) -> Array:
        return np.einsum("ri,ri->r", self._reading, z.take(self.places))

    def spread(self, values: Array) -> list[Array]:
        """Back into the blocks' shapes, with zero in the rows left out."""
        full, start, blocks = np.zeros(self._count), 0, []
        full[self._kept] = values
        for rows in self._blocks:
            blocks.append(full[start : start + rows.rate.size].reshape(rows.rate.shape))
            start += rows.rate.size
        return blocks
