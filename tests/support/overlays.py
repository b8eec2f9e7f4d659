"""What the viewport would draw, without a GPU."""

import time

import bpy
import numpy as np

from physics_assets.addon.overlays.handlers import sheet_of


def sheet():
    return sheet_of(bpy.context)


def strokes():
    """Once the scene is evaluated, and nothing is left for a later redraw."""
    bpy.context.view_layer.update()
    while (result := sheet().strokes(bpy.context)) is not None and sheet().is_behind:
        time.sleep(0.02)
    return result


def drawn(ink, style=None):
    """(n, 3) the points in one ink, in metres."""
    chosen = [each for each in strokes() if each.ink == ink and style in (None, each.style)]
    return np.concatenate([np.zeros((0, 3)), *(each.points[each.cells.ravel()] for each in chosen)])


def bounds(ink):
    points = drawn(ink)
    return np.array([points.min(0), points.max(0)])


def handles(obj):
    """By name: each handle of the object, and its frame."""
    bpy.context.view_layer.objects.active = obj
    strokes()
    return {handle.name: (handle, frame) for handle, frame in sheet().handles(bpy.context)}


def distance_to_lines(point, ends):
    """To the nearest of the segments whose ends alternate in `ends`."""
    start, along = ends[::2], ends[1::2] - ends[::2]
    share = (((point - start) * along).sum(1) / (along**2).sum(1).clip(1e-30)).clip(0, 1)
    return np.linalg.norm(start + share[:, None] * along - point, axis=1).min()
