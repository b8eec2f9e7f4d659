"""Gains and step tests, judged by the closed form of a mass on a spring."""

import csv
import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from physics_assets.addon.robots.shown import results_of
from support.previewing import channels, key
from support.props import select
from support.robots import REACH, arm, drive_of, limited, link, rover, weld_down

ops = bpy.ops.physics_assets


def tune(scene, frequency, damping_ratio):
    scene.physics_assets.robot.frequency, scene.physics_assets.robot.damping_ratio = frequency, damping_ratio
    assert ops.tune_rig() == {"FINISHED"}


def step(scene, **options):
    for name, value in options.items():
        setattr(scene.physics_assets.robot, name, value)
    assert ops.step_test() == {"FINISHED"}
    return results_of(scene).step


def turntable(kind="REVOLUTE", articulated=True, name="Axis", **axis):
    """Gravity does no work on it."""
    base, table = link("Base", (0, 0, 0), (0.1,) * 3, 50), link("Table", (0.3, 0, 0.2), (0.5, 0.1, 0.1), 3)
    if articulated:
        weld_down(base)
    block, direction = ("angular", "Z") if kind == "REVOLUTE" else ("linear", "X")
    api.add_joint(base if articulated else None, table, kind, (0, 0, 0.2), direction, name, **{block: axis})
    select(table)


def second_order(frequency, ratio):
    """The rise time, overshoot and settling time of ẍ + 2 ζ ω ẋ + ω² x = ω²."""
    time, omega = np.linspace(0, 10 / frequency, 50_001), math.tau * frequency
    first, second = omega * (-ratio + np.array([1, -1]) * np.sqrt(complex(ratio**2 - 1 + 1e-9)))
    x = 1 + ((second * np.exp(first * time) - first * np.exp(second * time)) / (first - second)).real
    return time[np.argmax(x > 0.9)] - time[np.argmax(x > 0.1)], max(x.max() - 1, 0), time[np.abs(x - 1) > 0.02][-1]


@pytest.mark.parametrize(
    ("frequency", "ratio", "kind", "articulated", "axis"),
    [
        (2, 0.5, "REVOLUTE", True, {"armature": 0.5}),
        (40, 0.35, "REVOLUTE", True, {}),  # Quicker than the scene's steps.
        (1, 2.0, "PRISMATIC", True, {}),  # Slow enough to fall asleep.
        (2, 0.3, "REVOLUTE", False, {"drive": {"mode": "ACCELERATION"}}),
    ],
)
def test_a_tuned_joint_steps_as_a_spring_of_that_frequency(scene, frequency, ratio, kind, articulated, axis):
    turntable(kind, articulated, **axis)
    tune(scene, frequency, ratio)
    before, response = channels(), step(scene, step_seconds=5 / frequency)
    rise, overshoot, settling = second_order(frequency, ratio)
    assert (response.rise_time, response.settling_time) == pytest.approx((rise, settling), rel=0.05)
    assert response.overshoot == pytest.approx(overshoot, abs=0.015)
    assert response.remarks == [] and channels() == before


def test_a_saturated_drive_is_reported_and_accelerates_at_its_limit(scene):
    turntable("PRISMATIC", drive={"max_force": 1.5})
    tune(scene, 5, 1)
    response = step(scene, step_length=0.2, step_seconds=0.5)
    assert response.peak_effort == 1.5 and response.saturated_time == pytest.approx(0.5)
    assert "effort limit, 1.5 N" in response.remarks[0] and response.settling_time is None
    assert response.trace.position[-1] == pytest.approx(0.5 * 1.5 / 3 * 0.5**2, rel=0.03)


def test_the_effort_at_rest_is_the_weight_s_torque(scene):
    arm()
    tune(scene, 5, 1)
    response = step(scene, joint="Elbow", step_seconds=0.5)
    moment = 1 * REACH / 2 + 0.2 * (REACH + 0.04)
    assert response.trace.effort[response.trace.time == 0] == pytest.approx(-9.81 * moment, rel=0.01)


def test_a_step_turns_away_from_a_limit_and_needs_a_drive(scene):
    turntable(**limited(-1, 0))
    with pytest.raises(RuntimeError, match="Axis: it has no drive with stiffness"):
        ops.step_test()
    tune(scene, 5, 1)
    assert step(scene, step_seconds=0.1).step == pytest.approx(-math.radians(10))


