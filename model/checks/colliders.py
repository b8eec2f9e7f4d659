"""Mistakes in one collider."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..analysis.fitting import CONCAVE, FLAT, count_corners, empty_share, is_flat, is_out_of_round
from ..asset import Collider
from ..geometry.cache import digest, quick_cooks
from ..geometry.cooking import SURFACE_SHAPES
from ..geometry.hull import VERTEX_LIMITS, convex_hull
from ..geometry.moments import mesh_moments
from ..geometry.triangles import area_normals, is_closed, signed_volume, welded
from ..settings.collider import FACE_SHAPES, MESH_SHAPES, PIECE_SHAPES
from ..shapes import Mesh
from ..transforms import rotation_from_euler, shear
from .bodies import SHEAR
from .findings import Finding, about
from .survey import Survey

GPU_HULL_VERTICES = 64
"""The default of USD's schema, which PhysX cooks for the GPU by itself."""
OBLONG = 100
"""A hull that is longer than this many times its inscribed radius, before scaling, is cooked for the CPU only."""
DIMENSIONS = {
    "SPHERE": ("radius",),
    "CAPSULE": ("radius",),
    "CYLINDER": ("radius", "height"),
    "CONE": ("radius", "height"),
}


@dataclass(frozen=True)
class MeshFacts:
    """Of a mesh before scaling."""

    has_faces: bool
    is_flat: bool
    is_closed: bool
    is_inside_out: bool


@dataclass(frozen=True)
class HullFacts:
    empty_share: float
    is_oblong: bool


def check(survey: Survey) -> Iterator[Finding]:
    for collider in survey.asset.colliders:
        node, settings = collider.node, collider.settings
        if settings.contact_offset is not None and settings.rest_offset >= settings.contact_offset:
            name = "rest_offset" if settings.rest_offset > 0 else "contact_offset"
            yield about(node, "rest-offset", "its rest offset is not below its contact offset", f"collider.{name}")
        if survey.is_dynamic(node) and settings.shape == "PLANE":
            yield about(node, "plane-on-dynamic", "an endless plane is on a dynamic body", "collider.shape")
        if survey.is_dynamic(node) and settings.shape in SURFACE_SHAPES:
            problem = f"a {MESH_SHAPES[settings.shape][0].lower()} is on a dynamic body"
            yield about(node, "mesh-on-dynamic", problem, "collider.shape")
        if settings.shape in PIECE_SHAPES and settings.collides and not settings.export_pieces:
            yield about(
                node, "other-pieces", "the pieces that are previewed are not exported", "collider.export_pieces"
            )
        if node not in survey.unplaced:
            yield from _mesh(collider, survey) if settings.shape in MESH_SHAPES else _primitive(collider)


def has_face_materials(collider: Collider) -> bool:
    mesh = collider.mesh
    if mesh is None or mesh.material_slots is None or len(collider.face_materials) < 2:
        return False
    used = np.unique(mesh.material_slots).clip(0, len(collider.face_materials) - 1)
    return len({collider.face_materials[slot] or collider.material for slot in used}) > 1


def is_oblong(collider: Collider) -> bool:
    mesh = collider.mesh
    return mesh is not None and _has_points(mesh) and not _facts(mesh).is_flat and _hull_facts(mesh).is_oblong


def _primitive(collider: Collider) -> Iterator[Finding]:
    node, settings = collider.node, collider.settings
    if settings.shape == "PLANE":
        return
    sizes = (
        settings.size if settings.shape == "BOX" else [getattr(settings, each) for each in DIMENSIONS[settings.shape]]
    )
    if 0 <= min(sizes) <= FLAT * max(sizes):
        yield about(node, "flat-collider", f"its {settings.shape.lower()} has no volume", "collider.size")
    if not np.isfinite(settings.rotation).all():
        return
    linear = node.matrix[:3, :3]
    is_turned_box = settings.shape == "BOX" and any(settings.rotation)
    if is_turned_box and shear(linear @ rotation_from_euler(settings.rotation)) > SHEAR >= shear(linear):
        yield about(node, "shear", "its box is rotated under an uneven scale", "collider.rotation")
    if is_out_of_round(settings, linear):
        yield about(node, "uneven-scale", f"its {settings.shape.lower()} is scaled out of round", "collider.shape")


