"""Depenetration: parts the bodies that the iterative solver has left overlapping.

A step's contacts are linear in the motion, so tumbling bodies can end it some millimetres into each other. Those are
moved apart before anyone sees them. Like the direct solver's projection, this adds no velocity.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.algebra import marked
from ...model.transforms import Array
from ..bodies import Bodies, Motion
from ..collision import Manifolds
from ..constraints.contact_patches import Surfaces, overlap_rows, read_patches
from ..constraints.rows import by_side, point_jacobian, rate_of
from ..solvers.colouring import SHARED
from ..solvers.iterative import IterativeSolver
from ..tolerances import ALLOWED_OVERLAP, DEEP_OVERLAP
from .integration import Group

SWEEPS = 12
STUBBORN = 0.003
"""m. A pass that falls this far short of its aim calls for another, with contacts found anew."""
MAX_PASSES = 3


def depenetrate(
    detect: Callable[[], Manifolds], motion: Motion, bodies: Bodies, surfaces: Surfaces, movable: Array, duration: float
) -> Manifolds:
    """Moves the marked bodies, and returns the contacts that they then have."""
    for _ in range(MAX_PASSES - 1):
        manifolds, is_enough = _one_pass(detect(), motion, bodies, surfaces, movable, duration)
        if is_enough:
            return manifolds
    return _one_pass(detect(), motion, bodies, surfaces, movable, duration)[0]


def _one_pass(
    manifolds: Manifolds, motion: Motion, bodies: Bodies, surfaces: Surfaces, movable: Array, duration: float
) -> tuple[Manifolds, bool]:
    """Returns the manifolds with their new separations, and whether the pass was enough."""
    pairs = np.array([manifolds.body_a, manifolds.body_b])
    depth = np.where(manifolds.valid, -manifolds.separation, -np.inf).max(0)
    sunk = np.zeros(len(movable), bool)
    sunk[pairs[:, depth > DEEP_OVERLAP]] = True
    # A body that is far in may be wedged, so those that touch it give way too.
    wedged = np.zeros(len(movable), bool)
    wedged[pairs[:, depth > 2 * DEEP_OVERLAP]] = True
    sunk[pairs[:, (wedged & movable).take(pairs).any(0) & (depth > -DEEP_OVERLAP)]] = True
    sunk &= movable
    if not sunk.any():
        return manifolds, True
    # Their other neighbours hold them, and stay where they are.
    near = marked(sunk.take(pairs[0]) | sunk.take(pairs[1]))
    patches = read_patches(manifolds.take(near), motion, bodies, surfaces)
    jacobian = point_jacobian(patches.normal[None], patches.arms)
    rows = overlap_rows(patches, jacobian, patches.separation + ALLOWED_OVERLAP, np.full(len(near), SHARED), duration)

    displacement = np.zeros_like(motion.velocity)
    displacement[:, sunk] = Group(bodies, marked(sunk), IterativeSolver(SWEEPS, SWEEPS)).correct(motion, [rows])
    separation = manifolds.separation.copy()
    parted = rate_of(jacobian, by_side(displacement, patches.bodies))
    separation[:, near] += parted
    return replace(manifolds, separation=separation), bool((rows.below - parted).max() < STUBBORN)
