"""Cooks slow colliders on a thread of their own, so that the window stays alive."""

import contextlib
import threading

from ...model.asset import Collider
from ...model.geometry.cooking import precook


class Cooking:
    """The results go to the model's cache, where the simulation finds them."""

    def __init__(self, colliders: list[Collider]) -> None:
        self.total, self.done, self.name = len(colliders), 0, colliders[0].node.name
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._cook, args=(colliders,), name="Physics Assets", daemon=True)
        self._thread.start()

    def _cook(self, colliders: list[Collider]) -> None:
        for collider in colliders:
            if self._cancelled.is_set():
                return
            self.name = collider.node.name
            # Building the simulation meets the same failure again, on the thread that can report it.
            with contextlib.suppress(Exception):
                precook(collider)
            self.done += 1

    def wait(self, seconds: float) -> bool:
        """Whether all is cooked by then."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def cancel(self) -> None:
        """Ends after the collider in hand."""
        self._cancelled.set()
