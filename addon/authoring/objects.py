"""Finding, making and placing the objects that carry physics. Lengths are in Blender units."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, overload

import bpy
import numpy as np
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ...model.geometry.triangles import joined
from ...model.report import AssetError
from ...model.shapes import Mesh
from ...model.transforms import Array, invert
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..properties.stored import GroupPhysics, MaterialPhysics, ObjectPhysics, Physics, ScenePhysics
from ..scene.authored import is_previewing
from ..scene.meshes import MESH_LIKE, MeshReader, is_plain
from ..scene.placement import WorldMatrices
from ..scene.timeline import may_be_animated


def current_scene() -> Scene:
    return current_context().scene


class Geometry:
    """The meshes and authored world matrices of objects, each as it is when first asked for.

    Evaluating the scene takes as long as it is large, and would follow each edit of a batch. Most objects need none.
    """

    def __init__(self) -> None:
        self._stored = WorldMatrices(None, 1), MeshReader(None, 1)

    @cached_property
    def _evaluated(self) -> tuple[WorldMatrices, MeshReader]:
        depsgraph = current_context().evaluated_depsgraph_get()
        return WorldMatrices(depsgraph, 1), MeshReader(depsgraph, 1)

    def matrix(self, obj: Object) -> Array:
        is_still = not any(
            each.animation_data or each.type == "CURVE" or may_be_animated(each) or is_previewing(each)
            for each in lineage(obj)
        )
        return (self._stored if is_still else self._evaluated)[0].of(obj)

    def mesh(self, obj: Object) -> Mesh | None:
        """None where the object has no vertices."""
        if obj.type not in MESH_LIKE:
            return None
        mesh = (self._stored if is_plain(obj) else self._evaluated)[1].of(obj)
        return mesh if mesh and len(mesh.vertices) else None

    def surface(self, objects: Iterable[Object]) -> Mesh | None:
        """All the faces of the objects, in the world. None where there are none."""
        meshes = [mesh.transformed(self.matrix(each)) for each in objects if (mesh := self.mesh(each))]
        meshes = [mesh for mesh in meshes if len(mesh.triangles)]
        return joined(meshes) if meshes else None


class Family:
    """Who is whose child. Blender's own `children` searches the whole file on each call."""

    def __init__(self) -> None:
        self.children: dict[Object | None, list[Object]] = defaultdict(list)
        for obj in current_scene().objects:
            self.children[obj.parent].append(obj)

    def compound(self, root: Object) -> list[Object]:
        """The object and its descendants, down to where another body begins."""
        members = [root]
        for member in members:
            members += [child for child in self.children[member] if not has_part(child, "body")]
        return members


def lineage(obj: Object | None) -> Iterator[Object]:
    while obj is not None:
        yield obj
        obj = obj.parent


def body_of(obj: Object | None) -> Object | None:
    """The nearest object at or above this one that is a body, or None."""
    return next((each for each in lineage(obj) if has_part(each, "body")), None)


def is_dynamic(obj: Object) -> bool:
    body = body_of(obj)
    return body is not None and physics_of(body).body.kind == "DYNAMIC"


def topmost(objects: Iterable[Object]) -> list[Object]:
    """Those with no ancestor among the others."""
    chosen = dict.fromkeys(objects)
    return [obj for obj in chosen if not any(each in chosen for each in lineage(obj.parent))]


if TYPE_CHECKING:  # See `blender_types` for why.

    @overload
    def editable_physics(datablock: Object) -> ObjectPhysics: ...
    @overload
    def editable_physics(datablock: bpy.types.Material) -> MaterialPhysics: ...
    @overload
    def editable_physics(datablock: bpy.types.Collection) -> GroupPhysics: ...
    @overload
    def editable_physics(datablock: Scene) -> ScenePhysics: ...
    @overload
    def editable_physics(datablock: ID) -> Physics: ...


def editable_physics(datablock: ID) -> Physics:
    """`physics_of`, but refuses linked data: Blender lets a script change that, and then does not save the change."""
    if not datablock.is_editable:
        raise AssetError(f"{datablock.name}: it is linked from another file; make a library override to change it")
    return physics_of(datablock)


def new_object(
    name: str, data: ID | None, matrix: Array, parent: Object | None = None, beside: Object | None = None
) -> Object:
    """An object at a world matrix, in the collections of `beside` or else the active one."""
    obj = bpy.data.objects.new(name, data)
    for collection in home_collections(beside):
        collection.objects.link(obj)
    obj.matrix_basis = Matrix(matrix.tolist())
    if parent is not None:
        obj.parent = parent
        obj.matrix_parent_inverse = Matrix(invert(Geometry().matrix(parent)).tolist())
    return obj


def set_parent(child: Object, parent: Object | None, geometry: Geometry) -> None:
    """Without moving the child."""
    above = geometry.matrix(child) @ invert(np.array(child.matrix_basis))
    child.parent, child.parent_type = parent, "OBJECT"
    child.matrix_parent_inverse = Matrix(
        (above if parent is None else invert(geometry.matrix(parent)) @ above).tolist()
    )


def home_collections(beside: Object | None) -> list[bpy.types.Collection]:
    scene = current_scene()
    in_scene = {scene.collection, *scene.collection.children_recursive}

    def usable(collections: Iterable[bpy.types.Collection]) -> list[bpy.types.Collection]:
        return [each for each in collections if each in in_scene and each.is_editable and not each.override_library]

    homes = [each for each in usable(beside.users_collection if beside else ()) if not physics_of(each).enabled]
    return homes or usable([current_context().collection]) or [scene.collection]
