"""Shapes in the running stepper: against plain expected outcomes, and against recorded PhysX runs."""

import json

import numpy as np
import pytest

from physics_assets.io.usd import read_file
from physics_assets.model.asset import Asset
from physics_assets.model.geometry.cooking import cook
from physics_assets.model.report import Report
from physics_assets.model.transforms import rotation_from_euler
from physics_assets.stepper import Simulation, record_trajectory
from support.files import DATA
from support.motion import assert_same_motion
from support.shapes import add, box_mesh, cloud, cup, lathe, random_rotation, sheet, torus

DRUM = lathe([(0, -0.15), (0.25, -0.15), (0.25, 0.15), (0, 0.15)], 12)


def after(asset, seconds):
    simulation = Simulation(asset)
    simulation.advance(seconds)
    return simulation


def on_mesh_floor():
    asset = Asset()
    add(asset, "TRIANGLE_MESH", body=None, mesh=sheet(8, 40))
    return asset


@pytest.mark.parametrize("scene", sorted((DATA / "parity_shapes").glob("*.usda")), ids=lambda path: path.stem)
def test_agrees_with_physx(scene):
    reference = json.loads(scene.with_suffix(".json").read_text())
    assert_same_motion(reference, record_trajectory(read_file(scene, Report()), 2))


@pytest.mark.parametrize(
    "shapes", [["CYLINDER"] * 4, ["CONVEX_HULL"] * 4, ["SDF"] * 4, ["SDF", "CYLINDER", "CONVEX_HULL"]]
)
def test_a_stack_with_a_cone_on_top_stands(shapes):
    asset, places = on_mesh_floor(), []
    for level, shape in enumerate([*shapes, "CONE"]):
        places.append(np.array([0.33 + 0.03 * (level % 2), 0.1, 0.15 + 0.3 * level]))
        settings = {"radius": 0.25, "height": 0.3, "mesh": DRUM, "sdf_resolution": 40}
        add(asset, shape, places[-1] + (0, 0, 0.01 * level), rotation_from_euler((0, 0, 0.3 * level)), **settings)
    simulation = after(asset, 2)
    assert simulation.asleep().all()
    assert simulation.positions() == pytest.approx(np.array(places), abs=2e-3)


@pytest.mark.parametrize("shape", ["SPHERE", "CAPSULE", "CYLINDER"])
def test_rolling_over_a_mesh_loses_no_speed(shape):
    asset = on_mesh_floor()
    add(asset, shape, (-1, 0.13, 0.2), rotation_from_euler((np.pi / 2, 0, 0)), radius=0.2, height=0.4)
    settings = asset.bodies[0].settings
    settings.linear_velocity, settings.angular_velocity, settings.angular_damping = (2, 0, 0), (0, 10, 0), 0
    assert after(asset, 1).positions()[0] == pytest.approx([1, 0.13, 0.2], abs=2e-3)


def test_a_ball_comes_to_rest_inside_a_decomposed_cup(capfd):
    pytest.importorskip("coacd")
    asset = on_mesh_floor()
    collider = add(asset, "CONVEX_DECOMPOSITION", mesh=cup(8), max_hulls=12)
    add(asset, "SPHERE", (0.05, 0, 0.7), radius=0.1)
    (cup_at, ball_at) = after(asset, 1.5).positions()
    assert 1 < len(cook(collider, True, Report())) <= 12
    assert np.abs(cup_at).max() < 5e-3
    assert ball_at[2] == pytest.approx(0.15, abs=0.02)
    assert capfd.readouterr() == ("", "")


def test_a_sphere_fill_rests_on_its_spheres():
    asset = on_mesh_floor()
    add(asset, "SPHERE_FILL", (0, 0, 0.15), mesh=torus(), max_spheres=24)
    assert after(asset, 1).positions()[0, 2] == pytest.approx(0.08, abs=0.01)


def test_rings_with_distance_fields_hang_from_one_another():
    asset = Asset()
    for link in range(3):
        turn = rotation_from_euler((np.pi / 2, 0, link * np.pi / 2))
        add(asset, "SDF", (0, 0, -0.42 * link), turn, "DYNAMIC" if link else None, torus(), sdf_resolution=48)
    assert after(asset, 1).positions()[:, 2] == pytest.approx([-0.44, -0.88], abs=0.015)


def test_a_die_and_a_block_rest_on_a_sheet_far_from_the_origin():
    asset, tilt = Asset(), rotation_from_euler((0.1, 0.05, 0))
    add(asset, "BOX", (9000, 9000, 0), body=None, size=(200, 200, 0))
    add(asset, "BOX", (9000, 9000, 12), tilt, size=(20, 20, 20))
    add(asset, "CONVEX_HULL", (9050, 9000, 0.1), tilt, mesh=box_mesh((0.02, 0.02, 0.02)))
    simulation = after(asset, 6)
    assert simulation.asleep().all()
    assert simulation.positions()[:, 2] == pytest.approx([10, 0.01], rel=0.02)


def test_a_heap_of_every_shape_stays_in_its_bin_and_repeats_exactly():
    rng, asset = np.random.default_rng(0), Asset()
    add(asset, "TRIANGLE_MESH", body=None, mesh=lathe([(0.7, 3), (0.7, 0.3), (0.4, 0), (0, 0)], 12))
    for number, shape in enumerate(["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX_HULL"] * 3):
        position = (number % 2 - 0.5) / 2, (number // 2 % 2 - 0.5) / 2, 0.5 + number // 4 / 2
        mesh = cloud(rng.uniform(-0.15, 0.15, (25, 3)))
        add(asset, shape, position, random_rotation(rng), mesh=mesh, size=(0.3, 0.25, 0.2), radius=0.13, height=0.2)
    simulation = after(asset, 1.5)
    middle = simulation.snapshot()
    simulation.advance(0.5)
    end = simulation.positions()
    assert end[:, 2].min() > 0.03
    assert np.hypot(end[:, 0], end[:, 1]).max() < 0.7
    simulation.restore(middle)
    simulation.advance(0.5)
    assert np.array_equal(simulation.positions(), end)
