"""Cooks that may take seconds or crash: decompositions, sphere fills and distance fields.

Each is described as plain data, so that another process can run it. In plain Python it runs where it is asked for.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ..report import AssetError
from ..transforms import Array
from .cache import slow_cooks
from .distance_field import DistanceField

Result = list[Array] | Array | DistanceField
"""The points of each convex piece, (k, 4) centres and radii of spheres, or a field."""


@dataclass(frozen=True, eq=False)
class SlowCook:
    key: Hashable
    """Equal for cooks that give the same result, in any process."""
    attempts: tuple[Callable[[], Result], ...]
    """Ways to cook it, best first. Each can be pickled."""
    time_limit: float = 300
    """Seconds for one attempt in the worker process. Our own bakes are bounded by their cells, and stay far below."""


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result | None
    """None if every attempt failed."""
    failures: tuple[str, ...] = ()
    """What became of the attempts that did."""


def _run_here(slow: SlowCook) -> Outcome:
    failures = []
    for attempt in slow.attempts:
        try:
            return Outcome(attempt(), tuple(failures))
        except Exception as error:
            failures.append(failure_of(error))
    return Outcome(None, tuple(failures))


def failure_of(error: Exception) -> str:
    return f"failed: {error}" if isinstance(error, AssetError) else f"failed with {type(error).__name__}: {error}"


_runner: ContextVar[Callable[[SlowCook], Outcome]] = ContextVar("runner", default=_run_here)


@contextmanager
def cooked_by(runner: Callable[[SlowCook], Outcome]) -> Iterator[None]:
    """Inside the block, the slow cooks that are not cached go to `runner`."""
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


def outcome_of(slow: SlowCook) -> Outcome:
    return slow_cooks.get(slow.key, lambda: _runner.get()(slow))
