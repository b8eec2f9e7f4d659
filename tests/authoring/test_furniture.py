"""Doors and drawers, judged by where they go and by closed forms."""

import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from support.props import build_example, mass_of, primitive, select, track, turn_about
from support.workpieces import attach, board, boards, carcass, open_crate, place

ops = bpy.ops.physics_assets
OVERLAY, INSET = ((0, -0.01, 0.4), (0.6, 0.02, 0.8)), ((0, 0.01, 0.4), (0.56, 0.02, 0.76))
POSES = {"upright": {}, "turned": {"angle": 2.3, "location": (4, -7, 1)}, "applied": {"angle": 0.6, "applied": True}}


def door_with_knob(panel=OVERLAY, knob=(0.24, 0.7)):
    door = board("Door", *panel)
    if knob:
        board("Knob", (knob[0], panel[0][1] - 0.025, knob[1]), (0.025, 0.03, 0.025), door)
    return door


def line_of(joint, motion=None):
    """The joint's origin and axis, before the scene was moved."""
    bpy.context.view_layer.update()
    matrix = np.linalg.inv(np.eye(4) if motion is None else motion) @ np.array(joint.matrix_world)
    return matrix[:3, 3], matrix[:3, "XYZ".index(joint.physics_assets.joint.axis)]


def drawer_box(y=0.0, width=0.5):
    front, knob = ((0, y - 0.01, 0.4), (0.6, 0.02, 0.3)), ((0, y - 0.035, 0.4), (0.1, 0.03, 0.02))
    sides = [((x * width / 2, y + 0.225, 0.4), (0.012, 0.45, 0.2)) for x in (-1, 1)]
    return boards("Drawer", front, knob, *sides, ((0, y + 0.225, 0.3), (width, 0.45, 0.01)))


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize(
    ("panel", "knob", "origin", "axis"),
    [
        (OVERLAY, (0.24, 0.75), (-0.3, -0.02, 0.4), (0, 0, -1)),
        (INSET, (-0.24, 0.4), (0.28, 0, 0.4), (0, 0, 1)),
        (OVERLAY, (0, 0.72), (0, -0.02, 0), (1, 0, 0)),
        (OVERLAY, (0, 0.08), (0, -0.02, 0.8), (-1, 0, 0)),
        (INSET, None, (-0.28, 0, 0.4), (0, 0, -1)),
    ],
    ids=["overlay", "inset", "oven", "flap", "no handle"],
)
def test_the_hinge_is_on_the_outer_edge_away_from_the_handle(scene, pose, panel, knob, origin, axis):
    frame, door = carcass(), door_with_knob(panel, knob)
    motion = place(**POSES[pose])
    hinge = api.add_door(frame, door)
    assert np.array(line_of(hinge, motion)) == pytest.approx(np.array([origin, axis]), abs=1e-3)
    limit = hinge.physics_assets.joint.angular
    assert (limit.motion, limit.lower, limit.upper) == ("LIMITED", 0, pytest.approx(math.radians(120)))


def test_a_lid_opens_upward_away_from_its_clasp(scene):
    chest, lid = board("Chest", (0, 0, 0.2), (0.8, 0.5, 0.4)), board("Lid", (0, 0, 0.42), (0.8, 0.5, 0.04))
    board("Clasp", (0, 0.26, 0.41), (0.05, 0.02, 0.05), lid)
    assert np.array(line_of(api.add_door(chest, lid))) == pytest.approx(
        np.array([(0, -0.25, 0.44), (1, 0, 0)]), abs=1e-3
    )


def test_a_round_door_is_hinged_upright(scene):
    door = primitive("cylinder", "Door", (0, -0.02, 0.4), (math.pi / 2, 0.3, 0), (0.2, 0.2, 0.02))
    board("Knob", (0.16, -0.05, 0.4), (0.02, 0.03, 0.06), door)
    origin, axis = line_of(api.add_door(carcass(), door))
    assert origin == pytest.approx((-0.2, -0.04, 0.4), abs=0.005) and axis == pytest.approx((0, 0, -1), abs=1e-3)


