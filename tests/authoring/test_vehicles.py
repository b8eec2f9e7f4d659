"""Wheels, and springs that carry a load. The judges are statics, the spring's closed form and Ackermann's circle."""

import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from support.props import box, mass_of, primitive, select, track, turn_about
from support.workpieces import board, place, vehicle

ops = bpy.ops.physics_assets
FOUR = [(0.6, 0.52), (0.6, -0.52), (-0.6, 0.52), (-0.6, -0.52)]
VEHICLES = {
    "cart": {"places": FOUR, "parented": True},
    "trike": {"places": [(0.7, 0), (-0.5, 0.52), (-0.5, -0.52)], "sides": 15},
    "toy": {"places": np.divide(FOUR, 8), "radius": 0.03, "size": (0.2, 0.1, 0.02)},
    "tall": {"places": [*FOUR, (0, 0.52), (0, -0.52)], "size": (1.4, 0.8, 1.5), "height": 1.8},
}


def springs(joints):
    return [each.physics_assets.joint.linear_x.drive for each in joints[::2]]


@pytest.mark.parametrize("name", VEHICLES)
def test_a_vehicle_stands_as_it_was_modelled(scene, name):
    chassis, wheels = vehicle(**VEHICLES[name])
    size = np.array(chassis.dimensions)
    board(
        "Load", (size[0] / 4, size[1] / 8, VEHICLES[name].get("height", 3 * size[2]) + size[2] / 2), size / 3, chassis
    )
    place(0.7, (3, -2, 0), applied=name == "trike")
    api.add_ground_plane()
    assert len(api.add_wheels(chassis, wheels, steered=wheels[0])) == 2 * len(wheels)
    assert api.check() == []
    run = api.simulate(0.7)
    assert max(np.ptp(body["position"], axis=0).max() for body in run["bodies"]) < 0.003 * size[0]


@pytest.mark.parametrize("unit", [1, 0.25])
def test_the_chassis_bounces_at_the_frequency_asked_for(scene, unit):
    scene.unit_settings.scale_length, scene.gravity = unit, (0, 0, -9.81 / unit)
    chassis, wheels = vehicle(FOUR)
    api.add_ground_plane()
    api.add_body(chassis, linear_velocity=(0, 0, -0.2 / unit))
    api.add_wheels(chassis, wheels, frequency=2, damping_ratio=0)
    height = track(api.simulate(0.5), "Chassis")[:, 2]
    omega = 2 * math.tau
    assert height - height[0] == pytest.approx(-0.2 / omega * np.sin(omega * np.arange(31) / 60), abs=0.002)


def test_wheels_that_are_added_later_share_the_load_and_so_does_a_payload(scene):
    chassis, wheels = vehicle([(0.6, 0.5), (0.6, -0.5), (-0.2, 0.5), (-0.2, -0.5)])
    joints = api.add_wheels(chassis, wheels[:2]) + api.add_wheels(chassis, wheels[2:], payload=50)
    held = [-each.stiffness * each.target_position / 9.81 for each in springs(joints)]
    assert held == pytest.approx(np.array([1, 1, 3, 3]) / 8 * (mass_of("Chassis").mass + 50), rel=1e-3)


def test_it_drives_round_the_circle_that_it_steers(scene):
    chassis, wheels = vehicle(FOUR)
    api.add_ground_plane()
    api.add_wheels(chassis, wheels, steered=wheels[2:], driven=wheels[:2], speed=1, steering=0.4)
    run = api.simulate(2.5)
    rear = (track(run, "Wheel 0 Knuckle") + track(run, "Wheel 1 Knuckle")) / 2
    speed, heading = 60 * np.linalg.norm(rear[-1] - rear[-2]), turn_about(run, "Chassis", "Z")
    assert rear[30, 0] < 0.5 and speed == pytest.approx(1, rel=0.03)
    assert 60 * (heading[-1] - heading[-2]) == pytest.approx(speed * math.tan(0.4) / 1.2, rel=0.03)


@pytest.mark.parametrize("flip", [False, True])
def test_the_operator_steers_the_front_and_drives_the_rear(scene, flip):
    chassis, wheels = vehicle(FOUR)
    place(-math.pi / 2)
    select(*wheels, chassis)
    assert ops.add_wheels(flip=flip) == {"FINISHED"}
    joints = {obj.name: obj.physics_assets.joint for obj in scene.objects}
    steers = [joints[f"{each.name} Suspension"].angular_x.motion == "LIMITED" for each in wheels]
    drives = [joints[f"{each.name} Axle"].angular.drive.enabled for each in wheels]
    assert steers == [not flip, not flip, flip, flip] == drives[::-1]


def test_balls_roll_along_the_chassis(scene):
    chassis = board("Chassis", (0, 0, 0.3), (0.5, 1.2, 0.1))
    balls = [primitive("uv_sphere", "Ball", (x, y, 0.1), radius=0.1) for x in (-0.3, 0.3) for y in (-0.5, 0.5)]
    api.add_ground_plane()
    api.add_wheels(chassis, balls, driven=balls)
    moved = np.diff(track(api.simulate(0.5), "Chassis")[[0, -1]], axis=0)[0]
    assert moved[1] < -0.2 and abs(moved[0]) < 1e-3


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("flat", "Wheel 0: it lies flat"),
        ("stranger", "Other: it is to be steered"),
        ("twice", "Wheel 0: it is given twice"),
    ],
)
def test_refused_wheels_change_nothing(scene, mistake, cause):
    chassis, wheels = vehicle(FOUR)
    other = box("Other")
    if mistake == "flat":
        wheels[0].rotation_euler.x = 0
    with pytest.raises(api.AssetError, match=cause):
        api.add_wheels(chassis, wheels + wheels[:1] * (mistake == "twice"), steered=[other] * (mistake == "stranger"))
    assert len(scene.objects) == 6 and not any(obj.physics_assets.body.enabled for obj in scene.objects)


@pytest.mark.parametrize("kind", ["PRISMATIC", "REVOLUTE"])
def test_tune_spring_counts_the_load_that_a_wheel_carries(scene, kind):
    """Any spring of a frequency f sags by g / (2π f)² under its own load."""
    chassis, wheels = vehicle(FOUR, height=0.6)
    api.add_ground_plane()
    api.add_body(chassis, colliders=True, mass=100)
    joints = []
    for wheel, (x, y) in zip(wheels, FOUR, strict=True):
        api.add_body(wheel, colliders=True, mass=3)
        pivot = (x, y, 0.25) if kind == "PRISMATIC" else (0.1 * x, y, 0.25)
        joints.append(api.add_joint(chassis, wheel, kind, pivot, "Z" if kind == "PRISMATIC" else "Y"))
    slick = api.apply_preset(wheels, "ICE").physics_assets
    slick.static_friction = slick.dynamic_friction = 0
    slick.friction_combine = "MIN"
    for joint in joints:
        api.tune_spring(joint, 2)
    assert np.ptp(track(api.simulate(1), "Chassis")[:, 2]) == pytest.approx(9.81 / (2 * math.tau) ** 2, rel=0.05)
