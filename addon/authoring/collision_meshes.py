"""Geometry that is there only to collide: children that we make, and meshes named as game engines name them."""

import re
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object

from ...model.geometry.hull import convex_hull
from ...model.geometry.primitives import primitive_mesh
from ...model.report import AssetError
from ...model.settings import ColliderSettings
from ..properties.access import has_part, physics_of
from ..scene.meshes import new_mesh
from .colliders import add_collider, best_fit, scale_of
from .objects import Geometry, current_scene, editable_physics, lineage, new_object, set_parent
from .settings import copy_group

PREFIX_SHAPES = {"UCX": "CONVEX_HULL", "UBX": "BOX", "USP": "SPHERE", "UCP": "CAPSULE"}
_NAMED = re.compile(f"({'|'.join(PREFIX_SHAPES)})_(.+)")
MADE_FOR = "physics_assets_made_for"
"""A custom property that marks the meshes of Colliders to Meshes. They are copies, and get no colliders."""


def is_collision_only(obj: Object) -> bool:
    return obj.hide_render


def make_collision_only(obj: Object) -> None:
    obj.hide_render, obj.display_type = True, "WIRE"


def add_collision_child(obj: Object, shape: str = "AUTO") -> Object:
    """A child with a simple mesh of its own to move and edit, which collides in place of the object."""
    physics, geometry = editable_physics(obj), Geometry()
    mesh = geometry.mesh(obj)
    if mesh is None:
        settings = ColliderSettings("BOX" if shape == "AUTO" else shape)
    elif shape == "CONVEX_HULL":
        settings = ColliderSettings(shape)
    else:
        settings = best_fit(mesh, scale_of(obj, geometry), shape)
    if shape != "CONVEX_HULL":
        vertices, faces = primitive_mesh(settings)
    elif mesh:
        hull = convex_hull(mesh.vertices, settings.hull_vertex_limit)
        vertices, faces = hull.mesh.vertices, [face.tolist() for face in hull.faces]
    else:
        raise AssetError(f"{obj.name}: it has no mesh to make a hull from")
    name = f"{obj.name} Collider"
    child = new_object(name, new_mesh(name, vertices, faces), np.eye(4), beside=obj)
    child.parent = obj
    make_collision_only(child)
    if has_part(obj, "collider"):
        copy_group(physics.collider, physics_of(child).collider)
        physics.collider.enabled = False
    add_collider(child, settings.shape)
    physics_of(child).collider.material = physics_of(child).collider.material or physics_material(obj)
    return child


def adopt_named_meshes(objects: Iterable[Object]) -> list[Object]:
    """Make colliders of the meshes called `UCX_Name`, `UBX_Name_01` and so on that are, or belong to, these objects.

    Each becomes a collision-only child of the object that it names. That then has no collider of its own.
    """
    chosen, geometry, adopted = set(objects), Geometry(), []
    in_scene = current_scene().objects
    for match in filter(None, map(_NAMED.fullmatch, in_scene.keys())):
        obj = in_scene[match[0]]
        owner = _owner(match[2], in_scene) if obj.parent is None or obj.parent.type == "EMPTY" else None
        owner = obj.parent if owner is None or obj in lineage(owner) else owner
        if chosen.isdisjoint([obj, *lineage(owner)]) or MADE_FOR in obj or not geometry.mesh(obj):
            continue
        if not has_part(obj, "collider"):
            shape = PREFIX_SHAPES[match[1]]
            stored = add_collider(obj, shape, geometry)
            stored.material = physics_material(owner) if owner else None
        make_collision_only(obj)
        if owner != obj.parent:
            set_parent(obj, owner, geometry)
        if owner is not None and has_part(owner, "collider") and not is_collision_only(owner):
            editable_physics(owner).collider.enabled = False
        adopted.append(obj)
    return adopted


def _owner(name: str, objects: bpy.types.SceneObjects) -> Object | None:
    """`Chair_01.001` names the first that exists of itself, `Chair.001`, `Chair_01` and `Chair`."""
    unnumbered = re.sub(r"_\d+(?=(\.\d+)?$)", "", name)
    candidates = (name, unnumbered, *(re.sub(r"\.\d+$", "", each) for each in (name, unnumbered)))
    return next((objects[each] for each in candidates if each in objects), None)


def physics_material(obj: Object) -> bpy.types.Material | None:
    """The material that the object's own collider has, or would have."""
    own = physics_of(obj).collider.material if obj.is_property_set("physics_assets") else None
    materials = [own, *(slot.material for slot in obj.material_slots)]
    return next((each for each in materials if each and physics_of(each).enabled), None)
