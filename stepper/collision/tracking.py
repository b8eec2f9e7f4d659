"""Following the shapes from step to step: their AABBs, how far they have gone, and which pairs are near."""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import einsum, length, rotate
from ...model.geometry.broadphase import overlapping_pairs
from ...model.transforms import Array
from .batches import Batch, find
from .filters import PairFilter
from .shapes import PLANE, Poses, Shapes

SLACK = 0.2
"""How much a shape's fat AABB is grown, as a share of its size."""
LOOK_AHEAD = 2.0
"""For how many more steps of travel a fat AABB has room."""
FEW_SHAPES = 40
WIDE_MARGIN = 100.0
"""m. The margin of fat AABBs in a scene of up to `FEW_SHAPES`, where keeping all pairs is quicker than searching."""
MAX_TURN = 1.0
"""Radians. Turning further brings a surface little nearer."""


@dataclass(frozen=True, eq=False)
class ShapeMotion:
    """By shape."""

    poses: Poses
    travel: Array
    margin: Array
    """The contact offset, and how far turning may carry the surface."""
    aabbs: Array
    """(6, s) AABBs around all that the shape may touch in this step."""
    odometer: Array
    """A running bound on how far turning has moved any point of the shape, plus the changes of its margin."""

    def between(self, a: Array, b: Array) -> Array:
        """(2, 3, p) the position and the travel of each b less those of its a."""
        own = np.array([self.poses.position, self.travel])
        return own.take(b, -1) - own.take(a, -1)


@dataclass(eq=False)
class Neighbours(Batch):
    """The pairs of shapes whose fat AABBs overlap."""

    key: Array
    """a · shapes + b, rising."""
    a: Array
    b: Array
    due: Array
    """The pair's contacts hold until the sum of its odometers and of the changes of `between` passes this."""
    between: Array
    """As `ShapeMotion.between` was at its last test. Shapes that move together, as in a grip, need no new one."""


def follow(
    shapes: Shapes, local: Poses, before: ShapeMotion | None, bodies: Poses, travel: Array, turn: Array
) -> ShapeMotion:
    body_rotation = bodies.rotation.take(shapes.body, -1)
    position = bodies.position.take(shapes.body, -1) + rotate(body_rotation, local.position)
    rotation = einsum("ijs,jks->iks", body_rotation, local.rotation)
    travel = travel.take(shapes.body, -1)
    swing = np.minimum(turn, MAX_TURN).take(shapes.body) * (length(local.position) + shapes.bound)
    margin = shapes.contact_offset + swing
    extent = np.minimum(rotate(np.abs(rotation), shapes.half), shapes.bound) + (shapes.skin + margin)
    aabbs = np.concatenate([position - extent + np.minimum(travel, 0), -position - extent - np.maximum(travel, 0)])
    if before is None:
        return ShapeMotion(Poses(position, rotation), travel, margin, aabbs, np.zeros(shapes.count))
    # For a small turn, the change of the matrix has √2 times the angle as its norm.
    change = (rotation - before.poses.rotation).reshape(9, -1)
    moved = length(change) * (shapes.bound / np.sqrt(2)) + np.abs(margin - before.margin)
    return ShapeMotion(Poses(position, rotation), travel, margin, aabbs, before.odometer + moved)


def fat_aabbs(shapes: Shapes, motion: ShapeMotion) -> Array:
    if shapes.count <= FEW_SHAPES:
        return motion.aabbs - WIDE_MARGIN
    ahead = LOOK_AHEAD * np.minimum(np.concatenate([motion.travel, -motion.travel]), 0)
    return motion.aabbs + ahead - SLACK * shapes.size.clip(max=1) * shapes.dynamic


def find_neighbours(
    shapes: Shapes, rules: PairFilter, jointed: Array, poses: Poses, fat: Array, moved: Array, before: Neighbours
) -> Neighbours:
    """The neighbours after the `moved` shapes were given new fat AABBs."""
    planes = int(np.searchsorted(shapes.kind, PLANE, "right"))
    a, b = overlapping_pairs(fat[:, planes:], moved[planes:])
    a, b = a + planes, b + planes
    if planes:
        plane, shape = _near_planes(poses, fat, moved, planes)
        a, b = np.concatenate([plane, a]), np.concatenate([shape, b])
    found = (a.astype(np.int64) * shapes.count + b)[rules.allows(a, b, jointed)]
    key = np.sort(np.concatenate([before.key[~(moved.take(before.a) | moved.take(before.b))], found]))
    due, between = np.full(len(key), -np.inf), np.zeros((2, 3, len(key)))
    if len(before.key):
        index, known = find(before.key, key)
        due, between = np.where(known, before.due.take(index), due), before.between.take(index, -1)
    return Neighbours(key, *np.divmod(key, shapes.count), due, between)


def _near_planes(poses: Poses, fat: Array, moved: Array, planes: int) -> tuple[Array, Array]:
    """Each plane and shape, one of them moved, where the shape's fat AABB reaches the plane."""
    normal = poses.rotation[:, 2, :planes]
    lowest = np.maximum(np.concatenate([normal, -normal]), 0).T @ fat
    # A plane's own fat AABB lies around its origin, and holds its offset and travel.
    level = -(np.maximum(np.concatenate([-normal, normal]), 0) * fat[:, :planes]).sum(0)
    near = (lowest <= level[:, None]) & (moved | moved[:planes, None])
    near[:, :planes] = False
    plane, shape = near.nonzero()
    return plane, shape
