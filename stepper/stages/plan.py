"""Which solver each island gets, and how finely each cuts a step. `docs/stepper.md` gives the policy in words."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...model.algebra import dot, length, marked
from ...model.transforms import Array
from ..constraints.contact_patches import Patches
from ..constraints.rows import by_side


class Way(IntEnum):
    """In which an island is solved."""

    ASLEEP = 0
    DIRECT = 1
    SWEPT = 2
    BRACED = 3
    """Swept, with its joints' locked axes solved directly in each sweep."""


MAX_DIRECT_WORK = 64 * 64
"""An island's bodies times its contact patches and joints. The direct solver's cost grows faster than that."""
BALANCED_BODIES = 48
"""The Balanced quality solves this many bodies directly even though sweeps would do for them."""
FEW_BODIES = 12
"""Up to this many bodies cost little more than NumPy's calls, so they get the finest substeps and are never a heap."""
TUMBLING_SPEED, HEAP_PATCHES = 1.0, 4
"""A heap has more contacts than this on bodies that spin faster, in rad/s. Each would cost a Newton iteration."""
HARD_MASS_RATIO = 20
"""Sweeps converge badly in an island whose masses differ by more."""
LONG_CHAIN, TALL_STACK = 20, 6
"""Nor do they carry a load through more joints than this, or through more bodies that lie one on another."""
IMPACT_SPEED = 0.5
"""m/s, plus 1 for each rad/s of spin. Sweeps would give a bullet, or a flat landing, a kick."""
STRUCK_BODIES = 3
"""An impact among more, or among bodies that tumble, has no exact outcome to keep."""
SUNK = 0.01
"""m. Sweeps would throw a body out of a deeper overlap."""
FLING_SPEED = 3.0
"""m/s. What a step may add to a body beyond a bounce, by spin, gravity or a constant force."""
MAX_FREEDOM, MAX_PATCHES = 512, 512
"""An articulation's island with more degrees of freedom, six for each loose body, or more contacts, is braced."""
BIN_BODIES, BIN_FREEDOM = 16, 48
"""Smaller islands share a linear system, to save calls."""
CALM = 0.1
"""m/s. Slower bodies have no impacts to speak of."""
SWEEPS_PER_SECOND = 780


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
    """What the plan is made from. The first four are by body."""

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
    impacts: Callable[[Array], Array]
    """`are_impacts` for the patches at some places in `touching`."""


def choose_ways(awake: Array, survey: Survey, quality: str) -> tuple[Array, Array]:
    """The `Way` of each body, and a mask of those that the quality setting keeps from the direct solver."""
    island, count = survey.island, len(awake)

    def tally(members: Array) -> Array:
        return np.bincount(island.take(members), minlength=count)

    members = marked(awake)
    bodies, patches, joints = tally(members), tally(survey.touching), tally(survey.jointed)
    direct = (bodies * (patches + joints) <= MAX_DIRECT_WORK) & (tally(marked(survey.gave_up)) == 0)
    direct &= tally(survey.breakable) <= bodies
    if len(members) <= FEW_BODIES and quality != "FAST" and direct.all():
        return awake * Way.DIRECT, np.zeros(count, bool)
    speed, spin = length(survey.velocity.take(survey.touching, 1).reshape(2, 3, -1))
    tumbling = tally(survey.touching[spin > TUMBLING_SPEED])
    direct &= (bodies <= FEW_BODIES) | (tumbling <= HEAP_PATCHES) | (2 * joints >= bodies)

    heaviest, lightest = np.zeros(count), np.full(count, np.inf)
    np.maximum.at(heaviest, island, survey.mass)
    np.minimum.at(lightest, island, survey.mass)
    is_strained = (heaviest > HARD_MASS_RATIO * lightest) | (joints > LONG_CHAIN) | (tally(survey.demanding) > 0)
    is_stack = (
        (bodies >= TALL_STACK)
        & (patches <= bodies + 1)
        & (joints + tumbling + tally(survey.touching[speed > IMPACT_SPEED]) == 0)
    )
    # A body in free flight moves the same either way.
    is_free = patches + joints == 0
    spared = direct & ~(is_strained | is_stack) & (bodies > 0)
    if quality == "EXACT" or (quality == "BALANCED" and bodies[~is_free].sum() <= BALANCED_BODIES):
        spared &= is_free & (len(members) > BALANCED_BODIES)
    elif len(
        few := marked(
            (spared & (joints + tumbling == 0) & (bodies <= STRUCK_BODIES)).take(island.take(survey.touching))
        )
    ):
        spared &= tally(survey.touching.take(few[survey.impacts(few)])) == 0
    ways = np.where(direct & ~spared, Way.DIRECT, np.where(~spared & (joints > 0), Way.BRACED, Way.SWEPT))
    return awake * ways.take(island), awake & (spared & ~is_free).take(island)


