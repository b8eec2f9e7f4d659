"""Reads each frame's input for the engine from Blender: animated poses and drive targets."""

import numpy as np
from bpy.types import Depsgraph, Object

from ...engines.engine import FrameInput
from ...model.asset import Body, Collider, Joint, Node
from ...model.report import Report
from ...model.settings.joint import BLOCKS_IN_USE
from ...model.transforms import Array, decompose, invert, invert_pose
from ..properties.generated import SCALED_UNITS
from ..scene.keyframes import current_value, is_animated
from ..scene.placement import WorldMatrices
from ..scene.ragdolls import bone_of
from ..scene.reader import SceneAsset
from ..scene.reader.animation import ANIMATABLE
from ..scene.timeline import may_be_animated


class InputReader:
    """Knows which parts of an asset may change from frame to frame, and reads just those."""

    def __init__(self, scene_asset: SceneAsset, scale: float, report: Report) -> None:
        self._scene_asset, self._report = scene_asset, report
        asset, objects = scene_asset.asset, scene_asset.objects
        self._owners = asset.owners()
        self._dynamic = {body.node for body in asset.bodies if body.settings.kind == "DYNAMIC"}
        self._targets = [
            (index, joint, path, scale if ANIMATABLE[path].unit in SCALED_UNITS else 1)
            for index, joint in enumerate(asset.joints)
            for path in _animated_targets(joint, objects[joint.node])
        ]
        self.loose: set[Node] = set()
        """The nodes whose own transform is animated, or was changed by hand."""
        self._bodies: dict[int, Body] = {}
        self._colliders: dict[int, tuple[Collider, Node | None]] = {}
        animated = {node for node in asset.nodes if may_be_animated(objects[node])}
        for node in animated.intersection(scene_asset.instancers):
            report.dropped(node.name, "animation", "the animation inside an instance is left out")
        meant = {body.node for body in asset.bodies if body.has_switch or body.is_posed}
        for node in sorted((animated & self._dynamic) - meant, key=lambda node: node.name):
            report.dropped(node.name, "animation", "a dynamic body is simulated, and does not follow its animation")
        self.follow(animated.difference(scene_asset.instancers))

    def __bool__(self) -> bool:
        return bool(self._bodies or self._colliders or self._targets)

    def follow(self, nodes: set[Node]) -> None:
        self.loose |= nodes
        asset, movers = self._scene_asset.asset, self.loose - self._dynamic
        self._bodies = {
            index: body
            for index, body in enumerate(asset.bodies)
            if body.node not in self._dynamic and _is_moved(body.node, None, movers)
            if not bone_of(self._scene_asset.objects[body.node])  # `HandoverReader` reads those.
        }
        self._colliders = {}
        for index, collider in enumerate(asset.colliders if movers else ()):
            owner = self._owners[collider.node]
            if _is_moved(collider.node, root := owner.node if owner else None, movers):
                self._colliders[index] = collider, root

    def objects(self) -> set[Object]:
        """Those whose animation the inputs come from."""
        nodes = [*(body.node for body in self._bodies.values()), *(each.node for each, _ in self._colliders.values())]
        moving = {each for node in nodes for each in node.lineage() if each in self.loose}
        return {self._scene_asset.objects[node] for node in moving | {joint.node for _, joint, _, _ in self._targets}}

    def read(self, matrices: WorldMatrices, depsgraph: Depsgraph) -> FrameInput:
        """For the frame that the depsgraph is at."""
        objects, found = self._scene_asset.objects, FrameInput()
        found.bodies = {index: self._pose(body.node, matrices) for index, body in self._bodies.items()}
        for index, (collider, root) in self._colliders.items():
            pose = self._pose(collider.node, matrices)
            found.colliders[index] = invert_pose(self._pose(root, matrices)) @ pose if root else pose
        for index, joint, path, factor in self._targets:
            value = current_value(objects[joint.node], f"physics_assets.joint.{path}", depsgraph)
            found.targets[index, path] = value * factor
        return found

    def _pose(self, node: Node, matrices: WorldMatrices) -> Array:
        pose, scale = decompose(self._matrix(node, matrices))
        if np.abs(np.abs(scale) - np.linalg.norm(node.matrix[:3, :3], axis=0)).max() > 1e-3 * np.abs(scale).max():
            self._report.dropped(node.name, "scale", "its colliders keep the size that they have at the first frame")
        return pose

    def _matrix(self, node: Node, matrices: WorldMatrices) -> Array:
        # An instance keeps its place in its instancer. A dynamic body's own keyframes move nothing that is below it.
        objects = self._scene_asset.objects
        anchor = next(each for each in node.lineage() if each not in self._scene_asset.instancers)
        matrix = matrices.of(objects[anchor])
        if anchor is not node:
            matrix = matrix @ invert(anchor.matrix) @ node.matrix
        body = next((each for each in node.lineage() if each in self._dynamic and each in self.loose), None)
        return body.matrix @ invert(matrices.of(objects[body])) @ matrix if body else matrix


def _is_moved(node: Node | None, within: Node | None, movers: set[Node]) -> bool:
    while node is not None and node is not within and node not in movers:
        node = node.parent
    return node is not None and node is not within


def _animated_targets(joint: Joint, obj: Object) -> list[str]:
    if obj.animation_data is None:
        return []
    return [
        path
        for path in ANIMATABLE
        if path.split(".")[0] in BLOCKS_IN_USE[joint.settings.kind]
        and (obj.animation_data.nla_tracks or is_animated(obj, f"physics_assets.joint.{path}"))
    ]
