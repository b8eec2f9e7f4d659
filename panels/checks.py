"""The sidebar's list of mistakes, rule by rule."""

from typing import TYPE_CHECKING

from bpy.types import UILayout

from ..addon.blender_types import Context, Icon, Panel
from ..addon.checking.results import last_results
from ..model.folding import MANY, listed, times
from .sections import section
from .text import draw_hint, draw_text, sentence

if TYPE_CHECKING:
    from ..model.checks import Finding

TRIAL_SECONDS = 5
MOST_ROWS = 20
"""The most findings that are listed for one rule."""
ICONS: dict[str, Icon] = {"error": "CANCEL", "warning": "ERROR"}


class PHYSICS_ASSETS_PT_check(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Physics"
    bl_label = "Check"
    bl_order = 20

    def draw(self, context: Context) -> None:
        row = self.layout.row(align=True)
        row.operator("physics_assets.check", text="Check", icon="VIEWZOOM")
        row.operator("physics_assets.check", text="Test Run", icon="PLAY").seconds = TRIAL_SECONDS
        if (last := last_results().get(context.scene.session_uid)) is None:
            return
        if last.is_stale:
            self.layout.label(text="Edited since this check", icon="FILE_REFRESH")
        elif not last.findings:
            self.layout.label(
                text="No mistakes in the test run" if last.seconds else "No mistakes found", icon="CHECKMARK"
            )
        by_code: dict[str, list[Finding]] = {}
        for finding in last.findings:
            by_code.setdefault(finding.code, []).append(finding)
        for findings in by_code.values():
            _draw_rule(self.layout.box(), findings)


def _draw_rule(box: UILayout, findings: "list[Finding]") -> None:
    from ..model.checks.findings import folded

    first, rows = findings[0], folded(findings)
    draw_text(box, first.title + f" ({len(findings)})" * (len(findings) > 1), ICONS[first.level])
    if first.consequence:
        draw_text(box, sentence(first.consequence))
    if len(findings) >= MANY:
        if len(rows) == 1:
            subjects = listed([each.subject for each in findings])
            draw_hint(box, f"{subjects}: {first.problem}{times([each.problem for each in findings])}.")
        _draw_row(box, f"All {len(findings)}", findings, "", "")
        if (each_one := section(box, f"findings_{first.code}", "Each One", closed=len(rows) == 1)) is None:
            return
        box = each_one
    for finding in findings[:MOST_ROWS]:
        _draw_row(box, finding.subject, [finding], finding.subject, sentence(finding.problem))
    if len(findings) > MOST_ROWS:
        draw_hint(box, f"And {len(findings) - MOST_ROWS} more")


def _draw_row(layout: UILayout, label: str, findings: "list[Finding]", subject: str, problem: str) -> None:
    """A button that selects, what is wrong, and a button that fixes it."""
    from ..addon.checking.fixes import FIXES

    column = layout.column(align=not problem)
    buttons = [
        column.operator("physics_assets.select_finding", text=label, icon="RESTRICT_SELECT_OFF", translate=False)
    ]
    if problem:
        draw_text(column, problem)
    if fix := next((each.fix for each in findings if each.fix), ""):
        buttons.append(column.operator("physics_assets.fix_finding", text=FIXES[fix].label, icon="TOOL_SETTINGS"))
    for button in buttons:
        button.code, button.subject = findings[0].code, subject


CLASSES = (PHYSICS_ASSETS_PT_check,)
