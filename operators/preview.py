"""Starting and stopping the preview, Bake to Keyframes and Apply Pose."""

import time

import bpy
from bpy.props import BoolProperty, FloatProperty
from bpy.types import Event, OperatorProperties

from ..addon import exchange, preview
from ..addon.blender_types import Context, Menu, Operator, OperatorMixin, OperatorResult, WindowContext, current_context
from ..addon.preview.tools.jobs import Job, finish
from ..addon.runtime import cooker, state
from ..model.report import AssetError, Report
from .editing import counted, tell
from .status_bar import draw_keys

SLICE = 0.1
"""Seconds of work between the window's events."""
VIEW_EVENTS = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "MOUSEMOVE"}


def set_playing(context: Context, playing: bool) -> None:
    if context.screen and context.screen.is_animation_playing != playing:
        bpy.ops.screen.animation_play()


def start_from_window(operator: Operator, context: Context) -> bool:
    """From the first frame, and with slow cooking in the background."""
    context.scene.frame_set(context.scene.frame_start)
    return _start(operator, context, wait=False)


def _start(operator: Operator, context: Context, *, wait: bool) -> bool:
    try:
        session = preview.start(context, wait=wait)
    except AssetError as error:
        operator.report({"ERROR"}, str(error))
        return False
    tell(operator, session.report)
    if session.scene_asset and not session.scene_asset.asset.bodies:
        operator.report({"WARNING"}, "The scene has no rigid body, so nothing will move")
    return True


class PHYSICS_ASSETS_OT_preview_start(Operator):
    """Simulate the scene as the timeline plays. The authored pose is kept, and comes back when the preview stops"""

    bl_idname = "physics_assets.preview_start"
    bl_label = "Start Preview"

    def invoke(self, context: WindowContext, event: Event) -> OperatorResult:
        preview.stop(context.scene)
        return {"FINISHED"} if start_from_window(self, context) else {"CANCELLED"}

    def execute(self, context: Context) -> OperatorResult:
        return {"FINISHED"} if _start(self, context, wait=True) else {"CANCELLED"}


class PHYSICS_ASSETS_OT_preview_stop(Operator):
    """End the preview, and put every object back where it was authored"""

    bl_idname = "physics_assets.preview_stop"
    bl_label = "Stop Preview"

    def invoke(self, context: WindowContext, event: Event) -> OperatorResult:
        set_playing(context, False)
        return self.execute(context)

    def execute(self, context: Context) -> OperatorResult:
        preview.stop(context.scene)
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_preview_cancel(Operator):
    """Stop waiting for the preview: cancel its cooking, or go back to the last frame that is simulated"""

    bl_idname = "physics_assets.preview_cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        session = preview.current(context.scene)
        return bool(session and session.is_behind) or cooker().is_busy

    def execute(self, context: Context) -> OperatorResult:
        set_playing(context, False)
        session = preview.current(context.scene)
        if session and session.is_behind and session.frame:
            session.stop_catching_up()
            return {"FINISHED"}
        if session and session.is_behind:
            preview.stop(context.scene)
        cooker().cancel()
        self.report({"INFO"}, "Cooking was cancelled")
        return {"FINISHED"}


