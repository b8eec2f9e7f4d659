"""The one form in which every constraint reaches a solver.

A row is a coordinate x of two bodies, with rate u = J v. It pushes only while x is outside its bounds:

    force = stiffness (bound − x) + damping (target − u),   |force| ≤ max_force.

| Row             | Bounds        | Stiffness, damping |
|-----------------|---------------|--------------------|
| Locked axis     | equal         | RIGID              |
| Limit, contact  | a range       | RIGID, or a spring |
| Drive           | at its target | a spring           |
| Friction        | equal         | RIGID, with a force limit that follows the normal force |

An implicit step of length h turns that law into one on the rate and the impulse λ = h · force:

    u + compliance · λ = gain (bound − x) + (1 − h gain) target,
    gain = stiffness / (h stiffness + damping),   compliance = 1 / (h (h stiffness + damping)).
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...model.algebra import cross, einsum
from ...model.transforms import Array
from ..bodies import Motion
from ..table import Table

RIGID = math.inf
"""The damping of a hard row, whose stiffness is zero."""
FAR = 1e9
"""A bound that is never met. Finite, so that it may be multiplied by zero."""
NORMAL_ROWS = 4
"""A contact has this many rows along its normal, and then three of friction."""

SIDES = np.array([-1.0, 1.0], np.float32)[:, None, None]
"""A coordinate measures the second body against the first."""


@dataclass(eq=False)
class Coordinates(Table):
    """r coordinates of each of k pairs of bodies."""

    position: Array
    """(r, k)."""
    rate: Array
    """(r, k) the mean rate over the substep if the bodies kept their velocities."""
    jacobian: Array
    """(r, 2, 6, k) by side, and by component of that body's velocity."""


@dataclass(eq=False)
class Rows:
    """r rows for each of k pairs of bodies. Arrays are (r, k) unless stated."""

    bodies: Array
    """(2, k)."""
    colour: Array
    """(k,) pairs of one colour share no dynamic body. Only the iterative solver needs it."""
    jacobian: Array
    rate: Array
    below: Array
    """Lower bound − x: positive when x is too small."""
    above: Array
    """Upper bound − x."""
    stiffness: Array
    damping: Array
    max_force: Array
    """Zero in a row that is not in use."""
    force: Array
    """The warm start on the way in; the force at the end of the substep on the way out."""
    target: Array | None = None
    per_mass: Array | None = None
    """True where the gains give an acceleration."""
    mass_scale: Array | None = None
    """(2, 6, k) factors on how much each body yields to these rows."""
    friction: Array | None = None
    """(k,) for a contact: each friction row's force is at most this times the sum of the normal rows'."""
    push_out: Array | None = None
    """(k,) for a contact: the top speed at which an overlap is taken back."""
    is_new: Array | None = None
    """(k,) for a contact: it has no warm start."""
    locks: Array | None = None
    """Marks the rows of joints that are always hard, have equal bounds and no target, and may take any force."""
    only_locks: bool = False
    """Every row in use is hard, has equal bounds and no target, and may take any force."""

    def __post_init__(self) -> None:
        # The solver leaves these: the means over the substep.
        self.mean_force = self.force
        self.mean_rate = self.rate

    def weaken(self, share: float) -> None:
        """Scale the force of springs and force limits. Hard rows stay hard."""
        self.stiffness, self.damping, self.max_force = (
            share * self.stiffness,
            share * self.damping,
            share * self.max_force,
        )


@dataclass(frozen=True)
class Substep:
    motion: Motion
    """Of all bodies, at the start."""
    gravity: Array
    """(3, n)."""
    duration: float
    sweeps: int
    """How many parts the solver cuts it into."""


class Constraints(Protocol):
    def rows(self, substep: Substep) -> list[Rows]:
        """Linearise at the start of a substep."""
        ...

    def store_forces(self, substep: Substep, solved: list[Rows]) -> None:
        """Keep what the solver found for those rows, as the next warm start."""
        ...

    def geometric_stiffness(self) -> tuple[Array, Array] | None:
        """Bodies (j,), and (3, j) the torque per radian about each principal axis with which tension turns them."""
        ...


class Projected(Constraints, Protocol):
    """Whose errors are taken back by moving the bodies. Without `angles`, the rows that only turn are left out."""

    def errors(self, motion: Motion, angles: bool) -> Array:
        """(k,) the largest error of each pair's hard rows, in metres."""
        ...

    def position_rows(self, motion: Motion, angles: bool) -> Rows:
        """The hard rows, for the motion that `errors` was just asked about."""
        ...


def point_jacobian(direction: Array, arms: Array) -> Array:
    """u = n · (v₁ + ω₁ × r₁ − v₀ − ω₀ × r₀), so J = ±(n, r × n).

    `direction` is (r, 3, k) and `arms` is (2, 3, k), or the other way round: (1, 3, k) and (r, 2, 3, k).
    """
    signed = direction[:, None] * SIDES
    moment = cross(arms, signed)
    jacobian = np.empty((len(moment), 2, 6, moment.shape[-1]), moment.dtype)
    jacobian[:, :, :3] = signed
    jacobian[:, :, 3:] = moment
    return jacobian


def turn_jacobian(axis: Array) -> Array:
    """u = n · (ω₁ − ω₀), for (r, 3, k) axes."""
    jacobian = np.zeros((len(axis), 2, 6, axis.shape[-1]), axis.dtype)
    jacobian[:, :, 3:] = axis[:, None] * SIDES
    return jacobian


def by_side(values: Array, bodies: Array) -> Array:
    """(c, n) values of all bodies as (2, c, k)."""
    return values.take(bodies, 1).swapaxes(0, 1)


def rate_of(jacobian: Array, velocity: Array) -> Array:
    """J v, for (2, 6, k) velocities."""
    return einsum("rsik,sik->rk", jacobian, velocity)
