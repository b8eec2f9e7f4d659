"""The inverse mass matrix: how bodies respond to impulses.

With the inverse mass matrix written S Sᵀ, a solver's unknown is z, where the change of velocity is S z. A row's
scaled Jacobian G = J S then does both jobs: its rate changes by G z, and its impulse λ adds Gᵀ λ to z.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...model.algebra import einsum
from ...model.transforms import Array
from ..constraints.rows import Rows

_COMPONENTS = np.arange(6)[:, None]


@dataclass(eq=False)
class Response:
    """S for the m bodies of a group. Column m stands for every other body, and yields to nothing."""

    column: Array
    """(n,) each body's column."""
    linear: Array
    """(3, m + 1) 1 / √mass, and 0 on a locked axis."""
    angular: Array
    """(3, 3, m + 1) R / √inertia."""

    @property
    def size(self) -> int:
        """Of z, which holds six numbers for each column in turn."""
        return 6 * self.linear.shape[1]

    def scale(self, jacobian: Array, columns: Array, precision: type | None = None) -> Array:
        """G, (r, 12, k), for rows between (2, k) columns."""
        scaled = np.empty(jacobian.shape, precision or self.linear.dtype)
        jacobian = jacobian.astype(scaled.dtype, copy=False)
        np.multiply(jacobian[:, :, :3], self.linear.take(columns, 1).swapaxes(0, 1), out=scaled[:, :, :3])
        einsum("rsik,ijsk->rsjk", jacobian[:, :, 3:], self.angular.take(columns, 2), out=scaled[:, :, 3:])
        return scaled.reshape(len(scaled), 12, -1)

    def velocity(self, z: Array) -> Array:
        """S z, as (6, m)."""
        z = z.reshape(-1, 6).T
        return np.concatenate([self.linear * z[:3], einsum("ijn,jn->in", self.angular, z[3:])])[:, :-1]


def places(columns: Array) -> Array:
    """(12, k) where the two bodies of each pair lie in z."""
    return (6 * columns[:, None] + _COMPONENTS).reshape(12, -1)


class Solver(Protocol):
    sweeps: int
    precision: type

    @property
    def exact_joints(self) -> bool:
        """Locked axes hold exactly through a substep."""
        ...

    def solve(self, blocks: list[Rows], response: Response, kick: Array, duration: float) -> tuple[Array, Array]:
        """z at the end of a substep, and its mean over the substep. `kick` is what gravity alone would make of z."""
        ...

    def project(self, blocks: list[Rows], response: Response) -> Array:
        """The least z, now a displacement, that brings the rows within their bounds."""
        ...
