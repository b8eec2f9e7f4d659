"""The pull with which a user drags a body: a damped spring to a point, and a damper on the body's spin."""

from dataclasses import dataclass

import numpy as np

from ...model.transforms import Array
from ..algebra import TINY, length, rotate, rotation_of
from ..motion import Motion
from .rows import Rows, Substep, by_side, point_jacobian, rate_of, turn_jacobian

FREQUENCY = 40.0
"""rad/s, critically damped."""
MAX_ACCELERATION = 200.0
"""m/s², on each axis."""
SPIN_DAMPING = 8.0
"""1/s."""


@dataclass(eq=False)
class Grab:
    body: int
    point: Array
    """(3, 1) in the body's principal frame."""
    target: Array
    """(3, 1) in world space."""
    mass: float
    """Of the body and all that is jointed to it, so that the pull feels the same on anything."""
    moment: float
    """The body's mean moment of inertia about the point."""
    force: Array
    """(6, 1)."""

    def rows(self, substep: Substep) -> list[Rows]:
        motion, own = substep.motion, [self.body]
        arm = rotate(rotation_of(motion.orientation[:, own]), self.point)
        axes, pair = np.eye(3)[:, :, None], np.array([[0], own])
        jacobian = np.concatenate([point_jacobian(axes, np.array([arm, arm])), turn_jacobian(axes)])
        to_go = self.target - motion.position[:, own] - arm
        # A far target pulls along the line to it, and no faster than the force limit can stop the body again.
        to_go *= np.minimum(1, np.sqrt(4 * MAX_ACCELERATION / FREQUENCY**2 / (length(to_go) + TINY)))
        to_go = np.concatenate([to_go, np.zeros((3, 1))])

        def column(linear: float, angular: float) -> Array:
            return np.repeat([[linear], [angular]], 3, 0)

        return [
            Rows(
                pair,
                np.zeros(1, int),
                jacobian,
                rate_of(jacobian, by_side(motion.velocity, pair)),
                to_go,
                to_go,
                column(self.mass * FREQUENCY**2, 0),
                column(2 * self.mass * FREQUENCY, self.moment * SPIN_DAMPING),
                column(self.mass * MAX_ACCELERATION, np.inf),
                self.force,
            )
        ]

    def absorb(self, substep: Substep, solved: list[Rows]) -> None:
        self.force = solved[0].force

    def position_rows(self, motion: Motion) -> list[Rows]:
        return []

    def tension(self) -> tuple[Array, Array]:
        return np.array([self.body]), np.full((3, 1), length(self.point) * length(self.force[:3]))
