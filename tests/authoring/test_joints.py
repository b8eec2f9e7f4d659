"""Adding joints, and tuning their drives. Closed forms are the judge."""

import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from physics_assets.model.d6 import as_d6
from support.props import asset, box, empty, primitive, select, track, turn_about

ops = bpy.ops.physics_assets
ROPE_SLACK = 0.025
"""PhysX lets a distance joint pass its bounds by this many meters."""


def joint_line():
    frame = as_d6(asset().joints[0]).frame0
    return frame[:3, 3], np.abs(frame[:3, 0])


def bar(name="Bar", x=0.5, mass=3):
    """1 m along X."""
    obj = box(name, (x, 0, 0), (1, 0.02, 0.02))
    api.add_body(obj, colliders=True, mass=mass, angular_damping=0, sleep_threshold=0)
    return obj


def base_link():
    """The fixed base of an articulation."""
    base = empty("Base")
    api.add_body(base, mass=10, inertia=(1, 1, 1))
    api.add_joint(None, base, "FIXED").physics_assets.articulation.enabled = True
    return base


def period(values):
    centred = values - (values.max() + values.min()) / 2
    index = np.flatnonzero((centred[:-1] < 0) & (centred[1:] >= 0))
    return np.diff(index - centred[index] / (centred[index + 1] - centred[index])).mean() / 60


@pytest.mark.parametrize("turn", [0, 0.7])
def test_a_hinge_between_bare_parts_lies_along_their_seam(scene, turn):
    root = empty("Wall")
    root.rotation_euler.x = turn
    post, door = (
        box("Post", (-0.05, 0, 1), (0.1, 0.1, 2.2), parent=root),
        box("Door", (0.41, 0, 1), (0.8, 0.04, 2), parent=root),
    )
    select(door, post)
    ops.add_joint()
    place, axis = joint_line()
    assert place == pytest.approx((0.005, -math.sin(turn), math.cos(turn)), abs=0.01)
    assert axis == pytest.approx((0, math.sin(turn), math.cos(turn)), abs=1e-5)
    joint = bpy.context.object
    assert (joint.parent, joint.physics_assets.joint.body0, joint.physics_assets.joint.body1) == (post, post, door)
    assert (post.physics_assets.body.kind, door.physics_assets.body.kind) == ("STATIC", "DYNAMIC")
    assert api.check() == []


@pytest.mark.parametrize("axle_depth", [0.38, 1.0], ids=["against", "through"])
def test_a_wheel_turns_about_its_axle(scene, axle_depth):
    axle = primitive("cylinder", "Axle", (0, 0, 1), (0, math.pi / 2, 0), radius=0.03, depth=axle_depth)
    wheel = primitive("cylinder", "Wheel", (0.24, 0, 1), (0, math.pi / 2, 0), radius=0.3, depth=0.1)
    api.add_joint(axle, wheel)
    place, axis = joint_line()
    assert place[1:] == pytest.approx((0, 1), abs=1e-3) and 0.185 < place[0] < 0.25
    assert axis == pytest.approx((1, 0, 0), abs=1e-5)


def test_crossed_bars_are_pinned_where_they_cross(scene):
    api.add_joint(box("First", (0, 0, 0), (2, 0.1, 0.02)), box("Second", (0.5, 0.3, 0.02), (0.1, 2, 0.02)))
    place, axis = joint_line()
    assert place == pytest.approx((0.5, 0, 0.01), abs=0.02)
    assert axis == pytest.approx((0, 0, 1), abs=1e-5)


def test_one_body_is_joined_to_the_world_at_the_cursor(scene):
    scene.cursor.location = (0, 0, 0.2)
    select(bar())
    ops.add_joint(kind="D6", placement="CURSOR", axis="Y")
    joint = asset().joints[0]
    assert joint.target0 is None and joint.target1.name == "Bar"
    assert np.concatenate(joint_line()) == pytest.approx((0, 0, 0.2, 0, 1, 0), abs=1e-6)
    assert [joint.settings.linear_x.motion, joint.settings.angular_x.motion] == ["LOCKED", "FREE"]


def test_a_part_stands_for_its_body_and_a_child_becomes_one(scene):
    chest = box("Chest")
    lid = box("Lid", (0, 0, 0.55), (1, 1, 0.1), parent=chest)
    api.add_body(chest, colliders=True)
    select(lid, chest)
    ops.add_joint()
    handle = box("Handle", (0, 0, 0.1), (0.1, 0.1, 0.1), parent=lid)
    select(handle)
    ops.add_joint(kind="FIXED")
    ends = {(each.target0 and each.target0.name, each.target1.name) for each in asset().joints}
    assert ends == {("Chest", "Lid"), (None, "Lid")}


