"""Islands: the sets of dynamic bodies that touch or are jointed to each other."""

import numpy as np

from ...model.algebra import are_same, connected_labels
from ...model.transforms import Array


class Islands:
    """Remembers its last answer, since the pairs often stay the same from step to step."""

    def __init__(self, dynamic: Array) -> None:
        self._dynamic, self._pairs, self._labels = dynamic, np.zeros((2, 0), int), np.arange(len(dynamic))

    def of(self, pairs: Array) -> Array:
        if not are_same(pairs, self._pairs):
            self._pairs, self._labels = pairs, label_islands(pairs, self._dynamic)
        return self._labels


def label_islands(pairs: Array, dynamic: Array) -> Array:
    """For each body, the lowest index in its island. Bodies that are not dynamic join nothing."""
    return connected_labels(pairs.compress(dynamic.take(pairs).all(0), 1), len(dynamic))


def dynamic_end(pairs: Array, dynamic: Array) -> Array:
    """A body of each pair that is dynamic, if it has one."""
    return np.where(dynamic.take(pairs[0]), pairs[0], pairs[1])
