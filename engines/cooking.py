"""Runs slow cooks in a worker process, one at a time. A crash or a time-out there fails one attempt and no more."""

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from ..model.asset import Asset
from ..model.geometry.cache import slow_cooks
from ..model.geometry.cooking import slow_cooks_of
from ..model.geometry.slow_cooks import Outcome, Result, SlowCook, failure_of, outcome_of
from .cook_store import CookStore
from .worker import Call, Worker, WorkerError, Workers

POLL_SECONDS = 0.1


@dataclass(eq=False)
class Order:
    """A cook is wanted for as long as someone holds its order, so a dragged slider queues no useless work."""

    slow: SlowCook
    outcome: Outcome | None = None
    is_cancelled: bool = False

    @property
    def is_open(self) -> bool:
        return self.outcome is None and not self.is_cancelled


@dataclass(eq=False)
class _Job:
    slow: SlowCook
    worker: Worker
    call: Call[Result]
    failures: list[str] = field(default_factory=list)


class Cooker:
    def __init__(self, workers: Workers, store: CookStore | None = None) -> None:
        self._workers, self._store = workers, store
        self._orders: WeakValueDictionary[Hashable, Order] = WeakValueDictionary()
        """The open ones, oldest first."""
        self._job: _Job | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._orders)

    def order(self, slow: SlowCook) -> Order:
        """It is cooked by later calls of `work`, unless it is cached."""
        if slow.key in slow_cooks:
            return Order(slow, outcome_of(slow))
        if self._store and (outcome := self._store.load(slow.key)):
            return Order(slow, slow_cooks.store(slow.key, outcome))
        return self._orders.setdefault(slow.key, Order(slow))

    def cook(self, slow: SlowCook) -> Outcome:
        """Waits for it."""
        order = self.order(slow)
        while order.outcome is None:
            self.work(POLL_SECONDS)
        return order.outcome

    def work(self, seconds: float) -> None:
        """Wait for at most this long for the attempt under way, and start the next."""
        if self._job and self._job.slow.key not in self._orders:
            self._end_job()
        if job := self._job:
            if job.call.wait(seconds):
                self._take_reply(job)
            elif time.monotonic() > job.call.sent_at + job.slow.time_limit:
                job.worker.close()
                self._fail(job, f"took over {job.slow.time_limit:g} s")
        if self._job is None and (order := next(iter(self._orders.values()), None)):
            self._start(order.slow, [])

    def cancel(self) -> None:
        """Every open order ends with no outcome."""
        for order in self._orders.values():
            order.is_cancelled = True
        self._orders.clear()
        self._end_job()

    def _start(self, slow: SlowCook, failures: list[str]) -> None:
        worker = self._workers.take()
        self._job = _Job(slow, worker, worker.run(slow.attempts[len(failures)]), failures)

    def _take_reply(self, job: _Job) -> None:
        try:
            self._finish(job, job.call.result())
        except Exception as error:
            self._fail(job, error.ending if isinstance(error, WorkerError) else failure_of(error))

    def _fail(self, job: _Job, failure: str) -> None:
        job.failures.append(failure)
        if len(job.failures) == len(job.slow.attempts):
            self._finish(job, None)
        else:
            self._end_job()
            self._start(job.slow, job.failures)

    def _finish(self, job: _Job, result: Result | None) -> None:
        self._end_job()
        outcome = slow_cooks.store(job.slow.key, Outcome(result, tuple(job.failures)))
        if self._store:
            self._store.save(job.slow.key, outcome)
        if order := self._orders.pop(job.slow.key, None):
            order.outcome = outcome

    def _end_job(self) -> None:
        if self._job:
            self._workers.give_back(self._job.worker)
        self._job = None


class Cooking:
    """The slow cooks of one asset, on their way."""

    def __init__(self, cooker: Cooker, asset: Asset) -> None:
        self._cooker = cooker
        self._orders = {cooker.order(slow): collider.node.name for slow, collider in slow_cooks_of(asset).items()}
        self.total = len(self._open())

    def _open(self) -> list[str]:
        return [name for order, name in self._orders.items() if order.is_open]

    @property
    def done(self) -> int:
        return self.total - len(self._open())

    @property
    def name(self) -> str:
        """Of the collider that is next to be ready."""
        return next(iter(self._open()), "")

    def wait(self, seconds: float = math.inf) -> bool:
        """Whether all is cooked by then."""
        deadline = time.monotonic() + seconds
        while self._open():
            self._cooker.work(min(deadline - time.monotonic(), POLL_SECONDS))
            if time.monotonic() >= deadline:
                break
        return not self._open()

    def outcomes(self) -> dict[Hashable, Outcome]:
        """Waits for them."""
        self.wait()
        return {order.slow.key: order.outcome or self._cooker.cook(order.slow) for order in self._orders}
