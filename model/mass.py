"""Mass, centre of mass and inertia, as PhysX finds them.

Strongest first: body mass, collider mass, collider density, body density, material density, 1000 kg/m³.
Overlapping colliders count twice, and a trigger has no mass. Nothing here runs a slow cook.
"""

import math
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from .asset import Body, Collider
from .geometry.cache import quick_cooks
from .geometry.cooking import CONCAVE_SHAPES, SURFACE_SHAPES
from .geometry.hull import Hull
from .geometry.moments import Moments, diagonalize, mesh_moments, primitive_moments
from .geometry.pieces import convex_piece, is_thin, scaled_mesh
from .geometry.shells import solid_moments
from .geometry.triangles import is_closed
from .settings.declaration import Vector
from .shapes import Mesh, Primitive
from .transforms import Array, decompose, invert_pose, rotation_from_euler, transform_points

DEFAULT_DENSITY = 1000.0
DEFAULT_MASS = 1.0
SHAPELESS_GYRATION = 0.4 * 0.1**2
"""Inertia per mass of a body with no shape: that of a sphere of 0.1 m radius."""

_IDENTITY = np.eye(3)
_NO_SHAPE = Moments(0.0, np.zeros(3), np.zeros((3, 3)))


@dataclass(frozen=True, eq=False)
class MassProperties:
    """In the frame of the body's `node.pose`."""

    mass: float
    center: Array
    inertia: Array
    """(3, 3), about the centre."""

    def principal(self) -> tuple[Array, Array]:
        """The principal moments, and a rotation whose columns are their axes."""
        return diagonalize(self.inertia)


def mass_properties(body: Body, colliders: list[Collider]) -> MassProperties:
    settings = body.settings
    frame, scale = decompose(body.node.matrix if np.isfinite(body.node.matrix).all() else np.eye(4))
    shapes = [_moments(collider, settings.kind == "DYNAMIC") for collider in colliders]
    own_masses, masses = _masses(body, colliders, [moments for moments, _ in shapes])
    mass = _positive(settings.mass) or sum(masses) or DEFAULT_MASS

    # The second moment is the sum of m r rᵀ.
    center, second = np.zeros(3), np.zeros((3, 3))
    for collider, own_mass, part, (moments, pose) in zip(colliders, own_masses, masses, shapes, strict=True):
        if part:
            moments, pose = _with_authored_moments(collider, own_mass or part, moments, pose)
            rotation = frame[:3, :3].T @ pose[:3, :3]
            position = (pose[:3, 3] - frame[:3, 3]) @ frame[:3, :3] + rotation @ moments.center
            center += part / mass * position
            second += part * (rotation @ moments.covariance @ rotation.T + position[:, None] * position)
    second -= mass * center[:, None] * center
    if _given(settings.center_of_mass):
        shift = scale * settings.center_of_mass - center
        center = center + shift
        second += sum(masses) * shift[:, None] * shift
    trace = float(second.trace())
    # The small surplus keeps a needle's inertia about its length above zero.
    inertia = _IDENTITY * (trace * (1 + 1e-9) if trace > 1e-18 * mass else SHAPELESS_GYRATION * mass) - second
    return MassProperties(mass, center, _with_authored_inertia(body, inertia))


def collider_volume(collider: Collider, dynamic: bool = True) -> float:
    """Of the shape that collides. A concave shape has the volume of its mesh if that is closed.

    An open mesh has that of its thin wall if it is decomposed, and else that of its hull.
    """
    return _moments(collider, dynamic)[0].volume


def collider_masses(body: Body, colliders: list[Collider]) -> list[float]:
    """Each collider's part of the body's mass."""
    return _masses(body, colliders, [_moments(each, body.settings.kind == "DYNAMIC")[0] for each in colliders])[1]


def _masses(body: Body, colliders: list[Collider], shapes: list[Moments]) -> tuple[list[float], list[float]]:
    """Each collider's mass by itself, and its part of the body's mass."""
    solid = [
        shape is not _NO_SHAPE and not each.settings.trigger for each, shape in zip(colliders, shapes, strict=True)
    ]
    volumes = [shape.volume * counts for shape, counts in zip(shapes, solid, strict=True)]
    masses = own_masses = [
        counts * (_positive(collider.settings.mass) or volume * _density(body, collider))
        for collider, volume, counts in zip(colliders, volumes, solid, strict=True)
    ]
    total = _positive(body.settings.mass)
    if total and body.settings.mass_distribution == "EVEN":
        masses = volumes
    if not sum(masses):
        masses, total = list(map(float, solid)), total or DEFAULT_MASS
    factor = total / (sum(masses) or 1) if total else 1
    return own_masses, [each * factor for each in masses]


