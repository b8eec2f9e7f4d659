"""The visual scene. A node that physics refers to is written with no scale, which goes into its mesh."""

from collections import Counter

import numpy as np

from ....model.asset import Asset, Node
from ....model.report import AssetError
from ....model.settings.collider import MESH_SHAPES
from ....model.transforms import Array, invert, invert_pose
from ....model.visuals import Visual
from ...common import limits
from ...common.numbers import format_coordinates
from ...common.xml_tree import Element
from .elements import add_notes, xml_name
from .looks import UV_SEMANTIC, LookWriter
from .meshes import MeshWriter, slot_symbol, used_slots
from .output import Output

# The elements above a top node, and below the deepest one.
_ENCLOSING_DEPTH = 10


class NodeWriter:
    def __init__(self, output: Output, meshes: MeshWriter, looks: LookWriter) -> None:
        self._output = output
        self._meshes = meshes
        self._looks = looks
        self._scaled: dict[tuple[Visual, bytes], Visual] = {}
        self.ids: dict[Node, str] = {}
        self.visuals: dict[Node, list[Visual]] = {}
        """As they are written."""

    def write(self, asset: Asset, targets: set[Node]) -> None:
        output = self._output
        rigid = targets | {collider.node for collider in asset.colliders if collider.settings.shape in MESH_SHAPES}
        left_out = set() if output.extras else _mere_markers(asset, targets)
        scene = Element("visual_scene", {"id": output.ids.new("Scene", "visual"), "name": "Scene"})
        written: dict[Node | None, tuple[Element, Array, int]] = {None: (scene, np.eye(4), _ENCLOSING_DEPTH)}
        for node in asset.nodes:
            if node in left_out:
                continue
            parent, above, depth = written[node.parent]
            if depth >= limits.DEPTH.most:
                raise AssetError(f"{node.name}: has over {depth - _ENCLOSING_DEPTH:,} ancestors, too many for COLLADA")
            matrix, self.visuals[node] = self._placed(node, node in rigid)
            self.ids[node] = output.ids.new(node.name)
            element = parent.add("node", id=self.ids[node], name=xml_name(node.name), type="NODE")
            element.add("matrix", format_coordinates(invert(above) @ matrix), sid="transform")
            for visual in self.visuals[node]:
                self._add_instance(element, visual)
            written[node] = element, matrix, depth + 1
        for node in self.ids:
            add_notes(written[node][0], node.name, collision_only="true" * (node.collision_only and output.extras))
        if scene.children:
            output.libraries["visual_scenes"].children.append(scene)
            output.scene.add("instance_visual_scene", url=f"#{scene.get('id')}")

    def _placed(self, node: Node, rigid: bool) -> tuple[Array, list[Visual]]:
        visuals = [] if node.collision_only else [visual for visual in node.visuals if len(visual.positions)]
        if not np.isfinite(node.matrix).all():
            raise AssetError(f"{node.name}: its transform is not a number")
        # Children could not be placed under a node of zero scale.
        if not rigid and abs(np.linalg.det(node.matrix[:3, :3])) > 1e-30:
            return node.matrix, visuals
        pose = node.pose
        scale = (invert_pose(pose) @ node.matrix).round(9) + 0.0
        scale[:3, 3] = 0
        if np.abs(scale - np.eye(4)).max() < 2e-6:
            return pose, visuals
        key = scale.astype(np.float32).round(6).tobytes()
        for visual in visuals:
            if (visual, key) not in self._scaled:
                self._scaled[visual, key] = visual.transformed(scale)
        return pose, [self._scaled[visual, key] for visual in visuals]

    def _add_instance(self, element: Element, visual: Visual) -> None:
        instance = element.add("instance_geometry", url=f"#{self._meshes.visual_id(visual)}")
        looks = [(slot, look) for slot in used_slots(visual) if (look := visual.looks[slot])]
        if not looks:
            return
        bindings = instance.add("bind_material").add("technique_common")
        for slot, look in looks:
            target = f"#{self._looks.material_id(look)}"
            binding = bindings.add("instance_material", symbol=slot_symbol(slot), target=target)
            if look.textures:
                uv_set = str(look.uv_map)
                binding.add("bind_vertex_input", semantic=UV_SEMANTIC, input_semantic="TEXCOORD", input_set=uv_set)


def _mere_markers(asset: Asset, targets: set[Node]) -> set[Node]:
    """Leaves that only carry a joint or a collider. With no notes to tie them to it, they would be stray empties."""
    children = Counter(node.parent for node in asset.nodes)
    carriers = {each.node for each in (*asset.joints, *asset.colliders)} - targets
    return {node for node in carriers if not children[node] and (node.collision_only or not node.visuals)}
