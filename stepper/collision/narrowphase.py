"""Sends each pair of shapes to the test for its two kinds, and makes manifolds of the results."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...model.transforms import Array
from .boxes import box_box
from .capsules import round_round
from .convex import convex_convex
from .fields import field_convex, field_field, mesh_field
from .manifolds import PersistentManifolds, anchor
from .meshes import mesh_convex
from .pairs import ContactPoints, Pairs
from .patches import Scattered, merge_patches
from .planes import field_on_face, plane_shape, within_face
from .shapes import BOX, FIELD, HULL, MESH, PLANE, REVOLVED, ROUND
from .time_of_impact import at_time_of_impact

FEW_BOXES = 150
"""Fewer pairs of boxes than this are not worth a separate batch for those that lie on a floor."""

_POLYTOPES, _REVOLVED = (BOX, HULL), (REVOLVED, ROUND)
# One test for each batch, with the kinds of a and b that it takes. The first that fits is used.
_CONVEX_TESTS: list[tuple[Callable[[Pairs], ContactPoints], tuple[int, ...], tuple[int, ...]]] = [
    (plane_shape, (PLANE,), _POLYTOPES),
    (plane_shape, (PLANE,), _REVOLVED),
    (plane_shape, (PLANE,), (FIELD,)),
    (field_on_face, (FIELD,), (PLANE,)),
    (box_box, (BOX,), (BOX,)),
    (partial(at_time_of_impact, round_round), (ROUND,), (ROUND,)),
    (partial(at_time_of_impact, convex_convex), _POLYTOPES, _POLYTOPES),
    (partial(at_time_of_impact, convex_convex), _POLYTOPES, _REVOLVED),
    (partial(at_time_of_impact, convex_convex), _REVOLVED, _REVOLVED),
]
_CONCAVE_TESTS: list[tuple[Callable[[Pairs], Scattered], tuple[int, ...], tuple[int, ...]]] = [
    (mesh_convex, (MESH,), _POLYTOPES),
    (mesh_convex, (MESH,), _REVOLVED),
    (field_convex, (FIELD,), _POLYTOPES),
    (field_convex, (FIELD,), _REVOLVED),
    (mesh_field, (MESH,), (FIELD,)),
    (field_field, (FIELD,), (FIELD,)),
]
_TEST_OF = np.zeros((ROUND + 1,) * 2, int)
for _number, (_, _kinds_a, _kinds_b) in reversed(list(enumerate([*_CONVEX_TESTS, *_CONCAVE_TESTS]))):
    _TEST_OF[np.ix_(_kinds_a, _kinds_b)] = _number


def collide(pairs: Pairs, before: PersistentManifolds) -> tuple[list[PersistentManifolds], Array]:
    """The pairs' manifolds, in no order; and for each pair a distance that its shapes are at least apart."""
    tests = _tests_for(pairs)
    found, gap = [], np.zeros(len(pairs))
    contacts = ContactPoints.without_points(np.zeros((3, len(pairs))), gap)
    for number in np.bincount(tests).nonzero()[0].tolist():
        rows = (tests == number).nonzero()[0]
        some = pairs if len(rows) == len(pairs) else pairs.take(rows)
        if number < len(_CONVEX_TESTS):
            contacts.update(rows, _CONVEX_TESTS[number][0](some))
        elif patches := merge_patches(some, _CONCAVE_TESTS[number - len(_CONVEX_TESTS)][0](some), before):
            found.append(anchor(*patches, before))
    reach = pairs.reach(contacts.normal)
    contacts = contacts.with_points((contacts.separation < reach.take(contacts.owner)).nonzero()[0])
    if len(contacts.owner):
        found.append(anchor(pairs, contacts, np.zeros(len(pairs), int), pairs.shapes.material(pairs.a), before))
    return found, gap


def _tests_for(pairs: Pairs) -> Array:
    """A box counts as a plane for a shape that lies well within one of its faces."""
    kind_a, kind_b = pairs.shapes.kind.take(pairs.a), pairs.shapes.kind.take(pairs.b)
    on_box = (kind_a == BOX) if len(pairs) > FEW_BOXES else (kind_a == BOX) & (kind_b != BOX)
    larger = pairs.shapes.bound.take(pairs.a) > 2 * pairs.shapes.bound.take(pairs.b)
    if len(rows := (on_box & larger).nonzero()[0]):
        kind_a[rows[within_face(pairs.take(rows))]] = PLANE
    if len(rows := ((kind_a == FIELD) & (kind_b == BOX)).nonzero()[0]):
        kind_b[rows[within_face(pairs.take(rows).swapped())]] = PLANE
    return _TEST_OF[kind_a, kind_b]
