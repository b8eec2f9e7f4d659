"""A scene's motion as a trajectory."""

from typing import Any

from ...model.report import Report
from ...stepper.trajectory import SAMPLES_PER_SECOND, sample_trajectory
from ..scene_reader import read_scene
from ..timeline import visiting_frames
from . import live_state
from .playback import Playback
from .source import Source


def record(context: Any, seconds: float, report: Report) -> dict[str, Any]:
    """Any running preview must be paused."""
    source = Source(context)
    with visiting_frames(source.scene) as visit:
        visit(source.scene.frame_start)
        scene_asset = read_scene(source, None, report, physics_only=True, animation=False)
        playback = Playback(source, scene_asset, report, SAMPLES_PER_SECOND)
        playback.history.max_bytes = 0
        try:
            with live_state.answered_by(playback.readings.value):
                return sample_trajectory(playback.simulation, seconds, lambda: playback.step(visit))
        finally:
            playback.put_back()
