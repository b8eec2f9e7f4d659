"""The Robot panel's buttons."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Event, Object, OperatorProperties

from ..addon import exchange
from ..addon.blender_types import Context, Operator, OperatorMixin, OperatorResult, WindowContext
from ..addon.preview.tools.jobs import Job
from ..addon.properties.access import physics_of
from ..addon.robots.shown import chosen_index, plotted_trace, results_of
from ..addon.runtime import redraw
from ..model.report import AssetError, Report
from .editing import UNSAVED, Edit, counted, select_only, tell
from .preview import LongJob


def _active(context: Context) -> Object:
    if (obj := context.view_layer.objects.active) is None:
        raise AssetError("select a part of the rig first")
    return obj


class RigEdit(Edit):
    """Unlike other edits, these decide for themselves what a running preview means to them."""

    bl_options = {"UNDO"}

    def execute(self, context: Context) -> OperatorResult:
        return self.run(context)


class PHYSICS_ASSETS_OT_set_home_pose(RigEdit, Operator):
    """Store the sliders' values as the pose in which the rig starts and is exported, and aim its drives there"""

    bl_idname = "physics_assets.set_home_pose"
    bl_label = "Set Home Pose"

    def edit(self, context: Context) -> str:
        from ..addon.robots.posing import set_home

        joints = {dof.joint for dof in set_home(context, _active(context)).robot.dofs}
        return f"Set the home of {counted(len(joints), 'joint')}"


class PHYSICS_ASSETS_OT_go_home(RigEdit, Operator):
    """Put the rig in its home pose, or with none set as it first was. In a preview, aim its drives there"""

    bl_idname = "physics_assets.go_home"
    bl_label = "Go Home"

    def edit(self, context: Context) -> None:
        from ..addon.robots.posing import go_home

        go_home(context, _active(context))


class PHYSICS_ASSETS_OT_tune_rig(RigEdit, Operator):
    """Give each joint a drive of this frequency and damping ratio, for the inertia that it moves. Followers get none"""

    bl_idname = "physics_assets.tune_rig"
    bl_label = "Set All Gains"

    def edit(self, context: Context) -> str:
        from ..addon.robots.gains import tune_rig

        options, report = physics_of(context.scene).robot, Report()
        tuned = tune_rig(context, _active(context), options.frequency, options.damping_ratio, report)
        exchange.remember_report(self.bl_label, report)
        tell(self, report)
        return f"Set the gains of {counted(len(tuned), 'drive')}"


class RigJob(LongJob):
    """It changes nothing in the scene, so there is nothing to undo."""

    bl_options = set()
    _summary = ""

    def summary(self, count: int) -> str:
        redraw()
        return self._summary


class PHYSICS_ASSETS_OT_step_test(RigJob, Operator):
    """Simulate a sudden move of this joint's target, and measure its rise time, overshoot and settling time"""

    bl_idname = "physics_assets.step_test"
    bl_label = "Step Test"

    def job(self, context: Context, report: Report) -> Job:
        from ..addon.robots.rig import current_rig
        from ..addon.robots.traces import step_test

        options, obj = physics_of(context.scene).robot, _active(context)
        rig = current_rig(context, obj)
        dof = rig.robot.dofs[chosen_index(context, rig)]
        step = options.step_angle if dof.is_angle else options.step_length * rig.scale
        response = yield from step_test(context, obj, dof.name, step, options.step_seconds, report)
        results = results_of(context.scene)
        results.step, results.step_is_stale, results.plots_step, options.show_plot = response, False, True, True
        for remark in response.remarks:
            report.warn(dof.name, "step test", remark)
        self._summary = f"Tested {dof.name}"
        return 0


