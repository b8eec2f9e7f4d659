"""Batches of convex cores in world space. Each can tell its farthest point in a direction, and its face there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.algebra import TINY, cross, dot, einsum, length, rotate, unrotate
from ...model.geometry.ragged import expand
from ...model.transforms import Array
from .batches import Batch, Runs, along, clamp, rotate_each
from .polytope_pool import PolytopePool
from .shapes import REVOLVED, Shapes

LEVEL = 2e-3
"""Radians; the points on an end that tilts less than this turn with the shape instead of following the tilt."""

_OCTAGON = np.exp(1j * np.arange(8) * np.pi / 4)[:, None]
_STRIP = np.array([[0.0, 1, 1, 0, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0, 0, 0]])[..., None]


class Face(NamedTuple):
    corners: Array
    """(3, k, m) anticlockwise from outside; a face with fewer corners repeats some."""
    normal: Array
    is_line: Array
    """The side of a revolved shape, given as a very narrow strip."""


@dataclass(eq=False)
class Polytopes(Batch):
    """Boxes and hulls."""

    pool: PolytopePool
    entry: Array
    scale: Array
    position: Array
    rotation: Array

    def heights(self, direction: Array) -> Array:
        """(m, v) each vertex's distance from the centre along the direction."""
        rows = self._entries_of(self.pool.rows, self.pool.vertex_count)
        return einsum("miv,im->mv", rows, unrotate(self.rotation, direction) * self.scale)

    def vertex(self, number: Array) -> Array:
        local = self.pool.vertices.take(self.entry * self.pool.width + number, -1) * self.scale
        return self.position + rotate(self.rotation, local)

    def support(self, direction: Array) -> Array:
        return self.vertex(self.heights(direction).argmax(1))

    def likely_normal(self, point: Array) -> Array:
        """The normal of the face whose plane `point` lies farthest outside."""
        planes = self._entries_of(self.pool.planes, self.pool.face_count)
        best = einsum("mif,im->mf", planes, self._against_planes(point)).argmax(1)
        return rotate(self.rotation, planes[np.arange(len(best)), :3, best].T)

    def face(self, direction: Array, point: Array, size: Array) -> Face:
        """The face at the farthest vertex that holds `point` and is squarest to the direction."""
        pool = self.pool
        vertex = self.entry * pool.width + self.heights(direction).argmax(1) % pool.vertex_count.take(self.entry)
        owner, fan = expand(pool.first_fan.take(vertex), pool.fan_count.take(vertex))
        # score = n · direction + (height of `point` above the face) / size
        weights = self._against_planes(point) / size
        weights[:3] += unrotate(self.rotation, direction)
        faces = pool.fans.take(fan)
        face = faces.take(Runs(owner).argmax(dot(pool.faces.take(faces, -1), weights.take(owner, -1))))
        count = pool.corner_count.take(face)
        corners = pool.corners.take(
            pool.first_corner.take(face) + np.minimum(np.arange(count.max())[:, None], count - 1)
        )
        local = pool.vertices.take(corners, -1) * self.scale[:, None]
        normal = rotate(self.rotation, pool.faces[:3].take(face, -1))
        return Face(self.position[:, None] + rotate_each(self.rotation, local), normal, np.zeros(len(face), bool))

    def _entries_of(self, table: Array, counts: Array) -> Array:
        """Ours of a padded table, as wide as the widest needs. Whole entries are copied at twice the speed of parts."""
        width = counts.take(self.entry).max()
        return table.take(self.entry, 0)[..., :width] if 2 * width > table.shape[-1] else table[self.entry, :, :width]

    def _against_planes(self, point: Array) -> Array:
        """(6, m) whose product with a face of the pool is the point's height above that face."""
        return np.concatenate([unrotate(self.rotation, point - self.position), -self.scale])


