"""Mistakes that only show in Blender: what else moves a body, and what could not be read."""

from collections.abc import Iterator

from ...model.checks.findings import Finding, about
from ...model.report import Report
from ..scene_reader import SceneAsset


def check_objects(read: SceneAsset, report: Report) -> Iterator[Finding]:
    for body in read.asset.bodies:
        obj = read.objects[body.node]
        if body.settings.kind != "DYNAMIC":
            continue
        if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
            yield about(body.node, "two-simulations", "it also has Blender's own rigid body")
        if constraint := next((each for each in obj.constraints if each.enabled), None):
            yield about(body.node, "constrained-body", f"it is dynamic, but has the constraint {constraint.name}")
    for entry in report:
        # A joint's missing body has a rule of its own.
        if entry.field not in ("body0", "body1"):
            yield Finding("left-out", entry.subject, entry.message)
