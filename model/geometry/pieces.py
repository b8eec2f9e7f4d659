"""Cooked pieces, and the quick cooks that give a collider as one convex piece."""

import math
from dataclasses import dataclass

import numpy as np

from ..asset import Collider
from ..settings.collider import PRIMITIVE_SHAPES
from ..shapes import Box, Capsule, Cone, Cylinder, Mesh, Primitive, Sphere
from ..transforms import Array, compose, transform_points
from .bounds import bounding_box, bounding_sphere
from .cache import digest, quick_cooks
from .distance_field import DistanceField
from .hull import THINNEST, Hull, convex_hull, inner_hull, thickness
from .triangles import TriangleMesh, welded

FLAT_THICKNESS, FLAT_SHARE = 0.02, 0.1
"""PhysX gives a mesh with no thickness this many metres, or this share of its width if that is less."""
BOUNDING_FACES = 255
"""PhysX fits a bounding box to a hull of this many faces."""

Geometry = Primitive | Hull | TriangleMesh | DistanceField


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
        return digest(self.source), self.scale.tobytes()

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
    # Blender's matrices are single precision. Six digits leave out the noise, so turning an object recooks nothing.
    scale = pose[:3, :3].T @ matrix[:3, :3]
    scale[np.abs(scale) <= 1e-5 * np.abs(scale).max(0)] = 0
    rounded = np.array([float(f"{each:.5e}") for each in scale.ravel().tolist()]).reshape(3, 3)
    return ScaledMesh(mesh, compose(rotation=rounded), pose)


def convex_piece(collider: Collider) -> Piece | None:
    """The collider as one convex piece: its primitive, its bounding shape, or else its hull."""
    settings = collider.settings
    if settings.shape in PRIMITIVE_SHAPES:
        return _primitive_piece(collider)
    if (mesh := scaled_mesh(collider)) is None:
        return None
    if settings.shape in ("BOUNDING_SPHERE", "BOUNDING_CUBE"):
        geometry, pose = quick_cooks.get((settings.shape, mesh.key), lambda: _bounding(settings.shape, mesh.points()))
        return Piece(geometry, mesh.pose @ pose)
    limits = settings.hull_vertex_limit, settings.min_thickness
    return Piece(quick_cooks.get(("hull", mesh.key, limits), lambda: _hull(mesh, *limits)), mesh.pose)


def reach_of(pieces: list[Piece], directions: Array) -> Array:
    """(k,) how far the pieces extend from the world's origin along each of the (k, 3) unit directions."""
    return np.max(
        [_support(each, directions @ each.pose[:3, :3]) + directions @ each.pose[:3, 3] for each in pieces], 0
    )


def _support(piece: Piece, directions: Array) -> Array:
    across, along = np.linalg.norm(directions[:, :2], axis=1), directions[:, 2]
    match piece.geometry:
        case Hull(mesh=mesh) | TriangleMesh(mesh=mesh):
            return (directions @ mesh.vertices.T).max(1)
        case Sphere(radius=radius):
            return np.full(len(directions), radius)
        case Capsule(radius=radius, height=height):
            return radius + height / 2 * np.abs(along)
        case Cylinder(radius=radius, height=height):
            return radius * across + height / 2 * np.abs(along)
        case Cone(radius=radius, height=height):
            return np.maximum(radius * across - height / 2 * along, height / 2 * along)
        case Box(half_extents=half):
            return np.abs(directions) @ half
    return np.zeros(len(directions))


def _primitive_piece(collider: Collider) -> Piece | None:
    settings = collider.settings
    by_shape = {"BOX": settings.size, "SPHERE": (settings.radius,), "PLANE": (0,)}
    sizes = by_shape.get(settings.shape, (settings.radius, settings.height))
    if min(sizes) < 0 or not math.isfinite(
        sum((*sizes, *settings.offset, *settings.rotation, collider.node.matrix.sum()))
    ):
        return None
    geometry, pose = collider.placed()
    assert not isinstance(geometry, Mesh)
    return Piece(geometry, pose)


def _bounding(shape: str, points: Array) -> tuple[Primitive, Array]:
    if shape == "BOUNDING_SPHERE":
        return bounding_sphere(points)
    return bounding_box(inner_hull(points, BOUNDING_FACES, _flat_thickness(points)).mesh)


def _hull(mesh: ScaledMesh, vertex_limit: int, min_thickness: float) -> Hull:
    points = mesh.points()
    if is_thin(points, min_thickness):
        return convex_hull(points, vertex_limit, max(min_thickness, _flat_thickness(points)))
    if is_thin(mesh.source.vertices[np.isfinite(mesh.source.vertices).all(1)], 0):
        return convex_hull(points, vertex_limit)
    # As in PhysX, the hull is reduced before it is scaled.
    key = "unscaled hull", digest(mesh.source), vertex_limit
    return quick_cooks.get(key, lambda: convex_hull(mesh.source.vertices, vertex_limit)).transformed(mesh.scale)


def is_thin(points: Array, min_thickness: float) -> bool:
    return thickness(points)[0] <= max(min_thickness, THINNEST * float(np.ptp(points, axis=0).max()))


def _flat_thickness(points: Array) -> float:
    """0 for points that do not lie in one plane."""
    _, width, length = np.sort(np.ptp(points, axis=0)).tolist()
    return min(FLAT_THICKNESS, FLAT_SHARE * width) if thickness(points)[0] <= 1e-6 * length else 0.0
