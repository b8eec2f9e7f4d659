"""Bodies and whole props: adding, copying and removing their physics."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.geometry.primitives import primitive_mesh
from ...model.report import AssetError
from ...model.settings import ColliderSettings
from ...model.settings.collider import MESH_SHAPES
from ...model.transforms import compose
from ..properties.access import PARTS, has_part, physics_of
from ..properties.stored import StoredBody
from ..scene.meshes import new_mesh
from .colliders import add_collider
from .collision_meshes import MADE_FOR, adopt_named_meshes, is_collision_only
from .objects import Family, Geometry, editable_physics, lineage, new_object, topmost
from .settings import assign, copy_group
from .tendons import copy_tendons

JOINT_PLACE = (
    "body0",
    "body1",
    "body0_name",
    "body1_name",
    "coupled0",
    "coupled1",
    "frame1_location",
    "frame1_rotation",
)


def add_body(obj: Object, kind: str = "DYNAMIC", **settings: object) -> StoredBody:
    stored = editable_physics(obj).body
    assign(stored, {"kind": kind, **settings, "enabled": True})
    return stored


def add_compounds(objects: Iterable[Object], kind: str | None = "DYNAMIC", shape: str = "AUTO") -> list[Object]:
    """A body of this kind, or none, on each topmost object, and a collider on each mesh at or below it.

    Colliders that exist are kept. A mesh with collision-only children gets none. Returns the objects that collide.
    """
    objects = list(objects)
    adopted = set(adopt_named_meshes(objects))
    roots = topmost((obj in adopted and obj.parent) or obj for obj in objects if not has_part(obj, "joint"))
    for root in roots:
        if kind or has_part(root, "body"):
            add_body(root, kind or "STATIC")
    family, geometry = Family(), Geometry()
    members = [member for root in roots for member in family.compound(root) if MADE_FOR not in member]
    replaced = {member.parent for member in members if has_part(member, "collider") and is_collision_only(member)}
    for member in members:
        if not has_part(member, "collider") and member not in replaced and geometry.mesh(member):
            add_collider(member, shape, geometry)
    return [member for member in members if has_part(member, "collider")]


def add_ground_plane(height: float = 0.0, size: float = 10.0) -> Object:
    """The collider is endless; `size` is that of the square that shows it."""
    mesh = new_mesh("Ground", *primitive_mesh(ColliderSettings("PLANE", size=(size, size, 0.0))))
    ground = new_object("Ground", mesh, compose(np.array([0, 0, height])))
    add_collider(ground, "PLANE")
    return ground


def remove_physics(objects: Iterable[Object], part: str = "ALL") -> list[Object]:
    """Returns the objects that lost something. "ALL" takes the colliders below too, which would else stand still."""
    if part != "ALL" and part.lower() not in PARTS:
        raise AssetError(f"{part} is no part of an object's physics")
    objects = dict.fromkeys(objects)
    if part == "ALL":
        family = Family()
        below = [member for obj in objects for member in family.compound(obj)[1:] if has_part(member, "collider")]
        doomed = [(obj, "collider") for obj in below] + [(obj, name) for obj in objects for name in PARTS]
    else:
        doomed = [(obj, part.lower()) for obj in objects]
    doomed = [(obj, name) for obj, name in dict.fromkeys(doomed) if has_part(obj, name)]
    for physics, name in [(editable_physics(obj), name) for obj, name in doomed]:
        getattr(physics, name).enabled = False
        # An override can only differ from its source in values.
        if not physics.id_data.override_library:
            physics.property_unset(name)
    for obj in objects if part == "ALL" else ():
        if obj.is_property_set("physics_assets") and not obj.override_library:
            editable_physics(obj).filtered.clear()
            physics_of(obj).use_part_density = False
    return list(dict.fromkeys(obj for obj, _ in doomed))


def copy_physics(source: Object, targets: Iterable[Object]) -> list[Object]:
    """Body, collider and articulation go to all but joints. A joint's settings go to joints, its bodies apart."""
    if not any(has_part(source, part) for part in PARTS):
        raise AssetError(f"{source.name}: it has no physics to copy")
    geometry, own = Geometry(), physics_of(source)
    targets = [each for each in targets if each != source and has_part(each, "joint") == has_part(source, "joint")]
    for target in targets:
        physics = editable_physics(target)
        if has_part(source, "joint"):
            # A leader cannot follow itself.
            mimic = ("mimic", "leader") if own.joint.leader == target else ()
            copy_group(own.joint, physics.joint, (*JOINT_PLACE, *mimic, "tendons"))
            continue
        # A part of the source's own compound stays a part of it.
        for part in ("collider",) if source in lineage(target) else ("body", "collider", "articulation"):
            if has_part(source, part):
                copy_group(getattr(own, part), getattr(physics, part))
        if has_part(source, "collider") and (own.collider.fit or own.collider.shape in MESH_SHAPES):
            if geometry.mesh(target) and target.data != source.data:
                add_collider(target, own.collider.shape, geometry)
            elif geometry.mesh(source) and not geometry.mesh(target):
                physics.collider.enabled = False
    if has_part(source, "joint"):
        copy_tendons(source, targets)
    return targets
