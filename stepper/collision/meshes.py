"""A convex shape against the front of a triangle mesh, one triangle at a time."""

import numpy as np

from ...model.transforms import Array
from ..algebra import dot, rotate, unrotate
from .batches import along, rotate_each, unrotate_each
from .convex import skinned_contacts
from .distance import Nearest, nearest_features
from .impact import at_impact
from .pairs import Contacts, Pairs
from .patches import Scattered
from .solids import Polytopes, Triangles, solids

SMOOTH_BEND, FLAT_BEND = 0.05, 1e-4
"""Radians. An edge that bends less has no normals of its own for a polytope; or for a round shape."""
LEAN = 0.02
"""The sine by which a normal may lean over the next face before it counts as catching on the edge."""


def mesh_convex(pairs: Pairs) -> Scattered:
    """The b sides must be all polytopes or all revolved."""
    shapes, pool = pairs.shapes, pairs.shapes.meshes
    center, boxes = swept_boxes(pairs)
    row, triangle = pool.forest.query(pool.entry.take(pairs.a), boxes)
    # As in PhysX, a triangle does not touch a shape whose centre is behind it.
    height = dot(pool.normal.take(triangle, -1), center.take(row, -1) - pool.corners[:, 0].take(triangle, -1))
    row, triangle = row[height >= 0], triangle[height >= 0]
    if not len(row):
        return Scattered.nothing()
    each = pairs.take(row)
    each.triangle = triangle
    return Scattered(row, shapes.material(each.a, pool.slot.take(triangle)), at_impact(_triangle_convex, each))


def swept_boxes(pairs: Pairs) -> tuple[Array, Array]:
    """In a's frame: b's centre, and a (6, m) box around all that b may touch in the step."""
    shapes = pairs.shapes
    (position_a, rotation_a), (position_b, rotation_b) = pairs.pose_a(), pairs.pose_b()
    center, travel = unrotate(rotation_a, position_b - position_a), unrotate(rotation_a, pairs.travel)
    extent = rotate(np.abs(unrotate_each(rotation_a, rotation_b)), shapes.half.take(pairs.b, -1))
    extent = np.minimum(extent, shapes.bound.take(pairs.b)) + shapes.skin.take(pairs.b) + pairs.margin
    return center, np.concatenate([center - extent + np.minimum(travel, 0), -center - extent - np.maximum(travel, 0)])


def _triangle_convex(pairs: Pairs) -> Contacts:
    shapes, pool = pairs.shapes, pairs.shapes.meshes
    assert pairs.triangle is not None
    position, rotation = pairs.pose_a()
    corners = position[:, None] + rotate_each(rotation, pool.corners.take(pairs.triangle, -1))
    triangles = Triangles(corners, rotate(rotation, pool.normal.take(pairs.triangle, -1)))
    cores, normal = solids(shapes, pairs.b, *pairs.pose_b()), triangles.normal

    # Where the shape's lowest point lies over the triangle, or no edge stands out, the normal is the triangle's.
    lowest = cores.support(-normal)
    gap, skin = dot(normal, lowest - corners[:, 0]), shapes.skin.take(pairs.b)
    nearest = Nearest(normal.copy(), gap, lowest - normal * gap, lowest)
    outward = triangles.edge_normals()
    may_be_lone = dot(outward, lowest - corners.swapaxes(0, 1)).max(0) <= 0
    stands_out = pool.bend.take(pairs.triangle, -1).max(0) > (
        SMOOTH_BEND if isinstance(cores, Polytopes) else FLAT_BEND
    )
    rows = (stands_out & ~may_be_lone & (gap - skin < pairs.reach(normal))).nonzero()[0]
    if len(rows):
        some, faces = pairs.take(rows), triangles.take(rows)
        found = nearest_features(faces, cores.take(rows), some.size, some.margin + skin.take(rows), some.travel)
        beyond = rotate_each(rotation.take(rows, -1), pool.beyond.take(pairs.triangle.take(rows), -1))
        genuine = ~_catches(found, faces, outward.take(rows, -1), beyond, some.size)
        # A pair that is out of reach keeps the normal that shows it to be.
        genuine |= found.gap - skin.take(rows) >= some.reach(found.normal)
        may_be_lone[rows] = genuine
        gap[rows] = found.gap
        for whole, part in ((nearest.normal, found.normal), (nearest.point_a, found.point_a), (lowest, found.point_b)):
            whole[:, rows[genuine]] = part[:, genuine]
    return skinned_contacts(pairs, triangles, cores, nearest, may_be_lone)


def _catches(found: Nearest, triangles: Triangles, outward: Array, beyond: Array, size: Array) -> Array:
    """Whether a normal is not one of the whole surface: it points backwards, or leans over the next face."""
    on_edge = dot(outward, found.point_a - triangles.corners.swapaxes(0, 1)) > -1e-3 * size
    leans = (along(found.normal, beyond) > LEAN) & (dot(outward, found.normal) > LEAN)
    return (on_edge & leans).any(0) | (dot(found.normal, triangles.normal) < -LEAN)
