"""The public interface: time, snapshots, live changes, grabbing and failure."""

import copy
import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.asset import Asset
from physics_assets.model.report import AssetError
from physics_assets.stepper import Simulation, SimulationError, record_trajectory
from support.scenes import Scene, drive, limit, run


def busy_scene():
    scene, random = Scene(), np.random.default_rng(3)
    scene.ground(scene.material(restitution=0.4))
    boxes = [scene.box((0.05 * level, 0, 0.3 + 0.4 * level), angles=random.normal(size=3)) for level in range(6)]
    scene.joint("SPHERICAL", boxes[0], boxes[1], (0, 0, 0.5))
    scene.joint("FIXED", boxes[2], boxes[3], (0.1, 0, 1.3), {"break_torque": 100})
    return scene


def test_it_runs_without_blender():
    check = "import sys, physics_assets.stepper; sys.exit('bpy' in sys.modules or 'pxr' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_an_empty_asset_runs():
    simulation = Simulation(Asset())
    simulation.advance(0.1)
    assert simulation.positions().shape == simulation.contact_points()[0].shape == (0, 3)
    assert simulation.joint_states().position.shape == (0, 6)
    assert record_trajectory(Asset(), 0.1) == {"rate": 60, "bodies": []}


def test_the_motion_is_the_same_on_each_run_and_at_any_frame_rate(policy):
    ends = [run(Simulation(busy_scene().asset, policy=policy), 1, rate=rate)[-1] for rate in (60, 60, 24, 25, 1)]
    assert all(np.array_equal(end, ends[0]) for end in ends)


def test_poses_between_steps_are_interpolated():
    scene = Scene(gravity=0)
    scene.asset.settings.steps_per_second = 10
    scene.ball(linear_velocity=(1, 0, 0), angular_velocity=(0, 0, 2))
    simulation = Simulation(scene.asset)
    simulation.advance(0.137)
    assert simulation.time == 0.137 and simulation.positions()[0, 0] == approx(0.137)
    assert simulation.orientations()[0] == approx([0, 0, math.sin(0.137), math.cos(0.137)])


def test_a_restored_snapshot_continues_bit_for_bit(policy):
    simulation = Simulation(busy_scene().asset, policy=policy)
    simulation.advance(0.41)
    snapshot, shown = simulation.snapshot(), simulation.positions()
    first = run(simulation, 1, rate=24)
    for _ in range(2):
        simulation.restore(snapshot)
        assert simulation.time == 0.41 and np.array_equal(simulation.positions(), shown)
        simulation.contact_points()
        assert np.array_equal(run(simulation, 1, rate=24), first)
    assert 1000 < snapshot.nbytes < 100_000


def test_contact_points_are_found_under_a_sleeping_box():
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.1))
    simulation = Simulation(scene.asset)
    simulation.advance(1)
    points, normals = simulation.contact_points()
    assert simulation.asleep()[0] and np.abs(points) == approx(np.tile([0.1, 0.1, 0], (4, 1)), abs=1e-4)
    assert np.abs(normals[:, 2]) == approx(1)


def test_retuning_changes_a_run_without_restarting_it():
    scene = Scene()
    scene.ground(scene.material())
    scene.box((0, 0, 0.1), material=scene.asset.materials[0])
    scene.joint("PRISMATIC", None, scene.box((0, 2, 1), mass=1), (0, 2, 1), drive("linear", stiffness=400, damping=40))
    simulation = Simulation(scene.asset)
    simulation.advance(1)
    assert simulation.asleep().all()
    changed = copy.deepcopy(scene.asset)
    changed.gravity, changed.materials[0].settings.dynamic_friction = (2, 0, -9.81), 0
    changed.materials[0].settings.static_friction, changed.joints[0].settings.linear.drive.target_position = 0, 0.5
    simulation.retune(changed)
    simulation.advance(1)
    assert simulation.time == 2 and simulation.positions()[:, 0] == approx([1, 0.505], abs=0.006)
    changed.bodies.pop()
    with pytest.raises(AssetError, match="new simulation"):
        simulation.retune(changed)


