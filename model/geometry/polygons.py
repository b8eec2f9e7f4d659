"""Polygons as PhysX sees them: fans of triangles."""

import numpy as np

from ..transforms import Array

SLIVER = 1e-4
"""As a share of the face's area."""


def fan_triangles(counts: Array, indices: Array) -> tuple[Array, Array]:
    """(m, 3) vertex indices, and for each triangle the face that it is part of."""
    per_face = np.maximum(counts - 2, 0)
    faces = np.repeat(np.arange(len(counts)), per_face)
    first = (np.cumsum(counts) - counts)[faces]
    step = np.arange(len(faces)) - (np.cumsum(per_face) - per_face)[faces]
    return np.stack([indices[first], indices[first + step + 1], indices[first + step + 2]], axis=1), faces


def folded_faces(vertices: Array, triangles: Array, faces: Array) -> Array:
    """The faces whose fan folds over itself, and so covers more than the face. Only a concave face does that."""
    if len(faces) < 2 or not (faces[1:] == faces[:-1]).any():
        return np.zeros(0, int)
    first, second, third = vertices[triangles].transpose(1, 0, 2)
    normals = np.cross(second - first, third - first)
    whole = np.stack([np.bincount(faces, column) for column in normals.T], axis=1)[faces]
    # Corners in a straight line give slivers that face either way.
    backward = np.einsum("ij,ij->i", normals, whole) < -SLIVER * np.einsum("ij,ij->i", whole, whole)
    return np.unique(faces[backward])
