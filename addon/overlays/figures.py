"""Figures: points joined into dots, lines or triangles, and the few curves that all overlays are made of."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ...model.transforms import Array, Numbers, transform_points

CIRCLE_SEGMENTS = 48
AXIS_VECTORS = np.eye(3)
ORIGIN = np.zeros(3)


class Style(Enum):
    """In the order of drawing."""

    VEIL = auto()
    """See-through triangles."""
    FAINT = auto()
    WIRE = auto()
    """Lines on a surface, which fade behind other surfaces. Every other style is drawn in front."""
    THIN = auto()
    BOLD = auto()
    SOLID = auto()
    """Opaque triangles, of which only the fronts show."""
    DOTS = auto()


@dataclass(frozen=True, eq=False)
class Figure:
    points: Array
    """(n, 3) in metres."""
    cells: Array
    """(m, 1), (m, 2) or (m, 3) indices: dots, lines or triangles."""
    ink: str = ""
    """The name of a colour in `palette`."""
    style: Style = Style.THIN
    frame: int | Array = 0
    """Which of its part's frames the figure is fixed to; or (n,), one for each point."""

    def drawn(self, ink: str, style: Style = Style.THIN, frame: int | Array = 0) -> "Figure":
        return Figure(self.points, self.cells, ink, style, frame)

    def transformed(self, matrix: Array) -> "Figure":
        return dataclasses.replace(self, points=transform_points(matrix, self.points))


def joined(figures: Iterable[Figure]) -> Figure:
    """One figure from at least one, all with cells of the same kind."""
    figures = list(figures)
    starts = np.cumsum([0, *(len(each.points) for each in figures[:-1])])
    cells = np.concatenate([each.cells for each in figures])
    cells = cells + np.repeat(starts, [len(each.cells) for each in figures])[:, None]
    return Figure(np.concatenate([each.points for each in figures]), cells)


def segments(starts: Array, ends: Array) -> Figure:
    """A line from each start to its end. A single start serves every end."""
    points = np.stack(np.broadcast_arrays(np.atleast_2d(starts), np.atleast_2d(ends)), axis=1).reshape(-1, 3)
    return Figure(points, np.arange(len(points)).reshape(-1, 2))


def polyline(points: Array) -> Figure:
    return Figure(points, np.arange(len(points) - 1)[:, None] + (0, 1))


def dashed(start: Array, end: Array, dashes: int = 8) -> Figure:
    points = np.linspace(start, end, 2 * dashes)
    return segments(points[::2], points[1::2])


def fan(rim: Array, apex: Array = ORIGIN) -> Figure:
    """Triangles from the apex to each piece of the rim."""
    first = np.arange(len(rim) - 1)
    return Figure(np.vstack([rim, apex]), np.column_stack([np.full_like(first, len(rim)), first, first + 1]))


def angles_between(start: float, end: float) -> Array:
    """Enough angles for a smooth arc, both ends included."""
    return np.linspace(start, end, max(math.ceil(abs(end - start) / math.tau * CIRCLE_SEGMENTS), 1) + 1)


def turned(vector: Array, axis: Array, angles: Numbers) -> Array:
    """(n, 3): a vector that is square to the unit axis, turned about it by each angle."""
    column = np.asarray(angles, float)[:, None]
    return np.cos(column) * vector + np.sin(column) * np.cross(axis, vector)


def circle(axis: int, radius: float, center: Numbers = (0, 0, 0)) -> Figure:
    rim = turned(radius * AXIS_VECTORS[(axis + 1) % 3], AXIS_VECTORS[axis], angles_between(0, math.tau))
    return polyline(rim + center)


def globe(radius: float) -> Figure:
    return joined(circle(axis, radius) for axis in range(3))


def square_to(direction: Array) -> Array:
    """A unit vector at a right angle to the direction."""
    across = np.cross(direction, AXIS_VECTORS[np.abs(direction).argmin()])
    return across / np.linalg.norm(across)


def arrow(path: Array, head: float) -> Figure:
    """A line through the points, with a head of this length at the last."""
    direction = (path[-1] - path[-2]) / np.linalg.norm(path[-1] - path[-2])
    base = (
        path[-1] - head * direction + turned(0.3 * head * square_to(direction), direction, np.arange(5) * math.pi / 2)
    )
    return joined([polyline(path), polyline(base), segments(path[-1], base[:4])])


def diamond(center: Array, radius: float) -> Figure:
    """The edges of an octahedron."""
    edges = [(first, second) for second in range(6) for first in range(second) if second - first != 3]
    return Figure(center + radius * np.vstack([AXIS_VECTORS, -AXIS_VECTORS]), np.array(edges))
