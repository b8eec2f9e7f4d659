"""The analytical shapes at their size in the world: as a primitive where one is exact, and else as a hull."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ....model.geometry.hull import convex_hull
from ....model.shapes import Box, Capsule, Cone, Cylinder, Mesh, Plane, Primitive, Sphere
from ....model.transforms import Array, as_vector, compose, cycle_axes, decompose, invert, shear, transform_points
from ...common.xml_tree import Element
from .document import Document
from .transforms import frame_along

ANALYTICAL_SHAPES = (
    "box",
    "sphere",
    "ellipsoid",
    "plane",
    "capsule",
    "cylinder",
    "tapered_capsule",
    "tapered_cylinder",
)

_THINNEST = 0.001
# Radii that agree this closely are round: writers print few digits of a scale.
_ROUND = 2e-3


@dataclass(frozen=True, eq=False)
class Solid:
    geometry: Primitive | Mesh
    pose: Array
    volume: float | None = None
    """Of the exact shape, where a hull stands in for it."""


def read_solid(document: Document, element: Element, matrix: Array, capsule_axis: str) -> Solid | None:
    """`matrix` takes the shape's own space to the world, and may scale it."""
    if element.tag == "plane":
        return _plane(document, element, matrix)
    if element.tag == "box":
        return _box(document, element, matrix)
    if element.tag in ("sphere", "ellipsoid"):
        radii = _lengths(document, element.find("radius") or element.find("size"), (1, 3), 3)
        return _round(document, element, matrix, radii, radii, 0.0)

    habits, capped = document.habits, element.tag.endswith("capsule")
    axis = capsule_axis if capped else habits.cylinder_axis
    height = _lengths(document, element.find("height"), (1,), 1)[0] * (2 if habits.half_heights and not capped else 1)
    tags = ("radius1", "radius2") if element.tag.startswith("tapered") else ("radius", "radius")
    top, base = (_end_radii(document, element.find(tag), axis, capped) for tag in tags)
    if habits.radius1_at_base:
        top, base = base, top
    return _round(document, element, matrix @ compose(rotation=cycle_axes("Z", axis)), top, base, height)


def _lengths(document: Document, element: Element | None, counts: tuple[int, ...], wanted: int) -> Array:
    values = document.numbers(element, counts, [0.5])
    return np.resize(np.abs(values), wanted) * document.metres


def _end_radii(document: Document, element: Element | None, axis: str, capped: bool) -> Array:
    """One end's two radii across and its cap's height, in the order that they have once `axis` is turned onto Z."""
    values = np.abs(document.numbers(element, (2, 1, 3), [0.5])) * document.metres
    if len(values) == 3:
        return values @ cycle_axes("Z", axis) * (1, 1, capped)
    across = (values[-1], values[0]) if axis == "Y" else (values[0], values[-1])
    return np.array([*across, values.mean() * capped])


def _plane(document: Document, element: Element, matrix: Array) -> Solid | None:
    *normal, offset = document.numbers(element.find("equation"), (4,), [0.0, 1.0, 0.0, 0.0])
    length = math.hypot(*normal)
    if length < 1e-12:
        document.warn(element, "the equation has no normal, so the plane is left out")
        return None
    distance = (offset if document.habits.plane_distance_negated else -offset) * document.metres / length
    point = transform_points(matrix, np.array(normal) / length * distance)
    rotation = decompose(matrix)[0][:3, :3]
    direction = np.array(normal) @ invert(matrix)[:3, :3] @ rotation
    nearest = cycle_axes("Z", "XYZ"[int(np.abs(direction).argmax())])
    return Solid(Plane(), compose(point, rotation @ nearest @ frame_along(direction @ nearest)))


def _box(document: Document, element: Element, matrix: Array) -> Solid:
    half = _lengths(document, element.find("half_extents"), (3,), 3)
    if shear(matrix) > _ROUND:
        return _hull(np.array(list(itertools.product((-1, 1), repeat=3))) * half, matrix, None)
    pose, scale = decompose(matrix)
    half = half * np.abs(scale)
    if not half.all():
        document.report.approximated(document.subject(element), "size", "a box of no thickness is made 1 mm thick")
    return Solid(Box(as_vector(np.where(half > 0, half, _THINNEST / 2))), pose)


def _round(document: Document, element: Element, matrix: Array, top: Array, base: Array, height: float) -> Solid | None:
    """A shape along Z between two ends, each with two radii across and a cap's height."""
    if not top.any() and not base.any():
        document.dropped(element, "a shape with no radius is left out")
        return None
    pose, scale = decompose(matrix)
    upper, lower, length = top * np.abs(scale), base * np.abs(scale), height * abs(float(scale[2]))
    if scale[0] < 0:  # A mirror reverses the axis.
        upper, lower = lower, upper
    radius, capped = float(max(upper[:2].max(), lower[:2].max())), bool(top[2] or base[2])

    def has_radius(end: Array, wanted: float) -> bool:
        return bool(np.abs(end[: 3 if capped else 2] - wanted).max() <= _ROUND * radius)

    if shear(matrix) <= _ROUND:
        if element.tag in ("sphere", "ellipsoid") and has_radius(upper, radius):
            return Solid(Sphere(radius), pose)
        if has_radius(upper, radius) and has_radius(lower, radius):
            return Solid((Capsule if capped else Cylinder)(radius, length), pose)
        if not capped and has_radius(upper, 0) and has_radius(lower, radius):
            return Solid(Cone(radius, length), pose)
        if not capped and has_radius(upper, radius) and has_radius(lower, 0):
            return Solid(Cone(radius, length), pose * (1, -1, -1, 1))
    message = f"a tapered, elliptical or unevenly scaled {element.tag.removeprefix('tapered_')} becomes a convex hull"
    document.report.approximated(document.subject(element), "shape", message)
    points = np.vstack([_end_points(top, height, capped), _end_points(base, height, capped) * (1, 1, -1)])
    (a1, b1, c1), (a2, b2, c2) = top.tolist(), base.tolist()
    volume = math.pi * (height / 6 * ((2 * a1 + a2) * b1 + (2 * a2 + a1) * b2) + 2 / 3 * (a1 * b1 * c1 + a2 * b2 * c2))
    return _hull(points, matrix, volume * abs(float(np.linalg.det(matrix[:3, :3]))))


def _end_points(radii: Array, height: float, capped: bool) -> Array:
    """A flat end has 28 points, so that the hull of two stays within PhysX's 60."""
    around = np.linspace(0, 2 * math.pi, 16 if capped else 28, endpoint=False)
    longitude, latitude = np.meshgrid(around, np.radians([0, 30, 60, 90] if capped else [0]))
    ring = np.cos(latitude)
    directions = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], axis=-1)
    return directions.reshape(-1, 3).round(12) * radii + (0, 0, height / 2)


def _hull(points: Array, matrix: Array, volume: float | None) -> Solid:
    pose = decompose(matrix)[0]
    return Solid(convex_hull(points @ matrix[:3, :3].T @ pose[:3, :3]).mesh, pose, volume)
