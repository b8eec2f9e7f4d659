"""Distance fields. Against a concave shape, points of each surface are looked up in the other's field or triangles."""

import numpy as np

from ...model.algebra import dot, length, rotate, unrotate
from ...model.geometry.ragged import expand
from ...model.transforms import Array
from .batches import Runs, clamp, unrotate_each
from .meshes import SMOOTH_BEND, mesh_convex, swept_aabbs
from .pairs import ContactPoints, Pairs
from .patches import Scattered
from .solids import Triangles, solids

DEEPEST = 0.25
"""As a share of the size: how far behind a triangle a point is still pushed back."""
EDGE_LEAN = 0.2
"""The sine by which a field's normal, which is rough, may lean over the faces beside an edge."""

Pose = tuple[Array, Array]
Found = tuple[Array, Array, Array, Array, Array]
"""By point: its pair, a's material slot, and in the world the normal, the point on b and the separation."""


def field_field(pairs: Pairs) -> Scattered:
    pose_a, pose_b, found = pairs.pose_a(), pairs.pose_b(), []
    for sampled, pose, field, field_pose, sign in (
        (pairs.b, pose_b, pairs.a, pose_a, 1),
        (pairs.a, pose_a, pairs.b, pose_b, -1),
    ):
        row, local = pairs.shapes.fields.samples_of(sampled)
        point = _moved(pose, field_pose, row, local)
        room = pairs.shapes.half.take(field, -1) + pairs.margin + length(pairs.travel)
        near = np.flatnonzero((np.abs(point) < room.take(row, -1)).all(0))
        row, point = row.take(near), point.take(near, -1)
        distance, gradient = pairs.shapes.fields.distance(field.take(row), point)
        on_b = point if sign > 0 else point - gradient * distance
        found.append(_in_world(field_pose, row, np.zeros_like(row), sign * gradient, on_b, distance))
    return _scattered(pairs, found)


def mesh_field(pairs: Pairs) -> Scattered:
    return _scattered(pairs, [_samples_on_triangles(pairs), _edges_in_field(pairs)])


def field_convex(pairs: Pairs) -> Scattered:
    """The field's triangles give the contacts. A shape whose centre has sunk behind them is led out by the field."""
    on_surface, (position, rotation), (center, rotation_b) = mesh_convex(pairs), pairs.pose_a(), pairs.pose_b()
    distance, gradient = pairs.shapes.fields.distance(pairs.a, unrotate(rotation, center - position))
    if not len(sunk := (distance < 0).nonzero()[0]):
        return on_surface
    normal = rotate(rotation, np.where(gradient.any(0), gradient, [[0], [0], [1]]))
    point = solids(pairs.shapes, pairs.b, center, rotation_b).support(-normal) - normal * pairs.shapes.skin.take(
        pairs.b
    )
    separation = distance + dot(normal, point - center)
    way_out = ContactPoints(normal, separation, sunk, point.take(sunk, -1), separation.take(sunk))
    # One element for each pair follows the triangles', which a sunken shape does without.
    row, material, contacts = on_surface
    contacts = contacts.with_points((distance.take(row.take(contacts.owner)) >= 0).nonzero()[0])
    everything = ContactPoints.without_points(np.zeros((3, len(row) + len(pairs))), np.zeros(len(row) + len(pairs)))
    everything.update(np.arange(len(row)), contacts)
    everything.update(len(row) + np.arange(len(pairs)), way_out)
    rows, materials = [row, np.arange(len(pairs))], [material, pairs.shapes.material(pairs.a)]
    return Scattered(np.concatenate(rows), np.concatenate(materials), everything)


def _samples_on_triangles(pairs: Pairs) -> Found:
    """The field's samples that are over a triangle, or will be when they reach its plane."""
    shapes, pool, pose_a, pose_b = pairs.shapes, pairs.shapes.meshes, pairs.pose_a(), pairs.pose_b()
    row, local = shapes.fields.samples_of(pairs.b)
    point = _moved(pose_b, pose_a, row, local)
    travel, room = (
        unrotate(pose_a[1], pairs.travel).take(row, -1),
        np.maximum(pairs.margin, DEEPEST * pairs.size).take(row),
    )
    aabbs = np.concatenate([point + np.minimum(travel, 0), -point - np.maximum(travel, 0)]) - room
    sample, triangle = pool.bvh.query(pool.entry.take(pairs.a).take(row), aabbs)
    row, point, travel = row.take(sample), point.take(sample, -1), travel.take(sample, -1)

    faces = Triangles(pool.corners.take(triangle, -1), pool.normal.take(triangle, -1))
    height, approach = dot(faces.normal, point - faces.corners[:, 0]), -dot(faces.normal, travel)
    landing = point + travel * (clamp(height / np.maximum(approach, 1e-9), 0, 1) * (approach > height))
    over = dot(faces.edge_normals(), landing - faces.corners.swapaxes(0, 1)).max(0) < 1e-3 * pairs.size.take(row)
    kept = (
        over & (height > -room.take(sample)) & (height < pairs.margin.take(row) + np.maximum(approach, 0))
    ).nonzero()[0]
    if len(behind := kept[height.take(kept) < 0]):
        # A point that is behind several triangles leaves through the nearest, and only if that one cuts the body.
        behind = behind.take(Runs(sample.take(behind)).argmax(height.take(behind)))
        foot = (point - faces.normal * height).take(behind, -1)
        shape = pairs.b.take(row.take(behind))
        distance, _ = shapes.fields.distance(shape, _moved(pose_a, pose_b, row.take(behind), foot))
        cuts = distance < shapes.fields.cell.take(shapes.fields.entry.take(shape)) - height.take(behind) / 2
        kept = np.concatenate([kept[height.take(kept) >= 0], behind[cuts]])
    parts = row, pool.slot.take(triangle), faces.normal, point, height
    return _in_world(pose_a, *(each.take(kept, -1) for each in parts))


