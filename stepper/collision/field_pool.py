"""Every distinct distance field, and the points of its surface that are tried against other concave shapes."""

import numpy as np

from ...model.algebra import TINY, einsum, length
from ...model.geometry.distance_field import CELL_CORNERS, DistanceField
from ...model.geometry.pieces import Geometry
from ...model.geometry.ragged import expand, least_of_each, starts_of
from ...model.geometry.triangles import area_normals, equal_rows, neighbours, surface_samples
from ...model.transforms import Array
from .batches import clamp

SAMPLES = 800
"""About the most points on a field's corners, on its sharp edges, and on its faces, each."""
SHARP_COSINE = 0.95


class FieldPool:
    def __init__(self, geometries: list[Geometry], origins: Array) -> None:
        fields = {each: at for each, at in zip(geometries, origins, strict=True) if isinstance(each, DistanceField)}
        number: dict[Geometry, int] = {field: index for index, field in enumerate(fields)}
        self.entry = np.array([number.get(each, 0) for each in geometries], int)
        """By shape."""
        samples = [_samples(field) - at for field, at in fields.items()]
        self._samples = np.concatenate([np.zeros((0, 3)), *samples]).T.copy()
        self._sample_count = np.array([len(each) for each in samples], int)
        self._first_sample = starts_of(self._sample_count)
        self.cell = np.array([field.cell for field in fields])
        self._origin = np.array([field.origin - at for field, at in fields.items()]).reshape(-1, 3).T.copy()
        self._shape = np.array([field.values.shape for field in fields], int).reshape(-1, 3).T.copy()
        self._strides = np.array([self._shape[1] * self._shape[2], self._shape[2], np.ones(len(fields), int)])
        self._first_value = starts_of(self._shape.prod(0))
        self._values = np.concatenate([np.zeros(0, np.float32), *(field.values.ravel() for field in fields)])

    def samples_of(self, shape: Array) -> tuple[Array, Array]:
        """For each sample of some shapes: whose it is, and where it lies in the shape's frame."""
        entry = self.entry.take(shape)
        owner, sample = expand(self._first_sample.take(entry), self._sample_count.take(entry))
        return owner, self._samples.take(sample, -1)

    def distance(self, shape: Array, point: Array) -> tuple[Array, Array]:
        """The signed distance and its unit gradient at (3, k) points, each in the frame of its shape."""
        entry = self.entry.take(shape)
        cell, strides = self.cell.take(entry), self._strides.take(entry, -1)
        wanted = (point - self._origin.take(entry, -1)) / cell
        within = clamp(wanted, 0, self._shape.take(entry, -1) - 1.001)
        node = within.astype(int)
        x, y, z = within - node
        index = self._first_value.take(entry) + (node * strides).sum(0) + CELL_CORNERS @ strides
        corners = self._values.take(index).astype(float).reshape(2, 2, 2, -1)
        # Trilinear interpolation, one axis at a time, keeping the slope along each.
        on_x, by_x = _between(corners, x)
        on_y, by_y = _between(on_x, y)
        distance, by_z = _between(on_y, z)
        gradient = np.array([_between(_between(by_x, y)[0], z)[0], _between(by_y, z)[0], by_z])
        gradient /= length(gradient) + TINY
        # Beyond the grid, the nearest point of the surface is taken to be that of the grid's nearest point.
        beyond = (wanted - within) * cell
        away = gradient * distance + beyond
        outside = beyond.any(0)
        distance = np.where(outside, length(away), distance)
        return distance, np.where(outside, away / np.where(outside, distance + TINY, 1), gradient)


def _between(ends: Array, share: Array) -> tuple[Array, Array]:
    slope = ends[1] - ends[0]
    return ends[0] + share * slope, slope


def _samples(field: DistanceField) -> Array:
    mesh = field.mesh
    normals = area_normals(mesh)
    areas = np.linalg.norm(normals, axis=1)
    normals /= areas[:, None]
    spacing = max(float(np.sqrt(areas.sum() / 2 / SAMPLES)), field.cell)
    center = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2

    other, ends = neighbours(mesh), mesh.triangles[:, [1, 2, 0]]
    sharp = (other < 0) | ((einsum("tki,ti->tk", normals[other], normals) < SHARP_COSINE) & (mesh.triangles < ends))
    start, end = mesh.vertices[mesh.triangles[sharp]], mesh.vertices[ends[sharp]]
    lengths = np.linalg.norm(end - start, axis=1)
    counts = (lengths / max(lengths.sum() / SAMPLES, field.cell)).astype(int)
    edge, step = expand(1, counts)
    on_edges = start[edge] + (end - start)[edge] * (step / (counts[edge] + 1))[:, None]

    corners = mesh.vertices if len(mesh.vertices) <= 2 * SAMPLES else _thinned(mesh.vertices, center, spacing, 1)
    return np.concatenate([corners, on_edges, _thinned(surface_samples(mesh, spacing)[1], center, spacing, -1)])


def _thinned(points: Array, center: Array, spacing: float, outward: int) -> Array:
    """One point in each cube of a grid: the farthest from the centre, or with `outward` -1 the nearest."""
    cube = equal_rows(np.floor((points - center) / spacing))[1]
    return points[least_of_each(cube, -outward * np.linalg.norm(points - center, axis=1))]
