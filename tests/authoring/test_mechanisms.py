"""Mimics, tendons, joint friction, constant forces and conveyors: stored, copied, scaled and posed with their rig."""

import math
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from pytest import approx

from physics_assets.addon import api
from physics_assets.addon.preview import running
from physics_assets.addon.preview.edits import tuning
from physics_assets.addon.scene.reader import read_scene
from physics_assets.addon.scene.writer import write_asset
from physics_assets.model.kinematics import joint_coordinates
from physics_assets.model.report import AssetError, Report
from physics_assets.model.settings.declaration import get_value, same_value, walk_settings
from support.physx import run_physx
from support.props import asset, box, named, select, track

ROOT = {"name": "cord", "is_root": True, "stiffness": 30.0, "gearing": 0.5, "rest_length": 2.0, "upper": 4.0}


@pytest.fixture
def finger(scene):
    """Two links on a bolted palm. The tip mimics the knuckle, and a tendon runs over both."""
    palm, near, far = (box(name, (index, 0, 2), (0.8, 0.1, 0.1)) for index, name in enumerate(("Palm", "Near", "Far")))
    for obj in (palm, near, far):
        api.add_body(obj, colliders=True)
    api.add_joint(None, palm, "FIXED", name="Bolt").physics_assets.articulation.enabled = True
    knuckle = api.add_joint(palm, near, location=(0.5, 0, 2), axis="Y", name="Knuckle", tendons=[ROOT])
    couplings = {"leader": knuckle, "mimic": {"enabled": True, "ratio": 2}, "tendons": [{"name": "cord"}]}
    limits = {"motion": "LIMITED", "lower": -3, "upper": 3}
    tip = api.add_joint(near, far, location=(1.5, 0, 2), axis="Y", name="Tip", angular=limits, **couplings)
    return SimpleNamespace(palm=palm, near=near, far=far, knuckle=knuckle, tip=tip)


def stored(obj):
    return obj.physics_assets.joint


def tendons(obj):
    return [(each.name, each.is_root, each.stiffness) for each in stored(obj).tendons]


def assert_same_settings(first, second):
    for path, _ in walk_settings(type(first)):
        assert same_value(get_value(first, path), get_value(second, path)), path


def test_lengths_and_speeds_are_in_blender_units_and_the_rest_in_si(finger, scene):
    scene.unit_settings.scale_length = 0.01
    slider = {"max_velocity": 50, "static_friction": 3, "drive": {"no_load_speed": 200, "speed_drop": 0.5}}
    mimic = {"enabled": True, "ratio": 0.25, "linear_offset": 10}
    api.add_joint(finger.far, box("Nail"), "PRISMATIC", name="Slide", linear=slider, mimic=mimic, leader=finger.tip)
    api.add_body(finger.far, constant_force={"force": (0, 0, 7)}, surface_velocity={"linear": (30, 0, 0)})
    model = asset()
    slide, body = named(model.joints, "Slide"), named(model.bodies, "Far").settings
    axis, (cord,) = slide.settings.linear, named(model.joints, "Knuckle").tendons
    assert (axis.max_velocity, axis.static_friction) == approx((0.5, 3))
    assert (axis.drive.no_load_speed, axis.drive.speed_drop) == approx((2, 0.5))
    assert (slide.settings.mimic.ratio, slide.settings.mimic.linear_offset) == approx((0.25, 0.1))
    assert (cord.gearing, cord.stiffness, cord.rest_length, cord.upper) == approx((0.5, 30, 0.02, 0.04))
    assert (body.constant_force.force[2], body.surface_velocity.linear[0]) == approx((7, 0.3))

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.unit_settings.scale_length = 0.1
    write_asset(bpy.context, model, {}, Report())
    for joint in asset().joints:
        before = named(model.joints, joint.node.name)
        assert (joint.leader and joint.leader.node.name) == (before.leader and before.leader.node.name)
        for pair in zip((joint.settings, *joint.tendons), (before.settings, *before.tendons), strict=True):
            assert_same_settings(*pair)


def test_a_duplicate_and_each_instance_follow_their_own_leader(finger, scene):
    select(*scene.objects)
    bpy.ops.object.duplicate()
    group = bpy.data.collections.new("Finger")
    for obj in bpy.context.selected_objects:
        group.objects.link(obj)
    bpy.ops.object.collection_instance_add(collection="Finger", location=(0, 5, 0))
    followers = [joint for joint in asset().joints if joint.leader]
    assert len({joint.leader for joint in followers}) == 3
    assert all(joint.leader.target1 is joint.target0 and len(joint.tendons) == 1 for joint in followers)


