"""Runs `migration` wherever older data can come in. That module loads the model, so it is imported only for work."""

import bpy
from bpy.types import Depsgraph, Material, Object, Scene

from ..blender_types import original, updates_of
from ..properties.format_version import is_outdated, outdated


def _migrate(*_: object) -> None:
    if datablocks := outdated():
        from .migration import migrate

        migrate(datablocks)


def _on_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    """Blender 4.5 has no other event for a library that is reloaded."""
    updated = (original(each.id) for each in updates_of(depsgraph)) if bpy.data.libraries else ()
    if any(each.library and isinstance(each, Object | Material) and is_outdated(each) for each in updated):
        _migrate()


def register() -> None:
    """For the file that is already open. Blender hides its data while it enables an extension."""
    if isinstance(bpy.data, bpy.types.BlendData):
        _migrate()
    else:
        bpy.app.timers.register(_migrate)


def unregister() -> None:
    if bpy.app.timers.is_registered(_migrate):
        bpy.app.timers.unregister(_migrate)


HANDLERS = {
    "load_post": _migrate,
    "blend_import_post": _migrate,
    # Undo can go back to before the extension was enabled.
    "undo_post": _migrate,
    "redo_post": _migrate,
    "depsgraph_update_post": _on_update,
}
