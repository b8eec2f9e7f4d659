"""One reading of a scene, simulated frame by frame and shown on its objects."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ...model.asset import Node
from ...model.report import Report
from ...model.transforms import Array
from ...stepper import Simulation
from ...stepper.algebra import are_same, rotation_of
from ..placement import unit_scale
from ..scene_reader import SceneAsset
from ..timeline import current_frame, frames_per_second, visiting_frames
from .cues import CueReader, Grip
from .followers import body_followers, joint_followers
from .history import History
from .live_state import tag_watched
from .pose_writer import PoseWriter
from .readings import Readings
from .source import Source

MEGABYTE = 1 << 20


class Playback:
    """To be made with the scene at its first frame, in the authored pose. `rate` is ticks a second."""

    def __init__(self, source: Source, scene_asset: SceneAsset, report: Report, rate: float) -> None:
        scene, asset = source.scene, scene_asset.asset
        self._source, self._frames_per_tick = source, frames_per_second(scene) / rate
        self.scene_asset = scene_asset
        self.simulation = Simulation(asset, report)
        self.history = History(self.simulation, rate, scene.physics_assets.preview.cache_size * MEGABYTE)
        self.cues = CueReader(scene_asset, unit_scale(scene), report)
        self.followers = body_followers(scene_asset, report)
        joints = joint_followers(scene_asset, self.cues.loose, report)
        self.writer = PoseWriter(scene, scene_asset, self.followers | joints, source.matrices())
        self.writer.follow(self.cues.loose)
        self.readings = Readings(scene_asset, self.followers, self.history, unit_scale(scene))
        self.pull: tuple[Grip, Array] | None = None
        """What the user holds, and where to, for the ticks to come."""
        self._from_start = np.linalg.inv(np.array([*(body.node.pose for body in asset.bodies), np.eye(4)]))
        self._shown: tuple[Array, Array] | None = None
        self._shown_tick: float = 0
        # Constraints and drivers may look at the bodies, and must then see the same in a jump as in playing.
        self._has_feedback = any(
            obj.constraints or obj.parent_type != "OBJECT" or (obj.animation_data and obj.animation_data.drivers)
            for obj in self.cues.objects()
        )

    @property
    def is_shown(self) -> bool:
        return self._shown is not None

    def moves(self, obj: Any) -> bool:
        return self.writer.row_of(obj) is not None

    def follow(self, nodes: set[Node]) -> None:
        """These were moved by hand, and act from the next tick on."""
        if not nodes <= self.cues.loose:
            self.cues.follow(nodes)
            self.writer.follow(self.cues.loose)
        self.history.cut()

    def show(self, moment: float, depsgraph: Any = None, deadline: float = math.inf) -> bool:
        """Show a tick, or a moment between two. If the deadline passes first: show how far it got, and return False."""
        history, tick = self.history, math.floor(moment)
        if math.ceil(moment) > history.end:
            depsgraph = self._simulate_to(math.ceil(moment), depsgraph, deadline)
        if math.ceil(moment) > history.end:
            self._write(self._poses_at(history.end), history.end, depsgraph)
            return False
        if moment == tick:
            poses = self._poses_at(tick)
        else:
            poses = _blend(self._poses_at(tick + 1), self._poses_at(tick), tick + 1 - moment)
        self._write(poses, moment, depsgraph)
        # Blender now updates and draws the objects, and needs no Python for that.
        history.expect_next()
        return True

    def _simulate_to(self, tick: int, depsgraph: Any, deadline: float) -> Any:
        """Returns a depsgraph that is at the scene's frame, or None for the view layer's own."""
        scene, history = self._source.scene, self.history
        is_next = tick == history.end + 1 and self._frame(tick) == current_frame(scene)
        if not self.cues or (is_next and not (self._has_feedback and self._shown_tick != history.end)):
            self._extend(tick, lambda _: depsgraph, deadline)
            return depsgraph
        with visiting_frames(scene) as visit:
            self._extend(tick, lambda each: self._visit(each, visit), deadline)
        return None

    def _extend(self, tick: int, depsgraph_at: Callable[[int], Any], deadline: float) -> None:
        history = self.history
        while history.end < tick:
            depsgraph = depsgraph_at(history.end + 1) or self._source.view_layer.depsgraph
            cue = self.cues.read(self._source.matrices(depsgraph), depsgraph)
            cue.pull = self.pull
            history.extend(cue)
            if time.monotonic() > deadline:
                return

    def step(self, visit: Callable[[float], None]) -> None:
        """Simulate one more tick without showing it."""
        self._extend(self.history.end + 1, lambda tick: self._visit(tick, visit) if self.cues else None, math.inf)

    def _visit(self, tick: int, visit: Callable[[float], None]) -> None:
        if self._has_feedback:
            self._write(self._poses_at(tick - 1), tick - 1, None)
        visit(self._frame(tick))

    def _frame(self, tick: int) -> float:
        return round(self._source.scene.frame_start + tick * self._frames_per_tick, 9)

    def _poses_at(self, tick: int) -> tuple[Array, Array]:
        self.history.seek(tick)
        return self.simulation.positions(), self.simulation.orientations()

    def _write(self, poses: tuple[Array, Array], moment: float, depsgraph: Any) -> None:
        if moment == 0:
            # At the first frame the objects are the artist's to edit again.
            self.put_back()
        unchanged = self._shown is not None and all(map(are_same, poses, self._shown))
        if not (unchanged and self.writer.is_self_contained):
            now = self._source.matrices(depsgraph)
            self.writer.write(self.motions(*poses), now, with_keyed=moment > 0, depsgraph=depsgraph)
        self._shown, self._shown_tick = poses, moment
        tag_watched()

    def motions(self, positions: Array, orientations: Array) -> Array:
        """(n + 1, 4, 4) what takes each body from its start to these poses; the last is the world's."""
        poses = np.zeros((len(positions) + 1, 4, 4))
        poses[:-1, :3, :3], poses[:-1, :3, 3] = rotation_of(orientations.T).transpose(2, 0, 1), positions
        poses[:, 3, 3], poses[-1] = 1, self._from_start[-1]
        return poses @ self._from_start

    def put_back(self) -> None:
        self.writer.put_back()
        self.note_put_back()

    def note_put_back(self) -> None:
        self.writer.reset()
        self._shown, self._shown_tick = None, -1


def _blend(first: tuple[Array, Array], second: tuple[Array, Array], share: float) -> tuple[Array, Array]:
    nearer = second[1] * np.copysign(1, (first[1] * second[1]).sum(1, keepdims=True))
    orientations = first[1] + share * (nearer - first[1])
    return first[0] + share * (second[0] - first[0]), orientations / np.linalg.norm(orientations, axis=1, keepdims=True)
