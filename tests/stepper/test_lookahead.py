"""Working ahead on another thread must never change a run."""

import copy
import threading

import numpy as np
import pytest

from physics_assets.stepper import Simulation, SimulationError, lookahead
from physics_assets.stepper.lookahead import Lookahead
from support.scenes import Scene, drive, pose

FRAME = 1 / 60


@pytest.fixture(autouse=True)
def always_worthwhile(monkeypatch):
    monkeypatch.setattr(lookahead, "WORTHWHILE", 0)


def workshop():
    scene = Scene()
    scene.ground()
    shelf = scene.box((0, 0, 0.5), (1, 1, 0.1), kind="KINEMATIC")
    crate = scene.box((0, 0, 0.7), angles=(0.2, 0.1, 0))
    scene.joint("REVOLUTE", None, scene.box((2, 0, 1)), (2, 0.3, 1), drive("angular", stiffness=50, damping=1))
    return scene.asset, shelf, crate


def heavier(asset):
    changed = copy.deepcopy(asset)
    changed.gravity = (1, 0, -20)
    return changed


CHANGES = {
    "none": lambda simulation, asset, shelf, crate: None,
    "move_body": lambda simulation, asset, shelf, crate: simulation.move_body(shelf, pose((0, 0, 0.52))),
    "place_body": lambda simulation, asset, shelf, crate: simulation.place_body(crate, pose((0, 0, 2))),
    "move_collider": lambda simulation, asset, *_: simulation.move_collider(asset.colliders[1], pose((0, 0, 0.05))),
    "retune": lambda simulation, asset, *_: simulation.retune(heavier(asset)),
    "target": lambda simulation, asset, *_: simulation.set_joint_value(asset.joints[0], TARGET, 1.0),
    "gain": lambda simulation, asset, *_: simulation.set_joint_value(asset.joints[0], "angular.drive.stiffness", 5.0),
    "grab": lambda simulation, asset, shelf, crate: (simulation.grab(crate, (0, 0, 0)), simulation.drag_to((1, 0, 2))),
    "advance": lambda simulation, *_: simulation.advance(0.001),
}
TARGET = "angular.drive.target_position"


@pytest.mark.parametrize("change", CHANGES)
def test_a_run_is_the_same_bit_for_bit_whatever_is_changed_after_a_guess(change):
    parts = workshop()
    plain, hurried = Simulation(parts[0]), Simulation(parts[0])
    ahead = Lookahead(hurried)
    for frame in range(20):
        ahead.expect(FRAME)
        for simulation in (plain, hurried) if frame == 10 else ():
            CHANGES[change](simulation, *parts)
        plain.advance(FRAME)
        ahead.advance(FRAME)
        assert np.array_equal(plain.positions(), hurried.positions())
        assert np.array_equal(plain.joint_states().force, hurried.joint_states().force)
    assert ahead.taken == (19 if change == "none" else 17)


@pytest.mark.parametrize("is_asleep", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_no_change_reaches_a_snapshot_or_a_twin(change, is_asleep):
    parts = workshop()
    simulation = Simulation(parts[0])
    simulation.advance(8 if is_asleep else 0.11)
    assert simulation.asleep().any() == is_asleep
    snapshot, twin = simulation.snapshot(), simulation.twin()
    as_taken = copy.deepcopy(snapshot)
    for _ in range(2):
        CHANGES[change](simulation, *parts)
        simulation.advance(FRAME)
        held = simulation.snapshot()
        held_as_taken = copy.deepcopy(held)
        simulation.drag_to((0, 1, 1))
        simulation.release()
        simulation.restore(snapshot)
        assert held.equals(held_as_taken)
    assert snapshot.equals(as_taken)
    assert twin.is_at(as_taken)


def test_another_length_of_time_is_not_taken_for_the_guess():
    ahead = Lookahead(simulation := Simulation(workshop()[0]))
    for seconds in (FRAME, FRAME, 0.1):
        ahead.expect(FRAME)
        ahead.advance(seconds)
    assert (ahead.taken, simulation.time) == (1, pytest.approx(2 * FRAME + 0.1))


def test_no_work_is_wasted_on_a_scene_that_is_changed_on_every_frame(monkeypatch):
    monkeypatch.setattr(lookahead, "_work_out", lambda *_: started.append(1))
    asset, shelf, _ = workshop()
    ahead, started = Lookahead(simulation := Simulation(asset)), []
    for frame in range(1, 10):
        ahead.expect(FRAME)
        simulation.move_body(shelf, pose((0.01 * frame, 0, 0.5)))
        ahead.advance(FRAME)
    assert not started


def test_a_failure_ahead_is_raised_when_its_time_comes():
    scene = Scene(gravity=0)
    scene.ball((1e9 - 3.5e6, 0, 0), linear_velocity=(6e7, 0, 0))
    ahead = Lookahead(simulation := Simulation(scene.asset))
    for _ in range(3):
        ahead.advance(FRAME)
        ahead.expect(FRAME)
    with pytest.raises(SimulationError, match="Body0"):
        ahead.advance(FRAME)
    assert simulation.time == pytest.approx(3 * FRAME)


def test_the_thread_ends_with_its_owner():
    before = set(threading.enumerate())
    ahead = Lookahead(Simulation(workshop()[0]))
    for _ in range(3):
        ahead.expect(FRAME)
        ahead.advance(FRAME)
    (thread,) = set(threading.enumerate()) - before
    del ahead
    thread.join(30)
    assert not thread.is_alive()