@dataclass(eq=False)
class Revolved(Batch):
    """The hull of two circles about one axis: a cylinder, a cone, or the segment inside a capsule or sphere."""

    half: Array
    rims: Array
    position: Array
    rotation: Array

    def support(self, direction: Array) -> Array:
        axis = self.rotation[:, 2]
        up = dot(direction, axis)
        radial = direction - up * axis
        out = length(radial)
        upper = 2 * self.half * up + (self.rims[1] - self.rims[0]) * out > 0
        radius = np.where(upper, self.rims[1], self.rims[0])
        return self.position + axis * np.where(upper, self.half, -self.half) + radial * (radius / np.maximum(out, 1e-9))

    def likely_normal(self, point: Array) -> Array:
        axis = self.rotation[:, 2]
        return axis * np.copysign(1.0, dot(point - self.position, axis))

    def outward(self, direction: Array, level: float) -> tuple[Array, Array]:
        """A direction's part along the axis, and its unit part across it as x + iy; 1 if that is under `level`."""
        x, y, up = unrotate(self.rotation, direction)
        radial = x + 1j * y
        out = np.abs(radial)
        return up, np.where(out > level, radial / (out + TINY), 1)

    def to_world(self, radial: Array, height: Array) -> Array:
        """(3, k, m) points from their (k, m) local x + iy and z."""
        return self.position[:, None] + rotate_each(self.rotation, np.array([np.real(radial), np.imag(radial), height]))

    def face(self, direction: Array, point: Array, size: Array) -> Face:
        """An end as an octagon, or the line of the side, whichever is squarer to the direction."""
        up, heading = self.outward(direction, LEVEL)
        lower, upper = self.rims
        slant = np.hypot(2 * self.half, lower - upper) + TINY
        side_out, side_up = np.where(slant > 2 * TINY, 2 * self.half / slant, 1), (lower - upper) / slant
        radius, sign = np.where(up > 0, upper, lower), np.copysign(1.0, up)
        on_end = (radius > 0) & (np.abs(up) > side_out * np.sqrt(np.abs(1 - up * up)) + side_up * up)

        # The octagon's corners lie on evenly spread rays from near `point`, so a small shape sees a true rim.
        x, y, _ = unrotate(self.rotation, point - self.position)
        eye = (x + 1j * y) * (size < radius / 4)
        eye *= clamp(0.98 * radius / (np.abs(eye) + TINY), 0, 1)
        rays = heading * np.where(sign > 0, _OCTAGON, _OCTAGON.conj())
        ahead = (eye * rays.conj()).real
        rim = eye + rays * (np.sqrt(np.abs(ahead * ahead + radius * radius - np.abs(eye) ** 2)) - ahead)

        rise, aside = _STRIP
        line = heading * (lower + rise * (upper - lower) - 1e-7j * size * aside)
        corners = self.to_world(np.where(on_end, rim, line), self.half * np.where(on_end, sign, 2 * rise - 1))
        out = heading * side_out * ~on_end
        normal = rotate(self.rotation, np.array([out.real, out.imag, np.where(on_end, sign, side_up)]))
        return Face(corners if on_end.any() else corners[:, :4], normal, ~on_end)


@dataclass(eq=False)
class Triangles(Batch):
    corners: Array
    """(3, 3, m) by coordinate, then corner."""
    normal: Array

    @property
    def position(self) -> Array:
        return self.corners.mean(1)

    def support(self, direction: Array) -> Array:
        count = direction.shape[1]
        return self.corners.reshape(3, -1).take(along(direction, self.corners).argmax(0) * count + np.arange(count), -1)

    def likely_normal(self, point: Array) -> Array:
        return self.normal

    def face(self, direction: Array, point: Array, size: Array) -> Face:
        return Face(self.corners, self.normal, np.zeros(len(size), bool))

    def edge_normals(self) -> Array:
        """(3, 3, m) by edge, then coordinate: unit vectors in the triangle's plane that point out over each edge."""
        corners = self.corners.swapaxes(0, 1)
        outward = cross(corners.take([1, 2, 0], 0) - corners, self.normal)
        return outward / length(outward)[:, None]


Solids = Polytopes | Revolved | Triangles


def solids(shapes: Shapes, index: Array, position: Array, rotation: Array) -> Polytopes | Revolved:
    """The cores of some shapes, which must all be polytopes or all be revolved."""
    if shapes.kind[index[0]] >= REVOLVED:
        return Revolved(shapes.half[2].take(index), shapes.rims.take(index, -1), position, rotation)
    pool = shapes.polytopes
    return Polytopes(pool, pool.entry.take(index), pool.scale.take(index, -1), position, rotation)
