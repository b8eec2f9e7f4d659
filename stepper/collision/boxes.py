"""Box against box: the separating axis test, then one face clipped by the other."""

import numpy as np

from ...model.algebra import LAST, NEXT, TINY, cross, dot, length, rotate, unrotate
from ...model.transforms import Array
from .batches import first_where, unrotate_each
from .pairs import ContactPoints, Pairs, chosen
from .time_of_impact import at_time_of_impact_in_stages

FACE_PREFERENCE = 1e-3
"""As a share of the size: by how much an edge pair must beat the faces, and a face of b those of a."""

MANY_PAIRS = 300
"""More pairs than this are tested in single precision, with relative positions."""
ALIKE = 30
"""Double precision stays where one box is this many times the other's size: rounding would outweigh the preference."""

_CYCLE = np.array([NEXT, LAST, np.arange(3)])
"""Column k is a face's two tangent axes, then its normal axis k."""
_SQUARE = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]], np.float32)
_CORNERS = np.column_stack([_SQUARE, np.ones(4, np.float32)])
_EDGES = np.roll(_CORNERS, -1, axis=0) - _CORNERS


def box_box(pairs: Pairs) -> ContactPoints:
    return at_time_of_impact_in_stages(_find_axes, _find_points, pairs)


def _find_axes(pairs: Pairs) -> ContactPoints:
    offset, rotation, half = _in_precision(pairs)
    count, size = len(pairs), pairs.size.astype(offset.dtype)
    normal, gap = _best_axis(
        offset, rotation[..., :count], rotation[..., count:], half[:, :count], half[:, count:], size
    )
    return ContactPoints.without_points(normal.astype(float), gap.astype(float))


def _find_points(pairs: Pairs, axes: ContactPoints) -> ContactPoints:
    near = (axes.gap < pairs.reach(axes.normal)).nonzero()[0]
    if not len(near):
        return axes
    pairs = pairs.take(near)
    offset, rotation, half = _in_precision(pairs)
    owner, point, separation = _clip_faces(offset, rotation, half, axes.normal.take(near, -1).astype(offset.dtype))
    point = pairs.position_b().take(owner, -1) + point
    return ContactPoints(axes.normal, axes.gap, near.take(owner), point, separation.astype(float))


def _in_precision(pairs: Pairs) -> tuple[Array, Array, Array]:
    """From each a to its b; and the rotations and half extents of all a's, then all b's."""
    is_single = len(pairs) > MANY_PAIRS and (pairs.shapes.bound.take(pairs.a) < ALIKE * pairs.size).all()
    precision = np.float32 if is_single else np.float64
    boxes, poses = np.concatenate([pairs.a, pairs.b]), pairs.poses
    offset = (pairs.position_b() - poses.position.take(pairs.a, -1)).astype(precision, copy=False)
    rotation, half = (
        each.astype(precision, copy=False).take(boxes, -1) for each in (poses.rotation, pairs.shapes.half)
    )
    return offset, rotation, half


