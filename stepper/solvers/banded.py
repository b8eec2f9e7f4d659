"""Solves all locked axes of some joints at once, in time that grows with their number and not with its cube.

The bodies are put in the order of a breadth-first walk along the joints. A joint then shares a body only with joints of
its own level and the two beside it, so G Gᵀ is block tridiagonal. Its blocks are small for a chain, a net or a wall.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from ...model.algebra import einsum
from ...model.transforms import Array
from ..constraints.rows import Rows
from ..tolerances import BREAKABLE_REGULARISATION, JOINT_REGULARISATION
from .response import Response, places

LEAST_BLOCK = 40
"""Rows. Thinner levels are joined, to save calls."""
WIDEST_LEVEL = 200
"""Rows. An assembly with a wider level, such as a block of welded bricks, would take too long, and is left out."""


class Band:
    """The order of the rows, which lasts for as long as the joints stay the same."""

    def __init__(self, pairs: Array, locks: Array, dynamic: Array, breakable: Array) -> None:
        """`pairs` are the (2, k) bodies of the joints, and `locks` marks their (r, k) rows."""
        gives = np.zeros(len(breakable), bool)
        self.locks, counts = np.zeros_like(locks), locks.sum(0).tolist()
        ends = np.where(dynamic.take(pairs), pairs, -1).T.tolist()
        rank: dict[int, int] = {}
        order, cuts, rows = [], [0], 0
        for bodies, levels in _assemblies(ends, counts):
            if max(sum(counts[joint] for joint in level) for level in levels) > WIDEST_LEVEL:
                continue
            joints = [joint for level in levels for joint in level]
            gives[joints] = len(joints) > len(bodies) and breakable[joints].any()
            rank |= {body: len(rank) + place for place, body in enumerate(bodies)}
            for level in levels:
                order += level
                rows += sum(counts[joint] for joint in level)
                cuts += [rows] * (rows - cuts[-1] >= LEAST_BLOCK)
        self.locks[:, order] = locks[:, order]
        place, self.axis = locks[:, order].T.nonzero()
        self.joint = np.array(order, int).take(place)
        self.regularisation = np.where(gives.take(self.joint), BREAKABLE_REGULARISATION, JOINT_REGULARISATION)
        self.blocks = [slice(*each) for each in pairwise(sorted({*cuts, rows}))]

        # Each block is a dense matrix over the stretch of bodies that it touches, and all lie in one array.
        ranks = np.array([[rank.get(body, -1) for body in pair] for pair in ends], int).reshape(-1, 2)[self.joint]
        self.spans: list[tuple[int, int, int]] = []
        self.entries, self.size = np.zeros((rows, 2, 6), int), 1
        for block in self.blocks:
            own = ranks[block]
            first, last = 6 * own[own >= 0].min(), 6 * own.max() + 6
            starts = self.size + (last - first) * np.arange(len(own))[:, None] + 6 * own - first
            self.entries[block] = (starts[..., None] + np.arange(6)) * (own >= 0)[..., None]
            self.spans.append((self.size, first, last))
            self.size += (last - first) * len(own)


def _assemblies(ends: list[list[int]], counts: list[int]) -> list[tuple[list[int], list[list[int]]]]:
    """For each set of jointed bodies: those in the order of a walk from one end, and its joints by level."""
    joints_of = defaultdict(list)
    for joint, pair in enumerate(ends):
        for body in pair if counts[joint] else ():
            joints_of[body] += [joint] * (body >= 0)

    def walk(start: int) -> dict[int, int]:
        level, queue = {start: 0}, [start]
        for body in queue:
            for other in (other for joint in joints_of[body] for other in ends[joint]):
                if other >= 0 and other not in level:
                    level[other] = level[body] + 1
                    queue.append(other)
        return level

    assemblies, seen = [], {-1}
    for body in list(joints_of):
        if body not in seen:
            level = walk(next(reversed(walk(body))))
            levels: dict[int, list[int]] = defaultdict(list)
            for joint in dict.fromkeys(joint for each in level for joint in joints_of[each]):
                levels[min(level[each] for each in ends[joint] if each >= 0)].append(joint)
            seen.update(level)
            assemblies.append((list(level), list(levels.values())))
    return assemblies


class Locks:
    """G Gᵀ of a band's rows, factorised by block elimination."""

    def __init__(self, band: Band, rows: Rows, response: Response, *, finds_forces: bool) -> None:
        self._band, columns = band, response.column.take(rows.bodies)
        # In single precision the rows of a loop would disagree, and fight each other with large forces.
        self._jacobian = response.scale(rows.jacobian, columns, float)[band.axis, :, band.joint]
        self._places, self._size = places(columns).T.take(band.joint, 0), response.size
        dense = np.zeros(band.size)
        dense[band.entries.reshape(-1, 12)] = self._jacobian
        self._factors: list[tuple[slice, Array, Array | None]] = []
        before, inverse, reach = np.zeros((0, 0)), np.zeros((0, 0)), 0
        for block, (start, first, last) in zip(band.blocks, band.spans, strict=True):
            count = block.stop - block.start
            own = dense[start : start + count * (last - first)].reshape(count, -1)
            system, lower = own.dot(own.T), None
            diagonal = system.ravel()[:: count + 1]
            # A row that can move nothing is left with no impulse.
            share = band.regularisation[block] if finds_forces else JOINT_REGULARISATION
            diagonal += np.where(diagonal > 1e-20, share * diagonal, 1e20)
            if (shared := reach - first) > 0:
                coupling = own[:, :shared].dot(before[:, -shared:][:, : own.shape[1]].T)
                lower = coupling.dot(inverse)
                system -= lower.dot(coupling.T)
            before, inverse, reach = own, np.linalg.inv(system), last
            self._factors.append((block, inverse, lower))

    def pick(self, values: Array) -> Array:
        return values[self._band.axis, self._band.joint]

    def put(self, values: Array, own: Array) -> Array:
        """The block's (r, k) values, with those of these rows replaced."""
        values = values.copy()
        values[self._band.axis, self._band.joint] = own
        return values

    def push(self, impulse: Array) -> Array:
        """Gᵀ λ."""
        return np.bincount(self._places.ravel(), (self._jacobian * impulse[:, None]).ravel(), self._size)

    def relaxed(self, impulse: Array) -> Array:
        """The least impulses that push as these do. In a loop, those that only fight each other would grow and grow."""
        return self.hold(np.zeros(self._size), self._rates(self.push(impulse)))

    def _rates(self, z: Array) -> Array:
        return einsum("ri,ri->r", self._jacobian, z.take(self._places))

    def hold(self, z: Array, wanted: Array) -> Array:
        """Change z so that G z is as wanted. Returns the impulses that do so."""
        impulse = wanted - self._rates(z)
        earlier = later = impulse
        for block, _, lower in self._factors:
            if lower is not None:
                impulse[block] -= lower.dot(earlier)
            earlier = impulse[block]
        after = None
        for block, inverse, lower in reversed(self._factors):
            own = inverse.dot(impulse[block])
            impulse[block] = later = own if after is None else own - later.dot(after)
            after = lower
        z += self.push(impulse)
        return impulse
