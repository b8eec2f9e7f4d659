"""The load in each joint of a tree: what all that hangs on it gained in a step, and nothing else gave it."""

import numpy as np

from ...model.algebra import cross, einsum
from ...model.transforms import Array
from ..constraints.rows import Rows
from .linkage import Linkage


class Loads:
    def __init__(self, linkage: Linkage) -> None:
        self._linkage, self._gained = linkage, np.zeros((len(linkage.members), 6))
        self._pushed: list[tuple[Array, Array]] = []

    def add(self, momentum: Array, blocks: list[Rows], duration: float) -> None:
        """A substep's (n, 6) gain beyond that from gravity, in each member's frame, and its solved rows."""
        self._gained += momentum
        wrenches = [einsum("rk,rsik->isk", rows.force, rows.jacobian) * duration for rows in blocks]
        earlier = [wrench for _, wrench in self._pushed] or [0] * len(blocks)
        self._pushed = [(rows.bodies, new + old) for rows, new, old in zip(blocks, wrenches, earlier, strict=True)]

    def impulses(self, transforms: Array, centres: Array) -> Array:
        """(6, k) on each joint's second body, about the joint. `centres` are the members' (3, n) positions."""
        linkage, n = self._linkage, len(self._gained)
        impulse = (self._gained.reshape(n, 2, 3) @ transforms[:n, :3, :3]).reshape(n, 6).T
        for bodies, wrench in self._pushed:
            impulse -= wrench.reshape(6, -1).dot(linkage.column.take(bodies).reshape(-1, 1) == np.arange(n))
        impulse[3:] += cross(centres, impulse[:3])
        impulse = impulse.dot(linkage.below)
        impulse[3:] -= cross(linkage.joint_origins(transforms).T, impulse[:3])
        return impulse.take(linkage.jointed, 1) * linkage.sign
