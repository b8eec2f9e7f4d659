"""The pull with which a user drags a body: a damped spring to a point, and a damper on the body's spin."""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import cross, dot, einsum, length, perpendicular, rotate, rotation_of
from ...model.transforms import Array
from .rows import Rows, Substep, by_side, point_jacobian, rate_of, turn_jacobian

FREQUENCY = 40.0
"""rad/s, critically damped."""
MAX_ACCELERATION = 200.0
"""m/s², toward the target and across the way to it."""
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
    """(6, 1) in world space."""

    def rows(self, substep: Substep) -> list[Rows]:
        motion, own = substep.motion, [self.body]
        arm = rotate(rotation_of(motion.orientation[:, own]), self.point)
        way = self.target - motion.position[:, own] - arm
        distance = length(way)
        # The first row lies along the way, so that a pull at its force limit still points at the target.
        along = way / distance if distance[0] > 1e-9 else np.eye(3)[:, :1]
        across = perpendicular(along)
        self._axes = np.array([along, across, cross(along, across)])
        pair, world_axes = np.array([[0], own]), np.eye(3)[:, :, None]
        jacobian = np.concatenate([point_jacobian(self._axes, np.array([arm, arm])), turn_jacobian(world_axes)])
        # A far target pulls no faster than the force limit can stop the body again.
        to_go = np.zeros((6, 1))
        to_go[0] = np.minimum(distance, np.sqrt(4 * MAX_ACCELERATION / FREQUENCY**2 * distance))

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
                np.concatenate([dot(self._axes, self.force[:3]), self.force[3:]]),
            )
        ]

    def store_forces(self, substep: Substep, solved: list[Rows]) -> None:
        force = solved[0].force
        self.force = np.concatenate([einsum("rk,rik->ik", force[:3], self._axes), force[3:]])

    def geometric_stiffness(self) -> tuple[Array, Array]:
        return np.array([self.body]), np.full((3, 1), length(self.point) * length(self.force[:3]))
