"""Whatever an object's transform is made of, Blender must draw it where its body is."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Quaternion
from numpy.testing import assert_allclose, assert_array_equal

from physics_assets.addon import preview
from physics_assets.addon.preview.display import followers
from physics_assets.addon.preview.display.rotations import channel_tracks, channel_values
from physics_assets.addon.scene.reader import read_scene
from physics_assets.model.transforms import compose, invert_pose, rotation_from_quaternion
from support.previewing import (
    adopt,
    box,
    channels,
    empty,
    hinge,
    key,
    linked,
    notes,
    ops,
    play,
    session,
    tumbler,
    where,
    world,
)

EULER_ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")
TILT = (0.3, -0.8, 1.9)


def turned(mode, **attributes):
    obj = tumbler(rotation_euler=TILT, **attributes)
    obj.rotation_mode = mode
    return obj


def with_deltas(mode):
    deltas = {"delta_location": (1, 2, 3), "delta_rotation_euler": (0.5, 0.2, 1), "delta_scale": (1, 2, 0.5)}
    return turned(mode, delta_rotation_quaternion=(1, 0.4, -0.3, 0.2), **deltas)


def under(parent, *, keep=False, rotation=TILT):
    child = tumbler("Child", (0, 3, 0), rotation_euler=rotation)
    if keep:
        adopt(parent, child)
    else:
        child.parent = parent
    return child


def keyed(obj, path="location"):
    key(obj, path, {1: 0.5, 30: 4}, 0)
    return obj


def on_a_bone():
    rig = keyed(empty("Rig", data=bpy.data.armatures.new("Rig"), rotation_euler=TILT))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    return tumbler(parent=rig, parent_type="BONE", parent_bone="Bone")


def still_below_a_body(kind, *, moves=False):
    child = box("Child", (0, 3, 0), kind, parent=tumbler())
    return keyed(child) if moves else child


BUILDS = {
    **{mode: lambda mode=mode: turned(mode) for mode in (*EULER_ORDERS, "QUATERNION", "AXIS_ANGLE")},
    **{f"deltas {mode}": lambda mode=mode: with_deltas(mode) for mode in ("ZXY", "QUATERNION", "AXIS_ANGLE")},
    "mirrored": lambda: turned("XYZ", scale=(-1, 2, 0.5)),
    "twice mirrored": lambda: turned("QUATERNION", scale=(-1, -2, 0.5)),
    "locked": lambda: turned("XYZ", lock_location=(True,) * 3, lock_rotation=(True,) * 3),
    "below a body": lambda: under(tumbler(scale=(2, 2, 2))),
    "two below a body": lambda: under(under(tumbler())),
    "below an Empty below a body": lambda: under(empty("Between", (1, 0, 0), parent=tumbler(), rotation_euler=TILT)),
    "with a parent inverse": lambda: under(tumbler(scale=(1, 2, 3), rotation_euler=TILT), keep=True),
    "below a mirror": lambda: under(empty("Mirror", scale=(-1, 1, 1))),
    "stretched": lambda: under(empty("Stretch", scale=(1, 2, 3), rotation_euler=TILT), rotation=(0, 0, 0)),
    "stretched by a body": lambda: under(tumbler(scale=(1, 2, 3)), rotation=(0, 0, 0)),
    "sheared": lambda: under(empty("Stretch", scale=(1, 2, 3))),
    "keyed": lambda: keyed(tumbler()),
    "keyed deltas": lambda: keyed(tumbler(), "delta_location"),
    "below a keyed Empty": lambda: under(keyed(empty("Mover"), "rotation_euler")),
    "below a keyed body": lambda: under(keyed(tumbler())),
    "below a keyed Empty below a body": lambda: under(keyed(empty("Mover", parent=tumbler()))),
    "on a bone": on_a_bone,
    "static below a body": lambda: still_below_a_body("STATIC"),
    "kinematic below a body": lambda: still_below_a_body("KINEMATIC", moves=True),
}


def simulated_worlds():
    """By object: the authored matrix, carried along by its body's motion."""
    frame, objects = session().frame, session().scene_asset.objects
    poses = zip(session().scene_asset.asset.bodies, frame.positions, frame.orientations, strict=True)
    return {
        objects[body.node]: compose(at, rotation_from_quaternion(turn)) @ invert_pose(body.node.pose) @ body.node.matrix
        for body, at, turn in poses
    }


