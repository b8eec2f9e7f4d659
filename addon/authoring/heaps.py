"""Objects that show many things, as a wall of bricks does: telling them, and taking the things out as meshes."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

import bmesh
import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...model.geometry.cache import digest, quick_cooks
from ...model.geometry.loose_parts import motion_between, part_numbers
from ...model.report import AssetError
from ...model.settings.collider import FACE_SHAPES
from ...model.shapes import Mesh
from ...model.transforms import Array, compose, decompose, invert, invert_pose, shear
from ..blender_types import Instance, current_context, instances_of, original
from ..properties.access import has_part, has_physics, physics_of
from ..scene.meshes import mesh_of, read_array, to_model, values_of
from .objects import Family, Geometry, is_dynamic

MANY = 12
"""A mesh with this many alike parts is a heap, if they are nearly all of it. A chair has fewer legs and slats."""
NEARLY_ALL = 0.9
SHEARED = 1e-4
_FORMS = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}
"""How to read each type of attribute."""


class Piece(NamedTuple):
    mesh: bpy.types.Mesh
    matrix: Array
    source: Object
    """The object whose physics it takes."""
    is_copy: bool = False
    """It is all of that object, and not a part of it."""


def heap_size(mesh: Mesh) -> int:
    """The number of its loose parts, if it is a heap of alike ones, and else 0."""

    def count() -> int:
        numbers = part_numbers(mesh) if np.isfinite(mesh.vertices).all() else np.zeros(0, int)
        sizes = np.bincount(numbers[numbers >= 0])
        alike = np.bincount(sizes)
        return len(sizes) if alike[alike >= MANY / 2].sum() >= max(MANY, NEARLY_ALL * len(sizes)) else 0

    return quick_cooks.get(("heap", digest(mesh)), count)


def bare_instances(objects: Iterable[Object]) -> Counter[Object]:
    """For each of the objects that instances meshes and no physics, how many. They collide with nothing."""
    able = {obj for obj in objects if obj.is_instancer or any(each.type == "NODES" for each in obj.modifiers)}
    counts, rigged = Counter(), set()
    for instancer, each in _instances(able):
        counts[instancer] += _shows_mesh(instancer, each)
        if (source := original(each.instance_object)) != instancer and has_physics(source):
            rigged.add(instancer)
    return Counter({obj: count for obj, count in counts.items() if count and obj not in rigged})


def merged_parts(obj: Object, geometry: Geometry) -> int:
    """The size of a heap that its collider makes one thing of. A static triangle mesh does it justice."""
    if not has_part(obj, "collider") or not (is_dynamic(obj) or physics_of(obj).collider.shape not in FACE_SHAPES):
        return 0
    return heap_size(mesh) if (mesh := geometry.mesh(obj)) else 0


def split_advice(objects: Iterable[Object]) -> list[str]:
    """A line for each object at or below these that a one-click tool has not done justice to."""
    family, geometry = Family(), Geometry()
    objects = dict.fromkeys(each for obj in objects for each in family.compound(obj))
    lines = [f"{obj.name}: its {count} instances get no collider" for obj, count in bare_instances(objects).items()]
    lines += [
        f"{obj.name}: its {count} loose parts act as one" for obj in objects if (count := merged_parts(obj, geometry))
    ]
    return [f"{line}. Split into Bodies makes a body of each" for line in lines]


def loose_pieces(obj: Object, geometry: Geometry) -> list[Piece]:
    """The loose parts of what the object shows, each about its own middle. Equal ones share a mesh."""
    if (shown := geometry.mesh(obj)) is None or not len(shown.triangles):
        return []
    if not np.isfinite(shown.vertices).all():
        raise AssetError(f"{obj.name}: one of its vertices is not a number")
    whole = bpy.data.meshes.new_from_object(obj.evaluated_get(current_context().evaluated_depsgraph_get()))
    try:
        pose = _bake_scale(whole, geometry.matrix(obj))
        model = to_model(whole, 1)
        numbers = part_numbers(model)
        places = list(_places(whole, model.vertices, numbers))
        meshes = dict(_extracted(whole, numbers, sorted({first for first, _ in places})))
    finally:
        bpy.data.meshes.remove(whole)
    for number, mesh in meshes.items():
        mesh.name = f"{obj.name} Part"
        mesh.transform(Matrix(invert_pose(places[number][1]).tolist()))
    return [Piece(meshes[first], pose @ place, obj) for first, place in places]


def instance_pieces(obj: Object, geometry: Geometry) -> list[Piece]:
    """Each mesh that the object instances, however deeply. Instances of one mesh share it."""
    meshes: dict[tuple[int, bytes], bpy.types.Mesh] = {}
    pieces, authored = [], geometry.matrix(obj)
    for _, each in _instances({obj}):
        matrix = authored @ invert(np.array(each.parent.matrix_world)) @ np.array(each.matrix_world)
        if not _shows_mesh(obj, each) or not abs(np.linalg.det(matrix)) > 0:
            continue
        # An object can hold no shear, and a mirrored body is a mistake to other readers.
        is_baked = shear(matrix) > SHEARED or np.linalg.det(matrix) < 0
        stretch = (invert_pose(decompose(matrix)[0]) @ matrix)[:3, :3].round(5) + 0.0
        shown = mesh_of(each.object)
        assert shown is not None
        if (key := (shown.as_pointer(), stretch.tobytes() if is_baked else b"")) not in meshes:
            meshes[key] = bpy.data.meshes.new_from_object(each.object)
            meshes[key].name = f"{obj.name} Part"
            if is_baked:
                _bake_scale(meshes[key], matrix)
        source = original(each.instance_object)
        is_copy, place = source != obj and has_physics(source), decompose(matrix)[0] if is_baked else matrix
        pieces.append(Piece(meshes[key], place, source if is_copy else obj, is_copy))
    return pieces


def _instances(instancers: set[Object]) -> Iterator[tuple[Object, Instance]]:
    for each in instances_of(current_context().evaluated_depsgraph_get()) if instancers else ():
        if (instancer := original(each.parent)) in instancers:
            yield instancer, each


def _shows_mesh(instancer: Object, each: Instance) -> bool:
    """Blender lists the mesh of a text or a curve as an instance of that object, though it is the object's own."""
    mesh = mesh_of(each.object)
    is_own = instancer.type != "MESH" and original(each.instance_object) == instancer
    return bool(mesh and len(mesh.polygons)) and not (is_own and each.matrix_world == each.parent.matrix_world)


