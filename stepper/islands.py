"""Islands: the sets of dynamic bodies that touch or are jointed to each other."""

import numpy as np

from ..model.transforms import Array


def label_islands(pairs: Array, dynamic: Array) -> Array:
    """For each body, the lowest index in its island. Bodies that are not dynamic join nothing."""
    label = np.arange(len(dynamic))
    first, second = pairs.compress(dynamic.take(pairs).all(0), 1)
    while len(first):
        # Hook each root onto a lower one that it touches, then let every body jump to its root.
        label[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(jumped := label.take(label), label):
            label = jumped
        first, second = label.take(first), label.take(second)
        apart = first != second
        first, second = first[apart], second[apart]
    return label


def dynamic_end(pairs: Array, dynamic: Array) -> Array:
    """A body of each pair that is dynamic, if it has one."""
    return np.where(dynamic.take(pairs[0]), pairs[0], pairs[1])
