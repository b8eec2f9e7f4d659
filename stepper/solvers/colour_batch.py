"""The inner loop of a sweep: all pairs of one colour at once, and within a pair row by row.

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
from ..table import Table


@dataclass(eq=False)
class Terms(Table):
    """What the batches of a sweep work on. Arrays are (r, k) unless stated."""

    places: Array
    """(12, k) in z."""
    reading: Array
    """(r, 12, k) G."""
    pushing: Array
    mass: Array
    coupling: Array
    """(r, r, k) at [i, j], how row j's shortfall changes for a unit of row i's impulse. Only j > i is used."""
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
        self._origin, self._change = terms.origin[:, own], terms.change[:, own]
        self._z, self._push = np.empty((2, *self._places.shape), np.float32)
        self._rate, self._shortfall = np.zeros((2, *self._mass.shape), np.float32)
        self._read_rate = self._rate[: len(self._reading)]
        self._coupling = terms.coupling[..., own].copy()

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

    def _followers(self, count: int) -> list[tuple[Array, Array]]:
        """For each of the first `count` shortfalls: those after it among them, and their coupling to its row."""
        return [(self._shortfall[row + 1 : count], self._coupling[row, row + 1 : count]) for row in range(count - 1)]


class ContactBatch(Batch):
    """The origin is the one bound that a row has. An eighth shortfall adds up the limit of friction, μ Σ λ."""

    def __init__(self, terms: Terms, own: slice, is_shared: bool) -> None:
        super().__init__(terms, own, is_shared)
        shortfall, change, release = self._shortfall, self._change, terms.release[:, own]
        self._normal_rows = list(zip(shortfall, release, change, self._followers(8)[:NORMAL_ROWS], strict=False))
        self._grip, self._slack = shortfall[-1], release[NORMAL_ROWS:]
        self._least, self._most = np.empty((2, *self._slack.shape), np.float32)
        followers = [*self._followers(7)[NORMAL_ROWS:], None]
        self._friction_rows = list(
            zip(shortfall[NORMAL_ROWS:], self._least, self._most, change[NORMAL_ROWS:], followers, strict=False)
        )

    def _solve(self) -> None:
        for shortfall, release, change, (later, coupling) in self._normal_rows:
            later += coupling * maximum(shortfall, release, out=change)
        subtract(self._slack, self._grip, self._least)
        add(self._slack, self._grip, self._most)
        for shortfall, least, most, change, followers in self._friction_rows:
            maximum(minimum(shortfall, most), least, out=change)
            if followers:
                add(followers[0], followers[1] * change, followers[0])


class RangeBatch(Batch):
    """For rows of any other kind. `bounds` has four (k,) arrays for each, or None for those that it can do without.

    The first two are mass · the lowest and the highest rate: the second is None in a row that locks. The others are
    the least and the most change that the row's force limit allows.
    """

    def __init__(self, terms: Terms, own: slice, is_shared: bool, bounds: list[list[Array | None]]) -> None:
        super().__init__(terms, own, is_shared)
        cut = [[None if each is None else each[own] for each in row] for row in bounds]
        followers = [*self._followers(len(bounds)), None]
        self._rows: list = list(zip(self._shortfall, terms.release[:, own], self._change, cut, followers, strict=True))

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
