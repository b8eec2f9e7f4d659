"""The inner loop of a sweep: all pairs of one colour at once, and within a pair row by row.

A row's shortfall s = effective mass · (origin − G z) is the change of its impulse that would bring it to the rate
`origin`. The row takes as much of that as its bounds allow, and the shortfalls of the pair's later rows are updated.

Solving a patch's rows at once would save calls, but costs accuracy: a box hops as it lands, and a sliding capsule veers
twice as far from PhysX's path.

Array views are made once, since making one costs as much as using it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy import add, maximum, minimum, multiply, subtract

from ...model.algebra import einsum
from ...model.transforms import Array
from ..constraints.rows import NORMAL_ROWS


@dataclass(eq=False)
class BatchTerms:
    """What the batches of a sweep work on. Arrays are (r, k) unless stated."""

    places: Array
    """(12, k) in z."""
    jacobian: Array
    """(r, 12, k) G, the scaled Jacobian."""
    impulse_jacobian: Array
    """G again, unless a joint scales its masses."""
    effective_mass: Array
    coupling: Array
    """At [i, j], how row j's shortfall changes for a unit of row i's impulse. Only j > i is used."""
    origin: Array
    negated_impulse: Array
    """−λ, which is the change that brings a row's impulse to zero."""
    change: Array
    """Of the impulses, in the last sweep."""


class ColourBatch(ABC):
    def __init__(self, terms: BatchTerms, own: slice, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._places, self._effective_mass = terms.places[:, own].copy(), terms.effective_mass[:, own].copy()
        self._jacobian, self._impulse_jacobian = terms.jacobian[..., own], terms.impulse_jacobian[..., own]
        self._origin, self._negated_impulse, self._change = (
            terms.origin[:, own],
            terms.negated_impulse[:, own],
            terms.change[:, own],
        )
        self._z, self._push = np.empty(self._places.shape, np.float32), np.empty(self._places.shape, np.float32)
        self._rate, self._shortfall = (
            np.zeros(self._effective_mass.shape, np.float32),
            np.empty_like(self._effective_mass),
        )
        self._coupling = terms.coupling[..., own].copy()
        self._read_rate = self._rate[: len(self._jacobian)]

    def run(self, z: Array) -> None:
        gathered, shortfall = z.take(self._places, None, self._z, "wrap"), self._shortfall
        einsum("rik,ik->rk", self._jacobian, gathered, out=self._read_rate)
        multiply(subtract(self._origin, self._rate, shortfall), self._effective_mass, shortfall)
        self._solve()
        push = einsum("rik,rk->ik", self._impulse_jacobian, self._change, out=self._push)
        if self._is_shared:
            add.at(z, self._places.ravel(), push.ravel())
        else:
            z[self._places] = add(gathered, push, push)

    @abstractmethod
    def _solve(self) -> None:
        """From the shortfalls to the changes."""

    def _followers(self, row: int, stop: int | None = None) -> tuple[Array, Array] | None:
        """The shortfalls after a row's own, and their coupling to it, if there are any."""
        later = self._shortfall[row + 1 : stop]
        return (later, self._coupling[row, row + 1 : stop]) if len(later) else None


class PointBatch(ColourBatch):
    """The points of contact patches. They only push, and their origin is their one bound."""

    def __init__(self, terms: BatchTerms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        followers = map(self._followers, range(NORMAL_ROWS))
        self._rows = list(zip(self._shortfall, self._negated_impulse, self._change, followers, strict=False))

    def _solve(self) -> None:
        for shortfall, negated_impulse, change, followers in self._rows:
            maximum(shortfall, negated_impulse, out=change)
            if followers:
                add(followers[0], followers[1] * change, followers[0])


class FrictionBatch(PointBatch):
    """The points, and then three rows of friction. An eighth shortfall adds up their limit, μ Σ λ."""

    def __init__(self, terms: BatchTerms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        self._grip, self._slack = self._shortfall[-1], self._negated_impulse[NORMAL_ROWS:]
        self._least, self._most = np.empty_like(self._slack), np.empty_like(self._slack)
        self._friction_rows = [
            (self._shortfall[row], least, most, self._change[row], self._followers(row, -1))
            for row, (least, most) in enumerate(zip(self._least, self._most, strict=True), NORMAL_ROWS)
        ]

    def _solve(self) -> None:
        super()._solve()
        subtract(self._slack, self._grip, self._least)
        add(self._slack, self._grip, self._most)
        for shortfall, least, most, change, followers in self._friction_rows:
            maximum(minimum(shortfall, most), least, out=change)
            if followers:
                add(followers[0], followers[1] * change, followers[0])


class RangeBatch(ColourBatch):
    """Any other rows. `bounds` has four (k,) arrays for each, or None for those that it can do without.

    The first two are the effective mass times the lowest and the highest rate; the second is None in a lock. The others
    are the least and the most change that the row's force limit allows.
    """

    def __init__(self, terms: BatchTerms, own: slice, is_shared: bool, bounds: list[list[Array | None]]) -> None:
        super().__init__(terms, own, is_shared)
        cut = [[None if each is None else each[own] for each in row] for row in bounds]
        followers = map(self._followers, range(len(bounds)))
        self._rows: list = list(zip(self._shortfall, self._negated_impulse, self._change, cut, followers, strict=True))

    def _solve(self) -> None:
        for shortfall, negated_impulse, change, (low, high, least, most), followers in self._rows:
            if high is None:
                add(shortfall, low, change)
            else:
                minimum(maximum(shortfall + low, negated_impulse), shortfall + high, out=change)
            if least is not None:
                maximum(minimum(change, most), least, out=change)
            if followers:
                add(followers[0], followers[1] * change, followers[0])