def _mesh(collider: Collider, survey: Survey) -> Iterator[Finding]:
    node, settings, mesh, shape = collider.node, collider.settings, collider.mesh, survey.shape(collider)
    if mesh is None or not _has_points(mesh):
        yield about(node, "empty-collider", "its mesh has no vertices", "collider.shape")
        return
    if not np.isfinite(mesh.vertices).all():
        yield about(node, "bad-value", "a vertex of its mesh is not a number", fixable=False)
    facts = _facts(mesh)
    if shape in (*SURFACE_SHAPES, "SDF") and not facts.has_faces:
        yield about(node, "empty-collider", "its mesh has no faces", "collider.shape")
    elif shape in SURFACE_SHAPES:
        if facts.is_inside_out:
            yield about(node, "inward-normals", "its mesh is inside out")
        elif facts.is_flat and _is_floor_facing_down(collider, mesh, survey):
            yield about(node, "inward-normals", "it lies under every body, and faces down")
    elif facts.is_flat and (shape != "BOUNDING_SPHERE" or not np.ptp(mesh.vertices, axis=0).any()):
        yield about(node, "flat-collider", "its mesh has no volume", "collider.shape")
    elif shape == "SDF":
        if not facts.is_closed:
            yield about(node, "open-sdf", "its mesh has holes")
        elif facts.is_inside_out:
            yield about(node, "inward-normals", "its mesh is inside out")
    elif settings.shape == "CONVEX_HULL" and settings.collides:
        yield from _hull(collider, mesh)
    if mesh.folded_faces and shape in FACE_SHAPES:
        yield about(node, "concave-polygon", f"its mesh has concave faces ({mesh.folded_faces})")
    if shape == "SDF" and settings.sdf_resolution <= 0:
        yield about(node, "sdf-resolution", "its SDF resolution is 0", "collider.sdf_resolution")
    if shape == "SDF" and has_face_materials(collider):
        yield about(node, "sdf-materials", "its faces have different physics materials")


def _hull(collider: Collider, mesh: Mesh) -> Iterator[Finding]:
    node, facts, limit = collider.node, _hull_facts(mesh), collider.settings.hull_vertex_limit
    if facts.empty_share > CONCAVE:
        yield about(
            node, "concave-hull", f"its mesh leaves {facts.empty_share:.0%} of its hull empty", "collider.shape"
        )
    if facts.is_oblong:
        yield about(
            node, "oblong-hull", f"its hull is over {OBLONG} times as long as its inner radius", "collider.shape"
        )
    if limit > GPU_HULL_VERTICES:
        corners = quick_cooks.get(("corners", digest(mesh)), lambda: count_corners(_points(mesh)))
        if corners > GPU_HULL_VERTICES:
            problem = f"its hull may have {min(limit, corners)} vertices"
            yield about(node, "hull-vertices", problem, "collider.hull_vertex_limit")


def _is_floor_facing_down(collider: Collider, mesh: Mesh, survey: Survey) -> bool:
    placed, down = mesh.transformed(collider.node.matrix), np.array(survey.asset.gravity)
    normals = area_normals(placed)
    if not (normals @ down).sum() > 0.5 * np.linalg.norm(normals, axis=1).sum() * np.linalg.norm(down):
        return False
    depths = (body.node.matrix[:3, 3] @ down for body in survey.asset.bodies if body.settings.kind == "DYNAMIC")
    return max(depths, default=np.inf) < (placed.vertices @ down).max()


def _has_points(mesh: Mesh) -> bool:
    return quick_cooks.get(("has points", digest(mesh)), lambda: len(_points(mesh)) > 0)


def _points(mesh: Mesh) -> np.ndarray:
    return mesh.vertices[np.isfinite(mesh.vertices).all(1)]


def _facts(mesh: Mesh) -> MeshFacts:
    def find() -> MeshFacts:
        surface = welded(mesh)
        flat, closed = is_flat(_points(mesh)), is_closed(surface)
        return MeshFacts(len(surface.triangles) > 0, flat, closed, closed and not flat and signed_volume(surface) < 0)

    return quick_cooks.get(("mesh facts", digest(mesh)), find)


def _hull_facts(mesh: Mesh) -> HullFacts:
    def find() -> HullFacts:
        hull = convex_hull(_points(mesh), VERTEX_LIMITS[1])
        moments, corners = mesh_moments(hull.mesh, hollow=False), hull.mesh.vertices
        inner_radius = (hull.planes[:, 3] - hull.planes[:, :3] @ moments.center).min()
        length = np.linalg.norm(corners[:, None] - corners, axis=2).max()
        return HullFacts(empty_share(welded(mesh), moments.volume), bool(length > OBLONG * inner_radius))

    return quick_cooks.get(("hull facts", digest(mesh)), find)
