"""Which islands get the direct solver, and how finely each solver cuts a step."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..model.transforms import Array
from .algebra import dot, length, marked
from .constraints.patches import Patches
from .constraints.rows import by_side

MAX_ISLAND_BODIES = 128
MAX_ISLAND_PATCHES = 96
"""A larger island is not solved directly: the cost grows with the cube of its size."""
MAX_TANGLE_PATCHES = 512
"""In place of that, for an uneven island that is mostly joints: sweeps would tear a weighted chain in a heap."""
MAX_LOOSE_BODIES = 48
"""With more bodies awake than this, those that need no exact solution are swept."""
TUMBLING = 1.0
"""rad/s."""
MAX_TUMBLING_PATCHES = 4
"""Likewise with more contacts on tumbling bodies, in all but the smallest scenes: each change costs a Newton round."""
MAX_JOINTED_BODIES = 160
"""With more in jointed islands, the passive ones are swept."""
MAX_NEEDY_BODIES = 800
"""With more in driven, breakable, articulated or uneven islands, even those are."""
HARD_MASS_RATIO = 20
"""Sweeps converge badly in an island whose masses differ by more."""
STRIKE = 0.5
"""m/s, and 1 more for each rad/s of spin. Sweeps would leave a body that lands flat, or a bullet, with a kick."""
SUNK = 0.01
"""m. Sweeps would throw a body out of a deeper overlap."""
BIN_BODIES = 16
"""Smaller islands share a linear system, to save calls."""

FEW_BODIES = 12
CALM = 0.1
"""m/s. Slower bodies have no impacts to speak of."""
SWEEPS_PER_SECOND = 780


class Pace(NamedTuple):
    """How a group of bodies goes through a step."""

    substeps: int
    """Each has a new linearisation."""
    sweeps: int
    """In each substep."""
    tolerance: float
    """The error, in metres, that projection leaves alone."""
    projections: int
    """The most passes of it."""


def choose_direct(
    island: Array,
    awake: Array,
    mass: Array,
    spin: Array,
    touching: Array,
    jointed: Array,
    demanding: Array,
    strikes: Callable[[Array], Array],
) -> Array:
    """Marks the bodies to solve directly: whole classes of islands, the neediest first, for as long as they fit.

    `spin` is (3, n). The next three list a body for each contact patch, each joint, and each driven, breakable or
    articulated one. `strikes` is `are_strikes` for the patches at some places in `touching`.
    """
    count = len(island)

    def tally(members: Array) -> Array:
        return np.bincount(island.take(members), minlength=count)

    total = np.count_nonzero(awake)
    may_be_heap = total > FEW_BODIES and len(touching) > MAX_TUMBLING_PATCHES
    is_heap = may_be_heap and np.count_nonzero(length(spin.take(touching, 1)) > TUMBLING) > MAX_TUMBLING_PATCHES
    is_light = total <= MAX_LOOSE_BODIES and not is_heap
    if is_light and total <= MAX_ISLAND_BODIES and len(touching) <= MAX_ISLAND_PATCHES:
        return awake
    bodies, joints = np.bincount(island, awake, count), tally(jointed)
    heaviest, lightest = np.zeros(count), np.full(count, np.inf)
    np.maximum.at(heaviest, island, mass)
    np.minimum.at(lightest, island, mass)
    uneven = heaviest > HARD_MASS_RATIO * lightest
    most_patches = np.where(uneven & (2 * joints >= bodies), MAX_TANGLE_PATCHES, MAX_ISLAND_PATCHES)
    small = (bodies <= MAX_ISLAND_BODIES) & (tally(touching) <= most_patches)
    if is_light:
        return awake & small.take(island)
    needy = small & (uneven | (tally(demanding) > 0))
    classes = (needy | (small & (joints > 0)), MAX_JOINTED_BODIES), (needy, MAX_NEEDY_BODIES)
    chosen = next((each for each, most in classes if bodies[each].sum() <= most), np.zeros(count, bool))
    # A heap has no exact outcome to keep, and strikes in every step.
    if not is_heap:
        loose = marked((small & (joints == 0) & (bodies <= FEW_BODIES)).take(island.take(touching)))
        struck = tally(touching.take(loose[strikes(loose)])) > 0
        if bodies[struck].sum() <= MAX_LOOSE_BODIES:
            chosen = chosen | struck
    return awake & chosen.take(island)


def are_strikes(patches: Patches, velocity: Array, duration: float, which: Array) -> Array:
    """Marks those of the patches that close fast in this step, or are sunk."""
    first, second = by_side(velocity, patches.bodies.take(which, 1))
    closing = dot(patches.normal.take(which, 1), first[:3] - second[:3])
    gap, spin = patches.separation.take(which, 1).min(0), np.maximum(length(first[3:]), length(second[3:]))
    # Gravity may close the gap sooner, hence half a step more.
    return ((closing > STRIKE + spin) & (gap < 1.5 * duration * closing)) | (gap < -SUNK)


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


def direct_pace(bodies: int, is_smooth: bool, duration: float, jointed_spin: float) -> Pace:
    """A few bodies cost little more than the calls, and get 240 substeps a second; more get 120.

    It is impacts and springs that need those. Bodies that only swing on joints, or all but rest, make do with 60.
    """
    rate, tolerance = (240, 1e-4) if bodies <= FEW_BODIES else (60, 3e-4) if is_smooth else (120, 1e-4)
    substeps = _substeps(duration, rate, wanted=jointed_spin / 0.3, most=960 if bodies <= FEW_BODIES else 480)
    # A weight that crushes light links can leave them decimetres apart, which takes many passes to mend.
    return Pace(substeps, sweeps=1, tolerance=tolerance, projections=10 if is_smooth else 40)


def iterative_pace(duration: float, jointed_spin: float) -> Pace:
    substeps = _substeps(duration, 60, wanted=jointed_spin / 0.8, most=240)
    sweeps = max(math.ceil(SWEEPS_PER_SECOND * duration / substeps - 1e-6), 2)
    return Pace(substeps, sweeps, tolerance=6e-3, projections=4)


def _substeps(duration: float, least: float, wanted: float, most: float) -> int:
    """From rates a second. The wanted one keeps a jointed body's turn in a substep to so many radians."""
    return max(math.ceil(min(max(least, wanted), most) * duration - 1e-6), 1)