def _edges_in_field(pairs: Pairs) -> Found:
    """Points along the mesh's ridges and borders, which may touch the middle of one of the field's faces."""
    shapes, pool, pose_a, pose_b = pairs.shapes, pairs.shapes.meshes, pairs.pose_a(), pairs.pose_b()
    row, triangle = pool.bvh.query(pool.entry.take(pairs.a), swept_aabbs(pairs)[1])
    corner, ridge = (pool.bend.take(triangle, -1) > SMOOTH_BEND).nonzero()
    row, triangle = row.take(ridge), triangle.take(ridge)
    start = _moved(pose_a, pose_b, row, pool.corners[:, corner, triangle])
    edge = _moved(pose_a, pose_b, row, pool.corners[:, (corner + 1) % 3, triangle]) - start
    span = length(edge)
    edge /= span

    # Points lie at fixed steps from the edge's start, over the stretch that passes through b's bounding sphere.
    bound = shapes.bound.take(pairs.b)
    radius, step = (bound + pairs.margin + length(pairs.travel)).take(row), (bound / 40).take(row)
    middle = -dot(start, edge)
    half = np.sqrt(np.maximum(radius * radius - dot(start, start) + middle * middle, 0))
    first, last = (np.ceil(clamp(middle + side * half, 0, span) / step).astype(int) for side in (-1, 1))
    owner, number = expand(first, last - first)
    row, triangle, corner = row.take(owner), triangle.take(owner), corner.take(owner)
    point = start.take(owner, -1) + edge.take(owner, -1) * (number * step.take(owner))
    distance, gradient = shapes.fields.distance(pairs.b.take(row), point)

    # The normal must be one that the edge can have: it leans over neither of the faces beside it.
    normal = rotate(unrotate_each(pose_a[1], pose_b[1]).take(row, -1), -gradient)
    faces = Triangles(pool.corners.take(triangle, -1), pool.normal.take(triangle, -1))
    inward = -faces.edge_normals()[corner, :, np.arange(len(corner))].T
    lean = np.maximum(dot(normal, inward), dot(normal, pool.beyond[:, corner, triangle]))
    along_edge = np.abs(dot(gradient, edge.take(owner, -1))) * (number > 0)
    kept = ((np.maximum(lean, along_edge) < EDGE_LEAN) & (dot(normal, faces.normal) > -EDGE_LEAN)).nonzero()[0]
    parts = row, pool.slot.take(triangle), -gradient, point - gradient * distance, distance
    return _in_world(pose_b, *(each.take(kept, -1) for each in parts))


def _moved(source: Pose, target: Pose, row: Array, point: Array) -> Array:
    """Points from one frame of their pair into the other."""
    offset, rotation = unrotate(target[1], source[0] - target[0]), unrotate_each(target[1], source[1])
    return offset.take(row, -1) + rotate(rotation.take(row, -1), point)


def _in_world(pose: Pose, row: Array, slot: Array, normal: Array, point: Array, separation: Array) -> Found:
    rotation = pose[1].take(row, -1)
    return row, slot, rotate(rotation, normal), pose[0].take(row, -1) + rotate(rotation, point), separation


def _scattered(pairs: Pairs, found: list[Found]) -> Scattered:
    row, slot, normal, point, separation = (np.concatenate(each, -1) for each in zip(*found, strict=True))
    # Where a field is level, it gives no normal.
    owner = (dot(normal, normal) > 0.5).nonzero()[0]
    contacts = ContactPoints(normal, separation, owner, point.take(owner, -1), separation.take(owner))
    return Scattered(row, pairs.shapes.material(pairs.a.take(row), slot), contacts)
