"""Edits while the preview runs: some act live, the rest rebuild, and none leaves a stale frame in the cache."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from physics_assets.addon.scene.keyframes import curves_of
from support.previewing import adopt, box, empty, floor, fresh, hinge, key, ops, pendulum, play, session, where, world


def named(name):
    return bpy.data.objects[name]


def slippery():
    material = bpy.data.materials.new("Ice")
    material.physics_assets.enabled = True
    material.physics_assets.dynamic_friction = material.physics_assets.static_friction = 0.1
    return material


def group_both():
    group = bpy.data.collections["Ghosts"]
    group.objects.link(named("Floor"))


def stretch_mesh():
    for vertex in named("Box").data.vertices:
        vertex.co.z *= 2


def move_key():
    curves_of(named("Floor"))[0].keyframe_points[1].co.y = 1


def exclude_floor():
    bpy.context.view_layer.layer_collection.children["Set"].exclude = True


def set_to(owner, name, value):
    return lambda: setattr(owner(), name, value)


EDITS = {
    "gravity": set_to(lambda: bpy.context.scene, "gravity", (0, 3, -5)),
    "frame rate": set_to(lambda: bpy.context.scene.render, "fps", 50),
    "first frame": set_to(lambda: bpy.context.scene, "frame_start", 3),
    "unit scale": set_to(lambda: bpy.context.scene.unit_settings, "scale_length", 0.001),
    "default material": set_to(lambda: bpy.context.scene.physics_assets.default_material, "dynamic_friction", 0),
    "material": set_to(lambda: bpy.data.materials["Ice"].physics_assets, "dynamic_friction", 0),
    "material slot": lambda: named("Box").data.materials.clear(),
    "damping": set_to(lambda: named("Box").physics_assets.body, "linear_damping", 3),
    "initial velocity": set_to(lambda: named("Box").physics_assets.body, "linear_velocity", (0, 1, 0)),
    "shape": set_to(lambda: named("Box").physics_assets.collider, "shape", "SPHERE"),
    "mesh": stretch_mesh,
    "modifier": set_to(lambda: named("Box").modifiers[0], "strength", 0.2),
    "scale": set_to(lambda: named("Box"), "scale", (1, 1, 2)),
    "kinematic location": set_to(lambda: named("Floor"), "location", (0, 0, -0.3)),
    "kinematic parent": set_to(lambda: named("Stage"), "location", (0, 0, -0.3)),
    "keyframe": move_key,
    "new keyframes": lambda: key(named("Stage"), "location", {1: 0, 9: 0.2}, 2),
    "new collider": lambda: box("Wall", (0.5, 0, 0.1), None),
    "new joint": lambda: hinge(None, named("Box"), (0, 0, 1)),
    "deleted collider": lambda: bpy.data.objects.remove(named("Floor")),
    "excluded collection": exclude_floor,
    "group member": group_both,
    "filtered pair": lambda: setattr(named("Box").physics_assets.filtered.add(), "object", named("Floor")),
}


@pytest.fixture
def slider(scene):
    """A box that lands on a moving floor, and slides."""
    ground, stage = floor("KINEMATIC"), bpy.data.collections.new("Set")
    ground.parent = empty("Stage")
    key(ground, "location", {1: 0, 20: 0.2}, 1)
    scene.collection.children.link(stage)
    scene.collection.objects.unlink(ground)
    stage.objects.link(ground)
    body = box(location=(0, 0, 0.22), body={"linear_velocity": (2, 0, 0)})
    body.data.materials.append(slippery())
    body.modifiers.new("Swell", "DISPLACE").strength = 0.01
    group = bpy.data.collections.new("Ghosts")
    scene.collection.children.link(group)
    group.physics_assets.enabled = True
    group.physics_assets.filtered.add().group = group
    group.objects.link(body)
    return body


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("evaluated", [True, False], ids=["in the window", "from a script"])
def test_an_edit_invalidates_the_cache(scene, slider, name, evaluated):
    ops.preview_start()
    play(12)
    stale = world(slider)
    play(14)
    EDITS[name]()
    if evaluated:
        bpy.context.view_layer.update()
    scene.frame_set(12)
    shown = world(slider)
    assert np.abs(shown - stale).max() > 1e-3
    assert_allclose(shown, fresh(slider, 12), atol=1e-6)


def test_what_does_not_matter_keeps_the_cache(scene, slider):
    wobbler = box("Wobbler", (3, 3, 3), None)
    wobbler.modifiers.new("Wave", "WAVE")
    ops.preview_start()
    play(8)
    cache = session().playback.cache
    slider.select_set(True)
    slider.name, slider.color = "Renamed", (1, 0, 0, 1)
    slider.physics_assets.body.position_iterations = 4
    empty("Light").location.x = 3
    scene.frame_end = 99
    scene.physics_assets.preview.cache_size = 100
    bpy.context.view_layer.update()
    scene.frame_set(3)
    assert session().playback.cache is cache
    assert cache.end == 7


def test_a_new_quality_takes_effect_and_its_note_is_shown(scene):
    floor()
    crate = box(location=(0, 0, 0.22))
    ops.preview_start()
    play(3)
    assert not session().report
    scene.physics_assets.preview.quality = "FAST"
    bpy.context.view_layer.update()
    play(12)
    assert [(each.field, crate.name in each.message) for each in session().report] == [("quality", True)]


def test_gains_and_limits_are_tuned_without_a_jump(scene):
    bob, joint = pendulum()
    axis, state = joint.physics_assets.joint.angular, joint.physics_assets.state
    ops.preview_start()
    play(6)
    playback, before = session().playback, state.joint_position
    axis.drive.enabled, axis.drive.stiffness, axis.drive.damping, axis.drive.target_position = True, 5000, 500, -1
    scene.frame_set(6)
    assert state.joint_position == before > 0.3
    play(40)
    assert state.joint_position == pytest.approx(-1, abs=0.02)
    axis.motion, axis.lower = "LIMITED", -0.5
    play(60)
    assert state.joint_position == pytest.approx(-0.5, abs=0.02)
    assert session().playback is playback
    scene.frame_set(6)
    assert_array_equal(world(bob), fresh(bob, 6))


@pytest.mark.parametrize("kind", ["KINEMATIC", "STATIC", None])
def test_a_floor_that_is_moved_by_hand_acts_at_once(scene, kind):
    ground, body = floor(kind), box(location=(0, 0, 0.1))
    ops.preview_start()
    play(30)
    playback = session().playback
    assert body.physics_assets.state.asleep
    ground.location.z -= 1
    play(32)
    assert 0 < where(body)[2] < 0.09
    play(60)
    assert where(body)[2] == pytest.approx(-0.9, abs=0.005)
    assert session().playback is playback
    ops.preview_stop()
    assert ground.location.z == pytest.approx(-1.1)


def test_a_kinematic_base_moved_by_hand_pulls_its_children_by_their_joints(scene):
    base, bob = box("Base", (0, 0, 1), "KINEMATIC"), box("Bob", (0, 0, 0.5), body={"linear_damping": 8})
    adopt(base, bob)
    adopt(base, hinge(base, bob, (0, 0, 1)))
    ops.preview_start()
    play(4)
    for _ in range(20):
        base.location.x += 0.02
        play(scene.frame_current + 1)
        assert_allclose(where(bob), bob.physics_assets.state.position, atol=1e-5)
    play(80)
    assert_allclose(where(bob), (0.4, 0, 0.5), atol=0.01)


def test_at_the_first_frame_a_body_can_be_moved(scene):
    body = box()
    ops.preview_start()
    play(5)
    scene.frame_set(1)
    body.location.x = 3
    play(5)
    assert where(body)[0] == 3
    ops.preview_stop()
    assert tuple(body.location) == (3, 0, 1)
