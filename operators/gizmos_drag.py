"""The drag that a gizmo starts."""

import math
from typing import Any

import bpy
import numpy as np

from ..addon.overlays.handlers import sheet_of
from ..addon.placement import unit_scale

PRECISION = 0.1
"""The share of the mouse's movement that counts while Shift is held."""


def _find(context: Any, name: str) -> tuple[Any, Any] | None:
    return next((each for each in sheet_of(context).handles(context) if each[0].name == name), None)


class PHYSICS_ASSETS_OT_drag_handle(bpy.types.Operator):
    """Drag a limit, a drive's target or a collider's size"""

    bl_idname = "physics_assets.drag_handle"
    bl_label = "Drag Physics Handle"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    handle: bpy.props.StringProperty(name="Handle", description="Which of the active object's handles to drag")

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.region_data is not None and context.active_object is not None

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        found = _find(context, properties.handle)
        return f"{_reading(context, found[0], found[0].value)}\nDrag to change" if found else ""

    def invoke(self, context: Any, event: Any) -> Any:
        from ..addon.overlays.dragging import Edit, to_pixels

        if (found := _find(context, self.handle)) is None:
            return {"CANCELLED"}
        self._handle, frame = found
        scale = unit_scale(context.scene)
        # The frame is the one at the press, so that a part that moves in the preview does not pull on the value.
        self._projection = np.array(context.region_data.perspective_matrix) @ np.diag([1 / scale] * 3 + [1]) @ frame
        self._size = context.region.width, context.region.height
        self._value = self._stored = self._handle.value
        [self._aim] = to_pixels(self._handle.track([self._value]), self._projection, self._size)
        self._mouse = np.array([event.mouse_x, event.mouse_y])
        self._edit = Edit(context.active_object, self._handle, scale)
        context.window_manager.modal_handler_add(self)
        context.workspace.status_text_set(_draw_keys)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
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

    def cancel(self, context: Any) -> None:
        self._edit.revert()
        _clear_texts(context)

    def _follow(self, context: Any, event: Any) -> None:
        from ..addon.overlays.dragging import nearest_value, snapped

        mouse, handle = np.array([event.mouse_x, event.mouse_y]), self._handle
        self._aim += (mouse - self._mouse) * (PRECISION if event.shift else 1)
        self._mouse = mouse
        self._value = nearest_value(handle, self._projection, self._size, self._aim, self._value)
        value = snapped(handle, self._projection, self._value, fine=event.shift) if event.ctrl else self._value
        if value != self._stored:
            self._stored = value
            self._edit.store(value)
        context.area.header_text_set(_reading(context, handle, value))


def _reading(context: Any, handle: Any, value: float) -> str:
    if handle.is_angle:
        return f"{handle.label}: {math.degrees(value):.1f}°"
    system = context.scene.unit_settings.system
    length = f"{value:.4g}" if system == "NONE" else bpy.utils.units.to_string(system, "LENGTH", value, precision=4)
    return f"{handle.label}: {length}"


def _draw_keys(header: Any, _context: Any) -> None:
    keys = {"Confirm": "MOUSE_LMB", "Cancel": "EVENT_ESC", "Snap": "EVENT_CTRL", "Precision": "EVENT_SHIFT"}
    for text, icon in keys.items():
        header.layout.label(text=text, icon=icon)


def _clear_texts(context: Any) -> None:
    if context.area:
        context.area.header_text_set(None)
    context.workspace.status_text_set(None)


CLASSES = (PHYSICS_ASSETS_OT_drag_handle,)
