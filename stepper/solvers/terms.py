"""Rows as one flat list, and the bounds on their rates that an implicit substep gives them."""

from collections.abc import Sequence

import numpy as np

from ...model.transforms import Array
from ..constraints.rows import NORMAL_ROWS, Rows
from ..tolerances import CONTACT_REGULARISATION, JOINT_REGULARISATION

EASY_MASS_RATIO = 10
"""Beyond this mass ratio contacts are regularised less, since the light body sets a row's effective mass."""
PROJECTION_TIME = 0.02
"""s. Errors of position are solved for as rates over this time, so that the same tolerance suits both."""


class Terms:
    """The fields of `Rows` and the contact terms of `Problem`, as views of one (13, r) table."""

    BOUNDS = slice(3, 5)

    def __init__(self, table: Array) -> None:
        self.table = table
        self.max_force, self.force, self.rate, self.below, self.above, self.stiffness, self.damping = table[:7]
        self.target, self.per_mass, self.friction, self.pressing, self.patch, self.is_new = table[7:]

    @staticmethod
    def blank(count: int) -> "Terms":
        terms = Terms(np.zeros((13, count)))
        terms.friction[:] = -1
        return terms

    def weaken(self, share: float) -> None:
        """As `Rows.weaken`, and the warm start with it."""
        for column in (self.stiffness, self.damping, self.max_force, self.force):
            column *= share

    def copy(self) -> "Terms":
        return Terms(self.table.copy())


def table_of(rows: Rows) -> Array:
    """For `Terms`. It has zero where a block leaves a field out."""
    table = np.zeros((13, *rows.rate.shape))
    table[:7] = rows.max_force, rows.force, rows.rate, rows.below, rows.above, rows.stiffness, rows.damping
    table[9] = -1
    if rows.target is not None:
        table[7] = rows.target
    if rows.per_mass is not None:
        table[8] = rows.per_mass
    if rows.friction is not None:
        table[9, NORMAL_ROWS:] = rows.friction
    if rows.push_out is not None:
        table[10, :NORMAL_ROWS], table[11] = 1, np.arange(1, len(rows.push_out) + 1)
    if rows.is_new is not None:
        table[12] = rows.is_new
    return table.reshape(13, -1)


def spread(values: Array, blocks: Sequence[Rows]) -> list[Array]:
    """A value for each row, back into the blocks' shapes."""
    start, parts = 0, []
    for rows in blocks:
        parts.append(values[start : start + rows.rate.size].reshape(rows.rate.shape))
        start += rows.rate.size
    return parts


def rate_bounds(
    terms: Terms, inverse_effective_mass: Array, duration: float, lead: Array | float = 1e-3
) -> tuple[Array, Array, Array]:
    """The least and the most change of each row's rate that takes no impulse, and its compliance beyond them."""
    below, above, stiffness = terms.below, terms.above, terms.stiffness
    mass = np.where(terms.per_mass, 1 / inverse_effective_mass, 1)
    # A spring is taken at x + θ h u. Only a stiff one needs θ = 1 to be stable, and θ = 0 loses no energy.
    # `lead` is the least θ.
    ahead = duration * np.minimum(duration**2 * stiffness * mass * inverse_effective_mass + lead, 1)
    resistance = ahead * stiffness + terms.damping
    gain, compliance = stiffness / resistance, 1 / (duration * mass * resistance)
    # Inside its bounds, a row may go as far as the bound in this substep.
    reach = np.where(below == above, gain, 1 / duration)
    aim = (1 - gain * ahead) * terms.target - terms.rate
    low, high = np.where(below > 0, gain, reach) * below + aim, np.where(above < 0, gain, reach) * above + aim
    return np.where(above < 0, np.minimum(low, high), low), np.where(below > 0, np.maximum(low, high), high), compliance


def position_bounds(terms: Terms, inverse_effective_mass: Array) -> tuple[Array, Array, Array]:
    """Likewise for a projection. Its warm start only says which rows were active, and is scaled to almost nothing."""
    terms.force *= 1e-30
    compliance = np.where(terms.per_mass, inverse_effective_mass, 1) / (PROJECTION_TIME * terms.damping)
    return terms.below / PROJECTION_TIME, terms.above / PROJECTION_TIME, compliance


def problem_terms(
    terms: Terms, inverse_effective_mass: Array, bounds: tuple[Array, Array, Array], duration: float, mass_ratio: float
) -> tuple[Array, ...]:
    """The fields of `Problem` after its two matrices."""
    low, high, compliance = bounds
    contact = (terms.friction >= 0) | (terms.pressing > 0)
    regularisation = inverse_effective_mass * np.where(
        contact, CONTACT_REGULARISATION * min(1, EASY_MASS_RATIO / mass_ratio), JOINT_REGULARISATION
    )
    carried = regularisation * (duration * terms.force) * contact
    limits = duration * terms.max_force, terms.patch.astype(int), terms.friction, terms.pressing, terms.is_new
    return low + carried, high + carried, compliance + regularisation, inverse_effective_mass, *limits
