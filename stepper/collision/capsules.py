"""Spheres and capsules against each other: the closest points of two segments."""

import numpy as np

from ...model.algebra import TINY, cross, dot, length, perpendicular
from .batches import along, clamp
from .pairs import ContactPoints, Pairs, chosen

SIDE_BY_SIDE = 0.05
"""As a share of the size: how far a capsule's end may lie off the other's axis, seen along the normal, and touch."""


def round_round(pairs: Pairs) -> ContactPoints:
    shapes = pairs.shapes
    (center_a, rotation_a), (center_b, rotation_b) = pairs.pose_a(), pairs.pose_b()
    u, v, offset = rotation_a[:, 2], rotation_b[:, 2], center_b - center_a
    half_a, half_b = shapes.half[2].take(pairs.a), shapes.half[2].take(pairs.b)
    skin_b = shapes.skin.take(pairs.b)
    skins = shapes.skin.take(pairs.a) + skin_b

    # Minimise |offset + t v − s u|: for the two lines, then for each parameter with the other held to its segment.
    cosine, on_u, on_v = dot(u, v), dot(offset, u), dot(offset, v)
    s = clamp((on_u - cosine * on_v) / np.maximum(1 - cosine * cosine, 1e-12), -half_a, half_a)
    # The ends of a lead to the ends of the stretch along which the two lie side by side.
    t = clamp(np.array([s, -half_a, half_a]) * cosine - on_v, -half_b, half_b)
    s = clamp(t * cosine + on_u, -half_a, half_a)
    on_b = offset[:, None] + t * v[:, None]
    between = on_b - s * u[:, None]

    distance = length(between[:, 0])
    normal = between[:, 0] / (distance + TINY)
    if (meeting := distance < 1e-9 * pairs.size).any():
        across = cross(u, v)
        across = np.where(length(across) > 1e-6, across / (length(across) + TINY), perpendicular(u))
        normal = np.where(meeting, across, normal)
    height = along(normal, between)
    beside = (between * between).sum(0) - height * height < (SIDE_BY_SIDE * pairs.size) ** 2
    # Between two ends that touch as well, the closest point adds nothing.
    beside[0] = ~(beside[1] & beside[2]) | (np.minimum(height[1], height[2]) > distance + 1e-4 * pairs.size)
    owner, index = chosen(beside)
    point = on_b + (center_a - normal * skin_b)[:, None]
    return ContactPoints(
        normal, distance - skins, owner, point.reshape(3, -1).take(index, -1), (height - skins).take(index)
    )
