"""Frames against seconds, and looking at other frames without the preview taking it for playback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_visits = 0


def frames_per_second(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def is_visiting() -> bool:
    return _visits > 0


@contextmanager
def visiting_frames(scene: Any) -> Iterator[Callable[[int], None]]:
    """Yield a function that evaluates a frame; afterwards the scene is back on its own."""
    global _visits
    frame, subframe = scene.frame_current, scene.frame_subframe
    _visits += 1
    try:
        yield scene.frame_set
    finally:
        try:
            if (scene.frame_current, scene.frame_subframe) != (frame, subframe):
                scene.frame_set(frame, subframe=subframe)
        finally:
            _visits -= 1


def may_be_animated(obj: Any) -> bool:
    """Whether the object's own transform or properties can differ from frame to frame."""
    data = obj.animation_data
    keyed = data is not None and bool(data.action or data.drivers or data.nla_tracks)
    return keyed or bool(obj.constraints) or (obj.parent is not None and obj.parent_type != "OBJECT")
