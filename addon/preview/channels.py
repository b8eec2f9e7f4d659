"""Writes the transform channels of many objects at once."""

from typing import Any

import bpy
import numpy as np

from ...model.transforms import Array
from .source import identities

BULK_SHARE = 0.05
"""Of the file's objects. For fewer, writing one by one is quicker than reading and writing all."""
_TRANSFORM_ONLY = {"OBJECT"}
"""A bare `update_tag()` would rebuild the geometry too, which takes twice as long."""

Channel = tuple[str, Array, Array]
"""A data path, the rows of some objects, and a value for each."""


class ChannelWriter:
    def __init__(self, objects: list[Any]) -> None:
        self._objects = objects
        self._identities = np.array([obj.session_uid for obj in objects], np.int32)
        self._in_file = self._places = np.zeros(0, int)

    def write(self, rows: Array, channels: list[Channel]) -> None:
        """`rows` are all those that the channels name."""
        # `foreach_set` passes over linked and overridden objects, and gives their values to the ones that follow.
        if bpy.data.libraries or len(rows) < BULK_SHARE * len(self._in_file):
            for path, which, values in channels:
                for row, value in zip(which.tolist(), values.tolist(), strict=True):
                    setattr(self._objects[row], path, value)
            return
        in_file, places = bpy.data.objects, self._places_in_file()
        for path, which, values in channels:
            everything = np.empty((len(self._in_file), values.shape[1]), np.float32)
            in_file.foreach_get(path, everything.ravel())
            everything[places[which]] = values
            in_file.foreach_set(path, everything.ravel())
        for row in rows.tolist():
            self._objects[row].update_tag(refresh=_TRANSFORM_ONLY)

    def _places_in_file(self) -> Array:
        """In `bpy.data.objects`, which adding or renaming any object reorders."""
        present = identities(bpy.data.objects)
        if not np.array_equal(present, self._in_file):
            order = np.argsort(present)
            self._in_file, self._places = present, order[np.searchsorted(present[order], self._identities)]
        return self._places
