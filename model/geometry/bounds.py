"""Tight boxes and spheres around points."""

from itertools import combinations, product

import numpy as np

from ..shapes import Box, Mesh, Sphere
from ..transforms import Array, as_vector, compose

BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def bounding_box(hull: Mesh, points: Array) -> tuple[Box, Array]:
    """A box around `points` and its pose: the smallest that lies flush with a face and an edge of their rough `hull`.

    The box keeps to the coordinate axes unless turning it saves volume.
    """
    corners = hull.vertices[hull.triangles]
    edges = (np.roll(corners, 1, axis=1) - corners).reshape(-1, 3)
    normals = np.cross(edges[0::3], edges[1::3]).repeat(3, axis=0)
    frames = np.stack([edges, np.cross(normals, edges), normals], axis=1)
    frames = np.concatenate([np.eye(3)[None], frames / np.linalg.norm(frames, axis=2, keepdims=True)])
    volumes = np.ptp(hull.vertices @ frames.reshape(-1, 3).T, axis=0).reshape(-1, 3).prod(1)
    turned = frames[volumes.argmin()]
    saves = np.ptp(points @ turned.T, axis=0).prod() < 0.999 * np.ptp(points, axis=0).prod()
    axes = turned if saves else frames[0]
    along = points @ axes.T
    low, high = along.min(0), along.max(0)
    return Box(as_vector((high - low) / 2)), compose((low + high) / 2 @ axes, axes.T)


def bounding_sphere(points: Array) -> tuple[Sphere, Array]:
    """The smallest sphere around the points, and its pose. The farthest point joins the few that hold the sphere."""
    held, center, radius = points[:1], points[0], 0.0
    for _ in range(100):
        distances = np.linalg.norm(points - center, axis=1)
        if distances.max() <= radius * (1 + 1e-7):
            break
        held, center, radius = _smallest_through(points[distances.argmax()], held)
    return Sphere(float(np.linalg.norm(points - center, axis=1).max())), compose(center)


def _smallest_through(point: Array, others: Array) -> tuple[Array, Array, float]:
    """The smallest sphere through `point` that holds `others`: the points on it, its centre and its radius."""
    spheres = []
    for count in (1, 2, 3):
        for chosen in map(np.array, combinations(others, count)):
            # The centre c is as far from each chosen q as from p: (q − p) · (c − p) = |q − p|² / 2.
            spokes = chosen - point
            center = point + np.linalg.lstsq(spokes, (spokes**2).sum(1) / 2, rcond=1e-9)[0]
            radius = float(np.linalg.norm(np.vstack([others, point]) - center, axis=1).max())
            spheres.append((np.vstack([chosen, point]), center, radius))
    return min(spheres, key=lambda sphere: sphere[2])