def assert_shown():
    for obj, expected in simulated_worlds().items():
        assert_allclose(world(obj), expected, atol=3e-5, err_msg=f"{obj.name} at {bpy.context.scene.frame_current}")


def model_matrices(**options):
    return np.array([node.matrix for node in read_scene(bpy.context, **options).asset.nodes])


@pytest.mark.parametrize("name", BUILDS)
def test_objects_show_their_bodies_and_come_back_exactly(scene, name):
    scene.frame_end = 12
    BUILDS[name]()
    scene.frame_set(12)
    late, late_model = channels(), model_matrices(animation=False)
    scene.frame_set(1)
    start, model = channels(), model_matrices()
    ops.preview_start()
    for frame in (1, 2, 3, 7, 12):
        scene.frame_set(frame)
        assert_shown()
    assert channels() != late
    assert_allclose(model_matrices(animation=False), late_model, atol=1e-5)
    assert_allclose(model_matrices(), model, atol=1e-6)
    assert_shown()
    scene.frame_set(1)
    assert channels() == start
    scene.frame_set(12)
    assert_shown()
    ops.preview_stop()
    assert channels() == late


@pytest.mark.parametrize("name", [name for name in BUILDS if name not in ("sheared", "keyed deltas")])
def test_baked_keys_repeat_the_preview(scene, name):
    scene.frame_end = 8
    BUILDS[name]()
    ops.preview_start()
    previewed = []
    for frame in range(1, 9):
        scene.frame_set(frame)
        previewed.append(simulated_worlds())
    ops.bake()
    assert not preview.is_running(scene)
    for frame, worlds in enumerate(previewed, 1):
        scene.frame_set(frame)
        for obj, expected in worlds.items():
            assert_allclose(world(obj), expected, atol=1e-4, err_msg=f"{obj.name} at frame {frame}")


@pytest.mark.parametrize("name", [name for name in BUILDS if "key" not in name and name != "on a bone"][:-1])
def test_an_applied_pose_is_the_one_shown(scene, name):
    BUILDS[name]()
    ops.preview_start()
    scene.frame_set(9)
    shown = simulated_worlds()
    ops.apply_pose()
    scene.frame_set(1)
    assert not preview.is_running(scene)
    for obj, expected in shown.items():
        assert_allclose(world(obj), expected, atol=3e-5, err_msg=obj.name)


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_euler_angles_give_the_rotation_in_gimbal_lock_too(order):
    angles = np.random.default_rng(1).uniform(-3, 3, (40, 3))
    angles[:20, "XYZ".index(order[1])] = np.pi / 2 * np.resize([1, -1, 1 - 1e-6], 20)
    matrices = np.array([Euler(each, order).to_matrix() for each in angles])
    assert_allclose([Euler(each, order).to_matrix() for each in channel_values(matrices, order)], matrices, atol=2e-6)


@pytest.mark.parametrize(
    ("mode", "start"), [("XYZ", (0, 0, 0)), ("QUATERNION", (1, 0, 0, 0)), ("AXIS_ANGLE", (0, 0, 1, 0))]
)
def test_tracks_of_whole_turns_never_jump(mode, start):
    turns = np.array([[Quaternion((0, 1, 0), angle).to_matrix()] for angle in np.arange(0, 20, 0.2)])
    assert np.abs(np.diff(channel_tracks(turns, mode, np.array([start])), axis=0)).max() < 0.21


@pytest.mark.parametrize("how", ["eye", "monitor"])
def test_a_hidden_body_moves(scene, how):
    body = box()
    body.hide_set(how == "eye")
    body.hide_viewport = how == "monitor"
    ops.preview_start()
    scene.frame_set(13)
    assert body.location.z == pytest.approx(1 - 9.81 / 8, abs=0.03)


@pytest.mark.parametrize("how", ["linked", "overridden", "locked override"])
def test_a_linked_body_moves_and_comes_back(scene, tmp_path, how):
    body = linked(tmp_path, box())
    if how != "linked":
        body = body.override_create(remap_local_usages=True)
        body.override_library.is_system_override = how == "locked override"
    local, bystander = box("Local", (3, 0, 1)), empty("Onlooker", (7, 7, 7))
    before = channels()
    ops.preview_start()
    scene.frame_set(13)
    assert [where(body)[2], where(local)[2]] == pytest.approx([1 - 9.81 / 8] * 2, abs=0.03)
    assert tuple(bystander.location) == (7, 7, 7)
    ops.preview_stop()
    assert channels() == before
    scene.frame_end = 3
    ops.bake()
    assert (body.animation_data is not None) == (how == "overridden")


