"""Ragdoll from Armature."""

import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from support.props import asset, box, build_example, named, select

ops = bpy.ops.physics_assets


def tail(count=3):
    """A chain of connected bones along X, each 1 long."""
    bpy.ops.object.armature_add(enter_editmode=True)
    armature = bpy.context.object
    bones = armature.data.edit_bones
    bones.remove(bones[0])
    for number in range(count):
        bone = bones.new(f"Bone{number}")
        bone.head, bone.tail = (number, 0, 2), (number + 1, 0, 2)
        bone.parent, bone.use_connect = bones.get(f"Bone{number - 1}"), True
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def bone_matrices(armature):
    bpy.context.view_layer.update()
    return np.array([armature.matrix_world @ bone.matrix for bone in armature.pose.bones])


def test_the_armature_follows_the_preview_and_comes_back(scene, capfd):
    armature, bodies = build_example("ragdoll")
    start = bone_matrices(armature)
    ops.preview_start()
    scene.frame_set(12)
    shown = armature.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
    for name, body in bodies.items():
        assert np.array(shown[name].matrix) == pytest.approx(np.array(body.matrix_world), abs=1e-4)
    assert np.abs(bone_matrices(armature) - start).max() > 0.3
    ops.preview_stop()
    assert bone_matrices(armature) == pytest.approx(start, abs=1e-5)
    assert "cycle" not in "".join(capfd.readouterr())


def test_capsules_fit_the_skin_and_limits_come_from_the_bones(scene):
    build_example("ragdoll")
    model = asset()
    shin = named(model.colliders, "Figure Shin.L").placed()[0]
    assert (shin.radius, shin.height + 2 * shin.radius) == pytest.approx((0.052, 0.41), abs=0.002)
    assert sum(body.settings.mass for body in model.bodies) == pytest.approx(70)
    knee = named(model.joints, "Figure Shin.L Joint").settings
    assert (knee.angular_x.motion, knee.angular_y.motion) == ("LOCKED", "LOCKED")
    assert (knee.angular_z.lower, knee.angular_z.upper) == pytest.approx((0, math.radians(130)), abs=1e-5)


def test_a_posed_turned_and_scaled_armature_does_not_jump(scene):
    armature = tail()
    armature.rotation_euler, armature.scale = (math.pi / 2, 0, 0.3), (0.1, 0.1, 0.1)
    armature.pose.bones[1].rotation_quaternion = (0.9, 0.3, 0.1, 0.2)
    before = bone_matrices(armature)
    ops.add_ragdoll()
    assert bone_matrices(armature) == pytest.approx(before, abs=1e-5)
    capsule = asset().colliders[0].placed()[0]
    assert capsule.height + 2 * capsule.radius == pytest.approx(0.1)
    assert api.check() == []


def test_a_bone_stops_at_its_own_limit(scene):
    armature = tail(2)
    bone = armature.pose.bones[1]
    bone.lock_ik_y = bone.lock_ik_z = bone.use_ik_limit_x = True
    bone.ik_min_x, bone.ik_max_x = -0.6, 0.1
    bone.rotation_mode, bone.rotation_euler = "XYZ", (-0.2, 0, 0)
    api.add_ragdoll(armature)["Bone0"].physics_assets.body.kind = "STATIC"
    ops.preview_start()
    scene.frame_set(24)
    assert bone.tail.z - bone.head.z == pytest.approx(-math.sin(0.6), abs=0.01)
    ops.preview_stop()


def test_bones_that_are_left_out_ride_on_their_parent(scene):
    armature = tail()
    prop = box("Club", size=(0.5, 0.5, 0.5))
    prop.parent, prop.parent_type, prop.parent_bone = armature, "BONE", "Bone1"
    bodies = api.add_ragdoll(armature, ["Bone0", "Bone2"])
    joint = asset().joints[0]
    assert (joint.target0.name, joint.target1.name) == (bodies["Bone0"].name, bodies["Bone2"].name)
    assert named(asset().colliders, bodies["Bone0"].name).placed()[0].radius == pytest.approx(0.25)


def test_branches_of_a_root_that_is_left_out_hold_together(scene):
    armature = tail()
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    bones["Bone2"].use_connect, bones["Bone2"].parent, bones["Bone0"].use_deform = False, bones["Bone0"], False
    bpy.ops.object.mode_set(mode="OBJECT")
    assert list(api.add_ragdoll(armature)) == ["Bone1", "Bone2"]
    assert len(asset().joints) == 1


def test_a_second_ragdoll_is_refused_until_the_first_is_deleted(scene):
    armature = tail()
    ops.add_ragdoll()
    with pytest.raises(RuntimeError, match="already follows"):
        ops.add_ragdoll()
    select(*(obj for obj in scene.objects if obj != armature))
    bpy.ops.object.delete()
    select(armature)
    ops.add_ragdoll()
    assert len(asset().bodies) == 3 and len(armature.pose.bones[0].constraints) == 2


def test_a_baked_ragdoll_moves_the_armature_with_no_preview(scene):
    armature = tail()
    api.add_ragdoll(armature)["Bone0"].physics_assets.body.kind = "STATIC"
    scene.frame_end = 8
    ops.preview_start()
    scene.frame_set(8)
    shown = bone_matrices(armature)
    ops.bake()
    scene.frame_set(1)
    assert np.abs(bone_matrices(armature) - shown).max() > 0.1
    scene.frame_set(8)
    assert bone_matrices(armature) == pytest.approx(shown, abs=1e-4)


def test_a_duplicate_armature_follows_its_own_ragdoll(scene):
    api.add_ragdoll(tail())
    select(*scene.objects)
    bpy.ops.object.duplicate()
    copies = set(bpy.context.selected_objects)
    (armature,) = [obj for obj in copies if obj.type == "ARMATURE"]
    assert {each.target for bone in armature.pose.bones for each in bone.constraints} <= copies


@pytest.mark.parametrize("options", [{"mass": -1}, {"swing": 4}, {"twist": math.nan}])
def test_bad_numbers_make_no_half_ragdoll(scene, options):
    with pytest.raises(api.AssetError, match="a ragdoll needs"):
        api.add_ragdoll(tail(), **options)
    assert len(scene.objects) == 1


def test_ik_limits_left_at_half_a_turn_become_limits_that_physx_holds(scene):
    armature = tail(2)
    armature.pose.bones[1].use_ik_limit_x = True
    api.add_ragdoll(armature)
    assert asset().joints[0].settings.angular_z.upper == pytest.approx(math.radians(179))
    assert api.check() == []
