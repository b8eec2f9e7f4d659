"""Finds which rows hold, which slip and which are slack, by Newton's method on a dense system.

Each row's impulse is a function of its rate u = G z:

    λ(u) = (clip(u, low, high) − u) / softness,   kept within its limit.

The wanted z = kick + Gᵀ λ(G z) is the minimum of a convex cost made of quadratic pieces. An iteration solves one piece
exactly, and searches the line toward that solution. Friction limits follow the normal impulses between iterations.
With its warm start, a resting or steadily moving system is on the right piece at once, and takes one iteration.
"""

from dataclasses import dataclass

import numpy as np

from ...model.transforms import Array
from ..tolerances import FRICTION_LAG, VELOCITY_TOLERANCE

MAX_ITERATIONS = 30
BOLD_ITERATIONS = 2
"""These first ones take each row as it would choose. That is quicker than a line search, but can cycle."""
FRICTION_ITERATIONS = 20
"""After this many iterations the friction limits stay as they are, so that the cost no longer changes."""


class NotConvergedError(Exception):
    """Newton's method gave up. What it had found may be any distance off, and must not be used."""

    def __init__(self, columns: list[int] | None = None) -> None:
        super().__init__()
        self.columns = columns
        """Of the bodies that it failed on, if not all."""


@dataclass(eq=False)
class Problem:
    jacobian: Array
    """G, (rows, unknowns)."""
    impulse_jacobian: Array
    """G again, unless a joint scales its masses."""
    low: Array
    high: Array
    softness: Array
    inverse_effective_mass: Array
    """The change of a row's rate for a unit of its own impulse."""
    max_impulse: Array
    patch: Array
    """The contact patch that a row belongs to."""
    friction: Array
    """μ in a friction row; −1 in any other."""
    pressing: Array
    """1 in a contact's normal row; 0 in any other."""
    is_new: Array
    """1 in the rows of a contact that has no warm start."""

    def normal_impulses(self, impulse: Array) -> Array:
        """For each row, the total on its patch."""
        return np.bincount(self.patch, impulse * self.pressing).take(self.patch)

    def limits(self, normal: Array) -> Array:
        return np.where(self.friction < 0, self.max_impulse, self.friction * np.maximum(normal, 0))

    def pull(self, rate: Array) -> Array:
        """λ(u), before its limit."""
        return (_clip(rate, self.low, self.high) - rate) / self.softness

    def preferred(self, rate: Array, impulse: Array) -> Array:
        """The impulse that each row would choose, before its limit, if the others stayed as they are."""
        without = rate - self.inverse_effective_mass * impulse
        return (_clip(without, self.low, self.high) - without) / (self.inverse_effective_mass + self.softness)


def solve_problem(
    problem: Problem, kick: Array, warm_start: Array, iterations: int = MAX_ITERATIONS
) -> tuple[Array, Array]:
    """z and λ. `warm_start` is the last substep's λ."""
    equality = problem.low == problem.high
    if (equality & (problem.friction < 0) & (problem.max_impulse == np.inf)).all():
        # Locks and unlimited springs alone make one piece.
        impulse = np.empty_like(warm_start)
        return _hold(problem, slice(None), problem.low, kick, impulse), impulse
    wanted, normal, limit = _first_piece(problem, kick, warm_start)
    z = rate = kick
    lag = FRICTION_LAG * (problem.friction >= 0)
    for attempt in range(iterations):
        slipping = np.abs(wanted) >= limit
        holding = ((equality | (wanted != 0)) & ~slipping).nonzero()[0]
        impulse = np.where(slipping, np.copysign(limit, wanted), 0)
        bound = np.where(wanted > 0, problem.low, problem.high)
        next_z = _hold(problem, holding, bound, kick + impulse @ problem.impulse_jacobian, impulse)
        next_rate, next_normal = problem.jacobian @ next_z, problem.normal_impulses(impulse)

        next_limit = problem.limits(next_normal) if attempt < FRICTION_ITERATIONS else limit
        preferred = problem.preferred(next_rate, impulse)
        admissible = _clip(preferred, -next_limit, next_limit)
        error = ((np.abs(admissible - impulse) - lag * np.abs(impulse)) * problem.inverse_effective_mass).max()
        if error <= VELOCITY_TOLERANCE:
            return next_z, impulse
        if attempt < BOLD_ITERATIONS:
            wanted, limit = preferred, next_limit
            continue
        if attempt == BOLD_ITERATIONS:
            z, rate, normal = next_z, next_rate, next_normal
        else:
            share = _line_search(problem, z - kick, next_z - z, rate, next_rate - rate, limit)
            z, rate = z + share * (next_z - z), rate + share * (next_rate - rate)
            if attempt < FRICTION_ITERATIONS:
                normal = normal + share * (next_normal - normal)
        wanted, limit = problem.pull(rate), problem.limits(normal)
    raise NotConvergedError


