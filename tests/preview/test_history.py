"""The scrub cache, with the sketches that a large scene gets."""

import numpy as np
import pytest

from physics_assets.addon.preview import history
from physics_assets.addon.preview.cues import Cue
from physics_assets.stepper import Simulation
from support.scenes import Scene, pose, run


@pytest.fixture
def heap(monkeypatch):
    monkeypatch.setattr(history, "LARGE_SNAPSHOT", 0)
    scene, random = Scene(), np.random.default_rng(5)
    scene.ground()
    for place in range(14):
        scene.box((0.3 * (place % 3), 0, 0.2 + 0.11 * place), angles=random.normal(size=3), angular_velocity=(3, 2, 1))
    return scene.asset


def played(asset, ticks, max_bytes=np.inf):
    cache = history.History(Simulation(asset), 60, max_bytes)
    for _ in range(ticks):
        cache.extend(Cue())
    return cache


@pytest.mark.parametrize("max_bytes", [np.inf, 150_000])
def test_any_walk_along_the_timeline_shows_the_one_run(heap, max_bytes):
    truth, cache = run(Simulation(heap), 0.7), played(heap, 20, max_bytes)
    random = np.random.default_rng(1)
    while cache.end < len(truth):
        cache.seek(int(random.integers(max(cache.end - 6, 1), cache.end + 1)))
        assert np.array_equal(cache.simulation.positions(), truth[cache.tick - 1])
        if random.random() < 0.3:
            cache.cut()
        cache.extend(Cue())
        assert np.array_equal(cache.simulation.positions(), truth[cache.tick - 1])
        assert cache.nbytes <= max_bytes


def test_sketches_save_memory_and_are_shown_without_simulating(heap, monkeypatch):
    cache = played(heap, 30)
    monkeypatch.setattr(history, "LARGE_SNAPSHOT", np.inf)
    whole = played(heap, 30)
    assert cache.nbytes < 0.75 * whole.nbytes
    monkeypatch.delattr(Simulation, "advance")
    for each in (cache, whole):
        each.seek(27)
    assert np.array_equal(cache.simulation.linear_velocities(), whole.simulation.linear_velocities())
    assert len(cache.simulation.contact_points()[0]) > 0


def test_a_change_made_at_a_sketch_is_kept(heap):
    cache = played(heap, 20)
    cache.seek(13)
    cache.simulation.place_body(heap.bodies[0], pose((9, 0, 5)))
    cache.pin()
    cache.extend(Cue())
    assert cache.simulation.positions()[0] == pytest.approx((9, 0, 5), abs=0.01)
