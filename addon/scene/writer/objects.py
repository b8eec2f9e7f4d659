"""An object for each node: made where the importer gave none, then named, parented and placed."""

import re
from collections.abc import Hashable

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....model.asset import Asset, Collider, Node
from ....model.geometry.primitives import primitive_mesh
from ....model.report import Report
from ....model.settings import ColliderSettings
from ....model.settings.collider import PRIMITIVE_SHAPES
from ....model.transforms import SHEAR_TOLERANCE, Array, compose, decompose, invert, shear
from ...blender_types import current_context
from ..meshes import new_mesh
from ..placement import in_metres

SIZE_WITHOUT_COLLIDERS = 0.3
SIZE_SAMPLES = 50
SMOOTH_ANGLE = 0.6


def as_primitive(mesh: bpy.types.Mesh, settings: ColliderSettings, scale: float) -> bpy.types.Mesh:
    """Replace the mesh's geometry, and return the mesh."""
    vertices, faces = primitive_mesh(settings)
    mesh.clear_geometry()
    mesh.from_pydata((vertices / scale).tolist(), [], faces)
    if settings.shape not in ("BOX", "PLANE"):
        mesh.shade_smooth()
        mesh.set_sharp_from_angle(angle=SMOOTH_ANGLE)
    return mesh


def _typical_size(asset: Asset) -> float:
    """The length of the smaller colliders, which are the props and not the ground, in metres."""
    lengths = []
    for collider in asset.colliders[:: 1 + len(asset.colliders) // SIZE_SAMPLES]:
        is_solid = collider.settings.shape in PRIMITIVE_SHAPES and collider.settings.shape != "PLANE"
        vertices = primitive_mesh(collider.settings)[0] if is_solid else collider.mesh.vertices if collider.mesh else ()
        if len(vertices):
            lengths.append(np.ptp(vertices @ collider.node.matrix[:3, :3].T, axis=0).max())
    size = float(np.percentile(lengths, 25)) if lengths else 0.0
    return size if 0 < size < np.inf else SIZE_WITHOUT_COLLIDERS


def make_objects(
    asset: Asset, given: dict[Node, Object], collection: bpy.types.Collection, scale: float, report: Report
) -> dict[Node, Object]:
    colliders = {collider.node: collider for collider in asset.colliders}
    joints = {joint.node for joint in asset.joints}
    made = _new_objects([node for node in asset.nodes if given.get(node) is None], colliders, scale)
    objects, hidden = {}, {obj for node, obj in made.items() if node in colliders}
    scene = current_context().scene
    empty_size = _typical_size(asset) / 3
    linked = set(scene.objects)
    for node in asset.nodes:
        obj = made[node] if node in made else given[node]
        if obj not in linked:
            collection.objects.link(obj)
        if obj.type == "EMPTY":
            obj.empty_display_type = "ARROWS" if node in joints else "PLAIN_AXES"
            obj.empty_display_size = empty_size / scale / (np.abs(node.matrix[:3, :3]).max() or 1)
        if node.collision_only or obj.hide_render:
            hidden.add(obj)
        objects[node] = obj
    _hide_from_renders(hidden)
    for node, obj in objects.items():
        obj.parent = objects[node.parent] if node.parent else None
        _place(obj, node, scale, report)
    return objects


def _new_objects(nodes: list[Node], colliders: dict[Node, Collider], scale: float) -> dict[Node, Object]:
    """A collider gets a mesh to see and select it by.

    Blender keeps objects sorted by name, and looks for a new one's place from the end: out of order, making them
    takes quadratic time. A name like Crate.001 goes before Crate, so that a second Crate does not take it.
    """

    def order(node: Node) -> tuple[str, bool]:
        stem = re.sub(r"\.\d+$", "", node.name)
        return stem.lower(), stem == node.name

    meshes: dict[Hashable, bpy.types.Mesh] = {}
    data = {node: _collider_mesh(colliders[node], meshes, scale) for node in nodes if node in colliders}
    return {node: bpy.data.objects.new(node.name, data.get(node)) for node in sorted(nodes, key=order)}


def _hide_from_renders(objects: set[Object]) -> None:
    if not objects:
        return
    # Each assignment to `hide_render` goes through the whole file, so set all at once, and one again to tell Blender.
    bpy.data.objects.foreach_set("hide_render", [obj.hide_render or obj in objects for obj in bpy.data.objects])
    next(iter(objects)).hide_render = True
    for obj in objects:
        obj.display_type = "WIRE"


def _collider_mesh(collider: Collider, meshes: dict[Hashable, bpy.types.Mesh], scale: float) -> bpy.types.Mesh:
    settings, mesh = collider.settings, collider.mesh
    key = mesh or (
        settings.shape,
        settings.size,
        settings.radius,
        settings.height,
        settings.axis,
        settings.offset,
        settings.rotation,
    )
    if key not in meshes:
        name = collider.node.name
        meshes[key] = (
            new_mesh(name, mesh.vertices / scale, mesh.triangles)
            if mesh
            else as_primitive(bpy.data.meshes.new(name), settings, scale)
        )
    return meshes[key]


def _place(obj: Object, node: Node, scale: float, report: Report) -> None:
    local = invert(node.parent.matrix) @ node.matrix if node.parent else node.matrix
    basis, parent_inverse = local, np.eye(4)
    if shear(local) > SHEAR_TOLERANCE:
        pose, sizes = decompose(local)
        basis = pose @ compose(scale=sizes)
        if node.parent is None:
            report.approximated(
                node.name, "transform", "Blender cannot shear an object that has no parent", code="shear"
            )
        elif shear(node.matrix) <= SHEAR_TOLERANCE and not node.animation:
            basis, parent_inverse = node.matrix, invert(node.parent.matrix)
        else:
            parent_inverse = local @ invert(basis)
    obj.matrix_parent_inverse = as_matrix(parent_inverse, scale)
    obj.matrix_basis = as_matrix(basis, scale)


def as_matrix(matrix: Array, scale: float) -> Matrix:
    """A model's transform in Blender units."""
    return Matrix(in_metres(matrix, 1 / scale).tolist())
