"""A datablock's stored physics, and which parts an object has. Panels use this, so it must load without the model."""

from typing import TYPE_CHECKING, overload

import bpy
from bpy.types import ID, Object, Scene, Text

from .stored import GroupPhysics, MaterialPhysics, ObjectPhysics, Physics, ScenePhysics, StoredImport

PARTS = ("body", "collider", "joint", "articulation")


if TYPE_CHECKING:  # See `blender_types` for why.

    @overload
    def physics_of(datablock: Object) -> ObjectPhysics: ...
    @overload
    def physics_of(datablock: bpy.types.Material) -> MaterialPhysics: ...
    @overload
    def physics_of(datablock: bpy.types.Collection) -> GroupPhysics: ...
    @overload
    def physics_of(datablock: Scene) -> ScenePhysics: ...
    @overload
    def physics_of(datablock: ID) -> Physics: ...


def physics_of(datablock: ID) -> Physics:
    """`datablock.physics_assets`, with its type. Blender creates the group if the datablock has none yet."""
    return datablock.physics_assets  # pyright: ignore[reportAttributeAccessIssue] (added on registration)


def import_of(record: Text) -> StoredImport:
    return record.physics_assets  # pyright: ignore[reportAttributeAccessIssue] (added on registration)


def record_of(datablock: ID) -> Text | None:
    """The record of the USD import that made the datablock."""
    is_imported = datablock.is_property_set("physics_assets") and physics_of(datablock).is_property_set("usd")
    # Blender would store the empty pointer as soon as it is read.
    return usd.record if is_imported and (usd := physics_of(datablock).usd).is_property_set("record") else None


def has_part(obj: Object, part: str) -> bool:
    # Asking first avoids creating empty property groups on every object in the scene.
    if not obj.is_property_set("physics_assets"):
        return False
    physics = physics_of(obj)
    return physics.is_property_set(part) and getattr(physics, part).enabled


def has_physics(obj: Object) -> bool:
    return obj.is_property_set("physics_assets") and any(has_part(obj, part) for part in PARTS)
