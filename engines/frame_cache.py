"""The caller's side of a run: the frames that an engine has made in the worker process, kept for scrubbing.

While the input stays the same from tick to tick, the worker goes on ahead on the guess that it will. A frame is used
only if the guess came true, so a run is the same, bit for bit, however it is played.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, Self

from ..model.asset import Asset
from ..model.geometry.slow_cooks import Outcome
from ..model.report import AssetError, Report
from .engine import Engine, Frame, FrameInput, Pull
from .history import Batch, History, Wishes
from .worker import Call, Workers

Arguments = ParamSpec("Arguments")

BATCH_FRAMES = 32
"""The most that are asked for at once."""


@dataclass(eq=False)
class _Request:
    first: int
    call: Call[Batch]
    with_contacts: bool
    last_valid: float = math.inf
    """The inputs of later ticks have been changed since it was sent."""


class FrameCache:
    """A tick is a frame, counted from the first. No call waits for longer than its deadline."""

    def __init__(
        self,
        workers: Workers,
        engine: type[Engine],
        asset: Asset,
        cooked: dict[Hashable, Outcome],
        rate: float,
        report: Report,
        prepared: Mapping[str, object] | None = None,
    ) -> None:
        """`rate` is ticks a second, and `cooked` has the asset's slow cooks. The engine's notes go into `report`.

        `prepared` is what the engine's `prepare` has returned.
        """
        self.engine = engine
        self.max_bytes: float = 0
        """For the frames here and the worker's checkpoints, half each. Frames that do not fit are simulated again."""
        self.with_contacts = False
        self.end = 0
        """The last tick that has its input."""
        self._workers, self._report, self._may_guess = workers, report, engine.can_go_back
        self._inputs = [FrameInput()]
        """Those after `end` are guesses."""
        self._frames: dict[int, Frame] = {}
        self._asked_for_contacts: set[int] = set()
        """An engine may have none to give, so the frames themselves do not tell."""
        self._frame_bytes = self._checkpoint_bytes = 0
        self._reached = self._last_batch = 0
        """The last tick that the worker has simulated with our inputs, and the first of its last reply."""
        self._is_steady = True
        self._requests: deque[_Request] = deque()
        self._worker = workers.take()
        self._worker.host(History, engine, asset, cooked, rate, prepared or {})
        self._ask(0, History.replay, 0, 1, self._wishes())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workers.give_back(self._worker)

    @property
    def nbytes(self) -> int:
        return self._frame_bytes + self._checkpoint_bytes

    def extend(self, frame_input: FrameInput) -> None:
        """Give the tick after `end` its input. The frame at `end` must have been had."""
        self._is_steady = frame_input.equals(self._inputs[self.end])
        if self.end + 1 == len(self._inputs) or not frame_input.equals(self._inputs[self.end + 1]):
            self.cut(self.end)
            self._inputs.append(frame_input)
        self.end += 1

    def cut(self, tick: int) -> None:
        """Forget what comes after a tick."""
        for each in range(tick + 1, len(self._inputs)):
            self._evict(each)
        del self._inputs[tick + 1 :]
        self.end, self._reached = min(self.end, tick), min(self._reached, tick)
        self._last_batch = min(self._last_batch, tick)
        for request in self._requests:
            request.last_valid = min(request.last_valid, tick)

    def retune(self, tick: int, asset: Asset) -> None:
        """From this tick on, use the live settings of an asset with the same parts."""
        self._change(tick)
        self._ask(tick, History.retune, tick, asset, self._wishes())

    def drop(self, tick: int, pull: Pull) -> None:
        self._change(tick)
        self._ask(tick, History.drop, tick, pull, self._wishes())

    def _change(self, tick: int) -> None:
        self.cut(tick)
        self._evict(tick)
        for request in self._requests:
            request.last_valid = min(request.last_valid, tick - 1)

    def frame(self, tick: int) -> Frame:
        """The frame of a tick up to `end`, however long it takes."""
        frame = self.frame_by(tick, math.inf)
        assert frame is not None
        return frame

    def cached(self, tick: int) -> Frame | None:
        """The frame of a tick, if it takes no simulating."""
        return self._frames.get(tick)

    def input_at(self, tick: int) -> FrameInput:
        return self._inputs[tick]

    def frame_by(self, tick: int, deadline: float) -> Frame | None:
        """None if it is not ready by that time of `time.monotonic`. The worker then goes on with it."""
        while (frame := self._frames.get(tick)) is None or (
            self.with_contacts and tick not in self._asked_for_contacts
        ):
            if not self._requests:
                self._request(tick)
            if not self._requests[0].call.wait(deadline - time.monotonic()):
                return None
            self._collect(self._requests.popleft(), tick)
        if tick == self.end >= self._last_batch and self._is_steady and self._may_guess and not self._requests:
            self._request(self._reached + 1)
        return frame

    def _request(self, tick: int) -> None:
        if tick <= self._reached:
            self._ask(tick, History.replay, tick, min(BATCH_FRAMES, self._reached + 1 - tick), self._wishes())
            return
        if self._is_steady and self._may_guess:
            self._inputs += [self._inputs[-1]] * (self._reached + 1 + BATCH_FRAMES - len(self._inputs))
        self._ask(self._reached + 1, History.extend, self._reached, self._inputs[self._reached + 1 :], self._wishes())

    def _ask(
        self,
        first: int,
        method: Callable[Concatenate[History, Arguments], Batch],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> None:
        self._requests.append(_Request(first, self._worker.ask(method, *arguments, **options), self.with_contacts))

    def _wishes(self) -> Wishes:
        return Wishes(self.with_contacts, self.max_bytes / 2)

    def _collect(self, request: _Request, wanted: int) -> None:
        try:
            frames, self._checkpoint_bytes = request.call.result()
        except AssetError:
            if request.first <= min(request.last_valid, wanted):
                raise
            # It was a guess. If that tick is ever wanted, it fails again.
            self._is_steady = False
            return
        for tick, frame in enumerate(frames, request.first):
            self._report.extend(frame.notes)
            if tick <= request.last_valid:
                self._evict(tick)
                self._frames[tick] = frame
                self._frame_bytes += frame.nbytes
                if request.with_contacts:
                    self._asked_for_contacts.add(tick)
                if tick > self._reached:
                    self._reached, self._last_batch = tick, request.first
        self._make_room(wanted)

    def _make_room(self, wanted: int) -> None:
        """The frames that came first go first. Those about to be shown stay."""
        for tick in list(self._frames) if self._frame_bytes > self.max_bytes / 2 else ():
            if self._frame_bytes > self.max_bytes / 2 and not wanted - 1 <= tick < wanted + BATCH_FRAMES:
                self._evict(tick)

    def _evict(self, tick: int) -> None:
        if frame := self._frames.pop(tick, None):
            self._frame_bytes -= frame.nbytes
            self._asked_for_contacts.discard(tick)
