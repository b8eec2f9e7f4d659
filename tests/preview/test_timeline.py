"""The preview against the timeline: frame rates, jumps, scrubbing and animated inputs."""

import json

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from physics_assets.addon import preview
from physics_assets.addon.preview.tools.recording import record_trajectory
from physics_assets.engines.worker import Worker
from physics_assets.model.report import AssetError, Report
from support.files import PARITY
from support.motion import assert_same_motion
from support.previewing import (
    GRAVITY,
    box,
    channels,
    drive,
    empty,
    floor,
    key,
    notes,
    ops,
    pendulum,
    play,
    session,
    tumbler,
    where,
    world,
)  # fmt: skip


@pytest.mark.parametrize(("fps", "base", "start"), [(24, 1, 1), (60, 1, 0), (30, 1.001, 100), (7, 1, 5), (240, 1, 1)])
def test_a_body_falls_by_the_clock_at_any_frame_rate(scene, fps, base, start):
    scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end = fps, base, start, start + 2
    body = box(location=(0, 0, 0))
    ops.preview_start()
    scene.frame_set(start + fps)
    assert where(body)[2] == pytest.approx(-GRAVITY * base**2 / 2, rel=0.01)
    scene.frame_set(start - 3)
    assert where(body)[2] == 0


def test_a_subframe_lies_between_its_frames(scene):
    body = box(location=(0, 0, 0), body={"linear_velocity": (24, 0, 0)})
    ops.preview_start()
    scene.frame_set(3, subframe=0.25)
    assert where(body)[0] == pytest.approx(2.25, abs=1e-4)


def test_lengths_follow_the_unit_scale(scene):
    scene.unit_settings.scale_length, scene.gravity = 0.01, (0, 0, -981)
    body = box(location=(0, 0, 100), scale=(100, 100, 100))
    ground = floor()
    ground.scale, ground.location.z = (5000, 5000, 100), -10
    ops.preview_start()
    scene.frame_set(7)
    assert where(body)[2] == pytest.approx(100 - 981 / 32, abs=1)
    assert_allclose(body.physics_assets.state.position, where(body), atol=1e-3)
    scene.frame_set(40)
    assert where(body)[2] == pytest.approx(10, abs=0.2)


def shelf(kind="KINEMATIC"):
    """A box carried by something that goes out and comes back, so that a skipped frame would show."""
    carrier = floor(kind)
    key(carrier, "location", {1: -0.1, 10: 0.2, 20: -0.1}, 2)
    key(carrier, "location", {1: 0, 10: 0.3, 20: 0}, 0)
    return box(location=(0, 0, 0.1))


def driven_arm():
    bob, joint = pendulum()
    motor = joint.physics_assets.joint.angular.drive
    motor.enabled, motor.damping = True, 1000
    key(joint, "physics_assets.joint.angular.drive.target_velocity", {1: 0, 10: 3, 20: 0})
    return bob


def chaser():
    """A kinematic floor that a constraint keeps below a flying body, with a box on it."""
    flyer = box("Flyer", (0, 3, 2), body={"linear_velocity": (0.5, 0, 0), "disable_gravity": True})
    constraint = floor("KINEMATIC").constraints.new("COPY_LOCATION")
    constraint.target, constraint.use_y, constraint.use_z = flyer, False, False
    return box(location=(0, 0, 0.1))


def controller():
    """A drive whose target a driver takes from the state of a falling body."""
    bob, joint = pendulum()
    motor = joint.physics_assets.joint.angular.drive
    motor.enabled, motor.stiffness, motor.damping = True, 2000, 100
    path = "physics_assets.joint.angular.drive.target_position"
    drive(joint, path, -1, box("Weight", (5, 0, 0)), "physics_assets.state.position[2]", "value / 4")
    return bob


@pytest.mark.parametrize("build", [shelf, lambda: shelf(None), driven_arm, chaser, controller])
@pytest.mark.parametrize("cache_size", [512, 0])
def test_playing_jumping_and_scrubbing_give_the_same_motion(scene, build, cache_size):
    scene.physics_assets.preview.cache_size = cache_size
    body = build()
    ops.preview_start()
    played = {}
    for frame in range(1, 25):
        scene.frame_set(frame)
        played[frame] = world(body)
    assert max(np.abs(each - played[1]).max() for each in played.values()) > 0.1
    scene.frame_set(1)
    ops.preview_start()
    for frame in (9, 4, 10, 22, 23, 2, 24, 1, 15):
        scene.frame_set(frame)
        assert scene.frame_current == frame
        assert_allclose(world(body), played[frame], rtol=0, atol=2e-7, err_msg=f"frame {frame}")


@pytest.mark.parametrize("hidden", [False, True])
def test_a_keyed_drive_target_turns_the_joint(scene, hidden):
    driven_arm()
    joint = scene.objects["Hinge"]
    joint.hide_viewport = hidden
    ops.preview_start()
    scene.frame_set(20)
    assert joint.physics_assets.state.joint_position == pytest.approx(3 * 19 / 24 / 2, abs=0.06)


