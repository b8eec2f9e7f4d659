"""The solid that an open mesh stands for. A flaw in a solid is filled, and a surface with a mouth is a thin wall."""

from typing import NamedTuple

import numpy as np

from ..algebra import connected_labels
from ..shapes import Mesh
from ..transforms import Array
from .moments import Moments, mesh_moments
from .triangles import area_normals, borders, is_closed, joined, part_labels, winding_numbers, with_faces

SHELL_THICKNESS = 0.01
"""As a share of the mesh's longest side."""
SMALL_HOLE = 0.02
"""As a share of the surface's area. A smaller hole is a flaw in a solid."""
ENCLOSED = 0.9
"""The winding number above which a point lies inside the mesh. In the mouth of a vessel it is about a half."""


class Parts(NamedTuple):
    solids: Mesh
    """With their holes filled."""
    shells: Mesh
    thickness: float


def solids_and_shells(mesh: Mesh) -> Parts:
    """The loose parts of a welded mesh, by whether they have a mouth."""
    thickness = SHELL_THICKNESS * float(np.ptp(mesh.vertices, axis=0).max()) if len(mesh.vertices) else 0.0
    start, end = borders(mesh)
    if not len(start):
        return Parts(mesh, Mesh(mesh.vertices[:0], mesh.triangles[:0]), thickness)
    count = len(mesh.vertices)
    hole = np.unique(connected_labels(np.array([start, end]), count)[start], return_inverse=True)[1]
    middles = np.column_stack([np.bincount(hole, each) / np.bincount(hole) for each in mesh.vertices[start].T])
    # Each hole is closed by a fan of triangles around its middle.
    fans = Mesh(np.concatenate([mesh.vertices, middles]), np.column_stack([end, start, count + hole]))
    is_mouth = _mouths(mesh, area_normals(fans), hole, middles, thickness / 10)[hole]
    filled = Mesh(fans.vertices, np.concatenate([mesh.triangles, fans.triangles[~is_mouth]]))
    labels = part_labels(filled)
    is_shell = np.isin(labels[filled.triangles[:, 0]], labels[start[is_mouth]])
    return Parts(with_faces(filled, ~is_shell), with_faces(filled, is_shell), thickness)


def as_solid(mesh: Mesh) -> Mesh:
    """A welded mesh with its flaws filled, and with a wall behind its shells."""
    solids, shells, thickness = solids_and_shells(mesh)
    return joined([solids, _walled(shells, thickness)]) if len(shells.triangles) else solids


def solid_moments(mesh: Mesh, hollow: bool) -> Moments | None:
    """Of `as_solid`. None where the faces of a solid disagree on which side is outside."""
    solids, shells, thickness = solids_and_shells(mesh)
    if len(solids.triangles) and not is_closed(solids):
        return None
    parts = [mesh_moments(solids, hollow)] if len(solids.triangles) else []
    if len(shells.triangles):
        wall, area = mesh_moments(shells, hollow=True), float(np.linalg.norm(area_normals(shells), axis=1).sum()) / 2
        parts.append(Moments(area * thickness, wall.center, wall.covariance))
    volumes = np.array([part.volume for part in parts])
    if not volumes.sum():
        return None
    shares, centers = volumes / volumes.sum(), np.array([part.center for part in parts])
    offsets = centers - shares @ centers
    covariance = np.tensordot(shares, [part.covariance for part in parts], 1) + offsets.T * shares @ offsets
    return Moments(float(volumes.sum()), shares @ centers, covariance)


def _mouths(mesh: Mesh, fan_normals: Array, hole: Array, middles: Array, step: float) -> Array:
    """Which holes are large and open to the air. Other faces may cover one, as a table's top covers its legs."""
    area = np.linalg.norm(area_normals(mesh), axis=1).sum()
    is_mouth = np.bincount(hole, np.linalg.norm(fan_normals, axis=1)) >= SMALL_HOLE * area
    corners = mesh.vertices[mesh.triangles]
    for index in np.flatnonzero(is_mouth):
        normal = fan_normals[hole == index].sum(0)
        across = step * normal / (np.linalg.norm(normal) or 1)
        is_mouth[index] = np.abs(winding_numbers(corners, middles[index] + [across, -across])).max() < ENCLOSED
    return is_mouth


def _walled(mesh: Mesh, thickness: float) -> Mesh:
    """The wall lies on the hollow side, so that a vessel still stands on its own base."""
    scaled = area_normals(mesh)
    units = scaled / np.linalg.norm(scaled, axis=1, keepdims=True)
    # Each vertex moves as far along the normal of each of its faces, so that the wall is no thinner at a corner.
    normals, spread = np.zeros_like(mesh.vertices), np.zeros((len(mesh.vertices), 3, 3))
    np.add.at(normals, mesh.triangles, units[:, None])
    np.add.at(spread, mesh.triangles, (units[:, :, None] * units[:, None])[:, None])
    offset = thickness * np.einsum("nij,nj->ni", np.linalg.pinv(spread, 0.05, hermitian=True), normals)
    bulges = ((mesh.vertices[mesh.triangles[:, 0]] - mesh.vertices.mean(0)) * scaled).sum() >= 0
    front, count = mesh.vertices if bulges else mesh.vertices + offset, len(offset)
    start, end = borders(mesh)
    rim = [np.column_stack([end, start, start + count]), np.column_stack([end, start + count, end + count])]
    triangles = np.concatenate([mesh.triangles, mesh.triangles[:, ::-1] + count, *rim])
    return Mesh(np.concatenate([front, front - offset]), triangles)
