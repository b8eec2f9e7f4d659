"""What the Robot panel and the plot show, kept between redraws. Importing this is cheap."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from bpy.types import Depsgraph, Object, Scene

from ...model.report import AssetError
from .. import preview
from ..blender_types import Context
from ..preview.running import sessions
from ..properties.access import has_part, physics_of
from ..runtime import PROPERTY_EDIT, state

if TYPE_CHECKING:
    from ...model.analysis.response import StepResponse, Trace
    from ...model.checks.self_collisions import SelfCollisions
    from ...model.settings import JointSettings
    from ..preview.playback import Playback
    from .rig import Rig


@dataclass
class Results:
    """They hold names and numbers, and no Blender data that undo could free."""

    step: "StepResponse | None" = None
    step_is_stale: bool = False
    plots_step: bool = False
    """The plot shows the step test, until the preview next plays."""
    collisions: "SelfCollisions | None" = None
    error: str = ""
    """Why the last slider did not move, since a property cannot report that."""


@dataclass
class _Shown:
    rigs: "dict[tuple[int, int], Rig | None]" = field(default_factory=dict)
    """By the `session_uid` of the scene and of the active object."""
    playback: "Playback | None" = None
    """The one that those were found in."""
    results: dict[int, Results] = field(default_factory=dict)
    tunings: "WeakKeyDictionary[Playback, dict[int, list[JointSettings]]]" = field(default_factory=WeakKeyDictionary)
    """The joints' settings up to each tick at which something was edited. Tuning replaces them, and changes none."""


def results_of(scene: Scene) -> Results:
    return state(_Shown).results.setdefault(scene.session_uid, Results())


def active_rig(context: Context) -> "Rig | None":
    """None where the active object is in no rig, or the scene cannot be read, which the checks explain."""
    shown, obj, session = state(_Shown), context.view_layer.objects.active, preview.current(context.scene)
    if obj is None or (session and not session.error and session.playback is None):
        return None
    if shown.playback is not (playback := session.playback if session else None):
        shown.rigs, shown.playback = {}, playback
    if (key := (context.scene.session_uid, obj.session_uid)) not in shown.rigs:
        shown.rigs[key] = None
        if _is_near_a_joint(obj, context.scene):
            from .rig import current_rig

            with suppress(AssetError):
                shown.rigs[key] = current_rig(context, obj)
    return shown.rigs[key]


def _is_near_a_joint(obj: Object, scene: Scene) -> bool:
    """Whether its hierarchy has a joint or a jointed body. If not, dragging it need not read the scene each redraw."""

    def root_of(each: Object) -> Object:
        while each.parent:
            each = each.parent
        return each

    root = root_of(obj)
    joints = [(each, physics_of(each).joint) for each in scene.objects if has_part(each, "joint")]
    return any(end and root_of(end) == root for each, stored in joints for end in (each, stored.body0, stored.body1))


def known_rig(context: Context) -> "Rig | None":
    """`active_rig`, where that takes no reading of the scene."""
    obj = context.view_layer.objects.active
    is_known = obj is not None and (context.scene.session_uid, obj.session_uid) in state(_Shown).rigs
    return active_rig(context) if is_known or preview.is_running(context.scene) else None


def chosen_index(context: Context, rig: "Rig") -> int:
    """Of the joint to plot and test: the one named in the panel, or else the first that has a drive."""
    dofs, name = rig.robot.dofs, physics_of(context.scene).robot.joint
    return min(range(len(dofs)), key=lambda index: (dofs[index].name != name, not dofs[index].is_servo))


def plotted_trace(context: Context, seconds: float = math.inf) -> "tuple[Trace, str] | None":
    """With its title: the preview's, at most its last `seconds`, unless a step test has been run since it played."""
    results = results_of(context.scene)
    if preview.is_running(context.scene) and not results.plots_step and (rig := active_rig(context)) and rig.playback:
        from .traces import preview_trace

        tunings = state(_Shown).tunings.get(rig.playback, {})
        trace = preview_trace(context, rig, chosen_index(context, rig), tunings, seconds)
        return (trace, f"{trace.name}: preview") if len(trace.time) else None
    return results.step and (results.step.trace, f"{results.step.trace.name}: step test")


def _forget_rigs(*_: object) -> None:
    state(_Shown).rigs, state(_Shown).playback = {}, None


def _on_edit(*_: object) -> None:
    shown = state(_Shown)
    _forget_rigs()
    for results in shown.results.values():
        results.step_is_stale = True
    for playback in filter(None, (session.playback for session in sessions().values())):
        tunings = shown.tunings.setdefault(playback, {})
        if playback.tick not in tunings:
            tunings[playback.tick] = [joint.settings for joint in playback.scene_asset.asset.joints]


def _on_update(scene: Scene, _depsgraph: Depsgraph) -> None:
    # A running preview updates the scene on every frame, and its rig is found again whenever it starts anew.
    if not preview.is_running(scene):
        _forget_rigs()


def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    _on_update(scene, depsgraph)
    if preview.is_running(scene) and (results := state(_Shown).results.get(scene.session_uid)):
        results.plots_step = False


def _on_load(*_: object) -> None:
    _forget_rigs()
    state(_Shown).results.clear()


HANDLERS = {
    PROPERTY_EDIT: _on_edit,
    "depsgraph_update_post": _on_update,
    "frame_change_post": _on_frame,
    "undo_post": _on_edit,
    "redo_post": _on_edit,
    "load_pre": _on_load,
}
