"""A whole run as plain data, in the trajectory format of the `simulate` command."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .asset import Body
from .report import AssetError
from .transforms import Array

SAMPLES_PER_SECOND = 60


def sample_count(seconds: float) -> int:
    """Of those after the start."""
    if not 0 <= seconds < math.inf:
        raise AssetError(f"cannot simulate for {seconds} seconds")
    return round(seconds * SAMPLES_PER_SECOND)


def as_trajectory(bodies: list[Body], masses: Array, poses: Iterable[tuple[Array, Array]]) -> dict[str, Any]:
    """`poses` has the bodies' positions and orientations for each sample."""
    positions, orientations = (np.stack(each, 1) for each in zip(*poses, strict=True))
    tracks = zip(bodies, masses, positions, orientations, strict=True)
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
