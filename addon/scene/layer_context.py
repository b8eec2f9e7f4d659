"""The scene that a preview reads, in a form that needs no window or context."""

from typing import Any

import numpy as np

from ...model.transforms import Array
from .placement import WorldMatrices, unit_scale


class LayerContext:
    """Has as much of a context as `read_scene` uses."""

    def __init__(self, context: Any) -> None:
        self.scene = context.scene
        # A view layer is no datablock, and Blender would not tell us that a reference to it went stale.
        self._layer_name = context.view_layer.name

    @property
    def view_layer(self) -> Any:
        return self.scene.view_layers.get(self._layer_name) or self.scene.view_layers[0]

    def evaluated_depsgraph_get(self) -> Any:
        self.view_layer.update()
        return self.view_layer.depsgraph

    def matrices(self, depsgraph: Any = None) -> WorldMatrices:
        return WorldMatrices(depsgraph or self.view_layer.depsgraph, unit_scale(self.scene))


def identities(datablocks: Any) -> Array:
    """The `session_uid` of each, which outlasts renaming and is never given out again."""
    values = np.empty(len(datablocks), np.int32)
    datablocks.foreach_get("session_uid", values)
    return values
