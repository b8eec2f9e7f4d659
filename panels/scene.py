"""The scene's physics and the last report, in the Scene tab; a collision group, in the Collection tab."""

from bpy.types import UILayout

from ..addon import exchange
from ..addon.blender_types import Context, Panel
from ..addon.properties.access import physics_of
from ..addon.properties.format_version import newer_warning
from ..model.report import Report
from .fields import draw_section, draw_settings
from .material import draw_material
from .reports import draw_entries
from .sections import draw_list, labelled_row, section, split_layout
from .text import draw_hint, draw_text

MAX_REPORT_ROWS = 50


class PHYSICS_ASSETS_PT_scene(Panel):
    bl_label = "Physics Assets"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"

    def draw(self, context: Context) -> None:
        layout, scene = split_layout(self.layout), context.scene
        physics = physics_of(scene)
        if warning := newer_warning(scene):
            draw_text(layout, f"This scene was {warning}.", "ERROR")
        labelled_row(layout, "Gravity").prop(scene, "use_gravity", text="")
        column = labelled_row(layout, *"XYZ").column(align=True)
        column.active = scene.use_gravity
        for index in range(3):
            column.prop(scene, "gravity", index=index, text="")
        draw_settings(layout, physics, "steps_per_second")
        if body := section(layout, "default_material", "Default Material"):
            draw_material(body, physics.default_material, "default", with_density=False)
        draw_section(
            layout, "scene_solver", "Solver", physics, "solver", "bounce_threshold", "ccd", "invert_group_filter"
        )
        draw_section(layout, "gpu", "GPU", physics, "gpu_dynamics", "gpu_max_contacts", "gpu_max_patches")
        if (last := exchange.last_report()) and (body := section(layout, "report", "Last Report", closed=False)):
            _draw_report(body, *last)


def _draw_report(layout: UILayout, title: str, report: Report) -> None:
    entries = list(report)
    draw_text(layout, title if entries else f"{title}: nothing was dropped or approximated", "INFO")
    draw_entries(layout, entries, MAX_REPORT_ROWS)


class PHYSICS_ASSETS_PT_group(Panel):
    bl_label = "Collision Group"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "collection"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.collection != context.scene.collection

    def draw_header(self, context: Context) -> None:
        self.layout.prop(physics_of(context.collection), "enabled", text="")

    def draw(self, context: Context) -> None:
        layout, group = split_layout(self.layout), physics_of(context.collection)
        if not group.enabled:
            draw_hint(layout, "Lets the objects in this collection pass through those of other groups")
            return
        inverted = (group.invert and not group.keep_flags) != physics_of(context.scene).invert_group_filter
        layout.label(text="Collides only with:" if inverted else "Passes through:")
        draw_list(layout, group.filtered, "group", "GROUP_FILTERED", "Add Group")
        if body := section(layout, "group_members", "Members"):
            draw_settings(body, group, "include_children")
            body.label(text="Except:")
            draw_list(body, group.excludes, "object", "GROUP_EXCLUDES", "Add Object")
        draw_section(layout, "group_flags", "Invert & Merge", group, "invert", "merge_name", "keep_flags")


CLASSES = (PHYSICS_ASSETS_PT_scene, PHYSICS_ASSETS_PT_group)
