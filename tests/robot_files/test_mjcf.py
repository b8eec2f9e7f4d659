"""MJCF in and out, judged by MuJoCo."""

import json
import math
import runpy

import bpy
import mujoco
import numpy as np
import pytest

from physics_assets import cli
from physics_assets.addon import api
from physics_assets.io.formats import MJCF
from physics_assets.io.mjcf.writing.runnable import runnable
from physics_assets.model.filtering import group_table
from physics_assets.model.report import AssetError, Report
from physics_assets.stepper import record_trajectory
from support import robot_judges as judges
from support.files import PARITY, ROOT
from support.motion import assert_same_motion, worst_errors
from support.mujoco_runs import run_file, run_in_mujoco, started
from support.random_scenes import random_scene
from support.robot_files import DIGGER, ROVER, compiled, exported, link, mjcf, named, read, saved, stored_joint, urdf
from support.scenes import Scene, drive

BALL = '<geom size="0.05"/>'


def test_a_round_trip_keeps_the_model_and_its_motion(scene, tmp_path):
    api.import_file(DIGGER)
    original, (copy, report) = compiled(DIGGER), exported(tmp_path / "copy.xml")
    assert [each for each in report if not each.field.startswith("check")] == []
    for positions in (judges.random_positions(original, seed) for seed in range(3)):
        worst, lost = judges.differences(*(judges.read_with_mujoco(each, positions) for each in (original, copy)))
        assert max(worst.values()) < 1e-5 and lost == []
    for name in [
        "qpos0",
        "qpos_spring",
        "jnt_range",
        "dof_armature",
        "dof_damping",
        "key_qpos",
        "key_ctrl",
        "geom_contype",
        "geom_type",
    ]:
        assert getattr(copy, name) == pytest.approx(getattr(original, name), abs=1e-6), name
    assert started(copy).sensordata == pytest.approx(started(original).sensordata, abs=1e-6)
    errors = worst_errors(run_file(DIGGER, 1), run_file(tmp_path / "copy.xml", 1))
    assert errors["position"] < 1e-5 and errors["rotation"] < 0.05


def test_the_preview_of_an_import_moves_as_mujoco_does():
    assert_same_motion(run_file(DIGGER, 0.7), record_trajectory(read(DIGGER)[0], 0.7))


def test_actuators_and_springs_become_drives_in_our_coordinates():
    joints, ref = named(read(DIGGER)[0].joints), math.radians(15)
    lift, crank, slew, stick = (
        joints[name].settings.angular for name in ("lift", "crank_joint", "slew", "stick_joint")
    )
    assert (lift.drive.stiffness, lift.drive.damping, lift.drive.max_force) == (80, 4, 30)
    assert (lift.drive.target_position, lift.start_position, lift.upper) == pytest.approx(
        [-0.3 - ref, -0.1 - ref, math.pi / 4]
    )
    assert (crank.drive.stiffness, crank.drive.damping, crank.drive.target_velocity) == (0, 2, 1.5)
    assert (slew.drive.enabled, slew.drive.max_force) == (False, 10)
    assert (stick.drive.stiffness, stick.drive.target_position) == pytest.approx([3, math.radians(20)])


def _force(model, name):
    data = started(model)
    return float(data.joint(name).qfrc_actuator[0] + data.joint(name).qfrc_passive[0])


@pytest.mark.parametrize(
    ("obj", "name", "edit", "force"),
    [
        ("lift", "lift", {"target_position": -0.2}, 80 * (-0.2 + 0.1 + math.radians(15))),
        ("lift", "lift", {"stiffness": 10}, 10 * -0.2),
        ("crank_joint", "crank", {"target_velocity": -3}, 2 * -3),
        ("stick_joint", "stick", {"target_position": 1}, 3 * 0.7),
        ("slew", "slew", {"enabled": True, "stiffness": 7, "target_position": 1}, 7 * 0.8),
    ],
)
def test_an_edited_drive_pushes_in_mujoco_as_it_says(obj, name, edit, force, tmp_path):
    asset = read(DIGGER)[0]
    for setting, value in edit.items():
        setattr(named(asset.joints)[obj].settings.angular.drive, setting, value)
    MJCF.write(asset, tmp_path / "copy.xml", Report())
    model = compiled(tmp_path / "copy.xml")
    assert _force(model, name) == pytest.approx(force, rel=1e-5)
    assert [model.actuator(index).name for index in range(3)] == ["lift", "crank", "slew"]


