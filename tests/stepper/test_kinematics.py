"""Bodies and colliders that are moved by keyframes or by a caller."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.asset import Samples
from physics_assets.model.report import AssetError, Report
from physics_assets.stepper import Simulation
from support.scenes import Scene, drive, pose, run


def keyed(*keys):
    return Samples(np.array([time for time, _ in keys], float), np.array([matrix for _, matrix in keys]))


def loaded_platform(kind="KINEMATIC", **settings):
    scene = Scene()
    platform = scene.box((0, 0, -0.05), (6, 6, 0.1), kind=kind, **settings)
    scene.box((1, 0, 0.1))
    return scene, platform


def test_a_keyframed_lift_wakes_and_carries_its_load(policy):
    scene, platform = loaded_platform()
    platform.node.animation = keyed((1, pose((0, 0, -0.05))), (3, pose((0.4, 0, 0.35))))
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(1)
    assert simulation.asleep()[1]
    simulation.advance(1.5)
    assert simulation.positions() == approx(np.array([[0.3, 0, 0.25], [1.3, 0, 0.4]]), abs=0.006)
    assert simulation.linear_velocities()[1] == approx([0.2, 0, 0.2], abs=0.005)


def test_a_turntable_keyed_on_its_parent_carries_its_load_round(policy):
    scene = Scene()
    parent = scene.node("Pivot")
    parent.animation = keyed((0, pose()), (4, pose(angles=(0, 0, 2))))
    scene.box((0, 0, -0.05), (6, 6, 0.1), kind="KINEMATIC").node.parent = parent
    scene.box((1, 0, 0.1))
    assert run(Simulation(scene.asset, policy=policy), 2)[-1, 1] == approx([math.cos(1), math.sin(1), 0.1], abs=0.04)


@pytest.mark.parametrize("rate", [24, 25, 60, 144])
def test_a_moved_body_is_where_it_was_sent_and_pushes_at_its_speed(rate, policy):
    scene = Scene()
    scene.ground()
    pusher = scene.box((0, 0, 0.1), kind="KINEMATIC")
    scene.box((0.3, 0, 0.1))
    simulation = Simulation(scene.asset, policy=policy)
    for frame in range(1, rate + 1):
        simulation.move_body(pusher, pose((frame / rate, 0, 0.1)))
        simulation.advance(1 / rate)
        assert simulation.positions()[0, 0] == approx(frame / rate)
    assert simulation.positions()[1, 0] == approx(1.2, abs=0.003)
    assert simulation.linear_velocities()[:, 0] == approx(1, abs=0.01)


def test_a_conveyor_moves_its_load_and_not_itself(policy):
    scene, _ = loaded_platform(linear_velocity=(0, 1, 0))
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(1)
    assert simulation.positions()[0] == approx([0, 0, -0.05])
    assert simulation.linear_velocities()[1] == approx([0, 1, 0], abs=2e-3)


def test_a_static_body_passes_on_no_velocity_and_wakes_what_it_leaves():
    scene, platform = loaded_platform("STATIC")
    simulation = Simulation(scene.asset)
    for frame in range(60):
        simulation.move_body(platform, pose((frame / 60, 0, -0.05)))
        simulation.advance(1 / 60)
    assert simulation.positions()[1] == approx([1, 0, 0.1], abs=1e-3)
    simulation.advance(1)
    simulation.move_body(platform, pose((59 / 60, 0, -0.05)))
    simulation.advance(0.1)
    assert simulation.asleep()[1]
    simulation.move_body(platform, pose((0, 0, -1.05)))
    simulation.advance(1)
    assert simulation.positions()[:, 2] == approx([-1.05, -0.9], abs=1e-3)


def test_a_joint_follows_a_kinematic_body(policy):
    scene = Scene()
    hand, tool = scene.body(kind="KINEMATIC"), scene.box((0.5, 0, 0))
    hand.node.animation = keyed((0.6, pose()), (1.6, pose((0, 0, 1), (0, 0, math.pi / 2))))
    scene.joint("FIXED", hand, tool, (0.25, 0, 0))
    positions = run(Simulation(scene.asset, policy=policy), 2)[:, 1]
    assert positions[[65, -1]] == approx(np.array([[0.5**1.5, 0.5**1.5, 0.5], [0, 0.5, 1]]), abs=2e-3)


def test_an_animated_collider_lifts_its_body_and_adds_no_momentum():
    scene = Scene()
    scene.ground()
    body = scene.body((0, 0, 0.1))
    foot = scene.node("Foot", pose((0, 0, 0.1)), body.node)
    scene.collider(foot, size=(1, 1, 0.2))
    foot.animation = keyed((1, pose()), (1.25, pose((0, 0, -0.5))))
    heights = run(Simulation(scene.asset), 2)[:, 0, 2]
    assert heights[-1] == approx(0.6, abs=1e-3) and heights.max() < 0.601


def test_a_placed_body_is_there_at_once_and_drops_what_it_bore():
    scene = Scene()
    scene.ground()
    lower = scene.box((0, 0, 0.1))
    scene.box((0, 0, 0.3))
    simulation = Simulation(scene.asset)
    simulation.advance(1.01)
    simulation.place_body(lower, pose((1, 0, 0.5)))
    assert simulation.positions()[0] == approx([1, 0, 0.5])
    assert run(simulation, 1)[-1] == approx(np.array([[1, 0, 0.1], [0, 0, 0.1]]), abs=1e-3)


def test_a_dynamic_body_is_not_moved_by_keyframes_or_callers():
    scene, report = Scene(gravity=0), Report()
    body = scene.box()
    body.node.animation = keyed((0, pose()), (1, pose((1, 0, 0))))
    simulation = Simulation(scene.asset, report)
    assert run(simulation, 0.2)[-1] == approx(0) and "keyframes" in str(report)
    with pytest.raises(AssetError, match=body.node.name):
        simulation.move_body(body, pose())


def dumbbell(gravity=0):
    """Two balls of 1 kg, 0.2 m from the middle. The second slides out to 1 m in the first half second."""
    scene = Scene(gravity)
    body = scene.body(sleep_threshold=0)
    for side in (-1, 1):
        scene.collider(
            end := scene.node("End", pose((0.2 * side, 0, 0)), body.node), shape="SPHERE", radius=0.05, mass=1
        )
    end.animation = keyed((0, pose((0.2, 0, 0))), (0.5, pose((1, 0, 0))))
    return scene, body


def test_an_animated_collider_updates_its_bodys_inertia():
    scene, body = dumbbell()
    hinge = scene.joint("REVOLUTE", None, body, (0, 0, 0), {"axis": "Z"} | drive("angular", damping=1e3, max_force=2))
    simulation = Simulation(scene.asset)
    simulation.advance(0.6)
    assert simulation.positions() == pytest.approx(np.zeros((1, 3)), abs=1e-6)
    simulation.set_joint_value(hinge, "angular.drive.target_velocity", 100)
    simulation.advance(0.5)
    inertia = 0.2**2 + 1**2 + 2 * 0.4 * 0.05**2
    assert simulation.angular_velocities()[0, 2] == pytest.approx(2 * 0.5 / inertia, rel=0.01)


def test_an_animated_collider_moves_the_centre_of_mass_and_going_back_undoes_that():
    scene, body = dumbbell(9.81)
    scene.joint("REVOLUTE", None, body, (0, 0, 0), {"axis": "Y"} | drive("angular", damping=2))
    simulation = Simulation(scene.asset)
    simulation.advance(0.1)
    early, first = simulation.snapshot(), run(simulation, 4, simulation.orientations)
    assert simulation.joint_states().position[0, 3] == pytest.approx(math.pi / 2, abs=0.1)
    simulation.restore(early)
    assert np.array_equal(run(simulation, 4, simulation.orientations), first)
