"""A convex shape against the front of a triangle mesh, one triangle at a time."""

import numpy as np

from ...model.algebra import dot, rotate, unrotate
from ...model.transforms import Array
from .batches import along, rotate_each, unrotate_each
from .convex import skinned_contacts
from .gjk import Nearest, nearest_features
from .pairs import ContactPoints, Pairs
from .patches import Scattered
from .solids import Polytopes, Solids, Triangles, solids
from .time_of_impact import at_time_of_impact

SMOOTH_BEND, FLAT_BEND = 0.1, 1e-4
"""Radians. An edge that bends less has no normals of its own for a polytope; or for a round shape."""
LEAN = 0.02
"""The sine by which a normal may lean over the next face before it counts as catching on the edge."""
SIDEWAYS = 0.7
"""A normal with a smaller cosine to its triangle's comes from the side."""
SHALLOW = 0.2
"""As a share of the size. A shape that reaches further behind a triangle's plane may be reaching around it."""
FEW_TRIANGLES = 40
TILTS = (0.4, 1.2)
"""Radians. With more than a few triangles, most are ruled out along these axes, which is quicker than a search."""


def mesh_convex(pairs: Pairs) -> Scattered:
    """The b sides must be all polytopes or all revolved."""
    shapes, pool = pairs.shapes, pairs.shapes.meshes
    center, aabbs = swept_aabbs(pairs)
    row, triangle = pool.bvh.query(pool.entry.take(pairs.a), aabbs)
    # As in PhysX, a triangle does not touch a shape whose centre is behind it.
    height = dot(pool.normal.take(triangle, -1), center.take(row, -1) - pool.corners[:, 0, triangle])
    row, triangle = row[height >= 0], triangle[height >= 0]
    if not len(row):
        return Scattered.nothing()
    each = pairs.take(row)
    each.triangle = triangle
    return Scattered(row, shapes.material(each.a, pool.slot.take(triangle)), at_time_of_impact(_triangle_convex, each))


def swept_aabbs(pairs: Pairs) -> tuple[Array, Array]:
    """In a's frame: b's centre, and a (6, m) AABB around all that b may touch in the step."""
    shapes = pairs.shapes
    (position_a, rotation_a), (position_b, rotation_b) = pairs.pose_a(), pairs.pose_b()
    center, travel = unrotate(rotation_a, position_b - position_a), unrotate(rotation_a, pairs.travel)
    extent = rotate(np.abs(unrotate_each(rotation_a, rotation_b)), shapes.half.take(pairs.b, -1))
    extent = np.minimum(extent, shapes.bound.take(pairs.b)) + shapes.skin.take(pairs.b) + pairs.margin
    return center, np.concatenate([center - extent + np.minimum(travel, 0), -center - extent - np.maximum(travel, 0)])


def _triangle_convex(pairs: Pairs) -> ContactPoints:
    shapes, pool = pairs.shapes, pairs.shapes.meshes
    assert pairs.triangle is not None
    position, rotation = pairs.pose_a()
    corners = position[:, None] + rotate_each(rotation, pool.corners.take(pairs.triangle, -1))
    triangles = Triangles(corners, rotate(rotation, pool.normal.take(pairs.triangle, -1)))
    cores, normal = solids(shapes, pairs.b, *pairs.pose_b()), triangles.normal

    lowest = cores.support(-normal)
    gap, skin = dot(normal, lowest - corners[:, 0]), shapes.skin.take(pairs.b)
    nearest = Nearest(normal.copy(), gap, lowest - normal * gap, lowest)
    outward = triangles.edge_normals()
    beside = dot(outward, lowest - corners.swapaxes(0, 1))

    # The normal is the triangle's if the shape is not deep behind it, and is either over it or beside a smooth edge.
    deep = gap < -SHALLOW * pairs.size
    may_be_lone = (beside.max(0) <= np.minimum(gap, 0)) & ~deep
    smooth_bend = SMOOTH_BEND if isinstance(cores, Polytopes) else FLAT_BEND
    stands_out = pool.bend.take(pairs.triangle, -1).max(0) > smooth_bend
    rows = (~may_be_lone & (gap - skin < pairs.reach(normal))).nonzero()[0]
    if len(rows) > FEW_TRIANGLES:
        rows = rows[~_clear_of_edge(pairs, triangles, cores, outward, beside, nearest, rows)]
    if len(rows := rows[(stands_out | deep).take(rows)]):
        found, may_be_lone[rows] = _at_edges(
            pairs.take(rows), triangles.take(rows), cores.take(rows), nearest.take(rows)
        )
        nearest.put(rows, found)
    return skinned_contacts(pairs, triangles, cores, nearest, may_be_lone)


def _at_edges(pairs: Pairs, triangles: Triangles, cores: Solids, on_face: Nearest) -> tuple[Nearest, Array]:
    """The nearest features where their normal is one that the whole surface has, and else those `on_face`.

    Also whether the nearest point is a contact in itself.
    """
    assert pairs.triangle is not None
    skin = pairs.shapes.skin.take(pairs.b)
    found = nearest_features(triangles, cores, pairs.size, pairs.margin + skin, pairs.travel)
    outward = triangles.edge_normals()
    beyond = rotate_each(pairs.pose_a()[1], pairs.shapes.meshes.beyond.take(pairs.triangle, -1))
    on_edge = dot(outward, found.point_a - triangles.corners.swapaxes(0, 1)) > -1e-3 * pairs.size
    leans = on_edge & (along(found.normal, beyond) > LEAN) & (dot(outward, found.normal) > LEAN)
    cosine = dot(found.normal, triangles.normal)
    # A pair that is out of reach keeps the normal that shows it to be.
    genuine = (~leans.any(0) & (cosine > -LEAN)) | (found.gap - skin >= pairs.reach(found.normal))
    # A shape that only brushes the triangle from the side, like a plank on a table's edge, is the neighbours' matter.
    brushes = ~genuine & (cosine < SIDEWAYS) & (on_face.gap < 2 * np.minimum(found.gap, 0) - 1e-3 * pairs.size)
    touches = genuine | ((found.gap < 0) & (cosine >= SIDEWAYS))
    nearest = Nearest(
        np.where(genuine, found.normal, on_face.normal),
        np.where(brushes, np.inf, found.gap),
        np.where(touches, found.point_a, on_face.point_a),
        np.where(touches, found.point_b, on_face.point_b),
    )
    return nearest, touches


def _clear_of_edge(
    pairs: Pairs, triangles: Triangles, cores: Solids, outward: Array, beside: Array, nearest: Nearest, rows: Array
) -> Array:
    """Which of the `rows` are out of reach along an axis tilted over the nearest edge. `nearest` takes that axis."""
    pairs, cores, normal = pairs.take(rows), cores.take(rows), triangles.normal.take(rows, -1)
    edge = beside.take(rows, -1).argmax(0)
    across, on_edge = outward[edge, :, rows].T, triangles.corners[:, edge, rows]
    clear = np.zeros(len(rows), bool)
    for tilt in TILTS:
        axis = np.cos(tilt) * normal + np.sin(tilt) * across
        gap = dot(axis, cores.support(-axis) - on_edge)
        shown = gap - pairs.shapes.skin.take(pairs.b) >= pairs.reach(axis)
        nearest.normal[:, rows[shown]], nearest.gap[rows[shown]] = axis[:, shown], gap[shown]
        clear |= shown
    return clear
