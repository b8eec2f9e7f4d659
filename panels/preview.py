"""The preview's controls, and the live state of a body or a joint."""

import math
from collections.abc import Iterable
from typing import Any

import bpy

from ..addon import preview
from ..addon.placement import unit_scale
from ..addon.scene_reader.scope import has_part
from ..addon.timeline import frames_per_second
from ..operators.grab import is_tool_active
from .fields import draw_reading, draw_text, section, split_layout

MOST_NOTES = 8


def _numbers(values: Iterable[float], factor: float = 1) -> str:
    """With fewer decimals as they grow, so that three fit into a narrow editor."""
    scaled = [each * factor for each in values]
    decimals = 3 - sum(max(map(abs, scaled)) >= limit for limit in (1, 10, 100))
    return "  ".join(f"{round(each, decimals) + 0.0:.{decimals}f}" for each in scaled)


def _draw_rows(layout: Any, rows: list[tuple[str, str]]) -> None:
    if not preview.is_running(bpy.context.scene):
        layout.label(text="Shown while the preview runs", icon="INFO")
        return
    column = layout.column(align=True)
    for label, text in rows:
        draw_reading(column, label, text)


def draw_body_state(layout: Any, obj: Any) -> None:
    state, metres, degrees = obj.physics_assets.state, unit_scale(bpy.context.scene), math.degrees(1)
    rows = [
        ("Position", f"{_numbers(state.position, metres)} m"),
        ("Rotation", f"{_numbers(state.rotation, degrees)} °"),
        ("Velocity", f"{_numbers(state.linear_velocity, metres)} m/s"),
        ("Spin", f"{_numbers(state.angular_velocity, degrees)} °/s"),
        ("Drag Offset", f"{_numbers(state.drag_offset, metres)} m"),
    ]
    if obj.physics_assets.body.kind == "DYNAMIC":
        rows.append(("Status", "Asleep" if state.asleep else "Awake"))
    _draw_rows(layout, rows)


def draw_joint_state(layout: Any, obj: Any) -> None:
    state, metres, degrees = obj.physics_assets.state, unit_scale(bpy.context.scene), math.degrees(1)
    kind, rows = obj.physics_assets.joint.kind, []
    if kind in ("REVOLUTE", "PRISMATIC", "DISTANCE"):
        factor, unit = (degrees, "°") if kind == "REVOLUTE" else (metres, "m")
        rows.append(("Position", f"{_numbers([state.joint_position], factor)} {unit}"))
        rows.append(("Speed", f"{_numbers([state.joint_velocity], factor)} {unit}/s"))
    if kind == "D6":
        rows.append(("Offset", f"{_numbers(state.joint_offset, metres)} m"))
    if kind in ("D6", "SPHERICAL"):
        rows.append(("Angles", f"{_numbers(state.joint_angles, degrees)} °"))
    rows += [("Force", f"{_numbers(state.joint_force)} N"), ("Torque", f"{_numbers(state.joint_torque)} N·m")]
    _draw_rows(layout, [*rows, ("Status", "Broken" if state.joint_broken else "Whole")])


class PreviewPanel:
    bl_label = "Preview"
    layout: Any

    def draw(self, context: Any) -> None:
        layout, session = split_layout(self.layout), preview.current(context.scene)
        self._draw_transport(context)
        if session and session.error:
            box = layout.box()
            box.alert = True
            draw_text(box, f"The preview has stopped. {session.error}", "ERROR")
        elif session:
            self._draw_progress(context, session)
        if context.space_data.type == "VIEW_3D":
            layout.operator("physics_assets.toggle_grab_tool", icon="VIEW_PAN", depress=is_tool_active(context))
        column = layout.column(align=True)
        column.operator("physics_assets.bake", icon="KEYFRAME_HLT")
        row = column.row(align=True)
        row.operator("physics_assets.apply_pose", icon="CHECKMARK").selected_only = False
        row.operator("physics_assets.apply_pose", text="", icon="RESTRICT_SELECT_OFF").selected_only = True
        layout.prop(context.scene.physics_assets.preview, "cache_size")
        if session and len(session.report):
            self._draw_notes(list(session.report))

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

    def _draw_notes(self, entries: list[Any]) -> None:
        if body := section(self.layout, "preview_notes", f"Notes ({len(entries)})"):
            for entry in entries[:MOST_NOTES]:
                draw_text(body, f"{entry.subject}: {entry.message}", "INFO")
            if len(entries) > MOST_NOTES:
                body.label(text=f"and {len(entries) - MOST_NOTES} more", icon="BLANK1")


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
            if has_part(obj, part) and (body := section(self.layout, f"live_{part}", f"State of {obj.name}")):
                draw_state(body, obj)


class PHYSICS_ASSETS_PT_scene_preview(PreviewPanel, bpy.types.Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"
    bl_label = "Physics Preview"


CLASSES = (PHYSICS_ASSETS_PT_preview, PHYSICS_ASSETS_PT_scene_preview)
