"""However a run is played, scrubbed or worked out ahead, its frames are those of one plain run, bit for bit."""

import copy
import time

import numpy as np
import pytest

from physics_assets.engines.engine import FrameInput, Pull
from physics_assets.engines.frame_cache import FrameCache
from physics_assets.engines.numpy_engine import NumpyEngine
from physics_assets.engines.worker import Worker, WorkerError
from physics_assets.model.asset import Asset
from physics_assets.model.report import AssetError, Report
from physics_assets.stepper import Simulation, SimulationError
from support import jobs
from support.scenes import Scene, drive, pose

RATE = 60
TARGET = 0, "angular.drive.target_position"


def workshop():
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.5), (1, 1, 0.1), kind="KINEMATIC")
    scene.box((0, 0, 0.7), angles=(0.2, 0.1, 0))
    scene.joint("REVOLUTE", None, scene.box((2, 0, 1)), (2, 0.3, 1), drive("angular", stiffness=50, damping=1))
    return scene.asset


def random_input(random):
    return FrameInput(
        bodies={0: pose((0, 0, 0.5 + 0.01 * random.random()))},
        colliders={2: pose((0, 0, 0.01 * random.integers(2)))},
        targets={TARGET: random.random()},
        pull=Pull(1, (0, 0, 0), (random.random(), 0, 1)) if random.random() < 0.3 else None,
    )


def plain_run(asset, inputs):
    engine = NumpyEngine(asset)
    frames = [engine.frame(with_contacts=False)]
    for tick, frame_input in enumerate(inputs, 1):
        engine.step(tick / RATE, frame_input)
        frames.append(engine.frame(with_contacts=False))
    return frames


def opened(workers, asset, engine=NumpyEngine, report=None):
    cache = FrameCache(workers, engine, asset, {}, RATE, Report() if report is None else report)
    cache.frame(0)
    return cache


def play(cache, ticks, frame_input=None):
    for _ in range(ticks):
        cache.extend(frame_input or FrameInput())
        frame = cache.frame(cache.end)
    return frame


@pytest.mark.parametrize("max_bytes", [0, 60_000, np.inf])
@pytest.mark.parametrize("seed", range(2))
def test_any_walk_along_the_timeline_shows_the_one_run(workers, seed, max_bytes):
    asset, random, inputs, seen = workshop(), np.random.default_rng(seed), [], {}
    with opened(workers, asset) as cache:
        cache.max_bytes = max_bytes
        while len(inputs) < 60:
            if random.random() < 0.25:
                tick = int(random.integers(max(cache.end - 9, 0), cache.end + 1))
                seen.setdefault(tick, []).append(cache.frame(tick))
                if random.random() < 0.3:
                    cache.cut(tick)
                    inputs, seen = inputs[:tick], {each: frames for each, frames in seen.items() if each <= tick}
            inputs.append(inputs[-1] if inputs and random.random() < 0.8 else random_input(random))
            seen[len(inputs)] = [play(cache, 1, inputs[-1])]
    truth = plain_run(asset, inputs)
    for tick, frames in seen.items():
        for frame in frames:
            assert np.array_equal(frame.positions, truth[tick].positions)
            assert np.array_equal(frame.joints.force, truth[tick].joints.force)


def test_a_steady_run_is_worked_out_ahead_and_a_changing_one_is_not(workers, monkeypatch):
    asked, ask = [], Worker.ask
    monkeypatch.setattr(Worker, "ask", lambda *arguments: asked.append(arguments) or ask(*arguments))
    with opened(workers, Asset(), NumpyEngine) as cache:
        play(cache, 100)
    assert len(asked) < 50
    with opened(workers, workshop()) as cache:
        asked.clear()
        for step in range(20):
            play(cache, 1, FrameInput(targets={TARGET: step / 20}))
    assert [len(inputs) for _, _, _, inputs, _ in asked] == [1] * 20


def test_retuning_and_dropping_act_from_their_tick_and_are_kept_when_it_is_simulated_again(workers):
    asset = workshop()
    heavier, simulation = copy.deepcopy(asset), Simulation(asset)
    heavier.gravity = (1, 0, -20)
    for tick in range(1, 51):
        simulation.advance(tick / RATE - simulation.time)
        if tick == 5:
            simulation.retune(heavier)
    with opened(workers, asset) as cache:
        play(cache, 9)
        cache.retune(5, heavier)
        cache.frame(5)
        assert np.array_equal(play(cache, 45).positions, simulation.positions())
        cache.drop(50, Pull(1, (0, 0, 0), (0, 2, 3)))
        assert cache.frame(50).positions[1] == pytest.approx((0, 2, 3), abs=1e-3)
        first = play(cache, 1)
        play(cache, 80)
        assert np.array_equal(cache.frame(51).positions, first.positions)


def test_contacts_come_when_they_are_asked_for(workers):
    with opened(workers, workshop()) as cache:
        cache.max_bytes = np.inf
        assert play(cache, 60).contacts is None
        cache.with_contacts = True
        assert cache.frame(55).contacts.points[:, 2] == pytest.approx([0.55] * 4, abs=1e-3)


def test_a_failure_ahead_is_raised_when_its_time_comes(workers):
    scene = Scene(gravity=0)
    scene.ball((1e9 - 3.5e6, 0, 0), linear_velocity=(6e7, 0, 0))
    with opened(workers, scene.asset) as cache:
        play(cache, 3)
        with pytest.raises(SimulationError, match="Body0"):
            play(cache, 1)


def test_what_the_engine_notes_or_refuses_at_its_start_reaches_the_caller(workers):
    scene, report = Scene(), Report()
    scene.collider(scene.body().node, shape="PLANE")
    opened(workers, scene.asset, report=report).close()
    assert "touches nothing" in str(report)
    scene.asset.gravity = (0, 0, np.nan)
    with (
        FrameCache(workers, NumpyEngine, scene.asset, {}, RATE, report) as cache,
        pytest.raises(AssetError, match="gravity"),
    ):
        cache.frame(0)


def test_an_engine_with_no_abilities_is_scrubbed_by_starting_again(workers):
    with opened(workers, Asset(), jobs.Odometer) as cache:
        play(cache, 50, FrameInput(targets={TARGET: 2.0}))
        cache.with_contacts = True
        assert cache.frame(7).positions[0] == pytest.approx((14, 7 / RATE, 0))
        cache.retune(7, Asset())
        with pytest.raises(AssetError, match="Odometer engine cannot change settings"):
            cache.frame(7)


def test_a_slow_frame_misses_its_deadline_and_closing_ends_its_worker(workers):
    with opened(workers, Asset(), jobs.Sluggish) as cache:
        cache.extend(FrameInput())
        assert cache.frame_by(1, time.monotonic() + 0.05) is None
        assert cache.frame_by(0, 0) is not None
    with pytest.raises(WorkerError, match="stopped"):
        cache.frame(1)
