"""A collider's settings and mesh, turned into the pieces that collide.

Results are cached by the mesh's content and the settings that they depend on.
"""

from functools import partial

import numpy as np

from ..asset import Asset, Collider
from ..report import Report
from ..settings import ColliderSettings
from ..shapes import Mesh, Plane, Sphere
from ..transforms import Array, compose
from .cache import digest, quick_cooks
from .decomposition import decompose_mesh, has_coacd
from .distance_field import DistanceField, bake_field, usable_resolution
from .hull import Hull, convex_hull
from .pieces import Piece, ScaledMesh, convex_piece, is_thin, scaled_mesh
from .simplification import simplified
from .slow_cooks import SlowCook, outcome_of
from .sphere_fill import fill_with_spheres
from .triangles import TriangleMesh, is_closed, outward

__all__ = ["CONCAVE_SHAPES", "SURFACE_SHAPES", "Piece", "concave_pieces", "cook", "slow_cooks_of"]

SURFACE_SHAPES = ("TRIANGLE_MESH", "SIMPLIFIED_MESH")
CONCAVE_SHAPES = ("CONVEX_DECOMPOSITION", "SDF", "SPHERE_FILL")
COARSEST_CLUSTER = 0.04
"""The size within which a simplified mesh of accuracy 0 merges vertices, as a share of its diagonal."""
DECOMPOSITION_SECONDS = 40
FIELD_TRIANGLES = 4000
"""A distance field's mesh with more triangles loses the detail that is finer than a cell."""


def cook(collider: Collider, dynamic: bool, report: Report) -> list[Piece]:
    """What collides for a collider on a body that is dynamic or not. It is empty, and reported, where nothing can."""
    name, shape = collider.node.name, collider.settings.shape
    if shape in (*SURFACE_SHAPES, "SDF") and not dynamic:
        pieces = _surface_pieces(collider)
    elif shape in CONCAVE_SHAPES:
        pieces = concave_pieces(collider, report) or _one_piece(collider)
    else:
        pieces = _one_piece(collider)
    if not pieces:
        report.dropped(name, "shape", "the collider has no usable geometry, so it touches nothing")
    elif dynamic and isinstance(pieces[0].geometry, Plane):
        report.dropped(name, "shape", "a plane cannot be on a dynamic body, so it touches nothing")
        return []
    elif dynamic and shape in SURFACE_SHAPES:
        report.approximated(name, "shape", "on a dynamic body a triangle mesh collides as its convex hull")
    if (dynamic or shape != "TRIANGLE_MESH") and set(collider.face_materials) - {None, collider.material}:
        report.approximated(name, "material", "only a triangle mesh that is not dynamic has a material for each face")
    return pieces


def slow_cooks_of(asset: Asset) -> dict[SlowCook, Collider]:
    """The slow cooks that simulating the asset needs, each with the first collider that needs it."""
    owners, found = asset.owners(), {}
    for collider in asset.colliders:
        body, settings = owners[collider.node], collider.settings
        dynamic = body is not None and body.settings.kind == "DYNAMIC"
        is_used = settings.collides and not settings.trigger and (dynamic or settings.shape != "SDF")
        if is_used and isinstance(slow := _slow_cook(collider), SlowCook):
            found.setdefault(slow.key, (slow, collider))
    return dict(found.values())


def _one_piece(collider: Collider) -> list[Piece]:
    return [piece] if (piece := convex_piece(collider)) else []


def _surface_pieces(collider: Collider) -> list[Piece]:
    settings, mesh = collider.settings, scaled_mesh(collider)
    if mesh is None or not len((surface := mesh.surface(settings.weld_tolerance)).triangles):
        return []
    if settings.shape == "SIMPLIFIED_MESH":
        full = Mesh(surface.vertices, surface.triangles)
        cell = COARSEST_CLUSTER * (1 - settings.simplification) * float(np.linalg.norm(np.ptp(full.vertices, axis=0)))
        surface = quick_cooks.get(("simplified", surface, cell), lambda: simplified(full, cell))
    elif settings.shape == "SDF":
        surface = _solid_surface(mesh)
    return [Piece(TriangleMesh(surface), mesh.pose)] if len(surface.triangles) else []


