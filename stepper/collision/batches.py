"""Working on many items at once: records of arrays whose last axis is the item, and runs within one flat array."""

from typing import Self

import numpy as np

from ...model.algebra import einsum
from ...model.transforms import Array


class Batch:
    """The base of a dataclass whose arrays all have one entry for each item. Other fields are shared."""

    def take(self, rows: Array) -> Self:
        return type(self)(*[each.take(rows, -1) if type(each) is np.ndarray else each for each in vars(self).values()])

    def put(self, rows: Array, part: Self) -> None:
        for whole, values in zip(vars(self).values(), vars(part).values(), strict=True):
            whole[..., rows] = values

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*[np.concatenate(column, -1) for column in columns])


class Runs:
    """The runs of equal neighbours in an array of labels, which must not be empty."""

    def __init__(self, labels: Array) -> None:
        first = np.ones(len(labels), bool)
        np.not_equal(labels[1:], labels[:-1], out=first[1:])
        self.starts = first.nonzero()[0]
        self.labels = labels.take(self.starts)
        self.of = first.cumsum() - 1
        """Each item's run."""

    def argmax(self, score: Array) -> Array:
        """The index of each run's highest score."""
        # Twice as quick as `reduceat`, whose cost is by run.
        highest, best = score.take(self.starts), self.starts.copy()
        np.maximum.at(highest, self.of, score)
        items = (score == highest.take(self.of)).nonzero()[0]
        best[self.of.take(items)] = items
        return best


def find(sorted_keys: Array, keys: Array) -> tuple[Array, Array]:
    """Where each key is in `sorted_keys`, and whether it is there."""
    if not len(sorted_keys):
        return np.zeros(len(keys), int), np.zeros(len(keys), bool)
    index = np.minimum(sorted_keys.searchsorted(keys), len(sorted_keys) - 1)
    return index, sorted_keys.take(index) == keys


def first_where(mask: Array) -> Array:
    """`argmax(0)` of a (c, m) mask with few rows, which NumPy would work out one column at a time."""
    last = len(mask) - 1
    return last - (mask * np.arange(last, -1, -1).astype(np.uint8)[:, None]).max(0).astype(int)


def rotate_each(rotation: Array, vectors: Array) -> Array:
    """(3, k, m) vectors, each set of k by its own (3, 3, m) rotation."""
    return einsum("ijm,jkm->ikm", rotation, vectors)


def unrotate_each(rotation: Array, vectors: Array) -> Array:
    return einsum("jim,jkm->ikm", rotation, vectors)


def along(direction: Array, vectors: Array) -> Array:
    """(k, m) components of (3, k, m) vectors along (3, m) directions."""
    return einsum("im,ikm->km", direction, vectors)


def clamp(values: Array, low: Array | float, high: Array | float) -> Array:
    """`np.clip`, without its overhead."""
    return np.minimum(np.maximum(values, low), high)
