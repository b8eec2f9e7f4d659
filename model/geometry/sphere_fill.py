"""Spheres packed into a mesh."""

import numpy as np

from ..shapes import Mesh
from ..transforms import Array
from .distance_field import bake_field


def fill_with_spheres(mesh: Mesh, max_spheres: int, voxels: int) -> Array:
    """(k, 4) centres and radii: again and again, the largest sphere in the mesh whose centre is not yet covered."""
    extent = np.ptp(mesh.vertices, axis=0)
    cell = (np.maximum(extent, extent.max() / 100).prod() / voxels) ** (1 / 3)
    field = bake_field(mesh, round(extent.max() / cell))
    centers = np.argwhere(field.values < 0) * field.cell + field.origin
    radii = -field.values[field.values < 0].astype(float)
    spheres = []
    while len(radii) and len(spheres) < max_spheres:
        best = radii.argmax()
        spheres.append((*centers[best], radii[best]))
        free = np.linalg.norm(centers - centers[best], axis=1) > radii[best]
        centers, radii = centers[free], radii[free]
    return np.array(spheres).reshape(-1, 4)
