"""Locks, limits, breaking, mass scales and projection against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.report import Report
from physics_assets.stepper import Simulation
from support.scenes import BALL_AND_SOCKET, GRAVITY, Scene, drive, limit, pose, run


def joint_positions(scene, seconds, policy=None):
    simulation = Simulation(scene.asset, policy=policy)
    return run(simulation, seconds, lambda: simulation.joint_states().position)


def test_a_pendulum_keeps_its_period_and_its_height():
    scene = Scene()
    start = 0.2
    bob = scene.ball((0, math.sin(start), -math.cos(start)), 0.05)
    scene.joint("REVOLUTE", None, bob, (0, 0, 0))
    period = math.tau * math.sqrt((1 + 0.4 * 0.05**2) / GRAVITY) * (1 + start**2 / 16)
    simulation = Simulation(scene.asset)
    simulation.advance(3 * period)
    assert simulation.positions()[0, 1] == approx(math.sin(start), abs=3e-4)
    simulation.advance(period / 4)
    assert simulation.positions()[0, 1] == approx(0, abs=3e-3)


def test_a_whirling_weight_keeps_its_speed_and_pulls_with_m_v2_over_r():
    scene = Scene(gravity=0)
    weight = scene.ball((0.5, 0, 0), mass=2, linear_velocity=(0, 5, 0), angular_velocity=(0, 0, 10))
    scene.joint("SPHERICAL", None, weight, (0, 0, 0))
    simulation = Simulation(scene.asset)
    simulation.advance(3)
    assert np.linalg.norm(simulation.linear_velocities()) == approx(5, rel=0.003)
    assert np.linalg.norm(simulation.joint_states().force) == approx(100, rel=0.01)


def test_a_weld_reports_the_load_that_it_bears(policy, solver):
    scene = Scene()
    scene.joint("FIXED", None, scene.box((0.3, 0, 0), mass=2), (0, 0, 0))
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(0.3)
    states = simulation.joint_states()
    assert states.force[0] == approx([0, 0, 2 * GRAVITY], abs=0.1)
    assert states.torque[0] == approx([0, -0.6 * GRAVITY, 0], abs=0.05)
    assert states.gap[0] < (1e-5 if solver == "direct" else 1e-3)


@pytest.mark.parametrize(
    ("settings", "breaks"),
    [
        ({"break_force": 23, "break_torque": 7}, False),
        ({"break_force": 17}, True),
        ({"break_torque": 5}, True),
        ({"broken": True}, True),
    ],
)
def test_breaking(settings, breaks):
    scene = Scene()
    scene.joint("FIXED", None, scene.box((0.3, 0, 0), mass=2), (0, 0, 0), settings)
    simulation = Simulation(scene.asset)
    simulation.advance(0.5)
    assert simulation.joint_states().broken[0] == breaks == (simulation.positions()[0, 2] < -1)


def test_bodies_collide_once_their_joint_has_broken():
    scene = Scene()
    scene.joint("FIXED", scene.box(kind="STATIC"), scene.box((0, 0, 0.5)), (0, 0, 0.3), {"break_force": 1})
    assert run(Simulation(scene.asset), 1)[-1, 1, 2] == approx(0.2, abs=1e-3)


@pytest.mark.parametrize("axis", range(3))
def test_a_d6_hinge_about_any_axis_counts_its_turns(axis, policy):
    scene = Scene(gravity=0)
    locks = {f"angular_{name}.motion": "LOCKED" for index, name in enumerate("xyz") if index != axis}
    wheel = scene.box(angular_velocity=tuple(8 * np.eye(3)[axis]))
    scene.joint("D6", None, wheel, (0, 0, 0), BALL_AND_SOCKET | locks)
    assert joint_positions(scene, 2, policy)[-1, 0] == approx(16 * np.eye(6)[3 + axis], abs=1e-3)


@pytest.mark.parametrize(("threshold", "rebound"), [(0, 1.2), (3, 0)])
@pytest.mark.parametrize("kind", ["PRISMATIC", "REVOLUTE"])
def test_a_limit_bounces_with_pgs(kind, threshold, rebound, policy, solver):
    scene = Scene(gravity=0)
    scene.asset.settings.solver = "PGS"
    block = "linear" if kind == "PRISMATIC" else "angular"
    body = scene.box(**{f"{block}_velocity": (2, 0, 0)})
    scene.joint(kind, None, body, (0, 0, 0), limit(block, -1, 0.31, restitution=0.6, bounce_threshold=threshold))
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(0.4)
    assert simulation.joint_states().velocity.sum() == approx(-rebound, abs=0.01 if solver == "direct" else 0.15)


def test_what_physx_does_not_do_at_a_limit_is_reported():
    scene, report = Scene(), Report()
    scene.joint("REVOLUTE", None, scene.box(), (0, 0, 0), limit("angular", -1, 7, restitution=0.5))
    Simulation(scene.asset, report)
    assert "TGS" in str(report) and "±180°" in str(report)


def test_a_soft_limit_is_a_spring_beyond_its_bound_only(policy):
    scene = Scene()
    settings = {"axis": "Z"} | limit("linear", -0.2, 1, stiffness=400, damping=60)
    scene.joint("PRISMATIC", None, scene.box(mass=2), (0, 0, 0), settings)
    travel = joint_positions(scene, 1.5, policy)[:, 0, 0]
    assert travel[10] == approx(-GRAVITY * (11 / 60) ** 2 / 2, rel=0.03)
    assert travel[-1] == approx(-0.2 - 2 * GRAVITY / 400, abs=5e-4)


def test_a_cone_limit_is_an_ellipse_and_a_pyramid_a_rectangle(policy):
    scene = Scene(gravity=0)
    limits = BALL_AND_SOCKET | limit("angular_y", -0.3, 0.3) | limit("angular_z", -0.6, 0.6)
    for place, shape in enumerate(["CONE", "PYRAMID"]):
        body = scene.ball((0, place, 0), angular_velocity=(0, 2, 3))
        scene.joint("D6", None, body, (0, place, 0), limits | {"swing_shape": shape})
    swing = joint_positions(scene, 0.5, policy)[:, :, 4:] / (0.3, 0.6)
    assert np.linalg.norm(swing[:, 0], axis=1).max() == approx(1, abs=0.02)
    assert np.abs(swing[:, 1]).max() == approx(1, abs=0.02) and np.linalg.norm(swing[:, 1], axis=1).max() > 1.3


@pytest.mark.parametrize(
    ("kind", "settings", "hangs_at"),
    [
        ("D6", {"distance.maximum": 0.8}, 0.8),
        ("DISTANCE", {"distance.maximum": 0.8}, 0.825),
        ("DISTANCE", {"distance.minimum": 0.5, "distance.maximum": 0.5}, 0.5),
        ("DISTANCE", {"distance.maximum": 0.5, "distance.stiffness": 98.1, "distance.damping": 20}, 0.625),
    ],
)
def test_distance_limits(kind, settings, hangs_at, policy):
    scene = Scene()
    scene.joint(kind, None, scene.ball((0, 0, -0.5), mass=1), (0, 0, 0), settings).frame1 = pose((0, 0, -0.5))
    assert run(Simulation(scene.asset, policy=policy), 1.5)[-1, 0, 2] == approx(-hangs_at, abs=1e-3)


@pytest.mark.parametrize(("scale", "shared"), [(1, 0.5), (0.25, 0.8), (0, 1)])
def test_inverse_mass_scales_set_who_yields(scale, shared, policy):
    scene = Scene(gravity=0)
    first = scene.ball(mass=1, linear_velocity=(1, 0, 0), angular_velocity=(1, 0, 0))
    scales = {"inverse_mass_scale0": scale, "inverse_inertia_scale0": scale}
    scene.joint("FIXED", first, scene.ball((0.5, 0, 0), mass=1), (0.25, 0, 0), scales)
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(0.3)
    assert simulation.linear_velocities()[:, 0] == approx(shared, abs=2e-3)
    assert simulation.angular_velocities()[:, 0] == approx(shared, abs=2e-3)


@pytest.mark.parametrize(("projected", "gap"), [(False, 0.1), (True, 0.01)])
def test_projection_closes_a_joint_that_the_solver_cannot(projected, gap):
    scene = Scene(gravity=0)
    body = scene.box()
    settings = {"project_to_body0": projected, "projection_distance": 0.01, "projection_angle": 0.05}
    immovable = {"inverse_mass_scale1": 0, "inverse_inertia_scale1": 0}
    scene.joint("FIXED", None, body, (0, 0, 0), settings | immovable).frame0 = pose((0.1, 0, 0), (0.3, 0, 0))
    simulation = Simulation(scene.asset)
    simulation.advance(0.1)
    assert simulation.joint_states().gap[0] == approx(gap, abs=1e-5)
    assert simulation.joint_states().position[0, 3] == approx(-0.05 if projected else -0.3, abs=1e-5)


def test_frames_authored_apart_snap_together_without_throwing_the_body(policy):
    scene = Scene(gravity=0)
    scene.joint("FIXED", None, scene.box(), (0.2, 0, 0), {"break_force": 1e4}).frame0 = pose((1, 2, 0), (0, 2, 0.5))
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(0.1)
    assert simulation.joint_states().position == approx(0, abs=1e-3)
    assert np.abs(simulation.linear_velocities()).max() < 0.05 and not simulation.joint_states().broken.any()


def test_a_door_on_two_hinges_swings_as_on_one():
    angles = []
    for heights in [(0,), (-0.8, 0.8)]:
        scene = Scene()
        door = scene.box((0.4, 0, 0), (0.8, 0.04, 2), linear_velocity=(0, 0.8, 0), angular_velocity=(0, 0, 2))
        for height in heights:
            scene.joint("REVOLUTE", None, door, (0, 0, height), {"axis": "Z"})
        angles.append(joint_positions(scene, 1)[-1, 0, 3])
    assert angles == approx([2, 2], abs=0.01)


@pytest.mark.parametrize("flipped", [False, True])
def test_gears_hold_their_ratio_over_many_turns_whichever_way_a_hinge_is_written(flipped, policy):
    scene = Scene(gravity=0)
    first, second = scene.box(), scene.box((0, 1, 0))
    motor = scene.joint("REVOLUTE", None, first, (0, 0, 0), drive("angular", damping=50, target_velocity=6))
    axle = scene.joint("REVOLUTE", *((second, None) if flipped else (None, second)), (0, 1, 0))
    gear = scene.joint("GEAR", first, second, (0, 0.5, 0), {"gear_ratio": 2.5})
    gear.coupled0, gear.coupled1 = motor, axle
    turned, geared = joint_positions(scene, 2, policy)[-1, :2, 3]
    assert turned == approx(12, rel=0.01) and geared == approx(turned * (2.5 if flipped else -2.5), abs=2e-3)


def test_a_gear_with_no_hinges_is_reported_and_holds_nothing():
    scene, report = Scene(gravity=0), Report()
    scene.joint("GEAR", scene.box(angular_velocity=(1, 0, 0)), scene.box((0, 1, 0)), (0, 0, 0))
    simulation = Simulation(scene.asset, report)
    simulation.advance(0.1)
    assert "must name" in str(report) and simulation.angular_velocities()[:, 0] == approx([1, 0])


@pytest.mark.parametrize("block", ["linear_z", "angular_x", "angular_y"])
def test_a_limit_with_one_bound_acts_on_the_twist_only(block):
    """As measured in PhysX."""
    scene, report, axis = Scene(gravity=0), Report(), {"linear_z": 2, "angular_x": 3, "angular_y": 4}[block]
    speed = np.eye(6)[axis]
    body = scene.ball(linear_velocity=tuple(speed[:3]), angular_velocity=tuple(speed[3:]))
    scene.joint("D6", None, body, (0, 0, 0), limit(block, -math.inf, 0.2))
    simulation = Simulation(scene.asset, report)
    simulation.advance(0.5)
    assert simulation.joint_states().position[0, axis] == approx(0.2 if block == "angular_x" else 0.5, abs=1e-3)
    assert any("only one bound" in str(each) for each in report) == (block != "angular_x")


def test_a_soft_cone_is_reported_as_differing_from_physx():
    scene, report = Scene(), Report()
    soft = {"cone.angle0": 0.3, "cone.angle1": 0.3, "cone.stiffness": 15.0}
    scene.joint("SPHERICAL", None, scene.ball((0.5, 0, 0)), (0, 0, 0), soft)
    Simulation(scene.asset, report)
    assert [each.field for each in report] == ["cone.stiffness"]
