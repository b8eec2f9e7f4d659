"""The checks on a Blender scene: the model's, those that only Blender's side can make, and a trial run."""

import math
from typing import Any

from ...model.checks import Finding, check_asset, errors_first
from ...model.report import AssetError, Report
from ..scene_reader import read_scene
from .imports import findings_from_report
from .kept_usd import kept_mistakes
from .objects import check_objects
from .trial import check_by_trial

__all__ = ["Finding", "check_scene", "findings_from_report"]


def check_scene(context: Any, *, simulate_seconds: float = 0.0) -> list[Finding]:
    """Errors first. With `simulate_seconds`, also what goes wrong in a run of that length, which moves no object."""
    if not 0 <= simulate_seconds < math.inf:
        raise AssetError(f"cannot simulate for {simulate_seconds} seconds")
    report = Report()
    try:
        read = read_scene(context, report=report, physics_only=True)
    except AssetError as error:
        subject, _, problem = str(error).rpartition(": ")
        return [Finding("bad-transform", subject, problem)]
    read.asset.name = context.scene.name
    findings = [*check_asset(read.asset), *check_objects(read, report)]
    findings += [finding for _, _, finding in kept_mistakes(context)]
    if simulate_seconds:
        findings += check_by_trial(read.asset, simulate_seconds)
    return errors_first(findings)
