"""The result of reading a scene, and what the steps share on the way."""

from dataclasses import dataclass, field

import bpy
from bpy.types import ID, Depsgraph, Object, Scene

from ....model.asset import Asset, Material, Node, Source
from ....model.report import Report
from ...properties.access import physics_of
from ..meshes import MeshReader
from ..placement import WorldMatrices


@dataclass
class SceneAsset:
    asset: Asset = field(default_factory=Asset)
    objects: dict[Node, Object] = field(default_factory=dict)
    """Each node's object. For an instance that is the original, which many nodes may share."""
    instancers: dict[Node, Object] = field(default_factory=dict)
    """For the nodes that are instances: the object in the scene that instances them."""
    materials: dict[Material, bpy.types.Material] = field(default_factory=dict)
    """Each physics material's Blender material."""


@dataclass
class Reading:
    scene: Scene
    depsgraph: Depsgraph
    scale: float
    report: Report
    matrices: WorldMatrices
    meshes: MeshReader
    result: SceneAsset = field(default_factory=SceneAsset)
    nodes: dict[Object, Node] = field(default_factory=dict)
    """The node of each object that is in the scene itself."""
    instance_nodes: dict[Node, dict[Object, Node]] = field(default_factory=dict)
    """For a node in an instance: the nodes of that same instance, by object."""

    def find(self, obj: Object | None, seen_from: Node) -> Node | None:
        """The node that a pointer means: inside an instance, that instance's own copy of the object."""
        if obj is None:
            return None
        return self.instance_nodes.get(seen_from, {}).get(obj) or self.nodes.get(obj)


def source_of(datablock: ID | None) -> Source:
    if not (datablock and datablock.is_property_set("physics_assets")):
        return Source()
    stored = physics_of(datablock)
    kept = {each.name: each.text for each in stored.kept} if stored.is_property_set("kept") else None
    if not stored.is_property_set("usd"):
        return Source(kept=kept)
    usd = stored.usd
    origin = record.name_full if usd.is_property_set("record") and (record := usd.record) else ""
    return Source(usd.path, usd.prim_type, usd.given_name, usd.purpose, usd.foreign, usd.ignored_material, kept, origin)
