"""Slow cooks for the overlays, one at a time on a thread of their own."""

import threading
from collections import deque
from contextlib import suppress
from weakref import WeakSet, ref

from ...model.asset import Collider
from ...model.geometry.cooking import precook

# A collider that was edited again before its turn is gone by then, so a dragged slider queues no useless work.
_queue: deque[ref[Collider]] = deque()
_done: WeakSet[Collider] = WeakSet()
_lock = threading.Lock()


def request(collider: Collider) -> bool:
    """Whether it is worth waiting for. One that was cooked before, and is asked for again, failed or was evicted."""
    with _lock:
        if collider in _done:
            return False
        if not _queue:
            # As a daemon it cannot keep Blender from quitting.
            threading.Thread(target=_work, name="Physics Assets overlays", daemon=True).start()
        _queue.append(ref(collider))
    return True


def is_done(collider: Collider) -> bool:
    with _lock:
        return collider in _done


def _work() -> None:
    while True:
        with _lock:
            collider = _queue[0]()
        if collider is not None:
            # The stand-in stays. The preview meets the same failure, and reports it.
            with suppress(Exception):
                precook(collider)
        with _lock:
            if collider is not None:
                _done.add(collider)
            _queue.popleft()
            if not _queue:
                return
