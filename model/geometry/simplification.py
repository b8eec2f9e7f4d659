"""Fewer triangles by vertex clustering (Rossignac and Borrel, 1993), with quadrics to keep corners and creases."""

import numpy as np

from ..shapes import Mesh
from .ragged import least_of_each
from .triangles import area_normals, equal_rows, neighbours, with_faces


def simplified(mesh: Mesh, cell: float) -> Mesh:
    """In each cube of a grid, the vertices that face the same way merge into the one that fits their faces best.

    So the two sides of a thin wall stay apart. Vertices on a border stay as they are.
    """
    if cell <= 0 or not len(mesh.triangles):
        return mesh
    vertices, triangles, normals = mesh.vertices - mesh.vertices.mean(0), mesh.triangles, area_normals(mesh)
    facing = np.zeros_like(vertices)
    np.add.at(facing, triangles, normals[:, None])
    kind = np.column_stack([facing, -facing]).argmax(1)
    border = triangles[neighbours(mesh) < 0]
    kind[border] = 6 + border
    cluster = equal_rows(np.column_stack([np.floor(vertices / cell), kind]))[1]

    # A cluster's quadric Q gives pᵀ Q p, the sum of p's squared distances to its faces, weighted by area.
    planes = np.column_stack([normals, -(normals * vertices[triangles[:, 0]]).sum(1)])
    planes /= np.sqrt(np.linalg.norm(normals, axis=1, keepdims=True))
    terms = (planes[:, :, None] * planes[:, None]).reshape(-1, 16)
    quadrics = np.array([np.bincount(cluster[triangles].ravel(), term.repeat(3)) for term in terms.T]).T
    points = np.column_stack([vertices, np.ones(len(vertices))])
    error = np.einsum("ni,nij,nj->n", points, quadrics.reshape(-1, 4, 4)[cluster], points)
    merged = least_of_each(cluster, error)[cluster][triangles]
    return with_faces(Mesh(mesh.vertices, merged, mesh.material_slots), np.ones(len(triangles), bool))
