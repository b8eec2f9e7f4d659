"""The sidebar's Robot panel, for the rig of the active object."""

import math
from typing import TYPE_CHECKING

from bpy.types import UILayout

from ..addon.blender_types import Context, Panel, PanelMixin
from ..addon.properties.access import physics_of
from ..addon.properties.robots import JointNames
from ..addon.robots import sliders
from ..addon.robots.shown import active_rig, chosen_index, results_of
from ..addon.runtime import state
from .sections import draw_readings, split_layout
from .text import UNIT_WIDTH, draw_hint, draw_text, panel_width, sentence, shortened, significant

if TYPE_CHECKING:
    from ..addon.robots.rig import Rig
    from ..model.analysis.response import StepResponse
    from ..model.checks.self_collisions import LinkPair

VALUE_WIDTH = 66
"""What a slider leaves for its number."""
MOST_PAIRS = 12
"""The most that are listed of each kind."""


class RobotPanel(PanelMixin):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Physics"


class PHYSICS_ASSETS_PT_robot(RobotPanel, Panel):
    bl_label = "Robot"
    bl_order = 22

    def draw(self, context: Context) -> None:
        if active_rig(context) is None:
            draw_hint(self.layout, "Select a part of a jointed rig.")


class RigPanel(RobotPanel):
    bl_parent_id = "PHYSICS_ASSETS_PT_robot"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_rig(context) is not None

    def draw(self, context: Context) -> None:
        if rig := active_rig(context):
            self.draw_rig(context, rig)

    def draw_rig(self, context: Context, rig: "Rig") -> None:
        raise NotImplementedError


class PHYSICS_ASSETS_PT_robot_joints(RigPanel, Panel):
    bl_label = "Joints"

    def draw_rig(self, context: Context, rig: "Rig") -> None:
        from ..addon.robots.posing import pose_note, why_not_aimed

        layout, dofs = self.layout, rig.robot.dofs
        row = layout.row(align=True)
        row.operator("physics_assets.set_home_pose")
        row.operator("physics_assets.go_home", text="", icon="HOME")
        column, labels = layout.column(align=True), _labels([dof.name for dof in dofs], panel_width() - VALUE_WIDTH)
        for index, label in enumerate(labels):
            row = column.row(align=True)
            row.enabled = not (why_not_aimed(rig, index) if rig.playback else index in rig.robot.followers)
            if name := sliders.property_of(rig, index):
                row.prop(context.scene, name, text=label, slider=True, translate=False)
            else:
                row.label(text=label, translate=False)
        # Below the sliders, so that they stay under the mouse when a note appears.
        if error := results_of(context.scene).error:
            draw_text(layout, f"{error}.", "ERROR")
        if note := pose_note(rig):
            draw_hint(layout, sentence(note))


def _labels(names: list[str], width: float) -> list[str]:
    """Words that all the names start or end with, such as `panda_` and `_joint`, tell none of them apart."""
    if len(names) > 1 and any(shortened(name, width) != name for name in names):
        words = [name.split("_") for name in names]
        for end in (-1, 0):
            while all(len(each) > 1 and each[end] == words[0][end] for each in words):
                for each in words:
                    del each[end]
        names = ["_".join(each) for each in words]
    return [shortened(name, width) for name in names]


class PHYSICS_ASSETS_PT_robot_gains(RigPanel, Panel):
    bl_label = "Gains"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_rig(self, context: Context, rig: "Rig") -> None:
        column, options = self.layout.column(align=True), physics_of(context.scene).robot
        column.prop(options, "frequency")
        column.prop(options, "damping_ratio")
        self.layout.operator("physics_assets.tune_rig", icon="DRIVER")


