"""Cuts a step into substeps, by halving, as their error asks.

The error of a leapfrog substep is about h² times the change of acceleration in it. Where that is too large, as at an
impact or a new target, the substep is tried again shorter. A robot that stands or moves smoothly takes the whole step.
"""

import math

from ..tolerances import SUBSTEP_TURN

FREE_RATE, TOUCHING_RATE = 480, 240
"""The most substeps a second that an error asks for. Contacts are found once a step, so with them more gain little."""
SPINNING_RATE = 960
"""The most that a fast joint asks for."""


class Substeps:
    def __init__(self, duration: float, halvings: int | None, *, is_touching: bool) -> None:
        """`halvings` are those that the last step ended with, if there was one."""

        def halvings_for(rate: float) -> int:
            return max(math.ceil(math.log2(rate * duration) - 1e-6), 0)

        self._duration, self._most = duration, halvings_for(SPINNING_RATE)
        self._fine = halvings_for(TOUCHING_RATE if is_touching and halvings is not None else FREE_RATE)
        self.halvings = self._fine if halvings is None else min(halvings, self._most)
        self._left = 1 << self._most
        """In the shortest substeps."""

    @property
    def length(self) -> float:
        return self._duration / 2**self.halvings

    @property
    def may_fail(self) -> bool:
        return self.halvings < self._fine

    @property
    def is_done(self) -> bool:
        return not self._left

    def keep_up_with(self, spin: float) -> None:
        """`spin` is that of the fastest joint."""
        while spin * self.length > SUBSTEP_TURN and self.halvings < self._most:
            self.halvings += 1

    def accepts(self, error: float) -> bool:
        """`error` is the substep's, as a share of what is allowed."""
        if error > 1 and self.may_fail:
            self.halvings = min(self.halvings + math.ceil(math.log(min(error, 1e9), 4)), self._fine)
            return False
        size = 1 << (self._most - self.halvings)
        self._left -= size
        # Twice the length would have eight times the error.
        if self.halvings and not self._left % (2 * size) and (error < 1 / 8 or self.halvings > self._fine):
            self.halvings -= 1
        return True
