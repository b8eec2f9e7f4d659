"""The triangles of every distinct mesh, laid end to end, with what is known of their edges."""

import numpy as np

from ...model.algebra import einsum
from ...model.geometry.bvh import BVHForest
from ...model.geometry.distance_field import DistanceField
from ...model.geometry.pieces import Geometry
from ...model.geometry.triangles import TriangleMesh, area_normals, neighbours
from ...model.shapes import Mesh
from ...model.transforms import Array


class MeshPool:
    """Edge k runs from corner k to corner k + 1."""

    def __init__(self, geometries: list[Geometry], origins: Array) -> None:
        surfaces = [each.mesh if isinstance(each, TriangleMesh | DistanceField) else None for each in geometries]
        meshes = {mesh: origin for mesh, origin in zip(surfaces, origins, strict=True) if mesh}
        number: dict[Mesh | None, int] = {mesh: index for index, mesh in enumerate(meshes)}
        self.entry = np.array([number.get(mesh, 0) for mesh in surfaces], int)
        """By shape."""
        corners = [(mesh.vertices - origin)[mesh.triangles].T for mesh, origin in meshes.items()]
        self.bvh = BVHForest([np.concatenate([each.min(1), -each.max(1)]) for each in corners])
        self.corners = _joined(corners, (3, 3))
        """(3, 3, t) by coordinate, then corner."""
        edges = [_edge_table(mesh) for mesh in meshes]
        self.normal = _joined([normal for normal, _, _ in edges], (3,))
        self.beyond = _joined([beyond for _, beyond, _ in edges], (3, 3))
        """(3, 3, t) by coordinate, then edge: the way on along the next face, square to the edge; 0 at a border."""
        self.bend = _joined([bend for _, _, bend in edges], (3,))
        """(3, t) the angle by which the surface falls away beyond each edge; negative in a valley, π at a border."""
        slots = [
            np.zeros(len(mesh.triangles)) if mesh.material_slots is None else mesh.material_slots for mesh in meshes
        ]
        self.slot = np.maximum(_joined(slots, ()), 0).astype(int)


def _joined(arrays: list[Array], shape: tuple[int, ...]) -> Array:
    return np.ascontiguousarray(np.concatenate([np.zeros((*shape, 0)), *arrays], -1))


def _edge_table(mesh: Mesh) -> tuple[Array, Array, Array]:
    normal = area_normals(mesh)
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    corners = mesh.vertices[mesh.triangles]
    edges = corners[:, [1, 2, 0]] - corners
    edges /= np.linalg.norm(edges, axis=2, keepdims=True)
    other = neighbours(mesh)
    cosine = einsum("tki,ti->tk", normal[other], normal)
    # A face that is its neighbour turned over is the back of a sheet, whose edge is a border.
    joined = (other >= 0) & (cosine > -1 + 1e-9)
    beyond = np.cross(edges, normal[other]) * joined[..., None]
    bend = np.where(joined, np.arctan2(-einsum("tki,ti->tk", beyond, normal), cosine), np.pi)
    return normal.T, beyond.T, bend.T
