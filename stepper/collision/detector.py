"""The stages of collision detection, and what is remembered between steps."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.algebra import length
from ...model.asset import Asset, Body, Collider, Joint
from ...model.geometry.broadphase import overlapping_among
from ...model.report import Report
from ...model.transforms import Array, invert_pose
from ..tolerances import MANIFOLD_TOLERANCE
from .batches import find
from .filters import PairFilter
from .manifolds import PATCHES, Manifolds, PersistentManifolds
from .narrowphase import collide
from .pairs import Pairs
from .shapes import PLANE, Poses, Shapes
from .tracking import Neighbours, ShapeMotion, fat_aabbs, find_neighbours, follow

BATCH = 4000
"""Most pairs tested at once, so that the arrays stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class DetectorState:
    """All that changes during a run. No array in it is ever written to."""

    local: Poses
    """Each shape's pose in its body's frame."""
    jointed: Array
    neighbours: Neighbours
    manifolds: PersistentManifolds
    motion: ShapeMotion | None = None
    fat: Array | None = None
    """Each shape's fat AABB, which has room to move in. None asks for a fresh search for neighbours."""

    @staticmethod
    def fresh(local: Poses, jointed: Array) -> "DetectorState":
        """With nothing found yet."""
        none = np.zeros(0, np.int64)
        return DetectorState(
            local, jointed, Neighbours(none, none, none, np.zeros(0), np.zeros((2, 3, 0))), PersistentManifolds.empty()
        )


