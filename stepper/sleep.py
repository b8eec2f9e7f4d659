"""Sleeping, by PhysX's rule and by island.

Each body has a countdown. In its second half the body's velocities are summed step by step, and it starts again if
their energy reaches threshold × (1 + contacts + joints): a steady drift keeps a body awake, and trembling does not.
"""

from dataclasses import dataclass

import numpy as np

from ..model.transforms import Array
from .algebra import rotation_of
from .bodies import Bodies
from .motion import Motion, energy_per_mass
from .table import Table

WAKE_TIME = 0.4
SMALL_SCENE = 48
"""Dynamic bodies."""
HIGH_RATE = 480
"""A small scene is to do what PhysX does at a high step rate. There the sums are larger, so bodies sleep later."""
TREMBLING = 5e-9
"""J/kg: the energy of 0.1 mm/s."""


@dataclass(eq=False)
class Sleep(Table):
    awake: Array
    """True only for dynamic bodies."""
    island: Array
    """The label with which a body fell asleep."""
    countdown: Array
    drift: Array
    """(6, n) the summed velocities."""

    def wake(self, bodies: Array, dynamic: Array) -> None:
        """Wake these, and all that fell asleep with them, for the full time."""
        bodies = bodies[dynamic.take(bodies)]
        roused = np.zeros(len(dynamic), bool)
        roused[self.island.take(bodies[~self.awake.take(bodies)])] = True
        roused = roused.take(self.island) & dynamic & ~self.awake
        roused[bodies] = True
        self.awake |= roused
        self.countdown[roused] = np.maximum(self.countdown[roused], WAKE_TIME)
        self.drift[:, roused] = 0

    def settle(
        self, motion: Motion, travel: Array, bodies: Bodies, island: Array, pairs: Array, rate: int, duration: float
    ) -> None:
        """Count down, and put to sleep each island whose bodies have all run out.

        `travel` is how far each body went in the step, pushing out of an overlap included. `pairs` are the bodies of
        the contacts and joints, and `rate` is the scene's steps in a second.
        """
        watched = self.awake & (self.countdown < WAKE_TIME / 2)
        self.countdown = np.maximum(self.countdown - duration, 0)
        if not watched.any():
            return
        if np.count_nonzero(bodies.dynamic) <= SMALL_SCENE:
            rate = max(rate, HIGH_RATE)
        self.drift += np.concatenate([travel, duration * motion.velocity[3:]]) * (watched * rate)
        energy = energy_per_mass(self.drift, rotation_of(motion.orientation), bodies)
        touches = np.bincount(pairs.ravel(), minlength=len(island))
        restless = watched & (energy >= bodies.sleep_threshold * (1 + touches))
        self.countdown[restless] = WAKE_TIME
        self.drift *= ~restless

        busy = np.bincount(island, self.countdown > 0, len(island)) > 0
        dozing = self.awake & ~busy.take(island)
        self.awake &= ~dozing
        self.island[dozing] = island[dozing]
        motion.velocity[:, dozing] = 0


def still_trembling(motion: Motion, start: Motion, bodies: Bodies, swept: Array, duration: float) -> None:
    """Leave the marked bodies where the step found them if they all but rest. They keep their velocities.

    Sweeps never quite converge, so a body trembles while another of its island keeps it awake. That is too little to
    see, but its object would have to be updated on every frame.
    """
    velocity = np.concatenate([(motion.position - start.position) / duration, motion.velocity[3:]])
    energy = energy_per_mass(velocity, rotation_of(motion.orientation), bodies)
    resting = swept & (energy < np.minimum(TREMBLING, bodies.sleep_threshold))
    np.copyto(motion.position, start.position, where=resting)
    np.copyto(motion.orientation, start.orientation, where=resting)
