"""Joint coordinates against closed forms and conservation laws."""

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.report import Report
from physics_assets.stepper import Simulation
from support.scenes import GRAVITY, Scene, drive, limit, pose, run


def arm(links, kind="REVOLUTE", settings=None, at=(0, 0, 0), gravity=GRAVITY, tip_mass=1.0, reverse=False):
    """Level along Y, on a bolted base."""
    scene, (x, y, z) = Scene(gravity), at
    last = scene.box(at, (0.1, 0.1, 0.1), mass=1.0)
    scene.articulate(scene.joint("FIXED", None, last, at))
    scene.asset.articulations[0].settings.self_collisions = False
    for i in range(links):
        link = scene.box((x, y + 0.4 * i + 0.2, z), (0.05, 0.4, 0.05), mass=tip_mass if i == links - 1 else 1.0)
        scene.joint(kind, *((link, last) if reverse else (last, link)), (x, y + 0.4 * i, z), settings)
        last = link
    return scene


@pytest.mark.parametrize(
    ("links", "kind", "load"), [(12, "SPHERICAL", 1e4), (12, "REVOLUTE", 1e3), (3, "SPHERICAL", 1e4)]
)
def test_a_weighted_chain_that_snaps_taut_neither_stretches_nor_gains_energy(links, kind, load):
    scene = arm(links, kind, tip_mass=load)
    scene.asset.gravity = gravity = (1, -9.6, -1.5)
    simulation = Simulation(scene.asset)
    start, masses = simulation.positions(), simulation.masses()

    def gap_and_energy():
        per_mass = 0.5 * (simulation.linear_velocities() ** 2).sum(1) - (simulation.positions() - start) @ gravity
        return simulation.joint_states().gap.max(), masses @ per_mass / (masses.sum() * GRAVITY * 0.4 * links)

    gap, energy = run(simulation, 2, gap_and_energy).T
    assert gap.max() < 1e-9
    assert energy.max() < 0.03


def test_a_double_pendulum_keeps_its_energy():
    simulation = Simulation(arm(2).asset)

    def energy():
        speed, spin = simulation.linear_velocities(), simulation.angular_velocities()[:, 0]
        moment = (0.4**2 + 0.05**2) / 12
        return 0.5 * (speed**2).sum() + 0.5 * moment * (spin**2).sum() + GRAVITY * simulation.positions()[:, 2].sum()

    # Of the 7.8 J that it gains in falling. Velocities are half a substep older than positions, hence the mean.
    assert abs(run(simulation, 5, energy)[-60:].mean()) < 0.15


def test_a_floating_tree_that_flails_leaves_its_centre_of_mass_alone():
    scene = arm(3, settings=drive("angular", stiffness=5.0, damping=0.5, target_position=1.0), gravity=0)
    scene.asset.joints.pop(0)
    scene.asset.articulations[0].node = scene.asset.bodies[0].node
    simulation = Simulation(scene.asset)
    velocities = run(simulation, 2, simulation.linear_velocities)
    assert np.abs(velocities[-1].mean(0)).max() < 0.005 * np.abs(velocities).max()


@pytest.mark.parametrize("reverse", [False, True])
def test_a_joint_reports_the_load_that_it_carries(reverse):
    scene = arm(2, settings=limit("angular", 0, 1e-9), reverse=reverse, tip_mass=3.0)
    simulation = Simulation(scene.asset)
    simulation.advance(0.2)
    states, sign = simulation.joint_states(), -1 if reverse else 1
    assert states.force[:, 2] == approx(GRAVITY * np.array([5, 4 * sign, 3 * sign]), rel=1e-3)
    assert states.torque[1:, 0] == approx(sign * GRAVITY * np.array([0.2 + 3 * 0.6, 3 * 0.2]), rel=1e-3)


def test_the_ground_takes_the_load_off_a_joint():
    scene = arm(1, at=(0, 0, 0.125))
    scene.asset.default_material.static_friction = scene.asset.default_material.dynamic_friction = 0
    scene.ball((0, 0.35, 0.05), radius=0.05, kind="STATIC")
    simulation = Simulation(scene.asset)
    simulation.advance(0.3)
    assert simulation.joint_states().force[1, 2] == approx(GRAVITY * 0.15 / 0.35, rel=0.01)


