"""Keeps Lock Interface on while a scene has a preview.

In a window, Blender changes the frames of a render on the render's own thread. A handler may change data there only
with Lock Interface on, and Blender reads that setting before it calls any handler. So it has to be on beforehand.
"""

import bpy
from bpy.types import Scene

from ..blender_types import current_context
from ..properties.access import physics_of


def lock(scene: Scene) -> None:
    if not scene.render.use_lock_interface and not bpy.app.background:
        # The mark is stored, so that an undo step or an autosave can be put right too.
        physics_of(scene).preview.has_locked_interface = scene.render.use_lock_interface = True


def unlock(scene: Scene) -> None:
    if scene.is_property_set("physics_assets") and physics_of(scene).preview.has_locked_interface:
        physics_of(scene).preview.has_locked_interface = scene.render.use_lock_interface = False


def is_unsafe() -> bool:
    """Whether a render runs beside an interface that is not locked, such as that of a scene which shows this one."""
    return bool(bpy.app.is_job_running("RENDER")) and not current_context().window_manager.is_interface_locked
