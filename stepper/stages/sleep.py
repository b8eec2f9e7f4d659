"""Sleeping, by PhysX's rule and by island.

Each body has a countdown. In its second half the body's velocities are summed step by step, and it starts again if
their energy reaches threshold × (1 + contacts + joints): a steady drift keeps a body awake, and jitter does not.
"""

from collections.abc import Callable

import numpy as np

from ...model.algebra import rotation_of
from ...model.transforms import Array
from ..bodies import Bodies, Motion, energy_per_mass
from ..state import WAKE_TIME, Sleep
from ..tolerances import JITTER_ENERGY


def update_sleep(
    sleep: Sleep,
    motion: Motion,
    travel: Array,
    bodies: Bodies,
    island: Array,
    pairs: Array,
    rates: Callable[[], Array],
    duration: float,
) -> None:
    """Count down, and put to sleep each island whose bodies have all run out.

    `travel` is how far each body went in the step, pushing out of an overlap included. `pairs` are the bodies of
    the contacts and joints, and `rates` gives the steps a second by which each body is judged.
    """
    watched = sleep.awake & (sleep.countdown < WAKE_TIME / 2)
    sleep.countdown = np.maximum(sleep.countdown - duration, 0)
    if not watched.any():
        return
    sleep.drift += np.concatenate([travel, duration * motion.velocity[3:]]) * (watched * rates())
    energy = energy_per_mass(sleep.drift, rotation_of(motion.orientation), bodies)
    touches = np.bincount(pairs.ravel(), minlength=len(island))
    restless = watched & (energy >= bodies.sleep_threshold * (1 + touches))
    sleep.countdown[restless] = WAKE_TIME
    sleep.drift *= ~restless

    busy = np.bincount(island, sleep.countdown > 0, len(island)) > 0
    dozing = sleep.awake & ~busy.take(island)
    sleep.awake &= ~dozing
    sleep.island[dozing] = island[dozing]
    motion.velocity[:, dozing] = 0


def remove_jitter(motion: Motion, start: Motion, bodies: Bodies, iterative: Array, duration: float) -> None:
    """Leave the marked bodies where the step found them if they all but rest. They keep their velocities.

    Sweeps never quite converge, so a body jitters while another of its island keeps it awake. That is too little to
    see, but its object would have to be updated on every frame.
    """
    velocity = np.concatenate([(motion.position - start.position) / duration, motion.velocity[3:]])
    energy = energy_per_mass(velocity, rotation_of(motion.orientation), bodies)
    resting = iterative & (energy < np.minimum(JITTER_ENERGY, bodies.sleep_threshold))
    np.copyto(motion.position, start.position, where=resting)
    np.copyto(motion.orientation, start.orientation, where=resting)
