"""Drives and articulations against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.asset import Articulation, Samples
from physics_assets.model.d6 import target_rotation
from physics_assets.model.kinematics import joint_trees
from physics_assets.model.transforms import rotation_from_quaternion
from physics_assets.stepper import Simulation
from support.scenes import BALL_AND_SOCKET, GRAVITY, Scene, drive, limit, run


def joint_positions(scene, seconds, policy=None):
    simulation = Simulation(scene.asset, policy=policy)
    return run(simulation, seconds, lambda: simulation.joint_states().position)


def slider(settings, gravity=0.0, mass=2):
    scene = Scene(gravity)
    return scene, scene.joint("PRISMATIC", None, scene.box(mass=mass), (0, 0, 0), {"axis": "Z"} | settings)


@pytest.mark.parametrize(
    ("mode", "mass", "factor"), [("FORCE", 2, 2), ("ACCELERATION", 2, 1), ("ACCELERATION", 900, 1)]
)
def test_a_critically_damped_drive(mode, mass, factor, policy):
    gains = drive("linear", mode=mode, stiffness=25 * factor, damping=10 * factor, target_position=0.4)
    time = np.arange(1, 61) / 60
    expected = 0.4 * (1 - (1 + 5 * time) * np.exp(-5 * time))
    assert joint_positions(slider(gains, mass=mass)[0], 1, policy)[:, 0, 0] == approx(expected, abs=0.004)


def test_a_force_limit_caps_the_drive(policy):
    scene, _ = slider(drive("linear", stiffness=1e6, damping=1e4, target_position=50, max_force=30), GRAVITY)
    assert joint_positions(scene, 1, policy)[-1, 0, 0] == approx((15 - GRAVITY) / 2, rel=0.01)


def test_a_limit_outranks_a_drive():
    scene, _ = slider(drive("linear", stiffness=1e4, damping=100, target_position=1) | limit("linear", -1, 0.3))
    assert joint_positions(scene, 0.5)[:, 0, 0].max() == approx(0.3, abs=2e-4)


def test_keyframed_targets_are_followed_and_wake_the_joint(policy):
    scene, joint = slider(drive("linear", stiffness=1e6, damping=1e3))
    joint.animation["linear.drive.target_position"] = Samples(np.array([1.0, 2.0]), np.array([0.0, 0.5]))
    assert joint_positions(scene, 2.5, policy)[[59, 89, -1], 0, 0] == approx([0, 0.25, 0.5], abs=0.002)


@pytest.mark.parametrize("angles", [(0.7, 0.5, -0.9), (0, 0, 3.0), (-2, 1, 2)])
def test_slerp_takes_the_shortest_arc_to_its_target(angles, policy):
    scene = Scene(gravity=0)
    targets = {f"angular_{axis}.drive.target_position": angle for axis, angle in zip("xyz", angles, strict=True)}
    gains = {"slerp.enabled": True, "slerp.stiffness": 2000, "slerp.damping": 200}
    scene.joint("D6", None, scene.body(mass=1, inertia=(1, 1, 1)), (0, 0, 0), BALL_AND_SOCKET | targets | gains)
    simulation = Simulation(scene.asset, policy=policy)
    path = run(simulation, 1.5, simulation.orientations)[:, 0]
    assert rotation_from_quaternion(path[-1]) == approx(target_rotation(angles), abs=2e-3)
    assert np.cross(path[:, :3], path[-1, :3]) == approx(0, abs=2e-3)


def test_a_slerp_motor_spins_at_its_target_velocity():
    scene = Scene(gravity=0)
    settings = {"slerp.enabled": True, "slerp.damping": 50, "angular_y.drive.target_velocity": 3.0}
    scene.joint("D6", None, scene.body(mass=1, inertia=(1, 1, 1)), (0, 0, 0), BALL_AND_SOCKET | settings)
    simulation = Simulation(scene.asset)
    simulation.advance(2)
    assert simulation.angular_velocities()[0] == approx([0, 3, 0], abs=1e-4)


def articulated_wheel(settings, **body):
    scene = Scene(gravity=0)
    base, wheel = scene.body(mass=1), scene.body((1, 0, 0), mass=1, inertia=(1, 1, 1), **body)
    scene.articulate(scene.joint("FIXED", None, base, (0, 0, 0)))
    scene.joint("REVOLUTE", base, wheel, (1, 0, 0), settings)
    return scene


def test_armature_adds_to_the_inertia_of_an_articulated_joint_only():
    motor = drive("angular", damping=1e5, target_velocity=100, max_force=2) | {"armature": 3}
    scene = articulated_wheel(motor)
    assert joint_positions(scene, 1)[-1, 1, 3] == approx(2 / (1 + 3) / 2, rel=0.01)
    scene.asset.articulations.clear()
    assert joint_positions(scene, 1)[-1, 1, 3] == approx(2 / 1 / 2, rel=0.01)


def test_an_articulation_starts_from_its_joint_states_and_limits_past_a_full_turn():
    start = {"angular.start_position": 4.0, "angular.start_velocity": 5.0}
    scene = articulated_wheel(start | limit("angular", -1, 9), angular_velocity=(-50, 0, 0))
    assert abs(Simulation(scene.asset).orientations()[1] @ [math.sin(2), 0, 0, math.cos(2)]) == approx(1)
    assert joint_positions(scene, 1.5)[[29, -1], 1, 3] == approx([6.5, 9], abs=0.01)


def test_an_articulation_ignores_soft_limits_and_breaking():
    settings = limit("angular", -1, 0.2, stiffness=0.1) | {"angular.start_velocity": 5.0, "break_torque": 0.01}
    assert joint_positions(articulated_wheel(settings), 0.5)[:, 1, 3].max() == approx(0.2, abs=1e-3)


def test_a_floating_root_carries_its_links_along():
    scene = Scene(gravity=0)
    root, link = scene.ball(linear_velocity=(0, 1, 0), angular_velocity=(0, 0, 2)), scene.ball((0.5, 0, 0))
    scene.joint("REVOLUTE", link, root, (0.25, 0, 0))
    scene.articulate(root)
    assert Simulation(scene.asset).linear_velocities()[1] == approx([0, 2, 0])


@pytest.mark.parametrize(
    ("root", "holder", "trees", "swings"),
    [
        ("joint", "world", [True], False),
        ("ancestor", "world", [True], False),
        ("ancestor", "collider", [True], False),
        ("body", "world", [False], True),
        ("joint", "collider", [], True),
    ],
)
def test_the_place_of_the_root_decides_whether_a_hinge_to_the_world_is_a_welded_base(root, holder, trees, swings):
    """As measured in PhysX."""
    scene = Scene()
    robot, bob = scene.node("Robot"), scene.ball((0.5, 0, 0))
    joint = scene.joint("REVOLUTE", None, bob, (0, 0, 0), {"axis": "Y"})
    bob.node.parent = joint.node.parent = robot
    if holder == "collider":
        joint.target0 = scene.collider(scene.node("Post"), size=(0.1, 0.1, 0.1)).node
    node = {"joint": joint.node, "body": bob.node, "ancestor": robot}[root]
    scene.asset.articulations.append(Articulation(node))
    assert [tree.fixed_base for tree in joint_trees(scene.asset)] == trees
    assert run(Simulation(scene.asset), 0.6)[:, 0, 2].min() == approx(-0.5 * swings, abs=2e-3)


def test_a_weight_that_starts_at_rest_on_its_spring_stays_there(policy):
    scene = Scene()
    spring = drive("linear", stiffness=100, target_position=2 * GRAVITY / 100) | {"axis": "Z"}
    scene.joint("PRISMATIC", None, scene.ball(mass=2), (0, 0, 0), spring)
    assert np.abs(run(Simulation(scene.asset, policy=policy), 0.4)).max() < 2e-4
