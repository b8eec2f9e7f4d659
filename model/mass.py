"""Mass, centre of mass and inertia, as PhysX finds them.

Strongest first: body mass, collider mass, collider density, body density, material density, 1000 kg/m³.
Overlapping colliders count twice, and a trigger has no mass. Nothing here runs a slow cook.
"""

import math
from dataclasses import dataclass

import numpy as np

from .asset import Body, Collider
from .geometry.cooking import SURFACE_SHAPES, convex_piece, quick_cooks, scaled_mesh
from .geometry.hull import Hull
from .geometry.moments import Moments, mesh_moments, primitive_moments
from .geometry.triangles import is_closed
from .shapes import Mesh, Primitive
from .transforms import Array, decompose, rotation_from_euler

DEFAULT_DENSITY = 1000.0
DEFAULT_MASS = 1.0
SHAPELESS_GYRATION = 0.4 * 0.1**2
"""Inertia per mass of a body with no shape: that of a sphere of 0.1 m radius."""
CONCAVE_SHAPES = ("CONVEX_DECOMPOSITION", "SDF", "SPHERE_FILL")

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
        return _diagonalize(self.inertia)


def mass_properties(body: Body, colliders: list[Collider]) -> MassProperties:
    settings = body.settings
    frame, scale = decompose(body.node.matrix if np.isfinite(body.node.matrix).all() else np.eye(4))
    shapes = [_moments(collider, settings.kind == "DYNAMIC") for collider in colliders]
    masses = _masses(body, colliders, [moments for moments, _ in shapes])
    mass = _positive(settings.mass) or sum(masses) or DEFAULT_MASS

    center, second = np.zeros(3), np.zeros((3, 3))
    for part, (moments, pose) in zip(masses, shapes, strict=True):
        if part:
            rotation = frame[:3, :3].T @ pose[:3, :3]
            position = (pose[:3, 3] - frame[:3, 3]) @ frame[:3, :3] + rotation @ moments.center
            center += part / mass * position
            second += part * (rotation @ moments.covariance @ rotation.T + position[:, None] * position)
    second -= mass * center[:, None] * center
    if settings.center_of_mass is not None and np.isfinite(settings.center_of_mass).all():
        shift = scale * settings.center_of_mass - center
        center = center + shift
        second += sum(masses) * shift[:, None] * shift
    trace = float(second.trace())
    # The small surplus keeps a needle's inertia about its length above zero.
    inertia = _IDENTITY * (trace * (1 + 1e-9) if trace > 1e-18 * mass else SHAPELESS_GYRATION * mass) - second
    return MassProperties(mass, center, _with_authored_inertia(body, inertia))


def collider_volume(collider: Collider, dynamic: bool = True) -> float:
    """Of the shape that collides. A concave shape has the volume of its mesh if that is closed, else of its hull."""
    return _moments(collider, dynamic)[0].volume


def collider_masses(body: Body, colliders: list[Collider]) -> list[float]:
    """Each collider's part of the body's mass."""
    return _masses(body, colliders, [_moments(each, body.settings.kind == "DYNAMIC")[0] for each in colliders])


def _masses(body: Body, colliders: list[Collider], shapes: list[Moments]) -> list[float]:
    solid = [
        shape is not _NO_SHAPE and not each.settings.trigger for each, shape in zip(colliders, shapes, strict=True)
    ]
    volumes = [shape.volume * counts for shape, counts in zip(shapes, solid, strict=True)]
    masses = [
        counts * (_positive(collider.settings.mass) or volume * _density(body, collider))
        for collider, volume, counts in zip(colliders, volumes, solid, strict=True)
    ]
    total = _positive(body.settings.mass)
    if total and body.settings.mass_distribution == "EVEN":
        masses = volumes
    if not sum(masses):
        masses, total = list(map(float, solid)), total or DEFAULT_MASS
    factor = total / (sum(masses) or 1) if total else 1
    return [each * factor for each in masses]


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
        enclosed = quick_cooks.get(("moments", mesh.key, hollow), lambda: _enclosed(mesh.surface(), hollow))
        if enclosed:
            return enclosed, mesh.pose
    piece = convex_piece(collider)
    if piece and isinstance(hull := piece.geometry, Hull):
        return quick_cooks.get((hull, hollow), lambda: mesh_moments(hull.mesh, hollow)), piece.pose
    if piece and isinstance(piece.geometry, Primitive) and shape != "PLANE":
        return primitive_moments(piece.geometry, hollow), piece.pose
    return _NO_SHAPE, np.eye(4)


def _enclosed(mesh: Mesh, hollow: bool) -> Moments | None:
    if not is_closed(mesh):
        return None
    moments = mesh_moments(mesh, hollow)
    has_volume = moments.volume > 1e-9 * np.ptp(mesh.vertices, axis=0).max() ** 3
    return moments if has_volume and np.linalg.eigvalsh(moments.covariance)[0] > 0 else None


def _with_authored_inertia(body: Body, inertia: Array) -> Array:
    """Authored moments take the computed axes, and authored axes the computed moments."""
    given_moments, given_axes = body.settings.inertia, body.settings.principal_axes
    if given_moments is None and given_axes is None:
        return inertia
    moments, axes = _diagonalize(inertia)
    if given_moments is not None:
        moments = np.array([_positive(given) or own for given, own in zip(given_moments, moments, strict=True)])
    if given_axes is not None and np.isfinite(given_axes).all():
        axes = rotation_from_euler(given_axes)
    return (axes * moments) @ axes.T


def _diagonalize(tensor: Array) -> tuple[Array, Array]:
    """Jacobi's method, which keeps each principal axis near the coordinate axis of the same number, as PhysX does."""
    axes, turned = np.eye(3), tensor
    for _ in range(24):
        rows = turned.tolist()
        i, j = max((0, 1), (2, 0), (1, 2), key=lambda pair: abs(rows[pair[0]][pair[1]]))
        if abs(rows[i][j]) <= 1e-9 * abs(rows[i][i] * rows[j][j]) ** 0.5:
            break
        gap = rows[i][i] - rows[j][j]
        tied = abs(gap) <= 1e-9 * abs(rows[i][j])
        angle = math.copysign(math.pi / 4, rows[i][j]) if tied else math.atan(2 * rows[i][j] / gap) / 2
        turn = np.eye(3)
        turn[i, i] = turn[j, j] = math.cos(angle)
        turn[j, i], turn[i, j] = math.sin(angle), -math.sin(angle)
        axes = axes @ turn
        turned = axes.T @ tensor @ axes
    return turned.diagonal().copy(), axes
