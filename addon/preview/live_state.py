"""Answers `object.physics_assets.state`, and keeps the drivers that read it up to date."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .running import sessions

_watched: dict[int, tuple[str, str | None]] = {}
"""The objects whose state a driver has read: by `session_uid`, the name and library that they then had."""
_recordings: list[Callable[[Any, str], Any]] = []


@contextmanager
def answered_by(reader: Callable[[Any, str], Any]) -> Iterator[None]:
    """For a run that is no session, but whose drivers must see its state all the same."""
    _recordings.append(reader)
    try:
        yield
    finally:
        _recordings.remove(reader)


def read(obj: Any, name: str, default: Any) -> Any:
    """With no preview, a body is where its object is, and at rest."""
    if obj.is_evaluated:
        obj = obj.original
        _watched[obj.session_uid] = obj.name, obj.library and obj.library.filepath
    for reader in (*_recordings, *(session.read for session in sessions.values())):
        if (value := reader(obj, name)) is not None:
            return value
    if name == "position":
        return obj.matrix_world.translation
    if name in ("rotation", "orientation"):
        return obj.matrix_world.to_euler() if name == "rotation" else obj.matrix_world.to_quaternion()
    return default


def tag_watched() -> None:
    """Blender cannot know that the state has changed. Tagging every object would cost 10 µs each."""
    objects: Any = bpy.data.objects
    for identity, key in list(_watched.items()):
        obj = objects.get(key)
        if obj is None or obj.session_uid != identity:
            obj = next((each for each in objects if each.session_uid == identity), None)
            del _watched[identity]
        if obj is not None:
            obj.update_tag(refresh={"OBJECT"})
