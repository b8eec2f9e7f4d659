"""Any shape against a plane: a true one, or the face of a box that the shape lies well within."""

import numpy as np

from ...model.algebra import dot, length, rotate, unrotate
from ...model.transforms import Array
from .batches import Runs, along
from .pairs import ContactPoints, Pairs, chosen
from .shapes import BOX, FIELD
from .solids import LEVEL, Polytopes, Revolved, solids

_QUARTERS = np.array([1, 1j, -1, -1j, 1, 1j, -1, -1j])[:, None]
_END = np.array([0, 0, 0, 0, 1, 1, 1, 1])


def plane_shape(pairs: Pairs) -> ContactPoints:
    """The b sides must all be polytopes, or all revolved, or all fields."""
    origin, rotation = pairs.pose_a()
    position, rotation_b = pairs.pose_b()
    # A box stands for the face that b lies farthest outside; a plane has no extent, and always stands for +Z.
    local, half = unrotate(rotation, position - origin), pairs.shapes.half.take(pairs.a, -1)
    is_box = pairs.shapes.kind.take(pairs.a) == BOX
    facing = np.arange(3)[:, None] == np.where(is_box, (np.abs(local) - half).argmax(0), 2)
    face = facing * np.where(is_box, np.copysign(1.0, local), 1)
    normal, skin = rotate(rotation, face), pairs.shapes.skin.take(pairs.b)
    clearance = dot(face, local) - dot(np.abs(face), half) - skin

    if pairs.shapes.kind[pairs.b[0]] == FIELD:
        return _field(pairs, position, rotation_b, normal, clearance)
    cores = solids(pairs.shapes, pairs.b, position, rotation_b)
    if isinstance(cores, Polytopes):
        return _polytope(cores, normal, clearance, pairs.reach(normal))
    return _revolved(cores, normal, clearance, skin)


def field_on_face(pairs: Pairs) -> ContactPoints:
    """For a's that are fields, each well within a face of its b, a box."""
    found = plane_shape(pairs.swapped())
    found.point -= found.normal.take(found.owner, -1) * found.separation
    found.normal = -found.normal
    return found


def within_face(pairs: Pairs) -> Array:
    """For a's that are boxes: whether b stays over one face for the whole step, clear of its edges."""
    origin, rotation = pairs.pose_a()
    beyond = np.abs(unrotate(rotation, pairs.pose_b()[0] - origin)) - pairs.shapes.half.take(pairs.a, -1)
    room = pairs.shapes.bound.take(pairs.b) + pairs.shapes.skin.take(pairs.b) + pairs.margin + length(pairs.travel)
    return (beyond < -room).sum(0) >= 2


def _polytope(cores: Polytopes, normal: Array, clearance: Array, reach: Array) -> ContactPoints:
    heights = cores.heights(normal) + clearance[:, None]
    real = np.arange(heights.shape[1]) < cores.pool.vertex_count.take(cores.entry)[:, None]
    index = (real & (heights < reach[:, None])).ravel().nonzero()[0]
    owner, vertex = np.divmod(index, heights.shape[1])
    return ContactPoints(normal, heights.min(1), owner, cores.take(owner).vertex(vertex), heights.take(index))


def _revolved(cores: Revolved, normal: Array, clearance: Array, skin: Array) -> ContactPoints:
    """The lowest point of each rim, and three more around a rim that is near to lying flat."""
    up, heading = cores.outward(-normal, LEVEL)
    radius = cores.rims.take(_END, 0)
    points = cores.to_world(heading * _QUARTERS * radius, (2 * _END - 1)[:, None] * cores.half)
    heights = along(normal, points - cores.position[:, None]) + clearance
    owner, index = chosen((_QUARTERS == 1) | ((radius > 0) & ((2 * _END - 1)[:, None] * up > 0.8)))
    points -= (normal * skin)[:, None]
    return ContactPoints(normal, heights.min(0), owner, points.reshape(3, -1).take(index, -1), heights.take(index))


def _field(pairs: Pairs, position: Array, rotation: Array, normal: Array, clearance: Array) -> ContactPoints:
    owner, local = pairs.shapes.fields.samples_of(pairs.b)
    heights = dot(unrotate(rotation, normal).take(owner, -1), local) + clearance.take(owner)
    gap = np.minimum.reduceat(heights, Runs(owner).starts)
    near = (heights < pairs.reach(normal).take(owner)).nonzero()[0]
    owner = owner.take(near)
    points = position.take(owner, -1) + rotate(rotation.take(owner, -1), local.take(near, -1))
    return ContactPoints(normal, gap, owner, points, heights.take(near))
