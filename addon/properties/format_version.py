"""The version of the data that we store in a `.blend`, stamped on each datablock that has physics.

Raise `FORMAT_VERSION`, and migrate in `scene.migration`, when a stored property changes its name, meaning or default.
"""

from collections.abc import Iterator

import bpy
from bpy.types import ID

from ..blender_types import items_of
from .access import physics_of
from .stored import StoredJoint

FORMAT_VERSION = 2
MIGRATED_IN_MEMORY = "_migrated_in_memory"
"""Marks a tendon that its linked file still holds as text."""


def stamp(datablock: ID) -> None:
    stored = physics_of(datablock)
    # Older data keeps its mark until it is migrated. Newer data keeps it too, or it would be migrated twice.
    if not stored.format_version:
        stored.format_version = FORMAT_VERSION


def newer_warning(*datablocks: ID) -> str:
    """A sentence if any of these, or by default anything in the file, was stored by a later release."""
    newest = max((physics_of(each).format_version for each in datablocks or _stored()), default=0)
    if newest <= FORMAT_VERSION:
        return ""
    return (
        f"saved by a newer Physics Assets (format {newest}; this one reads {FORMAT_VERSION}): "
        "settings that it added are kept in the .blend, but not shown, simulated or exported"
    )


def outdated() -> list[ID]:
    """What an earlier release stored."""
    return list(filter(is_outdated, _stored()))


def is_outdated(datablock: ID) -> bool:
    if not datablock.is_property_set("physics_assets"):
        return False
    stored = physics_of(datablock)
    if stored.format_version:
        return stored.format_version < FORMAT_VERSION
    # The first release left no mark on an imported object that had no physics.
    return stored.is_property_set("usd") and bool(stored.usd.foreign)


def has_unsaved_tendons(joint: StoredJoint) -> bool:
    """Blender applies an override before the migration runs, so it would lose any change to such a list."""
    is_override = joint.id_data.override_library is not None
    return is_override and any(items_of(each).get(MIGRATED_IN_MEMORY) for each in joint.tendons)


def _stored() -> Iterator[ID]:
    for datablocks in (bpy.data.scenes, bpy.data.objects, bpy.data.materials, bpy.data.collections):
        yield from (each for each in datablocks if each.is_property_set("physics_assets"))


def _on_load(*_: object) -> None:
    if warning := newer_warning():
        print(f"warning: {bpy.data.filepath}: {warning}")


HANDLERS = {"load_post": _on_load}
