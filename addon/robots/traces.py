"""A joint's trace, from an engine's frames: those of the running preview, or of a step test that is run aside."""

import math
from collections.abc import Generator
from pathlib import Path

import numpy as np
from bpy.types import Object

from ...engines.engine import Frame, FrameInput
from ...io.common.atomic import write_whole
from ...model.analysis.joint_inertia import joint_inertias
from ...model.analysis.response import REST, Sample, StepResponse, Trace, as_csv, sample_of, step_response
from ...model.analysis.springs import Mechanism
from ...model.joint_axes import Axis
from ...model.report import AssetError, Report
from ...model.robot import Dof
from ...model.settings import JointSettings
from ..blender_types import Context
from ..preview.runs import open_run
from ..scene.timeline import frames_per_second
from .posing import why_not_aimed
from .rig import Rig, authored_rig

LEAD_IN = 0.2
"""The share of a step test's time for which the joint must rest before the step, and that is plotted before it."""
LONGEST_WAIT = 5.0
"""s. After this long the step is made, whether the joint rests or not."""
SAMPLES_PER_SWING = 50
"""With fewer, the steps themselves damp the joint and change its figures."""
TOP_RATE = 2400
"""Steps a second. A joint that needs more gets a remark."""


class _Sampler:
    def __init__(self, rig: Rig, dof: Dof) -> None:
        self._dof, self.place = dof, rig.read.asset.joints.index(dof.joint)
        is_scaled = dof.axis.drive.mode == "ACCELERATION"
        self.gain_scale = Mechanism(rig.read.asset).drive_inertia(dof.joint, dof.block) if is_scaled else 1.0

    def key(self, name: str) -> tuple[int, str]:
        return self.place, f"{self._dof.block}.drive.{name}"

    def sample(self, time: float, frame: Frame, frame_input: FrameInput, axis: Axis) -> Sample:
        dof, at, given = self._dof, (self.place, self._dof.column), frame_input.targets
        targets = (
            given.get(self.key("target_position"), axis.drive.target_position),
            given.get(self.key("target_velocity"), axis.drive.target_velocity),
        )
        state = float(frame.joints.position[at]), float(frame.joints.velocity[at])
        return sample_of(time, *state, axis, targets, self.gain_scale, dof.is_angle and not dof.is_articulated)


def preview_trace(
    context: Context, rig: Rig, index: int, tunings: dict[int, list[JointSettings]], seconds: float
) -> Trace:
    """The last `seconds` before the frame that is shown. Unless that is endless, frames not cached are left out.

    `tunings` has the joints' settings up to each tick at which they were edited, in order.
    """
    playback, dof, rate = rig.playback, rig.robot.dofs[index], frames_per_second(context.scene)
    assert playback is not None
    sampler, cache, samples = _Sampler(rig, dof), playback.cache, []
    steps = rig.read.asset.settings.steps_per_second
    for tick in range(math.ceil(max(playback.tick - seconds * rate, 0)), min(playback.tick, cache.end) + 1):
        if frame := cache.frame(tick) if seconds == math.inf else cache.cached(tick):
            until = next((each for each in tunings if each >= tick), None)
            axis = dof.axis if until is None or not dof.block else getattr(tunings[until][sampler.place], dof.block)
            # A frame between two steps has the joint states of the later one.
            time = math.ceil(tick / rate * steps - 1e-6) / steps
            samples.append(sampler.sample(time, frame, cache.input_at(tick), axis))
    return Trace.of(dof.name, dof.is_angle, samples)


def step_test(
    context: Context, obj: Object, name: str, step: float, seconds: float, report: Report
) -> Generator[tuple[str, float], None, StepResponse]:
    """Let the scene run until the joint rests, move its target by `step` (m or rad), and follow it for `seconds`.

    Nothing in the scene changes, and keyframes do not play. Yields what it is doing, and the share that is done.
    """
    rig = authored_rig(context, obj, meshes=True)
    index = rig.index_of(name)
    dof, asset = rig.robot.dofs[index], rig.read.asset
    if (reason := why_not_aimed(rig, index)) and (index in rig.robot.mimics or not dof.is_servo):
        raise AssetError(f"{name}: {reason}, so it has no target to step")
    if not (math.isfinite(step) and step and 0 < seconds < math.inf):
        raise AssetError(f"{name}: a step test needs a step that is not zero, and a time above zero")
    before, after = _targets(rig, index, step, report)
    sampler = _Sampler(rig, dof)
    asset.settings.steps_per_second = rate = _rate(rig, index, sampler.gain_scale)
    for body in rig.robot.bodies:
        # A slow joint would fall asleep short of its target.
        body.settings.sleep_threshold, body.settings.starts_asleep = 0, False
    count, samples = max(round(seconds * rate), 2), []
    lead_in = math.ceil(LEAD_IN * count)
    with open_run(asset, rate, report) as run:

        def advance(target: float) -> None:
            run.extend(frame_input := FrameInput(targets={sampler.key("target_position"): target}))
            samples.append(sampler.sample(run.end / rate, run.frame(run.end), frame_input, dof.axis))

        def rests() -> bool:
            last = [each.position for each in samples[-lead_in - 1 :]]
            return max(last) - min(last) < REST * abs(after - before)

        run.frame(0)
        while len(samples) <= lead_in or not (rests() or len(samples) > LONGEST_WAIT * rate):
            advance(before)
            yield "Settling", min(len(samples) / (LONGEST_WAIT * rate), 1)
        zero = samples[-1].time
        for done in range(count):
            advance(after)
            yield "Stepping", done / count
    shown = [each._replace(time=each.time - zero) for each in samples[-count - lead_in - 1 :]]
    top_speed = min(dof.axis.max_velocity, dof.axis.drive.no_load_speed) if dof.is_articulated else math.inf
    return step_response(Trace.of(name, dof.is_angle, shown), top_speed)


def _rate(rig: Rig, index: int, gain_scale: float) -> int:
    """The scene's steps a second, or the multiple of them that the slower pole of the joint's spring needs."""
    drive, least = rig.robot.dofs[index].axis.drive, rig.read.asset.settings.steps_per_second
    inertia = float(joint_inertias(rig.robot, rig.robot.start)[index]) / gain_scale
    pole = float(np.abs(np.roots([inertia, drive.damping, drive.stiffness])).min(initial=math.tau * TOP_RATE))
    return least * max(math.ceil(min(SAMPLES_PER_SWING * pole / math.tau, TOP_RATE) / least), 1)


def _targets(rig: Rig, index: int, step: float, report: Report) -> tuple[float, float]:
    """Before and after the step. Where a limit is in the way, it goes the other way, or else half way to the limit."""
    dof, (low, high) = rig.robot.dofs[index], rig.robot.limits[index].tolist()
    before = min(max(dof.axis.drive.target_position, low), high)
    if low < before + step < high:
        return before, before + step
    if low < before - step < high:
        report.approximated(dof.name, "step", "a limit is in the way, so the step goes the other way")
        return before, before - step
    if low == high:
        raise AssetError(f"{dof.name}: its limits leave it no room to move")
    report.approximated(dof.name, "step", "the step does not fit between the limits, so a smaller one is made")
    return before, (before + max(low, high, key=lambda limit: abs(limit - before))) / 2


def write_csv(path: Path, trace: Trace) -> None:
    write_whole(path, as_csv(trace).encode())
