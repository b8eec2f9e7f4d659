"""The inner loop of a sweep: all pairs of one colour at once, and within a pair row by row.

A row's shortfall s = mass · (origin − G z) is the change of its impulse that would bring it to the rate `origin`. The
row takes as much of that as its bounds allow, and the shortfalls of the pair's later rows follow by their coupling.

Taking a patch's rows at once would save calls. But with its points so, a box hops as it lands, and with its friction
so, a capsule veers twice as far from PhysX's path.

Views are cut once, since cutting one costs as much as using it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy import add, maximum, minimum, multiply, subtract

from ...model.transforms import Array
from ..algebra import einsum
from ..constraints.rows import NORMAL_ROWS


@dataclass(eq=False)
class Terms:
    """What the batches of a sweep work on. Arrays are (r, k) unless stated."""

    places: Array
    """(12, k) in z."""
    reading: Array
    """(r, 12, k) G."""
    pushing: Array
    mass: Array
    coupling: Array
    """At [i, j], how row j's shortfall changes for a unit of row i's impulse. Only j > i is used."""
    origin: Array
    release: Array
    """−λ: the change at which a row lets go."""
    change: Array
    """Of the impulses, in the last sweep."""


class Batch(ABC):
    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._places, self._mass = terms.places[:, own].copy(), terms.mass[:, own].copy()
        self._reading, self._pushing = terms.reading[..., own], terms.pushing[..., own]
        self._origin, self._release, self._change = terms.origin[:, own], terms.release[:, own], terms.change[:, own]
        self._z, self._push = np.empty(self._places.shape, np.float32), np.empty(self._places.shape, np.float32)
        self._rate, self._shortfall = np.zeros(self._mass.shape, np.float32), np.empty_like(self._mass)
        self._coupling = terms.coupling[..., own].copy()
        self._read_rate = self._rate[: len(self._reading)]

    def run(self, z: Array) -> None:
        gathered, shortfall = z.take(self._places, None, self._z, "wrap"), self._shortfall
        einsum("rik,ik->rk", self._reading, gathered, out=self._read_rate)
        multiply(subtract(self._origin, self._rate, shortfall), self._mass, shortfall)
        self._solve()
        push = einsum("rik,rk->ik", self._pushing, self._change, out=self._push)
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


class PointBatch(Batch):
    """The points of contact patches. They only push, and their origin is their one bound."""

    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        followers = map(self._followers, range(NORMAL_ROWS))
        self._rows = list(zip(self._shortfall, self._release, self._change, followers, strict=False))

    def _solve(self) -> None:
        for shortfall, release, change, followers in self._rows:
            maximum(shortfall, release, out=change)
            if followers:
                add(followers[0], followers[1] * change, followers[0])


class FrictionBatch(PointBatch):
    """The points, and then three rows of friction. An eighth shortfall adds up their limit, μ Σ λ."""

    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        self._grip, self._slack = self._shortfall[-1], self._release[NORMAL_ROWS:]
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


class RangeBatch(Batch):
    """Any other rows. `bounds` has four (k,) arrays for each, or None for those that it can do without.

    The first two are mass · the lowest and the highest rate: the second is None in a row that locks. The others are
    the least and the most change that the row's force limit allows.
    """

    def __init__(self, terms: Terms, own: slice, is_shared: bool, bounds: list[list[Array | None]]) -> None:
        super().__init__(terms, own, is_shared)
        cut = [[None if each is None else each[own] for each in row] for row in bounds]
        followers = map(self._followers, range(len(bounds)))
        self._rows: list = list(zip(self._shortfall, self._release, self._change, cut, followers, strict=True))

    def _solve(self) -> None:
        for shortfall, release, change, (low, high, least, most), followers in self._rows:
            if high is None:
                add(shortfall, low, change)
            else:
                minimum(maximum(shortfall + low, release), shortfall + high, out=change)
            if least is not None:
                maximum(minimum(change, most), least, out=change)
            if followers:
                add(followers[0], followers[1] * change, followers[0])