class LongJob(OperatorMixin):
    """Runs `job` at once from a script, and from the window with progress in the status bar and Esc to cancel."""

    bl_options = {"REGISTER", "UNDO"}
    done: str

    def job(self, context: Context, report: Report) -> Job:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode first")
        return context.mode == "OBJECT"

    def execute(self, context: Context) -> OperatorResult:
        self._report = Report()
        try:
            self.conclude(context, finish(self.job(context, self._report)), self._report)
            return {"FINISHED"}
        except AssetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}

    def conclude(self, context: Context, count: int, report: Report) -> None:
        exchange.remember_report(self.bl_label, report)
        tell(self, report)
        self.report({"INFO"}, self.summary(count))

    def summary(self, count: int) -> str:
        return f"{self.done} {counted(count, 'body')}"

    def invoke(self, context: WindowContext, event: Event) -> OperatorResult:
        if bpy.app.background:
            return self.execute(context)
        set_playing(context, False)
        self._report = Report()
        self._job = self.job(current_context(), self._report)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.progress_begin(0, 1)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: WindowContext, event: Event) -> OperatorResult:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} was cancelled; nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"} if event.type in VIEW_EVENTS else {"RUNNING_MODAL"}
        try:
            self._work(context)
        except BaseException as ending:
            self.cancel(context)
            if isinstance(ending, StopIteration):
                self.conclude(context, ending.value, self._report)
                return {"FINISHED"}
            if not isinstance(ending, AssetError):
                raise
            self.report({"ERROR"}, str(ending))
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def _work(self, context: WindowContext) -> None:
        deadline = time.monotonic() + SLICE
        doing, share = next(self._job)
        while time.monotonic() < deadline:
            doing, share = next(self._job)

        def draw_status(header: Menu, _context: Context) -> None:
            row = header.layout.row()
            row.ui_units_x = 12
            row.progress(factor=share, text=f"{doing}  {share:.0%}")
            draw_keys(header.layout, {"Cancel": ("EVENT_ESC",)})

        context.workspace.status_text_set(draw_status)
        context.window_manager.progress_update(share)

    def cancel(self, context: WindowContext) -> None:
        context.window_manager.event_timer_remove(self._timer)
        context.window_manager.progress_end()
        if context.workspace:
            context.workspace.status_text_set(None)
        self._job.close()


class PHYSICS_ASSETS_OT_bake(LongJob, Operator):
    """Simulate the scene's frame range, and key the bodies on every frame. Their old keyframes are replaced"""

    bl_idname = "physics_assets.bake"
    bl_label = "Bake to Keyframes"
    done = "Baked"

    def job(self, context: Context, report: Report) -> Job:
        from ..addon.preview.tools.baking import bake

        return bake(context, report)


class PHYSICS_ASSETS_OT_apply_pose(LongJob, Operator):
    """Make the pose that the preview shows the authored one. With no preview under way, let the bodies settle first"""

    bl_idname = "physics_assets.apply_pose"
    bl_label = "Apply Pose"
    done = "Posed"

    selected_only: BoolProperty(name="Selected Only", description="Leave the other bodies where they were authored")
    seconds: FloatProperty(
        name="Time to Settle",
        description="The longest to simulate for while waiting for the bodies to rest",
        default=10,
        min=0,
        max=3600,
        unit="TIME_ABSOLUTE",
    )
    # Redoing undoes first, which ends the preview whose pose was to be applied.
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return "Apply Pose to the selected bodies only" if properties.selected_only else cls.__doc__ or ""

    def job(self, context: Context, report: Report) -> Job:
        from ..addon.preview.tools.applying import apply_pose

        return apply_pose(context, report, self.seconds, set(context.selected_objects) if self.selected_only else None)


CLASSES = (
    PHYSICS_ASSETS_OT_preview_start,
    PHYSICS_ASSETS_OT_preview_stop,
    PHYSICS_ASSETS_OT_preview_cancel,
    PHYSICS_ASSETS_OT_bake,
    PHYSICS_ASSETS_OT_apply_pose,
)


def _new_escape_key() -> tuple[bpy.types.KeyMap, bpy.types.KeyMapItem] | None:
    """The operator's poll leaves the key to others unless there is something to cancel."""
    context = current_context()
    if (keys := context.window_manager.keyconfigs.addon) is None:
        return None
    keymap = keys.keymaps.new("Screen")
    return keymap, keymap.keymap_items.new(PHYSICS_ASSETS_OT_preview_cancel.bl_idname, "ESC", "PRESS")


def register() -> None:
    state(_new_escape_key)


def unregister() -> None:
    if added := state(_new_escape_key):
        added[0].keymap_items.remove(added[1])
