"""Seeded random scenes: momentum is kept, and energy is never gained."""

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.mass import mass_properties
from physics_assets.model.transforms import rotation_from_quaternion
from physics_assets.stepper import Simulation
from physics_assets.stepper.solvers.colouring import SHARED, recolour
from physics_assets.stepper.stages.islands import label_islands
from support.scenes import BALL_AND_SOCKET, Scene, limit, run

SHAPES = ["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE"]
JOINTS = [
    ("SPHERICAL", {"cone.angle0": 0.5, "cone.angle1": 0.9}),
    ("REVOLUTE", limit("angular", -1, 0.6)),
    ("PRISMATIC", limit("linear", -0.1, 0.1)),
    ("FIXED", {}),
    ("D6", BALL_AND_SOCKET | limit("angular_x", -0.4, 0.4) | limit("angular_y", -0.6, 0.3) | limit("angular_z", -1, 1)),
    ("D6", BALL_AND_SOCKET | {"angular_x.motion": "LOCKED"}),
    ("D6", {"distance.maximum": 0.2}),
]


def random_scene(seed, jointed, gravity):
    """Five bodies in a row that rush together."""
    random, scene = np.random.default_rng(seed), Scene(gravity)
    material = scene.material(restitution=random.choice([0, 0.6]), dynamic_friction=random.uniform(0, 0.8))
    if gravity:
        scene.ground(material)
    for place in range(5):
        body = scene.body(
            (0.6 * place, *random.normal((0, 0.8), 0.03)),
            random.normal(size=3),
            mass=random.uniform(1, 8),
            linear_velocity=tuple(random.normal((2 - place, 0, 0), 0.2)),
            angular_velocity=tuple(random.normal(0, 2, 3)),
        )
        sizes = {"size": tuple(random.uniform(0.1, 0.3, 3)), "radius": random.uniform(0.08, 0.15), "height": 0.25}
        scene.collider(body.node, material, shape=random.choice(SHAPES), **sizes)
        if jointed and place:
            kind, settings = JOINTS[random.integers(len(JOINTS))]
            scene.joint(
                kind, scene.asset.bodies[-2], body, (0.6 * place - 0.3, 0, 0.8), settings, random.normal(size=3)
            )
    return scene.asset


def totals(asset, seconds, policy):
    """Energy, momentum and angular momentum, at the start and after each frame."""
    simulation, compounds = Simulation(asset, policy=policy), asset.colliders_by_body()
    masses = [mass_properties(body, compounds[body]) for body in asset.bodies]

    def measure():
        total = np.zeros(7)
        states = simulation.positions(), simulation.orientations()
        speeds = simulation.linear_velocities(), simulation.angular_velocities()
        for own, position, orientation, velocity, spin in zip(masses, *states, *speeds, strict=True):
            rotation = rotation_from_quaternion(orientation)
            centre, turning = position + rotation @ own.center, rotation @ own.inertia @ rotation.T @ spin
            energy = own.mass * (velocity @ velocity / 2 - centre @ asset.gravity) + spin @ turning / 2
            total += [energy, *own.mass * velocity, *turning + own.mass * np.cross(centre, velocity)]
        return total

    return np.vstack([measure(), run(simulation, seconds, measure)])


@pytest.mark.parametrize("jointed", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_in_free_space_momentum_is_kept_and_energy_does_not_rise(seed, jointed, policy, solver):
    asset = random_scene(seed, jointed, gravity=0)
    for body in asset.bodies:
        body.settings.sleep_threshold = 0
    series = totals(asset, 0.8, policy)
    assert series[:, 1:4] == approx(np.tile(series[0, 1:4], (len(series), 1)), abs=2e-3)
    assert np.abs(series[:, 4:] - series[0, 4:]).max() < (0.3 if solver == "direct" else 1.0)
    assert series[:, 0].max() < 1.002 * series[0, 0] and series[-1, 0] < 0.95 * series[0, 0]


@pytest.mark.parametrize("jointed", [False, True])
@pytest.mark.parametrize("seed", range(6, 12))
def test_on_the_ground_energy_does_not_rise(seed, jointed, policy):
    energy = totals(random_scene(seed, jointed, gravity=9.81), 1.5, policy)[:, 0]
    assert energy.max() < 1.002 * energy[0] and energy[-1] < 0.7 * energy[0]


@pytest.mark.parametrize("seed", range(5))
def test_islands_and_colours_of_a_random_graph(seed):
    random = np.random.default_rng(seed)
    dynamic = random.random(200) > 0.1
    pairs = random.integers(200, size=(2, 60 + 300 * seed))
    pairs = pairs[:, dynamic[pairs].any(0) & (pairs[0] != pairs[1])]

    expected = list(range(200))
    for first, second in pairs[:, dynamic[pairs].all(0)].T:
        low, high = sorted((expected[first], expected[second]))
        expected = [low if label == high else label for label in expected]
    assert label_islands(pairs, dynamic).tolist() == expected

    colour = recolour(pairs, dynamic, np.full(pairs.shape[1], -1))
    colour = recolour(pairs, dynamic, np.where(random.random(len(colour)) < 0.3, -1, colour))
    for each in range(SHARED):
        members = pairs[:, colour == each].ravel()
        assert np.bincount(members[dynamic[members]]).max(initial=0) <= 1
    assert colour.min() >= 0
