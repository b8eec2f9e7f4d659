"""The sidebar's comparison with another engine."""

from typing import TYPE_CHECKING

from bpy.types import UILayout

from ..addon.blender_types import Context, Panel
from ..addon.preview.comparisons import last_comparisons
from ..addon.properties.access import physics_of
from ..model.settings.scene import ENGINES
from .text import draw_hint, draw_text, sentence

if TYPE_CHECKING:
    from ..addon.preview.comparisons import Difference

MOST_ROWS = 6


class PHYSICS_ASSETS_PT_compare(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Physics"
    bl_label = "Compare"
    bl_order = 25
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, stored = self.layout, physics_of(context.scene)
        row = layout.row(align=True)
        for engine in (each for each in ENGINES if each != "NUMPY"):
            button = row.operator("physics_assets.compare", text=ENGINES[engine][0], icon="GHOST_ENABLED")
            button.engine, button.seconds = engine, stored.preview.compare_time
        layout.prop(stored.preview, "compare_time")
        if (last := last_comparisons().get(context.scene.session_uid)) is None:
            return
        comparison = last.comparison
        if last.is_stale:
            layout.label(text="Edited since this comparison", icon="FILE_REFRESH")
        draw_text(layout, comparison.verdict(), "ERROR" if comparison.faults else "CHECKMARK")
        row = layout.row()
        row.prop(stored.overlays, "show_ghosts")
        if comparison.faults and last.engine == "PHYSX":
            row.operator("physics_assets.match", icon="TOOL_SETTINGS").seconds = comparison.seconds
        said = ""
        for index, difference in enumerate(comparison.faults[:MOST_ROWS]):
            _draw_difference(layout, index, difference, with_cause=difference.explanation != said)
            said = difference.explanation
        if len(comparison.faults) > MOST_ROWS:
            draw_hint(layout, f"{len(comparison.faults) - MOST_ROWS} more differ by less")


def _draw_difference(layout: UILayout, index: int, difference: "Difference", *, with_cause: bool) -> None:
    column = layout.box().column(align=True)
    button = column.operator(
        "physics_assets.show_difference", text=difference.name, icon="RESTRICT_SELECT_OFF", translate=False
    )
    button.index = index
    draw_text(column, sentence(f"{difference.size}, from {difference.time:.2f} s"))
    draw_hint(
        column, f"{difference.explanation[:1].upper()}{difference.explanation[1:]}." if with_cause else "As above."
    )


CLASSES = (PHYSICS_ASSETS_PT_compare,)
