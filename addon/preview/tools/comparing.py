"""Running the stepper against another engine, and finding the solver settings with which PhysX agrees."""

import math
import time
from collections.abc import Generator
from typing import TypeVar

from ....engines.comparison import Comparison, Run, moves_alike, nudged
from ....engines.cooking import Cooking
from ....engines.engine import FrameInput, UnstableError
from ....model.analysis.solver_settings import ITERATIONS, RATES, with_iterations
from ....model.asset import Articulation, Asset, Body
from ....model.kinematics import joint_trees
from ....model.report import AssetError, Report
from ....model.settings.scene import ENGINES
from ....model.trajectory import SAMPLES_PER_SECOND, sample_count
from ...blender_types import Context
from ...properties.access import physics_of
from ...runtime import cooker, redraw
from ...scene.layer_context import LayerContext
from ...scene.placement import unit_scale
from ...scene.reader import read_scene
from ...scene.timeline import frames_per_second, visiting_frames
from ..comparisons import Compared, last_comparisons
from ..handover import HandoverReader
from ..inputs import InputReader
from ..running import authored_pose
from ..runs import engine_name, open_run
from .jobs import COOKING_POLL, Job

Result = TypeVar("Result")
Work = Generator[tuple[str, float], None, Result]
"""Like a `Job`, with another result."""

MATCH_RATES = (*RATES, 2 * RATES[-1])
AS_NEAR = 1.25
"""Where nothing agrees, settings count as the best if their worst difference is at most this many times the least."""


class Trial:
    """A scene as it is authored, with the input of each frame. Running it needs the scene no more."""

    def __init__(self, context: Context, seconds: float, report: Report) -> None:
        source, self.seconds = LayerContext(context), seconds
        scene, self._inputs = source.scene, [FrameInput()] * sample_count(seconds)
        with authored_pose(), visiting_frames(scene) as visit:
            visit(scene.frame_start)
            self.read = read_scene(source, None, report, physics_only=True, animation=False)
            reader = InputReader(self.read, unit_scale(scene), report)
            handover = HandoverReader(self.read, [], unit_scale(scene), report)
            for tick in range(len(self._inputs) if reader or handover else 0):
                visit(round(scene.frame_start + (tick + 1) * frames_per_second(scene) / SAMPLES_PER_SECOND, 9))
                self._inputs[tick] = reader.read(source.matrices(source.depsgraph), source.depsgraph)
                handover.read(tick + 1, source.depsgraph, self._inputs[tick])
        if not self.read.asset.bodies:
            raise AssetError(f"{scene.name}: it has no rigid body, so there is nothing to compare")

    def run(self, asset: Asset, engine: str, doing: str = "", *, tune_solver: bool = True) -> Work[Run]:
        cooking, notes, frames = Cooking(cooker(), asset), Report(), []
        while not cooking.wait(COOKING_POLL):
            yield f"Cooking {cooking.name}", cooking.done / max(cooking.total, 1)
        with open_run(asset, SAMPLES_PER_SECOND, notes, engine, tune_solver=tune_solver) as run:
            while len(frames) <= len(self._inputs):
                try:
                    frame = run.frame_by(len(frames), time.monotonic() + COOKING_POLL)
                except UnstableError as error:
                    if not frames:
                        raise
                    return Run.of(frames + frames[-1:] * (len(self._inputs) + 1 - len(frames)), notes, str(error))
                if frame:
                    frames.append(frame)
                    if len(frames) <= len(self._inputs):
                        run.extend(self._inputs[len(frames) - 1])
                yield doing or f"Running {ENGINES[engine][0]}", len(frames) / (len(self._inputs) + 1)
        return Run.of(frames, notes)

    def compare(self, asset: Asset, engine: str) -> Work[Comparison]:
        # The other engine first, so that one that is missing is found at once.
        theirs = yield from self.run(asset, engine)
        ours, shaken = (yield from self.run(asset, "NUMPY")), None
        if not (theirs.blow_up or moves_alike(ours, theirs)):
            shaken = yield from self.run(nudged(asset, self.seconds), "NUMPY", "Testing for chaos")
        return Comparison(asset, ENGINES[engine][0], ours, theirs, shaken)


