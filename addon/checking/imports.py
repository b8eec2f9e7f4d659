"""An import's report as findings: the mistakes that only a file can have."""

import bpy

from ...model.checks import Finding
from ...model.report import Report
from .kept_usd import kept_mistakes

SEEN_IN_SCENE = (
    "physics:body0",
    "physics:body1",
    "physics:invertFilteredGroups",
    "physics:mergeGroup",
    "PhysicsRigidBodyAPI",
)
"""What the reader says of these, the checks on the scene say again."""


def findings_from_report(report: Report) -> list[Finding]:
    """Call it after the import. What `check_scene` finds by itself is left out."""
    kept = {(path, name) for path, name, _ in kept_mistakes(bpy.context)}
    return [
        Finding(
            "file-error" if entry.is_error else "file-warning" if entry.kind == "warning" else "left-out",
            entry.subject,
            f"{entry.field}: {entry.message}" if entry.field else entry.message,
        )
        for entry in report
        if entry.field not in SEEN_IN_SCENE and (entry.subject, entry.field) not in kept
    ]
