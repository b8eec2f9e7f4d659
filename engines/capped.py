"""Runs a reader's job in a worker process, under a cap on time and memory."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..io.common.isolation import Caps, Value
from ..model.report import AssetError
from .worker import WorkerError, Workers


def run_capped(workers: Workers, job: Callable[[], Value], caps: Caps) -> Value:
    worker = workers.take()
    try:
        worker.becomes_idle(float("inf"))
        call = worker.run(partial(_with_memory_cap, job, caps.megabytes))
        if not call.wait(caps.seconds):
            raise AssetError(f"{caps.subject} passes the limit of {caps.seconds:g} s")
        return call.result()
    except MemoryError:
        raise AssetError(f"{caps.subject} passes the limit of {caps.megabytes:,} MB of memory") from None
    except WorkerError as error:
        raise AssetError(f"{caps.subject} failed: {error}") from None
    finally:
        if caps.runs_code:
            worker.close()
        workers.give_back(worker)


def _with_memory_cap(job: Callable[[], Value], megabytes: int) -> Value:
    """Only Linux enforces a cap that a process puts on itself."""
    if sys.platform != "linux":
        return job()
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_DATA)
    cap = min(each for each in (used + megabytes * 2**20, *before) if each != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_DATA, (cap, before[1]))
    try:
        return job()
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
