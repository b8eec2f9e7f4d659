"""Which pairs of shapes may collide at all."""

import numpy as np

from ...model.asset import Asset, Body, Joint
from ...model.filtering import filtered_colliders, group_table
from ...model.kinematics import joint_trees
from ...model.transforms import Array
from .batches import find
from .shapes import Shapes


class PairFilter:
    """For joints, an actor is a body, or a collider that has no body."""

    def __init__(self, asset: Asset, body_index: dict[Body | None, int], shapes: Shapes) -> None:
        self._shapes = shapes
        groups, self._groups_collide = group_table(asset)
        self._group = groups[shapes.collider]

        bodies = max(body_index.values()) + 1
        family = np.arange(bodies)
        for tree in joint_trees(asset):
            if not tree.articulation.settings.self_collisions:
                family[[body_index[link] for link in tree.links]] = body_index[tree.links[0]]
        self._family = family[shapes.body]

        solid = np.ones(bodies, bool)
        solid[[body_index[body] for body in asset.bodies]] = [
            body.settings.solve_contacts or body.settings.kind == "STATIC" for body in asset.bodies
        ]
        self._solid = None if solid.all() else solid[shapes.body]

        self._actor = np.where(shapes.body > 0, shapes.body, bodies + shapes.collider)
        self._actors = bodies + len(asset.colliders)
        actor_at = {collider.node: bodies + number for number, collider in enumerate(asset.colliders)}
        actor_at |= {node: body_index[body] for node, body in asset.owners().items() if node and body}
        self._joint_keys = {
            joint: int(_pair_key(actor_at[joint.target0], actor_at[joint.target1], self._actors))
            for joint in asset.joints
            if joint.settings.active and not joint.settings.collide
            if joint.target0 in actor_at and joint.target1 in actor_at
        }
        self.jointed = np.sort(np.array(list(self._joint_keys.values()), np.int64))
        """A key for each joint that keeps its actors from colliding."""
        self._colliders = len(asset.colliders)
        self._listed = _listed_pairs(asset)

    def without_joint(self, jointed: Array, joint: Joint) -> Array:
        index, found = find(jointed, np.array([self._joint_keys.get(joint, -1)]))
        return np.delete(jointed, index[found])

    def allows(self, a: Array, b: Array, jointed: Array) -> Array:
        shapes = self._shapes
        allowed = (shapes.dynamic.take(a) | shapes.dynamic.take(b)) & (self._family.take(a) != self._family.take(b))
        if self._solid is not None:
            allowed &= self._solid.take(a) & self._solid.take(b)
        if len(self._groups_collide) > 1:
            allowed &= self._groups_collide[self._group.take(a), self._group.take(b)]
        for keys, number, count in (
            (jointed, self._actor, self._actors),
            (self._listed, shapes.collider, self._colliders),
        ):
            if len(keys):
                allowed &= ~find(keys, _pair_key(number.take(a), number.take(b), count))[1]
        return allowed


def _pair_key(first: Array | int, second: Array | int, count: int) -> Array:
    return np.minimum(first, second).astype(np.int64) * count + np.maximum(first, second)


def _listed_pairs(asset: Asset) -> Array:
    """The sorted keys of the pairs of colliders that the asset's filtered pairs cover."""
    keys = [
        _pair_key(np.array(first, int)[:, None], np.array(second, int), len(asset.colliders)).ravel()
        for first, second in filtered_colliders(asset)
    ]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *keys]))
