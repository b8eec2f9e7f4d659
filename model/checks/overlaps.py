"""Colliders that start inside each other.

A pair is reported only when a point is found that lies well inside both, so there are no false alarms. A triangle mesh,
and any concave shape, counts as a thin slab behind each of its triangles.
"""

from collections.abc import Iterator

import numpy as np

from ..geometry.broadphase import overlapping_pairs
from ..geometry.bvh import BVHForest
from ..geometry.pieces import Piece
from ..geometry.triangles import TriangleMesh
from ..shapes import Plane
from ..transforms import Array, transform_points
from .findings import Finding, about
from .solids import Solids, share_a_point
from .survey import Survey

LEAST_DEPTH = 0.002
LEAST_SHARE = 0.02
"""An overlap counts when it is deeper than both: metres, and this share of the thinner collider."""
MOST_TRIANGLES = 64
"""Of those near a collider, which keeps the time linear. They are taken evenly."""


def check(survey: Survey) -> Iterator[Finding]:
    colliders = list(survey.pieces)
    reported = set()
    for first, second in _overlapping(survey):
        own, other = colliders[first].node, colliders[second].node
        actors = [body.node if (body := survey.owners[node]) else node for node in (own, other)]
        if frozenset(actors) not in reported:
            reported.add(frozenset(actors))
            # Filtering a body from the floor is no cure.
            fixable = survey.is_dynamic(other)
            yield about(own, "overlap", f"it starts inside {other.name}", other=other.name, fixable=fixable)


def _overlapping(survey: Survey) -> list[tuple[int, int]]:
    """Indices into the survey's pieces; the first of a pair is dynamic."""
    colliders, pieces = list(survey.pieces), list(survey.pieces.values())
    boxes = survey.world_bounds.copy()
    usable = np.isfinite(boxes).all((1, 2))
    dynamic = np.array([survey.is_dynamic(each.node) for each in colliders], bool) & usable
    if not dynamic.any():
        return []
    is_plane, is_mesh = (np.array([isinstance(p.geometry, kind) for p in pieces]) for kind in (Plane, TriangleMesh))
    boxes[is_plane] = boxes[dynamic, 0].min(0), boxes[dynamic, 1].max(0)
    # A mesh's slabs lie behind it, outside its box.
    reach = np.where(is_mesh, LEAST_DEPTH, -LEAST_DEPTH / 4)[:, None, None] * [[-1], [1]]
    rows = np.flatnonzero(usable)
    near = rows[np.array(overlapping_pairs(_as_aabbs((boxes + reach)[rows]), dynamic[rows]))]
    near = np.where(dynamic[near[0]], near, near[::-1])
    pairs = [pair for pair in sorted(near.T.tolist()) if survey.can_touch(colliders[pair[0]], colliders[pair[1]])]
    if not pairs:
        return []
    pairs = np.array(pairs)
    thickness = np.where(is_plane, np.inf, np.ptp(survey.local_bounds, axis=1).min(1))
    thickness[is_mesh & ~dynamic] = np.inf
    rest = np.nan_to_num([each.settings.rest_offset for each in colliders])
    depth = np.maximum(LEAST_DEPTH, LEAST_SHARE * thickness[pairs].min(1)) - np.minimum(rest[pairs].sum(1), 0)
    return [(first, second) for first, second in pairs[pieces_overlap(pieces, boxes, pairs, depth)].tolist()]


def pieces_overlap(pieces: list[Piece], boxes: Array, pairs: Array, depth: Array) -> Array:
    """The indices of those of the (n, 2) pairs that overlap by more than their depth. `boxes` are around the pieces."""
    solids, is_mesh = Solids(pieces, boxes), np.array([isinstance(each.geometry, TriangleMesh) for each in pieces])
    pair, parts = np.arange(len(pairs)), pairs.copy()
    for side in (1, 0):
        pair, parts = _split_meshes(pair, parts, side, is_mesh, solids, pieces)
    return np.unique(pair[share_a_point(solids, parts, depth[pair])])


def _as_aabbs(boxes: Array) -> Array:
    """(n, 2, 3) low and high corners, in the form that the broadphase takes."""
    return np.concatenate([boxes[:, 0].T, -boxes[:, 1].T])


def _split_meshes(
    pair: Array, parts: Array, side: int, is_mesh: Array, solids: Solids, pieces: list[Piece]
) -> tuple[Array, Array]:
    """Replace each row that has a mesh on this side by rows for its triangles that are near the other side."""
    split = is_mesh[parts[:, side]]
    rows = np.flatnonzero(split)
    rows = rows[np.argsort(parts[rows, side], kind="stable")]
    numbers, starts = np.unique(parts[rows, side], return_index=True)
    kept, corners = [], []
    for number, own in zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False):
        geometry = pieces[number].geometry
        assert isinstance(geometry, TriangleMesh)
        triangles = transform_points(pieces[number].pose, geometry.mesh.vertices)[geometry.mesh.triangles]
        bvh = BVHForest([_as_aabbs(np.stack([triangles.min(1), triangles.max(1)], axis=1))])
        row, triangle = bvh.query(np.zeros(len(own), int), _as_aabbs(solids.boxes[parts[own, 1 - side]]))
        stride = -(-np.bincount(row)[row] // MOST_TRIANGLES)
        chosen = (np.arange(len(row)) - np.searchsorted(row, row)) % stride == 0
        kept.append(own[row[chosen]])
        corners.append(triangles[triangle[chosen]])
    if not kept:
        return pair, parts
    kept = np.concatenate(kept)
    added = parts[kept]
    added[:, side] = solids.add_triangles(np.concatenate(corners))
    return np.concatenate([pair[~split], pair[kept]]), np.concatenate([parts[~split], added])
