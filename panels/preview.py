"""The preview's controls, and the live state of a body or a joint."""

import math
import textwrap
from typing import Any

import bpy

from ..addon import preview
from ..addon.scene_reader.scope import has_part
from ..addon.timeline import frames_per_second
from ..operators.grab import GrabTool

MOST_NOTES = 8
LETTER_WIDTH = 6.2
"""Pixels, on average."""


def _state_column(layout: Any) -> Any:
    """None, after a hint, while there is nothing to show."""
    if not preview.is_running(bpy.context.scene):
        layout.label(text="Shown while the preview runs", icon="INFO")
        return None
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def draw_body_state(layout: Any, obj: Any) -> None:
    if column := _state_column(layout):
        for name in ("position", "rotation", "linear_velocity", "angular_velocity", "drag_offset", "asleep"):
            column.prop(obj.physics_assets.state, name)


def draw_joint_state(layout: Any, obj: Any) -> None:
    if not (column := _state_column(layout)):
        return
    state, kind = obj.physics_assets.state, obj.physics_assets.joint.kind
    if kind == "REVOLUTE":
        column.prop(state, "joint_angles", index=0, text="Angle")
    elif kind == "PRISMATIC":
        column.prop(state, "joint_offset", index=0, text="Travel")
    elif kind == "DISTANCE":
        column.prop(state, "joint_position", text="Distance")
    if kind == "D6":
        column.prop(state, "joint_offset")
    if kind in ("D6", "SPHERICAL"):
        column.prop(state, "joint_angles")
    column.prop(state, "joint_force", text="Force (N)")
    column.prop(state, "joint_torque", text="Torque (N·m)")
    column.prop(state, "joint_broken")


def _paragraph(layout: Any, context: Any, text: str, icon: str) -> None:
    width = max(int((context.region.width / context.preferences.system.ui_scale - 85) / LETTER_WIDTH), 12)
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, width)):
        column.label(text=line, icon="BLANK1" if number else icon)


class PreviewPanel:
    bl_label = "Preview"
    layout: Any

    def draw(self, context: Any) -> None:
        layout, session = self.layout, preview.current(context.scene)
        layout.use_property_split, layout.use_property_decorate = True, False
        self._draw_transport(context)
        if session and session.error:
            box = layout.box()
            box.alert = True
            _paragraph(box, context, f"The preview has stopped. {session.error}", "ERROR")
        elif session:
            self._draw_progress(context, session)
        if context.space_data.type == "VIEW_3D":
            self._draw_grab(context)
        column = layout.column(align=True)
        column.operator("physics_assets.bake", icon="KEYFRAME_HLT")
        row = column.row(align=True)
        row.operator("physics_assets.apply_pose", icon="CHECKMARK").selected_only = False
        row.operator("physics_assets.apply_pose", text="", icon="RESTRICT_SELECT_OFF").selected_only = True
        layout.prop(context.scene.physics_assets.preview, "cache_size")
        if session and len(session.report):
            self._draw_notes(context, list(session.report))

    def _draw_transport(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.scale_y = 1.4
        if not preview.is_running(context.scene):
            row.operator("physics_assets.preview_start", icon="PHYSICS")
            return
        row.operator("physics_assets.preview_stop", text="Stop", icon="SNAP_FACE", depress=True)
        buttons = row.row(align=True)
        buttons.scale_x = 1.5
        buttons.operator("screen.frame_jump", text="", icon="REW").end = False
        icon = "PAUSE" if context.screen.is_animation_playing else "PLAY"
        buttons.operator("screen.animation_play", text="", icon=icon)

    def _draw_progress(self, context: Any, session: Any) -> None:
        if cooking := session.cooking:
            text = f"Cooking {cooking.name} ({min(cooking.done + 1, cooking.total)} of {cooking.total})"
            self.layout.progress(factor=cooking.done / cooking.total, text=text)
        elif session.playback:
            scene, history = context.scene, session.playback.history
            if session.is_behind:
                share = history.tick / max(scene.frame_current - scene.frame_start, 1)
                self.layout.progress(factor=share, text=f"Simulating frame {scene.frame_start + history.tick}")
            else:
                seconds, megabytes = history.tick / frames_per_second(scene), math.ceil(history.nbytes / (1 << 20))
                self.layout.label(text=f"{seconds:.2f} s, {megabytes} MB cached", icon="TIME")

    def _draw_grab(self, context: Any) -> None:
        tool = context.workspace.tools.from_space_view3d_mode("OBJECT")
        is_on = tool is not None and tool.idname == GrabTool.bl_idname
        row = self.layout.row()
        row.enabled = context.mode == "OBJECT"
        button = row.operator("wm.tool_set_by_id", text=GrabTool.bl_label, icon="VIEW_PAN", depress=is_on)
        button.name = "builtin.select_box" if is_on else GrabTool.bl_idname

    def _draw_notes(self, context: Any, entries: list[Any]) -> None:
        header, body = self.layout.panel("physics_assets_preview_notes", default_closed=True)
        header.label(text=f"Notes ({len(entries)})", icon="INFO")
        if body:
            for entry in entries[:MOST_NOTES]:
                _paragraph(body, context, f"{entry.subject}: {entry.message}", "DOT")
            if len(entries) > MOST_NOTES:
                body.label(text=f"and {len(entries) - MOST_NOTES} more in the Info editor", icon="BLANK1")


class PHYSICS_ASSETS_PT_preview(PreviewPanel, bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Physics"
    bl_order = 10

    def draw(self, context: Any) -> None:
        super().draw(context)
        obj = context.object
        if obj is None or not preview.is_running(context.scene):
            return
        for part, draw_state in (("body", draw_body_state), ("joint", draw_joint_state)):
            if has_part(obj, part):
                header, body = self.layout.panel(f"physics_assets_live_{part}", default_closed=True)
                header.label(text=f"State of {obj.name}")
                if body:
                    draw_state(body, obj)


class PHYSICS_ASSETS_PT_scene_preview(PreviewPanel, bpy.types.Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"
    bl_label = "Physics Preview"


CLASSES = (PHYSICS_ASSETS_PT_preview, PHYSICS_ASSETS_PT_scene_preview)