def test_a_rope_starts_just_taut(scene):
    weight = box("Weight", (0, 0, -2), (0.1, 0.1, 0.1))
    select(weight, empty("Hook"))
    ops.add_joint(kind="DISTANCE")
    assert asset().joints[0].settings.distance.maximum == pytest.approx(2)
    assert track(api.simulate(0.3), "Weight")[-1] == pytest.approx((0, 0, -2 - ROPE_SLACK), abs=0.002)


def test_two_selected_joints_make_a_gear_or_a_rack(scene):
    hinge, other = (api.add_joint(None, bar(name, x)) for name, x in (("A", 0), ("B", 2)))
    slider = api.add_joint(None, bar("C", 4), "PRISMATIC")
    for kind, pair in (("GEAR", (other, hinge)), ("RACK_AND_PINION", (hinge, slider))):
        select(*pair)
        ops.add_joint(kind=kind)
        joint = bpy.context.object.physics_assets.joint
        assert (joint.kind, joint.coupled0) == (kind, hinge)
    assert api.check() == []
    select(bpy.data.objects["A"], bpy.data.objects["B"])
    with pytest.raises(RuntimeError, match="select the two joints"):
        ops.add_joint(kind="GEAR")


def test_gains_follow_from_the_inertia_about_the_hinge(scene):
    select(api.add_joint(None, bar(), location=(0, 0, 0), axis="Z"))
    ops.tune_spring(block="angular", frequency=2, damping_ratio=0.5)
    drive, inertia = asset().joints[0].settings.angular.drive, 3 * (1 / 3 + 0.02**2 / 12)
    assert (drive.stiffness, drive.damping) == pytest.approx(
        (inertia * 16 * math.pi**2, inertia * 4 * math.pi), rel=1e-4
    )


@pytest.mark.parametrize(
    "rig", ["to the world", "with a load", "floating", "acceleration", "articulated acceleration", "centimetres"]
)
def test_a_tuned_hinge_swings_at_its_frequency(scene, rig):
    scene.use_gravity, scene.physics_assets.steps_per_second = False, 120
    scene.unit_settings.scale_length = 0.01 if rig == "centimetres" else 1
    arm = bar()
    holder = bar("Other", -0.5, 5) if rig == "floating" else base_link() if "articulated" in rig else None
    joint = api.add_joint(holder, arm, location=(0, 0, 0), axis="Z")
    if rig == "with a load":
        api.add_joint(arm, bar("Load", 1.5), "FIXED")
    drive = joint.physics_assets.joint.angular.drive
    drive.mode, drive.target_position = "ACCELERATION" if "acceleration" in rig else "FORCE", 0.05
    api.tune_spring(joint, 2, 0)
    assert period(turn_about(api.simulate(1.2), "Bar", "Z")) == pytest.approx(0.5, rel=0.02)


def test_a_tuned_slider_and_a_tuned_rope_sag_by_g_over_omega_squared(scene):
    api.tune_spring(api.add_joint(None, bar("Slid", 0), "PRISMATIC", axis="Z"), 3)
    api.tune_spring(api.add_joint(None, bar("Hung", 3), "DISTANCE", (3, 0, 1)), 3)
    run, sag = api.simulate(1), 9.81 / (6 * math.pi) ** 2
    assert [track(run, name)[-1, 2] for name in ("Slid", "Hung")] == pytest.approx(
        [-sag, -sag - ROPE_SLACK], abs=0.03 * sag
    )


@pytest.mark.parametrize("kind", ["REVOLUTE", "D6"])
def test_a_held_bar_sags_by_the_angle_asked_for(scene, kind):
    select(api.add_joint(None, bar(), kind, (0, 0, 0), "Y"))
    ops.hold_pose(sag=0.01)
    assert turn_about(api.simulate(0.5), "Bar", "Y")[-1] == pytest.approx(0.01, rel=0.02)
    assert api.check() == []


@pytest.mark.parametrize(
    ("kind", "axis", "articulated"),
    [("REVOLUTE", "Y", False), ("PRISMATIC", "Z", False), ("D6", "X", False), ("D6", "X", True)],
)
def test_the_pose_that_the_preview_shows_is_the_one_held(scene, kind, axis, articulated):
    arm = bar()
    arm.physics_assets.body.angular_velocity = (3, 0, 4)
    api.add_joint(base_link() if articulated else None, arm, kind, (0, 0, 0), axis)
    ops.preview_start()
    scene.frame_set(8)
    shown = np.array(arm.matrix_world)
    select(arm)
    ops.hold_pose(sag=0.002)
    ops.preview_stop()
    assert np.abs(shown - arm.matrix_world).max() > 0.3
    ops.preview_start()
    scene.frame_set(18)
    assert np.array(arm.matrix_world) == pytest.approx(shown, abs=0.005)
    ops.preview_stop()
