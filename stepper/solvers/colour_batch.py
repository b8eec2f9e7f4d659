"""The inner loop of a sweep: all pairs of one colour at once.

A row's shortfall s = mass · (origin − G z) is the change of its impulse that would bring it to the rate `origin`. The
row takes as much of that as its bounds allow, and the shortfalls of the pair's later rows follow by their coupling.

Views are cut once, since cutting one costs as much as using it.
"""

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


class Batch:
    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._places, self._mass = terms.places[:, own].copy(), terms.mass[:, own].copy()
        self._reading, self._pushing = terms.reading[..., own], terms.pushing[..., own]
        self._origin, self._release, self._change = terms.origin[:, own], terms.release[:, own], terms.change[:, own]
        self._z, self._push = np.empty(self._places.shape, np.float32), np.empty(self._places.shape, np.float32)
        self._rate, self._shortfall = np.zeros(self._mass.shape, np.float32), np.empty_like(self._mass)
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

    def _solve(self) -> None:
        """From the shortfalls to the changes."""
        raise NotImplementedError

    def _followers(self, coupling: Array, count: int) -> list[tuple[Array, Array]]:
        """For each of the first rows: the shortfalls after its own, and their coupling to it."""
        coupling = coupling[:count].copy()
        return [(self._shortfall[row + 1 :], coupling[row, row + 1 :]) for row in range(count)]


class PointBatch(Batch):
    """The points of contact patches, one by one. They only push, and their origin is their one bound.

    If they went at once, a patch would take several sweeps to stop, and its growing impulse would make it hop.
    """

    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        followers = self._followers(terms.coupling[..., own], len(terms.coupling))
        self._points = list(zip(self._shortfall, self._release, self._change, followers, strict=False))

    def _solve(self) -> None:
        for shortfall, release, change, (later, coupling) in self._points:
            later += coupling * maximum(shortfall, release, out=change)


class FrictionBatch(PointBatch):
    """After the points, the three rows of friction at once. An eighth shortfall adds up their limit, μ Σ λ."""

    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        self._grip = self._shortfall[-1]
        self._friction = self._shortfall[NORMAL_ROWS:-1], self._release[NORMAL_ROWS:], self._change[NORMAL_ROWS:]

    def _solve(self) -> None:
        super()._solve()
        shortfall, release, change = self._friction
        maximum(minimum(shortfall, release + self._grip), release - self._grip, out=change)


class RangeBatch(Batch):
    """Any other rows, one by one. `bounds` has four (k,) arrays for each, or None for those that it can do without.

    The first two are mass · the lowest and the highest rate: the second is None in a row that locks. The others are
    the least and the most change that the row's force limit allows.
    """

    def __init__(self, terms: Terms, own: slice, is_shared: bool, bounds: list[list[Array | None]]) -> None:
        super().__init__(terms, own, is_shared)
        cut = [[None if each is None else each[own] for each in row] for row in bounds]
        followers = [*self._followers(terms.coupling[..., own], len(bounds) - 1), None]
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
