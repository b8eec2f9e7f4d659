"""Where two parts meet, and the axis that a hinge between them would have."""

from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...model.shapes import Mesh
from ...model.transforms import Array

MOST_SAMPLES = 3000
NEAR = 0.01
"""As a share of the smaller part's size: how much farther than the nearest a point may be, and still touch."""


def touching_points(first: Mesh, second: Mesh) -> Array:
    """(n, 3) points where the meshes overlap, touch, or come nearest. Both need faces."""
    size = min(float(np.ptp(mesh.vertices, axis=0).max()) for mesh in (first, second))
    found = [
        nearest_points(_samples(one, other, size / 40), other) for one, other in ((first, second), (second, first))
    ]
    points, gaps = (np.concatenate(each) for each in zip(*found, strict=True))
    return points[gaps <= gaps.min() + NEAR * size]


def principal_axes(points: Array) -> tuple[Array, Array, Array]:
    """The middle of the points, and their directions (as rows) and extents from the longest to the shortest."""
    centred = points - points.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    along = centred @ axes.T
    extents = np.ptp(along, axis=0)
    order = np.argsort(-extents, kind="stable")
    return points.mean(0) + (along.min(0) + along.max(0)) / 2 @ axes, axes[order], extents[order]


def hinge_direction(points: Array) -> Array | None:
    """Along a seam or a pin, as of a door; across a patch, as of a wheel on its hub; None for a single point."""
    _, axes, (longest, middle, shortest) = principal_axes(points)
    if longest < 1e-6:
        return None
    is_round_pin = shortest > 0.9 * middle and longest > 1.1 * middle
    return axes[0] if longest > 2 * middle or is_round_pin else axes[2]


def _samples(mesh: Mesh, other: Mesh, step: float) -> Array:
    """Points along the edges; of too many, those nearest the other mesh's bounds."""
    edges = np.unique(np.sort(mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    start, end = mesh.vertices[edges.T]
    lengths = np.linalg.norm(end - start, axis=1)
    counts = (lengths / max(step, lengths.sum() / (20 * MOST_SAMPLES), 1e-30)).astype(int)
    edge = np.repeat(np.arange(len(edges)), counts)
    share = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge] + 1) / (counts[edge] + 1)
    points = np.concatenate([mesh.vertices, start[edge] + share[:, None] * (end - start)[edge]])
    outside = np.linalg.norm(points - points.clip(other.vertices.min(0), other.vertices.max(0)), axis=1)
    near = points[outside <= np.sort(outside)[:MOST_SAMPLES][-1]]
    return near[:: len(near) // MOST_SAMPLES or 1]


def nearest_points(points: Array, mesh: Mesh) -> tuple[Array, Array]:
    """For each point, the place halfway to the mesh and the gap; for a point inside, itself and no gap."""
    tree: Any = BVHTree.FromPolygons(mesh.vertices.tolist(), mesh.triangles.tolist())  # The stubs say None.
    hits = [tree.find_nearest(point)[:2] for point in points.tolist()]
    nearest, normals = np.array(hits).transpose(1, 0, 2)
    gaps = np.linalg.norm(points - nearest, axis=1)
    in_bounds = (points == points.clip(mesh.vertices.min(0), mesh.vertices.max(0))).all(1)
    inside = in_bounds & (((points - nearest) * normals).sum(1) < -0.9 * gaps)
    return np.where(inside[:, None], points, (points + nearest) / 2), gaps * ~inside
