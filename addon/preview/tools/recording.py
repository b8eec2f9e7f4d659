"""A scene's motion as a trajectory."""

from contextlib import ExitStack
from typing import Any

from ....model.report import Report
from ....model.trajectory import SAMPLES_PER_SECOND, as_trajectory, sample_count
from ...blender_types import Context
from ...properties import live_state
from ...properties.access import physics_of
from ...scene.layer_context import LayerContext
from ...scene.reader import read_scene
from ...scene.timeline import visiting_frames
from ..playback import Playback
from ..running import authored_pose
from ..runs import engine_name


def record_trajectory(
    context: Context, seconds: float, report: Report | None = None, engine: str = ""
) -> dict[str, Any]:
    """The poses of every dynamic and kinematic body, 60 times a second from the scene's first frame.

    With no `engine` it is the preview's own.
    """
    engine = engine_name(engine or physics_of(context.scene).preview.engine)
    source, count, report = LayerContext(context), sample_count(seconds), Report() if report is None else report
    with authored_pose(), visiting_frames(source.scene) as visit, ExitStack() as afterwards:
        visit(source.scene.frame_start)
        scene_asset = read_scene(source, None, report, physics_only=True, animation=False)
        playback = Playback(source, scene_asset, report, SAMPLES_PER_SECOND, engine)
        afterwards.callback(playback.close)
        afterwards.callback(playback.put_back)
        # This run is no session, but drivers must see its state all the same.
        live_state.add_reader(playback.read)
        afterwards.callback(live_state.remove_reader, playback.read)
        start = playback.cache.frame(0)
        frames = (playback.step(visit) if tick else start for tick in range(count + 1))
        poses = [(frame.positions, frame.orientations) for frame in frames]
    return as_trajectory(scene_asset.asset.bodies, start.masses, poses)
