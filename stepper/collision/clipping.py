"""Contact points where two faces overlap, seen along the contact normal."""

import numpy as np

from ...model.algebra import TINY, cross, dot, perpendicular
from ...model.transforms import Array
from .batches import along
from .gjk import Nearest
from .pairs import ContactPoints, chosen
from .solids import Face, Revolved, Solids

FACE_SLACK, LINE_SLACK = 1e-3, 1e-2
"""As a share of the size: how far outside a's face, or beside its line, a point still counts as over it."""
FACE_PREFERENCE = 1e-5
"""As a share of the size: a face whose gap is this near to the best gives the normal, so that shapes roll true."""
STEEPEST = 0.05
"""A face whose normal has a smaller cosine with the contact normal gives no heights."""


def face_contacts(
    a: Solids, b: Solids, nearest: Nearest, size: Array, may_be_lone: Array | bool = True
) -> ContactPoints:
    """Between the cores. Where the faces do not give the nearest point, it is added if it `may_be_lone`."""
    normal = nearest.normal
    face_a = a.face(normal, nearest.point_a, size)
    if isinstance(b, Revolved) and not isinstance(a, Revolved):
        over_face = dot(face_a.normal, b.support(-face_a.normal) - face_a.corners[:, 0])
        normal = np.where(over_face > nearest.gap - FACE_PREFERENCE * size, face_a.normal, normal)
    face_b = b.face(-normal, nearest.point_b, size)

    tangent = perpendicular(normal)
    plane = tangent + 1j * cross(normal, tangent)
    spot, height, separation, valid = _overlap(face_a, face_b, nearest.point_b, plane, normal, size)
    separation = np.maximum(separation, nearest.gap)
    lone = may_be_lone & (np.where(valid, separation, np.inf).min(0) > nearest.gap + FACE_SLACK * size)

    owner, index = chosen(np.concatenate([valid, lone[None]]))
    zero = np.zeros((1, len(size)))
    spot, height = np.concatenate([spot, zero]).take(index), np.concatenate([height, zero]).take(index)
    point = nearest.point_b.take(owner, -1) + (plane.take(owner, -1) * spot.conj()).real
    point += normal.take(owner, -1) * height
    return ContactPoints(normal, nearest.gap, owner, point, np.concatenate([separation, nearest.gap[None]]).take(index))


def _overlap(
    a: Face, b: Face, origin: Array, plane: Array, normal: Array, size: Array
) -> tuple[Array, Array, Array, Array]:
    """(c, m) possible corners of the overlap: as x + iy in the contact plane, b's height, the separation, and if real.

    They are the ends of b's edges where those pass over a, and a's corners that lie under b.
    """
    from_a, from_b = a.corners - origin[:, None], b.corners - origin[:, None]
    spot_a, height_a = along(plane, from_a), along(normal, from_a)
    spot_b, height_b = along(plane, from_b), along(normal, from_b)
    edge_a, edge_b = _edges(spot_a), _edges(spot_b)

    slack = np.where(a.is_line, LINE_SLACK, FACE_SLACK) * size
    inward = (edge_a / (np.abs(edge_a) + TINY)).conj()[:, None]
    start = (inward * (spot_b - spot_a[:, None])).imag + slack
    rate = (inward * edge_b).imag
    # Along b's edge, the distance inside one of a's edges is start + t · rate.
    crossing = -start / (rate + TINY)
    enter = np.where(rate >= 0, crossing, 0).max(0, initial=0)
    leave = np.where(rate < 0, crossing, 1).min(0, initial=1)
    passes = (enter <= leave) & (edge_b != 0)
    passes[0] = enter[0] <= leave[0]
    t = np.minimum(np.array([enter, leave]), 1)
    on_edges = (spot_b + t * edge_b).reshape(-1, len(size))
    edge_heights = (height_b + t * _edges(height_b)).reshape(-1, len(size))
    floor, a_is_level = _heights(a, spot_a[0], height_a[0], on_edges, plane, normal)
    ceiling, b_is_level = _heights(b, spot_b[0], height_b[0], spot_a, plane, normal)

    # Seen from a, b's corners run clockwise.
    under = (np.imag(edge_b.conj()[:, None] * (spot_a - spot_b[:, None])).max(0) <= 0) & (edge_a != 0)
    passes &= a_is_level
    return (
        np.concatenate([on_edges, spot_a]),
        np.concatenate([edge_heights, ceiling]),
        np.concatenate([edge_heights - floor, ceiling - height_a]),
        np.concatenate([passes, passes & (leave < 1), under & (b_is_level & ~b.is_line)]),
    )


def _edges(corners: Array) -> Array:
    return np.concatenate([corners[1:], corners[:1]]) - corners


def _heights(face: Face, spot: Array, height: Array, spots: Array, plane: Array, normal: Array) -> tuple[Array, Array]:
    """The heights at `spots` of a face that has `height` at `spot`; and whether it is level enough to tell."""
    cosine = dot(face.normal, normal)
    level = np.abs(cosine) > STEEPEST
    slope = dot(face.normal, plane) / np.where(level, cosine, 1)
    return height - (slope.conj() * (spots - spot)).real, level
