"""Answers `object.physics_assets.state`, and keeps the drivers that read it up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field

import bpy
from bpy.types import Object

from ..blender_types import find, original
from ..runtime import state

Reader = Callable[[Object, str], object]
"""Gives an object's value by its name, or None if it has none for that object."""


@dataclass
class _LiveState:
    readers: list[Reader] = field(default_factory=list)
    watched: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    """The objects whose state a driver has read: by `session_uid`, the name and library that they then had."""


def add_reader(reader: Reader) -> None:
    """Readers are asked in turn, the newest first, until one has a value."""
    state(_LiveState).readers.insert(0, reader)


def remove_reader(reader: Reader) -> None:
    state(_LiveState).readers.remove(reader)


def read(obj: Object, name: str, default: object) -> object:
    """With no preview, a body is where its object is, and at rest."""
    live = state(_LiveState)
    if obj.is_evaluated:
        obj = original(obj)
        live.watched[obj.session_uid] = obj.name, obj.library.filepath if obj.library else None
    for reader in live.readers:
        if (value := reader(obj, name)) is not None:
            return value
    if name == "position":
        return obj.matrix_world.translation
    if name in ("rotation", "orientation"):
        return obj.matrix_world.to_euler() if name == "rotation" else obj.matrix_world.to_quaternion()
    return default


def tag_watched() -> None:
    """Blender cannot know that the state has changed. Tagging every object would cost 10 µs each."""
    objects, watched = bpy.data.objects, state(_LiveState).watched
    for identity, key in list(watched.items()):
        obj = find(objects, key)
        if obj is None or obj.session_uid != identity:
            obj = next((each for each in objects if each.session_uid == identity), None)
            del watched[identity]
        if obj is not None:
            obj.update_tag(refresh={"OBJECT"})