def _best_axis(
    offset: Array, rotation_a: Array, rotation_b: Array, half_a: Array, half_b: Array, size: Array
) -> tuple[Array, Array]:
    """Of the 3 + 3 face normals and 9 edge pairs, the axis with the widest gap, pointing from a to b; and the gap."""
    count = len(size)
    turn, t = unrotate_each(rotation_a, rotation_b), unrotate(rotation_a, offset)
    spread = np.abs(turn)
    # Along a_i × b_j: gap = (|t · axis| − radius of a − radius of b) / |axis|.
    edges = np.abs(t.take(LAST, 0)[:, None] * turn.take(NEXT, 0) - t.take(NEXT, 0)[:, None] * turn.take(LAST, 0))
    edges -= half_a.take(NEXT, 0)[:, None] * spread.take(LAST, 0)
    edges -= half_a.take(LAST, 0)[:, None] * spread.take(NEXT, 0)
    edges -= half_b.take(NEXT, 0) * spread.take(LAST, 1)
    edges -= half_b.take(LAST, 0) * spread.take(NEXT, 1)
    sine_squared = 1 - turn * turn
    edges = np.where(sine_squared > 1e-4, edges / np.sqrt(np.abs(sine_squared) + TINY), -np.inf).reshape(9, -1)
    faces_a = np.abs(t) - half_a - rotate(spread, half_b)
    faces_b = np.abs(unrotate(turn, t)) - half_b - unrotate(spread, half_a)
    bias = FACE_PREFERENCE * size
    gaps = np.concatenate([faces_a + bias, faces_b + 0.9 * bias, edges])
    best, items = first_where(gaps == gaps.max(0)), np.arange(count)
    gap = np.maximum(np.maximum(faces_a, faces_b).max(0), edges.max(0))

    axes = np.concatenate([rotation_a, rotation_b], 1).reshape(3, -1)
    normal = axes.take(np.where(best < 6, best, best // 3 - 2) * count + items, -1)
    if len(crossing := (best >= 6).nonzero()[0]):
        across = cross(normal.take(crossing, -1), axes.take((best.take(crossing) % 3 + 3) * count + crossing, -1))
        normal[:, crossing] = across / length(across)
    return normal * np.copysign(1.0, dot(normal, offset)), gap


def _clip_faces(offset: Array, rotation: Array, half: Array, normal: Array) -> tuple[Array, Array, Array]:
    """Where the two faces that face each other overlap, seen along the normal. The boxes are all a's, then all b's.

    The face that lies squarer to the normal is the reference; in its frame it is a rectangle in the plane z = 0.
    Points are given from the centre of b.
    """
    count = normal.shape[1]
    facing = unrotate(rotation, np.concatenate([normal, -normal], -1))
    squareness = np.abs(facing)
    squarest = squareness.max(0)
    axis = first_where(squareness == squarest)
    b_is_reference = squarest[count:] > squarest[:count] + max(1e-9, 4 * np.finfo(normal.dtype).eps)
    items = np.arange(count)
    order = np.concatenate([items + count * b_is_reference, items + count * ~b_is_reference])
    picks = _CYCLE.take(axis.take(order), 1) * (2 * count) + order
    frame, half = rotation.reshape(3, -1).take(picks, -1), half.take(picks)
    frame[:, 2] *= np.copysign(1.0, facing.take(picks[2]))
    center = np.concatenate([-offset, 0 * offset], -1).take(order, -1) + frame[:, 2] * half[2]

    # The other face as two half edges and a centre, in the reference frame, slid along the normal onto z = 0.
    reference, origin = frame[..., :count], center[:, :count]
    other = frame[..., count:] * half[:, count:]
    other[:, 2] = center[:, count:] - origin
    other = unrotate_each(reference, other)
    direction = unrotate(reference, normal)
    other[:2] -= (direction[:2] / direction[2])[:, None] * other[2]
    other[2] /= np.abs(direction[2])

    candidates, valid = _overlap_corners(other, half[:2, :count])
    owner, index = chosen(valid)
    x, y, separation = candidates.reshape(3, -1).take(index, -1)
    point = origin.take(owner, -1) + reference[:, 0].take(owner, -1) * x + reference[:, 1].take(owner, -1) * y
    return owner, point + (normal * ~b_is_reference).take(owner, -1) * separation, separation


def _overlap_corners(face: Array, half: Array) -> tuple[Array, Array]:
    """The 12 possible corners (x, y, height) of a parallelogram's overlap with a rectangle, and which are real."""
    start, edge = _CORNERS @ face, _EDGES @ face
    limit = (half * (1 + 1e-4) + 1e-9)[:, None]
    # Each edge, start + t · edge, is within the rectangle from t = enter to t = leave.
    inverse = 1 / (edge[:2] + TINY)
    middle, span = -start[:2] * inverse, limit * np.abs(inverse)
    enter, leave = np.maximum((middle - span).max(0), 0), np.minimum((middle + span).min(0), 1)
    crosses = enter <= leave
    # Each corner of the rectangle is centre + α u + β v, and within the parallelogram if |α|, |β| <= 1.
    (ux, vx, cx), (uy, vy, cy), (uz, vz, cz) = face
    corner = half[:, None] * _SQUARE.T[..., None]
    x, y, area = corner[0] - cx, corner[1] - cy, ux * vy - uy * vx + TINY
    alpha, beta = (x * vy - y * vx) / area, (ux * y - uy * x) / area

    candidates = np.empty((3, 12, half.shape[1]), face.dtype)
    candidates[:, :4], candidates[:, 4:8] = start + enter * edge, start + leave * edge
    candidates[:2, 8:], candidates[2, 8:] = corner, cz + alpha * uz + beta * vz
    covered = (np.maximum(np.abs(alpha), np.abs(beta)) < 1 - 1e-4) & (np.abs(area) > 1e-18)
    return candidates, np.concatenate([crosses, crosses & (leave < 1), covered])
