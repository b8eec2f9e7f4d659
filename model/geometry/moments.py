"""The volume of each shape, and how a unit of mass is spread through it or over its surface."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..shapes import Box, Capsule, Cone, Cylinder, Mesh, Primitive, Sphere
from ..transforms import Array
from .triangles import area_normals


@dataclass(frozen=True, eq=False)
class Moments:
    volume: float
    center: Array
    covariance: Array
    """(3, 3) the mean of r rᵀ about the centre. A mass m has the inertia m (trace · 1 − covariance)."""


def mesh_moments(mesh: Mesh, hollow: bool) -> Moments:
    """Of a closed mesh, summed over its triangles, or over the tetrahedra from them to a point."""
    origin = mesh.vertices.mean(0)
    corners = (mesh.vertices - origin)[mesh.triangles]
    normals = area_normals(mesh)
    volumes = (corners[:, 0] * normals).sum(1) / 6
    weights, count = (np.linalg.norm(normals, axis=1), 3) if hollow else (volumes, 4)
    weights = weights / (weights.sum() or 1)
    # Over a simplex with k corners p: mean(r) = Σp / k, mean(r rᵀ) = (Σ p pᵀ + Σp Σpᵀ) / (k (k + 1)).
    sums = corners.sum(1)
    center = weights @ sums / count
    terms = np.concatenate([corners, sums[:, None]], axis=1).reshape(-1, 3)
    second = (terms.T * weights.repeat(4)) @ terms / (count * (count + 1))
    return Moments(abs(float(volumes.sum())), origin + center, second - np.outer(center, center))


@lru_cache(maxsize=4096)
def primitive_moments(shape: Primitive, hollow: bool) -> Moments:
    match shape:
        case Box(half_extents=(x, y, z)):
            on_faces = np.array([y * z, z * x, x * y]) / (y * z + z * x + x * y or 1) * hollow
            return Moments(8 * x * y * z, np.zeros(3), np.diag(np.square([x, y, z]) * (1 + 2 * on_faces) / 3))
        case Sphere(radius=r):
            return primitive_moments(Capsule(r, 0.0), hollow)
        case Capsule(radius=r, height=h):
            volume = math.pi * r * r * (h + 4 * r / 3)
            if hollow:
                caps = (2 * r, 0, r * r / 3, h * h / 4 + h * r / 2 + r * r / 3)
                return _round(volume, (h, 0, r * r / 2, h * h / 12), caps)
            caps = (4 * r / 3, 0, r * r / 5, h * h / 4 + 3 * h * r / 8 + r * r / 5)
            return _round(volume, (h, 0, r * r / 4, h * h / 12), caps)
        case Cylinder(radius=r, height=h):
            if hollow:
                return _round(math.pi * r * r * h, (h, 0, r * r / 2, h * h / 12), (r, 0, r * r / 4, h * h / 4))
            return _round(math.pi * r * r * h, (1, 0, r * r / 4, h * h / 12))
        case Cone(radius=r, height=h):
            if hollow:
                side = (math.hypot(r, h), -h / 6, r * r / 4, h * h / 12)
                return _round(math.pi * r * r * h / 3, side, (r, -h / 2, r * r / 4, h * h / 4))
            # PhysX takes the inertia about the cone's middle for that about its centre of mass: m h² / 16 too much.
            return _round(math.pi * r * r * h / 3, (1, -h / 4, 3 * r * r / 20, h * h / 10 + h * h / 16))
    return Moments(0.0, np.zeros(3), np.zeros((3, 3)))


def _round(volume: float, *parts: tuple[float, float, float, float]) -> Moments:
    """A shape about Z, from each part's share of the mass and its means of z, x² and z²."""
    table = np.array(parts)
    z, xx, zz = table[:, 0] @ table[:, 1:] / (table[:, 0].sum() or 1)
    return Moments(volume, np.array([0, 0, z]), np.diag([xx, xx, zz - z * z]))


def diagonalize(tensor: Array) -> tuple[Array, Array]:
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