def test_kept_sensors_follow_renames_and_are_reported_when_their_part_is_gone(scene, tmp_path):
    api.import_file(DIGGER)
    bpy.data.objects["lift"].name = "hoist"
    bpy.data.objects.remove(bpy.data.objects["tip"])
    model, report = exported(tmp_path / "copy.xml")
    assert model.nsensor == 1 and model.joint(model.sensor("lifted").objid[0]).name == "hoist"
    assert [each.subject for each in report if each.kind == "dropped"] == ["reach"]


FINGER = """<body pos="0 0 1"><joint name="a" axis="0 1 0" damping="0.02"/>
<geom size="0.02" fromto="0 0 0 0.2 0 0" type="capsule"/>
<body pos="0.2 0 0"><joint name="b" axis="0 1 0" damping="0.02" ref="10"/>
<geom size="0.02" fromto="0 0 0 0.2 0 0" type="capsule"/></body></body>"""
TERMS = '<joint joint="a" coef="0.5"/><joint joint="b" coef="-1.5"/>'
MECHANISMS = {
    "tendon spring": (
        FINGER,
        f'<tendon><fixed stiffness="2" damping="0.05" springlength="0.1">{TERMS}</fixed></tendon>',
    ),
    "tendon limit": (FINGER, f'<tendon><fixed range="-0.4 0" solreflimit="0.004 1">{TERMS}</fixed></tendon>'),
    "tendon equality": (
        FINGER,
        f'<tendon><fixed name="t">{TERMS}</fixed></tendon><equality><tendon tendon1="t" solref="0.004 1"/></equality>',
    ),
    "rope": (
        f'<site name="a" pos="0 0 1"/><body pos="0.5 0 0.6"><freejoint/>{BALL}<site name="b"/></body>',
        '<tendon><spatial range="0 0.6404" solreflimit="0.004 1"><site site="a"/><site site="b"/></spatial></tendon>',
    ),
    "ball spring": (
        '<body><joint type="ball" stiffness="4" damping="0.1"/><geom size="0.05" pos="0.2 0.1 0"/></body>',
        "",
    ),
    "weld": (
        f'{FINGER}<body name="load" pos="0.4 0.2 1" euler="20 0 0"><freejoint/>{BALL}</body>'.replace(
            '<body pos="0.2', '<body name="tip" pos="0.2'
        ),
        '<equality><weld body1="tip" body2="load" anchor="0.1 0 0" solref="0.004 1"/></equality>',
    ),
    "no gravity on one": (
        f'<body gravcomp="1"><freejoint/>{BALL}</body><body pos="1 0 0"><freejoint/>{BALL}</body>',
        "",
    ),
}


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_mechanism_moves_in_the_preview_and_after_a_round_trip_as_in_mujoco(tmp_path, name):
    bodies, more = MECHANISMS[name]
    path = mjcf(tmp_path, bodies, f'<option timestep="0.0005"/>{more}')
    asset, original = read(path)[0], run_file(path, 0.35)
    assert_same_motion(original, record_trajectory(asset, 0.35))
    MJCF.write(asset, tmp_path / "copy.xml", Report())
    assert worst_errors(original, run_file(tmp_path / "copy.xml", 0.35))["position"] < 1e-5


def test_a_servo_on_a_tendon_gives_each_joint_the_force_that_mujoco_does(tmp_path):
    more = (
        f'<tendon><fixed name="t">{TERMS}</fixed></tendon><actuator><position tendon="t" kp="10" gear="2"/></actuator>'
    )
    path = mjcf(tmp_path, FINGER.replace(' ref="10"', ""), f'{more}<keyframe><key name="home" ctrl="0.8"/></keyframe>')
    asset, model = read(path)[0], compiled(path)
    drives = {name: each.settings.angular.drive for name, each in named(asset.joints).items() if name in "ab"}
    assert {name: each.stiffness * each.target_position for name, each in drives.items()} == pytest.approx(
        {name: _force(model, name) for name in "ab"}
    )
    for each in drives.values():
        each.target_position *= 0.5
    MJCF.write(asset, tmp_path / "copy.xml", Report())
    assert compiled(tmp_path / "copy.xml").key_ctrl.tolist() == [[pytest.approx(0.4)]]


def _touching(model):
    contacts = started(model).contact
    return {frozenset(model.geom(index).name for index in pair) for pair in contacts.geom.tolist()}


