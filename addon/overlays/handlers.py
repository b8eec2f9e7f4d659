"""Tells each drawn view layer's sheet what has changed, and draws it.

There is no sheet until a viewport draws, so with no window the handlers do next to nothing.
"""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

import bpy
from bpy.types import Depsgraph, Object, Scene

from .. import preview
from ..blender_types import Context, PropertyGroup, ViewportContext, original
from ..properties.access import physics_of
from ..robots.shown import plotted_trace
from ..runtime import PROPERTY_EDIT, redraw, state
from ..scene import timeline

if TYPE_CHECKING:
    from .sheet import Sheet
    from .tracker import Tracker

CATCH_UP_SECONDS = 0.1
PLOT_SECONDS = 10


@dataclass
class _Drawing:
    sheets: "dict[tuple[int, str], Sheet]" = field(default_factory=dict)
    """By the scene's `session_uid` and the view layer's name."""
    failures: set[str] = field(default_factory=set)
    draw_handler: object = None
    plot_handler: object = None


def _sheets() -> "dict[tuple[int, str], Sheet]":
    return state(_Drawing).sheets


def sheet_of(context: Context) -> "Sheet":
    key = context.scene.session_uid, context.view_layer.name
    if key not in _sheets():
        from .sheet import Sheet

        _sheets()[key] = Sheet()
    return _sheets()[key]


def are_shown(context: ViewportContext) -> bool:
    return context.space_data.overlay.show_overlays and physics_of(context.scene).overlays.show


@contextmanager
def never_raising() -> Iterator[None]:
    """For code that runs on every redraw: a fault is printed once, and the viewport carries on."""
    try:
        yield
    except Exception:
        if (text := traceback.format_exc()) not in state(_Drawing).failures:
            state(_Drawing).failures.add(text)
            print(f"Physics Assets could not draw its overlays:\n{text}")


def _draw() -> None:
    context = cast(ViewportContext, bpy.context)
    with never_raising():
        if not are_shown(context):
            return
        sheet = sheet_of(context)
        if strokes := sheet.strokes(context):
            from .painter import paint

            paint(context, strokes)
        if sheet.is_behind and not bpy.app.timers.is_registered(redraw):
            bpy.app.timers.register(redraw, first_interval=CATCH_UP_SECONDS)


def _draw_plot() -> None:
    context = cast(ViewportContext, bpy.context)
    with never_raising():
        is_wanted = context.space_data.overlay.show_overlays and physics_of(context.scene).robot.show_plot
        if is_wanted and (plotted := plotted_trace(context, PLOT_SECONDS)):
            from .plot import draw_plot

            draw_plot(context, *plotted)


def _trackers(scene: Scene) -> "list[Tracker]":
    # A render calls the frame handlers on a thread of its own.
    return [sheet.tracker for (uid, _), sheet in list(_sheets().items()) if uid == scene.session_uid]


def _on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if not _sheets():
        return
    objects = [original(update.id) for update in depsgraph.updates if isinstance(update.id, Object)]
    if preview.is_running(scene):
        objects = [obj for obj in objects if not _is_simulated(obj)]
    for sheet in _sheets().values():
        sheet.tracker.note_update(objects)


def _is_simulated(obj: Object | None) -> bool:
    """Whether the preview moves it, which changes nothing that was read."""
    while obj is not None and not (obj.is_property_set("physics_assets") and physics_of(obj).authored.previewing):
        obj = obj.parent
    return obj is not None


def _on_frame(scene: Scene, *_: object) -> None:
    if not timeline.is_visiting():
        for tracker in _trackers(scene):
            tracker.note_frame(previewing=preview.is_running(scene))


def _on_edit(group: PropertyGroup, name: str) -> None:
    owner = group.id_data
    for sheet in _sheets().values():
        if isinstance(owner, Object) and name != "enabled":
            sheet.tracker.note_update([owner])
        elif isinstance(owner, Object) or (isinstance(owner, bpy.types.Material) and "density" in name):
            sheet.tracker.mark_all()
    if _sheets():
        redraw()


def _on_undo(*_: object) -> None:
    for sheet in _sheets().values():
        sheet.tracker.mark_all()


def _on_load(*_: object) -> None:
    _sheets().clear()


HANDLERS = {
    "depsgraph_update_post": _on_update,
    "frame_change_post": _on_frame,
    "undo_post": _on_undo,
    "redo_post": _on_undo,
    "load_pre": _on_load,
    PROPERTY_EDIT: _on_edit,
}


def register() -> None:
    state(_Drawing).draw_handler = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")
    state(_Drawing).plot_handler = bpy.types.SpaceView3D.draw_handler_add(_draw_plot, (), "WINDOW", "POST_PIXEL")


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(state(_Drawing).draw_handler, "WINDOW")
    bpy.types.SpaceView3D.draw_handler_remove(state(_Drawing).plot_handler, "WINDOW")
    if bpy.app.timers.is_registered(redraw):
        bpy.app.timers.unregister(redraw)
    redraw()
