"""Comparing the preview with another engine, matching PhysX to it, and testing the Python that PhysX runs in."""

from dataclasses import dataclass

from bpy.props import EnumProperty, FloatProperty, IntProperty

from ..addon import exchange, preview
from ..addon.blender_types import Context, Operator, OperatorResult
from ..addon.preview.comparisons import last_comparisons
from ..addon.preview.tools.jobs import Job
from ..addon.properties.access import physics_of
from ..addon.properties.preferences import physx_python
from ..addon.runtime import state
from ..addon.scene.timeline import frames_per_second
from ..model.report import AssetError, Report
from ..model.settings.scene import ENGINES
from .preview import LongJob


def _seconds() -> object:
    return FloatProperty(
        name="Time", description="How long to simulate", default=2, min=0, max=600, unit="TIME_ABSOLUTE"
    )


class Comparing(LongJob):
    def conclude(self, context: Context, count: int, report: Report) -> None:
        comparison = last_comparisons()[context.scene.session_uid].comparison
        exchange.remember_report(self.bl_label, report)
        self.report({"WARNING" if comparison.faults else "INFO"}, comparison.verdict())


class PHYSICS_ASSETS_OT_compare(Comparing, Operator):
    """Run the scene in our stepper and its export in a real engine, and list where they differ"""

    bl_idname = "physics_assets.compare"
    bl_label = "Compare"
    bl_options = set()

    engine: EnumProperty(
        name="Engine",
        description="The engine to compare with",
        items=[(key, *texts) for key, texts in ENGINES.items() if key != "NUMPY"],
    )
    seconds: _seconds()

    def job(self, context: Context, report: Report) -> Job:
        from ..addon.preview.tools.comparing import compare

        return compare(context, self.engine, self.seconds, report)


class PHYSICS_ASSETS_OT_match(Comparing, Operator):
    """Find the least iterations and step rate with which PhysX agrees with the preview, and set them"""

    bl_idname = "physics_assets.match"
    bl_label = "Match"
    bl_options = {"UNDO"}

    seconds: _seconds()

    def job(self, context: Context, report: Report) -> Job:
        from ..addon.preview.tools.comparing import match

        return match(context, self.seconds, report)

    def conclude(self, context: Context, count: int, report: Report) -> None:
        super().conclude(context, count, report)
        for entry in report:
            self.report({"WARNING" if entry.kind == "warning" else "INFO"}, f"Match: {entry.message}")


class PHYSICS_ASSETS_OT_show_difference(Operator):
    """Select it, and show the preview on the frame where it differs most"""

    bl_idname = "physics_assets.show_difference"
    bl_label = "Show Difference"
    bl_options = {"INTERNAL"}

    index: IntProperty(name="Index", description="Its place in the list", min=0)

    def execute(self, context: Context) -> OperatorResult:
        scene = context.scene
        last = last_comparisons().get(scene.session_uid)
        if last is None or self.index >= len(last.comparison.differences):
            return {"CANCELLED"}
        difference = last.comparison.differences[self.index]
        if (obj := context.view_layer.objects.get(difference.name)) and context.mode == "OBJECT":
            for each in context.view_layer.objects:
                each.select_set(each == obj)
            context.view_layer.objects.active = obj
        try:
            session = preview.current(scene) if preview.is_running(scene) else preview.start(context, wait=False)
        except AssetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        assert session is not None
        physics_of(scene).overlays.show_ghosts = True
        session.go_to(scene.frame_start + int(difference.worst_time * frames_per_second(scene)))
        return {"FINISHED"}


@dataclass
class PhysxTest:
    """The last one, for the preferences to show."""

    outcome: str = ""
    has_passed: bool = False


class PHYSICS_ASSETS_OT_test_physx(Operator):
    """Start PhysX in this Python, and say whether it runs"""

    bl_idname = "physics_assets.test_physx"
    bl_label = "Test"

    def execute(self, context: Context) -> OperatorResult:
        from ..addon.preview.runs import physx_version

        test = state(PhysxTest)
        try:
            test.outcome, test.has_passed = f"PhysX runs: ovphysx {physx_version()}", True
        except AssetError as error:
            test.outcome, test.has_passed = str(error), False
        self.report({"INFO" if test.has_passed else "ERROR"}, test.outcome)
        return {"FINISHED" if test.has_passed else "CANCELLED"}


class PHYSICS_ASSETS_OT_copy_install_command(Operator):
    """Copy the command that installs PhysX"""

    bl_idname = "physics_assets.copy_install_command"
    bl_label = "Copy"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> OperatorResult:
        from ..addon.preview.runs import install_command

        context.window_manager.clipboard = install_command(physx_python())
        return {"FINISHED"}


CLASSES = (
    PHYSICS_ASSETS_OT_copy_install_command,
    PHYSICS_ASSETS_OT_compare,
    PHYSICS_ASSETS_OT_match,
    PHYSICS_ASSETS_OT_show_difference,
    PHYSICS_ASSETS_OT_test_physx,
)
