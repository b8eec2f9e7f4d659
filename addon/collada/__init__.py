"""Blender's side of COLLADA: meshes, materials and images. The physics goes the same way as for USD."""

from .exporting import export_collada
from .importing import import_collada

__all__ = ["export_collada", "import_collada"]
