"""Restitution, for contacts and limits alike, in two substeps.

The first brings the coordinate to its bound, and notes how fast it came. In the second it must leave at the rebound
speed. So a body bounces from the surface and not from short of it, and a bounce adds no energy.
"""

import numpy as np

from ...model.transforms import Array
from ..tolerances import LEAST_IMPACT
from .rows import Rows, Substep, by_side, rate_of


def start_rebound(rows: Rows, rebound: Array) -> None:
    """Send the first rows off their bounds at the signed rates in `rebound`."""
    first = slice(len(rebound))
    rows.target = np.zeros_like(rows.rate)
    rows.target[first] = rebound
    rows.below[first][rebound > 0] = 0
    rows.above[first][rebound < 0] = 0


def next_rebound(rows: Rows, substep: Substep, rebound: Array, restitution: Array, threshold: Array | float) -> Array:
    """−e u for the rows that were stopped in this substep, u being the speed with which they met their bounds."""
    first = slice(len(rebound))
    impact = rows.rate[first]
    stopped = (rows.mean_force[first] * impact < 0) & (np.abs(impact) > np.maximum(threshold, LEAST_IMPACT))
    # `fall` is the speed that gravity adds toward the bound in a substep. Rates lag by half a sweep.
    fall = (
        np.sign(impact) * rate_of(rows.jacobian[first, :, :3], by_side(substep.gravity, rows.bodies)) * substep.duration
    )
    lag = 0.5 * fall / substep.sweeps
    # u² = u₀² + 2 g d, over the distance that was left.
    arrival = np.sqrt(np.maximum((np.abs(impact) + lag) ** 2 + 2 * fall * np.abs(rows.mean_rate[first]), 0))
    # The rebound is held for a whole substep, and so holds off gravity for as long, which is taken from it.
    speed = restitution * arrival - fall + lag
    return np.where(stopped & (rebound == 0) & (speed > np.abs(fall)), np.copysign(speed, -impact), 0)
