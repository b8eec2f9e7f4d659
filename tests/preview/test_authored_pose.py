"""Each way in which the authored pose could be lost."""

import bpy
import numpy as np
import pytest

import physics_assets
from physics_assets.addon import preview
from physics_assets.addon.preview import handlers
from physics_assets.addon.runtime import PROPERTY_EDIT
from physics_assets.addon.scene import authored
from support.previewing import box, channels, empty, linked, ops, play, session, tumbler, where, world
from support.props import select


@pytest.fixture
def start(scene):
    """The authored channels of a scene whose preview then runs to frame 10."""
    parent = tumbler("Parent", rotation_euler=(0.1, 0.2, 7), scale=(1, 2, 3))
    tumbler("Child", (0, 2, 0), parent=parent, rotation_mode="QUATERNION", rotation_quaternion=(2, 0, 0, 0))
    before = channels()
    bpy.ops.ed.undo_push(message="Authored")
    ops.preview_start()
    play(10)
    assert all(channels()[name] != before[name] for name in before)
    return before


def assert_authored(start):
    assert channels() == start
    assert not any(obj.physics_assets.is_property_set("authored") for obj in bpy.data.objects)


def autosave(path):
    """Blender calls no handler before it writes one."""
    bpy.app.handlers.save_pre.remove(handlers._before_save)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    finally:
        bpy.app.handlers.save_pre.append(handlers._before_save)
    return str(path)


def test_stop(start):
    ops.preview_stop()
    assert_authored(start)


def test_starting_twice(start):
    ops.preview_start()
    play(14)
    ops.preview_stop()
    assert_authored(start)


def test_undo_and_redo_in_mid_preview(start):
    bpy.ops.ed.undo_push(message="In the middle")
    play(12)
    bpy.ops.ed.undo()
    assert_authored(start)
    assert not preview.is_running(bpy.context.scene)
    bpy.ops.ed.redo()
    assert_authored(start)


def test_undo_after_a_stop(start):
    bpy.ops.ed.undo_push(message="In the middle")
    ops.preview_stop()
    bpy.ops.ed.undo_push(message="Stopped")
    bpy.ops.ed.undo()
    assert_authored(start)
    bpy.ops.ed.redo()
    assert_authored(start)


def test_a_saved_file_opens_as_authored_without_the_extension(start, tmp_path):
    shown, playback = channels(), session().playback
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert channels() == shown
    assert session().playback is playback
    physics_assets.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert channels() == start


def test_a_failed_save(start, tmp_path):
    shown = channels()
    with pytest.raises(RuntimeError):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "no" / "such.blend"))
    assert channels() == shown


def test_autosave_recovery(start, tmp_path):
    bpy.ops.wm.recover_auto_save(filepath=autosave(tmp_path / "auto.blend"))
    assert_authored(start)


def test_autosave_recovery_before_the_extension_is_enabled(start, tmp_path):
    path = autosave(tmp_path / "auto.blend")
    physics_assets.unregister()
    bpy.ops.wm.open_mainfile(filepath=path)
    assert channels() != start
    physics_assets.register()
    assert_authored(start)


def test_appending_from_an_autosave(start, tmp_path):
    path = autosave(tmp_path / "auto.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{path}/Object", filename="Child")
    assert_authored(start)


def test_autosave_recovery_of_an_override(scene, tmp_path):
    body = linked(tmp_path, box()).override_create(remap_local_usages=True)
    body.location.x = 4
    ops.preview_start()
    play(10)
    bpy.ops.wm.recover_auto_save(filepath=autosave(tmp_path / "auto.blend"))
    assert tuple(bpy.context.scene.objects["Box"].location) == (4, 0, 1)


@pytest.mark.parametrize(("export", "name"), [("export_usd", "out.usda"), ("export_collada", "out.dae")])
def test_export(start, tmp_path, export, name):
    def exported():
        getattr(ops, export)(filepath=str(tmp_path / name))
        lines = (tmp_path / name).read_text().splitlines()
        return [line for line in lines if "<created>" not in line and "<modified>" not in line]

    shown, during = channels(), exported()
    assert channels() == shown
    ops.preview_stop()
    assert exported() == during


def test_duplicating_a_body(start, scene):
    scene.objects["Parent"].select_set(True)
    bpy.ops.object.duplicate()
    play(12)
    assert len(session().frame.masses) == 3
    ops.preview_stop()
    assert_authored(start | {"Parent.001": start["Parent"]})


def test_a_duplicate_stays_where_it_is_put(start, scene):
    copy = scene.objects["Parent"].copy()
    scene.collection.objects.link(copy)
    copy.location = (9, 9, 9)
    play(12)
    ops.preview_stop()
    assert channels()[copy.name][:2] == ((9, 9, 9), start["Parent"][1])


def test_a_copy_that_is_in_no_scene(start, scene):
    copy = scene.objects["Parent"].copy()
    ops.preview_stop()
    assert_authored(start | {copy.name: start["Parent"]})


def test_a_full_copy_of_the_scene(start, scene):
    bpy.ops.scene.new(type="FULL_COPY")
    preview.stop(scene)
    assert_authored(start | {f"{name}.001": values for name, values in start.items()})


