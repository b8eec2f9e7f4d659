"""The worker process, which cooks and simulates so that Blender stays responsive and outlives a native crash.

Blender does not support Python threads that outlive their call, so the caller polls a pipe instead. One request is
under way at a time. The two ends then never write at once, which could block both on a full pipe.
"""

import json
import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from ..model.report import AssetError

Arguments = ParamSpec("Arguments")
Guest = TypeVar("Guest")
Value = TypeVar("Value")

ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
"""The stepper's matrices are too small to gain from threads, whose number would also change the rounding."""
GUARD = "import os, sys; sys.stdin.read(); os.kill(int(sys.argv[1]), 9)"
"""A worker inside a native call cannot notice that Blender is gone. This does, since its input then closes."""
PARTING_SECONDS = 0.1
"""A worker that is given back while busy has this long to finish, and is killed otherwise."""


class WorkerError(AssetError):
    """The worker process did not start, or has ended."""

    ending = ""
    """How, such as "crashed with SIGABRT"."""


class Call(Generic[Value]):
    """A request to a worker, and in time its reply."""

    def __init__(self, worker: "Worker", message: bytes) -> None:
        self._worker, self.message = worker, message
        self.sent_at = math.inf
        """By `time.monotonic`."""
        self.reply: tuple[Value, None] | tuple[None, Exception] | None = None

    def wait(self, seconds: float = math.inf) -> bool:
        """Whether the reply has come by then."""
        deadline = time.monotonic() + seconds
        while self.reply is None:
            if not self._worker.receive(deadline - time.monotonic()):
                return False
        return True

    def result(self) -> Value:
        """Waits for it. What was raised in the worker is raised here."""
        self.wait()
        reply = self.reply
        assert reply is not None
        if reply[1] is not None:
            raise reply[1]
        return reply[0]


class Worker:
    title = "the worker process"

    def __init__(self) -> None:
        self.owner = os.getpid()
        self._calls: deque[Call[Any]] = deque([Call(self, b"")])
        """The first is under way. At the start it stands for the worker's word that it is ready."""
        self._failure: WorkerError | None = None
        self._processes: list[subprocess.Popen] = []
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        self._pipe, far_end = multiprocessing.Pipe()
        try:
            with far_end:
                self._start(far_end.fileno())
        except OSError as error:
            self._end(f"could not be started: {error.filename or sys.executable}: {error.strerror or error}")

    def _start(self, handle: int) -> None:
        inherited: dict[str, Any]
        if sys.platform == "win32":
            os.set_handle_inheritable(handle, True)
            inherited = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}
        else:
            inherited = {"pass_fds": [handle]}
        self._spawn(self.command(handle), stdin=subprocess.DEVNULL, env=os.environ | ONE_BLAS_THREAD, **inherited)
        self._spawn([*_own_python(), "-S", "-c", GUARD, str(self.pid)], stdin=subprocess.PIPE)

    def command(self, handle: int) -> list[str]:
        """Of a program that answers on the pipe with this handle."""
        setup = {
            "pipe": handle,
            "package": __name__.rsplit(".", 2)[0],
            "path": [str(Path(each).absolute()) for each in sys.path],
        }
        return [*_own_python(), str(Path(__file__).with_name("worker_main.py")), json.dumps(setup)]

    def _spawn(self, command: list[str], **options: Any) -> None:
        """With no console window on Windows, and elsewhere out of the reach of the terminal's Ctrl+C."""
        flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        options |= {
            "stdout": subprocess.DEVNULL,
            "stderr": self._log,
            "creationflags": flags,
            "start_new_session": True,
        }
        self._processes.append(subprocess.Popen(command, **options))

    @property
    def pid(self) -> int:
        return self._processes[0].pid

    def run(self, function: Callable[[], Value]) -> Call[Value]:
        """Call a function there. Like all that is sent, it must be picklable."""
        return self.submit("run", function, (), {})

    def host(self, kind: Callable[Arguments, object], *arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        """Make an object that stays there, in place of the last. If that fails, each `ask` raises the error."""
        self.submit("host", kind, arguments, options)

    def ask(
        self,
        method: Callable[Concatenate[Guest, Arguments], Value],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Call[Value]:
        """Call a method of the hosted object."""
        return self.submit("ask", method, arguments, options)

    def submit(self, *request: object) -> Call[Any]:
        call: Call[Any] = Call(self, pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
        if self._failure:
            call.reply = None, self._failure
            return call
        self._calls.append(call)
        if len(self._calls) == 1:
            self._send()
        return call

    def _send(self) -> None:
        call = self._calls[0]
        with self._talking():
            self._pipe.send_bytes(call.message)
        call.message, call.sent_at = b"", time.monotonic()

    def receive(self, seconds: float) -> bool:
        """Take the reply to the call under way if it comes in time, and send the next."""
        with self._talking():
            if not self._pipe.poll(None if seconds == math.inf else max(seconds, 0)):
                return False
            reply = self._pipe.recv()
            self._calls.popleft().reply = reply
        if self._calls:
            self._send()
        return True

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            self._end()
        except BaseException:
            # Ctrl+C may have left half a message in the pipe.
            self.close()
            raise

    def becomes_idle(self, seconds: float) -> bool:
        """Whether it is alive, and has answered every call by then."""
        is_idle = not self._calls or self._calls[-1].wait(seconds)
        return is_idle and self._failure is None and self._processes[0].poll() is None

    def close(self) -> None:
        self._end("was stopped")

    def _end(self, ending: str = "") -> None:
        """Without an `ending` the process has ended by itself, and its exit status tells how."""
        if self._failure:
            return
        for process in reversed(self._processes):
            if ending or process is not self._processes[0]:
                process.kill()
            process.communicate()
        self._pipe.close()
        with self._log:
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        ending = ending or _ending(self._processes[0].returncode, " ".join(last_words.split()))
        self._failure = WorkerError(f"{self.title} {ending}")
        self._failure.ending = ending
        while self._calls:
            self._calls.popleft().reply = None, self._failure


def _own_python() -> list[str]:
    # Blender ignores PYTHONPATH and PYTHONHOME by default, and its own Python may not run with them.
    return [sys.executable, "-I" if sys.flags.ignore_environment else "-P", *["-B"] * sys.dont_write_bytecode]


def _ending(status: int, last_words: str) -> str:
    names = {-each.value: each.name for each in signal.Signals}
    return f"crashed with {names.get(status, f'exit status {status}')}" + (f" ({last_words})" if last_words else "")


class Workers:
    """Hands out workers. One that is given back is kept for the next job, since starting one takes 0.3 s."""

    def __init__(self) -> None:
        self._spare: Worker | None = None
        self._taken: set[Worker] = set()

    def take(self) -> Worker:
        worker, self._spare = self._spare, None
        # After a fork, the spare one is still the parent's.
        if worker is None or worker.owner != os.getpid():
            worker = Worker()
        elif not worker.becomes_idle(math.inf):
            worker.close()
            worker = Worker()
        self._taken.add(worker)
        return worker

    def give_back(self, worker: Worker) -> None:
        if worker not in self._taken:
            return
        self._taken.remove(worker)
        if self._spare is None and worker.becomes_idle(PARTING_SECONDS):
            # It lets go of its guest, and of the memory.
            worker.host(object)
            self._spare = worker
        else:
            worker.close()

    def close(self) -> None:
        for worker in filter(None, (self._spare, *self._taken)):
            if worker.owner == os.getpid():
                worker.close()
        self._spare, self._taken = None, set()