def _density(body: Body, collider: Collider) -> float:
    material = collider.material.settings.density if collider.material else None
    own, inherited = collider.settings.density, body.settings.density
    return _positive(own) or _positive(inherited) or _positive(material) or DEFAULT_DENSITY


def _positive(value: float | None) -> float:
    """0 for a value that is not given, or cannot be used."""
    return value if value is not None and 0 < value < math.inf else 0.0


def _moments(collider: Collider, dynamic: bool) -> tuple[Moments, Array]:
    """A collider's moments, and the world pose of the space that they are in."""
    shape, hollow = collider.settings.shape, collider.settings.hollow
    if (shape in CONCAVE_SHAPES or (shape in SURFACE_SHAPES and not dynamic)) and (mesh := scaled_mesh(collider)):
        mended = shape == "CONVEX_DECOMPOSITION"
        key = "moments", mesh.key, hollow, mended
        enclosed = quick_cooks.get(key, lambda: _enclosed(mesh.surface(), hollow, mended))
        if enclosed:
            return enclosed, mesh.pose
    piece = convex_piece(collider)
    if piece and isinstance(hull := piece.geometry, Hull):
        return quick_cooks.get((hull, hollow), lambda: mesh_moments(hull.mesh, hollow)), piece.pose
    if piece and isinstance(piece.geometry, Primitive) and shape != "PLANE":
        return primitive_moments(piece.geometry, hollow), piece.pose
    return _NO_SHAPE, np.eye(4)


def _enclosed(mesh: Mesh, hollow: bool, mended: bool) -> Moments | None:
    """`mended` takes an open mesh for the solid that is decomposed in its place."""
    if is_closed(mesh):
        moments = mesh_moments(mesh, hollow)
    elif (
        not (mended and len(mesh.triangles))
        or is_thin(mesh.vertices, 0)
        or not (moments := solid_moments(mesh, hollow))
    ):
        return None
    has_volume = moments.volume > 1e-9 * np.ptp(mesh.vertices, axis=0).max() ** 3
    return moments if has_volume and np.linalg.eigvalsh(moments.covariance)[0] > 0 else None


def _given(vector: Vector | None) -> TypeGuard[Vector]:
    return vector is not None and math.isfinite(sum(vector))


def _with_authored_moments(collider: Collider, mass: float, moments: Moments, pose: Array) -> tuple[Moments, Array]:
    """A collider's own centre and inertia, which are in its node's frame. Its axes count only with its inertia."""
    settings = collider.settings
    if settings.center_of_mass is None and settings.inertia is None:
        return moments, pose
    frame, scale = decompose(collider.node.matrix)
    to_node = invert_pose(frame) @ pose
    center = transform_points(to_node, moments.center)
    covariance = to_node[:3, :3] @ moments.covariance @ to_node[:3, :3].T
    if _given(settings.center_of_mass):
        shift = scale * settings.center_of_mass - center
        center, covariance = center + shift, covariance + np.outer(shift, shift)
    if _given(settings.inertia) and min(settings.inertia) > 0:
        axes = rotation_from_euler(settings.principal_axes) if _given(settings.principal_axes) else _IDENTITY
        covariance = (axes * (sum(settings.inertia) / 2 - np.array(settings.inertia)) / mass) @ axes.T
    return Moments(moments.volume, center, covariance), frame


def _with_authored_inertia(body: Body, inertia: Array) -> Array:
    """Authored moments take the computed axes, and authored axes the computed moments."""
    given_moments, given_axes = body.settings.inertia, body.settings.principal_axes
    if given_moments is None and given_axes is None:
        return inertia
    moments, axes = diagonalize(inertia)
    if given_moments is not None:
        moments = np.array([_positive(given) or own for given, own in zip(given_moments, moments, strict=True)])
    if _given(given_axes):
        axes = rotation_from_euler(given_axes)
    return (axes * moments) @ axes.T
