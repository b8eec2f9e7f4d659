"""Connects the previews to Blender's events: frames, edits, saving, loading and undo."""

import traceback
from contextlib import ExitStack

import bpy
from bpy.types import Depsgraph, Object, Scene

from ..blender_types import PropertyGroup
from ..runtime import PROPERTY_EDIT, state
from ..scene import authored
from ..scene.timeline import is_visiting
from . import running
from .running import sessions


class _Saving(ExitStack):
    """Holds the authored pose from before a save until after it."""


def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    if sessions() and (session := running.current(scene)):
        # A script that changes the frame reads the poses next, and so must wait for them; the user must not face a
        # frozen window. Blender gives both the same event, context and flags. Only the Python stack differs.
        # No frame object may be kept: through it, Cycles' engine would outlive its render.
        by_user = len(traceback.extract_stack(limit=2)) == 1
        session.on_frame(depsgraph, by_user=by_user)


def _before_frame(scene: Scene, _depsgraph: Depsgraph) -> None:
    running.end_orphans()
    if sessions() and is_visiting() and (session := running.current(scene)):
        session.step_aside()


def _on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    running.end_orphans()
    if session := running.current(scene):
        session.on_update(depsgraph)


def _on_property(group: PropertyGroup, name: str) -> None:
    for session in sessions().values():
        session.on_property(group, name)


def _before_save(*_: object) -> None:
    state(_Saving).enter_context(running.authored_pose())


def _after_save(*_: object) -> None:
    state(_Saving).close()


def _before_new_data(*_: object) -> None:
    """Undo and loading free the datablocks that the sessions refer to."""
    for session in list(sessions().values()):
        running.end(session)


def _after_new_data(*_: object) -> None:
    running.stop_all()


def _after_undo(*_: object) -> None:
    if not any(map(authored.is_previewing, bpy.data.objects)):
        running.stop_all()
        return
    from .edits import adopting

    corrections = adopting.corrections_for_undo_step()
    running.stop_all()
    adopting.apply_corrections(corrections)


def _after_append(imported: bpy.types.BlendImportContext) -> None:
    """The other file may be an autosave from the middle of a preview."""
    authored.restore(item.id for item in imported.import_items if isinstance(item.id, Object))


HANDLERS = {
    PROPERTY_EDIT: _on_property,
    "frame_change_pre": _before_frame,
    "frame_change_post": _on_frame,
    "depsgraph_update_post": _on_update,
    "save_pre": _before_save,
    "save_post": _after_save,
    "save_post_fail": _after_save,
    "undo_pre": _before_new_data,
    "redo_pre": _before_new_data,
    "load_pre": _before_new_data,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_post": _after_new_data,
    "blend_import_post": _after_append,
}


def register() -> None:
    # The open file may have been recovered while we were disabled. Blender hides it while it enables extensions.
    if hasattr(bpy.data, "objects"):
        running.restore_file()
    else:
        bpy.app.timers.register(_restore_opened_file)


def _restore_opened_file() -> None:
    if not sessions():
        running.restore_file()


def unregister() -> None:
    if bpy.app.timers.is_registered(_restore_opened_file):
        bpy.app.timers.unregister(_restore_opened_file)
    if hasattr(bpy.data, "objects"):
        running.stop_all()
