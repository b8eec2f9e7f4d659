"""Puts objects back, and keeps those edits that the artist based on the simulated pose.

Parenting, Apply Transform and Set Origin rewrite an object's channels from where it is shown, so its stored channels
no longer give the authored pose. With D the body's motion so far, the authored pose is then D⁻¹ times the one shown.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....model.transforms import Array, invert, invert_pose
from ...scene import authored
from ...scene.layer_context import LayerContext
from ...scene.placement import in_metres, unit_scale
from ..playback import Playback

SAME_PLACE = 1e-4


@contextmanager
def keeping_edits(source: LayerContext, playback: Playback, is_reshaped: Callable[[Object], bool]) -> Iterator[None]:
    """Wrap the code that restores the authored channels. Edits made to the simulated pose are reapplied after it."""
    meant: dict[Object, Array] = {}
    for obj in filter(authored.is_previewing, source.scene.objects):
        if (row := playback.writer.row_of(obj)) is None:
            # A duplicate has its original's authored pose. If it was moved since, it is meant to be where it is now.
            if not playback.writer.has_written(obj.location):
                authored.keep_location(obj)
        elif playback.writer.was_overwritten(row):
            start, motion = playback.writer.nodes[row].matrix, playback.writer.motions[row]
            world = invert_pose(motion) @ _shown(obj, unit_scale(source.scene))
            if np.allclose(world, start, SAME_PLACE, SAME_PLACE):
                meant[obj] = start
            elif is_reshaped(obj):
                meant[obj] = world
    yield
    for obj in sorted(meant, key=_depth):
        _place(obj, meant[obj], source)


def _shown(obj: Object, scale: float) -> Array:
    """From the channels, which are right even where Blender has not evaluated the edit yet."""
    if obj.parent is None:
        return in_metres(obj.matrix_basis, scale)
    if obj.parent_type != "OBJECT":
        return in_metres(obj.matrix_world, scale)
    return _shown(obj.parent, scale) @ in_metres(obj.matrix_parent_inverse @ obj.matrix_basis, scale)


def _depth(obj: Object) -> int:
    return 0 if obj.parent is None else 1 + _depth(obj.parent)


def _place(obj: Object, world: Array, source: LayerContext) -> None:
    scale = unit_scale(source.scene)
    if obj.parent is None:
        obj.matrix_basis = Matrix(in_metres(world, 1 / scale).tolist())
    else:
        inverse = invert(source.matrices().above(obj)) @ world @ invert(in_metres(obj.matrix_basis, scale))
        obj.matrix_parent_inverse = Matrix(in_metres(inverse, 1 / scale).tolist())
