"""Triangle meshes: cleaning them, and how their faces join."""

from dataclasses import dataclass

import numpy as np

from ..algebra import connected_labels
from ..shapes import Mesh
from ..transforms import Array
from .ragged import expand

AUTOMATIC_WELD = 1e-6
"""As a share of the mesh's size."""


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """A surface that collides on its front."""

    mesh: Mesh
    """Welded, and every triangle has an area."""


def welded(mesh: Mesh, tolerance: float | None = None) -> Mesh:
    """Vertices that round to the same multiple of `tolerance` become one, and faces that have no area go."""
    triangles = np.asarray(mesh.triangles, int).reshape(-1, 3)
    finite = np.all(np.isfinite(mesh.vertices), 1)
    if not finite.any():
        return Mesh(np.zeros((0, 3)), np.zeros((0, 3), int))
    vertices = np.where(finite[:, None], mesh.vertices, mesh.vertices[finite.argmax()])
    size = float(np.ptp(vertices, axis=0).max()) or 1.0
    step = AUTOMATIC_WELD * size if tolerance is None else max(tolerance, 1e-12 * size)
    first, group = equal_rows(np.rint(vertices / step))
    return with_faces(Mesh(vertices[first], group[triangles], mesh.material_slots), finite[triangles].all(1))


def equal_rows(rows: Array) -> tuple[Array, Array]:
    """The index of the first of each distinct row, and which of those each row equals."""
    order = np.lexsort(rows.T)
    new = np.ones(len(rows), bool)
    new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(1)
    group = np.empty(len(rows), int)
    group[order] = np.cumsum(new) - 1
    return order[new], group


def with_faces(mesh: Mesh, keep: Array) -> Mesh:
    """The chosen faces that have an area, and only their vertices."""
    a, b, c = mesh.vertices[mesh.triangles.T]
    keep = keep & (np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-9 * ((b - a) ** 2 + (c - a) ** 2).sum(1))
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.triangles[keep]] = True
    slots = None if mesh.material_slots is None else mesh.material_slots[keep]
    return Mesh(mesh.vertices[used], (np.cumsum(used) - 1)[mesh.triangles[keep]], slots)


def joined(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(triangles))


def part_labels(mesh: Mesh) -> Array:
    """For each vertex, the lowest vertex of its loose part."""
    edges = np.array([mesh.triangles.ravel(), mesh.triangles[:, [1, 2, 0]].ravel()])
    return connected_labels(edges, len(mesh.vertices))


def area_normals(mesh: Mesh) -> Array:
    """(m, 3) each face's normal, as long as twice its area."""
    a, b, c = mesh.vertices[mesh.triangles.T]
    return np.cross(b - a, c - a)


def neighbours(mesh: Mesh) -> Array:
    """(m, 3) the face beyond the edge from corner k to corner k + 1, or -1."""
    edges, reverse = _edge_codes(mesh)
    order = np.argsort(edges)
    found = order[np.minimum(np.searchsorted(edges[order], reverse), len(edges) - 1)]
    return np.where(edges[found] == reverse, found // 3, -1).reshape(-1, 3)


def borders(mesh: Mesh) -> tuple[Array, Array]:
    """The first and the second vertex of each edge that has one face, whichever way its neighbours are wound."""
    start, end = mesh.triangles.ravel().astype(np.int64), mesh.triangles[:, [1, 2, 0]].ravel().astype(np.int64)
    codes = np.minimum(start, end) * len(mesh.vertices) + np.maximum(start, end)
    _, first, uses = np.unique(codes, return_index=True, return_counts=True)
    return start[first[uses == 1]], end[first[uses == 1]]


def outward(mesh: Mesh) -> Mesh:
    """Without materials, and turned right side out if it is closed."""
    inside_out = is_closed(mesh) and signed_volume(mesh) < 0
    return Mesh(mesh.vertices, mesh.triangles[:, ::-1] if inside_out else mesh.triangles)


def is_closed(mesh: Mesh) -> bool:
    """Whether a welded mesh encloses a volume: each edge is walked as often one way as the other."""
    edges, reverse = _edge_codes(mesh)
    return len(edges) > 0 and np.array_equal(np.sort(edges), np.sort(reverse))


def signed_volume(mesh: Mesh) -> float:
    """Of a closed mesh; negative where it is inside out."""
    return float(((mesh.vertices[mesh.triangles[:, 0]] - mesh.vertices[0]) * area_normals(mesh)).sum()) / 6


def _edge_codes(mesh: Mesh) -> tuple[Array, Array]:
    start, end = mesh.triangles.ravel().astype(np.int64), mesh.triangles[:, [1, 2, 0]].ravel().astype(np.int64)
    return start * len(mesh.vertices) + end, end * len(mesh.vertices) + start


def surface_samples(mesh: Mesh, spacing: float) -> tuple[Array, Array]:
    """Points all over each triangle, edges included, at most about `spacing` apart: their triangles, and the points."""
    corners = mesh.vertices[mesh.triangles]
    lengths = np.linalg.norm(corners[:, [1, 2, 0]] - corners[:, [2, 0, 1]], axis=2)
    # Rows run parallel to the shortest edge, so that a long thin triangle gets few points.
    turned = (lengths.argmin(1)[:, None] + np.arange(3)) % 3
    tip, left, right = np.take_along_axis(corners, turned[..., None], 1).swapaxes(0, 1)
    triangle, down = _shares(lengths.max(1) / spacing)
    row, across = _shares(lengths.min(1)[triangle] * down / spacing)
    triangle, down = triangle[row], down[row, None]
    base = left[triangle] + across[:, None] * (right - left)[triangle]
    return triangle, tip[triangle] + down * (base - tip[triangle])


def _shares(steps: Array) -> tuple[Array, Array]:
    """For each number of steps, rounded up, the even shares from 0 to 1: whose they are, and the shares."""
    steps = np.ceil(steps).astype(int)
    owner, index = expand(0, steps + 1)
    return owner, index / np.maximum(steps[owner], 1)


def nearest_on_triangles(corners: Array, points: Array) -> Array:
    """The point of each (n, 3, 3) triangle that is nearest to its (n, 3) point."""
    edges, spokes = corners[:, [1, 2, 0]] - corners, points[:, None] - corners
    share = np.einsum("nki,nki->nk", spokes, edges) / np.einsum("nki,nki->nk", edges, edges)
    misses = spokes - share.clip(0, 1)[..., None] * edges
    to_edge = misses[np.arange(len(points)), np.einsum("nki,nki->nk", misses, misses).argmin(1)]
    normal = np.cross(edges[:, 0], edges[:, 1])
    over_face = (np.einsum("nki,ni->nk", np.cross(edges, spokes), normal) >= 0).all(1)
    to_face = normal * (np.einsum("ni,ni->n", spokes[:, 0], normal) / np.einsum("ni,ni->n", normal, normal))[:, None]
    return points - np.where(over_face[:, None], to_face, to_edge)


def winding_numbers(corners: Array, points: Array) -> Array:
    """The solid angle of the triangles from each point, over 4π: one for each closed part that it is inside."""
    numbers = []
    for point in points:
        spokes = corners - point
        (a, b, c), (la, lb, lc) = spokes.swapaxes(0, 1), np.linalg.norm(spokes, axis=2).T
        # Van Oosterom and Strackee's formula for the tangent of half of it.
        below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
        numbers.append(np.arctan2((a * np.cross(b, c)).sum(1), below).sum() / (2 * np.pi))
    return np.array(numbers)