@pytest.mark.parametrize("seed", range(4))
def test_the_same_geoms_touch_when_the_filters_are_made_anew_from_ours(tmp_path, seed):
    random, bodies = np.random.default_rng(seed), ""
    for number in range(7):
        masks = 'contype="{}" conaffinity="{}"'.format(*random.integers(0, 4, 2))
        joint = '<joint type="slide"/>' * (random.random() < 0.6)
        own = f'<body name="b{number}" pos="0.001 0 0">{joint}<geom name="g{number}" size="0.1" {masks}/>'
        bodies = f"{own}{bodies}</body>" if random.random() < 0.7 else f"{own}</body>{bodies}"
    path = mjcf(tmp_path, bodies, '<contact><exclude body1="b1" body2="b5"/></contact>')
    made = runnable(read(path)[0], Report())
    assert _touching(mujoco.MjModel.from_xml_string(made.xml, made.assets)) == _touching(compiled(path))


def test_an_explicit_pair_collides_whatever_its_masks(tmp_path):
    geoms = "".join(
        f'<body><freejoint/><geom name="{name}" size="0.1" contype="0" conaffinity="0"/></body>' for name in "abc"
    )
    asset, _ = read(mjcf(tmp_path, geoms, '<contact><pair geom1="a" geom2="b"/></contact>'))
    (first, second), collides = group_table(asset)
    assert collides[first, second] and not collides[first, first]


def test_what_only_mujoco_simulates_is_reported_checked_and_written_back(scene, tmp_path):
    more = '<option viscosity="0.2"/><actuator><motor name="thrust" site="s" gear="0 0 1 0 0 0"/></actuator>'
    report = api.import_file(
        mjcf(tmp_path, '<body><freejoint/><geom size="0.1" fluidshape="ellipsoid"/><site name="s"/></body>', more)
    )
    (finding,) = (each for each in api.check() if each.code == "not-simulated")
    assert all(
        word in text for word in ("viscosity", "actuator", "fluidshape") for text in (str(report), finding.problem)
    )
    model, _ = exported(tmp_path / "copy.xml")
    assert (model.opt.viscosity, model.actuator("thrust").gear[2], model.geom_fluid[0, 0]) == (0.2, 1, 1)


def test_a_mesh_and_a_height_field_lie_where_mujoco_has_them(scene, tmp_path):
    assets = '<mesh name="m" vertex="1 0 0  1.2 0 0  1 0.4 0  1 0 0.6" scale="1 -1 1"/>'
    assets += '<hfield name="h" nrow="2" ncol="3" size="1 2 0.5 0.1" elevation="0 0.2 0.4 0.6 0.8 1"/>'
    path = mjcf(
        tmp_path,
        '<geom type="hfield" hfield="h"/><geom name="wedge" type="mesh" mesh="m" pos="0 0 2" euler="0 0 90"/>',
        f"<asset>{assets}</asset>",
    )
    api.import_file(path)
    wedge = bpy.data.objects["wedge"]
    assert np.sum([wedge.matrix_world @ each.co for each in wedge.data.vertices], axis=0) == pytest.approx(
        [0.4, 4.2, 8.6]
    )
    for point in ((0.6, 1.1, 5), (-0.5, -1.5, 5), (0.05, 1.05, 5)):
        hits = [
            mujoco.mj_ray(each, started(each), np.array(point), np.array([0, 0, -1.0]), None, 1, -1, None)
            for each in (compiled(path), exported(tmp_path / "copy.xml")[0])
        ]
        ours = 5 - scene.ray_cast(bpy.context.evaluated_depsgraph_get(), point, (0, 0, -1))[1].z
        assert hits == pytest.approx([ours] * 2, abs=1e-5)


def test_includes_other_encodings_and_a_missing_mesh(tmp_path):
    saved(
        tmp_path / "parts/arm.xml",
        f'<mujocoinclude><body name="Ärm"><joint/>{BALL}<geom type="mesh" mesh="shell"/></body></mujocoinclude>'.encode(
            "utf-16"
        ),
    )
    path = mjcf(
        tmp_path,
        '<include file="Parts\\arm.xml"/>',
        '<compiler meshdir="meshes"/><asset><mesh file="shell.stl"/></asset>',
    )
    asset, (entry,) = read(path)
    assert named(asset.bodies)["Ärm"].settings.mass == pytest.approx(4000 / 3 * math.pi * 0.05**3, rel=1e-4)
    assert entry.is_error and "shell.stl" in entry.message and str(tmp_path / "meshes") in entry.message


@pytest.mark.parametrize(
    ("bodies", "cause"),
    [
        ("<body><joint/></body>", "MuJoCo refuses it: mass and inertia"),
        ('<geom sighs="1"/>', "MuJoCo refuses it.*sighs"),
        ('<geom size="0,5"/>', "line 1: size is '0,5'"),
        ('<geom size="1" pos="0 0 1e40"/>', "too large"),
        ('<include file="model.xml"/>', "includes itself"),
        ('<include file="gone.xml"/>', "'gone.xml' is not in"),
        ("<body", "not well-formed"),
    ],
)
def test_a_file_that_is_no_use_is_refused_with_the_cause(tmp_path, bodies, cause):
    with pytest.raises(AssetError, match=f"model.xml: .*{cause}"):
        read(mjcf(tmp_path, bodies))


