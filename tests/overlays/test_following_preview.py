"""The overlays against the simulation: a joint that is pushed to a limit or a target arrives where that is drawn."""

from math import radians

import bpy
import numpy as np
import pytest

from physics_assets.addon import preview
from physics_assets.addon.overlays.figures import Style
from support.overlays import bounds, distance_to_lines, drawn, handles, strokes
from support.showroom import joint, limit, locked, part, spring, store

PINNED = locked("linear_x", "linear_y", "linear_z")
RADIUS = 0.45


def play(scene, frames):
    if not preview.is_running(scene):
        strokes()
        bpy.ops.physics_assets.preview_start()
    scene.frame_set(scene.frame_current + frames)


def arm(kind, toward=(0.4, 0, 0), **settings):
    body = part("Arm", toward, scale=(0.1, 0.1, 0.1))
    store(body.physics_assets.body, linear_damping=6, angular_damping=6)
    return body, joint("Joint", (0, 0, 0), kind, body, **settings)


def on_rim(body):
    """Where the line from the joint to the body crosses its arc or cone."""
    return np.array(body.matrix_world.translation.normalized()) * RADIUS


@pytest.mark.parametrize(
    ("axis", "toward", "gravity"),
    [("X", (0, 0.3, 0.3), (0, 0, -9)), ("Y", (-0.4, 0, 0), (0, 0, -9)), ("Z", (0, -0.4, 0), (-9, 0, 0))],
)
def test_a_hinged_part_comes_to_rest_on_the_end_of_its_arc(scene, axis, toward, gravity):
    scene.gravity = gravity
    body, hinge = arm("REVOLUTE", toward, axis=axis, **limit("angular", -25, 50))
    play(scene, 36)
    assert on_rim(body) == pytest.approx(_lower_end(hinge), abs=0.005)
    assert drawn("position", Style.BOLD)[1] == pytest.approx(1.1 * on_rim(body), abs=0.002)
    assert distance_to_lines(on_rim(body), drawn(axis, Style.BOLD)) < 0.005


def _lower_end(hinge):
    handle, frame = handles(hinge)["joint.angular.lower"]
    return (frame @ (*handle.track([handle.value])[0], 1))[:3]


@pytest.mark.parametrize("gravity", [(0, 9, 0), (0, 0, -9), (0, 7, 7), (0, -5, 8)])
@pytest.mark.parametrize(
    ("kind", "toward", "settings"),
    [
        ("SPHERICAL", (0.4, 0, 0), {"cone__angle0": radians(55), "cone__angle1": radians(20)}),
        ("D6", (-0.4, 0, 0), PINNED | limit("angular_y", -50, 20) | limit("angular_z", -35, 60)),
    ],
    ids=["cone", "pyramid"],
)
def test_a_swinging_part_comes_to_rest_on_the_rim(scene, kind, toward, settings, gravity):
    scene.gravity = gravity
    body, _ = arm(kind, toward, **settings)
    assert distance_to_lines(on_rim(body), drawn("swing", Style.BOLD)) > 0.1
    play(scene, 30)
    assert distance_to_lines(on_rim(body), drawn("swing", Style.BOLD)) < 0.005


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("REVOLUTE", {"axis": "Z", **spring("angular", 0.8)}),
        ("D6", PINNED | spring("angular_x", 0.3) | spring("angular_y", -0.5) | spring("angular_z", 0.7)),
    ],
)
def test_a_driven_part_arrives_at_its_target(scene, kind, settings):
    scene.use_gravity = False
    body, _ = arm(kind, **settings)
    play(scene, 36)
    assert distance_to_lines(1.25 * on_rim(body), drawn("drive")) < 0.01


def test_a_slider_stops_at_the_end_of_its_rail(scene):
    scene.physics_assets.overlays.show_joints = False
    arm("PRISMATIC", axis="Z", **limit("linear", -0.3, 0.5))
    play(scene, 24)
    assert bounds("Z")[:, 2] == pytest.approx([-0.3, 0.5])
    assert bounds("position").mean(0) == pytest.approx([0, 0, -0.3], abs=0.002)


def test_a_rope_is_drawn_to_where_the_body_hangs(scene):
    body, _ = arm("DISTANCE", (0, 0, 0), distance__maximum=0.5)
    play(scene, 24)
    assert body.location.z < -0.49
    assert drawn("swing", Style.BOLD) == pytest.approx(np.array([[0, 0, 0], body.location]), abs=1e-6)


def test_a_keyed_target_moves_its_mark(scene):
    _, slider = arm("PRISMATIC", **spring("linear", 0))
    drive = slider.physics_assets.joint.linear.drive
    for frame, target in ((10, 2), (1, 0)):
        drive.target_position = target
        drive.keyframe_insert("target_position", frame=frame)
    play(scene, 9)
    assert bounds("drive")[1, 0] == pytest.approx(2, abs=0.03)


def test_a_limit_that_is_tuned_while_playing_is_drawn_at_once(scene):
    _, slider = arm("PRISMATIC", axis="Z", **limit("linear", -0.3, 0.5))
    play(scene, 5)
    slider.physics_assets.joint.linear.upper = 2
    assert bounds("Z")[1, 2] == pytest.approx(2)


def test_a_broken_joint_turns_grey(scene):
    arm("FIXED", break_force=1)
    assert len(drawn("X")) and not len(drawn("inactive"))
    play(scene, 5)
    assert len(drawn("inactive")) and not len(drawn("X"))


def test_a_box_falls_touches_and_sleeps_and_is_back_after_the_stop(scene):
    scene.physics_assets.overlays.show_contacts = True
    part("Floor", (0, 0, 0), "PLANE", None, "plane")
    part("Box", (0, 0, 0.5)).physics_assets.body.linear_velocity = (0, 0, -1)
    play(scene, 0)
    assert len(drawn("velocity")) and not len(drawn("contact"))
    play(scene, 48)
    assert bounds("asleep")[:, 2] == pytest.approx([0, 0.6], abs=0.002)
    assert np.abs(drawn("contact", Style.DOTS)) == pytest.approx(np.tile([0.3, 0.3, 0], (4, 1)), abs=0.005)
    assert not len(drawn("velocity"))
    bpy.ops.physics_assets.preview_stop()
    assert bounds("dynamic")[:, 2] == pytest.approx([0.2, 0.8])
    assert not len(drawn("contact"))


def test_deleting_a_body_in_a_preview_takes_its_lines_away(scene):
    body, _ = arm("REVOLUTE")
    part("Other", (3, 0, 0))
    play(scene, 3)
    strokes()
    bpy.data.objects.remove(body)
    assert bounds("dynamic")[0, 0] > 2


def test_bodies_inside_an_instance_follow_the_preview(scene):
    collection = bpy.data.collections.new("Pair")
    for obj in (part("Falls", (0, 0, 0)), part("Floats", (2, 0, 0))):
        scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    obj.physics_assets.body.disable_gravity = True
    bpy.ops.object.collection_instance_add(collection="Pair")
    play(scene, 6)
    fallen = preview.current(scene).frame.positions[:, 2].min()
    assert fallen < -0.2
    assert bounds("dynamic")[:, 2] == pytest.approx([fallen - 0.3, 0.3], abs=1e-4)
