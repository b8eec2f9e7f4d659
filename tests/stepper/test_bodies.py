"""Free bodies against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.transforms import rotation_from_quaternion
from physics_assets.stepper import Policy, Simulation
from support.scenes import GRAVITY, Scene, run


def after(scene, seconds, policy=None):
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(seconds)
    return simulation


def test_free_fall(policy):
    scene = Scene()
    scene.ball(linear_velocity=(1, 0, 0))
    scene.ball((0, 1, 0), disable_gravity=True)
    scene.ball((0, 2, 0), disable_simulation=True)
    expected = np.array([[1, 0, -GRAVITY / 2], [0, 1, 0], [0, 2, 0]])
    assert after(scene, 1, policy).positions() == approx(expected, rel=0.005, abs=1e-6)


def test_damping_is_exponential(policy):
    scene = Scene(gravity=0)
    scene.ball(linear_velocity=(2, 0, 0), angular_velocity=(0, 3, 0), linear_damping=0.5, angular_damping=2)
    simulation = after(scene, 1, policy)
    assert simulation.linear_velocities()[0, 0] == approx(2 * math.exp(-0.5))
    assert simulation.angular_velocities()[0, 1] == approx(3 * math.exp(-2))


def test_speed_caps(policy):
    scene = Scene()
    scene.ball(max_linear_velocity=2, angular_velocity=(30, 40, 0), max_angular_velocity=5)
    simulation = after(scene, 1, policy)
    assert simulation.linear_velocities()[0] == approx([0, 0, -2])
    assert simulation.angular_velocities()[0] == approx([3, 4, 0])


def test_locked_axes_hold_against_contacts(policy):
    scene = Scene()
    scene.ground()
    locks = {"lock_position": (True, False, False), "lock_rotation": (True, True, False)}
    scene.box((0, 0, 0.5), angles=(0.4, 0.3, 0), linear_velocity=(1, 1, 0), **locks)
    start, simulation = Simulation(scene.asset, policy=policy).orientations()[0], after(scene, 1, policy)
    assert simulation.positions()[0, 0] == 0 and simulation.positions()[0, 1] > 0.2
    assert rotation_from_quaternion(simulation.orientations()[0])[2] == approx(rotation_from_quaternion(start)[2])


@pytest.mark.parametrize("gyroscopic", [True, False])
def test_a_spinning_top_precesses_at_eulers_rate(gyroscopic):
    scene = Scene(gravity=0)
    scene.body(mass=1, inertia=(1, 1, 1.5), angular_velocity=(1, 0, 4), gyroscopic=gyroscopic)
    simulation = after(scene, 1)
    spin = simulation.angular_velocities()[0] @ rotation_from_quaternion(simulation.orientations()[0])
    assert spin == approx([math.cos(2), math.sin(2), 4] if gyroscopic else [1, 0, 4], abs=0.01)


def test_a_fast_needle_gains_no_energy():
    scene = Scene(gravity=0)
    inertia = np.array([1e-4, 0.9, 0.9001])
    scene.body(mass=1, inertia=tuple(inertia), angular_velocity=(60, 50, 40), max_angular_velocity=math.inf)
    simulation = after(scene, 2)
    spin = simulation.angular_velocities()[0] @ rotation_from_quaternion(simulation.orientations()[0])
    assert inertia @ spin**2 == approx(inertia @ np.square([60, 50, 40]), rel=1e-6)


def test_an_offset_centre_of_mass_is_what_flies_straight():
    scene = Scene(gravity=0)
    scene.ball(center_of_mass=(0.5, 0, 0), inertia=(1, 1, 1), angular_velocity=(0, 0, math.pi))
    assert after(scene, 1).positions()[0] == approx([1, 0, 0], abs=1e-6)


def test_islands_sleep_and_wake_on_their_own(policy):
    scene = Scene()
    scene.ground()
    for position in [(0, 0, 0.1), (0, 0, 0.3), (2, 0, 0.1)]:
        scene.box(position)
    scene.ball((0, 0, 6))
    simulation = after(scene, 0.9, policy)
    assert simulation.asleep().tolist() == [True, True, True, False]
    simulation.advance(0.25)
    assert simulation.asleep().tolist() == [False, False, True, False]
    simulation.advance(0.25)
    assert simulation.positions()[:2, 2] == approx([0.1, 0.3], abs=0.003)


def test_sleep_settings():
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.1), sleep_threshold=0)
    scene.box((1, 0, 0.1), wake_counter=2)
    scene.box((2, 0, 3), starts_asleep=True)
    scene.box((3, 0, 1), starts_asleep=True)
    scene.ball((3, 0, 1.5))
    simulation = after(scene, 1.5)
    assert simulation.asleep()[:3].tolist() == [False, False, True]
    assert simulation.positions()[2:4, 2] == approx([3, 0.1], abs=0.01)
    simulation.advance(0.7)
    assert simulation.asleep()[:2].tolist() == [False, True]


@pytest.mark.parametrize(
    ("rate", "bystanders", "threshold", "joints", "sleeps", "wakes"),
    [
        (60, 0, None, 0, 2.8e-5, 3.8e-5),
        (60, 0, None, 1, 6.6e-5, 8.9e-5),
        (60, 0, None, 2, 8.9e-5, 1.2e-4),
        (60, 0, 5e-5, 0, 3.2e-7, 5.6e-7),
        (480, 0, None, 0, 3.2e-7, 5.7e-7),
        (480, 100, None, 0, 3.2e-7, 5.7e-7),
    ],
)
def test_the_energy_at_which_a_spinning_box_sleeps(rate, bystanders, threshold, joints, sleeps, wakes):
    """The energies, in J/kg, were measured in PhysX at these rates. A small island takes 480, and a large one 60."""
    scene, settings = Scene(gravity=0), {} if threshold is None else {"sleep_threshold": threshold}
    for place, energy in enumerate((sleeps, wakes)):
        box = scene.box((0, place, 0), angular_velocity=((2 * energy * 6 / 0.2**2) ** 0.5, 0, 0), **settings)
        for end in (0.1, -0.1)[:joints]:
            scene.joint("SPHERICAL", None, box, (end, place, 0))
    for place in range(bystanders):
        scene.ball((2, place, 0))
    assert after(scene, 1, Policy(sleep_rate=rate)).asleep()[:2].tolist() == [True, False]


def test_a_slow_drift_does_not_sleep():
    scene = Scene(gravity=0)
    scene.ball(linear_velocity=(0.003, 0, 0))
    assert run(Simulation(scene.asset), 2)[-1, 0, 0] == approx(0.006)
