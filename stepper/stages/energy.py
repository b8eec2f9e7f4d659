"""Takes back the energy that whirling joints have added to a passive island.

A joint's rows allow for the arcs of its bodies explicitly. When light links whirl between heavy loads, as in a weighted
chain that snaps taut, the error in that can throw the load.
"""

import numpy as np

from ...model.algebra import TINY, dot, rotation_of
from ...model.transforms import Array
from ..bodies import Bodies, Motion, energy_per_mass

WHIRL = 20.0
"""rad/s. Slower joints add none to speak of."""


def remove_gain(motion: Motion, start: Motion, bodies: Bodies, members: Array, island: Array) -> None:
    """Slow each island of the members, whose motion was `start`, until it has no more energy than it had."""
    own, now, labels = bodies.take(members), motion.take(members), island.take(members)
    before, after = (
        np.bincount(labels, own.mass * energy_per_mass(each.velocity, rotation_of(each.orientation), own))
        for each in (start, now)
    )
    fall = np.bincount(labels, own.mass * dot(own.gravity, now.position - start.position))
    motion.velocity[:, members] *= np.sqrt(np.clip((before + fall) / (after + TINY), 0, 1)).take(labels)
