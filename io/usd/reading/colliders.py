"""Colliders: their geometry, tuning and materials."""

import dataclasses

import numpy as np
from pxr import UsdGeom

from ....model.asset import Collider, Node
from ....model.geometry.polygons import fan_triangles, folded_faces
from ....model.settings import ColliderSettings
from ....model.settings.collider import PIECE_SHAPES
from ....model.shapes import Mesh
from ....model.transforms import Array, as_vector
from .. import tables
from ..point_instancers import outermost_instance
from .context import PrimReader, ReadContext
from .materials import bound_material, material_in_physx, prototype_path


def read_colliders(context: ReadContext) -> None:
    # A prim's own collision schema, or else that of the nearest grouping prim above it.
    holders: dict[Node | None, PrimReader | None] = {None: None}
    meshes: dict[str, tuple[Mesh, Array]] = {}
    bodies = {body.node for body in context.asset.bodies}
    in_pieces = set(context.pieces.values())
    for node, prim in context.node_prims():
        own = prim.has(tables.COLLISION.api)
        holder = prim if own else None if node in bodies else holders[node.parent]
        is_geometry = prim.is_a(UsdGeom.Gprim)
        holders[node] = None if is_geometry else holder
        if own and not is_geometry:
            prim.warn(tables.COLLISION.api, "this prim has no geometry; the geometry below it collides instead")
        elif holder and is_geometry:
            has_body_mass = context.nodes[holder.path] in bodies
            if collider := _collider(node, prim, holder, meshes, context):
                if collider.settings.shape in PIECE_SHAPES:
                    collider.settings.export_pieces = prim.path in in_pieces
                collider.settings.collides |= prim.path in in_pieces
                if not has_body_mass:
                    _read_mass(holder, collider.settings)
                if (
                    node not in bodies
                    and bodies.intersection(node.lineage())
                    and UsdGeom.Xformable(prim.prim).GetResetXformStack()
                ):
                    prim.warn("xformOpOrder", "engines disagree on a reset collider; it stays in its body, where it is")
                context.asset.colliders.append(collider)


def _read_mass(prim: PrimReader, settings: ColliderSettings) -> None:
    unseen = [row.attribute for row in tables.MASS.rows if row.setting != "density" and row.attribute in prim.authored]
    if not (unseen and tables.MASS.api in prim.apis and outermost_instance(prim.prim)):
        prim.read(tables.MASS, settings)
        return
    prim.read(tables.DENSITY, settings)
    prim.warn(", ".join(unseen), "inside an instance PhysX reads only the density, and so does the preview; it is kept")


def read_primitive(prim: PrimReader, metres: float) -> ColliderSettings | None:
    """The shape and size of a Cube, Sphere, Capsule, Cylinder, Cone or Plane prim."""
    if prim.type_name not in tables.SHAPE_OF_TYPE:
        return None
    settings = ColliderSettings(tables.SHAPE_OF_TYPE[prim.type_name])
    prim.read(tables.PRIMITIVE_SIZES[settings.shape], settings)
    if settings.shape in ("BOX", "PLANE"):
        names = ("size",) * 3 if settings.shape == "BOX" else tables.PLANE_EXTENTS[settings.axis]
        size = np.array([abs(prim.value(name)) if name else 0.0 for name in names]) * metres
        if np.isfinite(size).all():
            settings.size = as_vector(size)
        else:
            prim.error("size", "it is not a number; 1 m is used")
    return settings


def _collider(
    node: Node, prim: PrimReader, holder: PrimReader, meshes: dict[str, tuple[Mesh, Array]], context: ReadContext
) -> Collider | None:
    collider = Collider(node, read_primitive(prim, context.units.metres) or ColliderSettings())
    settings = collider.settings
    if prim.type_name == "Mesh":
        holder.read(tables.MESH_COLLISION, settings)
        prim.read(tables.MESH, settings)
        key = prototype_path(prim.prim)
        if key not in meshes:
            meshes[key] = _mesh(prim, context)
        collider.mesh, faces = meshes[key]
        _read_face_materials(collider, prim, faces, context)
    elif prim.type_name not in tables.SHAPE_OF_TYPE:
        context.report.dropped(prim.path, tables.COLLISION.api, f"PhysX has no collider for a {prim.type_name}")
        return None
    holder.read(tables.COLLISION, settings)
    holder.read(tables.PHYSX_COLLISION, settings)
    settings.trigger = holder.has(tables.TRIGGER_API)
    tuning = tables.SHAPE_TUNING.get(settings.shape)
    if tuning and not holder.read(tuning, settings) and settings.shape == "SDF":
        prim.warn(tuning.api, "it is missing, so PhysX bakes no SDF; the resolution is set to 0")
        settings.sdf_resolution = 0
    collider.material = material_in_physx(prim.prim, context)
    bound = bound_material(prim.prim, context) if prim.prim.IsInstanceProxy() else None
    if bound and bound is not collider.material:
        prim.warn("material:binding", f"PhysX ignores {bound.name} here, inside an instance, and so does the preview")
        node.source.ignored_material = bound.source.path
    return collider


def _mesh(prim: PrimReader, context: ReadContext) -> tuple[Mesh, Array]:
    """The triangles, and the face that each came from."""
    vertices = np.array(prim.value("points", []), float).reshape(-1, 3) * context.units.metres
    counts = np.array(prim.value("faceVertexCounts", []), int)
    indices = np.array(prim.value("faceVertexIndices", []), int)
    triangles, faces = fan_triangles(counts, indices)
    folded = len(folded_faces(vertices, triangles, faces))
    wound = triangles[:, ::-1] if prim.value("orientation") == "leftHanded" else triangles
    return Mesh(vertices, wound, folded_faces=folded), faces


def _read_face_materials(collider: Collider, prim: PrimReader, faces: Array, context: ReadContext) -> None:
    assert collider.mesh is not None
    whole = material_in_physx(prim.prim, context)
    slots, materials = np.zeros(len(faces), int), [None]
    for subset in UsdGeom.Subset.GetGeomSubsets(UsdGeom.Imageable(prim.prim), "face"):
        material = material_in_physx(subset.GetPrim(), context)
        if material is not None and material is not whole:
            slots[np.isin(faces, np.array(subset.GetIndicesAttr().Get(context.time) or [], int))] = len(materials)
            materials = [*materials, material]
    if len(materials) == 1:
        return
    if collider.settings.shape != "TRIANGLE_MESH":
        tell = context.report.error if collider.settings.shape == "SDF" else context.report.dropped
        tell(prim.path, "GeomSubset", "PhysX uses per-face materials on plain triangle meshes only")
        return
    collider.mesh = dataclasses.replace(collider.mesh, material_slots=slots)
    collider.face_materials = list(materials)
