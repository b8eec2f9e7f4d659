"""PhysX and MuJoCo behind the preview, judged by closed forms. Those of PhysX skip where it is not installed."""

import json
import math

import bpy
import numpy as np
import pytest
from pytest import approx

from physics_assets.addon import api
from support.files import PARITY
from support.motion import assert_same_motion, worst_errors
from support.physx import physx_python, run_physx
from support.previewing import GRAVITY, box, channels, floor, hinge, key, notes, ops, play, session, where
from support.robots import REACH, arm
from support.usd import imported


@pytest.fixture(params=["PHYSX", "MUJOCO"])
def engine(request, scene, monkeypatch):
    if request.param == "PHYSX":
        monkeypatch.setenv("PHYSICS_ASSETS_PHYSX_PYTHON", physx_python())
    scene.physics_assets.preview.engine = request.param
    return request.param


def driven_arm(**drive):
    arm()
    for name in ("Shoulder", "Elbow"):
        stored = bpy.data.objects[name].physics_assets.joint.angular.drive
        for setting, value in {"enabled": True, "stiffness": 2e4, "damping": 1e3, **drive}.items():
            setattr(stored, setting, value)
    return bpy.data.objects["Shoulder"]


def test_it_plays_scrubs_and_leaves_the_scene_as_it_was(engine, scene):
    floor()
    cube, before = box(location=(0, 0, 3)), channels()
    ops.preview_start()
    play(13)
    assert where(cube)[2] == approx(3 - GRAVITY * 0.5**2 / 2, abs=0.05)
    assert cube.physics_assets.state.linear_velocity[2] == approx(-GRAVITY * 0.5, rel=0.01)
    half_way = where(cube)
    play(48)
    assert where(cube)[2] == approx(0.1, abs=0.005)
    scene.frame_set(13)
    assert np.array_equal(where(cube), half_way)
    ops.preview_stop()
    assert channels() == before


def test_contacts_are_where_a_body_rests(engine, scene):
    floor(), box(location=(2, 0, 0.1))
    scene.physics_assets.overlays.show_contacts = True
    ops.preview_start()
    play(4)
    points, normals = session().frame.contacts
    assert len(points) >= 3 and np.abs(points - (2, 0, 0)).max(0) == approx((0.1, 0.1, 0), abs=0.005)
    assert np.abs(normals[:, 2]) == approx(1)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_joint_shows_the_load_that_it_carries(engine, is_reversed):
    shoulder, angle = driven_arm(), 0.6
    shoulder.physics_assets.joint.angular.drive.target_position = angle
    if is_reversed:
        joint = shoulder.physics_assets.joint
        joint.body0, joint.body1 = joint.body1, joint.body0
    ops.preview_start()
    play(24)
    joints, sign = session().frame.joints, -1 if is_reversed else 1
    (index,) = [
        at for at, each in enumerate(session().playback.scene_asset.asset.joints) if each.node.name == "Shoulder"
    ]
    moment = (2 * REACH / 2 + 1.5 * REACH + 0.2 * (2 * REACH + 0.04)) * math.cos(angle)
    assert sign * joints.force[index] == approx((0, 0, 3.2 * GRAVITY), abs=0.3)
    assert sign * joints.torque[index] == approx((0, -moment * GRAVITY, 0), abs=0.2)


def test_a_keyed_target_and_one_that_is_changed_while_it_plays(engine):
    shoulder = driven_arm()
    key(shoulder, "physics_assets.joint.angular.drive.target_position", {1: 0, 10: 0.5})
    ops.preview_start()
    play(24)
    assert shoulder.physics_assets.state.joint_position == approx(0.5, abs=0.01)
    cache = session().playback.cache
    api.set_joint_positions(shoulder, {"Elbow": -1})
    play(48)
    assert bpy.data.objects["Elbow"].physics_assets.state.joint_position == approx(-1, abs=0.01)
    assert session().playback.cache is cache


def test_a_keyed_body_pushes_and_the_bake_keeps_the_motion(engine, scene):
    floor()
    key(box("Ram", (-0.3, 0, 0.11), "KINEMATIC"), "location", {1: -0.3, 49: 0.3})
    cube, scene.frame_end = box(location=(0, 0, 0.1)), 49
    ops.bake()
    scene.frame_set(49)
    assert session() is None and where(cube) == approx((0.5, 0, 0.1), abs=0.02)


def test_a_motors_whole_turns_are_counted(engine):
    joint = hinge(None, box(), (0, 0, 1))
    drive = joint.physics_assets.joint.angular.drive
    drive.enabled, drive.damping, drive.target_velocity = True, 50, 4 * math.pi
    ops.preview_start()
    play(25)
    assert joint.physics_assets.state.joint_position == approx(4 * math.pi, rel=0.03)


def test_what_it_cannot_do_is_said(engine):
    cube = box()
    key(floor(), "location", {1: 0, 10: 1})
    api.hand_over(box("Thrown", (2, 0, 1)), 10)
    ops.preview_start()
    play(3)
    assert "Floor" in notes() and "kinematic body" in notes() and "from the first frame" in notes()
    with pytest.raises(api.AssetError, match="cannot drag"):
        api.grab(cube)


@pytest.mark.parametrize(
    "name", ["articulation_arm", "body_kinematic_shelf", "filter_pairs", "four_bar_loop", "stage_centimetres_y_up"]
)
def test_physx_runs_the_export_as_it_runs_the_file_and_as_it_was_recorded(scene, name, tmp_path, monkeypatch):
    monkeypatch.setenv("PHYSICS_ASSETS_PHYSX_PYTHON", physx_python())
    imported(path := PARITY / f"{name}.usda")
    bpy.context.scene.physics_assets.steps_per_second = 480
    ours = api.simulate(2, engine="physx")
    assert worst_errors(run_physx([path], tmp_path, 2, 8)[name], ours)["position"] < 0.001
    assert_same_motion(json.loads(path.with_suffix(".json").read_text()), ours)
