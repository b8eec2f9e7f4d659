"""The preview's controls."""

import math
from typing import TYPE_CHECKING

from ..addon import preview
from ..addon.blender_types import Panel, PanelMixin, WindowContext
from ..addon.properties.access import physics_of
from ..addon.scene.timeline import frames_per_second
from ..operators.grab import is_tool_active
from .live_state import draw_live_state
from .reports import draw_entries
from .sections import section, split_layout
from .text import draw_hint, draw_text, sentence

if TYPE_CHECKING:
    from ..addon.preview.session import Session

MOST_NOTES = 8


class PreviewPanel(PanelMixin):
    bl_label = "Preview"

    def draw(self, context: WindowContext) -> None:
        layout, session = split_layout(self.layout), preview.current(context.scene)
        stored = physics_of(context.scene).preview
        self._draw_transport(context)
        if session and session.error:
            box = layout.box()
            box.alert = True
            draw_text(box, f"The preview has stopped. {session.error}", "ERROR")
        elif session:
            self._draw_progress(context, session)
        if context.space_data and context.space_data.type == "VIEW_3D":
            row = layout.row()
            row.enabled = stored.engine == "NUMPY" or is_tool_active(context)
            row.operator("physics_assets.toggle_grab_tool", icon="VIEW_PAN", depress=is_tool_active(context))
        column = layout.column(align=True)
        column.operator("physics_assets.bake", icon="KEYFRAME_HLT")
        row = column.row(align=True)
        row.operator("physics_assets.apply_pose", icon="CHECKMARK").selected_only = False
        row.operator("physics_assets.apply_pose", text="", icon="RESTRICT_SELECT_OFF").selected_only = True
        layout.prop(stored, "engine")
        if stored.engine == "NUMPY":
            layout.prop(stored, "quality")
        else:
            from ..addon.preview.runs import abilities_lacked

            draw_hint(layout, " ".join(map(sentence, abilities_lacked(stored.engine))))
        layout.prop(stored, "cache_size")
        if session and session.report and (body := section(layout, "preview_notes", f"Notes ({len(session.report)})")):
            draw_entries(body, list(session.report), MOST_NOTES)

    def _draw_transport(self, context: WindowContext) -> None:
        row = self.layout.row(align=True)
        row.scale_y = 1.4
        if not preview.is_running(context.scene):
            row.operator("physics_assets.preview_start", icon="PHYSICS")
            return
        row.operator("physics_assets.preview_stop", text="Stop", icon="SNAP_FACE", depress=True)
        buttons = row.row(align=True)
        buttons.scale_x = 1.5
        buttons.operator("screen.frame_jump", text="", icon="REW").end = False
        icon = "PAUSE" if context.screen and context.screen.is_animation_playing else "PLAY"
        buttons.operator("screen.animation_play", text="", icon=icon)

    def _draw_waiting(self, share: float, text: str) -> None:
        row = self.layout.row(align=True)
        row.progress(factor=share, text=text)
        row.operator("physics_assets.preview_cancel", text="", icon="X")

    def _draw_progress(self, context: WindowContext, session: "Session") -> None:
        if cooking := session.cooking:
            text = f"Cooking {cooking.name} ({min(cooking.done + 1, cooking.total)} of {cooking.total})"
            self._draw_waiting(cooking.done / max(cooking.total, 1), text)
        elif playback := session.playback:
            scene = context.scene
            if session.is_behind:
                share = playback.tick / max(scene.frame_current - scene.frame_start, 1)
                self._draw_waiting(share, f"Simulating frame {scene.frame_start + playback.tick}")
            else:
                seconds, megabytes = (
                    playback.tick / frames_per_second(scene),
                    math.ceil(playback.cache.nbytes / (1 << 20)),
                )
                self.layout.label(text=f"{seconds:.2f} s, {megabytes} MB cached", icon="TIME")


class PHYSICS_ASSETS_PT_preview(PreviewPanel, Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Physics"
    bl_order = 10

    def draw(self, context: WindowContext) -> None:
        super().draw(context)
        if context.object and preview.is_running(context.scene):
            for part in ("body", "joint"):
                draw_live_state(self.layout, context.scene, context.object, part, f"State of {context.object.name}")


class PHYSICS_ASSETS_PT_scene_preview(PreviewPanel, Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"
    bl_label = "Physics Preview"


CLASSES = (PHYSICS_ASSETS_PT_preview, PHYSICS_ASSETS_PT_scene_preview)
