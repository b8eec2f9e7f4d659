"""Signed distance fields: exact near the surface, and spread outward from there."""

from dataclasses import dataclass

import numpy as np

from ..shapes import Mesh
from ..transforms import Array
from .ragged import expand, least_of_each
from .triangles import nearest_on_triangles, surface_samples

MAX_RESOLUTION = 256
MAX_CELLS = 3_000_000
BORDER = 2.3183
"""Cells around the mesh. The odd fraction keeps grid lines off the edges of meshes with round sizes."""
CHUNK = 100_000

CELL_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_ASIDE = (
    (1, 1, np.s_[:, :-1], np.s_[:, 1:]),
    (1, -1, np.s_[:, 1:], np.s_[:, :-1]),
    (2, 1, np.s_[..., :-1], np.s_[..., 1:]),
    (2, -1, np.s_[..., 1:], np.s_[..., :-1]),
)
"""The steps within a layer: along which of its axes, which way, from which nodes and to which."""


@dataclass(frozen=True, eq=False)
class DistanceField:
    """A solid that can move although it is concave."""

    mesh: Mesh
    origin: Array
    """Where `values[0, 0, 0]` lies."""
    cell: float
    values: Array
    """float32 distances to the surface, negative inside."""


def usable_resolution(mesh: Mesh, resolution: int) -> int:
    """Cells along the longest side, after the caps."""
    shares = np.ptp(mesh.vertices, axis=0) / np.ptp(mesh.vertices, axis=0).max()
    resolution = min(max(resolution, 2), MAX_RESOLUTION)
    while np.prod(shares * resolution + 2 * BORDER + 1) > MAX_CELLS:
        resolution -= 1
    return resolution


def bake_field(mesh: Mesh, resolution: int) -> DistanceField:
    """Of a welded mesh. Holes are forgiven where two of the three axes agree on what is inside."""
    extent = np.ptp(mesh.vertices, axis=0)
    cell = float(extent.max()) / usable_resolution(mesh, resolution)
    border = BORDER + np.array([0, 0.0419, 0.0877])
    origin = mesh.vertices.min(0) - border * cell
    shape = tuple(np.ceil(extent / cell + 2 * border + 1).astype(int).tolist())
    in_cells = Mesh((mesh.vertices - origin) / cell, mesh.triangles)
    distance = _spread(_offsets_near_surface(in_cells, shape)) * np.float32(cell)
    votes = sum(_inside_along(axis, in_cells, shape).astype(np.int8) for axis in range(3))
    return DistanceField(mesh, origin, cell, np.where(np.greater(votes, 1), -distance, distance))


def _offsets_near_surface(mesh: Mesh, shape: tuple[int, ...]) -> Array:
    """(3, x, y, z) from each node to the nearest point of the surface; very long for nodes of cells that it misses."""
    triangle, points = surface_samples(mesh, 0.8)
    strides, count = np.array([shape[1] * shape[2], shape[2], 1]), len(mesh.triangles)
    crossings = _distinct(points.astype(np.int64) @ strides * count + triangle)
    tests = _distinct((crossings[:, None] + CELL_CORNERS @ strides * count).ravel())
    offsets = np.full((3, np.prod(shape)), 1e6, np.float32)
    for start in range(0, len(tests), CHUNK):
        node, triangle = np.divmod(tests[start : start + CHUNK], count)
        points = np.column_stack(np.unravel_index(node, shape))
        found = (nearest_on_triangles(mesh.vertices[mesh.triangles[triangle]], points) - points).T
        squared = (found * found).sum(0)
        best = least_of_each(node, squared)
        best = best[squared[best] < np.square(offsets[:, node[best]]).sum(0)]
        offsets[:, node[best]] = found[:, best]
    return offsets.reshape(3, *shape)


def _distinct(keys: Array) -> Array:
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]


def _spread(offsets: Array) -> Array:
    """Sweep both ways along each axis. A node takes the nearest point of one of five nodes behind it, if nearer."""
    table = np.concatenate([offsets, np.einsum("ixyz,ixyz->xyz", offsets, offsets)[None]])
    for axis in range(3):
        layers = table.shape[1]
        for step, indices in ((1, range(1, layers)), (-1, range(layers - 2, -1, -1))):
            for index in indices:
                layer, ahead = table[:, index], _stepped(table[:, index - step], axis, step)
                np.copyto(layer, ahead, where=ahead[3] < layer[3])
                for side, aside, source, target in _ASIDE:
                    offered, own = _stepped(ahead[source], (axis + side) % 3, aside), layer[target]
                    np.copyto(own, offered, where=offered[3] < own[3])
        table = np.ascontiguousarray(np.moveaxis(table, 1, 3))
    return np.sqrt(np.einsum("ixyz,ixyz->xyz", table[:3], table[:3]))


def _stepped(table: Array, axis: int, step: int) -> Array:
    """Offsets and their squared lengths, as seen from one node further along an axis."""
    table = table.copy()
    table[3] += 1 - 2 * step * table[axis]
    table[axis] -= step
    return table


def _inside_along(axis: int, mesh: Mesh, shape: tuple[int, ...]) -> Array:
    """The nodes that the surface winds around, as seen from both ends of their grid line along one axis."""
    order = np.roll([0, 1, 2], 2 - axis)
    corners = mesh.vertices[:, order][mesh.triangles]
    facing = np.sign(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2])
    low, middle, high = np.take_along_axis(corners, corners[..., :1].argsort(1), 1).swapaxes(0, 1)
    # Scan each triangle: a span for each whole x, and a crossing for each whole y in the span.
    triangle, x = _whole_numbers(low[:, 0], high[:, 0])
    low, middle, high = low[triangle], middle[triangle], high[triangle]
    early = (x < middle[:, 0])[:, None]
    one, other = _at(low, high, 0, x), _at(np.where(early, low, middle), np.where(early, middle, high), 0, x)
    span, y = _whole_numbers(np.minimum(one[:, 1], other[:, 1]), np.maximum(one[:, 1], other[:, 1]))
    z = np.ceil(_at(one[span], other[span], 1, y)[:, 2]).astype(int)
    crossings = np.zeros([shape[each] for each in order], np.int16)
    np.add.at(crossings, (x[span], y, z), facing[triangle[span]].astype(np.int16))
    winding = crossings.cumsum(2, dtype=np.int16)
    return ((winding != 0) & (winding != winding[..., -1:])).transpose(np.argsort(order))


def _whole_numbers(low: Array, high: Array) -> tuple[Array, Array]:
    first = np.ceil(low).astype(int)
    return expand(first, np.ceil(high).astype(int) - first)


def _at(start: Array, end: Array, axis: int, value: Array) -> Array:
    """The point of each segment that has this value on the axis."""
    return start + (end - start) * ((value - start[:, axis]) / (end[:, axis] - start[:, axis]))[:, None]
