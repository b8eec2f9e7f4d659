"""Whether convex solids share a point, for many pairs at once."""

import numpy as np

from ..geometry.hull import Hull
from ..geometry.pieces import Piece
from ..geometry.ragged import expand, least_of_each, starts_of
from ..shapes import Box, Capsule, Cone, Cylinder, Plane, Sphere
from ..transforms import Array

BATCH = 20_000
ITERATIONS = 150
_NOWHERE = 1e30
_BOX_NORMALS = np.concatenate([np.eye(3), -np.eye(3)])


class Solids:
    """Each solid is where its height is below zero. That is the greatest of its planes' heights, n · x − d, and of
    a round term: cos (distance to a piece of its axis − radius) + sin · z. A height is convex, and its slope is 1.
    """

    def __init__(self, pieces: list[Piece], boxes: Array) -> None:
        self.boxes = boxes
        self._poses = np.array([piece.pose for piece in pieces])
        described = [_describe(piece) for piece in pieces]
        self._planes = np.concatenate([planes for planes, _ in described])
        self._counts = np.array([len(planes) for planes, _ in described])
        self._rounds = np.array([round_term for _, round_term in described])
        self.first_triangle = len(pieces)

    def add_triangles(self, corners: Array) -> Array:
        """Add (n, 3, 3) triangles as the planes of their front, back and edges, and return their numbers."""
        edges = np.roll(corners, -1, axis=1) - corners
        front = np.cross(edges[:, 0], edges[:, 1])[:, None]
        normals = np.concatenate([front, -front, np.cross(edges, front)], axis=1)
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        offsets = (normals * corners[:, [0, 0, 0, 1, 2]]).sum(2, keepdims=True)
        count = len(corners)
        self._planes = np.concatenate([self._planes, np.concatenate([normals, offsets], axis=2).reshape(-1, 4)])
        self._counts = np.concatenate([self._counts, np.full(count, 5)])
        self._rounds = np.concatenate([self._rounds, np.tile(_NOT_ROUND, (count, 1))])
        self._poses = np.concatenate([self._poses, np.tile(np.eye(4), (count, 1, 1))])
        self.boxes = np.concatenate([self.boxes, np.stack([corners.min(1), corners.max(1)], axis=1)])
        return np.arange(len(self._counts) - count, len(self._counts))

    def height(self, solid: Array, points: Array, depth: Array) -> tuple[Array, Array]:
        """Each point's height over its solid, and the gradient.

        A triangle is made a slab: `depth` / 2 wider all round, and 2 `depth` thick.
        """
        rotation = self._poses[solid, :3, :3]
        local = np.einsum("nij,ni->nj", rotation, points - self._poses[solid, :3, 3])
        starts = starts_of(self._counts)[solid]
        owner, plane = expand(starts, self._counts[solid])
        heights = np.einsum("ni,ni->n", self._planes[plane, :3], local[owner]) - self._planes[plane, 3]
        growth = np.array([0, 2, 0.5, 0.5, 0.5])[np.minimum(plane - starts[owner], 4)]
        heights -= (solid >= self.first_triangle)[owner] * growth * depth[owner]
        top = least_of_each(owner, -heights)

        radius, half, cosine, sine = self._rounds[solid].T
        spoke = local.copy()
        spoke[:, 2] -= local[:, 2].clip(-half, half)
        distance = np.linalg.norm(spoke, axis=1)
        round_height = cosine * (distance - radius) + sine * local[:, 2]
        round_slope = (cosine / np.maximum(distance, 1e-30))[:, None] * spoke + sine[:, None] * [0, 0, 1]
        slope = np.where((round_height > heights[top])[:, None], round_slope, self._planes[plane[top], :3])
        return np.maximum(round_height, heights[top]), np.einsum("nij,nj->ni", rotation, slope)


_NOT_ROUND = (_NOWHERE, 0.0, 1.0, 0.0)
_NO_PLANES = np.array([[0, 0, 1, _NOWHERE]])


def _describe(piece: Piece) -> tuple[Array, tuple[float, float, float, float]]:
    """The planes, and the round term's radius, half length, cosine and sine."""
    match piece.geometry:
        case Box(half_extents=half):
            return np.column_stack([_BOX_NORMALS, half * 2]), _NOT_ROUND
        case Hull(planes=planes):
            return planes, _NOT_ROUND
        case Plane():
            return np.array([[0.0, 0, 1, 0]]), _NOT_ROUND
        case Sphere(radius=radius):
            return _NO_PLANES, (radius, 0, 1, 0)
        case Capsule(radius=radius, height=height):
            return _NO_PLANES, (radius, height / 2, 1, 0)
        case Cylinder(radius=radius, height=height):
            return np.array([[0, 0, 1, height / 2], [0, 0, -1, height / 2]]), (radius, _NOWHERE, 1, 0)
        case Cone(radius=radius, height=height):
            side = float(np.hypot(radius, height)) or 1
            return np.array([[0, 0, -1, height / 2]]), (radius / 2, _NOWHERE, height / side, radius / side)
    return _NO_PLANES, _NOT_ROUND


def share_a_point(solids: Solids, pairs: Array, depth: Array) -> Array:
    """For each of the (n, 2) pairs, whether some point lies `depth` / 2 inside both."""
    batches = [slice(start, start + BATCH) for start in range(0, len(pairs), BATCH)]
    return np.concatenate([np.zeros(0, bool), *(_search(solids, pairs[each], depth[each]) for each in batches)])


def _search(solids: Solids, pairs: Array, depth: Array) -> Array:
    """The ellipsoid method with deep cuts, on the greater of the two heights.

    The ellipsoid (x − c)ᵀ P⁻¹ (x − c) ≤ 1 always holds every such point. A height h with gradient g at c cuts
    it at α = (h + depth / 2) / √(gᵀ P g): at α ≤ 0 the centre is one, and at α ≥ 1 there is none.
    """
    boxes = solids.boxes[pairs]
    low, high = boxes[:, :, 0].max(1), boxes[:, :, 1].min(1)
    center = (low + high) / 2
    shape = 3 * (np.abs(high - low) / 2 + 2 * depth[:, None])[:, :, None] ** 2 * np.eye(3)
    shared, open_rows = np.zeros(len(pairs), bool), np.arange(len(pairs))
    for _ in range(ITERATIONS):
        own = depth[open_rows]
        (first, slope0), (second, slope1) = (solids.height(pairs[open_rows, side], center, own) for side in (0, 1))
        slope = np.where((first > second)[:, None], slope0, slope1)
        step = np.einsum("nij,nj->ni", shape, slope)
        reach = np.sqrt(np.maximum(np.einsum("ni,ni->n", slope, step), 1e-60))
        cut = (np.maximum(first, second) + own / 2) / reach
        shared[open_rows[cut <= 0]] = True
        going = (cut > 0) & (cut < 1)
        if not going.any():
            break
        open_rows, cut, step = open_rows[going], cut[going, None], (step / reach[:, None])[going]
        center = center[going] - (1 + 3 * cut) / 4 * step
        narrowing = ((1 + 3 * cut) / (2 + 2 * cut) * step)[:, :, None] * step[:, None]
        shape = (9 / 8 * (1 - cut**2))[:, :, None] * (shape[going] - narrowing)
    return shared
