"""A body's locked rotations as rows, for joint coordinates. The other solvers give it no response about those axes."""

import numpy as np

from ...model.transforms import Array
from .rows import RIGID, Rows, Substep, turn_jacobian


class RotationLocks:
    def __init__(self, bodies: Array, locked: Array) -> None:
        """`locked` is (3, k), by world axis."""
        self._pairs, self._max_force = np.array([0 * bodies, bodies]), np.where(locked, np.inf, 0)
        self._jacobian = turn_jacobian(np.eye(3)[:, :, None].repeat(len(bodies), 2))

    def rows(self, substep: Substep) -> list[Rows]:
        spin = substep.motion.velocity[3:].take(self._pairs[1], 1)
        zero = np.zeros_like(spin)
        return [
            Rows(
                self._pairs, self._pairs[0], self._jacobian, spin, zero, zero, zero, zero + RIGID, self._max_force, zero
            )
        ]

    def store_forces(self, substep: Substep, solved: list[Rows]) -> None:
        """A lock is always active, and so needs no warm start."""

    def geometric_stiffness(self) -> None:
        return None
