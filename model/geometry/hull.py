"""Convex hulls, exact or reduced as PhysX reduces them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..shapes import Mesh
from ..transforms import Array
from .bounds import BOX_CORNERS, bounding_box
from .quickhull import FLATNESS, quickhull, widest_simplex

FACE_LIMIT = 64
VERTEX_LIMITS = (8, 64)
"""PhysX cooks every hull to fit the GPU, whatever limit is asked for."""
THINNEST = 20 * FLATNESS
"""As a share of the cloud's size."""
SMALLEST = 1e-6
"""Metres; the size that a single point is given."""


@dataclass(frozen=True, eq=False)
class Hull:
    mesh: Mesh
    """The corners, and outward triangles."""
    faces: list[Array]
    """Each polygon's corners, anticlockwise from outside."""
    planes: Array
    """(f, 4) each polygon's unit normal n and offset d; inside, n · x <= d."""

    @cached_property
    def edges(self) -> Array:
        """(e, 2) the polygons' edges, each once."""
        ends = [
            pair for face in map(np.ndarray.tolist, self.faces) for pair in zip(face, face[1:] + face[:1], strict=True)
        ]
        return np.array(sorted({(min(pair), max(pair)) for pair in ends}))

    def transformed(self, matrix: Array) -> "Hull":
        """The matrix must not flatten the hull."""
        mesh = self.mesh.transformed(matrix)
        faces = [face[::-1] for face in self.faces] if np.linalg.det(matrix[:3, :3]) < 0 else self.faces
        return Hull(mesh, faces, _planes(mesh.vertices, faces, self.planes[:, :3] @ np.linalg.inv(matrix[:3, :3])))


def convex_hull(points: Array, vertex_limit: int | None = None, min_thickness: float = 0.0) -> Hull:
    """The hull of any (n, 3) points. It always has a volume: a flat cloud is thickened, to `min_thickness` at least.

    With a `vertex_limit`, it is the hull that PhysX cooks: the farthest points are added until there are 64 faces.
    If that leaves too many corners, a box around the hull is cut by the hull's faces until it has no more to spare.
    """
    if vertex_limit is None:
        return inner_hull(points, math.inf, min_thickness)
    hull = inner_hull(points, FACE_LIMIT, min_thickness)
    limit = min(max(vertex_limit, VERTEX_LIMITS[0]), VERTEX_LIMITS[1])
    return hull if len(hull.mesh.vertices) <= limit else _polyhedron(_cut_box(hull, limit))


def inner_hull(points: Array, face_limit: float, min_thickness: float) -> Hull:
    """The hull of as many of the farthest points as give no more than `face_limit` faces."""
    points = np.asarray(points, float).reshape(-1, 3)
    points = points[np.isfinite(points).all(1)]
    return _polyhedron(_thickened(points if len(points) else np.zeros((1, 3)), min_thickness), face_limit)


def thickness(points: Array) -> tuple[float, Array]:
    """The width of a cloud across its flattest side, to within a small factor, and that direction."""
    a, b, c, _ = points[widest_simplex(points)]
    normal = np.linalg.svd(np.array([b - a, c - a]))[2][2]
    return float(np.ptp(points @ normal)), normal


def _thickened(points: Array, min_thickness: float) -> Array:
    resolvable = 1e-10 * float(np.abs(points).max())
    least = max(min_thickness, resolvable, THINNEST * float(np.ptp(points, axis=0).max()) or SMALLEST)
    for _ in range(3):
        width, normal = thickness(points)
        if width >= least * 0.999:
            break
        shift = normal * (least - width) / 2
        points = np.concatenate([points - shift, points + shift])
    return points


def _polyhedron(points: Array, face_limit: float = math.inf) -> Hull:
    used, triangles = np.unique(quickhull(points, face_limit), return_inverse=True)
    vertices, triangles = points[used], triangles.reshape(-1, 3)
    polygon, normals = _merge_coplanar(vertices, triangles)
    face, corner = np.divmod(np.unique(polygon[:, None] * len(vertices) + triangles), len(vertices))
    # A vertex inside a polygon or along an edge is no corner.
    true_corner = np.bincount(corner) >= 3
    if not true_corner.all() and true_corner.sum() >= 4:
        return _polyhedron(vertices[true_corner])
    counts = np.bincount(face)
    starts = np.cumsum(counts) - counts
    spokes = vertices[corner] - (np.add.reduceat(vertices[corner], starts) / counts[:, None])[face]
    across = np.cross(normals, spokes[starts])
    angle = np.arctan2((spokes * across[face]).sum(1), (spokes * spokes[starts][face]).sum(1))
    loops = corner[np.lexsort((angle, face))]
    faces = [loops[start : start + count] for start, count in zip(starts.tolist(), counts.tolist(), strict=True)]
    return Hull(Mesh(vertices, triangles), faces, _planes(vertices, faces, normals))


def _planes(vertices: Array, faces: list[Array], normals: Array) -> Array:
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return np.column_stack([normals, (normals * vertices[[face[0] for face in faces]]).sum(1)])


def _merge_coplanar(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """Each triangle's polygon, and the polygons' unit normals. Polygons grow from the largest triangles."""
    a, b, c = vertices[triangles.T]
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(areas, 1e-300)[:, None]
    tolerance = FLATNESS * float(np.ptp(vertices, axis=0).max()) / 2
    corners, positions = triangles.tolist(), vertices.tolist()
    beyond = {(t[k - 1], t[k - 2]): (index, t[k]) for index, t in enumerate(corners) for k in range(3)}
    polygon, seeds = [-1] * len(corners), []
    for seed in np.argsort(-areas, kind="stable").tolist():
        if polygon[seed] >= 0:
            continue
        polygon[seed], members = len(seeds), [seed]
        (nx, ny, nz), (ox, oy, oz) = normals[seed].tolist(), positions[corners[seed][0]]
        for member in members:
            i, j, k = corners[member]
            for other, tip in (beyond[i, j], beyond[j, k], beyond[k, i]):
                x, y, z = positions[tip]
                if polygon[other] < 0 and nx * (ox - x) + ny * (oy - y) + nz * (oz - z) < tolerance:
                    polygon[other] = len(seeds)
                    members.append(other)
        seeds.append(seed)
    return np.array(polygon), normals[seeds]


def _cut_box(hull: Hull, vertex_limit: int) -> Array:
    """The corners of the hull's bounding box after cutting it by the hull's planes, deepest cut first."""
    box, pose = bounding_box(hull.mesh)
    corners = (BOX_CORNERS * box.half_extents) @ pose[:3, :3].T + pose[:3, 3]
    on_plane = np.column_stack([BOX_CORNERS < 0, BOX_CORNERS > 0]).astype(float)
    tolerance = 10 * FLATNESS * max(box.half_extents)
    while True:
        heights = corners @ hull.planes[:, :3].T - hull.planes[:, 3]
        height = heights[:, heights.max(0).argmax()]
        above, below = height > tolerance, height < -tolerance
        # Two corners that share two planes are the ends of an edge.
        outer, inner = np.nonzero((on_plane @ on_plane.T >= 2) & above[:, None] & below)
        if not above.any() or not 4 <= len(corners) - above.sum() + len(outer) <= vertex_limit:
            return corners
        share = (height[outer] / (height[outer] - height[inner]))[:, None]
        corners = np.concatenate([corners[~above], corners[outer] + share * (corners[inner] - corners[outer])])
        on_cut = np.concatenate([~below[~above], np.ones(len(outer))])
        on_plane = np.column_stack([np.concatenate([on_plane[~above], on_plane[outer] * on_plane[inner]]), on_cut])