def test_the_frame_limits_the_swing(scene):
    frame = carcass()
    board("Pillar", (-0.45, -0.3, 0.4), (0.1, 0.5, 0.8), frame)
    upper = api.add_door(frame, door_with_knob(knob=None), hinge="LEFT").physics_assets.joint.angular.upper
    # The door's face meets the pillar's far corner, 0.1 to the side of the hinge and 0.53 in front.
    assert math.degrees(upper) == pytest.approx(90 + math.degrees(math.atan(0.1 / 0.53)), abs=1.5)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_room_door_opens_away_from_its_stop(scene, side):
    jambs = [((x, 0, 1), (0.1, 0.2, 2)) for x in (-0.45, 0.45)]
    frame = boards("Frame", *jambs, ((0.39, side * 0.035, 1), (0.02, 0.03, 2)))
    door = boards("Door", ((0, 0, 1), (0.8, 0.04, 2)), ((0.3, 0, 1), (0.1, 0.14, 0.02)))
    assert np.array(line_of(api.add_door(frame, door))) == pytest.approx(
        np.array([(-0.4, -side * 0.02, 1), (0, 0, -side)]), abs=1e-5
    )


def test_the_edge_and_the_side_can_be_chosen(scene):
    hinge = api.add_door(carcass(), door_with_knob(INSET, None), hinge="LEFT", flip=True, angle=0.5)
    assert np.array(line_of(hinge)) == pytest.approx(np.array([(0.28, 0.02, 0.4), (0, 0, -1)]), abs=1e-3)
    assert hinge.physics_assets.joint.angular.upper == pytest.approx(0.5)


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("frame", ["open back", "solid", "desk"])
def test_a_drawer_slides_out_of_the_front(scene, pose, frame):
    holder = board("Block", (0, 0.25, 0.4), (0.6, 0.5, 0.8)) if frame == "solid" else carcass(back=frame == "desk")
    if frame == "desk":
        board("Top", (0, 0.1, 0.82), (0.62, 0.8, 0.04), holder)
    drawer = drawer_box()
    motion = place(**POSES[pose])
    slide = api.add_drawer(holder, drawer)
    assert line_of(slide, motion)[1] == pytest.approx((0, -1, 0), abs=1e-3)
    limit = slide.physics_assets.joint.linear
    assert (limit.lower, limit.upper) == pytest.approx((0, 0.8 * 0.47), abs=1e-3)


def test_a_drawer_that_is_modelled_open_can_close(scene):
    limit = api.add_drawer(carcass(), drawer_box(y=-0.2)).physics_assets.joint.linear
    assert (limit.lower, limit.upper) == pytest.approx((-0.2, 0.8 * 0.47 - 0.2), abs=0.003)


@pytest.mark.parametrize("unit", [1, 0.5])
def test_friction_stops_both_as_coulomb_says(scene, unit):
    scene.unit_settings.scale_length, scene.gravity = unit, (0, 0, -9.81 / unit)
    frame, door, drawer = carcass(), door_with_knob(knob=None), drawer_box()
    drawer.location.z = 1
    api.add_door(frame, door, friction=0.1)
    api.add_drawer(board("Block", (0, 0.25, 1.4), (0.6, 0.5, 0.8)), drawer, friction=0.1)
    api.add_body(drawer, linear_velocity=(0, -0.5 / unit, 0))
    arm = np.array([0.3, 0.01, 0]) * unit
    api.add_body(door, angular_velocity=(0, 0, -2), linear_velocity=np.cross((0, 0, -2), arm / unit), angular_damping=0)
    run, own = api.simulate(1.2), mass_of("Door")
    assert np.ptp(track(run, "Drawer")[:, 1]) == pytest.approx(0.5**2 / (2 * 0.981), rel=0.03)
    energy = (own.inertia[2, 2] + own.mass * arm @ arm) * 2**2 / 2
    assert turn_about(run, "Door", "Z")[-1] == pytest.approx(-energy / (0.981 * own.mass * 0.3 * unit), rel=0.03)


