"""A collider's settings and mesh, turned into the pieces that collide."""

from dataclasses import dataclass

import numpy as np

from ..asset import Asset, Collider
from ..report import Report
from ..settings.collider import PRIMITIVE_SHAPES
from ..shapes import Mesh, Plane, Primitive
from ..transforms import Array, compose, transform_points
from .bounds import bounding_box, bounding_sphere
from .cache import Cache, digest
from .hull import THINNEST, VERTEX_LIMITS, Hull, convex_hull, thickness
from .triangles import TriangleMesh, welded

SURFACE_SHAPES = ("TRIANGLE_MESH", "SIMPLIFIED_MESH")
FLAT_THICKNESS = 0.02
"""Metres; what PhysX gives the hull or bounding box of a mesh that has no thickness at all."""

Geometry = Primitive | Hull | TriangleMesh

quick_cooks = Cache(128 << 20)


@dataclass(frozen=True, eq=False)
class Piece:
    geometry: Geometry
    pose: Array
    """In the world."""


@dataclass(frozen=True, eq=False)
class ScaledMesh:
    """A collider's mesh with its scale not yet applied, so that scaled copies can share what is cooked."""

    source: Mesh
    scale: Array
    """4x4, from the mesh's space to that of `pose`."""
    pose: Array

    @property
    def key(self) -> tuple[bytes, bytes]:
        return digest(self.source), (self.scale.round(9) + 0.0).tobytes()

    def points(self) -> Array:
        return transform_points(self.scale, self.source.vertices[np.isfinite(self.source.vertices).all(1)])

    def surface(self, tolerance: float | None = None) -> Mesh:
        return quick_cooks.get(
            ("surface", self.key, tolerance), lambda: welded(self.source.transformed(self.scale), tolerance)
        )


def scaled_mesh(collider: Collider) -> ScaledMesh | None:
    """None where the collider has no usable point."""
    mesh, matrix = collider.mesh, collider.node.matrix
    if mesh is None or not np.isfinite(matrix).all() or not np.isfinite(mesh.vertices).all(1).any():
        return None
    pose = collider.node.pose
    return ScaledMesh(mesh, compose(rotation=pose[:3, :3].T @ matrix[:3, :3]), pose)


def cook(collider: Collider, dynamic: bool, report: Report) -> list[Piece]:
    """What collides for a collider on a body that is dynamic or not. It is empty, and reported, where nothing can."""
    name, shape = collider.node.name, collider.settings.shape
    if shape in SURFACE_SHAPES and not dynamic:
        mesh = scaled_mesh(collider)
        pieces = [Piece(TriangleMesh(mesh.surface(collider.settings.weld_tolerance)), mesh.pose)] if mesh else []
    else:
        pieces = [piece] if (piece := convex_piece(collider)) else []
    if not pieces:
        report.dropped(name, "shape", "the collider has no usable geometry, so it touches nothing")
    elif dynamic and isinstance(pieces[0].geometry, Plane):
        report.dropped(name, "shape", "a plane cannot be on a dynamic body, so it touches nothing")
        return []
    elif dynamic and shape in SURFACE_SHAPES:
        report.approximated(name, "shape", "on a dynamic body a triangle mesh collides as its convex hull")
    return pieces


def slow_colliders(asset: Asset) -> list[Collider]:
    return []


def precook(collider: Collider) -> None:
    cook(collider, True, Report())


def convex_piece(collider: Collider) -> Piece | None:
    """The collider as one convex piece: its primitive, its bounding shape, or else its hull."""
    settings = collider.settings
    if settings.shape in PRIMITIVE_SHAPES:
        sizes = (*settings.size, *settings.offset, *settings.rotation, settings.radius, settings.height)
        if not np.isfinite(sum(sizes) + collider.node.matrix.sum()):
            return None
        geometry, pose = collider.placed()
        assert not isinstance(geometry, Mesh)
        return Piece(geometry, pose)
    if (mesh := scaled_mesh(collider)) is None:
        return None
    if settings.shape in ("BOUNDING_SPHERE", "BOUNDING_CUBE"):
        geometry, pose = quick_cooks.get((settings.shape, mesh.key), lambda: _bounding(settings.shape, mesh.points()))
        return Piece(geometry, mesh.pose @ pose)
    limits = settings.hull_vertex_limit, settings.min_thickness
    return Piece(quick_cooks.get(("hull", mesh.key, limits), lambda: _hull(mesh, *limits)), mesh.pose)


def _bounding(shape: str, points: Array) -> tuple[Primitive, Array]:
    if shape == "BOUNDING_SPHERE":
        return bounding_sphere(points)
    flat = _is_flat(points)
    hull = convex_hull(points, VERTEX_LIMITS[1], FLAT_THICKNESS * flat).mesh
    return bounding_box(hull, np.concatenate([points, hull.vertices]) if flat else points)


def _hull(mesh: ScaledMesh, vertex_limit: int, min_thickness: float) -> Hull:
    points = mesh.points()
    if _is_flat(points):
        return convex_hull(points, vertex_limit, max(min_thickness, FLAT_THICKNESS))
    if thickness(points)[0] < max(min_thickness, THINNEST * np.ptp(points, axis=0).max()):
        return convex_hull(points, vertex_limit, min_thickness)
    # As in PhysX, the hull is reduced before it is scaled.
    key = "unscaled hull", digest(mesh.source), vertex_limit
    return quick_cooks.get(key, lambda: convex_hull(mesh.source.vertices, vertex_limit)).transformed(mesh.scale)


def _is_flat(points: Array) -> bool:
    return thickness(points)[0] <= 1e-6 * float(np.ptp(points, axis=0).max())
