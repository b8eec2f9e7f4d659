"""Who passes through whom: collision groups and filtered pairs."""

from collections.abc import Iterable
from itertools import combinations

import bpy
from bpy.types import ID, Object

from ...model.report import AssetError
from ..properties.access import physics_of
from ..properties.stored import GroupPhysics, ObjectPhysics
from ..runtime import notify_edit
from .objects import current_scene, editable_physics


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


def set_listed(stored: ObjectPhysics | GroupPhysics, field: str, datablock: ID, *, listed: bool) -> None:
    places = [index for index, each in enumerate(stored.filtered) if getattr(each, field) == datablock]
    if listed and not places:
        setattr(stored.filtered.add(), field, datablock)
    elif places and not listed:
        for index in reversed(places):
            stored.filtered.remove(index)
        notify_edit(stored, "filtered")
