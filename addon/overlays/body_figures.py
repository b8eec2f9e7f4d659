"""A body's centre of mass and velocity, and contacts."""

import itertools
import math

import numpy as np

from ...model.mass import MassProperties
from ...model.transforms import Array
from .figures import Figure, Style, angles_between, arrow, dashed, joined, segments, square_to, turned

BALL_SHARE = 0.14
"""The radius of the mark on a centre of mass, as a share of the body's radius of gyration."""
LONGEST_SPIN = 0.9 * math.tau


def _octant(signs: tuple[int, ...], steps: int = 3) -> Figure:
    """An eighth of the unit sphere, facing outward."""
    grid = [(i, j) for i in range(steps + 1) for j in range(steps + 1 - i)]
    upward = [((i, j), (i + 1, j), (i, j + 1)) for i, j in grid if i + j < steps]
    downward = [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in grid if i + j < steps - 1]
    cells = np.array([[grid.index(corner) for corner in triangle] for triangle in upward + downward])
    points = np.array([(i, j, steps - i - j) for i, j in grid], float) * signs
    return Figure(points / np.linalg.norm(points, axis=1, keepdims=True), cells[:, :: math.prod(signs)])


_CHECKS = {
    ink: joined(_octant(signs) for signs in itertools.product((1, -1), repeat=3) if math.prod(signs) == parity)
    for ink, parity in (("mass", 1), ("shade", -1))
}


def gyration_radius(mass: MassProperties) -> float:
    """The root mean square distance of the mass from its centre."""
    return math.sqrt(max(float(mass.inertia.trace()), 0) / (2 * mass.mass))


def mass_center(mass: MassProperties) -> list[Figure]:
    """The engineer's checkered ball, turned along the principal axes."""
    axes = mass.principal()[1] * BALL_SHARE * gyration_radius(mass)
    return [Figure(mass.center + half.points @ axes.T, half.cells, ink, Style.SOLID) for ink, half in _CHECKS.items()]


def velocity(center: Array, travel: Array, turn: Array, size: float) -> list[Figure]:
    """An arrow along `travel`, and one that curls about the rotation vector `turn` at a radius of `size`."""
    figures = []
    if distance := float(np.linalg.norm(travel)):
        figures.append(arrow(np.array([center, center + travel]), min(0.3 * size, distance / 2)))
    if angle := min(float(np.linalg.norm(turn)), LONGEST_SPIN):
        axis = turn / np.linalg.norm(turn)
        curl = center + turned(size * square_to(axis), axis, angles_between(0, angle))
        figures += [arrow(curl, size * min(0.3, angle / 2)), dashed(center - size * axis, center + size * axis)]
    return [each.drawn("velocity", Style.BOLD) for each in figures]


def contacts(points: Array, normals: Array, length: float) -> list[Figure]:
    """A dot on each point. Which body a normal points to is arbitrary, so its line goes both ways."""
    reach = normals * length / 2
    dots = Figure(points, np.arange(len(points))[:, None], "contact", Style.DOTS)
    return [segments(points - reach, points + reach).drawn("contact"), dots]