def test_gains_count_what_a_joint_and_its_mimic_move_and_no_target_is_out_of_bounds(scene):
    arm()
    drive_of("Right", "linear").enabled = True
    api.tune_spring(bpy.data.objects["Elbow"], 1)
    drive_of("Elbow").target_position = 3
    tune(scene, 3, 0.5)
    omega = math.tau * 3
    fore = (REACH**2 + 0.05**2) / 12 + (REACH / 2) ** 2 + 0.2 * ((0.08**2 + 0.02**2) / 12 + (REACH + 0.04) ** 2)
    for drive, inertia in ((drive_of("Elbow"), fore), (drive_of("Left", "linear"), 0.2)):
        assert (drive.stiffness, drive.damping) == pytest.approx((inertia * omega**2, inertia * omega), rel=1e-4)
    assert not drive_of("Right", "linear").enabled and drive_of("Elbow").target_position == 2.5


def test_a_floating_base_recoils(scene):
    base, slide = link("Base", (0, 0, 0), (0.1,) * 3, 2), link("Slide", (0.3, 0, 0), (0.1,) * 3, 6)
    api.add_joint(base, slide, "PRISMATIC", axis="X", name="Rail")
    select(slide)
    tune(scene, 1, 1)
    assert drive_of("Rail", "linear").stiffness == pytest.approx(2 * 6 / (2 + 6) * math.tau**2, rel=1e-4)


def test_a_gear_train_gets_one_drive_for_its_reflected_inertia(scene):
    wheels = [link(name, (x, 0, 0), (0.3, 0.3, 0.1), 2) for name, x in (("Small", 0), ("Large", 1))]
    hinges = [
        api.add_joint(None, each, location=each.location, axis="Z", name=f"Axle {n}") for n, each in enumerate(wheels)
    ]
    api.couple_joints(*hinges, 3)
    select(wheels[0])
    tune(scene, 1, 1)
    assert drive_of("Axle 0").stiffness == pytest.approx(2 * 0.3**2 / 6 * (1 + 3**2) * math.tau**2, rel=1e-4)
    assert not drive_of("Axle 1").enabled


def test_motors_are_left_as_they_are(scene):
    rover()
    drive_of("Left").enabled = False
    tune(scene, 5, 1)
    assert drive_of("Left").stiffness > 0 and (drive_of("Right").stiffness, drive_of("Right").damping) == (0, 1)


def test_hold_this_pose_holds_the_start_within_the_limits(scene):
    fore = arm()
    shoulder, elbow = (bpy.data.objects[name].physics_assets.joint.angular for name in ("Shoulder", "Elbow"))
    shoulder.start_position, elbow.upper, drive_of("Right", "linear").enabled = 4, -0.25, True
    api.hold_pose(fore)
    assert (shoulder.drive.target_position, elbow.drive.target_position) == (4, -0.25)
    assert not drive_of("Right", "linear").enabled
    ops.preview_start()
    scene.frame_set(3)
    api.hold_pose(fore)
    assert shoulder.drive.target_position == pytest.approx(4, abs=0.05)


def exported(tmp_path):
    assert ops.export_trace(filepath=str(tmp_path / "trace.csv")) == {"FINISHED"}
    with (tmp_path / "trace.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_step_test_as_csv_keeps_a_name_as_text(scene, tmp_path):
    turntable(name='=1+1,"é"')
    with pytest.raises(RuntimeError, match="nothing to export"):
        exported(tmp_path)
    tune(scene, 5, 1)
    step(scene, step_seconds=0.4)
    rows = exported(tmp_path)
    assert {row["joint"] for row in rows} == {'\'=1+1,"é"'}
    assert [float(rows[-1][name]) for name in ("time (s)", "position (rad)")] == pytest.approx([0.4, 0.17453], abs=1e-3)


def test_the_preview_s_trace_has_every_frame_with_the_target_that_it_had(scene, tmp_path):
    turntable()
    tune(scene, 5, 1)
    ops.preview_start()
    scene.frame_set(5)
    api.set_joint_positions(bpy.context.object, {"Axis": 0.5})
    scene.frame_set(24)
    rows = exported(tmp_path)
    assert [float(row["target (rad)"]) for row in rows] == [0] * 5 + [0.5] * 19
    assert float(rows[4]["position (rad)"]) == pytest.approx(0, abs=1e-6) and float(rows[5]["position (rad)"]) > 0.05

    key(bpy.data.objects["Axis"], "physics_assets.joint.angular.drive.target_position", {1: 0.25, 11: 1}, -1)
    ops.preview_start()
    scene.frame_set(11)
    targets = [float(row["target (rad)"]) for row in exported(tmp_path)]
    assert (targets[5], targets[-1]) == pytest.approx((0.625, 1))
