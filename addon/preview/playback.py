"""One reading of a scene, simulated frame by frame and shown on its objects."""

import math
import time
from collections.abc import Callable

import numpy as np
from bpy.types import Depsgraph, Object

from ...engines.engine import Frame, Pull, poses_of
from ...model.algebra import are_same
from ...model.asset import Node
from ...model.report import Report
from ...model.transforms import Array
from ..properties.live_state import tag_watched
from ..scene.layer_context import LayerContext
from ..scene.placement import unit_scale
from ..scene.reader import SceneAsset
from ..scene.timeline import current_frame, frames_per_second, visiting_frames
from .display.bones import bone_writers
from .display.followers import body_followers, joint_followers
from .display.pose_writer import PoseWriter
from .handover import HandoverReader
from .inputs import InputReader
from .readings import Readings
from .runs import open_run

Poses = tuple[Array, Array]
"""The bodies' positions and orientations."""


class Playback:
    """To be made with the scene at its first frame, in the authored pose. `rate` is ticks a second."""

    def __init__(self, source: LayerContext, scene_asset: SceneAsset, report: Report, rate: float, engine: str) -> None:
        scene, asset = source.scene, scene_asset.asset
        self._source, self._frames_per_tick = source, frames_per_second(scene) / rate
        self.scene_asset = scene_asset
        self.cache = open_run(asset, rate, report, engine)
        try:
            self.inputs = InputReader(scene_asset, unit_scale(scene), report)
            self.followers = body_followers(scene_asset, report)
            joints = joint_followers(scene_asset, self.inputs.loose, report)
            self.writer = PoseWriter(scene, scene_asset, self.followers | joints, source.matrices())
            self.bones = bone_writers(scene_asset, unit_scale(scene), report)
            self._handover = HandoverReader(scene_asset, self.bones, unit_scale(scene), report)
            for each in self.bones:
                each.record(
                    0, dict(enumerate(body.node.pose for body in asset.bodies)), source.matrices(), source.depsgraph
                )
        except BaseException:
            self.cache.close()
            raise
        self.writer.follow(self.inputs.loose)
        self._readings = Readings(scene_asset, self.followers, unit_scale(scene))
        self.tick = 0
        self.frame: Frame | None = None
        """The one at `tick`, which is shown. None until the engine has started."""
        self.pull: Pull | None = None
        """What the user holds, and where to, for the ticks to come."""
        self._from_start = np.linalg.inv(np.array([*(body.node.pose for body in asset.bodies), np.eye(4)]))
        self._shown: Poses | None = None
        self._shown_moment: float = 0
        self._is_waiting = False
        # Constraints and drivers may look at the bodies, and must then see the same in a jump as in playing.
        self._has_feedback = any(
            obj.constraints or obj.parent_type != "OBJECT" or (obj.animation_data and obj.animation_data.drivers)
            for obj in self.inputs.objects()
        )

    def close(self) -> None:
        self.pull = None
        self.cache.close()

    @property
    def is_shown(self) -> bool:
        return self._shown is not None

    def moves(self, obj: Object) -> bool:
        return self.writer.row_of(obj) is not None or any(each.armature == obj for each in self.bones)

    def animated_objects(self) -> set[Object]:
        """Those whose animation the run depends on."""
        return self.inputs.objects() | self._handover.objects()

    @property
    def _has_inputs(self) -> bool:
        return bool(self.inputs or self._handover)

    def body_index(self, obj: Object) -> int | None:
        return self._readings.body_index(obj)

    def read(self, obj: Object, name: str) -> object:
        """A value of `object.physics_assets.state`, or None if this run has none for the object."""
        return self.frame and self._readings.value(self.frame, obj, name)

    def follow(self, nodes: set[Node]) -> None:
        """These were moved by hand, and act from the next tick on."""
        if not nodes <= self.inputs.loose:
            self.inputs.follow(nodes)
            self.writer.follow(self.inputs.loose)
        self.forget_future()

    def forget_future(self) -> None:
        """The ticks after the one on show will have other inputs.

        The next tick stays if the timeline already waits for it. Dropping it at each move of the mouse would starve a
        slow run.
        """
        self.cache.cut(self.tick + self._is_waiting)

    def rewind(self, tick: int) -> None:
        """Go back to a tick, and forget what followed it."""
        self.cache.cut(tick)
        self.tick = tick

    def show(self, moment: float, depsgraph: Depsgraph | None = None, deadline: float = math.inf) -> bool:
        """Show a tick, or a moment between two. If the deadline passes first: show how far it got, and return False."""
        tick, last = math.floor(moment), math.ceil(moment)
        if last > self.cache.end:
            depsgraph = self._simulate_to(last, depsgraph, deadline)
        after = self.cache.frame_by(last, deadline) if last <= self.cache.end else None
        if after is None or (frame := self._go_to(tick, deadline)) is None:
            self._is_waiting = self.cache.end == self.tick + 1
            if self.frame:
                self._write(_poses(self.frame), self.tick, depsgraph)
            return False
        self._is_waiting = False
        self._write(_poses(frame) if tick == last else _blend(after, frame, last - moment), moment, depsgraph)
        return True

    def step(self, visit: Callable[[float], None]) -> Frame:
        """Simulate one more tick without showing it."""
        self._extend(self.cache.end + 1, lambda tick: self._visit(tick, visit) if self._has_inputs else None, math.inf)
        self.tick, self.frame = self.cache.end, self.cache.frame(self.cache.end)
        return self.frame

    def _go_to(self, tick: int, deadline: float) -> Frame | None:
        if frame := self.cache.frame_by(tick, deadline):
            self.tick, self.frame = tick, frame
        return frame

    def _simulate_to(self, tick: int, depsgraph: Depsgraph | None, deadline: float) -> Depsgraph | None:
        """Returns a depsgraph that is at the scene's frame, or None for the view layer's own."""
        scene, end = self._source.scene, self.cache.end
        is_next = tick == end + 1 and self._scene_frame(tick) == current_frame(scene)
        if not self._has_inputs or (is_next and not (self._has_feedback and self._shown_moment != end)):
            self._extend(tick, lambda _: depsgraph, deadline)
            return depsgraph
        with visiting_frames(scene) as visit:
            self._extend(tick, lambda each: self._visit(each, visit), deadline)
        return None

    def _extend(self, tick: int, depsgraph_at: Callable[[int], Depsgraph | None], deadline: float) -> None:
        """Give the engine its inputs up to a tick, each once it has made the frame before."""
        cache = self.cache
        while cache.end < tick and self._go_to(cache.end, deadline):
            depsgraph = depsgraph_at(cache.end + 1) or self._source.depsgraph
            frame_input = self.inputs.read(self._source.matrices(depsgraph), depsgraph)
            self._handover.read(cache.end + 1, depsgraph, frame_input)
            frame_input.pull = self.pull
            cache.extend(frame_input)
            if time.monotonic() > deadline:
                return

    def _visit(self, tick: int, visit: Callable[[float], None]) -> None:
        if self._has_feedback and self.frame:
            self._write(_poses(self.frame), tick - 1, None)
        visit(self._scene_frame(tick))

    def _scene_frame(self, tick: int) -> float:
        return round(self._source.scene.frame_start + tick * self._frames_per_tick, 9)

    def _write(self, poses: Poses, moment: float, depsgraph: Depsgraph | None) -> None:
        if moment == 0:
            # At the first frame the objects are the artist's to edit again.
            self.put_back()
        elif self.bones:
            self._write_bones(poses, math.ceil(moment), depsgraph or self._source.depsgraph)
        unchanged = self._shown is not None and all(map(are_same, poses, self._shown))
        if not (unchanged and self.writer.is_self_contained):
            now = self._source.matrices(depsgraph)
            self.writer.write(self.motions(*poses), now, with_keyed=moment > 0, depsgraph=depsgraph)
        self._shown, self._shown_moment = poses, moment
        tag_watched()

    def _write_bones(self, poses: Poses, tick: int, depsgraph: Depsgraph) -> None:
        for each in self.bones:
            each.write(tick, poses_of(*poses), depsgraph)
        if self.writer.has_moving_parents:
            # A body may hang on a bone, and is placed from where that is.
            depsgraph.update()

    def motions(self, positions: Array, orientations: Array) -> Array:
        """(n + 1, 4, 4) what takes each body from its start to these poses; the last is the world's."""
        return np.concatenate([poses_of(positions, orientations), self._from_start[-1:]]) @ self._from_start

    def put_back(self) -> None:
        self.writer.put_back()
        for each in self.bones:
            each.put_back()
        self.note_put_back()

    def note_put_back(self) -> None:
        self.writer.reset()
        for each in self.bones:
            each.reset()
        self._shown, self._shown_moment = None, -1


def _poses(frame: Frame) -> Poses:
    return frame.positions, frame.orientations


def _blend(first: Frame, second: Frame, share: float) -> Poses:
    start, end = first.orientations, second.orientations
    orientations = start + share * (end * np.copysign(1, (start * end).sum(1, keepdims=True)) - start)
    orientations /= np.linalg.norm(orientations, axis=1, keepdims=True)
    return first.positions + share * (second.positions - first.positions), orientations