class CollisionDetector:
    """Finds the contacts of an asset's colliders, step after step.

    Body 0 is the static world. `body_frames` is (n, 4, 4): the starting poses of the frames whose poses `detect` is
    given. Only pairs with a `dynamic` body collide.
    """

    def __init__(
        self, asset: Asset, body_index: dict[Body | None, int], body_frames: Array, dynamic: Array, report: Report
    ) -> None:
        shapes = self._shapes = Shapes(asset, body_index, dynamic, report)
        self.materials = shapes.materials
        """The asset's own `MaterialSettings` that are in use; the first is the default material."""
        self._rules = PairFilter(asset, body_index, shapes)
        self._collider_number = {collider: number for number, collider in enumerate(asset.colliders)}
        self._movers: dict[Collider, tuple[Array, Array]] = {}
        local = _as_poses(np.linalg.inv(body_frames)[shapes.body] @ shapes.start)
        self._state = DetectorState.fresh(local, self._rules.jointed)
        self._no_manifolds = PersistentManifolds.empty().in_world(shapes, local)

    def detect(self, position: Array, rotation: Array, travel: Array, turn: Array, awake: Array) -> Manifolds:
        """The contacts that exist or may come about in the step, for the pairs that have an `awake` body.

        By body: (3, n) positions, (3, 3, n) rotations, the (3, n) displacement and (n,) angle expected over the step.
        """
        shapes, state = self._shapes, self._state
        awake = awake.take(shapes.body)
        if not awake.any():
            return self._no_manifolds
        motion = follow(shapes, state.local, state.motion, Poses(position, rotation), travel, turn)
        fat, neighbours = self._broadphase(motion)
        neighbours, manifolds = self._narrowphase(motion, neighbours, awake)
        self._state = DetectorState(state.local, state.jointed, neighbours, manifolds, motion, fat)
        return manifolds.in_world(shapes, motion.poses) if len(manifolds.key) else self._no_manifolds

    def move_collider(self, collider: Collider, pose: Array) -> None:
        """Put a collider's node at `pose` in its body's frame, which for a collider with no body is the world."""
        if collider not in self._movers:
            rows = (self._shapes.collider == self._collider_number[collider]).nonzero()[0]
            self._movers[collider] = rows, invert_pose(collider.node.pose) @ self._shapes.start[rows]
        rows, in_node = self._movers[collider]
        moved, local = _as_poses(pose @ in_node), self._state.local
        local = Poses(local.position.copy(), local.rotation.copy())
        local.position[:, rows], local.rotation[..., rows] = moved.position, moved.rotation
        self._state = replace(self._state, local=local)

    def move_body_frame(self, body: int, change: Array) -> None:
        """A body's frame has moved within it. `change` is the old frame's pose in the new one."""
        rows, local = (self._shapes.body == body).nonzero()[0], self._state.local
        local = Poses(local.position.copy(), local.rotation.copy())
        local.position[:, rows] = change[:3, :3] @ local.position[:, rows] + change[:3, 3:]
        local.rotation[..., rows] = np.einsum("ij,jks->iks", change[:3, :3], local.rotation[..., rows])
        self._state = replace(self._state, local=local)

    def release_joint(self, joint: Joint) -> None:
        """Let the bodies of a joint that has just broken collide."""
        self._state = replace(self._state, jointed=self._rules.without_joint(self._state.jointed, joint), fat=None)

    def snapshot(self) -> DetectorState:
        """Costs nothing; after `restore`, the run goes on exactly as it did from here."""
        return self._state

    def restore(self, snapshot: DetectorState) -> None:
        self._state = snapshot

    def _broadphase(self, motion: ShapeMotion) -> tuple[Array, Neighbours]:
        """Look for new neighbours of the shapes that have left their fat AABBs."""
        shapes, state = self._shapes, self._state
        if state.fat is None or state.motion is None:
            fat, moved = fat_aabbs(shapes, motion), np.ones(shapes.count, bool)
        else:
            moved = np.logical_or.reduce(motion.aabbs < state.fat)
            if shapes.kind[0] == PLANE:
                has_moved = (motion.odometer > state.motion.odometer) | (motion.aabbs != state.motion.aabbs).any(0)
                moved |= (shapes.kind == PLANE) & has_moved
            if not moved.any():
                return state.fat, state.neighbours
            fat = np.where(moved, fat_aabbs(shapes, motion), state.fat)
        return fat, find_neighbours(shapes, self._rules, state.jointed, motion.poses, fat, moved, state.neighbours)

    def _narrowphase(
        self, motion: ShapeMotion, neighbours: Neighbours, awake: Array
    ) -> tuple[Neighbours, PersistentManifolds]:
        """Find the contacts of the pairs that are due, and keep those of the other awake pairs."""
        shapes, before = self._shapes, self._state.manifolds
        active = awake.take(neighbours.a) | awake.take(neighbours.b)
        odometers = motion.odometer.take(neighbours.a) + motion.odometer.take(neighbours.b)
        between = motion.between(neighbours.a, neighbours.b)
        shift, new_travel = length(between - neighbours.between)
        holds = active & (odometers + shift + new_travel <= neighbours.due)
        due = np.where(holds, neighbours.due, -np.inf)
        manifolds = _still_held(before, neighbours, holds) if len(before.key) else before

        stale = (active & ~holds).nonzero()[0]
        due[stale] = odometers.take(stale)
        a, b = neighbours.a.take(stale), neighbours.b.take(stale)
        stale = stale[overlapping_among(motion.aabbs, a, b) | (shapes.kind.take(a) == PLANE)]
        parts = [manifolds]
        for start in range(0, len(stale), BATCH):
            rows = stale[start : start + BATCH]
            pairs = self._pairs(motion, neighbours.a.take(rows), neighbours.b.take(rows))
            if not len(near := _spheres_meet(pairs).nonzero()[0]):
                continue
            rows, pairs = rows.take(near), pairs.take(near)
            found, gap = collide(pairs, before)
            due[rows] += np.maximum(gap - pairs.margin - length(pairs.travel), 0) + MANIFOLD_TOLERANCE * pairs.size
            parts += found
        if len(parts) > 1:
            manifolds = PersistentManifolds.joined(parts)
            manifolds = manifolds.take(manifolds.key.argsort(kind="stable"))
        return Neighbours(
            neighbours.key, neighbours.a, neighbours.b, due, np.where(holds, neighbours.between, between)
        ), manifolds

    def _pairs(self, motion: ShapeMotion, a: Array, b: Array) -> Pairs:
        size = np.minimum(self._shapes.size.take(a), self._shapes.size.take(b))
        margin = motion.margin.take(a) + motion.margin.take(b) + MANIFOLD_TOLERANCE * size
        travel = motion.travel.take(b, -1) - motion.travel.take(a, -1)
        return Pairs(self._shapes, motion.poses, a, b, travel, margin, size)


def _still_held(manifolds: PersistentManifolds, neighbours: Neighbours, holds: Array) -> PersistentManifolds:
    pair, known = find(neighbours.key, manifolds.key // PATCHES)
    kept = (known & holds.take(pair) if len(holds) else known).nonzero()[0]
    return manifolds if len(kept) == len(manifolds.key) else manifolds.take(kept)


def _spheres_meet(pairs: Pairs) -> Array:
    """Whether the bounding spheres may meet. This rules out shapes that fly side by side, whose AABBs overlap."""
    shapes, position = pairs.shapes, pairs.poses.position
    radius = shapes.sphere.take(pairs.a) + shapes.sphere.take(pairs.b)
    return length(position.take(pairs.b, 1) - position.take(pairs.a, 1)) < radius + pairs.margin + length(pairs.travel)


def _as_poses(matrices: Array) -> Poses:
    return Poses(matrices[:, :3, 3].T.copy(), matrices[:, :3, :3].transpose(1, 2, 0).copy())
