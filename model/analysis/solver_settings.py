"""The iterations and the step rate with which PhysX moves a rig as the preview does."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from ..asset import Articulation, Asset, Body
from ..report import Report
from ..settings import SceneSettings
from .rigs import Rig, rigs_of

Part = TypeVar("Part", Body, Articulation)
ITERATIONS = (16, 32, 64, 128, 255)
RATES = (60, 120, 240, 480)
AIM = 0.005
"""m. Iterations cost only the rig that has them, so they are raised until its error is less than this."""


@dataclass(frozen=True)
class Choice:
    rate: int
    iterations: dict[Rig, int]


def tolerance(rig: Rig) -> float:
    """m. The step rate costs the whole scene, so it is raised only for more of an error than this."""
    return 0.01 + 0.01 * rig.size


def is_enough(rig: Rig, iterations: int, rate: int) -> bool:
    return rig.error(iterations, rate) <= tolerance(rig) and rate >= rig.least_rate


def solved_parts(rig: Rig) -> list[Body | Articulation]:
    """PhysX solves a rig with the most iterations that any of these asks for."""
    return [*rig.articulations, *(body for body in rig.bodies if body not in rig.links)]


def iterations_of(rig: Rig) -> int:
    return max(part.settings.position_iterations for part in solved_parts(rig))


def is_left_to_export(rig: Rig) -> bool:
    """Whether it has a joint that was made here, and nobody has set its iterations."""
    has_defaults = all(
        part.settings.position_iterations == type(part.settings)().position_iterations for part in solved_parts(rig)
    )
    return has_defaults and any(not joint.node.source.path for joint in rig.joints)


def choose(rigs: list[Rig], rate: int) -> Choice:
    """Neither is less than it was. Where nothing is enough, they are the highest."""
    rates = [rate, *(each for each in RATES if each > rate)]
    rate = next((each for each in rates if all(is_enough(rig, ITERATIONS[-1], each) for rig in rigs)), rates[-1])
    return Choice(rate, {rig: _least_iterations(rig, rate) for rig in rigs})


def _least_iterations(rig: Rig, rate: int) -> int:
    return max(next((each for each in ITERATIONS if rig.error(each, rate) <= AIM), ITERATIONS[-1]), iterations_of(rig))


def choose_for_export(rigs: list[Rig], rate: int) -> Choice:
    """A step rate that somebody has set stays."""
    rigs = list(filter(is_left_to_export, rigs))
    if rate == SceneSettings().steps_per_second:
        return choose(rigs, rate)
    return Choice(rate, {rig: _least_iterations(rig, rate) for rig in rigs})


def with_solver_settings(asset: Asset, report: Report) -> Asset:
    """A copy that shares all that it does not change."""
    if all(joint.node.source.path for joint in asset.joints):
        return asset
    choice, changed = choose_for_export(list(rigs_of(asset)), asset.settings.steps_per_second), {}
    for rig, iterations in choice.iterations.items():
        if iterations > iterations_of(rig):
            message = f"{iterations} are written for its rig, so that PhysX moves it as the preview does"
            report.approximated(rig.bodies[0].node.name, "position_iterations", message)
            changed |= dict.fromkeys(solved_parts(rig), iterations)
    if choice.rate != asset.settings.steps_per_second:
        message = f"{choice.rate} are written, since iterations alone would not make PhysX move as the preview does"
        report.approximated(asset.name, "steps_per_second", message)
    return with_iterations(asset, changed, choice.rate)


def with_iterations(asset: Asset, iterations: Mapping[Body | Articulation, int], rate: int) -> Asset:
    """A copy with this step rate, and these position iterations on these parts."""

    def changed(part: Part) -> Part:
        if part not in iterations:
            return part
        return dataclasses.replace(
            part, settings=dataclasses.replace(part.settings, position_iterations=iterations[part])
        )

    return dataclasses.replace(
        asset,
        settings=dataclasses.replace(asset.settings, steps_per_second=rate),
        bodies=[changed(body) for body in asset.bodies],
        articulations=[changed(each) for each in asset.articulations],
    )
