"""What the checks find by simulating."""

import pytest

from physics_assets.addon import api
from support.previewing import channels, key
from support.props import box


def found(seconds=1.5):
    return [(each.code, each.subject) for each in api.check(seconds)]


def cube(name, location):
    obj = box(name, location, (0.2, 0.2, 0.2))
    api.add_body(obj, colliders=True)
    return obj


def pendulum(**settings):
    return api.add_joint(None, cube("Bob", (0.5, 0, 1)), location=(0, 0, 1), axis="Y", name="Hinge", **settings)


def test_what_settles_is_quiet_and_stays_where_it_was_authored(scene):
    cube("Crate", (3, 0, 0.3))
    api.add_ground_plane()
    api.hold_pose(pendulum())
    before = channels()
    assert found() == []
    assert channels() == before


def test_a_pendulum_does_not_settle(scene):
    pendulum()
    assert found() == [("restless", "Bob")]


def test_a_motor_is_meant_to_move(scene):
    pendulum(angular={"drive": {"enabled": True, "damping": 1000, "target_velocity": 1}})
    assert found() == []


def test_what_rides_on_a_kinematic_body_is_meant_to_move(scene):
    shelf = box("Shelf", (0, 0, -0.05), (1, 1, 0.1))
    api.add_body(shelf, "KINEMATIC", colliders=True)
    key(shelf, "location", {1: 0, 100: 1})
    cube("Crate", (0, 0, 0.1))
    assert found() == []


def test_a_body_with_nothing_under_it_falls(scene):
    cube("Crate", (0, 0, 0))
    assert found() == [("falls", "Crate")]


def test_a_weak_joint_breaks(scene):
    api.add_ground_plane(0.8)
    api.add_joint(None, cube("Crate", (0, 0, 1)), "FIXED", name="Glue", break_force=10)
    assert found() == [("breaks", "Glue")]


def test_a_rig_that_is_pulled_two_ways_comes_apart(scene):
    crate, puller = cube("Crate", (0, 0, 1)), box("Puller", (1, 0, 1), (0.1, 0.1, 0.1))
    api.add_body(puller, "KINEMATIC")
    key(puller, "location", {1: 1, 10: 1.2})
    for holder in (None, puller):
        api.add_joint(holder, crate, "FIXED")
    assert {code for code, _ in found(1)} == {"comes-apart"}


def test_frames_that_start_apart_are_one_mistake(scene):
    api.add_joint(None, cube("Crate", (0, 0, 1)), "FIXED", name="Glue", frame1_location=(0.05, 0, 0))
    assert found(1) == [("frames-apart", "Glue")]


def test_a_negative_time_is_refused(scene):
    with pytest.raises(api.AssetError, match="cannot simulate"):
        api.check(-1)


def test_a_run_that_fails_is_a_finding_on_the_object_whatever_its_name(scene):
    api.add_body(box("Arm: left", (0, 0, 1), (1, 1, 1)), colliders=True, linear_velocity=(3e9, 0, 0))
    assert ("unstable", "Arm: left") in found()
