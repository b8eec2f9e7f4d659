"""Blender's meshes as the model's, and back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...model.shapes import Mesh
from ...model.transforms import Array

MESH_LIKE = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def read_array(items: Any, attribute: str, width: int, dtype: type) -> Array:
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values


def is_plain(obj: Any) -> bool:
    """Whether the object shows its mesh datablock just as it is stored."""
    return obj.type == "MESH" and not obj.modifiers and not obj.data.shape_keys and not obj.data.is_editmode


@contextmanager
def evaluated_mesh(obj: Any, depsgraph: Any) -> Iterator[Any]:
    """The Blender mesh that the viewport shows, valid inside the block; None if the object has none."""
    if is_plain(obj) or obj.type not in MESH_LIKE:
        yield obj.data if obj.type == "MESH" else None
        return
    evaluated = obj.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def to_model(mesh: Any, scale: float) -> Mesh:
    triangles = mesh.loop_triangles
    return Mesh(
        read_array(mesh.vertices, "co", 3, np.float32).astype(float) * scale,
        read_array(triangles, "vertices", 3, np.int32),
        read_array(triangles, "material_index", 1, np.int32),
    )


class MeshReader:
    """Reads evaluated meshes in metres. Objects that share a plain mesh get the same `Mesh`."""

    def __init__(self, depsgraph: Any, scale: float) -> None:
        self._depsgraph = depsgraph
        self._scale = scale
        self._known: dict[Any, Mesh | None] = {}

    def of(self, obj: Any) -> Mesh | None:
        key = obj.data if is_plain(obj) else obj
        if key not in self._known:
            with evaluated_mesh(obj, self._depsgraph) as mesh:
                self._known[key] = None if mesh is None else to_model(mesh, self._scale)
        return self._known[key]


def new_mesh(name: str, vertices: Array, faces: Sequence[Sequence[int]] | Array) -> Any:
    """A mesh datablock from vertices in Blender units."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces.tolist() if isinstance(faces, np.ndarray) else faces)
    if isinstance(faces, np.ndarray):
        # Triangles from a file may repeat a vertex, which Blender cannot hold.
        mesh.validate()
    return mesh
