"""The broadphase: which axis-aligned bounding boxes (AABBs) overlap.

An AABB is a column (low, −high) of six numbers, so that one comparison tests both of its ends.
"""

import numpy as np

from ..transforms import Array
from .ragged import expand

EVERY_PAIR_LIMIT = 300_000
"""Up to this many pairs, testing them all is quicker than sorting."""
COLUMN_WIDTH = 2.5
"""In widths of a typical AABB."""
MAX_COLUMNS = 48
"""Along each of the two axes."""

_SWAP = np.array([3, 4, 5, 0, 1, 2])


def overlapping_among(aabbs: Array, first: Array, second: Array) -> Array:
    """Whether each of the `first` of (6, s) AABBs meets its partner among the `second`."""
    return np.logical_and.reduce(aabbs.take(first, 1) <= _far_sides(aabbs).take(second, 1))


def _far_sides(aabbs: Array) -> Array:
    """(high, −low): a box meets this one if none of its numbers is greater."""
    return -aabbs.take(_SWAP, 0)


def overlapping_pairs(aabbs: Array, moved: Array) -> tuple[Array, Array]:
    """Each overlapping pair a < b of which at least one has `moved`."""
    rows = moved.nonzero()[0]
    if len(rows) * len(moved) <= EVERY_PAIR_LIMIT:
        meets = (aabbs.take(rows, 1)[..., None] <= _far_sides(aabbs)[:, None]).all(0)
        row, second = np.divmod(meets.ravel().nonzero()[0], len(moved))
        first = rows.take(row)
        kept = (first < second) | ~moved.take(second)
    else:
        first, second = _sweep_columns(aabbs[:3], -aabbs[3:])
        kept = moved.take(first) | moved.take(second)
    first, second = first[kept], second[kept]
    return np.minimum(first, second), np.maximum(first, second)


def _sweep_columns(low: Array, high: Array) -> tuple[Array, Array]:
    """Sweep and prune along the most spread axis, within each column of a grid over the other two."""
    count = low.shape[1]
    sample = slice(None, None, max(count // 256, 1))
    centers = np.sort(low[:, sample] + high[:, sample], axis=1) / 2
    widths = np.sort(high[:, sample] - low[:, sample], axis=1)[:, centers.shape[1] // 2]
    tenth = centers.shape[1] // 10
    spread = (centers[:, -1 - tenth] - centers[:, tenth]) / (0.8 * widths + 1e-9)
    u, v, sweep = np.argsort(spread, kind="stable").tolist()

    # Columns hold equal numbers of AABBs, so that a far outlier does not coarsen the grid.
    cells = []
    for axis in (u, v):
        columns = int(min(spread[axis] / COLUMN_WIDTH + 1, MAX_COLUMNS))
        walls = centers[axis, np.arange(1, columns) * centers.shape[1] // columns]
        first = walls.searchsorted(low[axis])
        cells.append((first, walls.searchsorted(high[axis]) - first + 1))
    (first_u, count_u), (first_v, count_v) = cells

    # Along the sweep, ranks stand in for positions, so that one integer sorts by column and then by position.
    order = np.argsort(low[sweep], kind="stable")
    last_rank = low[sweep].take(order).searchsorted(high[sweep].take(order), "right") - 1
    rank, cell = expand(0, (count_u * count_v).take(order))
    box = order.take(rank)
    step_u, step_v = np.divmod(cell, count_v.take(box))
    column = ((first_u.take(box) + step_u) * MAX_COLUMNS + first_v.take(box) + step_v) * count
    entries = np.argsort(column + rank)
    keys, box = (column + rank).take(entries), box.take(entries)
    following = np.arange(1, len(keys) + 1)
    ends = keys.searchsorted((column + last_rank.take(rank)).take(entries), "right")
    i, j = expand(following, ends - following)

    # A pair that shares several columns counts in the first: where, on each axis, one of the two begins.
    begins = ((step_u == 0) + 2 * (step_v == 0)).astype(np.int8).take(entries)
    kept = ((begins.take(i) | begins.take(j)) == 3).nonzero()[0]
    first, second = box.take(i.take(kept)), box.take(j.take(kept))
    for axis in (v, u):
        kept = (low[axis].take(first) <= high[axis].take(second)) & (low[axis].take(second) <= high[axis].take(first))
        kept = kept.nonzero()[0]
        first, second = first.take(kept), second.take(kept)
    return first, second
