"""What has been simulated so far: the scrub cache."""

from ...stepper import Simulation, Snapshot
from ...stepper.lookahead import Lookahead
from .cues import Cue

LARGE_SNAPSHOT = 500_000
"""Bytes. Fresh memory is slow to come by, so most snapshots that are larger are cut down to sketches."""
WHOLE_EVERY = 8
"""Ticks."""


class History:
    """A simulation that can stand at any tick it has reached. A tick is a frame, counted from the first.

    Every tick's cue is kept, and as many snapshots as fit. Beyond that every second one is dropped, and the
    ticks between are simulated again from their cues, which gives the same result. A sketch is only shown: to go on
    from its tick, that is first simulated again too.
    """

    def __init__(self, simulation: Simulation, rate: float, max_bytes: float) -> None:
        self.simulation = simulation
        self.lookahead = Lookahead(simulation)
        self.max_bytes = max_bytes
        self.tick = 0
        self.nbytes = 0
        self.revision = 0
        """Rises whenever the simulation's state changes."""
        self._rate = rate
        self._cues = [Cue()]
        self._snapshots: dict[int, tuple[Snapshot, int]] = {}
        self._pinned: set[int] = set()
        self._sketches: set[int] = set()
        self._is_at_sketch = False
        self._spacing = 1
        self.pin()

    @property
    def end(self) -> int:
        return len(self._cues) - 1

    def seek(self, tick: int) -> None:
        """Go to a tick up to `end`."""
        if tick == self.tick:
            return
        if tick in self._snapshots:
            self._restore(tick)
        else:
            self._run_to(tick)

    def _run_to(self, tick: int) -> None:
        nearest = max(each for each in self._snapshots if each <= tick and each not in self._sketches)
        if self._is_at_sketch or not nearest <= self.tick < tick:
            self._restore(nearest)
        while self.tick < tick:
            self._advance()

    def _restore(self, tick: int) -> None:
        self.simulation.restore(self._snapshots[tick][0])
        self.tick, self._is_at_sketch = tick, tick in self._sketches
        self.revision += 1

    def extend(self, cue: Cue) -> None:
        """Simulate the tick after `end`."""
        if self.tick != self.end or self._is_at_sketch:
            self._run_to(self.end)
        self._cues.append(cue)
        self._advance()
        self._cut_down(self.tick - 1)

    def cut(self) -> None:
        """Forget what comes after the present tick."""
        del self._cues[self.tick + 1 :]
        self._drop([tick for tick in self._snapshots if tick > self.tick])

    def pin(self) -> None:
        """Keep the present state for good: it was changed directly, so no cue leads to it."""
        self.cut()
        self._drop([self.tick] if self.tick in self._snapshots else [])
        self._pinned.add(self.tick)
        self._is_at_sketch = False
        self._store()
        self.revision += 1

    def expect_next(self) -> None:
        """The next tick is likely to be wanted soon. Unless it is known already, work on it may start now."""
        if self.tick == self.end and not self._is_at_sketch:
            now, _ = self._snapshots.get(self.tick, (None, 0))
            self.lookahead.expect(self._time_to_next(), now)

    def _time_to_next(self) -> float:
        return (self.tick + 1) / self._rate - self.simulation.time

    def _advance(self) -> None:
        self._cues[self.tick + 1].give(self.simulation, self._cues[self.tick])
        self.lookahead.advance(self._time_to_next())
        self.tick += 1
        self.revision += 1
        if self.tick % self._spacing == 0 and self.tick not in self._snapshots:
            self._store()

    def _store(self) -> None:
        snapshot = self.simulation.snapshot()
        size = snapshot.nbytes
        self._snapshots[self.tick] = snapshot, size
        self.nbytes += size
        while self.nbytes > self.max_bytes and len(self._snapshots) > len(self._pinned):
            self._spacing *= 2
            self._drop([tick for tick in self._snapshots if tick % self._spacing and tick not in self._pinned])

    def _cut_down(self, tick: int) -> None:
        whole, size = self._snapshots.get(tick, (None, 0))
        if whole and size > LARGE_SNAPSHOT and tick % WHOLE_EVERY and tick not in self._pinned:
            sketch = whole.sketch()
            self._snapshots[tick] = sketch, (smaller := sketch.nbytes)
            self._sketches.add(tick)
            self.nbytes -= size - smaller

    def _drop(self, ticks: list[int]) -> None:
        for tick in ticks:
            self.nbytes -= self._snapshots.pop(tick)[1]
            self._pinned.discard(tick)
            self._sketches.discard(tick)
