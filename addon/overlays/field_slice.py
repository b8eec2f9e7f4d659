"""A cut through a distance field: the cells that are inside, and lines of equal distance."""

import numpy as np

from ...model.geometry.distance_field import DistanceField
from ...model.transforms import Array
from .figures import Figure, Style, segments

CONTOURS = 6
"""On the side of the surface where the distances reach farthest."""


def field_slice(field: DistanceField, axis: int, share: float) -> list[Figure]:
    """The layer of the grid that lies `share` of the way through the mesh along the axis."""
    along = field.mesh.vertices[:, axis]
    layer = round(float(along.min() + share * np.ptp(along) - field.origin[axis]) / field.cell)
    values = field.values.take(layer, axis).astype(float)
    spacing = max(float(np.abs(values).max()) / CONTOURS, field.cell)
    levels = spacing * np.arange(1, CONTOURS + 1)
    drawn = [
        (_inside_cells(values), "inside", Style.VEIL),
        (contours(values, -levels), "inside", Style.THIN),
        (contours(values, levels), "outside", Style.FAINT),
        (contours(values, np.zeros(1)), "position", Style.BOLD),
    ]
    return [
        Figure(field.origin + field.cell * np.insert(each.points[:, :2], axis, layer, axis=1), each.cells, ink, style)
        for each, ink, style in drawn
    ]


def contours(values: Array, levels: Array) -> Figure:
    """Where a grid of values crosses the levels, in grid coordinates: each cell is two triangles, linear on each."""
    index = np.arange(values.size).reshape(values.shape)
    low, right, high, left = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles = np.stack([low, right, high, low, high, left], axis=-1).reshape(-1, 3)
    nodes = np.column_stack([*np.unravel_index(index.ravel(), values.shape), np.zeros(values.size)])
    crossings = []
    for level in levels:
        height = values.ravel() - level
        below = (height < 0)[triangles]
        # A level crosses either two edges of a triangle or none.
        triangle, edge = np.nonzero(below != np.roll(below, 1, axis=1))
        start, end = triangles[triangle, edge], triangles[triangle, edge - 1]
        part = height[start] / (height[start] - height[end])
        crossings.append(nodes[start] + part[:, None] * (nodes[end] - nodes[start]))
    points = np.concatenate(crossings)
    return segments(points[::2], points[1::2])


def _inside_cells(values: Array) -> Figure:
    """One rectangle for each run of negative values in a row."""
    row, edge = np.nonzero(np.diff(values < 0, axis=1, prepend=False, append=False))
    row, start, end = row[::2], edge[::2], edge[1::2]
    corners = np.stack([row, start, row + 1, start, row + 1, end, row, end], axis=1).reshape(-1, 2) - 0.5
    return Figure(corners, (4 * np.arange(len(row))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3))
