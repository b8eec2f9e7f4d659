"""Work that waits for a quiet moment between the window's events."""

import time
from collections.abc import Callable

import bpy

from ..runtime import windows

POLL = 0.05


class Deferred:
    """Calls `work` once its time has come, but never during a render or while the user moves something."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._due: float | None = None
        # Blender knows a timer by the identity of its function, and each look-up makes a new bound method.
        self._timer = self._on_timer

    def run_in(self, seconds: float) -> None:
        """Replaces any earlier time. The work may call this to go on later."""
        self._due = time.monotonic() + seconds
        if not bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.register(self._timer, first_interval=seconds)

    def cancel(self) -> None:
        self._due = None
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)

    def _on_timer(self) -> float | None:
        if self._due is not None and (
            time.monotonic() < self._due or bpy.app.is_job_running("RENDER") or is_transforming()
        ):
            return POLL
        self._due = None
        self._work()
        return None if self._due is None else max(self._due - time.monotonic(), 0)


def is_transforming() -> bool:
    """Whether the user is moving something. Shift+D and its like are macros whose last part does that."""
    running = (each for window in windows() for each in window.modal_operators)
    return any(part.bl_idname.startswith("TRANSFORM_OT") for each in running for part in (each, *each.macros))