def test_a_leader_that_is_left_out_is_reported(finger):
    report = Report()
    model = read_scene(bpy.context, [finger.near, finger.far, finger.tip], report).asset
    assert model.joints[0].leader is None
    assert [entry.subject for entry in report if "its leader Knuckle is left out" in entry.message] == ["Tip"]


def test_the_buttons_continue_a_tendon_or_start_one(finger):
    select(finger.knuckle)
    bpy.ops.physics_assets.add_tendon()
    select(finger.tip)
    bpy.ops.physics_assets.add_tendon()
    bpy.ops.physics_assets.add_tendon()
    assert tendons(finger.knuckle) == [("cord", True, 30), ("tendon1", True, 0)]
    assert tendons(finger.tip) == [("cord", False, 0), ("tendon1", False, 0), ("tendon2", True, 0)]
    bpy.ops.physics_assets.remove_tendon(index=1)
    assert [each.name for each in named(asset().joints, "Tip").tendons] == ["cord", "tendon2"]
    with pytest.raises(RuntimeError, match="no tendon in row 5"):
        bpy.ops.physics_assets.remove_tendon(index=5)


@pytest.mark.parametrize("bad", [[{"stiffness": -1}], [{"colour": 1}], {"name": "cord"}, ["cord"]])
def test_a_bad_tendon_is_refused_and_adds_no_joint(finger, bad):
    with pytest.raises(AssetError):
        api.add_joint(finger.palm, finger.far, name="Bad", tendons=bad)
    assert "Bad" not in bpy.data.objects


def test_copying_leaves_each_tendon_one_root_and_no_joint_its_own_leader(finger):
    thumb = api.add_joint(finger.palm, box("Thumb"), name="Thumb Joint", tendons=[{"name": "old"}])
    select(thumb, finger.knuckle, finger.tip)
    bpy.ops.physics_assets.copy_physics()
    assert (stored(thumb).leader, stored(thumb).mimic.ratio) == (finger.knuckle, 2)
    assert (stored(finger.knuckle).leader, stored(finger.knuckle).mimic.enabled) == (None, False)
    assert (tendons(finger.knuckle), tendons(thumb)) == ([("cord", True, 30)], [("cord", False, 0)])

    select(thumb, finger.tip, finger.knuckle)
    bpy.ops.physics_assets.copy_physics()
    assert (tendons(thumb), tendons(finger.tip)) == ([("cord", True, 30)], [("cord", False, 30)])


def test_an_older_armature_is_copied_as_it_is_and_acts_once_it_is_set(finger):
    older = api.add_joint(finger.palm, box("Thumb"), older_armature=True, armature=0.5)
    select(finger.tip, older)
    bpy.ops.physics_assets.copy_physics()
    assert stored(older).older_armature and stored(finger.tip).older_armature
    stored(older).armature = 0.25
    assert not stored(older).older_armature


def test_holding_a_pose_drives_the_leader_for_its_follower(finger):
    stored(finger.tip).mimic.enabled = False
    assert api.hold_pose(finger.far) == [finger.knuckle, finger.tip]
    alone, carried = (stored(each).angular.drive.stiffness for each in (finger.knuckle, finger.tip))
    stored(finger.tip).mimic.enabled = True
    assert api.hold_pose(finger.far) == [finger.knuckle]
    assert not stored(finger.tip).angular.drive.enabled
    assert stored(finger.knuckle).angular.drive.stiffness == approx(alone + 4 * carried)
    with pytest.raises(AssetError, match="Tip: it mimics Knuckle"):
        api.hold_pose(finger.tip)
    # Outside an articulation the mimic holds nothing.
    bpy.data.objects["Bolt"].physics_assets.articulation.enabled = False
    assert api.hold_pose(finger.tip) == [finger.tip]


@pytest.mark.parametrize(
    ("path", "effect"),
    [
        ("joint.angular.static_friction", "live"),
        ("joint.angular.use_max_velocity", "live"),
        ("joint.angular.drive.speed_drop", "live"),
        ("joint.cone.starts_at_zero", "rebuild"),
        ("joint.older_armature", "live"),
        ("joint.mimic.ratio", "live"),
        ("joint.mimic.enabled", "rebuild"),
        ("joint.leader", "rebuild"),
        ("joint.tendons[0].offset", "live"),
        ("joint.tendons[0].is_root", "rebuild"),
        ("body.constant_force.force", "live"),
        ("body.surface_velocity.linear", "live"),
        ("body.solve_contacts", "rebuild"),
    ],
)
def test_numbers_are_tuned_live_and_what_joins_joints_starts_again(finger, path, effect):
    group, _, name = path.rpartition(".")
    assert tuning.effect_of(finger.tip.physics_assets.path_resolve(group), name) == effect


