"""The worker process: its errors, its crashes, and that it never outlives its owner."""

import os
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

from physics_assets.engines.worker import Worker, WorkerError
from physics_assets.model.report import AssetError
from support import jobs
from support.files import ROOT


def test_it_is_another_process_with_one_blas_thread_and_no_blender(workers):
    worker = workers.take()
    assert worker.run(os.getpid).result() != os.getpid()
    assert worker.run(partial(os.getenv, "OPENBLAS_NUM_THREADS")).result() == "1"
    assert worker.run(partial(eval, "'bpy' in __import__('sys').modules", {})).result() is False
    workers.give_back(worker)
    assert workers.take() is worker
    workers.give_back(worker)


def test_large_requests_and_replies_in_a_row_do_not_block_each_other(workers):
    worker, values = workers.take(), np.arange(1e6)
    calls = [worker.run(partial(np.multiply, values, factor)) for factor in range(4)]
    assert [call.result()[-1] for call in reversed(calls)] == [factor * values[-1] for factor in (3, 2, 1, 0)]
    workers.give_back(worker)


def test_an_error_there_is_raised_here_and_the_worker_goes_on(workers):
    worker = workers.take()
    with pytest.raises(ValueError, match="no good"):
        worker.run(jobs.fail).result()
    assert worker.run(partial(AssetError.about, "Arm: left", "bent")).result().subject == "Arm: left"
    workers.give_back(worker)


def test_a_crash_fails_every_call_and_the_pool_starts_another(workers):
    worker = workers.take()
    calls = [worker.run(jobs.crash), worker.run(os.getpid)]
    for call in calls:
        with pytest.raises(WorkerError, match="crashed with"):
            call.result()
    with pytest.raises(WorkerError):
        worker.run(os.getpid).result()
    workers.give_back(worker)
    other = workers.take()
    assert other.run(os.getpid).result()
    workers.give_back(other)


def test_a_python_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    with pytest.raises(WorkerError, match="could not be started: /no/such/python"):
        Worker().run(os.getpid).result()


OWNER = """
import functools, time
from physics_assets.engines.worker import Worker
# The worker holds a connection for as long as it lives, and is then stuck in native code that Python cannot interrupt.
code = "import socket; held = socket.create_connection(('127.0.0.1', {port})); sum(range(10**15))"
worker = Worker()
worker.run(functools.partial(exec, code, {{}})).wait()
"""


def test_a_busy_worker_ends_when_its_owner_is_killed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        owner = subprocess.Popen([sys.executable, "-P", "-c", OWNER.format(port=server.getsockname()[1])], cwd=ROOT)
        held = server.accept()[0]
        time.sleep(0.1)
        owner.kill()
        owner.wait()
        held.settimeout(30)
        with held:
            assert held.recv(1) == b""
