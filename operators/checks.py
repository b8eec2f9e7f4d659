"""Running the checks, going to what they found, and fixing it."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatProperty, StringProperty
from bpy.types import OperatorProperties

from ..addon.blender_types import Context, Operator, OperatorResult
from ..addon.checking.results import Results, last_results
from ..model.report import AssetError
from .editing import UNSAVED, Edit, counted, select_only

if TYPE_CHECKING:
    from ..model.checks import Finding


def _check(context: Context, seconds: float) -> "list[Finding]":
    from ..addon.checking.scene_checks import check_scene

    findings = check_scene(context, simulate_seconds=seconds)
    last_results()[context.scene.session_uid] = Results(findings, seconds)
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
    return findings


def _matching(context: Context, code: str, subject: str) -> "list[Finding]":
    last = last_results().get(context.scene.session_uid)
    return [
        each for each in (last.findings if last else ()) if code in ("", each.code) and subject in ("", each.subject)
    ]


def _filter(name: str, description: str) -> object:
    return StringProperty(name=name, description=description, options={*UNSAVED, "HIDDEN"})


class PHYSICS_ASSETS_OT_check(Operator):
    """Look for mistakes in the scene's physics"""

    bl_idname = "physics_assets.check"
    bl_label = "Check Physics"

    seconds: FloatProperty(
        name="Simulate",
        description="Also simulate for this long",
        min=0,
        max=3600,
        soft_max=30,
        unit="TIME_ABSOLUTE",
        options=UNSAVED,
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        trial = f", then simulate {properties.seconds:g} s to see that joints hold and bodies settle"
        return f"{cls.__doc__}{trial if properties.seconds else ''}"

    def execute(self, context: Context) -> OperatorResult:
        levels = [each.level for each in _check(context, self.seconds)]
        counts = [counted(levels.count(level), level) for level in ("error", "warning") if level in levels]
        self.report({"WARNING" if counts else "INFO"}, f"{' and '.join(counts) or 'No mistakes'} found")
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_select_finding(Operator):
    """Select the objects of these findings"""

    bl_idname = "physics_assets.select_finding"
    bl_label = "Select"
    bl_options = {"UNDO", "INTERNAL"}

    code: _filter("Code", "Only findings of this rule")
    subject: _filter("Subject", "Only findings on this object")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Select {properties.subject}" if properties.subject else "Select every object with this mistake"

    def execute(self, context: Context) -> OperatorResult:
        from ..addon.checking.subjects import objects_of

        objects = [obj for each in _matching(context, self.code, self.subject) for obj in objects_of(each)]
        if not objects:
            self.report({"WARNING"}, f"{self.subject or self.code}: there is no object of it in this view layer")
            return {"CANCELLED"}
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, objects)
        # A hidden object cannot be selected, but its panels show while it is the active one.
        context.view_layer.objects.active = objects[-1]
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_fix_finding(Edit, Operator):
    """Apply the fix that the last check offered, and check again"""

    bl_idname = "physics_assets.fix_finding"
    bl_label = "Fix"
    bl_options = {"UNDO", "INTERNAL"}

    code: _filter("Code", "Only findings of this rule")
    subject: _filter("Subject", "Only findings on this object")

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode first")
        return context.mode == "OBJECT"

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        from ..addon.checking.fixes import FIXES

        fix = next((each.fix for each in _matching(context, properties.code, properties.subject) if each.fix), "")
        return f"{FIXES[fix].label}: fix {properties.subject or 'all of these'}, and check again" if fix else ""

    def edit(self, context: Context) -> str:
        from ..addon.checking.fixes import apply_fixes

        # The scene may have changed since the list was made.
        _check(context, 0)
        findings = [each for each in _matching(context, self.code, self.subject) if each.fix]
        if not findings:
            raise AssetError("there is nothing left to fix")
        failures = apply_fixes(findings)
        if len(failures) == len(findings):
            raise failures[0]
        for failure in failures:
            self.report({"WARNING"}, str(failure))
        _check(context, 0)
        return f"Fixed {counted(len(findings) - len(failures), 'mistake')}"


CLASSES = (PHYSICS_ASSETS_OT_check, PHYSICS_ASSETS_OT_select_finding, PHYSICS_ASSETS_OT_fix_finding)
