"""Where the frames of all parts are now, by whole arrays: on their objects, or where the preview has them."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ...engines.engine import Frame
from ...model.asset import Body, Node
from ...model.transforms import Array, invert_pose
from ..blender_types import Context
from ..scene.meshes import read_array
from ..scene.placement import unit_scale
from ..scene.reader import SceneAsset
from .joint_layout import SWUNG, swung_frames
from .parts import ColliderPart, JointPart, Part, node_keys

if TYPE_CHECKING:
    from ..preview.session import Session

FRAMES = 3
"""How many frames each part has."""


class Frames:
    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        self.anchors = np.array([part.key.anchor for part in parts], np.int32)
        self._local = np.array([part.on_anchor for part in parts]).reshape(-1, 2, 4, 4)
        self._joints = np.flatnonzero([isinstance(part, JointPart) for part in parts])
        self._idle = np.array([_is_idle(part) for part in parts], bool)
        self._run: _Run | None = None

    def now(self, context: Context, uids: Array, session: "Session | None") -> tuple[Array, Array]:
        """(n, 3, 4, 4) frames in metres, and (n,) which parts are dimmed: asleep, broken or inactive.

        `uids` are those of the view layer's objects, and `session` is a preview that has a frame, or None.
        """
        matrices = read_array(context.view_layer.objects, "matrix_world", 16, np.float32).reshape(-1, 4, 4)
        order = np.argsort(uids)
        # A part whose object is gone is hidden, so any matrix will do for it.
        shown = matrices[order[np.searchsorted(uids, self.anchors, sorter=order) % len(uids)]].transpose(0, 2, 1)
        shown[:, :3, 3] *= unit_scale(context.scene)
        frames = (shown[:, None] @ self._local)[:, [0, 1, 0]]
        dimmed = self._idle.copy()
        if session is not None and (source := session.scene_asset) and (frame := session.frame):
            # A preview may hold on to a deleted object for a moment, before it starts over.
            with suppress(ReferenceError):
                if self._run is None or self._run.source is not source:
                    self._run = _Run(self.parts, source)
                self._run.apply(frame, frames, dimmed)
        frames[self._joints, SWUNG] = swung_frames(frames[self._joints, 0], frames[self._joints, 1])
        return frames, dimmed


def rescaled(frames: Array) -> Array:
    """(n,) the parts whose objects were scaled since they were read."""
    return np.abs(np.linalg.norm(frames[:, 0, :3, :3], axis=1) - 1).max(1) > 1e-3


def _is_idle(part: Part) -> bool:
    if isinstance(part, JointPart):
        return part.joint.settings.broken or not part.joint.settings.active
    return (
        isinstance(part, ColliderPart)
        and part.ink == "dynamic"
        and bool(part.body and part.body.settings.starts_asleep)
    )


class _Run:
    """Ties parts to the bodies and joints of a preview. Body 0 is the world."""

    def __init__(self, parts: list[Part], source: SceneAsset) -> None:
        self.source = source
        asset, keys = source.asset, node_keys(source)
        self._owners = asset.owners()
        self._numbers: dict[Body | None, int] = {body: number for number, body in enumerate([None, *asset.bodies])}
        nodes = {key: node for node, key in keys.items()}
        joints = {keys[joint.node]: index for index, joint in enumerate(asset.joints)}
        held, sleepers, breakable = [], [], []
        for index, part in enumerate(parts):
            if (node := nodes.get(part.key)) is None:
                continue
            if isinstance(part, JointPart) and part.key in joints:
                joint = asset.joints[joints[part.key]]
                held.append((index, 0, *self._on_body(joint.target0, joint.frame0 @ part.layout.turn)))
                held.append((index, 1, *self._on_body(joint.target1, joint.frame1 @ part.layout.turn)))
                if (
                    part.joint.settings.active
                    and min(part.joint.settings.break_force, part.joint.settings.break_torque) < np.inf
                ):
                    breakable.append((index, joints[part.key]))
            elif part.key.anchor != part.key.source and self._owners[node]:
                # The bodies inside an instance have no objects of their own to follow.
                held.append((index, 0, *self._on_body(node, node.pose)))
            if isinstance(part, ColliderPart) and part.ink == "dynamic" and self._owners[node]:
                sleepers.append((index, self._numbers[self._owners[node]] - 1))
        self._held = np.array([each[:3] for each in held], int).reshape(-1, 3).T
        self._held_at = np.array([each[3] for each in held]).reshape(-1, 4, 4)
        self._sleepers, self._breakable = (np.array(each, int).reshape(-1, 2).T for each in (sleepers, breakable))

    def _on_body(self, node: Node | None, pose: Array) -> tuple[int, Array]:
        body = self._owners[node]
        return self._numbers[body], invert_pose(body.node.pose) @ pose if body else pose

    def apply(self, shown: Frame, frames: Array, dimmed: Array) -> None:
        part, frame, body = self._held
        if len(part):
            poses = np.concatenate([np.eye(4)[None], shown.poses()])
            frames[part, frame] = poses[body] @ self._held_at
        dimmed[self._sleepers[0]] = shown.asleep[self._sleepers[1]]
        if self._breakable.size:
            dimmed[self._breakable[0]] = shown.joints.broken[self._breakable[1]]
