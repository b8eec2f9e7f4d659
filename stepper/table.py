"""Dataclasses of arrays whose last axis runs over the same items."""

from typing import Any, Self

import numpy as np

from ..model.transforms import Array


class Table:
    """A base for dataclasses whose fields are all arrays with items last, or tables."""

    def take(self, indices: Array, axis: int = -1) -> Self:
        return type(self)(*[column.take(indices, axis) for column in vars(self).values()])

    def copy(self) -> Self:
        return type(self)(*[column.copy() for column in vars(self).values()])

    def __setitem__(self, place: Any, source: Self) -> None:
        """`table[..., indices] = other`, field by field."""
        for column, values in zip(vars(self).values(), vars(source).values(), strict=True):
            column[place] = values


def items_last(values: Any, *shape: int, dtype: type = float) -> Array:
    """A list with one entry of the given shape for each item, as an array with items last."""
    return np.ascontiguousarray(np.moveaxis(np.array(values, dtype).reshape(-1, *shape), 0, -1))
