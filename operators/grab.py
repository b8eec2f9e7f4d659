"""Dragging a body with the mouse while the preview plays: the operator and its toolbar tool."""

from typing import TYPE_CHECKING, cast

import bpy
from bpy.types import Event
from bpy_extras import view3d_utils
from mathutils import Vector

from ..addon import preview
from ..addon.blender_types import Icon, Operator, OperatorResult, ViewportContext, WindowContext
from ..addon.scene.placement import unit_scale
from ..model.report import AssetError
from .preview import set_playing, start_from_window
from .status_bar import show_keys

if TYPE_CHECKING:
    from ..addon.preview.drag import Drag

KEYS: dict[str, tuple[Icon, ...]] = {
    "Let Go to Throw": ("MOUSE_LMB",),
    "Cancel": ("EVENT_ESC",),
    "Axis": ("EVENT_X", "EVENT_Y", "EVENT_Z"),
}
DEPTH_SLACK = 0.02
"""Metres. Gravity makes a held point sag by less; one that is farther off is held back by a joint or a wall."""


class PHYSICS_ASSETS_OT_grab(Operator):
    """Pull the body under the mouse against its joints, and throw it. Starts the preview and plays it"""

    bl_idname = "physics_assets.grab"
    bl_label = "Grab Body"

    @classmethod
    def poll(cls, context: ViewportContext) -> bool:
        cls.poll_message_set("Point at a body in the 3D Viewport, in Object Mode")
        return context.mode == "OBJECT" and isinstance(context.region_data, bpy.types.RegionView3D)

    def invoke(self, context: ViewportContext, event: Event) -> OperatorResult:
        was_running = preview.is_running(context.scene)
        if not was_running and not start_from_window(self, context):
            return {"CANCELLED"}
        try:
            self._drag = self._take_hold(context, event)
        except AssetError as error:
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}
        self._depth, self._axis = self._drag.point, ""
        self._start = self._under_mouse(context, event)
        set_playing(context, True)
        context.window.cursor_modal_set("HAND_CLOSED")
        show_keys(context, KEYS)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _take_hold(self, context: ViewportContext, event: Event) -> "Drag":
        from ..addon.preview.tools.picking import pick_body

        session = preview.current(context.scene)
        if session is None or session.playback is None:
            raise AssetError("The colliders are still being cooked")
        if session.frame is None:
            session.refresh()
        view = context.region, context.region_data, (event.mouse_region_x, event.mouse_region_y)
        ray = view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        if (hit := pick_body(context, session.playback, *ray)) is None:
            raise AssetError("There is no dynamic body under the mouse")
        index, point = hit
        return session.grab(index, point[:])

    def _under_mouse(self, context: ViewportContext, event: Event) -> Vector:
        """In the plane through `_depth` that faces the view."""
        mouse = event.mouse_region_x, event.mouse_region_y
        return view3d_utils.region_2d_to_location_3d(context.region, context.region_data, mouse, self._depth)

    def modal(self, context: ViewportContext, event: Event) -> OperatorResult:
        if not self._drag.is_held or (event.type == "LEFTMOUSE" and event.value == "RELEASE"):
            self.cancel(context)
            return {"FINISHED"}
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self._drag.cancel()
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("X", "Y", "Z") and event.value == "PRESS":
            self._axis = "" if self._axis == event.type else event.type
            self._depth = self._start.copy()
        # The timeline's ticks come here too, so the aim is kept up while the mouse rests.
        if not self._axis:
            self._follow_depth(context)
        self._drag.offset = self._along_axis(context, self._under_mouse(context, event) - self._start)
        return {"RUNNING_MODAL"}

    def _follow_depth(self, context: ViewportContext) -> None:
        """The mouse says nothing of depth. A free body keeps its own, and one on a joint or a floor may change it."""
        forward = context.region_data.view_rotation @ Vector((0, 0, -1))
        error, slack = (self._drag.point - self._depth).dot(forward), DEPTH_SLACK / unit_scale(context.scene)
        self._depth += forward * (error - min(max(error, -slack), slack))

    def _along_axis(self, context: ViewportContext, offset: Vector) -> Vector:
        """The offset on the chosen axis that looks most like the mouse's."""
        if not self._axis:
            return offset
        axis = Vector([name == self._axis for name in "XYZ"])
        seen = axis - axis.project(context.region_data.view_rotation @ Vector((0, 0, 1)))
        return axis * (offset.dot(seen) / max(seen.length_squared, 0.01))

    def cancel(self, context: ViewportContext) -> None:
        self._drag.throw()
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)


class GrabTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "physics_assets.grab_tool"
    bl_label = "Grab Body"
    bl_description = "Drag a rigid body in the physics preview, and throw it"
    bl_icon = "brush.uv_sculpt.grab"
    bl_cursor = "HAND"
    bl_keymap = ((PHYSICS_ASSETS_OT_grab.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS"}, None),)


def is_tool_active(context: WindowContext) -> bool:
    tool = context.workspace.tools.from_space_view3d_mode("OBJECT")
    return tool is not None and tool.idname == GrabTool.bl_idname


class PHYSICS_ASSETS_OT_toggle_grab_tool(Operator):
    """While this is on, dragging in the viewport pulls the body under the mouse, and letting go throws it"""

    bl_idname = "physics_assets.toggle_grab_tool"
    bl_label = "Grab Body"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: ViewportContext) -> bool:
        cls.poll_message_set("Switch to Object Mode first")
        return context.mode == "OBJECT" and isinstance(context.space_data, bpy.types.SpaceView3D)

    def execute(self, context: ViewportContext) -> OperatorResult:
        tool = "builtin.select_box" if is_tool_active(context) else GrabTool.bl_idname
        return cast(OperatorResult, bpy.ops.wm.tool_set_by_id(name=tool))


CLASSES = (PHYSICS_ASSETS_OT_grab, PHYSICS_ASSETS_OT_toggle_grab_tool)


def register() -> None:
    # Without a window Blender has no toolbar, and no key maps to add to.
    if not bpy.app.background:
        bpy.utils.register_tool(GrabTool, separator=True)


def unregister() -> None:
    if not bpy.app.background:
        bpy.utils.unregister_tool(GrabTool)
