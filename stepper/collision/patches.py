"""Merges the many small contacts between a shape and a concave surface into a few patches, by their normals."""

from typing import NamedTuple

import numpy as np

from ...model.algebra import dot
from ...model.transforms import Array
from .batches import Runs, along, find
from .manifolds import PATCHES, PersistentManifolds
from .pairs import ContactPoints, Pairs
from .shapes import FIELD, REVOLVED

FLAT_COSINE, ROUND_COSINE, FIELD_COSINE = 0.998, 0.99995, 0.98
"""How near two normals must be to share a patch: under a polytope, under a shape that rolls, and on a field."""
SAME_PATCH_COSINE = 0.9
"""A patch takes over the number of one from the last step whose normal was this near."""


class Scattered(NamedTuple):
    """ContactPoints of many elements, such as triangles, for each pair."""

    row: Array
    """Each element's pair."""
    material_a: Array
    contacts: ContactPoints
    """Whose owners are elements."""

    @staticmethod
    def nothing() -> "Scattered":
        return Scattered(
            np.zeros(0, int), np.zeros(0, int), ContactPoints.without_points(np.zeros((3, 0)), np.zeros(0))
        )


def merge_patches(
    pairs: Pairs, scattered: Scattered, before: PersistentManifolds
) -> tuple[Pairs, ContactPoints, Array, Array] | None:
    """By patch: its pair, its contacts, its number within the pair, and a's material.

    Each round, a pair's deepest remaining element starts a patch, and those like it join.
    """
    row, material, contacts = scattered
    reach = pairs.take(row).reach(contacts.normal)
    contacts = contacts.with_points((contacts.separation < reach.take(contacts.owner)).nonzero()[0])
    if not len(contacts.owner):
        return None
    touching = Runs(contacts.owner)
    depth = np.zeros(len(row))
    depth[touching.labels] = -np.minimum.reduceat(contacts.separation, touching.starts)
    left = touching.labels.take(row.take(touching.labels).argsort(kind="stable"))
    kind = pairs.shapes.kind[pairs.b[0]]
    cosine = FIELD_COSINE if kind == FIELD else ROUND_COSINE if kind >= REVOLVED else FLAT_COSINE

    numbering = _Numbering(pairs, before)
    leader, number = np.full(len(row), -1), np.zeros(len(row), int)
    for _ in range(PATCHES):
        runs, normal = Runs(row.take(left)), contacts.normal.take(left, -1)
        first = left.take(runs.argmax(depth.take(left)))
        number[first] = numbering.claim(runs.labels, contacts.normal.take(first, -1))
        first = first.take(runs.of)
        alike = dot(normal, contacts.normal.take(first, -1))
        joins = (alike > cosine) & (material.take(left) == material.take(first))
        leader[left[joins]] = first[joins]
        # Elements that differ only a little from a patch wait, so that the patches face all the ways that they must.
        depth[left] -= np.maximum(alike, 0) ** 16 * pairs.size.take(row.take(left)) * 0.05
        if not len(left := left[~joins]):
            break

    patch = leader.take(contacts.owner)
    order = patch.argsort(kind="stable")[np.count_nonzero(patch < 0) :]
    contacts.owner = patch
    return pairs.take(row), contacts.with_points(order), number, material


class _Numbering:
    """Hands out patch numbers within each pair, so that a patch keeps its key from step to step."""

    def __init__(self, pairs: Pairs, before: PersistentManifolds) -> None:
        keys = (pairs.a.astype(np.int64) * pairs.shapes.count + pairs.b) * PATCHES + np.arange(PATCHES)[:, None]
        index, known = find(before.key, keys.ravel())
        self._known = known.reshape(keys.shape)
        self._normal = before.normal.take(index.reshape(keys.shape), -1) if known.any() else np.zeros((3, *keys.shape))
        self._taken = np.zeros(keys.shape, bool)

    def claim(self, rows: Array, normal: Array) -> Array:
        """The number that had the nearest normal, or else an unused one."""
        fit = np.where(self._known[:, rows], along(normal, self._normal.take(rows, -1)), SAME_PATCH_COSINE)
        number = np.where(self._taken[:, rows], -2, fit).argmax(0)
        self._taken[number, rows] = True
        return number
