"""Long chains with a heavy end, whose light links are the hardest case for a solver."""

import numpy as np
import pytest

from physics_assets.stepper import Simulation
from physics_assets.stepper.solvers import direct
from support.files import BENCH
from support.scenes import GRAVITY, Scene, run

LINK = 0.1


def weighted_chain(links, weight, slope, zigzag=0.0, push=(0, 0, 0)):
    """It starts from a hook at the origin, `slope` radians above the horizontal."""
    scene, previous, end = Scene(), None, np.zeros(3)
    for index in range(links):
        angle = slope + zigzag * (-1) ** index
        along = LINK * np.array([np.cos(angle), 0, np.sin(angle)])
        own = {"size": (LINK, 0.04, 0.04), "mass": 1.0}
        if index == links - 1:
            own = {"size": (LINK,) * 3, "mass": weight, "linear_velocity": push}
        link = scene.box(end + along / 2, angles=(0, -angle, 0), **own)
        scene.joint("SPHERICAL", previous, link, end)
        previous, end = link, end + along
    return scene


@pytest.mark.parametrize(
    ("links", "weight", "slope"), [(30, 100.0, 0.6), (24, 1000.0, 0.3), (15, 100.0, 1.0), (6, 1e4, 0.9)]
)
def test_a_slack_chain_that_snaps_taut_gains_no_energy_and_stays_shut(links, weight, slope):
    simulation = Simulation(weighted_chain(links, weight, slope, push=(0, 0.3, 0)).asset)

    def energy():
        height = simulation.positions()[:, 2] + links * LINK
        return simulation.masses() @ (0.5 * (simulation.linear_velocities() ** 2).sum(1) + GRAVITY * height)

    start = energy()
    energies, gaps = run(simulation, 4, lambda: (energy(), simulation.joint_states().gap.max())).T
    assert energies.max() < 1.01 * start
    assert gaps.max() < 1e-3


@pytest.mark.parametrize("push", [0.1, 0.19, 0.21])
def test_a_weighted_chain_that_falls_in_a_heap_stays_shut(push):
    scene = weighted_chain(30, 100.0, 1.5, zigzag=0.1, push=(0, push, 0))
    scene.ground().node.matrix[2, 3] = -0.05
    simulation = Simulation(scene.asset)

    def read():
        return simulation.joint_states().gap.max(), len(simulation.contact_points()[0])

    gaps, points = run(simulation, 1, read).T
    assert points.max() > 30, "it has as many contacts as links"
    assert gaps.max() < 1e-3


def test_a_long_chain_swings_at_60_substeps_a_second_as_it_does_at_480(read_usd):
    asset = read_usd(BENCH / "chain.usdc")
    coarse = run(Simulation(asset), 1)
    asset.settings.steps_per_second = 480
    assert np.abs(run(Simulation(asset), 1) - coarse)[:, -1].max() < 0.02


def test_the_short_way_for_locks_gives_the_motion_of_the_general_one(monkeypatch):
    def swing():
        return run(Simulation(weighted_chain(14, 50.0, -0.4, push=(0, 0.3, 0)).asset), 0.5)

    calls, solve_locks = [], direct.solve_locks
    monkeypatch.setattr(direct, "solve_locks", lambda *arguments: calls.append(1) or solve_locks(*arguments))
    short = swing()
    monkeypatch.setattr(direct.DirectSolver, "_lone_locks", lambda *_: None)
    assert calls and short == pytest.approx(swing(), abs=1e-6)
