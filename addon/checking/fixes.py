"""The fixes that findings offer, by the names in `model.checks.RULES`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bpy.types import Object

from ...model.checks import Finding
from ...model.report import AssetError
from ..authoring.objects import editable_physics
from . import imported_robots, joint_fixes, mechanism_fixes, part_fixes, robot_fixes, solver_fixes
from .subjects import subject_of


class Fix(NamedTuple):
    label: str
    apply: Callable[[Any, Finding], None]
    """Takes the finding's datablock, whose type depends on the rule, and the finding."""


_FIXES = (
    Fix("Reset", part_fixes.reset_setting),
    Fix("Set Scale to 1", part_fixes.reset_scale),
    Fix("Stop Instancing", part_fixes.stop_instancing),
    Fix("Choose a Shape", part_fixes.choose_shape),
    Fix("Remove Collider", part_fixes.remove_collider),
    Fix("Join the Parent", part_fixes.remove_body),
    Fix("Remove Root", part_fixes.remove_articulation),
    Fix("Move Root to the Body", part_fixes.root_on_body),
    Fix("Remove Blender's", part_fixes.remove_native_body),
    Fix("Add Colliders", part_fixes.add_colliders),
    Fix("Decompose", part_fixes.decompose_hull),
    Fix("Split into Bodies", part_fixes.split_into_bodies),
    Fix("Export the Pieces", part_fixes.export_pieces),
    Fix("Fit a Primitive", part_fixes.fit_primitive),
    Fix("Fit to Mesh", part_fixes.refit_primitive),
    Fix("Flip Normals", part_fixes.flip_normals),
    Fix("Triangulate", part_fixes.triangulate_concave),
    Fix("Filter the Pair", part_fixes.filter_pair),
    Fix("Make Kinematic", part_fixes.make_kinematic),
    Fix("Use Local Space", part_fixes.localize_velocity),
    Fix("Allow CCD", part_fixes.allow_ccd),
    Fix("Use PGS", part_fixes.use_pgs),
    Fix("Use Speculative CCD", part_fixes.use_speculative_ccd),
    Fix("Resolve into Lists", part_fixes.resolve_group),
    Fix("Solve Outside", joint_fixes.exclude_joint),
    Fix("Join the Frames", joint_fixes.join_frames),
    Fix("Swap", joint_fixes.swap_limits),
    Fix("Swap", joint_fixes.swap_distances),
    Fix("Stop at 179°", joint_fixes.clamp_limits),
    Fix("Bring into Range", joint_fixes.clamp_cone_angle),
    Fix("Use It for Both", joint_fixes.complete_cone),
    Fix("Tune as a Spring", joint_fixes.tune_drive),
    Fix("Switch Off", joint_fixes.disable_drive),
    Fix("Aim at the Limit", joint_fixes.clamp_target),
    Fix("Use the Stiffer", joint_fixes.match_swing_gains),
    Fix("Use the Stiffer", joint_fixes.match_swing_limits),
    Fix("Reset", joint_fixes.reset_tuning),
    Fix("Make an Articulation", mechanism_fixes.articulate),
    Fix("Use Today's Settings", mechanism_fixes.renew_joint_settings),
    Fix("Raise the Static", mechanism_fixes.raise_static_friction),
    Fix("Switch Off", mechanism_fixes.disable_mimic),
    Fix("Add Far Limits", mechanism_fixes.give_far_limits),
    Fix("Start It Here", mechanism_fixes.root_tendon),
    Fix("Start Within Them", robot_fixes.start_within_limits),
    Fix("Hold This Pose", robot_fixes.hold_rig),
    Fix("Raise the Limit", robot_fixes.raise_force_limit),
    Fix("Free the Base", robot_fixes.free_base),
    Fix("Use the Shape's", robot_fixes.compute_inertia),
    Fix("Go Home", robot_fixes.go_home),
    Fix("Make Drives", imported_robots.drive_motors),
    Fix("Add a Floor", imported_robots.add_floor),
    Fix("Raise Them", solver_fixes.raise_iterations),
    Fix("Make an Articulation", solver_fixes.articulate_rig),
)
FIXES = {fix.apply.__name__: fix for fix in _FIXES}


def apply_fixes(findings: list[Finding]) -> list[AssetError]:
    """Returns why any could not be applied."""
    failures, flipped = [], set()
    for finding in findings:
        try:
            if not finding.fix or (datablock := subject_of(finding)) is None:
                raise AssetError(f"{finding.subject}: there is no plain fix for it")
            editable_physics(datablock)
            # Objects may share a mesh, and flipping it twice would undo the fix.
            data = datablock.data if isinstance(datablock, Object) else None
            if finding.fix != "flip_normals" or data not in flipped:
                FIXES[finding.fix].apply(datablock, finding)
            if finding.fix == "flip_normals":
                flipped.add(data)
        except AssetError as error:
            failures.append(error)
    return failures