def test_only_what_moved_is_written(scene):
    sleeper, faller = box("Sleeper", (5, 0, 0), body={"starts_asleep": True}), box()
    ops.preview_start()
    play(5)
    assert (sleeper.physics_assets.authored.previewing, faller.physics_assets.authored.previewing) == (False, True)


def test_renaming_and_adding_objects_mixes_nothing_up(scene):
    body, bystander = box("B"), empty("C", (7, 7, 7))
    ops.preview_start()
    play(3)
    playback = session().playback
    body.name = "Z"
    added = empty("A", (8, 8, 8))
    play(6)
    assert session().playback is playback
    assert_allclose(where(body), session().frame.positions[0], atol=1e-6)
    assert_array_equal([where(bystander), where(added)], [(7, 7, 7), (8, 8, 8)])


def test_a_constrained_body_is_reported_and_left_alone(scene):
    body = box()
    body.constraints.new("LIMIT_LOCATION")
    ops.preview_start()
    play(5)
    assert where(body)[2] == 1
    assert "Box: constraints" in notes()


def instance(*members):
    collection = bpy.data.collections.new("Prop")
    for obj in members:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    return empty("Instance", (3, 0, 0), instance_type="COLLECTION", instance_collection=collection, rotation_euler=TILT)


def test_an_instance_of_one_body_moves_its_empty(scene):
    body = tumbler()
    holder = instance(body)
    ops.preview_start()
    play(9)
    assert_allclose(world(holder) @ np.array(body.matrix_basis), simulated_worlds()[body], atol=1e-5)
    assert_allclose(holder.physics_assets.state.position, simulated_worlds()[body][:3, 3], atol=1e-5)
    assert tuple(body.location) == (0, 0, 1)


def test_an_instance_of_two_bodies_is_simulated_and_reported(scene):
    holder = instance(box(), box("Other", (1, 0, 0)))
    ops.preview_start()
    start = session().frame.positions
    play(9)
    assert (session().frame.positions[:, 2] < start[:, 2] - 0.5).all()
    assert tuple(holder.location) == (3, 0, 0)
    assert "only the overlay" in notes()


@pytest.mark.parametrize("parent", [None, "first", "second"])
def test_a_joint_goes_with_its_first_body(scene, parent):
    bodies = {"first": tumbler(), "second": box("Other", (1, 0, 1))}
    joint = hinge(*bodies.values(), (0.5, 0, 1))
    if parent:
        adopt(bodies[parent], joint)
    ops.preview_start()
    play(9)
    assert_allclose(world(joint), world(bodies["first"]) @ np.array(Matrix.Translation((0.5, 0, 0))), atol=1e-5)


def test_very_many_loose_joints_are_left_behind_with_a_word(scene, monkeypatch):
    monkeypatch.setattr(followers, "MOST_LOOSE_JOINTS", 0)
    joint = hinge(tumbler(), box("Other", (1, 0, 1)), (0.5, 0, 1))
    ops.preview_start()
    play(4)
    assert tuple(joint.location) == (0.5, 0, 1)
    assert "left behind" in notes()


def test_scenes_have_previews_of_their_own(scene):
    here, other = box("Here"), bpy.data.scenes.new("Other")
    there = box("There")
    scene.collection.objects.unlink(there)
    other.collection.objects.link(there)
    ops.preview_start()
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        ops.preview_start()
    scene.frame_set(5)
    other.frame_set(9)
    assert there.location.z < here.location.z < 1
    ops.preview_stop()
    assert there.location.z < here.location.z == 1
    other.collection.objects.link(here)
    ops.preview_start()
    assert not preview.is_running(other)
    assert there.location.z == 1


def test_a_second_view_layer_changes_nothing(scene):
    body = box()
    scene.view_layers.new("Second").update()
    ops.preview_start()
    playback = session().playback
    play(13)
    assert session().playback is playback
    assert where(body)[2] == pytest.approx(1 - 9.81 / 8, abs=0.03)
