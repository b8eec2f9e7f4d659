"""A body's shapes as colliders, each on a node: the body's own, one that shows the same mesh, or a new child."""

from collections import defaultdict
from dataclasses import astuple

import numpy as np

from ....model.asset import Collider, Node
from ....model.settings import ColliderSettings
from ....model.shapes import Box, Mesh, Plane, Primitive, Sphere
from ....model.transforms import (
    Array,
    as_vector,
    compose,
    cycle_axes,
    decompose,
    euler_from_rotation,
    invert,
    shear,
    transform_points,
)
from ...common.xml_tree import Element, find_first
from ..mapping import PX_SHAPE
from .document import Document, note, px_extras
from .materials import Materials
from .meshes import Geometries, Geometry
from .models import BodyInstance
from .nodes import NodeTree
from .rows import read_rows
from .solids import ANALYTICAL_SHAPES, read_solid
from .transforms import is_usable, read_px_pose, read_transform, same_place


class ColliderReader:
    def __init__(
        self, document: Document, tree: NodeTree, geometries: Geometries, materials: Materials, body_nodes: set[Node]
    ) -> None:
        self._document = document
        self._tree = tree
        self._geometries = geometries
        self._materials = materials
        self._body_nodes = body_nodes
        self._hosts: set[Node] = set()
        self._own_nodes: set[Node] = set()
        """Of the body being read."""
        self._showing: dict[Geometry, list[Node]] = {}
        """Those of its nodes that show just one geometry."""

    def read(self, instance: BodyInstance) -> list[Collider]:
        nodes = [instance.body.node, *self._tree.below(instance.body.node, self._body_nodes)]
        self._own_nodes, self._showing = set(nodes), defaultdict(list)
        for node in nodes:
            if len(shown := self._tree.shown[node]) == 1:
                self._showing[shown[0]].append(node)

        declared = instance.element.find_all("technique_common/shape")
        shapes = (instance.binding.find_all("technique_common/shape") if instance.binding else []) or declared
        overrides = [each for each in px_extras(instance.binding, "px_shape_override") if each.tag != "technique"]
        colliders = []
        for index, shape in enumerate(shapes):
            px = overrides[index : index + 1] + px_extras(shape, "px_shape", "px_shape_override")
            if shapes is not declared and index < len(declared) and px and px[-1].tag == "px_shape_override":
                px += px_extras(declared[index], "px_shape")
            if collider := self._read_shape(instance, shape, px, alone=len(shapes) == 1):
                self._hosts.add(collider.node)
                colliders.append(collider)
        return colliders

    def _read_shape(self, instance: BodyInstance, shape: Element, px: list[Element], alone: bool) -> Collider | None:
        document = self._document
        element = next((each for each in shape.children if each.tag in (*ANALYTICAL_SHAPES, "instance_geometry")), None)
        if not element:
            document.warn(shape, "has no geometry, and is left out")
            return None
        if alone and element.tag == "sphere" and element.find_text("radius") == "0":
            return None  # The schema wants a shape even on a body that has none.
        local_pose = None if instance.px_frame is None else read_px_pose(document, find_first(px, "local_pose"))
        if instance.px_frame is not None and local_pose is not None:
            matrix = instance.px_frame @ local_pose
        else:
            frame = instance.model.origin if document.habits.poses_in_model_frame else instance.core_frame
            matrix = frame @ read_transform(document, shape)
        if not is_usable(matrix):
            document.warn(shape, "is too far away to use, and is left out")
            return None

        settings = self._read_settings(instance, shape, px)
        noted = [node for node in self._tree.named(note(shape, "node")) if node in self._own_nodes]
        home = noted[0] if noted else instance.body.node
        if element.tag == "instance_geometry":
            collider = self._mesh_collider(instance, element, matrix, settings, home, bool(noted))
        elif solid := read_solid(document, element, matrix, "Y" if local_pose is None else "X"):
            if solid.volume and settings.density and not settings.mass and not instance.body.settings.mass:
                settings.mass = settings.density * solid.volume
            if isinstance(solid.geometry, Mesh):
                settings.shape = "CONVEX_HULL"
                collider = Collider(self._new_child(home, solid.pose), settings, solid.geometry)
            else:
                collider = self._primitive_collider(solid.geometry, solid.pose, settings, home)
        else:
            return None
        if collider:
            collider.material = self._materials.first_in([shape, *instance.techniques])
        return collider

    def _read_settings(self, instance: BodyInstance, shape: Element, px: list[Element]) -> ColliderSettings:
        document, settings = self._document, ColliderSettings()
        if instance.body.settings.kind != "STATIC":
            settings.mass, settings.density = (document.amount(shape.find(tag)) for tag in ("mass", "density"))
            settings.hollow = document.boolean(shape.find("hollow"), False)
        if settings.hollow and document.habits.always_hollow:
            settings.hollow = False
            document.report.dropped(document.file_name, "hollow", "this writer marks every shape hollow; read as solid")
        if px:
            read_rows(document, px, PX_SHAPE, settings)
            settings.collides |= settings.trigger  # PhysX 3 allows a shape only one of the two flags.
            if document.habits.contact_offset_automatic and not find_first(px, "contact_offset"):
                settings.contact_offset = None
        return settings

    def _mesh_collider(
        self, body: BodyInstance, element: Element, matrix: Array, settings: ColliderSettings, home: Node, noted: bool
    ) -> Collider | None:
        document = self._document
        source = document.follow(element, "url", "geometry")
        geometry = self._geometries.points_of(source) if source else None
        if not source or not geometry:
            document.error(element, "the shape has no mesh, and is left out")
            return None
        document.count_mesh_values(geometry.visual.positions.size + geometry.visual.corners.size)
        convex = source.find("convex_mesh") or not len(geometry.visual.corners)
        settings.shape = "CONVEX_HULL" if convex else "TRIANGLE_MESH"
        if not convex and body.body.settings.kind == "DYNAMIC":
            document.report.warn(
                home.name,
                "shape",
                "on a dynamic body a triangle mesh collides as its convex hull",
                code="mesh-on-dynamic",
            )

        surface = self._geometries.surface_of(source) or geometry
        for shown in dict.fromkeys((geometry, surface)):
            for node in self._showing.get(shown, ()):
                if node not in self._hosts and self._lies_on(body, node, matrix):
                    return Collider(node, settings, shown.mesh)
        if noted and home not in self._hosts and not home.visuals and same_place(home.matrix, matrix):
            return Collider(home, settings, surface.mesh)
        return Collider(self._new_child(home, matrix), settings, surface.mesh)

    def _lies_on(self, instance: BodyInstance, node: Node, matrix: Array) -> bool:
        """Whether a mesh shape is the mesh that a node shows. A PhysX pose cannot say the scale that the node has."""
        if self._document.habits.poses_in_model_frame:
            return True
        return same_place(node.matrix, matrix) or (bool(instance.px) and same_place(node.pose, matrix))

    def _primitive_collider(self, shape: Primitive, pose: Array, settings: ColliderSettings, home: Node) -> Collider:
        """The inverse of `Collider.placed`."""
        node = self._new_child(home, pose) if home in self._hosts else home
        node_pose, scale = decompose(node.matrix)
        rotation = node_pose[:3, :3].T @ pose[:3, :3]
        if scale[0] < 0 and not isinstance(shape, Box | Sphere):
            rotation = rotation * (1, -1, -1)
        stretched = node.matrix @ compose(rotation=rotation)
        if np.abs(scale).min() < 1e-9 or shear(stretched) > 1e-5:
            node, rotation, stretched = self._new_child(home, pose), np.eye(3), pose
        stretch = np.linalg.norm(stretched[:3, :3], axis=0)

        settings.shape = type(shape).__name__.upper()
        if isinstance(shape, Box):
            settings.size = as_vector(2 * np.array(shape.half_extents) / stretch)
        elif isinstance(shape, Sphere):
            settings.radius = shape.radius / float(stretch.max())
        else:
            if not isinstance(shape, Plane):
                radius, height = astuple(shape)
                settings.radius, settings.height = radius / float(stretch[:2].max()), height / float(stretch[2])
            rotation = _choose_axis(settings, rotation)
        settings.offset = _tidy(transform_points(invert(node.matrix), pose[:3, 3]))
        settings.rotation = _tidy(np.array(euler_from_rotation(rotation)))
        return Collider(node, settings)

    def _new_child(self, parent: Node, matrix: Array) -> Node:
        return self._tree.add(f"{parent.name} Collider", parent, matrix.copy(), collision_only=True)


def _choose_axis(settings: ColliderSettings, rotation: Array) -> Array:
    """Say a round shape's direction with `axis` as far as that goes, and return the rotation that remains."""
    direction = rotation[:, 2]
    index = int(np.abs(direction).argmax())
    settings.axis = "XYZ"[index]
    symmetric = settings.shape in ("CAPSULE", "CYLINDER")
    if np.abs(np.delete(direction, index)).max() < 1e-7 and (symmetric or direction[index] > 0):
        return np.eye(3)
    return rotation @ cycle_axes("Z", settings.axis).T


def _tidy(values: Array) -> tuple[float, float, float]:
    """Without the noise of a matrix times its inverse."""
    return as_vector(np.where(np.abs(values) < 1e-9, 0.0, values))