def concave_pieces(collider: Collider, report: Report) -> list[Piece]:
    """Empty where the collider has to be one hull."""
    name, settings, mesh, slow = collider.node.name, collider.settings, scaled_mesh(collider), _slow_cook(collider)
    if mesh is None or slow is None:
        return []
    if isinstance(slow, str):
        report.warn(name, "shape", f"collides as one convex hull, because {slow}")
        return []
    outcome = outcome_of(slow)
    if (cooked := outcome.result) is None:
        failures = ", and then ".join(dict.fromkeys(outcome.failures))
        report.warn(name, "shape", f"collides as one convex hull, because its cooking {failures}")
        return []
    if outcome.failures:
        report.warn(
            name, "shape", f"its cooking {outcome.failures[0]}, and succeeded with another setting, which is coarser"
        )
    if isinstance(cooked, DistanceField):
        _report_field(name, settings, mesh.surface(), report)
        return [Piece(cooked, mesh.pose)]
    if not len(cooked):
        report.warn(name, "shape", "collides as one convex hull, because the mesh has no inside")
    if isinstance(cooked, np.ndarray):
        return [Piece(Sphere(radius), mesh.pose @ compose(center)) for *center, radius in cooked.tolist()]
    limits = settings.hull_vertex_limit, settings.min_thickness
    hulls = quick_cooks.get((slow.key, mesh.key, limits), lambda: _scaled_hulls(cooked, mesh.scale, *limits))
    return [Piece(hull, mesh.pose) for hull in hulls]


def _slow_cook(collider: Collider) -> SlowCook | str | None:
    """The slow cook that a collider needs, or why it cannot have it. None if it needs none."""
    settings = collider.settings
    if settings.shape not in CONCAVE_SHAPES or (mesh := scaled_mesh(collider)) is None:
        return None
    if not np.isfinite(mesh.source.vertices).all():
        return "a vertex of the mesh is not a number"
    if not len(mesh.surface().triangles):
        return "the mesh has no faces"
    if is_thin(mesh.surface().vertices, 0):
        return "the mesh is flat"
    if settings.shape == "SDF":
        if (resolution := settings.sdf_resolution) <= 0:
            return "its SDF resolution is 0"
        resolution = usable_resolution(mesh.surface(), resolution)
        return SlowCook(("field", mesh.key, resolution), (partial(_field, _solid_surface(mesh), resolution),))
    if settings.shape == "SPHERE_FILL":
        fill = settings.max_spheres, settings.fill_voxel_resolution
        return SlowCook(("spheres", mesh.key, fill), (partial(fill_with_spheres, mesh.surface(), *fill),))
    if settings.max_hulls <= 1:
        return None
    if not has_coacd():
        return "convex decomposition needs the coacd package, which is not installed"
    detail = settings.max_hulls, settings.error_percentage
    attempts = (partial(decompose_mesh, mesh.source, *detail, is_retry=is_retry) for is_retry in (False, True))
    return SlowCook(("decomposition", digest(mesh.source), detail), tuple(attempts), DECOMPOSITION_SECONDS)


def _scaled_hulls(clouds: list[Array], scale: Array, vertex_limit: int, min_thickness: float) -> list[Hull]:
    return [convex_hull(points @ scale[:3, :3].T, vertex_limit, min_thickness) for points in clouds]


def _solid_surface(mesh: ScaledMesh) -> Mesh:
    return quick_cooks.get(("solid", mesh.key), lambda: outward(mesh.surface()))


def _field(mesh: Mesh, resolution: int) -> DistanceField:
    field = bake_field(mesh, resolution)
    if len(mesh.triangles) > FIELD_TRIANGLES and len((coarse := simplified(mesh, field.cell)).triangles):
        return DistanceField(coarse, field.origin, field.cell, field.values)
    return field


def _report_field(name: str, settings: ColliderSettings, mesh: Mesh, report: Report) -> None:
    if (resolution := usable_resolution(mesh, settings.sdf_resolution)) < settings.sdf_resolution:
        report.approximated(name, "sdf_resolution", f"the preview bakes {resolution} cells along the longest edge")
    if not is_closed(mesh):
        report.warn(name, "shape", "the mesh is not closed, so the preview and PhysX may differ on what is inside it")
