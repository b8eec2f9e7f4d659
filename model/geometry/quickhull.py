"""Quickhull (Barber, Dobkin and Huhdanpaa, 1996), always adding the point that lies farthest outside.

Which faces a point sees is decided exactly, in integers on a fine grid, so the surface is always closed and convex.
"""

import heapq
import math
from collections import Counter

import numpy as np

from ..transforms import Array

GRID = 2**30
FLATNESS = 1e-5
"""A point this near to a face, as a share of the cloud's half size, lies on it. Files hold 32-bit numbers."""
TOLERANCE = FLATNESS * GRID

Edge = tuple[int, int]


def quickhull(points: Array, face_limit: float = math.inf) -> Array:
    """(m, 3) outward triangles over `points`, which must not be flat.

    The hull stops growing before it would have more than `face_limit` polygons.
    """
    low, high = points.min(0), points.max(0)
    hull = _GrowingHull(np.rint((points - (low + high) / 2) * (2 * GRID / (high - low).max())))
    hull.grow(face_limit)
    return np.array(list(hull.corners.values()))


def widest_simplex(points: Array) -> list[int]:
    """Four points, each as far as can be from the span of those before it."""
    axis = int(np.argmax(points.max(0) - points.min(0)))
    chosen = [int(points[:, axis].argmin()), int(points[:, axis].argmax())]
    rest = points - points[chosen[0]]
    for _ in range(2):
        along = rest[chosen[-1]]
        rest = rest - np.outer(rest @ along, along / (along @ along or 1))
        chosen.append(int(np.einsum("ij,ij->i", rest, rest).argmax()))
    return chosen


class _GrowingHull:
    def __init__(self, points: Array) -> None:
        self.points = np.column_stack([points, np.ones(len(points))])
        # Of several points equally far outside a face, the one farthest from the middle is a corner.
        self.preference = np.einsum("ij,ij->i", points, points) * (TOLERANCE / GRID**2 / 4)
        self.exact: dict[int, list[int]] = {}
        self.corners: dict[int, tuple[int, int, int]] = {}
        self.planes: list[tuple[int, int, int, int, float]] = []
        """By face: normal, offset and the normal's length."""
        self.face_of: dict[Edge, int] = {}
        self.polygon_of: list[int] = []
        self.polygon_sizes: Counter[int] = Counter()
        self.outside: dict[int, Array] = {}
        self.queue: list[tuple[float, int]] = []

        a, b, c, d = simplex = widest_simplex(points)
        for index in simplex:
            self._admit(index)
        if np.linalg.det(points[[b, c, d]] - points[a]) > 0:
            b, c = c, b
        for corners in ((a, b, c), (b, a, d), (c, b, d), (a, c, d)):
            self._add_face(*corners, polygon=len(self.planes))
        self._share_out(np.arange(len(points)), 0)

    def grow(self, face_limit: float) -> None:
        while self.queue:
            face = heapq.heappop(self.queue)[1]
            if face not in self.corners:
                continue
            eye = int(self.outside[face][0])
            self._admit(eye)
            seen, horizon = self._look_from(eye, face)
            for each in seen:
                self.polygon_sizes[self.polygon_of[each]] -= 1
                if not self.polygon_sizes[self.polygon_of[each]]:
                    del self.polygon_sizes[self.polygon_of[each]]
            if len(self.polygon_sizes) + len(horizon) > face_limit:
                return
            for each in seen:
                del self.corners[each]
            first = len(self.planes)
            for a, b, coplanar in horizon:
                self._add_face(a, b, eye, self.polygon_of[self.face_of[b, a]] if coplanar else len(self.planes))
            orphans = np.concatenate([self.outside.pop(each) for each in seen if each in self.outside])
            if len(orphans) > 1:
                self._share_out(orphans, first)

    def _admit(self, index: int) -> None:
        self.exact[index] = [int(each) for each in self.points[index, :3].tolist()]

    def _look_from(self, eye: int, face: int) -> tuple[list[int], list[tuple[int, int, bool]]]:
        """The faces that `eye` sees, and the edges around them, each with whether the face beyond is level with it."""
        x, y, z = self.exact[eye]
        seen, horizon = [face], []
        for each in seen:
            a, b, c = self.corners[each]
            for start, end in ((a, b), (b, c), (c, a)):
                beyond = self.face_of[end, start]
                if beyond in seen:
                    continue
                nx, ny, nz, offset, length = self.planes[beyond]
                height = nx * x + ny * y + nz * z - offset
                if height > 0:
                    seen.append(beyond)
                else:
                    horizon.append((start, end, height > -TOLERANCE * length))
        return seen, horizon

    def _add_face(self, a: int, b: int, c: int, polygon: int) -> None:
        (x, y, z), (ux, uy, uz), (vx, vy, vz) = self.exact[a], self.exact[b], self.exact[c]
        ux, uy, uz, vx, vy, vz = ux - x, uy - y, uz - z, vx - x, vy - y, vz - z
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        face = self.face_of[a, b] = self.face_of[b, c] = self.face_of[c, a] = len(self.planes)
        self.corners[face] = a, b, c
        self.planes.append((nx, ny, nz, nx * x + ny * y + nz * z, math.hypot(nx, ny, nz)))
        self.polygon_of.append(polygon)
        self.polygon_sizes[polygon] += 1

    def _share_out(self, indices: Array, first: int) -> None:
        """Give each point to the face, from `first` on, that it lies farthest outside; farthest points first."""
        planes = np.array([(x / n, y / n, z / n, -offset / n) for x, y, z, offset, n in self.planes[first:]])
        heights = planes @ self.points.take(indices, 0).T
        height = heights.max(0)
        outside = (height > TOLERANCE).nonzero()[0]
        if not len(outside):
            return
        indices, face = indices[outside], heights.argmax(0)[outside]
        rank = -height[outside] - self.preference[indices]
        order = np.lexsort((rank, face))
        indices, start = indices[order], 0
        for number, count in enumerate(np.bincount(face).tolist(), first):
            if count:
                self.outside[number] = indices[start : start + count]
                heapq.heappush(self.queue, (float(rank[order[start]]), number))
                start += count
