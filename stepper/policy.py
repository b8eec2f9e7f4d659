"""Which solver each island gets, and how finely each cuts a step. `docs/stepper.md` gives the policy in words."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..model.algebra import length, marked
from ..model.transforms import Array
from .tolerances import HIGH_RATE


class Way(IntEnum):
    """In which an island is solved."""

    ASLEEP = 0
    FINE = 1
    """Directly, with the finest substeps."""
    DIRECT = 2
    SWEPT = 3
    BRACED = 4
    """Swept, with its joints' locked axes solved directly in each sweep."""


class StepSettings(NamedTuple):
    """How a group of bodies goes through a step."""

    substeps: int
    """Each has a new linearisation."""
    sweeps: int
    """In each substep."""
    tolerance: float
    """The error, in metres, that projection leaves alone."""
    projections: int
    """The most passes of it."""


class Survey(NamedTuple):
    """What the choice is made from. The first four are by body."""

    island: Array
    mass: Array
    velocity: Array
    """(6, n)."""
    gave_up: Array
    """The direct solver failed on it a moment ago."""
    touching: Array
    """A body of each contact patch."""
    jointed: Array
    """A body of each joint."""
    demanding: Array
    """A body of each joint that is driven, breakable, articulated, or holds on to something that is not dynamic."""
    breakable: Array
    """A body of each joint that can break."""
    impacts: Callable[[Array, float], Array]
    """Marks those of some places in `touching` whose patch is sunk, or closes faster than a speed."""


@dataclass(frozen=True)
class Policy:
    """Give a `Simulation` another one, with other numbers or methods, to have its islands solved in other ways."""

    direct_work: int = 64 * 64
    """The most of an island's bodies times its patches and joints for Newton's method, whose cost grows faster."""
    balanced_bodies: int = 48
    """The Balanced quality solves this many bodies directly even though sweeps would do for them."""
    few_bodies: int = 12
    """An island of so few is never a heap, and a slow creep shows in it, so it sleeps late."""
    fine_bodies: int = 8
    """In an island of so few, each swing and bounce can be followed by eye, so it gets the finest substeps."""
    mass_ratio: float = 20
    """Sweeps converge badly in an island whose masses differ by more."""
    long_chain: int = 20
    """Nor do they carry a load through more joints,"""
    tall_stack: int = 6
    """or through this many bodies that lie one on another."""
    struck_bodies: int = 3
    """Sweeps would give a bullet, or a flat landing, a kick. An impact among more has no exact outcome to keep."""
    impact_speed: float = 0.5
    """m/s, plus 1 for each rad/s of spin."""
    tumbling_spin: float = 1.0
    """rad/s."""
    heap_patches: int = 4
    """A heap has more contacts than this on tumbling bodies. Each would cost a Newton iteration."""
    sweeps_per_second: int = 780
    respite: float = 0.2
    """s. How long an island is swept after the direct solver has failed on it."""
    sleep_rate: int = HIGH_RATE
    """A small island, or a mechanism, sleeps as PhysX does at this many steps a second."""

    def ways(self, awake: Array, survey: Survey, quality: str) -> tuple[Array, Array]:
        """The `Way` of each body, and a mask of those that the quality setting keeps from the direct solver."""
        island, count = survey.island, len(awake)

        def tally(members: Array) -> Array:
            return np.bincount(island.take(members), minlength=count)

        members = marked(awake)
        bodies, patches, joints = tally(members), tally(survey.touching), tally(survey.jointed)
        direct = (bodies * (patches + joints) <= self.direct_work) & (tally(marked(survey.gave_up)) == 0)
        direct &= tally(survey.breakable) <= bodies
        exact = np.where(bodies <= self.fine_bodies, Way.FINE, Way.DIRECT)
        if len(members) <= self.few_bodies and quality != "FAST" and direct.all():
            return awake * exact.take(island), np.zeros(count, bool)
        speed, spin = length(survey.velocity.take(survey.touching, 1).reshape(2, 3, -1))
        tumbling = tally(survey.touching[spin > self.tumbling_spin])
        direct &= (bodies <= self.few_bodies) | (tumbling <= self.heap_patches) | (2 * joints >= bodies)

        heaviest, lightest = np.zeros(count), np.full(count, np.inf)
        np.maximum.at(heaviest, island, survey.mass)
        np.minimum.at(lightest, island, survey.mass)
        is_strained = (heaviest > self.mass_ratio * lightest) | (joints > self.long_chain)
        is_strained |= tally(survey.demanding) > 0
        is_still = joints + tumbling + tally(survey.touching[speed > self.impact_speed]) == 0
        is_stack = (bodies >= self.tall_stack) & (patches <= bodies + 1) & is_still
        # A body in free flight moves the same either way.
        is_free = patches + joints == 0
        spared = direct & ~(is_strained | is_stack) & (bodies > 0)
        if quality == "EXACT" or (quality == "BALANCED" and bodies[~is_free].sum() <= self.balanced_bodies):
            spared &= is_free & (len(members) > self.balanced_bodies)
        else:
            is_small = spared & (joints + tumbling == 0) & (bodies <= self.struck_bodies)
            if len(few := marked(is_small.take(island.take(survey.touching)))):
                spared &= tally(survey.touching.take(few[survey.impacts(few, self.impact_speed)])) == 0
        ways = np.where(direct & ~spared, exact, np.where(~spared & (joints > 0), Way.BRACED, Way.SWEPT))
        return awake * ways.take(island), awake & (spared & ~is_free).take(island)

    def articulated(self, island: Array, awake: Array, links: Array, freedom: Array, touching: Array) -> Array:
        """Marks the bodies to solve in joint coordinates: each island with one of the `links`, unless it is too large.

        Six degrees of freedom count as a body, and as a joint.
        """
        count = len(island)
        chosen = np.zeros(count, bool)
        chosen[island.take(links)] = True
        bodies, patches = np.bincount(island, freedom, count) / 6, np.bincount(island.take(touching), minlength=count)
        return awake & (chosen & (bodies * (patches + bodies) <= 2 * self.direct_work)).take(island)

    def step_settings(self, way: Way, duration: float, jointed_spin: float, *, is_smooth: bool) -> StepSettings:
        """A jointed body's spin asks for more substeps. A smooth group has no impacts and no springs."""

        def substeps(least: float, turn: float, most: float) -> int:
            return max(math.ceil(min(max(least, jointed_spin / turn), most) * duration - 1e-6), 1)

        if way <= Way.DIRECT:
            least, most = (240, 960) if way == Way.FINE else (60 if is_smooth else 120, 480)
            # A weight that crushes light links can leave them decimetres apart, which takes many passes to mend.
            return StepSettings(substeps(least, 0.3, most), 1, 3e-4 if least == 60 else 1e-4, 10 if is_smooth else 40)
        count = substeps(60, 0.8, 240)
        sweeps = max(math.ceil(self.sweeps_per_second * duration / count - 1e-6), 2)
        return StepSettings(count, sweeps, *((4e-4, 40) if way == Way.BRACED else (6e-3, 4)))

    def sleep_rates(self, island: Array, mechanisms: Array, rate: int) -> Array:
        """For each body, the steps a second by which its sleep is judged. `rate` is the scene's."""
        sleeps_late = np.bincount(island, minlength=len(island)) <= self.few_bodies
        sleeps_late[island.take(mechanisms)] = True
        return np.where(sleeps_late.take(island), max(rate, self.sleep_rate), rate)
