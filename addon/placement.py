"""Where objects are in the world as authored, in metres."""

from typing import Any

import numpy as np

from ..model.transforms import Array


def unit_scale(scene: Any) -> float:
    """Metres in a Blender unit."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def in_metres(matrix: Any, scale: float) -> Array:
    """Geometry is rescaled too, so only the translation changes."""
    result = np.array(matrix, float)
    result[:3, 3] *= scale
    return result


class WorldMatrices:
    """Built from the transform channels, since Blender does not evaluate hidden objects."""

    def __init__(self, depsgraph: Any, scale: float) -> None:
        self._depsgraph = depsgraph
        self._scale = scale
        self._known: dict[Any, Array] = {}

    def of(self, obj: Any) -> Array:
        if obj not in self._known:
            self._known[obj] = self._compute(obj)
        return self._known[obj]

    def _compute(self, obj: Any) -> Array:
        parent = obj.parent
        if obj.constraints or (parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE")):
            return in_metres(obj.evaluated_get(self._depsgraph).matrix_world, self._scale)
        if parent is None:
            return in_metres(obj.matrix_basis, self._scale)
        return self.of(parent) @ in_metres(obj.matrix_parent_inverse @ obj.matrix_basis, self._scale)
