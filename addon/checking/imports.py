"""An import's report as findings: the mistakes that only a file can have."""

import bpy

from ...model.checks import Finding
from ...model.report import NOT_PHYSICS, Entry, Report
from ..blender_types import current_context, find
from ..scene.reader import has_physics
from .kept_usd import kept_mistakes

SEEN_IN_SCENE = (
    "physics:body0",
    "physics:body1",
    "physics:invertFilteredGroups",
    "physics:mergeGroup",
    "PhysicsRigidBodyAPI",
    "PhysxSDFMeshCollisionAPI",
)
"""What a reader says of these fields, the checks on the scene say again."""
HARMLESS = ("instance_camera", "instance_light", "image", "skin", "PhysxCookedDataAPI")
"""An import reports their loss, which changes no motion."""


def findings_from_report(report: Report) -> list[Finding]:
    """Call it after the import. What `check_scene` finds by itself is left out."""
    kept = {(path, name) for path, name, _ in kept_mistakes(current_context())}
    entries = [entry for entry in report if (entry.subject, entry.field) not in kept]
    return [
        _finding(entry)
        for entry in entries
        if entry.field not in (*SEEN_IN_SCENE, *HARMLESS)
        and entry.code not in (NOT_PHYSICS, "mesh-on-dynamic", "not-simulated")
    ]


def _finding(entry: Entry) -> Finding:
    obj = find(bpy.data.objects, entry.subject)
    if entry.code == "shear" and obj and has_physics(obj):
        return Finding("shear", entry.subject, "it is sheared in the file")
    code = "file-error" if entry.is_error else "file-warning" if entry.kind == "warning" else "left-out"
    return Finding(code, entry.subject, f"{entry.field}: {entry.message}" if entry.field else entry.message)
