"""Blender's meshes as the model's, and back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object

from ...model.geometry.polygons import fan_triangles, folded_faces
from ...model.shapes import Mesh
from ...model.transforms import Array
from ..blender_types import BulkCollection

MESH_LIKE = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def read_array(items: BulkCollection, attribute: str, width: int, dtype: type) -> Array:
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values


def values_of(attribute: bpy.types.Attribute) -> BulkCollection:
    return attribute.data  # pyright: ignore[reportAttributeAccessIssue] (every subclass has it, but not the base)


def mesh_of(obj: Object) -> bpy.types.Mesh | None:
    """The mesh datablock of a mesh object; None for any other type of object."""
    return cast("bpy.types.Mesh", obj.data) if obj.type == "MESH" else None


def plain_mesh(obj: Object) -> bpy.types.Mesh | None:
    """The object's mesh datablock, if the object shows it just as it is stored."""
    mesh = mesh_of(obj)
    return None if mesh is None or obj.modifiers or mesh.shape_keys or mesh.is_editmode else mesh


def is_plain(obj: Object) -> bool:
    return plain_mesh(obj) is not None


@contextmanager
def evaluated_mesh(obj: Object, depsgraph: Depsgraph | None) -> Iterator[bpy.types.Mesh | None]:
    """The Blender mesh that the viewport shows, valid inside the block; None if the object has none."""
    if is_plain(obj) or obj.type not in MESH_LIKE:
        yield mesh_of(obj)
        return
    assert depsgraph is not None
    evaluated = obj.evaluated_get(depsgraph)
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def to_model(mesh: bpy.types.Mesh, scale: float) -> Mesh:
    triangles = mesh.loop_triangles
    return Mesh(
        read_array(mesh.vertices, "co", 3, np.float32).astype(float) * scale,
        read_array(triangles, "vertices", 3, np.int32),
        read_array(triangles, "material_index", 1, np.int32),
    )


def fans_of(mesh: bpy.types.Mesh) -> tuple[Array, Array]:
    """The triangles that PhysX cuts the polygons into, and the polygon of each."""
    counts = read_array(mesh.polygons, "loop_total", 1, np.int32)
    return fan_triangles(counts, read_array(mesh.loops, "vertex_index", 1, np.int32))


def _to_model_as_fans(mesh: bpy.types.Mesh, scale: float) -> Mesh:
    vertices = read_array(mesh.vertices, "co", 3, np.float32).astype(float) * scale
    triangles, faces = fans_of(mesh)
    slots = read_array(mesh.polygons, "material_index", 1, np.int32)[faces]
    return Mesh(vertices, triangles, slots, len(folded_faces(vertices, triangles, faces)))


class MeshReader:
    """Reads evaluated meshes in metres. Objects that share a plain mesh get the same `Mesh`."""

    def __init__(self, depsgraph: Depsgraph | None, scale: float) -> None:
        """Without a depsgraph, only plain meshes can be read."""
        self._depsgraph = depsgraph
        self._scale = scale
        self._known: dict[tuple[ID, bool], Mesh | None] = {}

    def of(self, obj: Object, *, as_fans: bool = False) -> Mesh | None:
        """`as_fans` cuts the polygons as PhysX does, and not as Blender draws them."""
        key, convert = (plain_mesh(obj) or obj, as_fans), _to_model_as_fans if as_fans else to_model
        if key not in self._known:
            with evaluated_mesh(obj, self._depsgraph) as mesh:
                self._known[key] = None if mesh is None else convert(mesh, self._scale)
        return self._known[key]


class NoMeshes(MeshReader):
    """For a reading of the scene that needs no shapes."""

    def of(self, obj: Object, *, as_fans: bool = False) -> Mesh | None:
        return None


def new_mesh(name: str, vertices: Array, faces: Sequence[Sequence[int]] | Array) -> bpy.types.Mesh:
    """A mesh datablock from vertices in Blender units."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces.tolist() if isinstance(faces, np.ndarray) else faces)
    if isinstance(faces, np.ndarray):
        # Triangles from a file may repeat a vertex, which Blender cannot hold.
        mesh.validate()
    return mesh
