"""Colliders as the shapes that COLLADA has."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from ....model.asset import Collider, Material
from ....model.geometry.cooking import cook, scaled_mesh
from ....model.geometry.hull import Hull, convex_hull
from ....model.geometry.triangles import TriangleMesh
from ....model.settings.collider import MESH_SHAPES, PRIMITIVE_SHAPES
from ....model.settings.declaration import changed_settings
from ....model.shapes import Box, Capsule, Cone, Mesh, Plane, Primitive, Sphere
from ....model.transforms import Array, compose, cycle_axes
from ....model.visuals import Visual
from ...common.numbers import format_number, format_numbers
from ...common.xml_tree import Element
from .meshes import MeshWriter
from .output import Output

HULL_SETTINGS = {"hull_vertex_limit", "min_thickness"}
_Z_TO_X, _Z_TO_Y = (compose(rotation=cycle_axes(axis, "Z")) for axis in "XY")
_X_TO_Y = compose(rotation=np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]]))


@dataclass(eq=False)
class Shape:
    collider: Collider
    geometry: Element
    pose: Array
    """In the world, for the core's transforms."""
    px_pose: Array
    """The same for `local_pose`, under which a capsule lies along X."""
    material: Material | None
    exact: bool = True


def shapes_of(
    output: Output, meshes: MeshWriter, collider: Collider, visuals: list[Visual], dynamic: bool
) -> list[Shape]:
    settings, name = collider.settings, collider.node.name
    if not output.extras and (settings.trigger or not settings.collides):
        output.report.dropped(name, "shape", "without the PhysX extras it would collide, so it is left out")
        return []
    tuned = HULL_SETTINGS.intersection(changed_settings(settings))
    as_it_is = settings.shape == "TRIANGLE_MESH" or (settings.shape == "CONVEX_HULL" and not tuned)
    if as_it_is and (shapes := _mesh_shapes(meshes, collider, visuals)):
        return shapes
    if settings.shape == "SDF":
        # A concave body that moves needs convex pieces.
        stand_in = dataclasses.replace(settings, shape="CONVEX_DECOMPOSITION" if dynamic else "TRIANGLE_MESH")
        pieces = cook(dataclasses.replace(collider, settings=stand_in), dynamic, output.report)
    else:
        pieces = cook(collider, dynamic and settings.shape != "PLANE", output.report)

    shapes = []
    for piece in pieces:
        if isinstance(piece.geometry, Hull | TriangleMesh):
            url = meshes.collider_id(piece.geometry.mesh, name, isinstance(piece.geometry, Hull))
            shapes.append(Shape(collider, _instance(url), piece.pose, piece.pose, collider.material, exact=False))
        elif isinstance(piece.geometry, Primitive):
            element, pose, px_pose = _primitive(piece.geometry, piece.pose)
            shapes.append(
                Shape(collider, element, pose, px_pose, collider.material, settings.shape in PRIMITIVE_SHAPES)
            )
    if shapes and settings.shape in MESH_SHAPES and settings.shape != "CONVEX_HULL":
        kind = {Hull: "convex hull", TriangleMesh: "triangle mesh"}.get(
            type(pieces[0].geometry), shapes[0].geometry.tag
        )
        message = f"{MESH_SHAPES[settings.shape][0]} is written as its result: {len(shapes)} × {kind}"
        output.report.approximated(name, "shape", message)
    return shapes


def _mesh_shapes(meshes: MeshWriter, collider: Collider, visuals: list[Visual]) -> list[Shape]:
    """The mesh itself: by naming the node's visual where that is the same, and once for each material."""
    if not (scaled := scaled_mesh(collider)):
        return []
    mesh, name = scaled.source.transformed(scaled.scale), collider.node.name
    convex = collider.settings.shape == "CONVEX_HULL"
    if not convex and not len(mesh.triangles):
        return []

    def shape(identifier: str, material: Material | None = collider.material) -> Shape:
        return Shape(collider, _instance(identifier), scaled.pose, scaled.pose, material)

    if not convex and len(parts := _by_material(collider, mesh)) > 1:
        return [shape(meshes.collider_id(part, name, False), material) for material, part in parts.items()]
    material = collider.material if convex else next(iter(_by_material(collider, mesh)))
    if len(visuals) == 1 and _is_same_mesh(visuals[0], mesh):
        return [shape(meshes.hull_id(visuals[0]) if convex else meshes.visual_id(visuals[0]), material)]
    return [shape(meshes.collider_id(convex_hull(mesh.vertices).mesh if convex else mesh, name, convex), material)]


def _by_material(collider: Collider, mesh: Mesh) -> dict[Material | None, Mesh]:
    if mesh.material_slots is None or not collider.face_materials:
        return {collider.material: mesh}
    slots: dict[Material | None, list[int]] = {}
    for slot in np.unique(mesh.material_slots).tolist():
        material = collider.face_materials[slot] if slot < len(collider.face_materials) else None
        slots.setdefault(material or collider.material, []).append(slot)
    parts = {}
    for material, chosen in slots.items():
        used, triangles = np.unique(mesh.triangles[np.isin(mesh.material_slots, chosen)], return_inverse=True)
        parts[material] = Mesh(mesh.vertices[used], triangles.reshape(-1, 3))
    return parts


def _is_same_mesh(visual: Visual, mesh: Mesh) -> bool:
    return visual.positions.shape == mesh.vertices.shape and bool(
        np.abs(visual.positions - mesh.vertices).max() <= 1e-5 * np.abs(mesh.vertices).max()
    )


def _instance(identifier: str) -> Element:
    return Element("instance_geometry", {"url": f"#{identifier}"})


def _primitive(shape: Primitive, pose: Array) -> tuple[Element, Array, Array]:
    """The geometry element, the core's pose and the PhysX pose. The model's axis is Z, and the core's is Y."""
    element = Element("tapered_cylinder" if isinstance(shape, Cone) else type(shape).__name__.lower(), {})
    if isinstance(shape, Box):
        element.add("half_extents", format_numbers(shape.half_extents))
        return element, pose, pose
    if isinstance(shape, Sphere):
        element.add("radius", format_number(shape.radius))
        return element, pose, pose
    if isinstance(shape, Plane):
        element.add("equation", "1 0 0 0")  # PhysX's own plane.
        return element, pose @ _Z_TO_X, pose @ _Z_TO_X
    element.add("height", format_number(shape.height))
    if isinstance(shape, Cone):
        element.add("radius1", "0 0")
    element.add("radius2" if isinstance(shape, Cone) else "radius", format_numbers((shape.radius, shape.radius)))
    if isinstance(shape, Capsule):
        return element, pose @ _Z_TO_X @ _X_TO_Y, pose @ _Z_TO_X
    return element, pose @ _Z_TO_Y, pose @ _Z_TO_Y