@pytest.mark.parametrize("plays_on", [False, True])
def test_deleting_a_body(start, scene, plays_on):
    bpy.data.objects.remove(scene.objects["Child"])
    if plays_on:
        play(12)
        assert len(session().frame.masses) == 1
        assert where(scene.objects["Parent"])[0] > 0.1
    ops.preview_stop()
    assert_authored({"Parent": start["Parent"]})


def test_removing_a_body_s_physics(start, scene):
    scene.objects["Parent"].physics_assets.body.enabled = False
    play(11)
    assert channels()["Parent"] == start["Parent"]


def test_deleting_the_scene(start, scene):
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(scene.objects["Parent"])
    other.collection.objects.link(scene.objects["Child"])
    bpy.data.scenes.remove(scene)
    bpy.context.view_layer.update()
    assert not preview.running.sessions()
    assert_authored(start)


@pytest.mark.parametrize("then", [lambda scene: scene.frame_set(3), preview.stop], ids=["frame", "stop"])
def test_deleting_a_scene_whose_objects_live_on(start, scene, then):
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(scene.objects["Parent"])
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        ops.preview_start()
    other.frame_set(6)
    bpy.data.scenes.remove(other)
    then(scene)
    assert_authored(start)


def test_a_grab_after_another_previewed_scene_was_deleted(start, scene):
    other = bpy.data.scenes.new("Other")
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        ops.preview_start()
    ops.preview_start()
    bpy.data.scenes.remove(other)
    assert preview.grab(scene.objects["Parent"]).is_held
    ops.preview_stop()
    assert_authored(start)


def test_moving_a_simulated_body_by_hand_does_not_last(start, scene):
    parent = scene.objects["Parent"]
    shown = channels()
    parent.location = (5, 5, 5)
    scene.frame_set(10)
    assert channels() == shown
    ops.preview_stop()
    assert_authored(start)


def test_changing_the_rotation_mode(start, scene):
    parent = scene.objects["Parent"]
    parent.rotation_mode = "QUATERNION"
    play(12)
    ops.preview_stop()
    assert parent.rotation_mode == "QUATERNION"
    expected = type(parent.rotation_euler)((0.1, 0.2, 7)).to_quaternion()
    assert abs(parent.rotation_quaternion.dot(expected)) == pytest.approx(1, abs=1e-6)


def corners():
    """Of every mesh, in the world."""
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    return np.array([[world(obj) @ (*vertex.co, 1) for vertex in obj.data.vertices] for obj in meshes])


BLENDER_EDITS = {
    "parent": (("Loose", "Parent"), lambda: bpy.ops.object.parent_set()),
    "parent and keep": (("Child", "Loose"), lambda: bpy.ops.object.parent_set(keep_transform=True)),
    "unparent": (("Child",), lambda: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")),
    "apply all": (("Loose",), lambda: bpy.ops.object.transform_apply()),
    "apply on a parent": (("Parent",), lambda: bpy.ops.object.transform_apply()),
    "apply on an empty body": (("Holder",), lambda: bpy.ops.object.transform_apply()),
    "apply above a body": (("Root",), lambda: bpy.ops.object.transform_apply()),
    "apply scale": (("Parent",), lambda: bpy.ops.object.transform_apply(location=False, rotation=False)),
    "set origin": (("Loose", "Child"), lambda: bpy.ops.object.origin_set(type="ORIGIN_CURSOR")),
}


@pytest.mark.parametrize("then", ["stop", "play", "save"])
@pytest.mark.parametrize("name", BLENDER_EDITS)
def test_blender_s_edits_that_start_from_the_pose_shown(scene, tmp_path, name, then):
    root = empty("Root", (1, 0, 0), rotation_euler=(0, 0, 1))
    parent = tumbler("Parent", scale=(2, 2, 2), parent=root)
    tumbler("Child", (0, 2, 0), parent=parent, rotation_euler=(1, 0, 0))
    tumbler("Loose", (5, 0, 0), rotation_euler=(0, 1, 0))
    holder = empty("Holder", (9, 0, 0))
    holder.physics_assets.body.enabled = True
    box("Part", kind=None, parent=holder)
    before = corners()
    ops.preview_start()
    play(8)
    names, edit = BLENDER_EDITS[name]
    select(*(scene.objects[each] for each in names))
    edit()
    if then == "play":
        play(10)
    elif then == "save":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    ops.preview_stop()
    assert corners() == pytest.approx(before, abs=1e-4)


def test_loading_another_file(start):
    bpy.ops.wm.read_homefile(use_empty=True)
    bystander = empty("Parent", (1, 2, 3))
    play(5)
    assert not preview.running.sessions()
    assert tuple(bystander.location) == (1, 2, 3)


def test_disabling_the_extension(start):
    physics_assets.unregister()
    play(12)
    assert channels() == start
    events = (getattr(bpy.app.handlers, event) for event in handlers.HANDLERS if event != PROPERTY_EDIT)
    assert not [each for event in events for each in event if each.__module__.startswith("physics_assets")]
    physics_assets.register()
    assert not any(map(authored.is_previewing, bpy.data.objects))
