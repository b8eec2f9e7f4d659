"""Lists of different lengths, laid end to end in one array."""

import numpy as np

from ..transforms import Array


def expand(first: Array | int, count: Array) -> tuple[Array, Array]:
    """The ranges first[i] .. first[i] + count[i] end to end: each entry's i, and its value."""
    owner = np.arange(len(count)).repeat(count)
    return owner, np.arange(len(owner)) + (first - starts_of(count)).take(owner)


def starts_of(counts: Array) -> Array:
    """Where each list begins."""
    return counts.cumsum() - counts


def least_of_each(group: Array, cost: Array) -> Array:
    """For each distinct group, in rising order, the index of its least cost."""
    order = np.lexsort((cost, group))
    return order[np.diff(group[order], prepend=-1) != 0]
