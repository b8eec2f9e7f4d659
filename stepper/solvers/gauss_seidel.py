"""One Gauss-Seidel sweep over a block of rows, colour by colour.

With y the rate that a row would have without its own impulse, and the effective mass m = 1 / (G Gᵀ + compliance):

    λ = m · (clip(y, low, high) − y),   kept within the row's limit.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from ...model.algebra import einsum, marked
from ...model.transforms import Array
from ..constraints.rows import NORMAL_ROWS, Rows
from .colour_batch import BatchTerms, ColourBatch, FrictionBatch, PointBatch, RangeBatch
from .colouring import SHARED
from .response import Response, places

SURE_COLOURS = 6
"""These are never merged, so that a small wall in a large scene stays firm."""
SMALL_COLOURS = 0.05
"""As a share of the pairs."""


class Sweep(ABC):
    """A block's rows and pairs in use, sorted by colour, in single precision."""

    def __init__(self, rows: Rows, response: Response) -> None:
        self.rows, in_use = rows, rows.max_force > 0
        pairs, used_rows = marked(np.any(in_use, 0)), marked(np.any(in_use, 1))
        self._rows = slice(None) if rows.friction is not None or len(used_rows) == len(in_use) else used_rows
        self._pairs = pairs.take(rows.colour.take(pairs).astype(np.int8).argsort(kind="stable"))
        self._starts = rows.colour.take(self._pairs).searchsorted(np.arange(SHARED + 2)).tolist()
        # A batch costs as much for few pairs as for many, so the last colours join the shared one if they are small.
        last = next(start for start in self._starts[SURE_COLOURS:] if start >= (1 - SMALL_COLOURS) * len(pairs))
        self._starts[: SHARED + 1] = [min(start, last) for start in self._starts[: SHARED + 1]]
        self._in_use = in_use[self._rows].take(self._pairs, -1)

        columns = response.column.take(rows.bodies.take(self._pairs, 1))
        self._places = places(columns)
        self._jacobian = self._impulse_jacobian = response.scale(self.sorted(rows.jacobian), columns)
        if rows.mass_scale is not None:
            self._impulse_jacobian = self._jacobian * self.sorted_pairs(rows.mass_scale).reshape(12, -1)

        # In the shared colour, a body's mass is split among its pairs, so that together they cannot overshoot.
        count, shared = len(self._jacobian), slice(self._starts[SHARED], None)
        self._coupling = np.zeros((count, count + (rows.friction is not None), len(pairs)), np.float32)
        self._couple(slice(shared.start), self._impulse_jacobian[..., : shared.start])
        self.crowding = np.ones(len(pairs), np.float32)
        """Among how many pairs the more split of the two bodies is shared."""
        if shared.start < len(pairs):
            sharers = np.bincount(columns[:, shared].ravel(), minlength=response.size // 6).astype(np.float32)
            sharers[-1] = 1
            split = sharers.take(columns[:, shared])
            self._couple(shared, self._impulse_jacobian[..., shared] * split.repeat(6, 0))
            self.crowding[shared] = split.max(0)
        self.inverse_effective_mass = einsum("rrk->rk", self._coupling[:, :count]).copy()

    def _couple(self, own: slice, yielding: Array) -> None:
        """How much each row's impulse changes its own rate, and those of the pair's later rows."""
        jacobian, coupling = self._jacobian[..., own], self._coupling[:, : len(yielding), own]
        for row in range(len(yielding) if yielding.size else 0):
            einsum("rik,ik->rk", jacobian[row:], yielding[row], out=coupling[row, row:])

    def sorted_pairs(self, values: Array) -> Array:
        return values.astype(np.float32, copy=False).take(self._pairs, -1, mode="wrap")

    def sorted(self, values: Array) -> Array:
        return self.sorted_pairs(values[self._rows])

    def unsorted(self, values: Array) -> Array:
        result = np.zeros(self.rows.rate.shape, np.float32)
        for row, part in zip(np.arange(len(result))[self._rows], values, strict=True):
            result[row][self._pairs] = part
        return result

    def prepare(self, compliance: Array, impulse: Array, max_impulse: Array, locks: Array) -> None:
        """`locks` marks the rows whose two bounds will be the same. Set `low` and `high` before each `run`."""
        live = self._in_use & (self.inverse_effective_mass > 1e-20)
        self._compliance, mass = compliance, live / (self.inverse_effective_mass + compliance + np.float32(1e-30))
        self._rates: Array = np.zeros((2, *live.shape), np.float32)
        self.low, self.high = self._rates[0], self._rates[1]
        self.negated_impulse = -impulse * live
        """−λ."""
        if self.rows.friction is not None:
            mass = np.concatenate([mass, self.sorted_pairs(self.rows.friction)[None]])
            self._coupling[:NORMAL_ROWS, -1] = -1
        self._coupling *= -mass
        origin, change = np.empty_like(mass), np.empty_like(self.negated_impulse)
        self._terms = BatchTerms(
            self._places,
            self._jacobian,
            self._impulse_jacobian,
            mass,
            self._coupling,
            origin,
            self.negated_impulse,
            change,
        )
        make = self._batch_maker(live, max_impulse, locks)
        self._batches = [
            make(self._terms, slice(start, stop), colour == SHARED)
            for colour, (start, stop) in enumerate(pairwise(self._starts))
            if stop > start
        ]

    def push(self, size: int) -> Array:
        """Gᵀ λ."""
        return -np.bincount(
            self._places.ravel(), einsum("rik,rk->ik", self._impulse_jacobian, self.negated_impulse).ravel(), size
        )

    def rates(self, z: Array, rows: slice) -> Array:
        """G z."""
        return einsum("rik,ik->rk", self._jacobian[rows], z.take(self._places, mode="wrap"))

    def run(self, z: Array) -> None:
        np.multiply(self._compliance, self.negated_impulse, self._terms.origin[: len(self.negated_impulse)])
        self._set_bounds()
        for batch in self._batches:
            batch.run(z)
        self.negated_impulse -= self._terms.change

    @abstractmethod
    def _batch_maker(
        self, live: Array, max_impulse: Array, locks: Array
    ) -> Callable[[BatchTerms, slice, bool], ColourBatch]: ...

    @abstractmethod
    def _set_bounds(self) -> None:
        """Hands `low` and `high` to the batches, in the form that they take."""


class _ContactSweep(Sweep):
    def _batch_maker(
        self, live: Array, max_impulse: Array, locks: Array
    ) -> Callable[[BatchTerms, slice, bool], ColourBatch]:
        return PointBatch if self.rows.friction is None else FrictionBatch

    def _set_bounds(self) -> None:
        origin = self._terms.origin
        origin[: len(self.low)] += self.low
        if self.rows.friction is not None:
            np.negative(np.add.reduce(self.negated_impulse[:NORMAL_ROWS]), origin[-1])


class _RangeSweep(Sweep):
    def _batch_maker(
        self, live: Array, max_impulse: Array, locks: Array
    ) -> Callable[[BatchTerms, slice, bool], ColourBatch]:
        is_range, is_limited = np.any(live & ~locks, 1).tolist(), np.any(live & np.isfinite(max_impulse), 1).tolist()
        self._max_impulse = max_impulse if any(is_limited) else None
        self._bounds: Array = np.empty((4, *live.shape), np.float32)
        bounds = [
            [low, high if ranges else None, *(limits if limited else (None, None))]
            for low, high, *limits, ranges, limited in zip(*self._bounds, is_range, is_limited, strict=True)
        ]
        return partial(RangeBatch, bounds=bounds)

    def _set_bounds(self) -> None:
        np.multiply(self._rates, self._terms.effective_mass, self._bounds[:2])
        if self._max_impulse is not None:
            np.subtract(self.negated_impulse, self._max_impulse, self._bounds[2])
            np.add(self.negated_impulse, self._max_impulse, self._bounds[3])


def sweeps_of(blocks: list[Rows], response: Response) -> list[Sweep]:
    """One for each block that has a row in use."""
    in_use = [rows for rows in blocks if rows.max_force.any()]
    return [(_RangeSweep if rows.push_out is None else _ContactSweep)(rows, response) for rows in in_use]
