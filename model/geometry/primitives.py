"""Meshes that show a primitive, and primitives fitted to a mesh. Both are in the node's own space."""

import dataclasses
import itertools
import math

import numpy as np

from ..settings import ColliderSettings
from ..transforms import Array, Numbers, as_vector, compose, cycle_axes, decompose, rotation_from_euler

SEGMENTS = 32
CAP_RINGS = 8
BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def primitive_mesh(settings: ColliderSettings) -> tuple[Array, list[list[int]]]:
    """Vertices and outward polygons. A plane is shown as a rectangle of `size`."""
    turn = cycle_axes("Z", settings.axis)
    if settings.shape == "BOX":
        vertices, faces = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * settings.size, BOX_FACES
    elif settings.shape == "PLANE":
        corners = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])
        vertices, faces = corners @ turn.T * settings.size, [[0, 1, 2, 3]]
    else:
        vertices, faces = _lathe(_profile(settings))
        vertices = vertices @ turn.T
    return vertices @ rotation_from_euler(settings.rotation).T + settings.offset, faces


def _profile(settings: ColliderSettings) -> list[tuple[float, float]]:
    """(radius, z) from the bottom pole to the top pole."""
    radius, half = settings.radius, settings.height / 2
    if settings.shape == "CYLINDER":
        return [(0, -half), (radius, -half), (radius, half), (0, half)]
    if settings.shape == "CONE":
        return [(0, -half), (radius, -half), (0, half)]
    half = half if settings.shape == "CAPSULE" else 0
    angles = np.linspace(0, math.pi / 2, CAP_RINGS + 1)
    top = [(radius * math.cos(angle), half + radius * math.sin(angle)) for angle in angles]
    return [(ring, -z) for ring, z in reversed(top)] + top[settings.shape == "SPHERE" :]


def _lathe(profile: list[tuple[float, float]]) -> tuple[Array, list[list[int]]]:
    angles = np.arange(SEGMENTS) * math.tau / SEGMENTS
    rings = [np.stack([r * np.cos(angles), r * np.sin(angles), np.full(SEGMENTS, z)], 1) for r, z in profile[1:-1]]
    bottom, last = len(rings) * SEGMENTS, (len(rings) - 1) * SEGMENTS
    faces = []
    for this in range(SEGMENTS):
        after = (this + 1) % SEGMENTS
        faces += [[bottom, after, this], [bottom + 1, last + this, last + after]]
        faces += [[n + this, n + after, n + SEGMENTS + after, n + SEGMENTS + this] for n in range(0, last, SEGMENTS)]
    return np.vstack([*rings, [0, 0, profile[0][1]], [0, 0, profile[-1][1]]]), faces


def fitted(settings: ColliderSettings, vertices: Array, scale: Numbers = (1, 1, 1)) -> ColliderSettings:
    """The settings with size and offset set to the vertices' bounds, along the shape's own rotation and axis.

    Round shapes stay round under the node's `scale`, so they are fitted to the scaled bounds.
    """
    scale = np.where(np.abs(scale) > 1e-30, np.abs(scale), 1)
    # The shape's axes as it collides. They are the rotation's own, unless an uneven scale would shear them.
    pose, stretch = decompose(compose(rotation=scale[:, None] * rotation_from_euler(settings.rotation)))
    axes = pose[:3, :3]
    points = vertices * scale @ axes / stretch
    low, high = points.min(0), points.max(0)
    size, center = high - low, (low + high) / 2
    along = "XYZ".index(settings.axis)
    across = [0, 1, 2] if settings.shape == "SPHERE" else [(along + 1) % 3, (along + 2) % 3]
    world_radius = (size * stretch)[across].max() / 2
    height = size[along]
    if settings.shape == "CAPSULE":
        height = max(0.0, height - 2 * world_radius / stretch[along])
    if settings.shape == "PLANE":
        center[along] = high[along]
    return dataclasses.replace(
        settings,
        size=as_vector(size),
        offset=as_vector(axes @ (center * stretch) / scale),
        radius=float(world_radius / stretch[across].max()),
        height=float(height),
    )


def is_fitted(settings: ColliderSettings, vertices: Array, scale: Numbers, tolerance: float = 1e-4) -> bool:
    """Whether the primitive is that of the mesh's bounds, before or after scaling, to a share of the mesh's size."""

    def dimensions(each: ColliderSettings) -> Array:
        if each.shape == "PLANE":
            return rotation_from_euler(each.rotation)[:, "XYZ".index(each.axis), None].T @ each.offset
        sizes = {"BOX": each.size, "SPHERE": (each.radius,)}.get(each.shape, (each.radius, each.height))
        return np.array([*sizes, *each.offset])

    fits = (fitted(settings, vertices, each) for each in ((1, 1, 1), scale))
    return any(np.abs(dimensions(fit) - dimensions(settings)).max() <= tolerance * max(fit.size) for fit in fits)


def recognised(shape: str, vertices: Array) -> ColliderSettings | None:
    """The centred primitive whose `primitive_mesh` has just these vertices, or None if the mesh was edited."""
    if len(vertices) == 0:
        return None
    for axis in "ZXY":
        candidate = dataclasses.replace(fitted(ColliderSettings(shape, axis=axis), vertices), offset=(0.0, 0.0, 0.0))
        expected = primitive_mesh(candidate)[0]
        if expected.shape == vertices.shape and np.abs(expected - vertices).max() <= 1e-5 * max(candidate.size):
            return candidate
    return None
