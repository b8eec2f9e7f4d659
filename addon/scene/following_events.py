"""Connects `following` to Blender's events. That module loads the model, and so is imported only when it has work."""

from collections import defaultdict
from dataclasses import dataclass, field

import bpy
from bpy.types import Depsgraph, Object, Scene

from ..blender_types import PropertyGroup, original
from ..properties.access import has_physics
from ..runtime import PROPERTY_EDIT, state


@dataclass
class _Watch:
    """Objects are known by their `session_uid`."""

    known: set[int] | None = None
    """Those whose records were made in this session. A copy, or an appended object, comes with another's record."""
    edited: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    after_undo: bool = False


def _on_property(group: PropertyGroup, name: str) -> None:
    state(_Watch).edited[group.id_data.session_uid].add(name)


def _on_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    watch = state(_Watch)
    if watch.known is None:
        _start()
        return
    try:
        _follow(depsgraph, watch, watch.known)
    finally:
        # This also forgets the properties that following has just set.
        watch.edited.clear()
        watch.after_undo = False


def _follow(depsgraph: Depsgraph, watch: _Watch, known: set[int]) -> None:
    changed = [
        (obj, each.is_updated_transform, each.is_updated_geometry)
        for each in (depsgraph.updates if depsgraph.id_type_updated("OBJECT") else ())
        if isinstance(each.id, Object) and has_physics(obj := original(each.id))
    ]
    if not changed:
        return
    from .following import Update, follow_updates, start_records

    new = [obj for obj, *_ in changed if obj.session_uid not in known]
    updates = [
        Update(*each, set(watch.edited[each[0].session_uid])) for each in changed if each[0].session_uid in known
    ]
    follow_updates(depsgraph, updates, after_undo=watch.after_undo)
    start_records(new)
    known.update(obj.session_uid for obj in new)


def _start(*_: object) -> None:
    watch, objects = state(_Watch), list(filter(has_physics, bpy.data.objects))
    watch.known, watch.after_undo = {obj.session_uid for obj in objects}, False
    if objects:
        from .following import start_records

        start_records(objects)
    watch.edited.clear()


def _after_undo(*_: object) -> None:
    state(_Watch).after_undo = True


HANDLERS = {
    PROPERTY_EDIT: _on_property,
    "depsgraph_update_post": _on_update,
    "load_post": _start,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
}