def test_an_xml_input_is_told_by_its_root(scene, tmp_path, capsys):
    path = saved(tmp_path / "rover.xml", ROVER.read_bytes())
    assert cli.main(["info", str(path), "--base", "FLOATING", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["bodies"]) == 4
    assert cli.main(["info", str(DIGGER), "--base", "FIXED"]) == 2
    assert (
        bpy.ops.physics_assets.import_mjcf(filepath=str(path)) == {"FINISHED"} and stored_joint("shoulder.001").enabled
    )


@pytest.mark.parametrize("name", ["desk_lamp", "gear_train"])
def test_the_examples_run_in_mujoco_as_previewed(scene, tmp_path, name):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["build"]()
    api.export_file(tmp_path / "example.xml")
    errors = worst_errors(api.simulate(1), run_file(tmp_path / "example.xml", 1))
    assert errors["position"] < 1e-3 and errors["rotation"] < 0.2 and errors["mass"] < 1e-5


@pytest.mark.parametrize(
    "name",
    [
        "four_bar_loop",
        "gear",
        "rack_and_pinion",
        "distance_rope",
        "d6_linear_box",
        "revolute_motor_force_limit",
        "filter_groups",
        "filter_pairs",
    ],
)
def test_an_export_moves_in_mujoco_as_its_stage_does_in_physx(name):
    reference = json.loads((PARITY / f"{name}.json").read_text())
    seconds = (len(reference["bodies"][0]["position"]) - 1) / reference["rate"]
    assert_same_motion(reference, run_in_mujoco(read(PARITY / f"{name}.usda")[0], seconds))


@pytest.mark.parametrize("seed", range(3))
def test_mujoco_compiles_any_rig(tmp_path, seed):
    asset = random_scene(seed, (8,))[0]
    MJCF.write(asset, tmp_path / "scene.xml", Report())
    assert compiled(tmp_path / "scene.xml").nbody > len(asset.bodies)


def test_an_engine_finds_bodies_and_moves_a_drives_targets():
    built = Scene(gravity=0)
    arm, hand = built.box((1, 0, 0), mass=1.0), built.box((0, 0, 3), kind="KINEMATIC")
    built.joint("REVOLUTE", None, arm, (0, 0, 0), drive("angular", stiffness=5, damping=2, target_position=0.2))
    made = runnable(built.asset, Report())
    model = mujoco.MjModel.from_xml_string(made.xml, made.assets)
    data = started(model)
    for path, value in (("target_position", 0.6), ("target_velocity", -1.0)):
        control = made.controls[0, f"angular.drive.{path}"]
        data.actuator(control.actuator).ctrl += control.scale * value + control.offset
    mujoco.mj_forward(model, data)
    assert data.joint(made.joints[0]["angular"].name).qfrc_actuator == pytest.approx([5 * 0.6 - 2])
    assert model.body(made.bodies[built.asset.bodies.index(hand)]).mocapid[0] == 0


def test_absolute_controls_are_the_targets_themselves(tmp_path):
    built = Scene()
    hinge = built.joint(
        "REVOLUTE", None, built.box((1, 0, 0)), (0, 0, 0), drive("angular", stiffness=5, target_position=0.2)
    )
    MJCF.write(built.asset, tmp_path / "arm.xml", Report(), absolute_controls=True)
    model = compiled(tmp_path / "arm.xml")
    assert model.key("home").ctrl == pytest.approx([0.2]) and _force(model, hinge.node.name) == pytest.approx(1)


def test_the_engine_runs_a_body_with_several_joints(scene, tmp_path):
    joints = '<joint type="slide" axis="0 0 1"/><joint axis="0 1 0"/>'
    api.import_file(mjcf(tmp_path, f'<body name="ball" pos="0 0 5">{joints}<geom size="0.1"/></body>'))
    (ball,) = [each for each in api.simulate(0.5, engine="mujoco")["bodies"] if each["name"] == "ball"]
    assert ball["position"][-1][2] == pytest.approx(5 - 9.81 * 0.5**2 / 2, abs=0.01)


def test_a_visual_of_no_size_does_not_stop_mujoco(scene, tmp_path):
    api.import_file(urdf(tmp_path, link("toe", '<visual><geometry><sphere radius="0"/></geometry></visual>')))
    assert exported(tmp_path / "toe.xml")[0].body("toe").mass[0] == pytest.approx(1)
