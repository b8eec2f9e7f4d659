"""A handle that is dragged to a pixel stores the value that draws it there."""

import math
from math import radians

import bpy
import numpy as np
import pytest

from physics_assets.addon.overlays.dragging import Edit, MouseDrag, nearest_value, snapped, to_pixels
from physics_assets.addon.overlays.figures import Style
from physics_assets.model.transforms import compose, invert_pose, rotation_from_euler, transform_points
from support import showroom
from support.overlays import bounds, distance_to_lines, drawn, handles
from support.showroom import joint, limit, part

SIZE = (1000, 1000)
PERSPECTIVE = np.array([[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, -1, -0.02], [0, 0, -1, 0]])
ORTHOGRAPHIC = np.diag([0.4, 0.4, -0.001, 1])
OBLIQUE = (1.1, 0, 0.6)


def view(frame, lens=PERSPECTIVE, angles=OBLIQUE):
    """From a handle's frame to the screen of a camera that looks at it."""
    camera = compose(frame[:3, 3], rotation_from_euler(angles)) @ compose((0, 0, 5))
    return lens @ invert_pose(camera) @ frame


def place(handle, frame, value=None):
    return transform_points(frame, handle.track([handle.value if value is None else value]))[0]


def drag(handle, projection, values):
    value = handle.value
    for pixel in to_pixels(handle.track(values), projection, SIZE):
        value = nearest_value(handle, projection, SIZE, pixel, value)
    return value


@pytest.mark.parametrize("lens", [PERSPECTIVE, ORTHOGRAPHIC], ids=["perspective", "orthographic"])
@pytest.mark.parametrize("unit_scale", [1, 0.5])
def test_every_handle_ends_under_the_mouse_and_cancels_cleanly(scene, lens, unit_scale):
    scene.unit_settings.scale_length = unit_scale
    showroom.joints()
    for shape in ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE"):
        part(shape, (1, 2, 3), shape, scale=(0.2, -0.3, 0.5)).rotation_euler = (0.3, 0.2, 0.1)
    count = 0
    for obj in [each for each in scene.objects if "Arm" not in each.name]:
        for name, (handle, frame) in handles(obj).items():
            goal = handle.value + 0.11
            value = drag(handle, view(frame, lens), [goal])
            assert value == pytest.approx(goal, abs=1e-3), name
            edit = Edit(obj, handle, unit_scale)
            edit.store(value)
            assert place(*handles(obj)[name]) == pytest.approx(place(handle, frame, goal), abs=1e-3), name
            edit.revert()
            assert place(*handles(obj)[name]) == pytest.approx(place(handle, frame), abs=1e-6), name
            count += 1
    assert count == 5 * 6 + 3 + 2 + 3 + 4 + 8 + 4 + 2


@pytest.mark.parametrize("shape", ["BOX", "SPHERE", "CAPSULE"])
def test_size_handles_lie_on_the_collider(scene, shape):
    obj = part("Part", (1, 2, 3), shape, scale=(0.2, 0.2, 0.5), offset=(1, 0, 0), fit=False)
    places = np.array([place(*each) for each in handles(obj).values()])
    assert np.array([places.min(0), places.max(0)]) == pytest.approx(bounds("dynamic"), abs=1e-6)


def test_limit_handles_lie_on_the_limits(scene):
    showroom.joints()
    for name in ("Socket", "Shoulder"):
        for handle, frame in handles(bpy.data.objects[name]).values():
            if handle.overlay == "limits":
                lines = drawn("X" if handle.ink == "X" else "swing", Style.BOLD)
                assert distance_to_lines(place(handle, frame), lines) < 2e-3, handle.name


def test_dragging_a_fitted_face_turns_the_fit_off_and_leaves_the_other_faces(scene):
    obj = part("Part", (0, 0, 0), scale=(1, 2, 3))
    obj.data.transform(bpy.context.scene.cursor.matrix.Translation((0, 0, 1)))
    collider, expected = obj.physics_assets.collider, bounds("dynamic")
    handle, _ = handles(obj)["collider.size.Y-1"]
    edit = Edit(obj, handle, 1)
    edit.store(3.0)
    expected[0, 1] = -4
    assert not collider.fit
    assert bounds("dynamic") == pytest.approx(expected)
    edit.revert()
    assert (collider.fit, tuple(collider.size), tuple(collider.offset)) == (True, (1, 1, 1), (0, 0, 0))


@pytest.fixture
def hinge(scene):
    return handles(joint("Hinge", (0, 0, 0), "REVOLUTE", None, axis="Z", **limit("angular", -30, 45)))


def test_dragging_a_free_hinges_handle_limits_it(scene):
    obj = joint("Hinge", (0, 0, 0), "REVOLUTE", None)
    axis = obj.physics_assets.joint.angular
    edit = Edit(obj, handles(obj)["joint.angular.upper"][0], 1)
    edit.store(1.0)
    assert (axis.motion, axis.upper) == ("LIMITED", 1)
    edit.revert()
    assert axis.motion == "FREE"


def test_a_limit_stops_at_the_other_one_and_at_half_a_turn(hinge):
    handle, frame = hinge["joint.angular.upper"]
    assert drag(handle, view(frame), np.radians([20, -20, -60])) == pytest.approx(radians(-30))
    assert drag(handle, view(frame), np.radians([90, 140, 190, 220])) == pytest.approx(math.pi)


def test_an_arc_that_is_seen_edge_on_can_be_dragged(hinge):
    handle, frame = hinge["joint.angular.upper"]
    edge_on = view(frame, ORTHOGRAPHIC, (math.pi / 2, 0, 0))
    assert drag(handle, edge_on, np.radians([60, 100, 130])) == pytest.approx(radians(130), abs=1e-3)


def test_a_rail_that_is_seen_end_on_does_not_jump(scene):
    slider = joint("Slider", (0, 0, 0), "PRISMATIC", None, axis="Z", **limit("linear", -1, 1))
    handle, frame = handles(slider)["joint.linear.upper"]
    assert nearest_value(handle, view(frame, ORTHOGRAPHIC, (0, 0, 0)), SIZE, np.array([600, 700]), 1.0) == 1


def test_snapping_gives_round_values(hinge):
    handle, frame = hinge["joint.angular.upper"]
    assert snapped(handle, view(frame), radians(62.2), fine=False) == pytest.approx(radians(60))
    assert snapped(handle, view(frame), radians(62.2), fine=True) == pytest.approx(radians(62))
    handle, frame = handles(part("Part", (0, 0, 0), scale=(1, 1, 1)))["collider.size.X+1"]
    assert snapped(handle, view(frame), 2.234, fine=False) == pytest.approx(2.2)


def test_a_drag_starts_from_the_handle_wherever_it_was_hit_and_is_finer_with_shift(scene):
    slider = joint("Slider", (0, 0, 0), "PRISMATIC", None, axis="X", **limit("linear", -1, 1))
    handle, frame = handles(slider)["joint.linear.upper"]
    # This view has 200 pixels to the metre.
    mouse = MouseDrag(handle, frame, 1, ORTHOGRAPHIC, SIZE, (703, 500))
    assert mouse.follow((803, 500)) == pytest.approx(1.5, abs=1e-3)
    assert mouse.follow((903, 500), fine=True) == pytest.approx(1.55, abs=1e-3)


def test_a_handle_goes_with_its_overlay(scene, hinge):
    assert hinge
    scene.physics_assets.overlays.show_limits = False
    assert not handles(bpy.data.objects["Hinge"])
