"""Which islands get the direct solver, and how finely each solver cuts a step."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...model.algebra import dot, length, marked
from ...model.transforms import Array
from ..constraints.contact_patches import Patches
from ..constraints.rows import by_side

MAX_ISLAND_BODIES = 128
MAX_ISLAND_PATCHES = 96
"""A larger island goes to the iterative solver, since the direct one's cost grows with the cube of its size."""
MAX_TANGLE_PATCHES = 512
"""The limit for a jointed island with a high mass ratio, such as a weighted chain in a heap, which sweeps tear."""
MAX_ISLAND_FREEDOM = 512
"""An articulation's island with more degrees of freedom, six for each loose body, leaves joint coordinates."""
BIN_FREEDOM = 48
"""Articulations with fewer degrees of freedom share a mass matrix, to save calls."""
MAX_LOOSE_BODIES = 48
"""With more bodies awake than this, islands with no joints and even masses go to the iterative solver."""
TUMBLING_SPEED = 1.0
"""rad/s. A body that spins faster counts as tumbling."""
MAX_TUMBLING_PATCHES = 4
"""Above this many contacts on tumbling bodies, use the iterative solver: each change costs a Newton iteration."""
MAX_JOINTED_BODIES = 160
"""With more bodies than this in jointed islands, the passive islands go to the iterative solver."""
MAX_DEMANDING_BODIES = 800
"""With more than this in driven, breakable, articulated or high mass ratio islands, those go to it as well."""
HARD_MASS_RATIO = 20
"""The iterative solver converges badly in an island whose masses differ by more."""
IMPACT_SPEED = 0.5
"""m/s, plus 1 for each rad/s of spin. The iterative solver would give a bullet, or a flat landing, a kick."""
SUNK = 0.01
"""m. The iterative solver would throw a body out of a deeper overlap."""
BIN_BODIES = 16
"""Smaller islands share a linear system, to save calls."""
FEW_BODIES = 12
"""Up to this many bodies cost little more than NumPy's calls, so they get the finest substeps."""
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


def choose_direct(
    island: Array,
    awake: Array,
    mass: Array,
    spin: Array,
    touching: Array,
    jointed: Array,
    demanding: Array,
    impacts: Callable[[Array], Array],
) -> Array:
    """Marks the bodies to solve directly: whole classes of islands, the most demanding first, for as long as they fit.

    `spin` is (3, n). The next three list a body for each contact patch, each joint, and each driven, breakable or
    articulated one. `impacts` is `are_impacts` for the patches at some places in `touching`.
    """
    count = len(island)

    def tally(members: Array) -> Array:
        return np.bincount(island.take(members), minlength=count)

    total = np.count_nonzero(awake)
    may_be_heap = total > FEW_BODIES and len(touching) > MAX_TUMBLING_PATCHES
    is_heap = may_be_heap and np.count_nonzero(length(spin.take(touching, 1)) > TUMBLING_SPEED) > MAX_TUMBLING_PATCHES
    is_light = total <= MAX_LOOSE_BODIES and not is_heap
    if is_light and total <= MAX_ISLAND_BODIES and len(touching) <= MAX_ISLAND_PATCHES:
        return awake
    bodies, joints = np.bincount(island, awake, count), tally(jointed)
    heaviest, lightest = np.zeros(count), np.full(count, np.inf)
    np.maximum.at(heaviest, island, mass)
    np.minimum.at(lightest, island, mass)
    high_mass_ratio = heaviest > HARD_MASS_RATIO * lightest
    most_patches = np.where(high_mass_ratio & (2 * joints >= bodies), MAX_TANGLE_PATCHES, MAX_ISLAND_PATCHES)
    small = (bodies <= MAX_ISLAND_BODIES) & (tally(touching) <= most_patches)
    if is_light:
        return awake & small.take(island)
    demanding_islands = small & (high_mass_ratio | (tally(demanding) > 0))
    classes = (
        (demanding_islands | (small & (joints > 0)), MAX_JOINTED_BODIES),
        (demanding_islands, MAX_DEMANDING_BODIES),
    )
    chosen = next((each for each, most in classes if bodies[each].sum() <= most), np.zeros(count, bool))
    # A heap has no exact outcome to keep, and has impacts in every step.
    if not is_heap:
        loose = marked((small & (joints == 0) & (bodies <= FEW_BODIES)).take(island.take(touching)))
        in_impact = tally(touching.take(loose[impacts(loose)])) > 0
        if bodies[in_impact].sum() <= MAX_LOOSE_BODIES:
            chosen = chosen | in_impact
    return awake & chosen.take(island)


def choose_articulated(island: Array, awake: Array, links: Array, freedom: Array, touching: Array) -> Array:
    """Marks the bodies to solve in joint coordinates: each island with one of the `links`, unless it is too large."""
    count = len(island)
    chosen = np.zeros(count, bool)
    chosen[island.take(links)] = True
    chosen &= np.bincount(island, freedom, count) <= MAX_ISLAND_FREEDOM
    chosen &= np.bincount(island.take(touching), minlength=count) <= MAX_TANGLE_PATCHES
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


def iterative_settings(duration: float, jointed_spin: float) -> StepSettings:
    substeps = _substeps(duration, 60, wanted=jointed_spin / 0.8, most=240)
    sweeps = max(math.ceil(SWEEPS_PER_SECOND * duration / substeps - 1e-6), 2)
    return StepSettings(substeps, sweeps, tolerance=6e-3, projections=4)


def _substeps(duration: float, least: float, wanted: float, most: float) -> int:
    """From rates a second. The wanted one keeps a jointed body's turn in a substep to so many radians."""
    return max(math.ceil(min(max(least, wanted), most) * duration - 1e-6), 1)
