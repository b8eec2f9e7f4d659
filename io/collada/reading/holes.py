"""Polygons with holes, which Blender and PhysX do not have, as triangles between their own corners.

This is a constrained Delaunay triangulation by gift wrapping: the edges that still lack a triangle on their left form a
front, and each in turn takes the visible corner at which it subtends the largest angle. Unlike ear clipping, that needs
no special cases for corners in a row, or for holes that touch. Points in the polygon's plane are complex numbers.
"""

from itertools import pairwise

import numpy as np

from ....model.transforms import Array

MOST_CORNERS = 5_000
"""Of one polygon with its holes, since the time grows with their square."""
# Coordinates become whole numbers up to this, so that every test of which side a point is on is exact.
_GRID = 2**24
# Files round their numbers, so a corner this near to an edge or another corner touches it.
_TOUCHING = 2e-5 * _GRID

_Front = dict[tuple[int, int], None]


def cut_around_holes(points: Array, sizes: list[int]) -> Array | None:
    """(m, 3) indices into `points`, which hold the outline and then each hole. None if they bound no surface."""
    outline, *holes = np.split(np.arange(len(points)), np.cumsum(sizes)[:-1])
    flat = _flattened(points, outline)
    merged = np.array([np.argmax(np.abs(flat - each) <= _TOUCHING) for each in flat])
    corners = np.unique(merged)
    front: _Front = {}
    # Writers wind holes either way. Here the surface is to the left of every edge.
    for ring in (outline, *(hole[::-1] if _area(flat[hole]) > 0 else hole for hole in holes if len(hole) >= 3)):
        for start, end in pairwise(merged[[*ring, ring[0]]].tolist()):
            for edge in pairwise(_corners_along(start, end, corners, flat)):
                _add_edge(front, *edge)
    triangles = []
    edges = np.array(list(front), int).reshape(-1, 2)
    area = _left_of(0, *flat[edges.T]).sum()
    while front:
        (a, b), _ = front.popitem()
        if (c := _apex(flat[a], flat[b], flat[edges], flat[corners])) is None or len(triangles) > 3 * len(points):
            return None
        triangles.append((a, b, c := int(corners[c])))
        _add_edge(front, a, c)
        _add_edge(front, c, b)
        edges = np.vstack([edges, [(a, c), (c, b)]])
    # A hole within a hole would be covered twice.
    is_sound = triangles and np.isclose(_left_of(*flat[np.transpose(triangles)]).sum(), area)
    return np.array(triangles) if is_sound else None


def _flattened(points: Array, outline: Array) -> Array:
    """Seen from the side from which the outline runs anticlockwise."""
    points = points - points[0]
    normal = np.cross(points[outline], np.roll(points[outline], -1, axis=0)).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    points = np.round(points * (_GRID / max(np.abs(points).max(), 1e-30)))
    return points[:, (axis + 1) % 3] + 1j * points[:, (axis + 2) % 3] * np.sign(normal[axis])


def _left_of(start: Array | complex, end: Array | complex, point: Array | complex) -> Array:
    """Twice the area of the triangle, above zero where the point is to the left of the line."""
    return np.imag(np.conj(end - start) * (point - start))


def _area(ring: Array) -> float:
    return float(_left_of(0, ring, np.roll(ring, -1)).sum() / 2)


def _corners_along(start: int, end: int, corners: Array, flat: Array) -> list[int]:
    """An edge's ends with the corners that lie on it between them, as where a door meets the foot of its wall."""
    if not (length := abs(flat[end] - flat[start])):
        return []
    places = (flat[corners] - flat[start]) * np.conj(flat[end] - flat[start]) / length
    between = (np.abs(places.imag) <= _TOUCHING) & (places.real > 1) & (places.real < length - 1)
    return [start, *corners[between][np.argsort(places.real[between])].tolist(), end]


def _add_edge(front: _Front, start: int, end: int) -> None:
    """Two edges that run against each other have no surface between them."""
    if (end, start) in front:
        del front[end, start]
    else:
        front[start, end] = None


def _apex(a: complex, b: complex, edges: Array, corners: Array) -> int | None:
    """The corner to the left of an edge that makes a triangle with no corner in it and no edge through it."""
    left = np.flatnonzero(_left_of(a, b, corners) > 0)
    others, (starts, ends) = corners[left], edges.T
    for place in left[np.argsort(-np.angle((b - others) * np.conj(a - others)))].tolist():
        c = complex(corners[place])
        if np.count_nonzero((_left_of(b, c, others) >= 0) & (_left_of(c, a, others) >= 0)) > 1:
            continue
        if not any(_crosses(end, c, starts, ends) for end in (a, b)):
            return place
    return None


def _crosses(a: complex, b: complex, starts: Array, ends: Array) -> bool:
    parted = _left_of(a, b, starts) * _left_of(a, b, ends) < 0
    starts, ends = starts[parted], ends[parted]
    return bool((_left_of(starts, ends, a) * _left_of(starts, ends, b) < 0).any())
