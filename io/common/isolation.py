"""Running a library on a file that may make it loop, fill the memory or crash.

The extension gives this a worker process. In plain Python a job runs where it is called, with no caps.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Protocol, TypeVar

Value = TypeVar("Value")


class Caps(NamedTuple):
    subject: str
    """Begins the message of a refusal, such as "arm.xacro: expanding it"."""
    seconds: float
    megabytes: int
    runs_code: bool = False
    """The file's own code is run, so the process is not to be trusted with another job."""


class Runner(Protocol):
    def __call__(self, job: Callable[[], Value], caps: Caps, /) -> Value: ...


_runner: ContextVar[Runner | None] = ContextVar("runner", default=None)


@contextmanager
def isolated_by(runner: Runner) -> Iterator[None]:
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)


def run_isolated(job: Callable[[], Value], caps: Caps) -> Value:
    """The job and its result must be picklable."""
    runner = _runner.get()
    return runner(job, caps) if runner else job()
