"""The lines of cooked geometry, each in the geometry's own space."""

import itertools
import math
from weakref import WeakKeyDictionary

import numpy as np

from ...model.geometry.distance_field import DistanceField
from ...model.geometry.hull import Hull
from ...model.geometry.pieces import Geometry
from ...model.geometry.triangles import TriangleMesh
from ...model.shapes import Box, Capsule, Cone, Cylinder, Mesh, Plane, Sphere
from ...model.transforms import Array
from .figures import AXIS_VECTORS, ORIGIN, Figure, angles_between, arrow, circle, globe, joined, polyline, segments

X, Y, Z = AXIS_VECTORS
SIDES = np.array([X, Y, -X, -Y])
PLANE_CELLS = 4

_BOX = Figure(
    np.array(list(itertools.product((-1.0, 1.0), repeat=3))),
    np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]),
)
_GLOBE, _RING = globe(1), circle(2, 1)
_HALF_TURN = angles_between(0, math.pi)[:, None]
_DOME = joined([_RING, *(polyline(np.cos(_HALF_TURN) * side + np.sin(_HALF_TURN) * Z) for side in (X, Y))])
_mesh_edges: WeakKeyDictionary[Mesh, Array] = WeakKeyDictionary()


def outline(geometry: Geometry, plane_size: float = 1.0) -> Figure:
    """A plane is endless, and is shown as a patch of `plane_size` with its normal."""
    match geometry:
        case Box(half_extents=half):
            return _scaled(_BOX, np.array(half))
        case Sphere(radius=radius):
            return _scaled(_GLOBE, radius)
        case Capsule() | Cylinder():
            end, radius = _DOME if isinstance(geometry, Capsule) else _RING, geometry.radius
            top = Z * geometry.height / 2
            walls = segments(radius * SIDES - top, radius * SIDES + top)
            return joined([_scaled(end, radius, top), _scaled(end, -radius, -top), walls])
        case Cone(radius=radius, height=height):
            tip = Z * height / 2
            return joined([_scaled(_RING, radius, -tip), segments(tip, radius * SIDES - tip)])
        case Plane():
            return _scaled(_plane(), plane_size)
        case Hull():
            return Figure(geometry.mesh.vertices, geometry.edges)
        case TriangleMesh(mesh=mesh) | DistanceField(mesh=mesh):
            return Figure(mesh.vertices, _edges_of(mesh))


def face_normals(mesh: Mesh, length: float) -> Figure:
    """A line out of the front of each triangle."""
    corners = mesh.vertices[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    centers = corners.mean(1)
    return segments(centers, centers + length * normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30))


def _scaled(figure: Figure, factor: float | Array, shift: Array = ORIGIN) -> Figure:
    return Figure(figure.points * factor + shift, figure.cells)


def _plane() -> Figure:
    steps = np.linspace(-0.5, 0.5, PLANE_CELLS + 1)[:, None]
    # The lines overshoot the patch, to say that the plane goes on.
    grid = [segments(steps * across - 0.6 * along, steps * across + 0.6 * along) for across, along in ((X, Y), (Y, X))]
    return joined([*grid, arrow(np.array([ORIGIN, 0.1 * Z]), 0.025)])


def _edges_of(mesh: Mesh) -> Array:
    if mesh not in _mesh_edges:
        first = mesh.triangles.astype(np.int64)
        second, count = np.roll(first, 1, axis=1), len(mesh.vertices)
        keys = np.sort(np.minimum(first, second) * count + np.maximum(first, second), axis=None)
        _mesh_edges[mesh] = np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) != 0], count))
    return _mesh_edges[mesh]