def _bake_scale(mesh: bpy.types.Mesh, matrix: Array) -> Array:
    """Returns the pose that is left of the matrix."""
    pose = decompose(matrix)[0]
    mesh.transform(Matrix((invert_pose(pose) @ matrix).tolist()))
    if np.linalg.det(matrix) < 0:
        mesh.flip_normals()
    return pose


def _places(mesh: bpy.types.Mesh, vertices: Array, numbers: Array) -> Iterator[tuple[int, Array]]:
    """For each part, the first that looks the same, and the pose that puts that one's centred mesh here."""
    corner_vertices = read_array(mesh.loops, "vertex_index", 1, np.int32)
    counts = read_array(mesh.polygons, "loop_total", 1, np.int32)
    looks = [counts.repeat(counts), *_corner_values(mesh, corner_vertices, counts)]
    looks = np.column_stack(looks).astype(np.float32).round(4) + 0.0
    originals: dict[tuple[bytes, bytes], list[tuple[float, int, Array]]] = defaultdict(list)
    parts = zip(_groups(numbers), _groups(numbers[corner_vertices]), strict=True)
    for number, (own, corners) in enumerate(parts):
        points = vertices[own]
        alike = originals[np.searchsorted(own, corner_vertices[corners]).tobytes(), looks[corners].tobytes()]
        # No motion changes the spread, so among parts that all differ only those nearest in it are tried.
        spread = float(np.var(points, axis=0).sum())
        at = bisect.bisect(alike, spread, key=itemgetter(0))
        near = alike[max(at - MANY, 0) : at + MANY]
        matches = ((first, pose) for _, first, shape in near if (pose := motion_between(shape, points)) is not None)
        if (match := next(matches, None)) is None:
            middle = (points.min(0) + points.max(0)) / 2
            alike.insert(at, (spread, number, points - middle))
            match = number, compose(middle)
        yield match


def _groups(numbers: Array) -> list[Array]:
    """The rising indices that have each number from 0 on."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.searchsorted(numbers[order], np.arange(numbers.max() + 1)))[1:]


def _corner_values(mesh: bpy.types.Mesh, corner_vertices: Array, counts: Array) -> Iterator[Array]:
    """Each attribute that a material may show, such as UVs and colours, for each corner of a face."""
    spread = {
        "POINT": corner_vertices,
        "EDGE": read_array(mesh.loops, "edge_index", 1, np.int32),
        "FACE": np.arange(len(counts)).repeat(counts),
        "CORNER": np.arange(len(corner_vertices)),
    }
    for attribute in mesh.attributes:
        if attribute.name != "position" and not attribute.is_internal and (form := _FORMS.get(attribute.data_type)):
            yield read_array(values_of(attribute), *form)[spread[attribute.domain]]


def _extracted(whole: bpy.types.Mesh, numbers: Array, wanted: list[int]) -> Iterator[tuple[int, bpy.types.Mesh]]:
    """A mesh for each wanted part. Halving keeps the time short, and BMesh keeps every attribute."""
    editable, template = bmesh.new(), whole.copy()
    editable.from_mesh(whole)
    template.clear_geometry()
    waiting = [(editable, numbers, wanted)]
    while waiting:
        editable, numbers, wanted = waiting.pop()
        is_kept = np.isin(numbers, wanted)
        doomed = [vertex for vertex, kept in zip(editable.verts, is_kept.tolist(), strict=True) if not kept]
        bmesh.ops.delete(editable, geom=doomed, context="VERTS")
        if half := len(wanted) // 2:
            waiting += [(editable.copy(), numbers[is_kept], wanted[:half]), (editable, numbers[is_kept], wanted[half:])]
            continue
        editable.to_mesh(mesh := template.copy())
        editable.free()
        yield wanted[0], mesh
    bpy.data.meshes.remove(template)