def test_joint_values_change_the_run_and_not_the_asset():
    scene = Scene(gravity=0)
    settings = drive("angular", stiffness=400, damping=40, mode="ACCELERATION") | limit("angular", -1, 1)
    joint = scene.joint("REVOLUTE", None, scene.box(), (0, 0, 0), settings)
    simulation, before = Simulation(scene.asset), copy.deepcopy(joint.settings)
    for path, value, angle in [("angular.drive.target_position", 0.8, 0.8), ("angular.upper", 0.5, 0.5)]:
        simulation.set_joint_value(joint, path, value)
        simulation.advance(1.5)
        simulation.set_joint_value(joint, path, value)
        assert simulation.joint_states().position[0, 3] == approx(angle, abs=1e-3) and simulation.asleep()[0]
    assert joint.settings == before
    with pytest.raises(AssetError, match=r"no setting angular\.colour"):
        simulation.set_joint_value(joint, "angular.colour", 1)


@pytest.mark.parametrize("mass", [0.01, 5000])
def test_a_grab_lifts_any_mass_and_throws_it(mass, policy):
    scene = Scene()
    scene.ground()
    body = scene.box((0, 0, 0.1), mass=mass)
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(1)
    simulation.grab(body, (0, 0, 0.1))
    simulation.drag_to((0, 0, 1.2))
    heights = run(simulation, 0.6)[:, 0, 2]
    assert heights[-1] == approx(1.1, abs=0.01) and heights.max() < 1.15
    for frame in range(30):
        simulation.drag_to((3 * frame / 60, 0, 1.2))
        simulation.advance(1 / 60)
    simulation.release()
    simulation.advance(0.1)
    assert simulation.linear_velocities()[0, 0] == approx(3, rel=0.15)


def test_a_grab_does_not_pull_through_contacts_or_joints():
    scene = Scene()
    scene.ground()
    box, lever = scene.box((0, 0, 0.1)), scene.box((0, 2, 1), (0.05, 0.6, 0.05))
    scene.joint("REVOLUTE", None, lever, (0, 1.7, 1))
    simulation = Simulation(scene.asset)
    simulation.grab(box, (0, 0, 0))
    simulation.drag_to((0, 0, -5))
    assert run(simulation, 0.5)[:, 0, 2].min() > 0.099
    simulation.grab(lever, (0, 0.3, 0))
    simulation.drag_to((0, 1.7, 9))
    simulation.advance(2)
    assert simulation.positions()[1] == approx([0, 1.7, 1.3], abs=0.01) and simulation.joint_states().gap[0] < 1e-3


def test_a_blow_up_names_the_body_and_keeps_the_last_good_state(policy):
    scene = Scene()
    scene.box()
    runaway = scene.box((5, 0, 0), mass=1)
    joint = scene.joint("PRISMATIC", None, runaway, (5, 0, 0), drive("linear", stiffness=1e3))
    simulation = Simulation(scene.asset, policy=policy)
    good = run(simulation, 0.5)[-1]
    simulation.set_joint_value(joint, "linear.drive.target_position", 1e30)
    with pytest.raises(SimulationError, match=runaway.node.name):
        simulation.advance(1)
    assert simulation.time == approx(0.5) and np.array_equal(simulation.positions(), good)


@pytest.mark.parametrize("fault", ["position", "velocity", "damping", "joint"])
def test_a_number_that_is_not_one_is_refused_by_name(fault):
    scene = Scene()
    body = scene.box((math.nan if fault == "position" else 0, 0, 0))
    joint = scene.joint("REVOLUTE", None, body, (0, 0, 0), limit("angular", -1, math.nan if fault == "joint" else 1))
    body.settings.linear_velocity = (math.inf if fault == "velocity" else 0, 0, 0)
    body.settings.linear_damping = math.nan if fault == "damping" else 0
    with pytest.raises(AssetError, match=(joint if fault == "joint" else body).node.name):
        Simulation(scene.asset)


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf])
def test_time_only_goes_forward(seconds):
    with pytest.raises(AssetError, match="cannot advance"):
        Simulation(Asset()).advance(seconds)


def test_a_far_pull_turns_a_door_to_face_it():
    scene = Scene()
    door = scene.box((0.5, 0, 1), (1, 0.05, 2))
    scene.joint("REVOLUTE", None, door, (0, 0, 1), {"axis": "Z"})
    simulation = Simulation(scene.asset)
    simulation.grab(door, (0.4, 0, 0.6))
    simulation.drag_to((0.05, 0.285, 2.04))
    simulation.advance(6)
    assert simulation.joint_states().position[0, 3] == approx(math.atan2(0.285, 0.05), abs=0.02)