@pytest.mark.parametrize("knob", [(0.24, 0.4), (0, 0.72)], ids=["door", "oven"])
def test_a_soft_close_shuts_without_a_slam(scene, knob):
    door = door_with_knob(knob=knob)
    api.add_door(carcass(), door, soft_close=True)
    api.add_body(door, linear_velocity=(0, -3, 0))
    angles = 2 * np.arccos(np.abs(track(api.simulate(2), "Door", "orientation")[:, 3]).clip(0, 1))
    assert angles.max() > 0.1 and angles[-1] < 0.01
    assert -60 * np.diff(angles)[angles[:-1] < 0.03].min() < 0.3


def test_the_cabinet_opens_and_nothing_sags(scene):
    build_example("cabinet")
    run = api.simulate(1.5)
    for body in run["bodies"]:
        moved = np.subtract(body["position"][-1], body["position"][0])
        assert moved[1] < -0.05 and abs(moved[2]) < 1e-3
    assert turn_about(run, "Left Door", "Z")[-1] < -0.5 and turn_about(run, "Right Door", "Z")[-1] > 0.5


def test_doors_that_are_children_and_touch_each_other_open_by_the_operator(scene):
    frame = carcass()
    doors = [board("Door", (x, -0.01, 0.4), (0.3, 0.02, 0.8), frame) for x in (-0.15, 0.15)]
    top = board("Top", (0, 0.25, 0.81), (0.6, 0.5, 0.02), frame)
    select(*doors, top)
    assert ops.add_door() == {"FINISHED"} and frame.physics_assets.body.kind == "STATIC"
    api.add_body(doors[0], linear_velocity=(0, -0.4, 0))
    run = api.simulate(0.5)
    assert turn_about(run, "Door", "Z")[-1] < -0.4 and abs(turn_about(run, "Door.001", "Z")).max() < 1e-3
    assert api.check() == []


def test_a_drawer_that_stood_still_as_a_child_gets_a_shape_that_can_move(scene):
    frame = carcass()
    api.add_body(frame, "STATIC")
    drawer = attach(drawer_box(), frame)
    api.add_body(frame, "STATIC", colliders=True)
    select(drawer, frame)
    assert ops.add_drawer(travel=0.5) == {"FINISHED"}
    assert drawer.physics_assets.collider.shape == "CONVEX_DECOMPOSITION" and api.check() == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"hinge": "UP"}, "hinge cannot"), ({"angle": math.nan}, "angle cannot"), ({"flip": True}, "is in its way")],
)
def test_a_refused_door_changes_nothing(scene, options, cause):
    frame, door = carcass(), door_with_knob()
    with pytest.raises(api.AssetError, match=f"Door: .*{cause}"):
        api.add_door(frame, door, **options)
    assert len(scene.objects) == 3 and not any(obj.physics_assets.body.enabled for obj in scene.objects)


def test_a_door_is_not_hinged_twice(scene):
    api.add_door(frame := carcass(), door := door_with_knob())
    with pytest.raises(api.AssetError, match="Door Hinge joins it to Carcass already"):
        api.add_door(frame, door)


@pytest.mark.parametrize("flipped", [False, True])
def test_an_open_crate_weighs_what_its_walls_do(scene, flipped):
    crate = open_crate()
    if flipped:
        crate.data.flip_normals()
    api.add_body(crate, colliders=True)
    own, sides = mass_of("Crate"), 2 * (0.5 + 0.3) * 0.3
    assert crate.physics_assets.collider.shape == "CONVEX_DECOMPOSITION"
    assert own.mass == pytest.approx((sides + 0.15) * 0.005 * 1000, rel=1e-4)
    assert own.center == pytest.approx((0, 0, 0.15 * sides / (sides + 0.15)), abs=1e-4)


def test_an_open_crate_holds_a_ball(scene):
    api.add_ground_plane()
    api.add_body(open_crate(), colliders=True)
    api.add_body(primitive("uv_sphere", "Ball", (0.1, 0, 0.35), radius=0.04), colliders=True)
    run = api.simulate(0.7)
    assert track(run, "Ball")[-1, 2] == pytest.approx(0.045, abs=0.005) and np.abs(track(run, "Crate")).max() < 0.002
