"""Dragging, the live state, baking and Apply Pose."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector
from numpy.testing import assert_allclose, assert_array_equal

from physics_assets.addon import exchange, preview
from physics_assets.addon.preview.tools.applying import apply_pose
from physics_assets.addon.preview.tools.baking import bake
from physics_assets.addon.preview.tools.picking import pick_body
from physics_assets.addon.scene.keyframes import curves_of
from physics_assets.model.report import AssetError, Report
from support.previewing import (
    GRAVITY,
    adopt,
    box,
    channels,
    drive,
    empty,
    floor,
    hinge,
    key,
    ops,
    pendulum,
    play,
    session,
    tumbler,
    where,
    world,
)  # fmt: skip


@pytest.fixture
def resting(scene):
    floor()
    body = box(location=(0, 0, 0.1))
    ops.preview_start()
    play(3)
    return body


def test_a_drag_starts_at_zero_pulls_and_is_committed(resting):
    state, drag = resting.physics_assets.state, preview.grab(resting)
    assert tuple(drag.offset) == tuple(state.drag_offset) == (0, 0, 0)
    drag.offset = (1, 0, 0.5)
    assert tuple(state.drag_offset) == (1, 0, 0.5)
    play(20)
    assert_allclose([where(resting), drag.point, drag.target], [(1, 0, 0.6)] * 3, atol=0.01)
    drag.drop()
    assert tuple(state.drag_offset) == (0, 0, 0)
    assert_allclose(state.position, (1, 0, 0.6), atol=0.01)
    play(45)
    assert_allclose(where(resting), (1, 0, 0.1), atol=0.01)
    ops.preview_stop()
    assert_allclose(where(resting), (0, 0, 0.1))


def test_a_drop_while_time_stands_still_moves_that_body_alone(scene):
    body, faller = box(), box("Faller", (5, 0, 1))
    ops.preview_start()
    play(4)
    start, other = where(body), where(faller)
    drag = preview.grab(body)
    drag.offset = (1, -2, 0.5)
    drag.drop()
    assert_allclose(where(body) - start, (1, -2, 0.5), atol=1e-3)
    assert_array_equal(where(faller), other)
    play(8)
    scene.frame_set(4)
    assert_allclose(where(body) - start, (1, -2, 0.5), atol=1e-3)


@pytest.mark.parametrize("plays", [False, True])
def test_a_drag_cannot_pull_a_joint_apart(scene, plays):
    bob, _ = pendulum()
    ops.preview_start()
    drag = preview.grab(bob)
    drag.offset = (-0.5, 1, 2)
    play(30 if plays else 1)
    drag.drop()
    assert_allclose(where(bob), (0, 0, 1.5), atol=0.02)


def test_a_drag_can_be_constrained(resting):
    drag = preview.grab(resting, (0, 0, 0.2))
    drag.constraint = lambda offset: (0, 0, min(offset.z, 0.3))
    drag.offset = (4, 4, 4)
    play(20)
    assert_allclose(resting.physics_assets.state.drag_offset, (0, 0, 0.3))
    assert_allclose(where(resting), (0, 0, 0.4), atol=0.01)


def test_a_throw_stays_in_the_cache_until_the_first_frame(scene, resting):
    scene.physics_assets.preview.cache_size, scene.render.fps = 0, 60
    scene.frame_set(3)
    drag = preview.grab(resting)
    for step in range(1, 11):
        drag.offset = (step / 20, 0, step / 20)
        play(3 + step)
    drag.drop()
    play(16)
    assert resting.physics_assets.state.linear_velocity.x == pytest.approx(3, abs=0.3)
    thrown = world(resting)
    scene.frame_set(8)
    scene.frame_set(16)
    assert_array_equal(world(resting), thrown)
    play(16, first=1)
    assert_allclose(where(resting), (0, 0, 0.1), atol=1e-3)


def test_a_cancelled_drag_never_happened(resting):
    drag = preview.grab(resting)
    drag.offset = (1, 0, 1)
    play(10)
    drag.cancel()
    assert_allclose(where(resting), (0, 0, 0.1), atol=1e-3)


def test_what_cannot_be_grabbed_says_why(scene, resting):
    with pytest.raises(AssetError, match="Floor"):
        preview.grab(scene.objects["Floor"])
    with pytest.raises(AssetError, match="only a dynamic"):
        preview.grab(box("Lift", (3, 0, 1), "KINEMATIC"))
    drag = preview.grab(resting)
    with pytest.raises(AssetError, match="finite"):
        drag.offset = (math.nan, 0, 0)
    ops.preview_stop()
    with pytest.raises(AssetError, match="no longer held"):
        drag.offset = (1, 0, 0)
    drag.drop()
    assert session() is None


def test_a_ray_picks_the_body_above_what_it_hits(scene):
    body = empty("Body")
    body.physics_assets.body.enabled = True
    box("Part", (2, 0, 1), None, parent=body, display_type="WIRE")
    floor()
    ops.preview_start()
    play(3)
    down = Vector((0, 0, -1))
    index, point = pick_body(bpy.context, session().playback, Vector((2, 0, 5)), down)
    assert index == 0
    assert point.z == pytest.approx(1.1 + where(body)[2], abs=1e-4)
    assert pick_body(bpy.context, session().playback, Vector((0, 0, 5)), down) is None


def test_the_state_of_a_body(scene):
    body = box(body={"linear_velocity": (1, 0, 0), "angular_velocity": (0, 0, 2)})
    state = body.physics_assets.state
    ops.preview_start()
    play(20)
    scene.frame_set(13)
    assert_allclose(state.position, where(body), atol=1e-6)
    assert_allclose(state.rotation, (0, 0, 1), atol=1e-3)
    assert_allclose(state.orientation, (math.cos(0.5), 0, 0, math.sin(0.5)), atol=1e-3)
    # A velocity is the mean over the last substep, so it is 1/480 s old.
    assert_allclose(state.linear_velocity, (1, 0, -GRAVITY * (1 / 2 - 1 / 480)), atol=1e-3)
    assert_allclose(state.angular_velocity, (0, 0, 2), atol=1e-3)
    ops.preview_stop()
    assert (tuple(state.position), tuple(state.linear_velocity)) == ((0, 0, 1), (0, 0, 0))


def test_drivers_follow_the_state_in_the_same_frame(scene):
    bob, joint = pendulum()
    gauge = empty("Gauge")
    drive(gauge, "location", 0, joint, "physics_assets.state.joint_position")
    drive(gauge, "location", 1, bob, "physics_assets.state.linear_velocity[2]")
    drive(gauge, "location", 2, joint, "physics_assets.state.joint_force[2]")
    ops.preview_start()
    for frame in (2, 3, 9, 5):
        scene.frame_set(frame)
        joint.name += "x"
        state = joint.physics_assets.state
        expected = state.joint_position, bob.physics_assets.state.linear_velocity.z, state.joint_force.z
        assert all(expected)
        assert_allclose(gauge.matrix_world.translation, expected, rtol=1e-6)
    ops.preview_stop()
    assert_array_equal(where(gauge), 0)


def test_a_joint_carries_the_weight(scene):
    bob = box("Bob", (0, 0, 0), body={"mass": 3})
    joint = hinge(None, bob, (0, 0, 1))
    ops.preview_start()
    play(5)
    assert_allclose(joint.physics_assets.state.joint_force, (0, 0, 3 * GRAVITY), atol=0.05)


def test_a_bake_keys_the_range_and_keeps_the_frame(scene):
    scene.frame_start, scene.frame_end = 5, 17
    body = box()
    scene.frame_set(9)
    assert ops.bake() == {"FINISHED"}
    assert scene.frame_current == 9
    assert {tuple(curve.range()) for curve in curves_of(body)} == {(5, 17)}
    scene.frame_set(17)
    baked = world(body)
    assert baked[2, 3] == pytest.approx(1 - GRAVITY / 8, abs=0.03)
    ops.bake()
    assert_allclose(world(body), baked, atol=1e-6)
    assert "replaced" in str(exchange.last_report()[1])


def test_a_bake_keeps_a_throw(scene, resting):
    scene.frame_end = 20
    drag = preview.grab(resting)
    drag.offset = (1, 0, 0.2)
    play(15)
    drag.drop()
    ops.bake()
    scene.frame_set(20)
    assert where(resting)[0] == pytest.approx(1, abs=0.02)


def test_a_bake_leaves_a_shared_action_to_the_others(scene):
    scene.frame_end = 5
    body = box()
    key(body, "location", {1: 0, 5: 4})
    twin = empty("Twin")
    twin.animation_data_create().action = body.animation_data.action
    twin.animation_data.action_slot = body.animation_data.action_slot
    ops.bake()
    scene.frame_set(5)
    assert (where(body)[0], where(twin)[0]) == (0, 4)


@pytest.mark.parametrize("make", [bake, lambda context, report: apply_pose(context, report, 5)])
def test_a_cancelled_job_changes_nothing(scene, make):
    body = tumbler()
    scene.frame_set(3)
    before, job = channels(), make(bpy.context, Report())
    shares = [next(job)[1] for _ in range(5)]
    assert 0 < shares[0] < shares[-1] < 1
    job.close()
    assert (channels(), scene.frame_current, body.animation_data, session()) == (before, 3, None, None)


@pytest.mark.parametrize("operator", ["bake", "apply_pose"])
def test_a_job_with_nothing_to_do_or_that_fails_says_so(scene, operator):
    floor()
    with pytest.raises(RuntimeError, match="no dynamic body"):
        getattr(ops, operator)()
    box("Rocket", body={"linear_velocity": (3e8, 0, 0)})
    before = channels()
    with pytest.raises(RuntimeError, match="Rocket"):
        getattr(ops, operator)()
    assert channels() == before


def test_apply_pose_settles_the_selected_props(scene):
    floor()
    chosen, other = box(), box("Other", (2, 0, 1))
    chosen.select_set(True)
    ops.apply_pose(selected_only=True)
    assert_allclose([where(chosen), where(other)], [(0, 0, 0.1), (2, 0, 1)], atol=2e-3)
    assert (scene.frame_current, session()) == (1, None)


@pytest.mark.parametrize("parented", [False, True])
def test_apply_pose_keeps_the_zero_of_the_joints(scene, parented):
    upper, shoulder = pendulum()
    lower = box("Lower", (1.2, 0, 1))
    elbow = hinge(upper, lower, (0.8, 0, 1))
    if parented:
        adopt(upper, elbow)
    states = [each.physics_assets.state for each in (shoulder, elbow)]
    ops.preview_start()
    play(9)
    angles, posed = [each.joint_position for each in states], world(lower)
    assert min(np.abs(angles)) > 0.1
    ops.apply_pose()
    scene.frame_set(1)
    ops.preview_start()
    assert_allclose([each.joint_position for each in states], angles, atol=1e-4)
    assert_allclose(world(lower), posed, atol=1e-5)
    assert session().frame.joints.gap.max() < 1e-3
