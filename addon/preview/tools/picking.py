"""Finds the dynamic body under a ray."""

import math

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix, Vector

from ...blender_types import Context, instances_of, original
from ..playback import Playback


def pick_body(context: Context, playback: Playback, origin: Vector, direction: Vector) -> tuple[int, Vector] | None:
    """The body's index in the asset and the point that was hit, if the first thing in the way is a dynamic body."""
    depsgraph = context.evaluated_depsgraph_get()
    is_hit, point, _, _, obj, matrix = context.scene.ray_cast(depsgraph, origin, direction)
    if not is_hit:
        return None
    obj = original(obj)
    index = _in_instance(playback, depsgraph, obj, matrix)
    index = _owner(playback, obj) if index is None else index
    index = _under_skin(playback, obj, point) if index is None else index
    return (
        (index, point)
        if index is not None and playback.scene_asset.asset.bodies[index].settings.kind == "DYNAMIC"
        else None
    )


def _owner(playback: Playback, obj: Object | None) -> int | None:
    while obj is not None and playback.body_index(obj) is None:
        obj = obj.parent
    return None if obj is None else playback.body_index(obj)


def _under_skin(playback: Playback, obj: Object, point: Vector) -> int | None:
    """The ragdoll's body whose surface is nearest to a point on the character's mesh."""
    read, armature = playback.scene_asset, obj.find_armature() or obj.parent

    def gap(index: int) -> float:
        body = read.objects[read.asset.bodies[index].node]
        found, nearest, _, _ = body.closest_point_on_mesh(body.matrix_world.inverted_safe() @ point)
        return (body.matrix_world @ nearest - point).length if found else math.inf

    bodies = [index for each in playback.bones if each.armature == armature for index in each.bodies]
    return min(
        (at for at in bodies if not read.objects[read.asset.bodies[at].node].hide_viewport), key=gap, default=None
    )


def _in_instance(playback: Playback, depsgraph: Depsgraph, obj: Object, matrix: Matrix) -> int | None:
    """A ray names the original of an instance, and only its matrix tells which instance it was."""

    def is_hit(candidate: Matrix) -> bool:
        return np.allclose(np.array(candidate), np.array(matrix), atol=1e-5)

    if is_hit(obj.evaluated_get(depsgraph).matrix_world):
        return None
    for each in instances_of(depsgraph):
        if original(each.object) == obj and is_hit(each.matrix_world):
            return _owner(playback, original(each.parent))
    return None
