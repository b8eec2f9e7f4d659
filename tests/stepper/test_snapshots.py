"""Snapshots and copies share their state with a simulation, and no change to it may reach them."""

import copy

import pytest

from physics_assets.stepper import Simulation
from support.scenes import Scene, drive, pose

FRAME = 1 / 60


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


@pytest.mark.parametrize("is_asleep", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_no_change_reaches_a_snapshot_or_a_copy(change, is_asleep):
    parts = workshop()
    simulation = Simulation(parts[0])
    simulation.advance(8 if is_asleep else 0.11)
    assert simulation.asleep().any() == is_asleep
    snapshot, other = simulation.snapshot(), simulation.copy()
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
    assert other.is_at(as_taken)
    assert other.is_twin(simulation.twin()) == (change not in ("retune", "gain"))
