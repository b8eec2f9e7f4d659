"""Rigs that PhysX will not move as the preview does, for want of iterations or steps."""

from collections.abc import Iterator

from ..analysis.rigs import Rig, rigs_of
from ..analysis.solver_settings import ITERATIONS, RATES, choose_for_export, iterations_of, tolerance
from .articulating import Planner
from .findings import Finding, about
from .survey import Survey

DOUBT = 6
"""The estimate is for a rig's worst pose, and is often a few times too high. Only so much more is worth a warning."""


def check(survey: Survey) -> Iterator[Finding]:
    asset = survey.asset
    if survey.unplaced or not asset.joints:
        return
    rigs, planner = list(rigs_of(asset)), Planner(asset, survey.trees)
    exported = choose_for_export(rigs, asset.settings.steps_per_second)
    for rig in rigs:
        iterations = exported.iterations.get(rig, iterations_of(rig))
        if _is_sound(rig, iterations, exported.rate):
            continue
        if _is_sound(rig, ITERATIONS[-1], max(RATES[-1], exported.rate)):
            problem = f"{iterations} iterations at {exported.rate} steps a second are too few for its rig"
            yield about(rig.joints[0].node, "few-iterations", problem)
        else:
            yield _beyond_settings(rig, planner)


def _is_sound(rig: Rig, iterations: int, rate: int) -> bool:
    return not (rig.error(iterations, rate) > DOUBT * tolerance(rig) or rig.least_rate > DOUBT * rate)


def _beyond_settings(rig: Rig, planner: Planner) -> Finding:
    problem = "in its rig, light parts carry far too much for any iterations and step rate"
    if rig.articulated:
        return about(rig.joints[0].node, "beyond-iterations", problem, fixable=rig.least_rate > RATES[-1])
    # The anchor's joint comes first, and makes a fixed base.
    joint = next(filter(planner.can_take_in, rig.joints), None)
    return about((joint or rig.joints[0]).node, "beyond-iterations", problem, fixable=joint is not None)