class PHYSICS_ASSETS_OT_export_trace(Operator):
    """Write the plot's data as a CSV file, in SI units: the last step test, or the preview up to this frame"""

    bl_idname = "physics_assets.export_trace"
    bl_label = "Export CSV"

    filepath: StringProperty(name="File Path", description="The file to write", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: WindowContext, event: Event) -> OperatorResult:
        self.filepath = self.filepath or "joint.csv"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> OperatorResult:
        from ..addon.robots.traces import write_csv

        try:
            if (plotted := plotted_trace(context)) is None:
                raise AssetError("there is nothing to export: run a step test, or play the preview")
            path = Path(bpy.path.ensure_ext(bpy.path.abspath(self.filepath), ".csv"))
            write_csv(path, plotted[0])
        except AssetError as error:
            self.report({"ERROR"}, exchange.readable(str(error)))
            return {"CANCELLED"}
        self.report({"INFO"}, exchange.readable(f"Wrote {counted(len(plotted[0].time), 'row')} to {path.name}"))
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_find_self_collisions(RigJob, Operator):
    """Try random poses within the joints' limits, and list the links that always or sometimes touch each other"""

    bl_idname = "physics_assets.find_self_collisions"
    bl_label = "Find Self-Collisions"

    def job(self, context: Context, report: Report) -> Job:
        from ..addon.robots.self_collisions import find_in_rig

        found = yield from find_in_rig(context, _active(context), physics_of(context.scene).robot.samples, report)
        results_of(context.scene).collisions = found
        for pair in found.pairs:
            self.report({"INFO"}, f"{pair.first} and {pair.second} touch in {pair.share:.1%} of the poses")
        self._summary = (
            f"Pairs that always touch: {len(found.always)}. Sometimes: {len(found.pairs) - len(found.always)}"
        )
        return 0


class PairOperator(OperatorMixin):
    first: StringProperty(name="First", description="The name of one link", options={*UNSAVED, "HIDDEN"})
    second: StringProperty(name="Second", description="The name of the other link", options={*UNSAVED, "HIDDEN"})


class PHYSICS_ASSETS_OT_filter_self_collisions(PairOperator, Edit, Operator):
    """Let the links that touch in every pose pass through each other"""

    bl_idname = "physics_assets.filter_self_collisions"
    bl_label = "Filter Self-Collisions"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Let {properties.first} pass through {properties.second}" if properties.first else cls.__doc__ or ""

    def edit(self, context: Context) -> str:
        from ..addon.robots.self_collisions import filter_named

        if (found := results_of(context.scene).collisions) is None:
            raise AssetError("find the self-collisions first")
        pairs = [(self.first, self.second)] if self.first else [(each.first, each.second) for each in found.always]
        filter_named(context, pairs)
        found.pairs = [each for each in found.pairs if (each.first, each.second) not in pairs]
        return f"Filtered {counted(len(pairs), 'pair')}"


class PHYSICS_ASSETS_OT_show_self_collision(PairOperator, RigEdit, Operator):
    """Select these two links, and pose the rig so that they touch. Go Home takes it back"""

    bl_idname = "physics_assets.show_self_collision"
    bl_label = "Show Self-Collision"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"{properties.first} and {properties.second}.\n{cls.__doc__}"

    def edit(self, context: Context) -> None:
        from ..addon.robots.self_collisions import show_pair

        found = results_of(context.scene).collisions
        pair = next((each for each in (found.pairs if found else ()) if each[:2] == (self.first, self.second)), None)
        if pair is None:
            raise AssetError("find the self-collisions first")
        select_only(context, show_pair(context, pair))


CLASSES = (
    PHYSICS_ASSETS_OT_set_home_pose,
    PHYSICS_ASSETS_OT_go_home,
    PHYSICS_ASSETS_OT_tune_rig,
    PHYSICS_ASSETS_OT_step_test,
    PHYSICS_ASSETS_OT_export_trace,
    PHYSICS_ASSETS_OT_find_self_collisions,
    PHYSICS_ASSETS_OT_filter_self_collisions,
    PHYSICS_ASSETS_OT_show_self_collision,
)