def compare(context: Context, engine: str, seconds: float, report: Report) -> Job:
    """Returns the number of faults. The whole result is in `last_comparisons`."""
    if (engine := engine_name(engine)) == "NUMPY":
        raise AssetError("the stepper is compared with another engine: choose physx or mujoco")
    key, trial = context.scene.session_uid, Trial(context, seconds, report)
    comparison = yield from trial.compare(trial.read.asset, engine)
    report.extend((*comparison.ours.notes, *comparison.theirs.notes))
    _remember(key, comparison, engine)
    return len(comparison.faults)


def _remember(key: int, comparison: Comparison, engine: str) -> None:
    last_comparisons()[key] = Compared(comparison, engine)
    redraw()


def match(context: Context, seconds: float, report: Report) -> Job:
    """Returns the number of bodies whose settings were changed. `report` says to what."""
    scene, trial = context.scene, Trial(context, seconds, Report())
    first = yield from trial.compare(trial.read.asset, "PHYSX")
    if not first.faults:
        _remember(scene.session_uid, first, "PHYSX")
        return 0
    search = _Search(trial, first)
    iterations, rate = yield from search.least()
    before = math.inf if first.theirs.blow_up else first.faults[0].severity
    if (yield from search.severity(iterations, rate)) * AS_NEAR >= before > AS_NEAR:
        report.warn(scene.name, "", "no iterations or step rate bring PhysX nearer, so nothing was changed")
        _remember(scene.session_uid, first, "PHYSX")
        return 0
    last = yield from trial.compare(search.with_settings(iterations, rate), "PHYSX")
    physics_of(scene).steps_per_second = rate
    for part in search.parts:
        stored = physics_of(trial.read.objects[part.node])
        (stored.body if isinstance(part, Body) else stored.articulation).position_iterations = iterations
    outcome = "come nearest, but PhysX still differs" if last.faults else "are the least with which PhysX agrees"
    report.approximated(scene.name, "position_iterations", f"{iterations} at {rate} steps a second {outcome}")
    context.view_layer.update()
    _remember(scene.session_uid, last, "PHYSX")
    return sum(isinstance(part, Body) for part in search.parts)


class _Search:
    """Over the settings of the rigs and bodies that differ. The step rate costs the whole scene, so it is kept low."""

    def __init__(self, trial: Trial, first: Comparison) -> None:
        self._trial, self._asset = trial, first.asset
        rigs = {first.rigs[index] for each in first.faults for index in first.bodies_of(each)}
        bodies = [body for body, rig in zip(self._asset.bodies, first.rigs, strict=True) if rig in rigs]
        trees = [tree for tree in joint_trees(self._asset) if tree.links[0] in bodies]
        self.parts: list[Body | Articulation] = [*bodies, *{tree.articulation: None for tree in trees}]
        self._chaotic = {(each.kind, each.index) for each in first.differences if not each.is_fault}
        self._ours = {self._asset.settings.steps_per_second: first.ours}
        self._severities: dict[tuple[int, int], float] = {}

    def with_settings(self, iterations: int, rate: int) -> Asset:
        return with_iterations(self._asset, dict.fromkeys(self.parts, iterations), rate)

    def severity(self, iterations: int, rate: int) -> Work[float]:
        """Of the worst difference; 1 if there is none."""
        if (iterations, rate) not in self._severities:
            asset, doing = self.with_settings(iterations, rate), f"Trying {iterations} iterations at {rate}"
            if rate not in self._ours:
                self._ours[rate] = yield from self._trial.run(asset, "NUMPY", doing)
            theirs = yield from self._trial.run(asset, "PHYSX", doing, tune_solver=False)
            found = Comparison(asset, "PhysX", self._ours[rate], theirs, None).differences
            faults = (each.severity for each in found if (each.kind, each.index) not in self._chaotic)
            self._severities[iterations, rate] = math.inf if theirs.blow_up else max(faults, default=1.0)
        return self._severities[iterations, rate]

    def least(self) -> Work[tuple[int, int]]:
        for rate in MATCH_RATES:
            if (yield from self.severity(ITERATIONS[-1], rate)) <= 1:
                break
        best = min(self._severities.values())
        aim = best if best <= 1 else AS_NEAR * best
        rate = min(rate for (_, rate), severity in self._severities.items() if severity <= aim)
        for iterations in ITERATIONS:
            if (yield from self.severity(iterations, rate)) <= aim:
                return iterations, rate
        raise AssertionError("the most iterations have met the aim already")
