"""Scenes on either side of the policy's limits: nothing tears, explodes or changes from afar, and faults are told."""

import random

import numpy as np
import pytest

from physics_assets.model.report import Report
from physics_assets.stepper import Simulation, SimulationError
from physics_assets.stepper.solvers import newton
from support.scenes import Scene, run


def widest_gap(scene, seconds):
    simulation = Simulation(scene.asset)
    return run(simulation, seconds, lambda: simulation.joint_states().gap).max()


def add_chain(scene, links, weight, top, along=(0, 0, -0.1), **settings):
    last, top, along = None, np.array(top, float), np.array(along)
    for i in range(links):
        own = {"radius": 0.04, "mass": 0.1} if i < links - 1 else {"radius": 0.045, "mass": weight, **settings}
        link = scene.ball(top + (i + 0.5) * along, **own)
        scene.joint("SPHERICAL", last, link, top + i * along)
        last = link
    return last


def add_wall(scene, columns, rows, joint=None):
    bricks = {(i, j): scene.box((0.4 * i, 0, 0.2 * j + 0.1), (0.4, 0.2, 0.2)) for i, j in np.ndindex(columns, rows)}
    for (i, j), brick in bricks.items() if joint else ():
        for x, z in ((1, 0), (0, 1)):
            if other := bricks.get((i + x, j + z)):
                scene.joint("FIXED", brick, other, (0.4 * i + 0.2 * x, 0, 0.2 * j + 0.1 + 0.1 * z), joint)


@pytest.mark.parametrize("links", [60, 70, 200])
def test_a_weighted_chain_of_any_length_holds(links):
    scene = Scene()
    add_chain(scene, links, 20.0, (0, 0, 0), linear_velocity=(1, 0, 0))
    assert widest_gap(scene, 0.5) < 1e-3


def test_a_short_chain_holds_beside_many_pendulums():
    scene = Scene()
    add_chain(scene, 20, 1.9, (0, 0, 0), linear_velocity=(1, 0, 0))
    for i in range(150):
        scene.joint("REVOLUTE", None, scene.ball((100 + i, 0, 0)), (100 + i, 1, 0))
    assert widest_gap(scene, 0.3) < 1e-3


@pytest.mark.parametrize("side", [6, 13])
def test_a_net_holds(side):
    scene = Scene()
    knots = {(i, j): scene.ball((0.2 * i, 0.2 * j, 0), 0.05, mass=1.0) for i, j in np.ndindex(side, side)}
    for (i, j), knot in knots.items():
        for x, y in ((1, 0), (0, 1)):
            if other := knots.get((i + x, j + y)):
                scene.joint("SPHERICAL", knot, other, (0.2 * i + 0.1 * x, 0.2 * j + 0.1 * y, 0))
        if {i, j} <= {0, side - 1}:
            scene.joint("SPHERICAL", None, knot, (0.2 * i, 0.2 * j, 0))
    assert widest_gap(scene, 0.5) < 1e-3


def test_a_wrecking_ball_keeps_its_chain_in_a_wall():
    scene = Scene()
    scene.ground()
    add_wall(scene, 12, 8)
    add_chain(scene, 30, 800.0, (2.2, -0.3, 4), linear_velocity=(0, 5, 0))
    simulation = Simulation(scene.asset)
    start = simulation.positions()
    assert run(simulation, 0.5, lambda: simulation.joint_states().gap).max() < 1e-3
    assert (simulation.positions() - start)[:96, 1].max() > 0.5


@pytest.mark.parametrize(("columns", "rows"), [(5, 4), (12, 8)])
def test_a_breakable_wall_breaks_where_it_is_struck_and_not_all_over(columns, rows):
    scene = Scene()
    scene.ground()
    add_wall(scene, columns, rows, {"break_force": 1e4})
    scene.ball((0, -0.35, 0.2 * rows - 0.1), 0.15, mass=50.0 + columns * rows, linear_velocity=(0, 10, 0))
    simulation = Simulation(scene.asset)
    simulation.advance(0.15)
    assert 0 < simulation.joint_states().broken.mean() < 0.5


