"""The iterative solver: many short steps of one Gauss-Seidel sweep each, for any number of bodies.

Each sweep is warm started from the impulses of the last. That is stable only if hard rows are stiff springs, so
they yield a little under load: this is the soft step of Catto's "Solver2D" (2024).
"""

from dataclasses import dataclass

import numpy as np

from ...model.transforms import Array
from ..constraints.rows import FAR, NORMAL_ROWS, RIGID, Rows
from .banded import Band, Locks
from .gauss_seidel import Sweep, sweeps_of
from .response import Response

HARD_GAIN = 0.12
"""The share of a hard row's error that one sweep takes back."""
HARD_COMPLIANCE = 0.2
"""A hard row's compliance, as a share of its inverse effective mass. Its stiffness is gain / compliance · mass / h²."""
CROWDED_GAIN = 0.03
"""The gain on a body that is shared by many pairs, whose forces lag. A higher one would set a loaded tray rattling."""
MAX_PUSH_OUT = 0.3
"""m/s. An overlap that a contact's load does not explain is taken back no faster, so nothing leaps out of one."""


@dataclass(eq=False)
class IterativeSolver:
    sweeps: int
    projection_sweeps: int = 4
    band: Band | None = None
    """The joints' locks that are solved directly at the end of each sweep, so that no load can open them."""
    precision: type = np.float32

    @property
    def exact_joints(self) -> bool:
        return self.band is not None

    def _split(
        self, blocks: list[Rows], response: Response, *, finds_forces: bool
    ) -> tuple[list[Sweep], Rows | None, Locks | None]:
        """The sweeps; and the block that the band is of, and its locks."""
        rows = next((each for each in blocks if each.locks is not None), None)
        if self.band is None or rows is None or not self.band.blocks:
            return sweeps_of(blocks, response), None, None
        rows.max_force = np.where(self.band.locks, 0, rows.max_force)
        return sweeps_of(blocks, response), rows, Locks(self.band, rows, response, finds_forces=finds_forces)

    def solve(self, blocks: list[Rows], response: Response, kick: Array, duration: float) -> tuple[Array, Array]:
        step = duration / self.sweeps
        sweeps, joints, locks = self._split(blocks, response, finds_forces=True)
        bounds = [_Bounds(sweep, step) for sweep in sweeps]

        z, total = np.zeros(response.size, np.float32), np.zeros(response.size, np.float32)
        gain = (kick / self.sweeps + sum(sweep.push(response.size) for sweep in sweeps)).astype(np.float32)
        wanted = impulse = locked = np.zeros(0)
        if joints and locks:
            wanted, impulse = -locks.pick(joints.rate), locks.relaxed(step * locks.pick(joints.force))
            gain += locks.push(impulse)
            locked = locks.hold(z, wanted)
        for _ in range(self.sweeps):
            # Warm start: apply gravity and the last impulses again, which is all that z gained in the last sweep.
            before, z = z, z + gain
            for sweep, bound in zip(sweeps, bounds, strict=True):
                bound.aim()
                sweep.run(z)
            if locks:
                impulse = impulse + locks.hold(z, wanted)
                locked += impulse
            gain = z - before
            total += z
            for bound in bounds:
                bound.advance(z)
        for bound in bounds:
            bound.finish(self.sweeps)
        if joints and locks:
            joints.force = locks.put(joints.force, impulse / step)
            joints.mean_force = locks.put(joints.mean_force, locked / duration)
        return z, total / self.sweeps

    def project(self, blocks: list[Rows], response: Response) -> Array:
        z = np.zeros(response.size, np.float32)
        sweeps, joints, locks = self._split(blocks, response, finds_forces=False)
        for sweep in sweeps:
            rows = sweep.rows
            below, above, zero = (
                sweep.sorted(rows.below),
                sweep.sorted(rows.above),
                np.zeros_like(sweep.inverse_effective_mass),
            )
            sweep.prepare(zero, zero, sweep.sorted(rows.max_force), locks=below == above)
            sweep.low[:], sweep.high[:] = below, above
        for _ in range(self.projection_sweeps if sweeps else 1):
            for sweep in sweeps:
                sweep.run(z)
            if joints and locks:
                locks.hold(z, locks.pick(joints.below))
        return z


