"""The scene that a preview reads, in a form that needs no window or context."""

from typing import cast

import numpy as np
from bpy.types import Depsgraph, ViewLayer

from ...model.transforms import Array
from ..blender_types import BulkCollection, SceneContext, find
from .placement import WorldMatrices, unit_scale


class LayerContext:
    """A `SceneContext` that stays valid after the context that it was made from is gone."""

    def __init__(self, context: SceneContext) -> None:
        self.scene = context.scene
        # A view layer is no datablock, and Blender would not tell us that a reference to it went stale.
        self._layer_name = context.view_layer.name

    @property
    def view_layer(self) -> ViewLayer:
        return find(self.scene.view_layers, self._layer_name) or self.scene.view_layers[0]

    @property
    def depsgraph(self) -> Depsgraph:
        """The view layer's, as it was last evaluated."""
        return cast(Depsgraph, self.view_layer.depsgraph)

    def evaluated_depsgraph_get(self) -> Depsgraph:
        self.view_layer.update()
        return self.depsgraph

    def matrices(self, depsgraph: Depsgraph | None = None) -> WorldMatrices:
        return WorldMatrices(depsgraph or self.depsgraph, unit_scale(self.scene))


def identities(datablocks: BulkCollection) -> Array:
    """The `session_uid` of each, which outlasts renaming and is never given out again."""
    values = np.empty(len(datablocks), np.int32)
    datablocks.foreach_get("session_uid", values)
    return values