def test_tuning_live_keeps_the_couplings(finger, scene):
    read = read_scene(bpy.context)
    stored(finger.tip).mimic.ratio, stored(finger.tip).tendons[0].gearing = 3, 4
    tuning.take_settings(scene, read, {finger.tip})
    tip = named(read.asset.joints, "Tip")
    assert (tip.settings.mimic.ratio, tip.tendons[0].gearing, tip.leader.node.name) == (3, 4, "Knuckle")


def test_a_running_preview_notices_a_script_that_changes_the_list_of_tendons(finger, scene):
    def previewed_after(edit):
        edit()
        scene.frame_set(scene.frame_current + 1)
        return len(named(running.current(scene).playback.scene_asset.asset.joints, "Tip").tendons)

    assert previewed_after(bpy.ops.physics_assets.preview_start) == 1
    assert previewed_after(stored(finger.tip).tendons.clear) == 0
    assert previewed_after(lambda: setattr(stored(finger.tip).tendons.add(), "gearing", 2)) == 1


@pytest.mark.parametrize("target", [0.8, 4.0, -7.0])
def test_an_applied_pose_is_where_an_articulation_starts(finger, scene, target):
    scene.use_gravity = False
    for obj in (finger.tip, finger.far):
        bpy.data.objects.remove(obj)
    hinge = stored(finger.knuckle)
    hinge.tendons.clear()
    api.tune_spring(finger.knuckle, 3)
    hinge.angular.start_position, hinge.angular.drive.target_position = 0, target
    bpy.ops.physics_assets.apply_pose(seconds=2)

    joint = named(asset().joints, "Knuckle")
    turned, start = joint_coordinates(joint.frame0, joint.frame1)[4], joint.settings.angular.start_position
    assert turned == approx(math.remainder(target, math.tau), abs=2e-3)
    assert start is None if abs(target) < math.pi else start == approx(target, abs=2e-3)
    path = track(api.simulate(0.2), "Near")
    assert np.abs(path - finger.near.matrix_world.translation).max() < 2e-3


def test_an_applied_pose_is_where_a_ball_starts(finger):
    for joint in (finger.knuckle, finger.tip):
        stored(joint).tendons.clear()
    ball = stored(finger.tip)
    ball.kind, ball.mimic.enabled, ball.cone.starts_at_zero = "SPHERICAL", False, True
    bpy.ops.physics_assets.apply_pose(seconds=0.3)
    assert not ball.cone.starts_at_zero
    assert track(api.simulate(0.05), "Far")[0] == approx(finger.far.matrix_world.translation[:], abs=1e-3)


@pytest.mark.physx
@pytest.mark.parametrize("target", [0.8, 4.0])
def test_physx_starts_and_stays_in_an_applied_pose(finger, scene, tmp_path, target):
    scene.use_gravity = False
    for obj in (finger.tip, finger.far):
        bpy.data.objects.remove(obj)
    hinge = stored(finger.knuckle)
    hinge.tendons.clear()
    api.tune_spring(finger.knuckle, 3)
    hinge.angular.motion, hinge.angular.lower, hinge.angular.upper = "LIMITED", -5, 5
    hinge.angular.start_position, hinge.angular.drive.target_position = 0, target
    bpy.ops.physics_assets.apply_pose(seconds=2)
    api.export_file(tmp_path / "posed.usda")
    bodies = run_physx([tmp_path / "posed.usda"], tmp_path, 0.5, 4)["posed"]["bodies"]
    (path,) = (np.array(each["position"]) for each in bodies if each["name"].endswith("Near"))
    assert np.abs(path - finger.near.matrix_world.translation).max() < 2e-3


@pytest.mark.parametrize("local", [True, False])
def test_a_thruster_and_a_turntable_push_the_same_after_their_transforms_are_applied(scene, local):
    table = box("Table", (1, 2, 3), rotation=(0.3, 0.2, 1), scale=(2, 3, 0.5))
    push = {"enabled": True, "local": local, "force": (1, 2, 3), "torque": (4, 0, 1)}
    surface = {"enabled": True, "local": local, "linear": (0.5, 0, 0), "angular": (0, 0.2, 2)}
    api.add_collider(table, "CONVEX_HULL")
    api.add_body(table, constant_force=push, surface_velocity=surface)

    def in_the_world():
        (body,) = asset().bodies
        push, surface, pose = body.settings.constant_force, body.settings.surface_velocity, body.node.pose
        turn = pose[:3, :3] if local else np.eye(3)
        spin = turn @ surface.angular
        return [*turn @ push.force, *turn @ push.torque, *spin, *(turn @ surface.linear - np.cross(spin, pose[:3, 3]))]

    before = in_the_world()
    select(table)
    for channel in ("scale", "rotation", "location"):
        bpy.ops.object.transform_apply(**{"location": False, "rotation": False, "scale": False, channel: True})
        assert in_the_world() == approx(before, abs=1e-4), channel
