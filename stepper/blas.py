"""Keeps OpenBLAS to one thread while a step runs.

The stepper's matrices are too small to gain from threads. Those threads wait by spinning, so on a busy machine they
make a step many times slower; and their number would change the rounding, and with it the motion.
"""

import ctypes
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

_NAMES = [f"{prefix}openblas_%s_num_threads{suffix}" for prefix in ("scipy_", "") for suffix in ("64_", "")]
_lock = threading.Lock()
_counts_before: list[int] = []


@functools.cache
def thread_controls() -> tuple[Callable[[], int], Callable[[int], None]] | None:
    """OpenBLAS's getter and setter of its thread count, if NumPy is built on it."""
    # A symbol is looked for in a library's dependencies too, except on Windows, where NumPy's wheel has this folder.
    bundled = Path(np.__file__).parent.with_name("numpy.libs").glob("*openblas*.dll")
    linking = getattr(sys.modules.get("numpy.linalg._umath_linalg"), "__file__", None)
    for path in filter(None, [*bundled, linking]):
        try:
            library = ctypes.CDLL(str(path))
        except OSError:
            continue
        for name in _NAMES:
            if hasattr(library, name % "set"):
                return getattr(library, name % "get"), getattr(library, name % "set")
    return None


@contextmanager
def one_thread() -> Iterator[None]:
    get_count, set_count = thread_controls() or (lambda: 1, lambda _: None)
    # The count is one for the whole process, and steps may overlap: the last to end puts it back.
    with _lock:
        _counts_before.append(get_count())
        set_count(1)
    try:
        yield
    finally:
        with _lock:
            set_count(_counts_before.pop())