def _first_piece(problem: Problem, kick: Array, warm_start: Array) -> tuple[Array, Array, Array]:
    """The first active set: the rows that were active in the warm start, and those that it pushes out of bounds."""
    rate = problem.jacobian @ kick
    known = np.where(warm_start > 0, problem.low > -1e6, (warm_start < 0) & (problem.high < 1e6))
    kept = warm_start * known
    wanted = np.where(
        known, warm_start, problem.preferred(rate + problem.jacobian @ (kept @ problem.impulse_jacobian), kept)
    )
    normal = problem.normal_impulses(wanted)
    limit = problem.limits(normal)
    if not np.count_nonzero(problem.is_new):
        return wanted * (1 + FRICTION_LAG), normal, limit
    # A new patch that touches but bears nothing yet, as in a stack that has just woken, is tried as stuck.
    untried = (normal < 1e-3 * VELOCITY_TOLERANCE / problem.inverse_effective_mass) & (problem.is_new > 0)
    untried &= (np.abs(rate - problem.low) < VELOCITY_TOLERANCE) & (problem.friction != 0)
    return np.where(untried, 1e-30, wanted * (1 + FRICTION_LAG)), normal, np.where(untried, np.inf, limit)


def _hold(problem: Problem, rows: Array | slice, bound: Array, free: Array, impulse: Array) -> Array:
    """z with these rows at their bounds; their impulses go into `impulse`. Solves the smaller of two equal systems."""
    jacobian = problem.jacobian[rows]
    impulse_jacobian = jacobian if problem.impulse_jacobian is problem.jacobian else problem.impulse_jacobian[rows]
    shortfall, softness = bound[rows] - jacobian @ free, problem.softness[rows]
    if len(jacobian) <= 1.2 * len(free):
        # (G Gᵀ + C) λ = shortfall
        matrix = jacobian @ impulse_jacobian.T
        matrix.ravel()[:: len(jacobian) + 1] += softness
        impulse[rows] = found = np.linalg.solve(matrix, shortfall)
        return free + found @ impulse_jacobian
    # (1 + Gᵀ C⁻¹ G) Δz = Gᵀ C⁻¹ shortfall
    weighted = impulse_jacobian.T / softness
    matrix = weighted @ jacobian
    matrix.ravel()[:: len(free) + 1] += 1
    change = np.linalg.solve(matrix, weighted @ shortfall)
    impulse[rows] = (shortfall - jacobian @ change) / softness
    return free + change


def _line_search(problem: Problem, offset: Array, step: Array, rate: Array, change: Array, limit: Array) -> float:
    """The share α of a step at which the cost's slope, step · (z − kick) − change · λ(u), passes zero.

    The slope is linear in pieces: each row steepens it by change² / softness over the stretch of α in which it holds.
    """
    slope = step @ offset - _clip(problem.pull(rate), -limit, limit) @ change
    if slope >= 0:
        return 1.0
    regularisation = problem.softness * limit
    edges = np.array([[problem.low - regularisation, problem.high], [problem.low, problem.high + regularisation]])
    edges = _clip((edges - rate) / (change + 1e-300), 0, 1)
    begin, end = edges.min(0), edges.max(0)
    holds = begin < end
    steepening = (change**2 / problem.softness).take(holds.nonzero()[1])
    events = np.concatenate([[0], begin[holds], end[holds], [1]])
    order = events.argsort(kind="stable")
    events, steepness = events.take(order), np.concatenate([[step @ step], steepening, -steepening, [0]]).take(order)
    slopes = slope + np.concatenate([[0], (steepness.cumsum()[:-1] * (events[1:] - events[:-1])).cumsum()])
    return float(np.interp(0, slopes, events))


def _clip(values: Array, low: Array | float, high: Array | float) -> Array:
    """Several times quicker than `np.clip` on short arrays."""
    return np.minimum(np.maximum(values, low), high)
