"""Frames against seconds, and looking at other frames without the preview taking it for playback."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bpy.types import Depsgraph, Object, Scene

from ..runtime import state


class _Visits:
    count = 0


def frames_per_second(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def current_frame(scene: Scene) -> float:
    return scene.frame_current + scene.frame_subframe


def frame_of(depsgraph: Depsgraph) -> float:
    assert depsgraph.scene is not None
    return current_frame(depsgraph.scene)


def is_visiting() -> bool:
    return state(_Visits).count > 0


@contextmanager
def visiting_frames(scene: Scene) -> Iterator[Callable[[float], None]]:
    """Yield a function that evaluates a frame; afterwards the scene is back on its own."""
    visits = state(_Visits)
    home, has_left = current_frame(scene), False

    def visit(frame: float) -> None:
        nonlocal has_left
        has_left = True
        go_to(scene, frame)

    visits.count += 1
    try:
        yield visit
    finally:
        visits.count -= 1
        # The way back is no visit, so that a running preview shows its frame again.
        if has_left:
            go_to(scene, home)


def go_to(scene: Scene, frame: float) -> None:
    whole = math.floor(frame)
    scene.frame_set(whole, subframe=frame - whole)


def may_be_animated(obj: Object) -> bool:
    """Whether the object's own transform or properties can differ from frame to frame."""
    data = obj.animation_data
    keyed = data is not None and bool(data.action or data.drivers or data.nla_tracks)
    return keyed or bool(obj.constraints) or (obj.parent is not None and obj.parent_type != "OBJECT")
