"""Works out a simulation's next advance on another thread, while its caller shows the last one.

It is a guess that nothing will be changed in between. The result is taken only if that came true, so a run is the same,
bit for bit, with or without it.
"""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from .simulation import Simulation
from .state import Snapshot

WORTHWHILE = 0.008
"""Seconds. A quicker advance keeps up with the timeline anyway, and handing it over would slow it."""
MANY_BODIES = 200
QUICKER_WITH_MANY = 4
"""Showing more bodies than that takes long itself, so an advance that is this much quicker is still worth it."""


@dataclass(eq=False)
class _Guess:
    start: Snapshot
    seconds: float
    outcome: Future[tuple[Snapshot, float]] | None
    """None after a wrong guess: wasted work slows the caller, so one has to come true before work starts again."""


class Lookahead:
    def __init__(self, simulation: Simulation) -> None:
        self.taken = 0
        """How many advances were worked out ahead."""
        self._simulation, self._twin = simulation, simulation.twin()
        # Its thread starts with the first job, and ends when this object is collected.
        self._worker = ThreadPoolExecutor(1, "physics_assets_lookahead")
        self._guess: _Guess | None = None
        self._came_true = False
        self._cost = 0.0
        self._worthwhile = WORTHWHILE / (QUICKER_WITH_MANY if len(simulation.bodies) > MANY_BODIES else 1)

    def expect(self, seconds: float, now: Snapshot | None = None) -> None:
        """Say that `advance(seconds)` is likely to come next. A snapshot of this moment saves taking one."""
        if self._cost < self._worthwhile or self._is_guessed(seconds):
            return
        if not self._simulation.is_twin(self._twin):
            self._twin = self._simulation.twin()
        start = now or self._simulation.snapshot()
        outcome = self._worker.submit(_work_out, self._twin, start, seconds) if self._came_true else None
        self._guess, self._came_true = _Guess(start, seconds, outcome), False

    def advance(self, seconds: float) -> None:
        """The same as the simulation's own `advance`."""
        self._came_true = self._is_guessed(seconds)
        outcome = self._guess.outcome if self._guess and self._came_true else None
        self._guess = None
        # An advance that failed is done again here, so that it fails in the same way and at the same step.
        if outcome and outcome.exception() is None:
            end, self._cost = outcome.result()
            self._simulation.restore(end)
            self.taken += 1
        else:
            self._cost = _timed_advance(self._simulation, seconds)

    def _is_guessed(self, seconds: float) -> bool:
        guess, simulation = self._guess, self._simulation
        if guess is None or guess.seconds != seconds:
            return False
        return simulation.is_twin(self._twin) and simulation.is_at(guess.start)


def _work_out(twin: Simulation, start: Snapshot, seconds: float) -> tuple[Snapshot, float]:
    twin.restore(start)
    cost = _timed_advance(twin, seconds)
    return twin.snapshot(), cost


def _timed_advance(simulation: Simulation, seconds: float) -> float:
    began = time.perf_counter()
    simulation.advance(seconds)
    return time.perf_counter() - began
