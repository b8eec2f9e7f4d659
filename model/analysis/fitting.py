"""The primitive that fits a mesh best, turned to lie along it; and the shape to choose when the artist has not."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from ..asset import Collider, Node
from ..geometry.hull import VERTEX_LIMITS, convex_hull, thickness
from ..geometry.moments import mesh_moments
from ..geometry.primitives import fitted
from ..geometry.shells import solid_moments
from ..geometry.triangles import area_normals, is_closed, welded
from ..mass import collider_volume
from ..report import AssetError
from ..settings import ColliderSettings
from ..shapes import Box, Capsule, Cone, Cylinder, Mesh, Sphere
from ..transforms import Array, Numbers, compose, cycle_axes, euler_from_rotation, rotation_about, rotation_from_euler

SOLID_PRIMITIVES = ("BOX", "SPHERE", "CYLINDER", "CAPSULE", "CONE")
"""In order of preference, where two fit equally well."""
CLOSE_FIT = 0.02
"""The misfit up to which a mesh counts as being that primitive: a bevelled box or an eight-sided rod does."""
CONCAVE = 0.2
"""The share of its hull that a mesh must leave empty to count as concave."""
FLAT = 1e-5
"""The thickness, as a share of the length, below which a shape has no volume."""
UNEVEN = 1.01
"""The ratio of two scales above which a round shape is out of round."""
_TIE = 5e-4


def best_primitive(vertices: Array, scale: Numbers, shape: str = "AUTO") -> tuple[ColliderSettings, float]:
    """The settings that fit best under the node's `scale`, and their misfit.

    The misfit is the mean distance between the supporting planes of shape and mesh, as a share of the mesh's width.
    """
    if shape not in ("AUTO", *SOLID_PRIMITIVES):
        raise AssetError(f"{shape} is no primitive to fit; choose from {', '.join(SOLID_PRIMITIVES)}")
    shapes, scale = SOLID_PRIMITIVES if shape == "AUTO" else [shape], np.abs(scale)
    points = vertices * scale
    directions = _directions(points)
    rotations = list(_rotations(points, points[_farthest(points, directions)], scale))
    # Only the extreme points matter from here on, and there are few of them however dense the mesh is.
    axes = np.concatenate([rotation.T for rotation in rotations])
    extremes = vertices[_farthest(points, np.concatenate([directions, axes]))]
    heights = extremes * scale @ directions.T
    reach, width = heights.max(0), np.maximum(np.ptp(heights, axis=0), 1e-30)
    best, least = ColliderSettings(), math.inf
    for rotation in rotations:
        for candidate in _candidates(shapes, rotation):
            candidate = fitted(candidate, extremes, scale)
            if shape == "AUTO" and not _is_worth_choosing(candidate, scale):
                continue
            misfit = float(np.mean(np.abs(_reach(candidate, scale, directions) - reach) / width))
            if misfit < least - _TIE or least == math.inf:
                best, least = candidate, misfit
    return best, least


def is_out_of_round(settings: ColliderSettings, linear: Array) -> bool:
    """Whether this 3x3 transform of its node would squash a round shape."""
    if settings.shape in ("BOX", "PLANE"):
        return False
    scales = np.linalg.norm(linear @ rotation_from_euler(settings.rotation), axis=0).tolist()
    if settings.shape != "SPHERE":
        del scales["XYZ".index(settings.axis)]
    return max(scales) > UNEVEN * min(scales)


def _is_worth_choosing(settings: ColliderSettings, scale: Array) -> bool:
    """The facets of a sphere's mesh make it a little longer one way, which is no reason for a capsule."""
    is_sphere_in_disguise = settings.shape == "CAPSULE" and settings.height < 2 * CLOSE_FIT * settings.radius
    return not (is_sphere_in_disguise or is_out_of_round(settings, np.diag(scale)))


def is_flat(points: Array) -> bool:
    return thickness(points)[0] <= FLAT * float(np.ptp(points, axis=0).max())


def count_corners(points: Array) -> int:
    """At least this many of the points are corners of their hull."""
    return len(_farthest(points, _directions(points, 1000)))


def automatic_shape(mesh: Mesh, scale: Numbers, *, dynamic: bool) -> ColliderSettings:
    """A primitive if the mesh is one; else its triangles if it stands still; else one hull or several."""
    surface = welded(mesh)
    if is_flat(mesh.vertices):
        if dynamic or not len(surface.triangles):
            fits = [best_primitive(mesh.vertices, scale, shape) for shape in ("BOX", "CYLINDER")]
            return min(fits, key=lambda fit: fit[1])[0]
        return ColliderSettings("TRIANGLE_MESH")
    primitive, misfit = best_primitive(mesh.vertices, scale)
    has_faces = len(surface.triangles) > 0
    if misfit < CLOSE_FIT and (dynamic or not has_faces or is_closed(surface)):
        volume = collider_volume(Collider(Node("", matrix=compose(scale=scale)), primitive))
        if not has_faces or _volume(surface) * abs(np.prod(scale)) > (1 - CONCAVE) * volume:
            return primitive
    if has_faces and not dynamic:
        return ColliderSettings("TRIANGLE_MESH")
    hull = convex_hull(mesh.vertices, VERTEX_LIMITS[1])
    is_concave = empty_share(surface, mesh_moments(hull.mesh, hollow=False).volume) > CONCAVE
    return ColliderSettings("CONVEX_DECOMPOSITION" if is_concave else "CONVEX_HULL")


