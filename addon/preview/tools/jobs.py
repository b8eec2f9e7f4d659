"""What baking and settling share: playing frames on behalf of the user, a little at a time."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ....model.report import AssetError, Report
from ...blender_types import Context
from ...scene.timeline import current_frame, go_to
from .. import running

if TYPE_CHECKING:
    from ..playback import Playback
    from ..session import Session

COOKING_POLL = 0.05

Job = Generator[tuple[str, float], None, int]
"""Yields what it is doing and the share that is done, and returns the number of objects that it changed.

Closing it early cancels it, and leaves the scene as it was.
"""


def finish(job: Job) -> int:
    while True:
        try:
            next(job)
        except StopIteration as end:
            return end.value


@contextmanager
def borrowed_session(context: Context, report: Report) -> Iterator["Session"]:
    """The running preview, or one just for this block. Afterwards the scene is back on its frame."""
    scene, frame = context.scene, current_frame(context.scene)
    session = running.current(scene) if running.is_running(scene) else None
    is_own = session is None
    try:
        if session is None:
            go_to(scene, scene.frame_start)
            session = running.start(context, Report(), wait=False)
        session.keeps_drags = True
        yield session
        report.extend(session.report)
    finally:
        if session is not None:
            session.keeps_drags = False
        if session is None or not session.is_gone():
            if is_own:
                running.stop(scene)
            go_to(scene, frame)


def shown(session: "Session", frame: int | None, doing: str, share: float) -> Generator[tuple[str, float], None, None]:
    """Go to a frame, or stay on this one, and yield until it is shown. So Esc works in a frame that takes seconds."""
    if frame is None:
        session.refresh(wait=False)
    else:
        session.go_to(frame)
    while session.is_behind:
        cooking = session.cooking
        yield (f"Cooking {cooking.name}", cooking.done / max(cooking.total, 1)) if cooking else (doing, share)
        if cooking:
            cooking.wait(COOKING_POLL)
        session.refresh(wait=False)


def playback_of(session: "Session", expected: "Playback | None" = None) -> "Playback":
    if session.error:
        raise AssetError(session.error)
    if session.playback is None or expected not in (None, session.playback):
        raise AssetError("the scene was changed, or its preview stopped, before the work was done")
    return session.playback
