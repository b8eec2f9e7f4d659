"""The overlays' switches, in the viewport's Overlays popover and in the sidebar."""

from bpy.types import UILayout

from ..addon.blender_types import Panel, PanelMixin, ViewportContext
from ..addon.overlays.handlers import sheet_of
from ..addon.overlays.palette import BODY_INKS
from ..addon.properties.access import physics_of
from ..addon.properties.stored import OverlayOptions
from .sections import section
from .text import draw_text

GROUPS = {
    "Shapes": ("show_colliders", "show_normals", "show_sdf_slice"),
    "Bodies": ("show_mass_centers", "show_velocities", "show_contacts"),
    "Joints": ("show_joints", "show_limits", "show_drives"),
    "View": ("only_selected", "show_gizmos", "show_ghosts"),
}


class OverlayPanel(PanelMixin):
    bl_space_type = "VIEW_3D"

    def draw_header(self, context: ViewportContext) -> None:
        self.layout.active = context.space_data.overlay.show_overlays
        self.layout.prop(physics_of(context.scene).overlays, "show", text="")

    def body(self, context: ViewportContext) -> tuple[UILayout, OverlayOptions]:
        """The layout, greyed while nothing is drawn, and the switches."""
        layout, switches = self.layout, physics_of(context.scene).overlays
        layout.active = switches.show and context.space_data.overlay.show_overlays
        if problem := sheet_of(context).tracker.problem:
            draw_text(layout, problem, "ERROR")
        return layout, switches


class PHYSICS_ASSETS_PT_overlay_popover(OverlayPanel, Panel):
    bl_region_type = "HEADER"
    bl_parent_id = "VIEW3D_PT_overlay"
    bl_label = "Physics"

    def draw(self, context: ViewportContext) -> None:
        layout, switches = self.body(context)
        grid = layout.grid_flow(columns=2, even_columns=True, align=True)
        for names in GROUPS.values():
            for name in names:
                grid.prop(switches, name)


class PHYSICS_ASSETS_PT_overlays(OverlayPanel, Panel):
    bl_region_type = "UI"
    bl_category = "Physics"
    bl_label = "Overlays"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 90

    def draw(self, context: ViewportContext) -> None:
        layout, switches = self.body(context)
        for names in GROUPS.values():
            column = layout.column(align=True)
            for name in names:
                column.prop(switches, name)
                if name == "show_sdf_slice" and switches.show_sdf_slice:
                    column.row(align=True).prop(switches, "slice_axis", expand=True)
                    column.prop(switches, "slice_position")
        _section(
            layout, "Display", switches, ("opacity", "hidden_opacity", "joint_size", "normal_length", "velocity_time")
        )
        _section(layout, "Colors", switches, tuple(f"color_{ink}" for ink in BODY_INKS))


def _section(layout: UILayout, title: str, switches: OverlayOptions, names: tuple[str, ...]) -> None:
    if body := section(layout, f"overlay_{title.lower()}", title):
        column = body.column()
        for name in names:
            column.prop(switches, name)


CLASSES = (PHYSICS_ASSETS_PT_overlay_popover, PHYSICS_ASSETS_PT_overlays)
