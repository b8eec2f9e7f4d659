"""The checks on a Blender scene: the model's, those that only Blender's side can make, and a trial run."""

import math

import bpy

from ...model.asset import Asset
from ...model.checks import Finding, check_asset, errors_first
from ...model.report import AssetError, Report
from ..blender_types import SceneContext
from ..scene.reader import read_scene
from .imported_robots import check_floor, check_motors
from .kept_usd import kept_mistakes
from .objects import check_objects
from .ragdolls import check_ragdolls
from .trial import check_by_trial

BODY_FIELDS = ("body0", "body1")


def check_scene(context: SceneContext, *, simulate_seconds: float = 0.0) -> list[Finding]:
    """Errors first. With `simulate_seconds`, also what goes wrong in a run of that length, which moves no object."""
    if not 0 <= simulate_seconds < math.inf:
        raise AssetError(f"cannot simulate for {simulate_seconds} seconds")
    report = Report()
    try:
        read = read_scene(context, report=report, physics_only=True)
    except AssetError as error:
        return [Finding("bad-transform", error.subject, error.problem)]
    read.asset.name = context.scene.name
    findings = [*check_read_asset(context, read.asset), *check_floor(read.asset)]
    # A joint's missing body has a rule of its own.
    findings += [Finding("left-out", each.subject, each.message) for each in report if each.field not in BODY_FIELDS]
    if simulate_seconds:
        findings += check_by_trial(read.asset, simulate_seconds)
    return errors_first(findings)


def check_read_asset(context: SceneContext, asset: Asset) -> list[Finding]:
    """For an asset that was read from this scene or a part of it, as an export does."""
    by_name = {obj.name: obj for obj in (*bpy.data.objects, *context.view_layer.objects)}
    objects = list(dict.fromkeys(by_name[node.name] for node in asset.nodes if node.name in by_name))
    kept = [finding for _, _, finding in kept_mistakes(context)]
    motors = list(check_motors(asset))
    # Both say that the robot is limp, and the fix of the motors keeps the file's own gains and force limits.
    limp = {("no-drives", each.subject) for each in motors if each.code == "idle-motors"}
    general = [each for each in check_asset(asset) if (each.code, each.subject) not in limp]
    return errors_first([*general, *check_objects(objects), *check_ragdolls(context, asset), *kept, *motors])
