"""Cleaning polygons, and cutting them into a collider's triangles."""

from dataclasses import replace

import numpy as np

from ....model.transforms import Array
from ....model.visuals import Visual

# Ear clipping takes quadratic time or worse, so a larger concave face is cut as a fan.
_MOST_CLIPPED_CORNERS = 500


def keep_faces(visual: Visual, kept: Array) -> Visual:
    chosen = visual.with_corners(np.repeat(kept, visual.face_sizes))
    return replace(chosen, face_sizes=visual.face_sizes[kept], face_slots=visual.face_slots[kept])


def without_collapsed_corners(visual: Visual) -> Visual:
    """Without edges from a vertex to itself and faces of under three corners, which Blender cannot hold."""
    if (visual.face_sizes < 3).any():
        visual = keep_faces(visual, visual.face_sizes >= 3)
    following, starts = np.roll(visual.corners, -1), visual.face_starts
    following[starts + visual.face_sizes - 1] = visual.corners[starts]
    distinct = visual.corners != following
    if distinct.all():
        return visual
    sizes = np.add.reduceat(distinct.astype(int), starts)
    return keep_faces(replace(visual.with_corners(distinct), face_sizes=sizes), sizes >= 3)


def triangulate(visual: Visual) -> Array:
    """(m, 3) vertex indices: a fan for each convex face, and clipped ears for each concave one."""
    sizes, starts = visual.face_sizes, visual.face_starts
    if (sizes == 3).all():
        return visual.corners.reshape(-1, 3)
    first_triangles = starts - 2 * np.arange(len(sizes))
    first = np.repeat(starts, sizes - 2)
    second = first + np.arange(len(first)) - np.repeat(first_triangles, sizes - 2) + 1
    triangles = np.column_stack([first, second, second + 1])

    points = visual.positions[visual.corners]
    areas = np.cross(points[second] - points[first], points[second + 1] - points[first])
    normals = np.add.reduceat(areas, first_triangles)
    faces = np.repeat(np.arange(len(sizes)), sizes - 2)
    for face in np.unique(faces[np.einsum("ij,ij->i", areas, normals[faces]) < 0]):
        start, size = starts[face], sizes[face]
        if size <= _MOST_CLIPPED_CORNERS:
            ears = _clip_ears(points[start : start + size], normals[face])
            triangles[first_triangles[face] :][: size - 2] = start + np.array(ears)
    return visual.corners[triangles]


def _clip_ears(points: Array, normal: Array) -> list[tuple[int, int, int]]:
    axis = int(np.abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * points[:, (axis + 2) % 3] * np.sign(normal[axis])
    ring, ears, misses = list(range(len(points))), [], 0

    def left_of(start: int, end: int, others: Array) -> Array:
        return ((flat[end] - flat[start]).conjugate() * (others - flat[start])).imag

    while len(ring) > 2:
        a, b, c = ring[:3]
        others = flat[ring[3:]]
        inside = (left_of(a, b, others) > 0) & (left_of(b, c, others) > 0) & (left_of(c, a, others) >= 0)
        # A face that crosses itself may have no ear; after a whole lap the rest is cut as it comes.
        if misses > len(ring) or (left_of(a, b, flat[c]) > 0 and not inside.any()):
            ears.append((a, b, c))
            del ring[1]
            misses = misses if misses > len(ring) + 1 else 0
        else:
            ring.append(ring.pop(0))
            misses += 1
    return ears
