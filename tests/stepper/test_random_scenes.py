"""Seeded scenes of any size, weight and build. `benchmarks/random_scenes.py` runs many more."""

import numpy as np
import pytest

from physics_assets.stepper import Simulation
from support.random_scenes import faults, random_scene
from support.scenes import Scene, with_bystanders


@pytest.mark.parametrize("seed", range(10))
def test_no_energy_is_gained_nothing_sinks_and_joints_stay_shut(seed):
    asset, description = random_scene(seed)
    assert not faults(asset, len(asset.bodies), 0.5), description


@pytest.mark.parametrize(("seed", "seconds"), [(11, 0.9), (105, 0.8), (677, 0.3)])
def test_nor_where_newtons_method_fails_or_joints_press_a_light_link_down(seed, seconds):
    asset, description = random_scene(seed)
    assert not faults(asset, len(asset.bodies), seconds), description


@pytest.mark.parametrize("seed", range(10, 14))
def test_nor_where_a_crowd_lowers_the_quality(seed):
    asset, description = random_scene(seed, counts=(3, 8, 13))
    count = len(asset.bodies)
    assert not faults(with_bystanders(asset, 100), count, 0.5), description


@pytest.mark.parametrize("seed", range(20, 24))
def test_the_outcome_is_the_same_beside_any_number_of_unrelated_bodies(seed):
    outcomes = []
    for bystanders in (0, 100, 1000):
        scene = Scene()
        scene.asset, description = random_scene(seed, counts=(3, 8, 13))
        count = len(scene.asset.bodies)
        for index in range(bystanders):
            scene.ball((1000 + index, 0, 50))
        simulation = Simulation(scene.asset)
        start = simulation.positions()[:count]
        simulation.advance(0.4)
        outcomes.append(simulation.positions()[:count] - start)
    assert np.abs(outcomes[1:] - outcomes[0]).max() < 0.01 * np.abs(outcomes[0]).max(), description
