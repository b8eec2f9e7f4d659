"""Friction, restitution and overlap against closed forms, in both solvers."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.stepper import Simulation
from support.scenes import GRAVITY, Scene, run

SLAB = (0.4, 0.4, 0.1)


def on_slope(angle, heading=0.0, **material):
    """Gravity is tilted, and the ground stays level."""
    scene = Scene()
    down = (math.sin(angle) * math.cos(heading), math.sin(angle) * math.sin(heading), -math.cos(angle))
    scene.asset.gravity = tuple(GRAVITY * each for each in down)
    surface = scene.material(**material)
    scene.ground(surface)
    return scene, surface


@pytest.mark.parametrize("heading", [0, 0.5, math.pi / 4, 2.5])
def test_a_sliding_box_stops_after_v2_over_2_mu_g(heading, policy):
    scene, surface = on_slope(0, static_friction=0.9, dynamic_friction=0.4)
    direction = np.array([math.cos(heading), math.sin(heading), 0])
    scene.box((0, 0, 0.05), SLAB, surface, linear_velocity=tuple(3 * direction))
    expected = direction * 9 / (2 * 0.4 * GRAVITY) + (0, 0, 0.05)
    assert run(Simulation(scene.asset, policy=policy), 1)[-1, 0] == approx(expected, abs=0.012)


@pytest.mark.parametrize("heading", [0, math.pi / 4, 1.1])
@pytest.mark.parametrize("slope", [0.57, 0.63])
def test_static_friction_holds_up_to_its_angle_in_any_direction(slope, heading, policy):
    angle = math.atan(slope)
    scene, surface = on_slope(angle, heading, static_friction=0.6, dynamic_friction=0.3)
    scene.box((0, 0, 0.05), SLAB, surface)
    distance = np.linalg.norm(run(Simulation(scene.asset, policy=policy), 1)[-1, 0, :2])
    sliding = GRAVITY * (math.sin(angle) - 0.3 * math.cos(angle)) / 2
    assert distance == (approx(0, abs=1e-3) if slope < 0.6 else approx(sliding, rel=0.1))


def test_a_ball_rolls_down_at_five_sevenths(policy):
    scene, surface = on_slope(0.3)
    scene.ball((0, 0, 0.1), 0.1, surface)
    assert run(Simulation(scene.asset, policy=policy), 1)[-1, 0, 0] == approx(
        5 / 7 * GRAVITY * math.sin(0.3) / 2, rel=0.01
    )


def test_a_box_sliding_across_a_slope_curves_downhill(policy):
    scene, surface = on_slope(0.2, static_friction=0.4, dynamic_friction=0.4)
    scene.box((0, 0, 0.05), SLAB, surface, linear_velocity=(0, 3, 0))
    position, velocity = np.zeros(2), np.array([0.0, 3])
    for _ in range(6000):
        velocity += 1e-4 * GRAVITY * ([math.sin(0.2), 0] - 0.4 * math.cos(0.2) * velocity / np.linalg.norm(velocity))
        position += 1e-4 * velocity
    assert run(Simulation(scene.asset, policy=policy), 0.6)[-1, 0, :2] == approx(position, abs=0.012)


@pytest.mark.parametrize(("threshold", "height"), [(0, 0.49), (5, 0)])
def test_a_ball_rebounds_to_e_squared_unless_below_the_threshold(threshold, height, policy):
    scene, surface = on_slope(0, restitution=0.7)
    scene.asset.settings.bounce_threshold = threshold
    scene.ball((0, 0, 1.1), 0.1, surface)
    assert run(Simulation(scene.asset, policy=policy), 1)[30:, 0, 2].max() - 0.1 == approx(height, abs=0.025)


@pytest.mark.parametrize("restitution", [0.5, 0.8])
def test_a_bouncing_ball_comes_to_rest(restitution, policy):
    scene, surface = on_slope(0, restitution=restitution)
    scene.ball((0, 0, 0.4), 0.1, surface)
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(4)
    assert simulation.asleep().all()


def test_an_elastic_ball_never_climbs(policy):
    scene, surface = on_slope(0, restitution=1)
    scene.ball((0, 0, 0.6), 0.1, surface)
    heights = run(Simulation(scene.asset, policy=policy), 5)[:, 0, 2]
    assert heights.max() < 0.61 and heights[-45:].max() > 0.45


def test_compliant_contact_sinks_by_weight_over_stiffness(policy):
    scene = Scene()
    scene.ground(scene.material(compliant_stiffness=2000, compliant_damping=100))
    scene.ball((0, 0, 0.1), mass=5)
    scene.box((1, 0, 0.1), mass=5)
    sink = 5 * GRAVITY / 2000
    assert run(Simulation(scene.asset, policy=policy), 1.5)[-1, :, 2] == approx([0.1 - sink, 0.1 - sink / 4], abs=3e-4)


def test_an_overlap_is_pushed_out_no_faster_than_allowed_and_throws_nothing(policy):
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.04))
    scene.box((1, 0, 0.04), max_depenetration_velocity=0.05)
    heights = run(Simulation(scene.asset, policy=policy), 2)[:, :, 2]
    assert heights.max() < 0.105 and heights[-1] == approx(0.1, abs=1e-3)
    assert heights[29, 1] == approx(0.04 + 0.05 * 0.5, abs=0.006)


@pytest.mark.parametrize(
    ("scene_ccd", "settings", "stopped"),
    [(True, {"ccd": True}, True), (False, {"speculative_ccd": True}, True), (False, {"ccd": True}, False)],
)
def test_a_bullet_tunnels_only_without_ccd(scene_ccd, settings, stopped, policy):
    scene = Scene(gravity=0)
    scene.asset.settings.ccd = scene_ccd
    scene.box((2.5, 0, 0), (0.02, 4, 4), kind="STATIC")
    scene.ball(radius=0.05, linear_velocity=(100, 0, 0), **settings)
    assert (run(Simulation(scene.asset, policy=policy), 0.2)[-1, 1, 0] < 2.5) == stopped


@pytest.mark.parametrize("size", [0.02, 20])
def test_a_die_and_a_block_come_to_rest(size, policy):
    scene = Scene()
    scene.ground()
    scene.box((0, 0, size + 0.3), (size, size, size), angles=(0.5, 0.3, 0.2), angular_damping=0.05)
    simulation = Simulation(scene.asset, policy=policy)
    simulation.advance(4 if size < 1 else 12)
    assert simulation.asleep().all()
    assert simulation.positions()[0, 2] == approx(size / 2, abs=2e-4)


@pytest.mark.parametrize("ratio", [100, 10_000])
def test_a_light_box_bears_a_heavy_one(ratio):
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.1), mass=1)
    scene.box((0.02, 0, 0.4), mass=ratio)
    positions = run(Simulation(scene.asset), 1.5)
    assert positions[:, 1, 2].min() > 0.299
    assert positions[-1] == approx(np.array([[0, 0, 0.1], [0.02, 0, 0.3]]), abs=1e-3)


def test_a_tray_carries_more_boxes_than_there_are_colours():
    scene = Scene()
    scene.ground()
    scene.box((0, 0, 0.05), (4, 4, 0.1), mass=20)
    for x, y in np.ndindex(11, 11):
        scene.box((0.3 * x - 1.5, 0.3 * y - 1.5, 0.25), mass=1)
    simulation = Simulation(scene.asset)
    simulation.advance(2)
    assert simulation.asleep().all()
    assert simulation.positions()[1:, 2] == approx(0.2, abs=2e-3)
