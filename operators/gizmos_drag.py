"""The drag that a gizmo starts."""

import math
from typing import TYPE_CHECKING

import bpy
from bpy.types import Event, OperatorProperties

from ..addon.blender_types import Icon, Operator, OperatorResult, ViewportContext
from ..addon.overlays.handlers import sheet_of
from ..addon.scene.placement import unit_scale
from .status_bar import show_keys

if TYPE_CHECKING:
    from ..addon.overlays.handles import Handle
    from ..model.transforms import Array

KEYS: dict[str, tuple[Icon, ...]] = {
    "Confirm": ("MOUSE_LMB",),
    "Cancel": ("EVENT_ESC",),
    "Snap": ("EVENT_CTRL",),
    "Precision": ("EVENT_SHIFT",),
}


def _find(context: ViewportContext, name: str) -> "tuple[Handle, Array] | None":
    return next((each for each in sheet_of(context).handles(context) if each[0].name == name), None)


class PHYSICS_ASSETS_OT_drag_handle(Operator):
    """Drag a limit, a drive's target or a collider's size"""

    bl_idname = "physics_assets.drag_handle"
    bl_label = "Drag Physics Handle"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    handle: bpy.props.StringProperty(name="Handle", description="Which of the active object's handles to drag")

    @classmethod
    def poll(cls, context: ViewportContext) -> bool:
        return context.region_data is not None and context.active_object is not None

    @classmethod
    def description(cls, context: ViewportContext, properties: OperatorProperties) -> str:
        found = _find(context, properties.handle)
        return f"{_reading(context, found[0], found[0].value)}\nDrag to change" if found else ""

    def invoke(self, context: ViewportContext, event: Event) -> OperatorResult:
        from ..addon.overlays.dragging import Edit, MouseDrag

        if context.active_object is None or (found := _find(context, self.handle)) is None:
            return {"CANCELLED"}
        self._handle, frame = found
        scale = unit_scale(context.scene)
        view = context.region_data.perspective_matrix, (context.region.width, context.region.height)
        self._drag = MouseDrag(self._handle, frame, scale, *view, (event.mouse_x, event.mouse_y))
        self._stored = self._handle.value
        self._edit = Edit(context.active_object, self._handle, scale)
        context.window_manager.modal_handler_add(self)
        show_keys(context, KEYS)
        return {"RUNNING_MODAL"}

    def modal(self, context: ViewportContext, event: Event) -> OperatorResult:
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) in (("LEFTMOUSE", "RELEASE"), ("RET", "PRESS"), ("NUMPAD_ENTER", "PRESS")):
            if self._stored == self._handle.value:
                self.cancel(context)
                return {"CANCELLED"}
            _clear_texts(context)
            return {"FINISHED"}
        if event.type in ("MOUSEMOVE", "LEFT_CTRL", "RIGHT_CTRL"):
            self._follow(context, event)
        return {"RUNNING_MODAL"}

    def cancel(self, context: ViewportContext) -> None:
        self._edit.revert()
        _clear_texts(context)

    def _follow(self, context: ViewportContext, event: Event) -> None:
        value = self._drag.follow((event.mouse_x, event.mouse_y), snap=event.ctrl, fine=event.shift)
        if value != self._stored:
            self._stored = value
            self._edit.store(value)
        context.area.header_text_set(_reading(context, self._handle, value))


def _reading(context: ViewportContext, handle: "Handle", value: float) -> str:
    if handle.is_angle:
        return f"{handle.label}: {math.degrees(value):.1f}°"
    system = context.scene.unit_settings.system
    length = f"{value:.4g}" if system == "NONE" else bpy.utils.units.to_string(system, "LENGTH", value, precision=4)
    return f"{handle.label}: {length}"


def _clear_texts(context: ViewportContext) -> None:
    if context.area:
        context.area.header_text_set(None)
    context.workspace.status_text_set(None)


CLASSES = (PHYSICS_ASSETS_OT_drag_handle,)
