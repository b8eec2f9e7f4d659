"""The worker's side of a run: an engine with the inputs that it was given, so that it can return to any tick.

A tick is a frame, counted from the first. Going back restores a checkpoint and simulates on from there with the same
inputs, which gives the same result.
"""

import time
from collections import deque
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from ..model.asset import Asset
from ..model.geometry.cache import slow_cooks
from ..model.geometry.slow_cooks import Outcome
from ..model.report import AssetError
from .engine import Checkpoint, Engine, Frame, FrameInput, Pull

BATCH_SECONDS = 0.01
"""A reply has as many frames as this allows, and at least one. It bounds the work that a wrong guess wastes."""
CHECKPOINT_SPACING = 8
"""Ticks. It doubles each time that the checkpoints outgrow their memory."""
RECENT_BATCHES = 3
"""The start of this many is always kept: the one on show, the one that waits, and the one being simulated."""


class Wishes(NamedTuple):
    with_contacts: bool
    max_bytes: float
    """For the checkpoints."""


class Batch(NamedTuple):
    frames: list[Frame]
    """Of consecutive ticks."""
    nbytes: int
    """What the checkpoints now take."""


class History:
    def __init__(
        self,
        kind: type[Engine],
        asset: Asset,
        cooked: dict[Hashable, Outcome],
        rate: float,
        prepared: Mapping[str, object],
    ) -> None:
        """`rate` is ticks a second. `cooked` has the asset's slow cooks, so that none is run here."""
        for key, outcome in cooked.items():
            slow_cooks.store(key, outcome)
        self._make = partial(kind, asset, **prepared)
        self._rate, self._engine = rate, self._make()
        self._inputs = [FrameInput()]
        self._tick: int | None = 0
        """Where the engine stands; None after a step that failed."""
        self._pinned: dict[int, Checkpoint] = {}
        """States that no input leads to: the start, and those that were changed directly."""
        self._spaced: dict[int, Checkpoint] = {}
        self._recent: deque[tuple[int, Checkpoint]] = deque(maxlen=RECENT_BATCHES)
        self._spacing, self._nbytes = CHECKPOINT_SPACING, 0
        self._pin(0)

    def extend(self, after: int, inputs: list[FrameInput], wishes: Wishes) -> Batch:
        """Forget what followed a tick, and go on from it with as many of the inputs as there is time for."""
        self._cut(after)
        self._seek(after, wishes)
        if self._engine.can_go_back:
            self._recent.append((after, self._engine.save()))
        self._inputs += inputs
        return self.replay(after + 1, len(inputs), wishes)

    def replay(self, first: int, count: int, wishes: Wishes) -> Batch:
        """Up to `count` frames. A failure is raised only for the first, since the others may never be wanted."""
        frames, deadline = [], time.perf_counter() + BATCH_SECONDS
        for tick in range(first, first + count):
            try:
                self._seek(tick, wishes)
            except AssetError:
                if not frames:
                    raise
                break
            frames.append(self._engine.frame(with_contacts=wishes.with_contacts))
            if time.perf_counter() > deadline:
                break
        return Batch(frames, self._nbytes)

    def retune(self, tick: int, asset: Asset, wishes: Wishes) -> Batch:
        self._cut(tick)
        self._seek(tick, wishes)
        self._engine.retune(asset)
        self._pin(tick)
        return self.replay(tick, 1, wishes)

    def drop(self, tick: int, pull: Pull, wishes: Wishes) -> Batch:
        self._cut(tick)
        self._seek(tick, wishes)
        self._engine.drop(pull)
        self._pin(tick)
        return self.replay(tick, 1, wishes)

    def _seek(self, tick: int, wishes: Wishes) -> None:
        if self._tick == tick:
            return
        if self._tick != tick - 1 or tick in self._pinned:
            self._return_to(tick)
        while (at := self._tick) is not None and at < tick:
            self._tick = None
            self._engine.step((at + 1) / self._rate, self._inputs[at + 1])
            self._tick = at + 1
            self._keep(at + 1, wishes.max_bytes)

    def _return_to(self, tick: int) -> None:
        """Stand at the latest known state that is not after the tick."""
        known = self._spaced | dict(self._recent) | self._pinned
        nearest = max((each for each in known if each <= tick), default=0)
        if self._tick is not None and nearest <= self._tick <= tick:
            return
        if known:
            self._engine.restore(known[nearest])
        else:
            self._engine = self._make()
        self._tick = nearest

    def _keep(self, tick: int, max_bytes: float) -> None:
        if self._engine.can_go_back and tick % self._spacing == 0 and tick not in self._spaced:
            self._spaced[tick] = checkpoint = self._engine.save()
            self._nbytes += checkpoint.nbytes
        while self._nbytes > max_bytes:
            self._spacing *= 2
            self._forget([each for each in self._spaced if each % self._spacing])

    def _pin(self, tick: int) -> None:
        if self._engine.can_go_back:
            self._pinned[tick] = self._engine.save()

    def _cut(self, tick: int) -> None:
        if tick + 1 == len(self._inputs):
            return
        del self._inputs[tick + 1 :]
        self._forget([each for each in self._spaced if each > tick])
        self._pinned = {each: state for each, state in self._pinned.items() if each <= tick}
        self._recent = deque((each for each in self._recent if each[0] <= tick), RECENT_BATCHES)
        if self._tick is not None and self._tick > tick:
            self._tick = None

    def _forget(self, ticks: Iterable[int]) -> None:
        for tick in ticks:
            self._nbytes -= self._spaced.pop(tick).nbytes
