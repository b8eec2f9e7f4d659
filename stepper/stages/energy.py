"""Finds energy that a step should not have added, and takes back that of whirling joints in a passive island.

A joint's rows allow for the arcs of its bodies explicitly. When light links whirl between heavy loads, as in a weighted
chain that snaps taut, the error in that can throw the load.
"""

import numpy as np

from ...model.algebra import TINY, dot, length, rotation_of
from ...model.transforms import Array
from ..bodies import Bodies, Motion, energy_per_mass

WHIRL = 20.0
"""rad/s. Slower joints add none to speak of."""
FLING_SPEED = 3.0
"""m/s. What a step may add to a body beyond a bounce, by spin, gravity or a constant force."""


def remove_gain(motion: Motion, start: Motion, bodies: Bodies, members: Array, island: Array) -> None:
    """Slow each island of the members, whose motion was `start`, until it has no more energy than it had."""
    own, now, labels = bodies.take(members), motion.take(members), island.take(members)
    before, after = (
        np.bincount(labels, own.mass * energy_per_mass(each.velocity, rotation_of(each.orientation), own))
        for each in (start, now)
    )
    fall = np.bincount(labels, own.mass * dot(own.gravity, now.position - start.position))
    motion.velocity[:, members] *= np.sqrt(np.clip((before + fall) / (after + TINY), 0, 1)).take(labels)


def flung(island: Array, before: Array, after: Array, pairs: Array, jointed: Array) -> Array:
    """Marks the islands without joints in which a body left a step faster than any bounce could have made it.

    Between two heavy bodies, perfectly hard contacts shoot a light one out like a pip. Those of sweeps give way.
    """
    speed, top = length(before[:3]), np.zeros(len(island))
    np.maximum.at(top, island.take(pairs), speed.take(pairs).max(0, keepdims=True).repeat(2, 0))
    top[island.take(jointed)] = np.inf
    is_flung = length(after[:3] - before[:3]) > 3 * top.take(island) + FLING_SPEED
    return np.isin(island, island[is_flung])
