"""Who passes through whom: collision groups and filtered pairs."""

from collections.abc import Iterable
from itertools import combinations, product

import bpy
from bpy.types import ID, Object

from ...model.report import AssetError
from ..properties.access import has_part, physics_of
from ..properties.stored import GroupPhysics, ObjectPhysics
from ..runtime import notify_edit
from .objects import Family, current_scene, editable_physics, lineage


def add_to_group(
    objects: Iterable[Object], name: str = "Collision Group", *, self_collision: bool = False
) -> bpy.types.Collection:
    """Put the objects in the group of this name, which is made if need be, and take them out of any other.

    PhysX keeps one group for each collider. The objects stay in their other collections.
    """
    scene = current_scene()
    groups = [each for each in scene.collection.children_recursive if physics_of(each).enabled]
    group = next((each for each in groups if each.name == name), None)
    if group is None:
        group = bpy.data.collections.new(name)
        scene.collection.children.link(group)
        editable_physics(group).enabled = True
    stored = editable_physics(group)
    objects = set(objects)
    for obj in objects - set(group.objects):
        group.objects.link(obj)
    for other in groups:
        if other != group and other.is_editable and not other.override_library:
            for obj in objects.intersection(other.objects):
                other.objects.unlink(obj)
    set_listed(stored, "group", group, listed=not self_collision)
    return group


def filter_pairs(objects: Iterable[Object], *, collide: bool = False) -> None:
    """Make each of the objects, with all below it, pass through the others; or undo that."""
    objects = list(objects)
    if len(objects) < 2:
        raise AssetError("filtering needs two objects or more")
    for first, second in combinations(objects, 2):
        set_listed(editable_physics(first), "object", second, listed=not collide)
        set_listed(editable_physics(second), "object", first, listed=False)


def filter_links(first: Object, second: Object) -> None:
    """Make two bodies pass through each other, and nothing else.

    A filter on an articulation's root takes in all its links, so the root's colliders are listed in its place. Where
    the root is itself a collider, only collision groups can name it alone.
    """
    family, sides = Family(), []
    for body in (first, second):
        colliders = [obj for obj in family.compound(body) if has_part(obj, "collider")]
        sides.append((body, colliders, colliders if has_part(body, "articulation") else [body]))
    if not any(has_part(obj, "articulation") for _, _, listed in sides for obj in listed):
        for pair in product(sides[0][2], sides[1][2]):
            filter_pairs(pair)
        return
    groups = [each for each in current_scene().collection.children_recursive if physics_of(each).enabled]
    for body, colliders, _ in sides:
        members = {obj for collider in colliders for obj in lineage(collider)}
        for group in groups:
            listed = members if physics_of(group).include_children else colliders
            if group.name != f"{body.name} Group" and not set(group.all_objects).isdisjoint(listed):
                cause = (
                    f"it is in the collision group {group.name}, and a filter on an articulation's root takes in all"
                )
                raise AssetError(f"{body.name}: {cause} its links; move the root's collider to a child object")
    own, other = (add_to_group(colliders, f"{body.name} Group", self_collision=True) for body, colliders, _ in sides)
    physics_of(own).include_children = physics_of(other).include_children = False
    set_listed(physics_of(own), "group", other, listed=True)


def set_listed(stored: ObjectPhysics | GroupPhysics, field: str, datablock: ID, *, listed: bool) -> None:
    places = [index for index, each in enumerate(stored.filtered) if getattr(each, field) == datablock]
    if listed and not places:
        setattr(stored.filtered.add(), field, datablock)
    elif places and not listed:
        for index in reversed(places):
            stored.filtered.remove(index)
        notify_edit(stored, "filtered")
