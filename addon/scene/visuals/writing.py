"""Writes an asset into the scene with its visuals."""

import bpy
from bpy.types import Object

from ....model.asset import Asset, Material, Node
from ....model.report import Report
from ....model.visuals import Look, Visual, join_visuals
from ...blender_types import Context
from ..placement import unit_scale
from ..writer import write_asset
from .materials import MaterialMaker
from .meshes import mesh_from_visual


def write_with_visuals(context: Context, asset: Asset, report: Report) -> list[Object]:
    """Add the asset's objects to the active collection, and return them."""
    maker, scale = MaterialMaker(), unit_scale(context.scene)
    meshes: dict[tuple[Visual, ...], bpy.types.Mesh] = {}
    objects: dict[Node, Object] = {}
    for node in asset.nodes:
        if not (key := tuple(node.visuals)):
            continue
        if key not in meshes:
            meshes[key] = mesh_from_visual(join_visuals(node.visuals), scale, maker.material)
        objects[node] = bpy.data.objects.new(node.name, meshes[key])
    shared = {physics: maker.material(look) for physics, look in _looks_with_physics(asset).items()}
    return list(write_asset(context, asset, objects, report, shared).values())


def _looks_with_physics(asset: Asset) -> dict[Material, Look]:
    """A look and a physics material of one name become one Blender material, unless that changes a collider.

    It would where a collider with no material of its own is shown in the look, and so took its physics.
    """

    def looks_of(nodes: list[Node]) -> list[Look]:
        return [look for node in nodes for visual in node.visuals for look in visual.looks if look]

    named = {look.name: look for look in looks_of(asset.nodes)}
    for look in looks_of([collider.node for collider in asset.colliders if collider.material is None]):
        named.pop(look.name, None)
    return {material: named.pop(material.name) for material in asset.materials if material.name in named}
