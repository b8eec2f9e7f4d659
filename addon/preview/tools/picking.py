"""Finds the dynamic body under a ray."""

from typing import Any

import numpy as np

from ..playback import Playback


def pick_body(context: Any, playback: Playback, origin: Any, direction: Any) -> tuple[int, Any] | None:
    """The body's index in the asset and the point that was hit, if the first thing in the way is a dynamic body."""
    depsgraph = context.evaluated_depsgraph_get()
    is_hit, point, _, _, obj, matrix = context.scene.ray_cast(depsgraph, origin, direction)
    if not is_hit:
        return None
    obj = obj.original
    index = _in_instance(playback, depsgraph, obj, matrix)
    index = _owner(playback, obj) if index is None else index
    return (
        (index, point)
        if index is not None and playback.scene_asset.asset.bodies[index].settings.kind == "DYNAMIC"
        else None
    )


def _owner(playback: Playback, obj: Any) -> int | None:
    while obj is not None and playback.body_index(obj) is None:
        obj = obj.parent
    return None if obj is None else playback.body_index(obj)


def _in_instance(playback: Playback, depsgraph: Any, obj: Any, matrix: Any) -> int | None:
    """A ray names the original of an instance, and only its matrix tells which instance it was."""
    if np.allclose(obj.evaluated_get(depsgraph).matrix_world, matrix, atol=1e-5):
        return None
    for each in depsgraph.object_instances:
        if each.is_instance and each.object.original == obj and np.allclose(each.matrix_world, matrix, atol=1e-5):
            return _owner(playback, each.parent.original)
    return None
