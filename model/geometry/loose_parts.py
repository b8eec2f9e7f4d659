"""The loose parts of a mesh, which of them are copies of each other, and which of a set of convex solids touch."""

from typing import NamedTuple

import numpy as np

from ..algebra import connected_labels
from ..shapes import Mesh
from ..transforms import Array, compose
from .broadphase import overlapping_pairs
from .hull import Hull
from .triangles import AUTOMATIC_WELD, borders, equal_rows, part_labels

SAME_SHAPE = 1e-3
"""As a share of their size: copies differ by less, although single precision has rounded each where it lies."""
LEAST_SEAM = 0.02
"""As a share of the smaller solid: two that share less than this, one way across, meet only at an edge."""


class Seam(NamedTuple):
    first: int
    second: int
    center: Array


def part_numbers(mesh: Mesh) -> Array:
    """For each vertex, the number of its loose part, or -1 if it is in no face.

    A file may give each flat face its own vertices, so open parts that share a border are one. Closed parts that
    touch, as bricks do, stay apart.
    """
    labels, numbers = part_labels(mesh), np.full(len(mesh.vertices), -1)
    if len(rim := np.unique(borders(mesh))):
        step = AUTOMATIC_WELD * float(np.ptp(mesh.vertices, axis=0).max()) or 1.0
        first, group = equal_rows(np.rint(mesh.vertices[rim] / step))
        labels = connected_labels(labels[np.array([rim, rim[first[group]]])], len(labels))[labels]
    used = np.unique(mesh.triangles)
    numbers[used] = np.unique(labels[used], return_inverse=True)[1]
    return numbers


def motion_between(first: Array, second: Array) -> Array | None:
    """The pose that takes centred (n, 3) points onto others in the same order, if there is one. Kabsch's method."""
    center, size = second.mean(0), float(np.ptp(first, axis=0).max())
    rotation, wanted = np.eye(3), second - center
    if np.abs(first - first.mean(0) - wanted).max() > SAME_SHAPE * size:
        left, _, right = np.linalg.svd(wanted.T @ first)
        rotation = left * (1, 1, np.linalg.det(left @ right)) @ right
    pose = compose(center - rotation @ first.mean(0), rotation)
    return pose if np.abs(first @ rotation.T + pose[:3, 3] - second).max() <= SAME_SHAPE * size else None


def seams(hulls: list[Hull], gaps: Array) -> list[Seam]:
    """The pairs of hulls that face each other across no more than the smaller of their `gaps`, and where."""
    corners = [hull.mesh.vertices for hull in hulls]
    boxes = np.array([[*each.min(0), *-each.max(0)] for each in corners]).T - gaps / 2
    found = []
    for first, second in sorted(np.transpose(overlapping_pairs(boxes, np.ones(len(hulls), bool))).tolist()):
        one, other = corners[first], corners[second]
        normals = np.concatenate([hulls[first].planes[:, :3], hulls[second].planes[:, :3]])
        heights = one @ normals.T, other @ normals.T
        low, high = np.maximum(*(each.min(0) for each in heights)), np.minimum(*(each.max(0) for each in heights))
        apart, widths = low - high, np.minimum(*(np.ptp(each, axis=0) for each in heights))
        # The bevels of two bricks that meet at an edge face each other too, but their sides do not overlap.
        normal = normals[apart.argmax()]
        is_clear = apart > -LEAST_SEAM * widths
        if (
            apart.max() > min(gaps[first], gaps[second])
            or (np.abs(normals[is_clear] @ normals[is_clear].T) < 0.1).any()
        ):
            continue
        along = normals[np.abs(normals @ normal).argmin()]
        along = along - normal * (along @ normal)
        axes = np.array([normal, along, np.cross(normal, along)]) / [[1], *[[np.linalg.norm(along)]] * 2]
        one, other = one @ axes.T, other @ axes.T
        found.append(
            Seam(
                first, second, (np.maximum(one.min(0), other.min(0)) + np.minimum(one.max(0), other.max(0))) / 2 @ axes
            )
        )
    return found