@pytest.mark.parametrize(("seed", "count"), [(0, 27), (2, 54), (1, 108)])
def test_boulders_neither_fling_pebbles_nor_press_them_through_the_floor(seed, count):
    chance, scene = random.Random(seed), Scene()
    scene.ground()
    for i in range(count):
        at = i % 3 * 0.5 + 0.03 * chance.random(), i // 3 % 3 * 0.5, 0.3 + i // 9 * 0.4
        settings = {"angles": [chance.uniform(-3, 3) for _ in range(3)], "mass": chance.choice([0.1, 1000.0])}
        scene.box(at, (0.22,) * 3, **settings) if chance.random() < 0.5 else scene.ball(at, 0.11, **settings)
    simulation = Simulation(scene.asset)
    series = run(simulation, 1.1, lambda: np.hstack([simulation.positions(), simulation.linear_velocities()]))
    assert series[..., 2].min() > 0.06
    assert np.linalg.norm(series[..., 3:], axis=2).max() < 30


def test_a_tall_stack_stands_whatever_rolls_far_away():
    scene = Scene()
    scene.ground()
    for i in range(20):
        scene.box((0, 0, 0.03 * i + 0.015), (0.03,) * 3)
    for i in range(60):
        scene.ball((100 + i, 0, 0.1), linear_velocity=(0, 1, 0))
    simulation = Simulation(scene.asset)
    simulation.advance(1)
    assert simulation.positions()[19] == pytest.approx((0, 0, 0.585), abs=1e-3)


def notes_of(asset, seconds):
    report = Report()
    Simulation(asset, report).advance(seconds)
    return {each.field: each for each in report}


@pytest.mark.parametrize(
    ("quality", "boxes", "is_told"),
    [("BALANCED", 5, False), ("BALANCED", 60, True), ("EXACT", 60, False), ("FAST", 5, True)],
)
def test_a_note_names_what_the_quality_setting_solves_roughly(quality, boxes, is_told):
    scene = Scene()
    scene.asset.preview_quality = quality
    scene.ground()
    names = [scene.box((i, 0, 0.1)).node.name for i in range(boxes)]
    notes = notes_of(scene.asset, 0.05)
    assert list(notes) == ["quality"] * is_told
    assert not is_told or f"{names[0]}, {names[1]}, {names[2]} and {boxes - 3} more" in notes["quality"].message


def test_a_joint_that_is_pulled_open_is_told_with_the_time():
    scene = Scene(gravity=0)
    hand, link = scene.body((1, 0, 0), kind="KINEMATIC"), scene.ball((0.5, 0, 0))
    joints = scene.joint("SPHERICAL", None, link, (0, 0, 0)), scene.joint("SPHERICAL", link, hand, (1, 0, 0))
    report = Report()
    simulation = Simulation(scene.asset, report)
    simulation.advance(0.5)
    assert not report
    pose = hand.node.pose
    pose[0, 3] += 0.2
    simulation.move_body(hand, pose)
    simulation.advance(1 / 60)
    (note,) = report
    assert note.subject in {joint.node.name for joint in joints}
    assert note.message.startswith("at 0.52 s it is open by")


def test_a_body_that_is_crushed_is_told_but_not_one_that_starts_inside():
    scene = Scene()
    scene.ground()
    crushed, press = scene.box((0, 0, 0.1)), scene.box((0, 0, 0.3), (1, 1, 0.2), kind="KINEMATIC")
    scene.box((3, 0, 0.08))
    report = Report()
    simulation = Simulation(scene.asset, report)
    simulation.advance(0.2)
    assert not report
    pose = press.node.pose
    pose[2, 3] -= 0.1
    simulation.move_body(press, pose)
    simulation.advance(0.2)
    assert {each.subject for each in report if each.field == "overlap"} == {crushed.node.name}


def test_a_solve_that_gives_up_is_not_applied_and_is_told(monkeypatch):
    monkeypatch.setattr(newton, "VELOCITY_TOLERANCE", -1)
    scene, report = Scene(), Report()
    scene.ground()
    box = scene.box((0, 0, 0.1))
    simulation = Simulation(scene.asset, report)
    assert run(simulation, 0.3)[:, 0] == pytest.approx(np.tile((0, 0, 0.1), (18, 1)), abs=1e-3)
    assert [(each.subject, each.field) for each in report] == [(box.node.name, "solver")]


def test_a_mountain_on_a_grain_works_or_names_the_grain():
    scene = Scene()
    scene.ground()
    grain = scene.box((0, 0, 0.0005), (0.001,) * 3)
    scene.box((0, 0, 50.011), (100,) * 3)
    simulation = Simulation(scene.asset)
    try:
        simulation.advance(0.5)
    except SimulationError as error:
        assert error.subject == grain.node.name
    else:
        assert simulation.positions()[1, 2] == pytest.approx(50, abs=0.01)
