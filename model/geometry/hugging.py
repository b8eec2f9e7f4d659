"""Shrinks convex pieces onto the solid that they stand for.

CoACD remeshes a mesh that cuts through itself on a grid, and its pieces then stand out by up to a cell all round.
"""

import numpy as np

from ..shapes import Mesh
from ..transforms import Array
from .hull import inner_hull, thickness
from .triangles import winding_numbers

PIECE_FACES = 128
"""Each face is one pass over the triangles."""


def hugged(points: Array, solid: Mesh) -> Array:
    """Points whose hull is that of all of the solid that lies in the hull of `points`; none, if that is flat."""
    hull, corners = inner_hull(points, PIECE_FACES, 0), solid.vertices[solid.triangles]
    inside = hull.mesh.vertices[winding_numbers(corners, hull.mesh.vertices) > 0.5]
    for plane in hull.planes:
        corners = _clipped(corners, plane)
    found = np.unique(np.concatenate([inside, corners.reshape(-1, 3)]), axis=0)
    has_volume = len(found) > 3 and thickness(found)[0] > 1e-5 * np.ptp(solid.vertices, axis=0).max()
    return found if has_volume else found[:0]


def _clipped(corners: Array, plane: Array) -> Array:
    """The parts of (m, 3, 3) triangles that lie behind a plane, as triangles."""
    height = corners @ plane[:3] - plane[3]
    outside = (height > 0).sum(1)
    is_cut = (outside == 1) | (outside == 2)
    whole, corners, height, outside = corners[outside == 0], corners[is_cut], height[is_cut], outside[is_cut]
    # The corner that is alone on its side comes first.
    order = (((height > 0) == (outside == 1)[:, None]).argmax(1)[:, None] + np.arange(3)) % 3
    (a, b, c), (ha, hb, hc) = (
        np.moveaxis(each[np.arange(len(order))[:, None], order], 1, 0) for each in (corners, height)
    )
    ab, ac = a + (ha / (ha - hb))[:, None] * (b - a), a + (ha / (ha - hc))[:, None] * (c - a)
    tips, stumps = np.stack([a, ab, ac], 1), np.stack([[ab, b, c], [ab, c, ac]]).transpose(2, 0, 1, 3)
    return np.concatenate([whole, tips[outside == 2], stumps[outside == 1].reshape(-1, 3, 3)])