def test_a_kinematic_body_that_is_disabled_in_viewports_follows_its_keys(scene):
    body = shelf()
    scene.objects["Floor"].hide_viewport = True
    ops.preview_start()
    scene.frame_set(10)
    assert where(body)[2] == pytest.approx(0.4, abs=0.005)


def test_a_kinematic_body_follows_an_animated_parent(scene):
    lift = empty("Lift")
    key(lift, "location", {1: 0, 25: 0.5}, 2)
    floor("KINEMATIC").parent = lift
    body = box(location=(0, 0, 0.1))
    ops.preview_start()
    scene.frame_set(13)
    assert where(body)[2] == pytest.approx(0.35, abs=0.005)


def test_starting_on_a_later_frame_shows_that_frame(scene):
    body = shelf()
    scene.frame_set(10)
    ops.preview_start()
    assert scene.frame_current == 10
    assert where(body)[2] == pytest.approx(0.4, abs=0.005)


def test_scrubbing_simulates_nothing_again(scene, monkeypatch):
    shelf()
    ops.preview_start()
    play(15)
    monkeypatch.setattr(Worker, "ask", None)
    play(15, first=1)
    assert not session().error


def test_the_cache_stays_under_its_cap(scene):
    scene.physics_assets.preview.cache_size = 1
    bodies = [tumbler(location=(index, 0, 0)) for index in range(100)]
    ops.preview_start()
    cache, seen = session().playback.cache, {}
    for frame in range(1, 120):
        scene.frame_set(frame)
        seen[frame] = world(bodies[7])
        assert cache.nbytes <= 1 << 20
    assert 119 * session().frame.nbytes > 1 << 20
    for frame in (118, 37, 2):
        scene.frame_set(frame)
        assert_array_equal(world(bodies[7]), seen[frame])


def test_a_failure_stops_the_preview_and_says_why(scene):
    box("Rocket", body={"linear_velocity": (3e8, 0, 0)})
    before = channels()
    ops.preview_start()
    play(120)
    assert "Rocket" in session().error
    assert not preview.is_running(scene)
    assert channels() == before
    with pytest.raises(AssetError, match="Rocket"):
        record_trajectory(bpy.context, 5)
    ops.preview_stop()
    assert session() is None


def test_a_scene_that_cannot_be_read_does_not_start(scene):
    box("Lost", parent=empty("Parent")).matrix_parent_inverse[0][3] = float("nan")
    with pytest.raises(RuntimeError, match="Lost"):
        ops.preview_start()
    assert session() is None


def test_a_scene_without_physics_plays(scene):
    empty("Camera")
    ops.preview_start()
    play(3)
    assert preview.is_running(scene)


def test_what_cannot_be_animated_is_reported(scene):
    key(floor("KINEMATIC"), "scale", {1: 50, 10: 20}, 0)
    key(scene, "gravity", {1: -9.81, 10: 0}, 2)
    key(box(), "location", {1: 0, 10: 2}, 0)
    ops.preview_start()
    play(5)
    assert all(part in notes() for part in ("Floor: scale", "gravity", "Box: animation"))


@pytest.mark.parametrize("fps", [24, 60])
@pytest.mark.parametrize("name", ["body_kinematic_shelf", "stage_instances", "stage_centimetres_y_up", "desk_lamp"])
def test_a_recorded_trajectory_is_that_of_physx(scene, name, fps):
    reference = json.loads((PARITY / f"{name}.json").read_text())
    scene.render.fps = fps
    key(empty("Keeps the frame rate"), "location", {1: 0, 2: 1})
    ops.import_usd(filepath=str(PARITY / f"{name}.usda"))
    scene.frame_end = 3
    scene.frame_set(2)
    before = channels()
    seconds = (len(reference["bodies"][0]["position"]) - 1) / 60
    assert_same_motion(reference, record_trajectory(bpy.context, seconds, Report()))
    assert (channels(), scene.frame_current) == (before, 2)


@pytest.mark.parametrize("build", [shelf, controller])
def test_recording_agrees_with_playback_and_leaves_it_running(scene, build):
    scene.render.fps = 60
    body = build()
    ops.preview_start()
    scene.frame_set(13)
    shown = where(body)
    tracks = {each["name"]: each for each in record_trajectory(bpy.context, 0.2)["bodies"]}
    assert_allclose(tracks[body.name]["position"][12], shown, atol=2e-6)
    assert_array_equal(where(body), shown)


def test_a_render_shows_the_simulation(scene, tmp_path):
    body = shelf()
    scene.camera = empty("Camera", (0, -3, 0), bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.filepath, scene.frame_end, scene.frame_step = str(tmp_path / "frame"), 4, 1
    ops.preview_start()
    bpy.ops.render.render(animation=True)
    assert session().playback.cache.end == 3
    scene.frame_set(4)
    assert where(body)[2] == pytest.approx(0.2, abs=0.005)