class _Bounds:
    """Follows a block's coordinates from sweep to sweep, and turns them into bounds on its rates.

    A distance d is held as the rate d / h that covers it in one sweep.
    """

    def __init__(self, sweep: Sweep, step: float) -> None:
        self._sweep, self._step = sweep, step
        rows, inverse_effective_mass = sweep.rows, sweep.inverse_effective_mass
        below, above, stiffness, damping = map(sweep.sorted, (rows.below, rows.above, rows.stiffness, rows.damping))
        impulse = step * sweep.sorted(rows.force)
        resistance = step * stiffness + damping
        gain, compliance = step * stiffness / resistance, (1 / step) / resistance
        if rows.per_mass is not None:
            compliance *= np.where(sweep.sorted(rows.per_mass), inverse_effective_mass, 1)

        # Friction has no position to keep. Any other row is no stiffer than a hard one.
        self._placed = placed = slice(None if rows.friction is None else NORMAL_ROWS)
        hard = damping[placed] == RIGID
        target = None if rows.target is None else sweep.sorted(rows.target)
        rebounding = False if target is None else hard & (target[placed] != 0)
        hard_gain = np.clip(2 * HARD_GAIN / sweep.crowding, CROWDED_GAIN, HARD_GAIN)
        np.copyto(gain[placed], hard_gain, where=hard ^ rebounding)
        stiffest = (gain[placed] > 0) * (HARD_COMPLIANCE / hard_gain * inverse_effective_mass[placed])
        compliance[placed] = np.maximum(compliance[placed], gain[placed] * stiffest)
        self._deepest = None
        if rows.friction is not None:
            assert rows.push_out is not None
            allowed = np.minimum(sweep.sorted_pairs(rows.push_out), MAX_PUSH_OUT) / hard_gain
            sag = impulse[placed] * stiffest
            self._deepest = np.where(hard, sag + allowed, FAR)
        locks = below == above
        sweep.prepare(compliance, impulse, step * sweep.sorted(rows.max_force), locks)

        rate = sweep.sorted(rows.rate)
        self._rate, self._aim = rate[placed], -rate
        if target is not None:
            self._aim += (1 - gain) * target
        sweep.low[:] = sweep.high[:] = self._aim
        self._gain = gain[placed]
        self._reach = np.where(locks[placed] | rebounding, self._gain, 1)
        self._below, self._above = below[placed] / step, above[placed] / step
        self._moved, self._impulse = np.zeros_like(self._gain), np.zeros_like(impulse)

    def aim(self) -> None:
        """Outside its bounds a row takes back a share of its error; inside, it may go as far as the bound."""
        sweep, placed = self._sweep, self._placed
        below = self._below - self._moved
        if self._deepest is not None:
            np.minimum(below, self._deepest, out=below)
        np.add(np.minimum(self._gain * below, self._reach * below), self._aim[placed], out=sweep.low[placed])
        if sweep.rows.friction is None:
            above = self._above - self._moved
            np.add(np.maximum(self._gain * above, self._reach * above), self._aim, out=sweep.high)

    def advance(self, z: Array) -> None:
        self._moved += self._sweep.rates(z, self._placed)
        self._moved += self._rate
        self._impulse -= self._sweep.negated_impulse

    def finish(self, count: int) -> None:
        sweep, rows = self._sweep, self._sweep.rows
        rows.force = sweep.unsorted(sweep.negated_impulse / -self._step)
        rows.mean_force = sweep.unsorted(self._impulse / (self._step * count))
        mean_rate = np.zeros_like(self._impulse)
        mean_rate[self._placed] = self._moved / count
        rows.mean_rate = sweep.unsorted(mean_rate)
