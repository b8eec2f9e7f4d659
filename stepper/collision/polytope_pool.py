"""The corners and faces of every distinct box and hull, laid end to end."""

import numpy as np

from ...model.geometry.bounds import BOX_CORNERS
from ...model.geometry.hull import Hull, convex_hull
from ...model.geometry.pieces import Geometry
from ...model.geometry.ragged import starts_of
from ...model.shapes import Box
from ...model.transforms import Array


class PolytopePool:
    """Entry 0 is the cube from -1 to 1, which every box scales."""

    def __init__(self, geometries: list[Geometry], origins: Array) -> None:
        hulls = {convex_hull(BOX_CORNERS): np.zeros(3)}
        hulls |= {each: origin for each, origin in zip(geometries, origins, strict=True) if isinstance(each, Hull)}
        number: dict[Geometry, int] = {hull: index for index, hull in enumerate(hulls)}
        self.entry = np.array([number.get(each, 0) for each in geometries], int)
        """By shape."""
        scales = [each.half_extents if isinstance(each, Box) else (1, 1, 1) for each in geometries]
        self.scale = np.array(scales, float).reshape(-1, 3).T.copy()
        """(3, s) by shape."""

        self.vertex_count = np.array([len(hull.mesh.vertices) for hull in hulls])
        self.width = int(self.vertex_count.max())
        self.rows = np.array([np.resize(hull.mesh.vertices - at, (self.width, 3)).T for hull, at in hulls.items()])
        """(entries, 3, width) vertices, repeated to fill each row."""
        self.vertices = self.rows.transpose(1, 0, 2).reshape(3, -1)
        """(3, entries · width)"""

        self.face_count = np.array([len(hull.faces) for hull in hulls])
        faces = [_face_rows(hull, at) for hull, at in hulls.items()]
        self.faces = np.concatenate(faces).T.copy()
        """(6, f) each face's normal n, then n * p for a point p of it; so (n * p) · scale is the face's offset."""
        self.planes = np.array([np.resize(each, (self.face_count.max(), 6)).T for each in faces])
        """(entries, 6, most faces) the same, repeated to fill each row."""
        self.corner_count = np.array([len(face) for hull in hulls for face in hull.faces])
        self.first_corner = starts_of(self.corner_count)
        self.corners = np.concatenate([np.concatenate(hull.faces) + number[hull] * self.width for hull in hulls])
        """Each face's vertices in turn."""

        self.fan_count = np.bincount(self.corners, minlength=self.vertices.shape[1])
        self.first_fan = starts_of(self.fan_count)
        self.fans = np.arange(len(self.corner_count)).repeat(self.corner_count)[np.argsort(self.corners, kind="stable")]
        """The faces around each vertex in turn."""


def _face_rows(hull: Hull, origin: Array) -> Array:
    normals = hull.planes[:, :3]
    return np.column_stack([normals, normals * (hull.mesh.vertices[[face[0] for face in hull.faces]] - origin)])
