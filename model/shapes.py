"""Collision geometry with all scale applied. Round shapes lie along Z, and a plane faces +Z."""

from dataclasses import dataclass

import numpy as np

from .transforms import Array, transform_points


@dataclass(frozen=True, slots=True)
class Box:
    half_extents: tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Sphere:
    radius: float


@dataclass(frozen=True, slots=True)
class Capsule:
    radius: float
    height: float
    """Between the centres of the caps."""


@dataclass(frozen=True, slots=True)
class Cylinder:
    radius: float
    height: float


@dataclass(frozen=True, slots=True)
class Cone:
    """The base is at z = -height / 2 and the tip at +height / 2."""

    radius: float
    height: float


@dataclass(frozen=True, slots=True)
class Plane:
    """Everything below z = 0."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles wound anticlockwise as seen from their front. A point cloud for a hull may have none."""

    vertices: Array
    """(n, 3) float64."""
    triangles: Array
    """(m, 3) vertex indices."""
    material_slots: Array | None = None
    """(m,) indices into `Collider.face_materials`."""
    folded_faces: int = 0
    """How many concave polygons were cut into fans that cover more than the polygon, as PhysX cuts them."""

    def transformed(self, matrix: Array) -> "Mesh":
        """A mirror reverses the winding, so that the front stays outside."""
        mirrored = np.linalg.det(matrix[:3, :3]) < 0
        triangles = self.triangles[:, ::-1] if mirrored else self.triangles
        return Mesh(transform_points(matrix, self.vertices), triangles, self.material_slots)


Primitive = Box | Sphere | Capsule | Cylinder | Cone | Plane
