"""One Gauss-Seidel sweep over a block of rows: colour by colour, and within a pair of bodies row by row.

With y the rate that a row would have without its own impulse, and mass = 1 / (mobility + compliance):

    λ = mass · (clip(y, low, high) − y),   kept within the row's limit.

Rates and bounds are held multiplied by that mass, which saves a product in the inner loop.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...model.transforms import Array
from ..algebra import einsum, marked
from ..constraints.rows import NORMAL_ROWS, Rows
from .colouring import SHARED
from .response import Response, places

SURE_COLOURS = 6
"""These are never merged, so that a small wall in a large scene stays firm."""
SMALL_COLOURS = 0.05
"""As a share of the pairs."""

_ZERO = np.zeros((), np.float32)


class Sweep:
    """A block's rows and pairs in use, sorted by colour, in single precision."""

    def __init__(self, rows: Rows, response: Response) -> None:
        self.rows, in_use = rows, rows.max_force > 0
        pairs = marked(in_use.any(0))
        self._rows = slice(None) if rows.friction is not None else marked(in_use.any(1))
        self._pairs = pairs.take(np.argsort(rows.colour.take(pairs).astype(np.int8), kind="stable"))
        self._starts = np.searchsorted(rows.colour.take(self._pairs), np.arange(SHARED + 2)).tolist()
        # A batch costs as much for few pairs as for many, so the last colours join the shared one if they are small.
        last = next(start for start in self._starts[SURE_COLOURS:] if start >= (1 - SMALL_COLOURS) * len(pairs))
        self._starts[: SHARED + 1] = [min(start, last) for start in self._starts[: SHARED + 1]]
        self._in_use = in_use[self._rows].take(self._pairs, -1)

        columns = response.column.take(rows.bodies.take(self._pairs, 1))
        self.places = places(columns)
        self._reading = self.pushing = response.scale(rows.jacobian[self._rows].take(self._pairs, -1), columns)
        if rows.mass_scale is not None:
            self.pushing = self._reading * self.sorted_pairs(rows.mass_scale).reshape(12, -1)

        # In the shared colour, a body's mass is split among its pairs, so that together they cannot overshoot.
        yielding, shared = self.pushing, slice(self._starts[SHARED], None)
        self.crowding = np.ones(len(pairs), np.float32)
        """Among how many pairs the more split of the two bodies is shared."""
        if columns[:, shared].size:
            sharers = np.bincount(columns[:, shared].ravel(), minlength=response.size // 6)
            sharers[-1] = 1
            split, yielding = sharers.take(columns[:, shared]), yielding.copy()
            yielding[..., shared] *= split.repeat(6, 0)
            self.crowding[shared] = split.max(0)
        count = len(yielding)
        self._coupling = np.zeros((count, count, len(pairs)), np.float32)
        for row in range(count):
            einsum("rik,ik->rk", self._reading[row:], yielding[row], out=self._coupling[row:, row])
        self.mobility = einsum("rrk->rk", self._coupling).copy()

    def sorted_pairs(self, values: Array) -> Array:
        return values.take(self._pairs, -1).astype(np.float32, copy=False)

    def sorted(self, values: Array) -> Array:
        return self.sorted_pairs(values[self._rows])

    def unsorted(self, values: Array) -> Array:
        result = np.zeros(self.rows.rate.shape, np.float32)
        for row, part in zip(np.arange(len(result))[self._rows], values, strict=True):
            result[row][self._pairs] = part
        return result

    def prepare(self, compliance: Array, impulse: Array, max_impulse: Array) -> None:
        live = self._in_use & (self.mobility > 1e-20)
        self.mass = live / (self.mobility + compliance + np.float32(1e-30))
        count, pairs = self.mass.shape
        self.low, self.high = np.zeros_like(self.mass), np.zeros_like(self.mass)

        # mass · y = matrix · (z, λ), leaving out the impulses of this row and those before it.
        self.matrix = np.empty((count, 12 + count, pairs), np.float32)
        np.multiply(self._reading, self.mass[:, None], out=self.matrix[:, :12])
        np.multiply(self._coupling, -self.mass[:, None], out=self.matrix[:, 12:])
        self.vector = np.empty((12 + count, pairs), np.float32)
        self.impulse = self.vector[12:]
        np.multiply(impulse, live, out=self.impulse)

        friction = None if self.rows.friction is None else self.sorted_pairs(self.rows.friction)
        limited = (np.isfinite(max_impulse) & live).any(1)
        limits = [limit if needed else None for limit, needed in zip(max_impulse, limited, strict=True)]
        self._batches = [
            _Batch(self, slice(start, stop), colour == SHARED, friction, limits)
            for colour, (start, stop) in enumerate(pairwise(self._starts))
            if stop > start
        ]

    def push(self, size: int) -> Array:
        """Gᵀ λ."""
        return np.bincount(self.places.ravel(), einsum("rik,rk->ik", self.pushing, self.impulse).ravel(), size)

    def rates(self, z: Array, rows: slice) -> Array:
        """mass · G z."""
        return einsum("rik,ik->rk", self.matrix[rows, :12], z.take(self.places, mode="wrap"))

    def run(self, z: Array) -> None:
        for batch in self._batches:
            batch.run(z)


class _Batch:
    """One colour. Views are cut once, since cutting one costs as much as using it."""

    def __init__(
        self, sweep: Sweep, own: slice, shared: bool, friction: Array | None, limits: list[Array | None]
    ) -> None:
        self._shared = shared
        self._places = np.ascontiguousarray(sweep.places[:, own])
        self._matrix, self._pushing = sweep.matrix[..., own], sweep.pushing[..., own]
        self._vector, self._low = sweep.vector[:, own], sweep.low[:, own]
        self._z, self._impulse = self._vector[:12], self._vector[12:]
        self._rate, self._new = np.empty_like(self._impulse), np.empty_like(self._impulse)
        self._friction = None if friction is None else friction[own]
        self._pressing = self._new[:NORMAL_ROWS]
        self._rows = [
            _Row(
                self._rate[row],
                self._new[row],
                self._low[row],
                sweep.high[row, own],
                None if limit is None else limit[own],
                self._rate[row + 1 :] if row + 1 < len(limits) else None,
                np.ascontiguousarray(self._matrix[row + 1 :, 12 + row]),
            )
            for row, limit in enumerate(limits)
        ]

    def run(self, z: Array) -> None:
        self._z[...] = gathered = z.take(self._places, mode="wrap")
        einsum("rik,ik->rk", self._matrix, self._vector, out=self._rate)
        if self._friction is None:
            self._solve_ranges()
        else:
            self._solve_contacts(self._friction)
        change = einsum("rik,rk->ik", self._pushing, self._new - self._impulse)
        self._impulse[...] = self._new
        if self._shared:
            np.add.at(z, self._places.ravel(), change.ravel())
        else:
            z[self._places] = np.add(gathered, change, out=change)

    def _solve_ranges(self) -> None:
        for rate, new, low, high, limit, later, coupling in self._rows:
            np.subtract(np.minimum(np.maximum(rate, low), high), rate, new)
            if limit is not None:
                np.maximum(np.minimum(new, limit), -limit, out=new)
            if later is not None:
                later -= coupling * new

    def _solve_contacts(self, friction: Array) -> None:
        """No row of a contact has two bounds, so the work is done on the shortfall, low − y."""
        np.subtract(self._low, self._rate, self._rate)
        for shortfall, new, _, _, _, later, coupling in self._rows[:NORMAL_ROWS]:
            later += coupling * np.maximum(shortfall, _ZERO, out=new)
        most = friction * np.add.reduce(self._pressing)
        least = -most
        for shortfall, new, _, _, _, later, coupling in self._rows[NORMAL_ROWS:]:
            np.maximum(np.minimum(shortfall, most), least, out=new)
            if later is not None:
                later += coupling * new


class _Row(NamedTuple):
    rate: Array
    new_impulse: Array
    low: Array
    high: Array
    limit: Array | None
    later_rates: Any
    """Those of the rows that follow; None in the last."""
    coupling: Array
    """−mass · how much each of those changes for a unit of this row's impulse."""
