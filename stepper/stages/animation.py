"""Follows an asset's own keyframes: kinematic and static bodies, colliders within a body, and drive targets."""

import numpy as np

from ...model.algebra import logarithm
from ...model.asset import Asset, Node, Samples
from ...model.report import Report
from ...model.transforms import Array, compose, decompose, invert, invert_pose, quaternion_from_rotation, rotation_about


class Animation:
    def __init__(self, asset: Asset, report: Report) -> None:
        self._keyed: set[Node | None] = set()
        self._bodies: dict[int, Node] = {}
        self._colliders: dict[int, tuple[Node, Node | None]] = {}
        self._joints = {index: joint.animation for index, joint in enumerate(asset.joints) if joint.animation}
        if not any(node.animation for node in asset.nodes):
            return

        dynamic = {body.node for body in asset.bodies if body.settings.kind == "DYNAMIC"}
        for node in asset.nodes:
            if node.animation and node in dynamic:
                report.dropped(node.name, "animation", "a dynamic body is simulated, and does not follow its keyframes")
            elif node.animation and len(node.animation.times):
                self._keyed.add(node)
        for index, body in enumerate(asset.bodies, 1):
            if body.node not in dynamic and self._moves(body.node, None):
                self._bodies[index] = body.node
        owners = asset.owners()
        for index, collider in enumerate(asset.colliders):
            body = owners[collider.node]
            root = body.node if body else None
            if self._moves(collider.node, root):
                self._colliders[index] = (collider.node, root)

    def body_poses(self, time: float) -> dict[int, Array]:
        """World poses of nodes, by body index."""
        return {index: decompose(self._matrix(node, time))[0] for index, node in self._bodies.items()}

    def collider_poses(self, time: float) -> dict[int, Array]:
        """Poses of nodes in their bodies' nodes, by place in `Asset.colliders`."""
        return {
            index: invert_pose(decompose(self._matrix(root, time))[0]) @ decompose(self._matrix(node, time))[0]
            for index, (node, root) in self._colliders.items()
        }

    def joint_values(self, time: float) -> list[tuple[int, str, float]]:
        return [
            (index, path, float(np.interp(time, samples.times, samples.values)))
            for index, tracks in self._joints.items()
            for path, samples in tracks.items()
            if len(samples.times)
        ]

    def _moves(self, node: Node | None, within: Node | None) -> bool:
        while node is not None and node is not within and node not in self._keyed:
            node = node.parent
        return node is not None and node is not within

    def _matrix(self, node: Node | None, time: float) -> Array:
        if node is None:
            return np.eye(4)
        if not self._moves(node, None):
            return node.matrix
        if node in self._keyed and node.animation:
            return self._matrix(node.parent, time) @ _between_samples(node.animation, time)
        assert node.parent is not None
        return self._matrix(node.parent, time) @ invert(node.parent.matrix) @ node.matrix


def _between_samples(samples: Samples, time: float) -> Array:
    """Position and scale change linearly, and rotation at a steady rate about one axis."""
    place = float(np.interp(time, samples.times, np.arange(len(samples.times))))
    first, share = samples.values[int(place)], place % 1
    if share == 0:
        return first
    (start, start_scale), (end, end_scale) = decompose(first), decompose(samples.values[int(place) + 1])
    turn = logarithm(quaternion_from_rotation(end[:3, :3] @ start[:3, :3].T)[:, None])[:, 0]
    rotation = rotation_about(turn, share * float(np.linalg.norm(turn))) @ start[:3, :3]
    position = start[:3, 3] + share * (end[:3, 3] - start[:3, 3])
    return compose(position, rotation, start_scale + share * (end_scale - start_scale))
