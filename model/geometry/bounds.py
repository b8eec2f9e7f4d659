"""Tight boxes and spheres around points."""

from itertools import combinations, product

import numpy as np

from ..shapes import Box, Mesh, Sphere
from ..transforms import Array, as_vector, compose, rotation_about
from .moments import diagonalize, mesh_moments

BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))

_TURNS = [np.array([rotation_about(axis, np.radians(angle)) for angle in range(90)]) for axis in np.eye(3)[[2, 0, 1]]]


def bounding_box(hull: Mesh) -> tuple[Box, Array]:
    """A box around a hull, and its pose.

    Like PhysX's, it starts on the axes of inertia and turns about each by whole degrees to save volume. It keeps to
    the coordinate axes if that is no larger.
    """
    axes = diagonalize(mesh_moments(hull, hollow=False).covariance)[1]
    for turns in _TURNS:
        frames = axes @ turns
        volumes = np.ptp(hull.vertices @ frames, axis=1).prod(1)
        axes = frames[np.argmax(volumes < volumes.min() * (1 + 1e-6))]
    if np.ptp(hull.vertices @ axes, axis=0).prod() > np.ptp(hull.vertices, axis=0).prod() * (1 - 1e-6):
        axes = np.eye(3)
    along = hull.vertices @ axes
    low, high = along.min(0), along.max(0)
    return Box(as_vector((high - low) / 2)), compose(axes @ (low + high) / 2, axes)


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
