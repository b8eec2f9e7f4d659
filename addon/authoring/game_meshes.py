"""The previewed colliders as mesh objects, named so that Unreal's or Godot's importer makes collision of them."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...model.asset import Collider
from ...model.geometry.cooking import SURFACE_SHAPES, Piece, cook
from ...model.geometry.hull import Hull
from ...model.geometry.primitives import primitive_mesh
from ...model.geometry.slow_cooks import cooked_by
from ...model.geometry.triangles import TriangleMesh
from ...model.report import AssetError, Report
from ...model.settings import ColliderSettings
from ...model.shapes import Box, Capsule, Cone, Cylinder, Sphere
from ...model.transforms import Array, compose, invert, transform_points
from ..runtime import cooker
from ..scene.meshes import new_mesh
from ..scene.placement import unit_scale
from .collision_meshes import MADE_FOR, PREFIX_SHAPES, make_collision_only
from .objects import Family, Geometry, body_of, current_scene, lineage, new_object
from .parts import read_physics

ENGINES = ("UNREAL", "GODOT")
LONGEST_NAME = 63
"""Bytes. Blender 4.5 cuts a longer name short, and the engine would not know it."""
_PREFIXES = {shape: prefix for prefix, shape in PREFIX_SHAPES.items()}


class _Form(NamedTuple):
    shape: str
    vertices: Array
    """In the world, in metres."""
    faces: list[list[int]]


def colliders_to_meshes(objects: Iterable[Object], engine: str, report: Report) -> dict[Object, list[Object]]:
    """For the colliders at or below the objects, in place of those made before. Returns them by the mesh shown."""
    if engine not in ENGINES:
        raise AssetError(f"there is no game engine '{engine}'; choose {' or '.join(ENGINES)}")
    chosen, read, family, geometry = set(objects), read_physics(), Family(), Geometry()
    owners, forms = read.asset.owners(), {}
    for collider in read.asset.colliders:
        obj, body = read.objects[collider.node], owners[collider.node]
        if chosen.isdisjoint(lineage(obj)):
            continue
        if collider.node in read.instancers:
            report.dropped(obj.name, "collider", "it is in an instance; run this on the collection's own objects")
        elif (shown := _shown_mesh(obj, family, geometry)) is None:
            report.dropped(obj.name, "collider", "there is no visible mesh for it to be the collision of")
        else:
            is_dynamic = body is not None and body.settings.kind == "DYNAMIC"
            forms.setdefault(shown, []).extend(_forms(collider, engine, report, is_dynamic=is_dynamic))
    if not any(forms.values()):
        names = ", ".join(sorted(obj.name for obj in chosen)[:3])
        raise AssetError(next(map(str, report), f"{names}: there is no collider at or below it"))
    for shown in forms:
        if len(_name(shown, "CONVEX_HULL", 100, engine).encode()) > LONGEST_NAME:
            raise AssetError(f"{shown.name}: its name leaves no room for the engine's part; shorten it")
    for old in [child for shown in forms for child in family.children[shown] if MADE_FOR in child]:
        mesh = old.data
        bpy.data.objects.remove(old)
        if isinstance(mesh, bpy.types.Mesh) and not mesh.users:
            bpy.data.meshes.remove(mesh)
    return {shown: list(_make(shown, own, engine, geometry, report)) for shown, own in forms.items()}


def _shown_mesh(obj: Object, family: Family, geometry: Geometry) -> Object | None:
    """The object itself, or else the nearest visible mesh that moves with it."""
    body = body_of(obj)
    above = [each for each in lineage(obj) if body_of(each) == body]
    nearby = itertools.chain(above, *map(family.compound, above))
    return next((each for each in nearby if not each.hide_render and geometry.mesh(each)), None)


def _forms(collider: Collider, engine: str, report: Report, *, is_dynamic: bool) -> Iterator[_Form]:
    settings, name = collider.settings, collider.node.name
    if settings.trigger or not settings.collides:
        report.dropped(name, "trigger" if settings.trigger else "collides", "a shape that stops nothing is left out")
        return
    is_surface = not is_dynamic and settings.shape in (*SURFACE_SHAPES, "SDF")
    if (is_surface and engine == "UNREAL") or (is_dynamic and settings.shape == "SDF"):
        report.approximated(name, "shape", "the engine takes only convex shapes here, so it becomes convex pieces")
        collider = replace(collider, settings=replace(settings, shape="CONVEX_DECOMPOSITION"))
    with cooked_by(cooker().cook):
        pieces = cook(collider, is_dynamic, report)
    for form in map(_form, pieces):
        if form is None:
            report.dropped(name, "shape", "an endless plane cannot be a mesh; use a box")
            continue
        if form.shape in ("CYLINDER", "CONE") or (engine == "GODOT" and form.shape in ("SPHERE", "CAPSULE")):
            report.approximated(name, "shape", "the round shape becomes a convex hull")
        yield form


def _form(piece: Piece) -> _Form | None:
    match piece.geometry:
        case Hull(mesh=mesh) | TriangleMesh(mesh=mesh):
            shape = "CONVEX_HULL" if isinstance(piece.geometry, Hull) else "TRIANGLE_MESH"
            return _Form(shape, transform_points(piece.pose, mesh.vertices), mesh.triangles.tolist())
        case Box(half_extents=(x, y, z)):
            settings = ColliderSettings("BOX", size=(2 * x, 2 * y, 2 * z))
        case Sphere(radius=radius) | Capsule(radius=radius, height=0):
            settings = ColliderSettings("SPHERE", radius=radius)
        case Capsule() | Cylinder() | Cone() as shape:
            settings = ColliderSettings(type(shape).__name__.upper(), radius=shape.radius, height=shape.height)
        case _:
            return None
    vertices, faces = primitive_mesh(settings)
    return _Form(settings.shape, transform_points(piece.pose, vertices), faces)


def _name(shown: Object, shape: str, number: int, engine: str) -> str:
    if engine == "UNREAL":
        return f"{_PREFIXES.get(shape, 'UCX')}_{shown.name}_{number:02}"
    return f"{shown.name}_{number:02}-{'colonly' if shape == 'TRIANGLE_MESH' else 'convcolonly'}"


def _make(shown: Object, forms: list[_Form], engine: str, geometry: Geometry, report: Report) -> Iterator[Object]:
    """Each has no transform of its own below the mesh, so no exporter has a shear to lose."""
    into = invert(geometry.matrix(shown)) @ compose(scale=(1 / unit_scale(current_scene()),) * 3)
    if np.ptp(sizes := np.linalg.norm(into[:3, :3], axis=1)) > 1e-3 * sizes.max():
        report.warn(shown.name, "scale", "game engines handle collision under an uneven scale badly; apply it")
    numbers, step = itertools.count(), -1 if np.linalg.det(into) < 0 else 1
    for form in forms:
        name = next(each for at in numbers if (each := _name(shown, form.shape, at, engine)) not in bpy.data.objects)
        mesh = new_mesh(name, transform_points(into, form.vertices), [face[::step] for face in form.faces])
        child = new_object(name, mesh, np.eye(4), beside=shown)
        child.parent, child[MADE_FOR] = shown, engine
        make_collision_only(child)
        yield child