def choose_articulated(island: Array, awake: Array, links: Array, freedom: Array, touching: Array) -> Array:
    """Marks the bodies to solve in joint coordinates: each island with one of the `links`, unless it is too large."""
    count = len(island)
    chosen = np.zeros(count, bool)
    chosen[island.take(links)] = True
    chosen &= np.bincount(island, freedom, count) <= MAX_FREEDOM
    chosen &= np.bincount(island.take(touching), minlength=count) <= MAX_PATCHES
    return awake & chosen.take(island)


def bin_articulated(chosen: Array, island: Array, freedom: Array) -> list[Array]:
    """The marked bodies as bins of whole islands."""
    members = marked(chosen)
    if freedom.take(members).sum() <= BIN_FREEDOM:
        return [members] if len(members) else []
    sizes, number, room = np.bincount(island.take(members), freedom.take(members), len(island)), 0, 0
    bin_of = np.zeros(len(island), int)
    for label in np.unique(island.take(members)).tolist():
        if sizes[label] > room:
            number, room = number + 1, BIN_FREEDOM
        bin_of[label], room = number, room - sizes[label]
    bins = bin_of.take(island.take(members))
    return [members[bins == each] for each in np.unique(bins)]


def are_impacts(patches: Patches, velocity: Array, duration: float, which: Array) -> Array:
    """Marks those of the patches that close fast in this step, or are sunk."""
    first, second = by_side(velocity, patches.bodies.take(which, 1))
    closing = dot(patches.normal.take(which, 1), first[:3] - second[:3])
    gap, spin = patches.separation.take(which, 1).min(0), np.maximum(length(first[3:]), length(second[3:]))
    # Gravity may close the gap sooner, hence half a step more.
    return ((closing > IMPACT_SPEED + spin) & (gap < 1.5 * duration * closing)) | (gap < -SUNK)


def flung(island: Array, before: Array, after: Array, pairs: Array, jointed: Array) -> Array:
    """Marks the islands without joints in which a body left a step faster than any bounce could have made it.

    Between two heavy bodies, perfectly hard contacts shoot a light one out like a pip. Those of sweeps give way.
    """
    speed, top = length(before[:3]), np.zeros(len(island))
    np.maximum.at(top, island.take(pairs), speed.take(pairs).max(0, keepdims=True).repeat(2, 0))
    top[island.take(jointed)] = np.inf
    is_flung = length(after[:3] - before[:3]) > 3 * top.take(island) + FLING_SPEED
    return np.isin(island, island[is_flung])


def bin_islands(members: Array, island: Array) -> tuple[Array, list[int]]:
    """The members in order of island, and where to cut them into bins of whole islands."""
    if len(members) <= BIN_BODIES or not np.count_nonzero(island.take(members) - island[members[0]]):
        return members, [0, len(members)]
    members = members.take(np.argsort(island.take(members), kind="stable"))
    cuts = [0]
    ends = [*(np.flatnonzero(np.diff(island.take(members))) + 1).tolist(), len(members)]
    for previous, end in zip([0, *ends], ends, strict=False):
        if end - cuts[-1] > BIN_BODIES and previous > cuts[-1]:
            cuts.append(previous)
    return members, [*cuts, len(members)]


def direct_settings(bodies: int, is_smooth: bool, duration: float, jointed_spin: float) -> StepSettings:
    """240 substeps a second for up to `FEW_BODIES`, and 120 for more.

    More bodies get only 60 if they are jointed, and have no impacts and no springs.
    """
    rate, tolerance = (240, 1e-4) if bodies <= FEW_BODIES else (60, 3e-4) if is_smooth else (120, 1e-4)
    substeps = _substeps(duration, rate, wanted=jointed_spin / 0.3, most=960 if bodies <= FEW_BODIES else 480)
    # A weight that crushes light links can leave them decimetres apart, which takes many passes to mend.
    return StepSettings(substeps, sweeps=1, tolerance=tolerance, projections=10 if is_smooth else 40)


def iterative_settings(way: Way, duration: float, jointed_spin: float) -> StepSettings:
    substeps = _substeps(duration, 60, wanted=jointed_spin / 0.8, most=240)
    sweeps = max(math.ceil(SWEEPS_PER_SECOND * duration / substeps - 1e-6), 2)
    return StepSettings(substeps, sweeps, *((4e-4, 40) if way == Way.BRACED else (6e-3, 4)))


def _substeps(duration: float, least: float, wanted: float, most: float) -> int:
    """From rates a second. The wanted one keeps a jointed body's turn in a substep to so many radians."""
    return max(math.ceil(min(max(least, wanted), most) * duration - 1e-6), 1)
