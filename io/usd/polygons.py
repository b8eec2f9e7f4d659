"""USD's polygons as PhysX sees them: fans of triangles."""

import numpy as np

from ...model.transforms import Array


def fan_triangles(counts: Array, indices: Array) -> tuple[Array, Array]:
    """(m, 3) vertex indices, and for each triangle the face that it is part of."""
    per_face = np.maximum(counts - 2, 0)
    faces = np.repeat(np.arange(len(counts)), per_face)
    first = (np.cumsum(counts) - counts)[faces]
    step = np.arange(len(faces)) - (np.cumsum(per_face) - per_face)[faces]
    return np.stack([indices[first], indices[first + step + 1], indices[first + step + 2]], axis=1), faces
