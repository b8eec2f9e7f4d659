"""Which scenes have a preview, and starting and stopping one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from ...model.report import AssetError, Report
from ..blender_types import Context
from ..runtime import state
from ..scene import authored
from . import render_lock

if TYPE_CHECKING:
    from .drag import Drag
    from .session import Session


class _Sessions(dict[int, "Session"]):
    pass


def sessions() -> dict[int, "Session"]:
    """By the scene's `session_uid`. One that failed stays, to show its error, until it is stopped or started again."""
    return state(_Sessions)


def current(scene: Scene) -> "Session | None":
    return sessions().get(scene.session_uid)


def is_running(scene: Scene) -> bool:
    session = current(scene)
    return session is not None and not session.error


def start(context: Context, report: Report | None = None, *, wait: bool = True) -> "Session":
    """From now on the scene's frames show the simulation. Without `wait`, slow work goes on in the background."""
    from .session import Session

    scene = context.scene
    stop(scene)
    own = set(scene.objects)
    for other in list(sessions().values()):
        # An object has one pose, however many scenes it is in.
        if not own.isdisjoint(other.scene.objects):
            end(other)
    authored.restore(own)
    session = sessions()[scene.session_uid] = Session(context, Report() if report is None else report, sessions())
    session.refresh(wait=wait)
    if session.error:
        end(session)
        raise AssetError(session.error)
    return session


def stop(scene: Scene) -> None:
    """Every object is back where it was authored."""
    end_orphans()
    if session := current(scene):
        end(session)


def stop_all() -> None:
    for session in list(sessions().values()):
        end(session)
    restore_file()


def restore_file() -> None:
    """Put right a file, or an undo step, that was stored in the middle of a preview."""
    authored.restore()
    for scene in bpy.data.scenes:
        render_lock.unlock(scene)


def end(session: "Session") -> None:
    del sessions()[session.key]
    session.close()


def end_orphans() -> None:
    """Blender has no event for a deleted scene, whose objects may live on in another."""
    for session in [each for each in sessions().values() if each.is_gone()]:
        end(session)


@contextmanager
def authored_pose() -> Iterator[None]:
    """Inside the block every object is where it was authored; afterwards the previews show their frames again."""
    end_orphans()
    with ExitStack() as pauses:
        for session in list(sessions().values()):
            pauses.enter_context(session.paused())
        yield


def grab(obj: Object, point: Sequence[float] | None = None) -> "Drag":
    """Take hold of a dynamic body in the running preview, at a point in the world or at its centre of mass."""
    for session in sessions().values():
        session.refresh()
        if session.playback and (index := session.playback.body_index(obj)) is not None:
            return session.grab(index, point)
    raise AssetError(f"{obj.name}: it is no rigid body of a running preview")
