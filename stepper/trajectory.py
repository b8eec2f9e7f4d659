"""A whole run as plain data, in the trajectory format of the `simulate` command."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..model.asset import Asset
from ..model.report import AssetError, Report
from .simulation import Simulation

SAMPLES_PER_SECOND = 60


def record_trajectory(asset: Asset, seconds: float, report: Report | None = None) -> dict[str, Any]:
    """The poses of every dynamic and kinematic body, 60 times a second, the first being the start."""
    simulation = Simulation(asset, report)
    return sample_trajectory(simulation, seconds, lambda: simulation.advance(1 / SAMPLES_PER_SECOND))


def sample_trajectory(simulation: Simulation, seconds: float, advance: Callable[[], None]) -> dict[str, Any]:
    """The same for a caller that drives the simulation: `advance` takes it on by one sample."""
    if not 0 <= seconds < math.inf:
        raise AssetError(f"cannot simulate for {seconds} seconds")
    positions, orientations = [simulation.positions()], [simulation.orientations()]
    for _ in range(round(seconds * SAMPLES_PER_SECOND)):
        advance()
        positions.append(simulation.positions())
        orientations.append(simulation.orientations())
    tracks = zip(simulation.bodies, simulation.masses(), np.stack(positions, 1), np.stack(orientations, 1), strict=True)
    return {
        "rate": SAMPLES_PER_SECOND,
        "bodies": [
            {
                "name": body.node.name,
                "mass": float(mass),
                "position": position.round(6).tolist(),
                "orientation": orientation.round(7).tolist(),
            }
            for body, mass, position, orientation in tracks
            if body.settings.kind != "STATIC"
        ],
    }