class PHYSICS_ASSETS_PT_robot_response(RigPanel, Panel):
    bl_label = "Response"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_rig(self, context: Context, rig: "Rig") -> None:
        layout, options, results = self.layout, physics_of(context.scene).robot, results_of(context.scene)
        dof = rig.robot.dofs[chosen_index(context, rig)]
        state(JointNames)[:] = [each.name for each in rig.robot.dofs]
        layout.prop(options, "joint", text="", icon="RIGID_BODY_CONSTRAINT", placeholder=dof.name)
        column = layout.column(align=True)
        column.prop(options, "step_angle" if dof.is_angle else "step_length")
        column.prop(options, "step_seconds")
        layout.operator("physics_assets.step_test", icon="IPO_ELASTIC")
        row = layout.row(align=True)
        row.prop(options, "show_plot", toggle=True)
        row.operator("physics_assets.export_trace")
        if results.step and any(each.name == results.step.trace.name for each in rig.robot.dofs):
            if results.step_is_stale:
                layout.label(text="Edited since this test", icon="FILE_REFRESH")
            _draw_step(split_layout(layout.column()), results.step)
        elif options.show_plot and not rig.playback:
            draw_hint(layout, "Run a step test, or play the preview.")


def _draw_step(layout: UILayout, step: "StepResponse") -> None:
    def seconds(value: float | None) -> str:
        return "Never" if value is None else f"{value:.3f} s"

    def distance(value: float) -> str:
        return f"{math.degrees(value):.2f}°" if step.trace.is_angle else f"{1000 * value:.2f} mm"

    draw_text(layout, f"{step.trace.name}, by {distance(step.step)}")
    readings = {
        "Rise Time": seconds(step.rise_time),
        "Overshoot": "None" if step.overshoot is None else f"{step.overshoot:.1%}",
        "Settling Time": seconds(step.settling_time),
        "Final Error": distance(abs(step.error)),
        "Peak Effort": f"{significant(step.peak_effort)} {step.trace.effort_unit}",
    }
    draw_readings(layout, readings)
    for remark in step.remarks:
        draw_text(layout, sentence(remark), "ERROR")


class PHYSICS_ASSETS_PT_robot_collisions(RigPanel, Panel):
    bl_label = "Self-Collisions"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_rig(self, context: Context, rig: "Rig") -> None:
        layout, found = self.layout, results_of(context.scene).collisions
        layout.prop(physics_of(context.scene).robot, "samples")
        layout.operator("physics_assets.find_self_collisions", icon="VIEWZOOM")
        if found is None or found.rig != rig.name:
            return
        if not found.pairs:
            draw_text(layout, f"No unfiltered links touch in {found.poses} poses.", "CHECKMARK")
        if always := found.always:
            box = _draw_pairs(layout, "Always Touch", always)
            box.operator("physics_assets.filter_self_collisions", text=f"Filter All {len(always)}", icon="FILTER")
        if sometimes := found.pairs[len(always) :]:
            _draw_pairs(layout, "Sometimes Touch", sometimes)
        if found.are_off:
            draw_hint(layout, "The articulation has Self Collisions off, so its links pass through each other.")


def _draw_pairs(layout: UILayout, title: str, pairs: "list[LinkPair]") -> UILayout:
    box, width = layout.box(), panel_width() - 2 * UNIT_WIDTH
    box.label(text=f"{title} ({len(pairs)})")
    for pair in pairs[:MOST_PAIRS]:
        column = box.column(align=True)
        for name in pair[:2]:
            line = column.row()
            line.scale_y = 0.8
            line.label(text=shortened(name, width + UNIT_WIDTH), translate=False)
        row = column.row(align=True)
        share = f"{min(max(pair.share, 0.01), 0.99 if pair.share < 1 else 1):.0%}" + ", at the start" * pair.at_start
        for button in (
            row.operator("physics_assets.show_self_collision", text=share, icon="HIDE_OFF"),
            row.operator("physics_assets.filter_self_collisions", text="", icon="FILTER"),
        ):
            button.first, button.second = pair.first, pair.second
    if len(pairs) > MOST_PAIRS:
        draw_hint(box, f"{len(pairs) - MOST_PAIRS} more are listed in the Info editor")
    return box


CLASSES = (
    PHYSICS_ASSETS_PT_robot,
    PHYSICS_ASSETS_PT_robot_joints,
    PHYSICS_ASSETS_PT_robot_gains,
    PHYSICS_ASSETS_PT_robot_response,
    PHYSICS_ASSETS_PT_robot_collisions,
)
