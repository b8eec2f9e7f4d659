"""The benchmark scenes' error bounds, and real assets dropped on the ground."""

import importlib.util

import numpy as np
import pytest

from physics_assets.io.collada import read_file
from physics_assets.model.report import Report
from physics_assets.stepper import Policy, Simulation
from support.files import BENCH, ROOT, shared_file
from support.scenes import Scene, pose, run

_SPEC = importlib.util.spec_from_file_location("errors", ROOT / "benchmarks" / "errors.py")
errors = importlib.util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(errors)


def error_after(asset, measure, seconds, policy=None):
    simulation = Simulation(asset, policy=policy)

    def poses():
        return np.hstack([simulation.positions(), simulation.orientations()])

    series = np.concatenate([[poses()], run(simulation, seconds, poses)])
    return measure(asset, series[..., :3], series[..., 3:])


@pytest.mark.parametrize(
    ("name", "seconds"), [("stack", 10), ("chain", 10), ("ragdoll", 4), ("pyramid", 4), ("crowd", 1.5), ("pile", 4)]
)
def test_benchmark_scenes_stay_within_their_bounds(name, seconds, read_usd):
    measure = errors.MEASURES[name]
    assert error_after(read_usd(BENCH / f"{name}.usdc"), measure.of, seconds) < measure.bound


def test_the_stack_stands_without_the_help_of_sleep(read_usd, policy, solver):
    asset = read_usd(BENCH / "stack.usdc")
    for body in asset.bodies:
        body.settings.sleep_threshold = 0
    assert error_after(asset, errors.drift, 10, policy) < (0.001 if solver == "direct" else 0.02)


def test_the_measures_see_errors():
    scene = Scene()
    scene.joint("SPHERICAL", scene.box(), scene.box((0.5, 0, 0)), (0.25, 0, 0))
    positions = np.array([[[0, 0, 0], [0.5, 0, 0]], [[0, 0, 0], [0.17, 0, 0]]])
    orientations = np.tile([0.0, 0, 0, 1], (2, 2, 1))
    measures = errors.drift, errors.peak_joint_gap, errors.final_overlap
    assert [measure(scene.asset, positions, orientations) for measure in measures] == pytest.approx([0.33, 0.33, 0.03])


@pytest.mark.parametrize(
    "name", ["newton_ant.usda", "newton_humanoid.usda", "conv_humanoid.usdc", "conv_quadruped.usdc"]
)
def test_a_dropped_robot_comes_to_rest_in_one_piece(name, read_usd):
    scene = Scene()
    scene.asset = read_usd(shared_file(f"data/usd/{name}"))
    floor = Simulation(scene.asset).positions()[:, 2].min() - 0.7
    scene.collider(scene.node("Ground", pose((0, 0, floor))), shape="PLANE")
    simulation = Simulation(scene.asset)
    gaps = run(simulation, 8, lambda: simulation.joint_states().gap)
    assert gaps.max() < 1e-3 and simulation.positions()[:, 2].min() > floor - 0.01
    assert np.abs(simulation.linear_velocities()).max() < 0.02


def test_the_jenga_tower_does_not_explode():
    """Its blocks have no friction, and start with gaps between them that close."""
    asset = read_file(shared_file("data/collada/bullet_blender242_jenga.dae"), Report())
    simulation = Simulation(asset)
    start = simulation.positions()
    moves = run(simulation, 2) - start
    tower = np.linalg.norm(start[:, :2] - (1.07, 1.09), axis=1) < 2.1
    assert tower.sum() > 36 and moves[..., 2].max() < 0.01
    assert np.abs(moves[-1, tower, :2]).max() < 0.25 and moves[-1, tower, 2].min() > -0.5


def test_a_body_at_rest_in_a_restless_island_keeps_its_pose_exactly():
    scene = Scene()
    scene.ground()
    wheel = scene.ball((0, 0, 0.5), angular_velocity=(0, 0, 3))
    scene.joint("REVOLUTE", scene.box((0, 0, 0.1), (1, 1, 0.2)), wheel, (0, 0, 0.5), {"axis": "Z"})
    simulation = Simulation(scene.asset, policy=Policy(direct_work=-1))
    poses = run(simulation, 1, lambda: np.hstack([simulation.positions(), simulation.orientations()]))
    assert np.array_equal(poses[-20, 1], poses[-1, 1])
    assert not simulation.asleep().any() and simulation.angular_velocities()[0, 2] == pytest.approx(3, rel=1e-3)


def test_a_stack_falls_asleep_and_stays_put_while_a_ball_rolls_on():
    """The ball's step finds the next one's contacts, while the stack is still awake."""
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.1))
    scene.box((0, 0, 0.3))
    scene.ball((1, 0, 0.1), linear_velocity=(1, 0, 0), angular_velocity=(0, 10, 0))
    simulation = Simulation(scene.asset, policy=Policy(direct_work=-1))
    series = run(simulation, 1.5, lambda: np.column_stack([simulation.positions(), simulation.asleep()]))
    asleep = series[series[:, 0, 3] > 0]
    assert len(asleep) > 30 and (asleep[:, :2] == asleep[0, :2]).all()
    assert series[:, 2, 2] == pytest.approx(0.1, abs=1e-3) and series[-1, 2, 0] > 2.3