def test_it_moves_the_same_far_from_the_origin():
    far = np.array([3000.0, -2000.0, 500.0])
    near, there = (run(Simulation(arm(3, at=at).asset), 0.5) for at in ((0, 0, 0), far))
    assert there - far == approx(near, abs=1e-5)


@pytest.mark.parametrize("ratio", [-2.0, 0.5])
def test_a_mimic_holds_after_a_setting_is_changed_in_the_run(ratio):
    scene = arm(2, settings=limit("angular", -3, 3))
    _, leader, follower = scene.asset.joints
    follower.leader, follower.settings.mimic.enabled = leader, True
    simulation = Simulation(scene.asset)
    simulation.set_joint_value(follower, "mimic.ratio", ratio)
    simulation.advance(0.3)
    angles = simulation.joint_states().position[:, 3]
    assert abs(angles[1]) > 0.1
    assert angles[2] == approx(ratio * angles[1], abs=1e-3)


def test_a_force_limited_drive_pushes_steadily_at_its_limit():
    motor = drive("angular", stiffness=1e5, damping=10.0, target_position=3.0, max_force=0.1)
    simulation = Simulation(arm(1, settings=motor, gravity=0).asset)
    speeds = run(simulation, 1, lambda: simulation.joint_states().velocity[1, 3])
    assert 60 * np.diff(speeds[5:]) == approx(0.1 / (0.2**2 + (0.4**2 + 0.05**2) / 12), rel=1e-3)


def test_a_finger_that_snaps_shut_from_rest_does_not_pass_through_what_it_meets():
    scene = arm(1, settings=drive("angular", stiffness=1e5, damping=10.0, target_position=1.5), gravity=0)
    scene.ball((0, 0.25, 0.15), radius=0.03, kind="STATIC")
    simulation = Simulation(scene.asset)
    assert run(simulation, 0.1, lambda: simulation.joint_states().position[1, 3]).max() < np.arctan2(0.15, 0.25)


def test_a_link_can_be_dragged_and_the_run_repeats_from_a_snapshot():
    scene = arm(2, gravity=0)
    scene.ball((0, 0.6, 0.2), radius=0.05, mass=0.1, lock_position=(True, False, False))
    simulation = Simulation(scene.asset)
    simulation.grab(scene.asset.bodies[2], (0, 0, 0))
    simulation.drag_to((0, 0.3, 0.4))
    simulation.advance(0.05)
    snapshot, first = simulation.snapshot(), run(simulation, 0.5)
    simulation.restore(snapshot)
    assert np.array_equal(run(simulation, 0.5), first)
    assert first[-1, 2] == approx((0, 0.3, 0.4), abs=0.01)


def test_a_placed_base_takes_its_articulation_along():
    scene = arm(2, settings=limit("angular", 0, 1e-9))
    stand = scene.body(kind="STATIC")
    scene.asset.joints[0].target0, scene.asset.articulations[0].node = stand.node, scene.asset.bodies[0].node
    simulation = Simulation(scene.asset)
    start = simulation.positions()
    simulation.move_body(stand, pose((1, 2, 3)))
    simulation.advance(0.1)
    assert simulation.positions() - start == approx(np.tile([1, 2, 3], (4, 1)), abs=1e-3)


def test_a_body_that_cannot_tumble_does_not_while_a_link_pushes_it():
    scene = arm(1, settings=drive("angular", damping=5.0, target_velocity=2.0), gravity=0)
    scene.box((0.04, 0.38, 0.1), (0.1, 0.1, 0.1), mass=0.2, lock_rotation=(True, True, False))
    simulation = Simulation(scene.asset)
    assert np.abs(run(simulation, 0.3, simulation.angular_velocities)[:, 2, :2]).max() < 1e-3
    assert simulation.positions()[2, 2] > 0.15


def test_a_robot_that_is_buried_in_too_many_bodies_is_named():
    scene, report = arm(1, at=(0, 0, 0.225), settings={"angular.dynamic_friction": 1.0}), Report()
    scene.ground()
    for i in range(100):
        scene.box((0.2 * (i % 10), 0.3 + 0.2 * (i // 10), 0.1), (0.2, 0.2, 0.2))
    Simulation(scene.asset, report).advance(0.05)
    assert [(each.subject, "friction" in each.message) for each in report] == [(scene.asset.joints[0].node.name, True)]
