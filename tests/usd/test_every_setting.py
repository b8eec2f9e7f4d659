"""Every declared setting survives USD and the `.blend`, or is one that USD cannot say and is reported."""

import bpy
import numpy as np
import pytest

from physics_assets.addon.scene.reader import read_scene
from physics_assets.addon.scene.writer import write_asset
from physics_assets.model.report import Report
from physics_assets.model.settings.joint import AXIS_FRICTION, DRIVE_ENVELOPE
from support.every_setting import CASES, came_back, every_setting_asset, is_reported
from support.usd import exported, imported, named

NOT_IN_USD = {
    "body": "wake_counter ccd_friction min_ccd_advance disable_simulation dominance_group owner_client "
    "contact_report_threshold send_sleep_notifies query_kinematic_target visualization",
    "collider": "hollow scene_query particle_drain visualization simulation_filter query_filter shape_name",
    "joint": "swing_shape slerp broken inverse_mass_scale0 inverse_inertia_scale0 inverse_mass_scale1 "
    "inverse_inertia_scale1 project_to_body0 project_to_body1 projection_distance projection_angle "
    "drive_limits_are_forces improved_slerp reporting visualization contact_distance",
}
NOT_ON_A_D6_SLIDE = (*AXIS_FRICTION, "armature", *DRIVE_ENVELOPE)
# USD says these with the transform of the collider's prim, so the geometry is compared instead.
SAID_BY_TRANSFORM = ("size", "offset", "rotation")


def _lost(asset):
    return [case for case in CASES if not came_back(asset, case)]


@pytest.mark.parametrize("unit_scale", [1.0, 0.01])
def test_every_setting_survives_saving_and_reopening(scene, tmp_path, unit_scale):
    scene.unit_settings.scale_length = unit_scale
    write_asset(bpy.context, every_setting_asset(), {}, Report())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "all.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "all.blend"))
    asset = read_scene(bpy.context).asset
    assert [str(case) for case in _lost(asset)] == []
    assert asset.gravity == pytest.approx((1, 2, -3))


@pytest.mark.parametrize(
    ("suffix", "options"),
    [(".usda", {}), (".usdz", {"meters_per_unit": 0.01, "kilograms_per_unit": 0.001, "up_axis": "Y"})],
)
def test_every_setting_survives_export_and_import(scene, tmp_path, suffix, options):
    original = every_setting_asset()
    write_asset(bpy.context, original, {}, Report())
    _, report = exported(tmp_path / f"all{suffix}", **options)
    asset, _ = imported(tmp_path / f"all{suffix}")
    # A collider that an artist made lies on a prim of its own below its object.
    for collider in asset.colliders:
        collider.node.name = collider.node.parent.name

    unexplained = []
    for case in _lost(asset):
        if case.kind == "collider" and case.path in SAID_BY_TRANSFORM:
            (before, pose), (after, new_pose) = (
                named(each.colliders, case.name).placed() for each in (original, asset)
            )
            assert after.half_extents == pytest.approx(before.half_extents, rel=1e-5)
            np.testing.assert_allclose(new_pose, pose, atol=1e-5)
        elif case.path in ("angular.motion", "linear.motion") and case.value == "LOCKED":
            axis = getattr(named(asset.joints, case.name).settings, case.path.split(".")[0])
            assert (axis.motion, axis.lower, axis.upper) == ("LIMITED", 0, 0)
        elif case.path.startswith("linear_") and case.path.endswith(NOT_ON_A_D6_SLIDE):
            assert is_reported(report, case)
        elif not (set(case.path.split(".")) & set(NOT_IN_USD.get(case.kind, "").split()) and is_reported(report, case)):
            unexplained.append(str(case))
    assert unexplained == []
    assert asset.gravity == pytest.approx((1, 2, -3), rel=1e-5)
