"""Many bodies under one Empty are shown without Blender copying each. All that reads them must see no difference."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from physics_assets.engines.numpy_engine import NumpyEngine
from support.previewing import channels, drive, empty, floor, key, ops, play, session, tumbler, where, world


@pytest.fixture
def family(scene):
    root = empty("Root", (1, 2, 0), rotation_euler=(0, 0, 0.4))
    bodies = [tumbler(f"Box{place}", (0.5 * place, 0, 1), parent=root) for place in range(8)]
    bodies[1].rotation_mode, bodies[2].rotation_mode = "QUATERNION", "AXIS_ANGLE"
    return bodies


def simulated():
    bodies, positions = session().scene_asset.asset.bodies, session().frame.positions
    return {body.node.name: position for body, position in zip(bodies, positions, strict=True)}


def assert_shown(bodies):
    positions = simulated()
    for obj in bodies:
        assert_allclose(where(obj), positions[obj.name], atol=1e-5)
        assert_allclose(world(obj), np.array(obj.parent.matrix_world @ obj.matrix_basis), atol=1e-5)
        assert_array_equal(obj.matrix_world, world(obj))


def was_copied(obj, frame):
    """A mark on the evaluated copy is lost when Blender makes that anew."""
    obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).pass_index = 7
    bpy.context.scene.frame_set(frame)
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).pass_index != 7


def test_they_move_without_being_copied_and_go_back_exactly(family):
    before = channels()
    ops.preview_start()
    play(5)
    assert not was_copied(family[3], 6)
    assert_shown(family)
    ops.preview_stop()
    assert channels() == before and where(family[0]) == pytest.approx((1, 2, 1))


def test_children_constraints_and_drivers_follow_in_the_same_frame(family):
    child, constrained, driven = empty("Child", parent=family[0]), empty("Constrained"), empty("Driven")
    constrained.constraints.new("COPY_LOCATION").target = family[0]
    drive(driven, "location", 2, family[0], "location[2]")
    ops.preview_start()
    play(5)
    assert not was_copied(family[0], 6)
    assert [where(each)[2] for each in (child, constrained, driven)] == pytest.approx([simulated()["Box0"][2]] * 3)


def hide(family):
    family[0].hide_viewport = True


def reorder(family):
    other = bpy.data.collections.new("Other")
    bpy.context.scene.collection.children.link(other)
    other.objects.link(family[0])
    bpy.context.scene.collection.objects.unlink(family[0])


@pytest.mark.parametrize("edit", [hide, reorder, lambda _: empty("Added"), lambda _: bpy.data.scenes.new("Other")])
def test_each_keeps_its_own_pose_through_an_edit(family, edit):
    ops.preview_start()
    play(4)
    edit(family)
    for frame in (5, 6, 3):
        bpy.context.scene.frame_set(frame)
        assert_shown([obj for obj in family if not obj.hide_viewport])
    family[0].hide_viewport = False
    bpy.context.view_layer.update()
    assert_shown(family)


def test_an_animated_parent_does_not_carry_them(family):
    key(family[0].parent, "location", {1: 1, 10: 5})
    ops.preview_start()
    play(6)
    assert_shown(family)


def test_a_second_view_layer_sees_them_move(scene, family):
    layer = scene.view_layers.new("Second")
    ops.preview_start()
    play(6)
    layer.update()
    assert_allclose(family[3].evaluated_get(layer.depsgraph).matrix_world.translation, simulated()["Box3"], atol=1e-5)


def test_a_sibling_with_modifiers_is_not_updated_with_them(family):
    ground = floor()
    ground.parent = family[0].parent
    ground.modifiers.new("Collision", "COLLISION")
    ops.preview_start()
    play(5)
    assert was_copied(family[3], 6)


def test_a_render_that_keeps_its_data_sees_frames_played_since(scene, family):
    scene.camera = empty("Camera", (0, -3, 0), bpy.data.cameras.new("Camera"))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.use_persistent_data, graphs = True, []
    ops.preview_start()
    play(3)

    def note(_scene, depsgraph):
        if depsgraph.mode == "RENDER":
            graphs.append(depsgraph)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        bpy.ops.render.render()
        play(8)
        bpy.ops.render.render()
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert_allclose(family[3].evaluated_get(graphs[-1]).matrix_world.translation, simulated()["Box3"], atol=1e-5)


def test_working_ahead_changes_neither_playing_nor_scrubbing_nor_tuning(scene, family, monkeypatch):
    floor()
    runs = []
    for works_ahead in (False, True):
        # Only this process is changed, so the engine is merely never asked to guess.
        monkeypatch.setattr(NumpyEngine, "can_go_back", works_ahead)
        scene.gravity.z, shown = -9.81, []
        scene.frame_set(1)
        ops.preview_start()
        for frame in (*range(2, 9), 4, *range(5, 20)):
            if frame == 12:
                scene.gravity.z = -3
            scene.frame_set(frame)
            shown.append(world(family[0]))
        runs.append(shown)
        ops.preview_stop()
    assert_array_equal(*runs)
