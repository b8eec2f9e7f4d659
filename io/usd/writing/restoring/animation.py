"""Animation that was not edited goes out with its own keys and splines, and not as a sample for each frame."""

import numpy as np
from pxr import Sdf, UsdGeom

from .....model.asset import Node
from .....model.transforms import Array
from ...specs import samples_of
from ..nodes import local_animation
from ..prims import PrimWriter
from .copying import Copier

# Blender keys a rotation as Euler angles in single precision.
TOLERANCE = 1e-4


def restore_transform(old: Sdf.PrimSpec, prim: PrimWriter, node: Node, copier: Copier) -> None:
    operations = [each for each in old.attributes if each.name.startswith("xformOp")]
    keys = [time for each in operations for time in samples_of(each)]
    context = copier.context
    if not keys or node in context.layout.without_transform:
        return
    xformable = UsdGeom.Xformable(copier.original.stage.GetPrimAtPath(old.path))
    if not xformable or xformable.GetResetXformStack() != context.layout.is_reset(node):
        return
    still = np.array([context.timeline.start]), context.layout.local_matrix(node)[None]
    times, matrices = local_animation(node, context) or still
    stated = [np.array(xformable.GetLocalTransformation(time)).T for time in _their_times(times, keys, copier)]
    if _is_same_track(np.array(stated), matrices):
        for each in [each.name for each in prim.spec.attributes if each.name.startswith("xformOp")]:
            prim.remove(each)
        for each in operations:
            copier.copy(each, prim.spec)


def has_same_samples(old: Sdf.AttributeSpec, new: Sdf.AttributeSpec, copier: Copier) -> bool:
    """Of a number, such as a drive's target."""
    times = samples_of(new)
    if not times or not isinstance(new.default, float):
        return False
    attribute = copier.original.stage.GetAttributeAtPath(old.path)
    stated = [attribute.Get(time) for time in _their_times(np.array(times), samples_of(old), copier)]
    return _is_same_track(
        np.array(stated, float), np.array([new.layer.QueryTimeSample(new.path, each) for each in times])
    )


def _their_times(times: Array, keys: list[float], copier: Copier) -> list[float]:
    """Our time codes on the imported file's timeline, and then its last key."""
    theirs = [copier.context.timeline.convert(time, copier.original.timeline) for time in times.tolist()]
    return [*theirs, max(theirs[-1], *keys)]


def _is_same_track(stated: Array, written: Array) -> bool:
    """Ours stands still after its last sample, so theirs must too."""
    written = np.concatenate([written, written[-1:]])
    return bool(np.allclose(stated, written, 0, TOLERANCE * max(1.0, float(np.abs(written).max()))))