def empty_share(surface: Mesh, hull_volume: float) -> float:
    """How much of its hull a welded mesh leaves empty. A point cloud leaves none."""
    return 1 - _volume(surface) / hull_volume if len(surface.triangles) and hull_volume > 0 else 0.0


def _volume(surface: Mesh) -> float:
    """Of the solid that a welded mesh stands for; failing that, of the tetrahedra from the middle to each face."""
    if moments := solid_moments(surface, hollow=False):
        return moments.volume
    middle = (surface.vertices.min(0) + surface.vertices.max(0)) / 2
    return abs(float(((surface.vertices[surface.triangles[:, 0]] - middle) * area_normals(surface)).sum())) / 6


def _directions(points: Array, count: int = 200) -> Array:
    """Spread evenly over the mesh as if it were squeezed round, so that a rod's section counts as its length does."""
    z = 1 - (2 * np.arange(count) + 1) / count
    turn = np.arange(count) * math.pi * (3 - math.sqrt(5))
    even = np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])
    centred = points - points.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    extents = np.ptp(centred @ axes, axis=0)
    return even / np.maximum(extents, 1e-3 * extents.max() or 1) @ axes.T


def _farthest(points: Array, directions: Array) -> Array:
    """The indices of the points that lie farthest along, or against, any of the directions."""
    batches = np.array_split(directions, min(len(directions), 1 + len(points) // 20_000))
    heights = (batch @ points.T for batch in batches)
    return np.unique(np.concatenate([ends for each in heights for ends in (each.argmax(1), each.argmin(1))]))


def _rotations(points: Array, extremes: Array, scale: Array) -> Iterator[Array]:
    yield np.eye(3)
    hull = convex_hull(extremes).mesh
    centred = points - points.mean(0)
    spreads = (centred.T @ centred, mesh_moments(hull, hollow=False).covariance)
    for axes in (_flush_axes(hull), *(np.linalg.eigh(spread)[1] for spread in spreads)):
        axes = _least_turned(axes)
        # The node's scale must not shear the turned shape.
        stretched = axes.T @ np.diag(scale) @ axes
        if np.abs(stretched - np.diag(stretched.diagonal())).max() <= 1e-5 * scale.max():
            yield axes


def _least_turned(axes: Array) -> Array:
    """The same three lines as a rotation, named so that each lies nearest the node's axis of that name."""
    orders = (axes[:, order] for order in permutations(range(3)))
    axes = max(orders, key=lambda each: np.abs(each.diagonal()).sum())
    axes = axes * np.copysign(1, axes.diagonal())
    return axes * (1, 1, np.sign(np.linalg.det(axes)))


def _flush_axes(hull: Mesh) -> Array:
    """The axes of the smallest box that lies flush with a face and an edge of the hull."""
    corners = hull.vertices[hull.triangles]
    edges = (np.roll(corners, 1, axis=1) - corners).reshape(-1, 3)
    normals = area_normals(hull).repeat(3, axis=0)
    frames = np.stack([edges, np.cross(normals, edges), normals], axis=1)
    lengths = np.linalg.norm(frames, axis=2, keepdims=True)
    frames = (frames / np.maximum(lengths, 1e-300))[(lengths > 0).all((1, 2))]
    volumes = np.ptp(hull.vertices @ frames.reshape(-1, 3).T, axis=0).reshape(-1, 3).prod(1)
    return frames[volumes.argmin()].T


def _candidates(shapes: Sequence[str], rotation: Array) -> Iterator[ColliderSettings]:
    angles = euler_from_rotation(rotation)
    for shape in shapes:
        for axis in "Z" if shape in ("BOX", "SPHERE") else "ZXY":
            # Turning a round shape about itself would only change the bounds that it is fitted to.
            is_upright = shape == "SPHERE" or np.abs(rotation[:, "XYZ".index(axis)]).max() > 1 - 1e-9
            if shape != "BOX" and is_upright and any(angles):
                continue
            yield ColliderSettings(shape, axis=axis, rotation=angles)
            if shape == "CONE":
                over = rotation @ rotation_about(cycle_axes("Z", axis)[:, 0], math.pi)
                yield ColliderSettings(shape, axis=axis, rotation=euler_from_rotation(over))


def _reach(settings: ColliderSettings, scale: Array, directions: Array) -> Array:
    """The support function of the shape as it collides, where a round one stays round."""
    shape, pose = Collider(Node("", matrix=compose(scale=scale)), settings).placed()
    local = directions @ pose[:3, :3]
    across, along = np.hypot(local[:, 0], local[:, 1]), local[:, 2]
    match shape:
        case Box(half_extents=half):
            reach = np.abs(local) @ half
        case Cylinder(radius=radius, height=height):
            reach = radius * across + height / 2 * np.abs(along)
        case Cone(radius=radius, height=height):
            reach = np.maximum(radius * across - height / 2 * along, height / 2 * along)
        case _:
            assert isinstance(shape, Sphere | Capsule)
            reach = shape.radius * np.hypot(across, along) + getattr(shape, "height", 0) / 2 * np.abs(along)
    return reach + directions @ pose[:3, 3]
