"""Contact manifolds: in world space for the solver, and anchored in their two shapes to persist between steps."""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import dot
from ...model.transforms import Array
from .batches import Batch, Runs, along, find, rotate_each, unrotate_each
from .pairs import ContactPoints, Pairs
from .reduction import SLOTS, slot_order, widest_four
from .shapes import REVOLVED, Poses, Shapes

PATCHES = 8
"""Most manifolds between one pair of shapes. A manifold's key is its pair's key times this, plus its number."""
ROLLING_SINE = 0.5
"""A cylinder or cone rolls about its axis where the normal is at least this far from that axis."""


@dataclass(eq=False)
class Manifolds(Batch):
    """Patches of up to four contact points that share a normal. Items are last; all is float64, in world space.

    A point keeps its slot from step to step while the contact lasts. An unused slot holds finite numbers.
    The arrays may be shared with the detector, so they must not be written to.
    """

    key: Array
    """(m,) int64, rising. The same patch has the same key in every step."""
    body_a: Array
    """(m,) body indices. Either side may be the static one."""
    body_b: Array
    normal: Array
    """(3, m) unit vectors from a to b."""
    point_a: Array
    """(3, 4, m) points on a's surface."""
    point_b: Array
    """(3, 4, m) points on b's surface."""
    separation: Array
    """(4, m) normal · (point_b − point_a) − rest offsets; negative in an overlap."""
    valid: Array
    """(4, m) which slots are in use: at least one, and not always the first."""
    material_a: Array
    """(m,) indices into `CollisionDetector.materials`."""
    material_b: Array

    def __len__(self) -> int:
        return len(self.key)


@dataclass(eq=False)
class PersistentManifolds(Batch):
    key: Array
    shape: Array
    """(2, m) a and b."""
    material: Array
    """(2, m)"""
    normal: Array
    """In the world: the shapes turn too little for it to matter before it is found anew."""
    anchor_a: Array
    """(3, 4, m) what a rolls about, in its own frame."""
    anchor_b: Array
    radius: Array
    """(2, 4, m) how far each surface lies from its anchor, along the normal; 0 on a corner or a face."""
    valid: Array

    @staticmethod
    def empty() -> "PersistentManifolds":
        sides, points = np.zeros((2, 0), int), np.zeros((3, SLOTS, 0))
        key, valid = np.zeros(0, np.int64), np.zeros((SLOTS, 0), bool)
        return PersistentManifolds(key, sides, sides, points[:, 0], points, points, points[:2], valid)

    def in_world(self, shapes: Shapes, poses: Poses) -> Manifolds:
        (a, b), (radius_a, radius_b), normal = self.shape, self.radius, self.normal
        point_a = poses.position.take(a, -1)[:, None] + rotate_each(poses.rotation.take(a, -1), self.anchor_a)
        point_b = poses.position.take(b, -1)[:, None] + rotate_each(poses.rotation.take(b, -1), self.anchor_b)
        if self.radius.any():
            point_a += normal[:, None] * radius_a
            point_b -= normal[:, None] * radius_b
        separation = along(normal, point_b - point_a) - shapes.rest_offset.take(self.shape).sum(0)
        (body_a, body_b), (material_a, material_b) = shapes.body.take(self.shape), self.material
        return Manifolds(
            self.key, body_a, body_b, normal, point_a, point_b, separation, self.valid, material_a, material_b
        )


def anchor(
    pairs: Pairs, contacts: ContactPoints, number: Array, material_a: Array, before: PersistentManifolds
) -> PersistentManifolds:
    """One manifold for each of the `pairs` that has points. A pair may come several times, with another `number`."""
    shapes, patches = pairs.shapes, Runs(contacts.owner)
    rows = patches.labels
    pairs, normal = pairs.take(rows), contacts.normal.take(rows, -1)
    picks, valid = widest_four(patches, normal, contacts.point, contacts.separation, pairs.size)
    key = (pairs.a.astype(np.int64) * shapes.count + pairs.b) * PATCHES + number.take(rows)

    point_b = contacts.point.take(picks, -1)
    anchor_b, radius_b = _pivots(shapes, pairs.b, pairs.pose_b(), point_b, -normal)
    if len(before.key):
        old, known = find(before.key, key)
        order = slot_order(anchor_b, valid, before.anchor_b.take(old, -1), before.valid.take(old, -1) & known)
        order = order * len(key) + np.arange(len(key))
        picks, valid, radius_b = picks.take(order), valid.take(order), radius_b.take(order)
        anchor_b, point_b = anchor_b.reshape(3, -1).take(order, -1), contacts.point.take(picks, -1)
    point_a = point_b - normal[:, None] * contacts.separation.take(picks)
    if contacts.slide is not None:
        point_a += contacts.slide.take(rows, -1)[:, None]
    anchor_a, radius_a = _pivots(shapes, pairs.a, pairs.pose_a(), point_a, normal)
    material = np.array([material_a.take(rows), shapes.material(pairs.b)])
    return PersistentManifolds(
        key, np.array([pairs.a, pairs.b]), material, normal, anchor_a, anchor_b, np.array([radius_a, radius_b]), valid
    )


def _pivots(
    shapes: Shapes, shape: Array, pose: tuple[Array, Array], point: Array, outward: Array
) -> tuple[Array, Array]:
    """For (3, 4, m) points on a surface: what it rolls about there, in the shape's frame, and how far in that is."""
    position, rotation = pose
    point = point - position[:, None]
    if shapes.kind[shape.max()] < REVOLVED:
        return unrotate_each(rotation, point), np.zeros(point.shape[1:])
    axis = rotation[:, 2]
    across = outward - axis * dot(outward, axis)
    sine_squared = dot(across, across)
    rolls = (shapes.kind.take(shape) == REVOLVED) & (sine_squared > ROLLING_SINE**2)
    # Going in along the normal by this much leads to the axis.
    to_axis = along(across, point) / np.maximum(sine_squared, ROLLING_SINE**2)
    radius = np.maximum(to_axis * rolls, shapes.skin.take(shape))
    return unrotate_each(rotation, point - outward[:, None] * radius), radius
