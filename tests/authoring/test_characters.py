"""Ragdolls of characters as other programs make them, and handing bodies from animation to physics."""

import json
import math

import bpy
import numpy as np
import pytest
from pytest import approx

from physics_assets.addon import api
from support.characters import bone_matrices, bone_name, person, rigify, skin_points
from support.previewing import GRAVITY, key, ops, play
from support.previewing import box as body_box
from support.props import asset, build_example, mass_of, named, track

PARTS = [
    ("pelvis", ""),
    ("head", ""),
    *((p, s) for p in ("thigh", "shin", "foot", "arm", "forearm", "hand") for s in "LR"),
]


def weight(bodies):
    return sum(mass_of(each.name).mass for each in bodies.values())


@pytest.mark.parametrize(
    ("style", "options"),
    [("mixamo", {"as_imported": True}), ("unreal", {"droop": 0.8}), ("vrm", {}), ("nameless", {"as_imported": True})],
)
def test_a_person_gets_a_persons_bodies_weight_and_hinges(scene, style, options):
    bodies = api.add_ragdoll(person(style, **options)[0])
    assert {bone_name(style, *each) for each in PARTS} <= bodies.keys() and len(bodies) == 16
    assert 55 < weight(bodies) < 90
    hinges = {joint.target1.name for joint in asset().joints if joint.settings.kind == "REVOLUTE"}
    assert hinges == {bodies[bone_name(style, part, side)].name for part in ("shin", "forearm") for side in "LR"}
    assert len(asset().joints) == 15 and api.check() == []


@pytest.mark.parametrize(("part", "tip", "way"), [("shin", "foot", 1), ("forearm", "hand", -1)])
def test_knees_bend_backward_and_elbows_forward(scene, part, tip, way):
    bodies = api.add_ragdoll(person(as_imported=True)[0])
    for side in "LR":
        scene.gravity = 0, way * GRAVITY, 0
        for name, body in bodies.items():
            is_loose = name in (bone_name("mixamo", part, side), bone_name("mixamo", tip, side))
            body.physics_assets.body.kind = "DYNAMIC" if is_loose else "STATIC"
        end = bodies[bone_name("mixamo", tip, side)].name
        assert np.ptp(track(api.simulate(0.4), end)[:, 1]) > 0.2
        scene.gravity.y *= -1
        assert np.ptp(track(api.simulate(0.4), end)[:, 1]) < 0.05


@pytest.mark.parametrize(("metarig", "most"), [("basic_human", 16), ("basic_quadruped", 40)])
def test_a_rigify_rig_is_one_ragdoll_whose_skin_stays_whole(scene, tmp_path, metarig, most):
    rig, skin = rigify(metarig, tmp_path)
    api.add_ground_plane()
    bodies = api.add_ragdoll(rig)
    assert len(asset().joints) + 1 == len(bodies) <= most
    assert "ragdoll-in-pieces" not in [each.code for each in api.check()]
    rig.location.z += 3
    start = skin_points(skin)
    ops.preview_start()
    play(9)
    assert skin_points(skin) - start == approx(np.tile((0, 0, -GRAVITY / 18), (len(start), 1)), abs=0.05)


def test_a_ragdoll_in_pieces_is_found(scene):
    bodies = api.add_ragdoll(person()[0])
    bpy.data.objects.remove(bpy.data.objects[f"{bodies['mixamorig:LeftArm'].name} Joint"])
    assert [(each.code, each.subject) for each in api.check()] == [("ragdoll-in-pieces", "Person")]


def test_it_follows_its_armature_when_that_is_moved_scaled_and_posed(scene):
    armature = person()[0]
    bodies = api.add_ragdoll(armature)
    before = weight(bodies)
    armature.location, armature.rotation_euler.z, armature.scale = (3, 1, 2), 1, (2, 2, 2)
    armature.pose.bones["mixamorig:LeftUpLeg"].rotation_quaternion = (0.97, -0.24, 0, 0)
    heads = dict(zip(armature.pose.bones.keys(), bone_matrices(armature)[:, :3, 3], strict=True))
    assert weight(bodies) == approx(8 * before, rel=1e-3) and api.check() == []
    scene.use_gravity = False
    run = api.simulate(0.2)
    for name, body in bodies.items():
        assert track(run, body.name)[[0, -1]] == approx(np.array([heads[name]] * 2), abs=2e-3)


@pytest.mark.parametrize("kind", ["body", "ragdoll"])
def test_what_is_handed_over_keeps_its_velocity(scene, kind):
    moved = body_box(location=(0, 0, 0)) if kind == "body" else person()[0]
    watched = moved if kind == "body" else api.add_ragdoll(moved)["mixamorig:Hips"]
    key(moved, "location", {1: 0, 25: 3})
    api.hand_over(moved, 13)
    path = track(api.simulate(1), watched.name)
    path -= path[0]
    assert path[24] == approx((1.2, 0, 0), abs=1e-4)
    assert path[60] == approx((3, 0, -GRAVITY * (0.5 + 1 / 60) ** 2 / 2), abs=0.03)


def test_the_character_falls_down_the_stairs_and_gltf_and_fbx_get_the_bake(scene, tmp_path):
    figure, scene.frame_end = build_example("stairs"), 60
    ops.bake()
    assert api.check() == []
    scene.frame_set(60)
    heads = dict(zip(figure.pose.bones.keys(), bone_matrices(figure)[:, :3, 3], strict=True))
    assert 0 < heads["Head"][2] < 1.2 and heads["Head"][1] < -1
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "fall.gltf"), export_format="GLTF_SEPARATE")
    bpy.ops.export_scene.fbx(
        filepath=str(tmp_path / "fall.fbx"), bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False
    )
    names = [each["name"] for each in json.loads((tmp_path / "fall.gltf").read_text())["animations"]]
    assert names.count("Figure Ragdoll") == 1
    for load, name in ((bpy.ops.import_scene.gltf, "fall.gltf"), (bpy.ops.wm.fbx_import, "fall.fbx")):
        bpy.ops.wm.read_homefile(use_empty=True)
        load(filepath=str(tmp_path / name))
        copy = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
        if "gltf" in name:
            copy.animation_data.action = bpy.data.actions["Figure Ragdoll"]
        bpy.context.scene.frame_set(math.ceil(copy.animation_data.action.frame_range[1]))
        for bone, matrix in zip(copy.pose.bones, bone_matrices(copy), strict=True):
            assert bone.name not in heads or matrix[:3, 3] == approx(heads[bone.name], abs=2e-3), (name, bone.name)


def test_clearing_the_bake_gives_the_animation_back(scene):
    figure, scene.frame_end = build_example("stairs"), 26
    scene.frame_set(26)
    action, before = figure.animation_data.action, bone_matrices(figure)
    ops.bake()
    api.clear_ragdoll_bake(figure)
    scene.frame_set(26)
    assert figure.animation_data.action == action and bone_matrices(figure) == approx(before, abs=1e-5)
    assert named(asset().bodies, "Figure Head").has_switch
