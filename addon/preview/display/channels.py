"""Writes the transform channels of many objects at once, and has Blender evaluate them.

Blender copies each tagged object whole, which costs three times as much as evaluating its transform. So where most of
an Empty's children move, their evaluated copies get the same values, as they would from keyframes, and only the Empty
is tagged. That reaches one depsgraph only: any other needs the objects written again.
"""

from collections import Counter
from typing import Literal

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ....model.transforms import Array
from ...blender_types import BulkCollection
from ...scene.layer_context import identities

BULK_SHARE = 0.2
"""If less than this share of the file's objects move, writing them one by one is quicker than writing all at once."""
TAG_COST = 3
"""Tagging an object for an update costs as much as evaluating this many transforms."""
_TRANSFORM_ONLY: set[Literal["OBJECT", "DATA", "TIME"]] = {"OBJECT"}
"""A bare `update_tag()` would rebuild the geometry too, which takes twice as long."""

Channel = tuple[str, Array, Array]
"""A data path, the rows of some objects, and a value for each."""


class ChannelWriter:
    def __init__(self, scene: Scene, objects: list[Object]) -> None:
        self._scene, self._objects = scene, objects
        # An evaluated copy has no `session_uid`.
        self._originals, self._copies = _Places(objects, "session_uid"), _Places(objects, "name")
        parents = [obj.parent for obj in objects]
        costs = _costs_of_tagging(scene, set(parents))
        self._parents = list(costs)
        number: dict[Object | None, int] = {parent: index for index, parent in enumerate(costs)}
        self._family = np.array([number.get(parent, len(costs)) for parent in parents], int)
        self._family_cost = np.array([*costs.values(), np.inf])

    def write(self, rows: Array, channels: list[Channel], depsgraph: Depsgraph | None = None) -> None:
        """`rows` are all those that the channels name. `depsgraph` is the one whose frame is being changed, if any."""
        # `foreach_set` passes over linked and overridden objects, and gives their values to the ones that follow.
        if bpy.data.libraries or len(rows) < BULK_SHARE * len(self._originals.keys):
            for path, which, values in channels:
                for row, value in zip(which.tolist(), values.tolist(), strict=True):
                    setattr(self._objects[row], path, value)
            return
        self._originals.write(bpy.data.objects, identities(bpy.data.objects).tolist(), channels)
        family = self._family[rows]
        is_cheaper = TAG_COST * np.bincount(family, minlength=len(self._family_cost)) > self._family_cost
        if is_cheaper.any() and depsgraph and self._is_the_only(depsgraph) and (layer := depsgraph.view_layer_eval):
            copies = layer.objects
            is_copied = self._copies.write(copies, copies.keys(), channels)
            for index in np.flatnonzero(is_cheaper).tolist():
                self._parents[index].update_tag(refresh=_TRANSFORM_ONLY)
            rows = rows[~(is_cheaper[family] & is_copied[rows])]
        for row in rows.tolist():
            self._objects[row].update_tag(refresh=_TRANSFORM_ONLY)

    def _is_the_only(self, depsgraph: Depsgraph) -> bool:
        """Whether no other depsgraph can be on show."""
        layers = self._scene.view_layers
        return len(bpy.data.scenes) == len(layers) == 1 and depsgraph == layers[0].depsgraph


class _Places:
    """Where our objects are in a collection, which adding or renaming any object may reorder."""

    def __init__(self, objects: list[Object], key: str) -> None:
        self._objects, self._key = objects, key
        self._places = np.zeros(0, int)
        self.keys: list[int] | list[str] = []
        """The keys of the collection's objects, in their order when it was last written."""

    def write(self, collection: BulkCollection, keys: list[int] | list[str], channels: list[Channel]) -> Array:
        """Returns a mask of the rows whose objects are in the collection."""
        if keys != self.keys:
            place = {key: index for index, key in enumerate(keys)}
            self.keys, self._places = keys, np.array([place.get(getattr(obj, self._key), -1) for obj in self._objects])
        for path, rows, values in channels:
            # The values of those that are absent go to a spare row at the end.
            everything = np.empty((len(keys) + 1, values.shape[1]), np.float32)
            collection.foreach_get(path, everything[:-1].ravel())
            everything[self._places[rows]] = values
            collection.foreach_set(path, everything[:-1].ravel())
        return self._places >= 0


def _costs_of_tagging(scene: Scene, parents: set[Object | None]) -> dict[Object, int]:
    """The cost of tagging each parent that may be tagged in place of its children.

    That is an Empty with nothing below it that an update would rebuild, or whose cache it would clear.
    """
    below, busy = Counter(), set()
    for obj in scene.objects:
        is_busy, above = bool(obj.modifiers or obj.rigid_body or obj.is_instancer), obj
        while above is not None:
            below[above] += 1
            if is_busy:
                busy.add(above)
            above = above.parent
    return {each: TAG_COST + below[each] for each in parents - busy if each and each in below and each.type == "EMPTY"}
