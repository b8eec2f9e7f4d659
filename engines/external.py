"""What the engines of other makers share: they run our export, in steps of the length that the file asks for."""

import math
from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from ..model.algebra import split_poses, turn_between, turned
from ..model.asset import Asset
from ..model.report import Report
from ..model.settings.declaration import get_value
from ..model.transforms import Array, invert_pose
from .engine import Contacts, Engine, Frame, FrameInput, UnstableError, poses_of
from .joint_meter import JointMeter

SAME_STEP = 1e-6
"""Times that differ by a smaller share of a step are one."""
SAME_POSE = 1e-6
Target = tuple[int, str]
"""A joint's place in the asset, and the dotted path of one of its drives' targets."""


class Motion(NamedTuple):
    """The first fields of a `Frame`."""

    positions: Array
    orientations: Array
    linear_velocities: Array
    angular_velocities: Array
    asleep: Array


def between(start: Array, end: Array, share: float) -> Array:
    """On the way from one set of poses to another, or beyond it. Each is (n, 7): a position and a quaternion."""
    first, second = start[:, 3:].T, end[:, 3:].T
    orientations = turned(first, share * turn_between(first, second)).T
    return np.hstack([start[:, :3] + share * (end[:, :3] - start[:, :3]), orientations])


def as_rows(poses: Array) -> Array:
    """(n, 4, 4) as (n, 7)."""
    return np.vstack(split_poses(poses.reshape(-1, 4, 4))).T


class ExternalEngine(Engine):
    """A subclass loads its file, and then calls `start`."""

    def __init__(self, asset: Asset) -> None:
        self.asset, self.report, self._told = asset, Report(), 0
        self.authored = as_rows(np.array([body.node.pose for body in asset.bodies]))
        self._goals, self._sent = self.authored.copy(), self.authored.copy()
        """Of the kinematic bodies: where they are at the last frame, and where at the last step."""
        self.targets: dict[Target, float] = {}
        self._owners = asset.owners()
        self._time, self._steps = 0.0, 0

    def start(self, rate: float, masses: Array, centers: Array, drives: list[Target]) -> None:
        """`rate` is steps a second, and `drives` are the targets that `set_targets` can change."""
        self._rate, self._masses, self.meter = rate, masses, JointMeter(self.asset, centers)
        self.targets = self._targets_of(self.asset, drives)
        self._before = self._after = self.read_motion()
        self._show(0.0)

    @abstractmethod
    def advance(self, count: int, moved: list[int], poses: Array) -> None:
        """Take steps. `poses` is (count, len(moved), 7): where these kinematic bodies are at the end of each."""

    @abstractmethod
    def set_targets(self, targets: dict[Target, float]) -> None: ...

    @abstractmethod
    def read_motion(self) -> Motion: ...

    @abstractmethod
    def read_loads(self, poses: Array) -> Array:
        """(k, 6) the force and torque of each joint, as `JointStates` has them; zero where they are not known."""

    @abstractmethod
    def read_contacts(self) -> Contacts: ...

    def _targets_of(self, asset: Asset, drives: list[Target]) -> dict[Target, float]:
        return {(index, path): get_value(asset.joints[index].settings, path) for index, path in drives}

    def retune(self, asset: Asset) -> None:
        """Of all that is live in the stepper, only the drives' targets are."""
        self._aim(self._targets_of(asset, list(self.targets)))

    def _aim(self, targets: dict[Target, float]) -> None:
        if changed := {key: value for key, value in targets.items() if self.targets.get(key, value) != value}:
            self.targets |= changed
            self.set_targets(changed)

    def step(self, time: float, frame_input: FrameInput) -> None:
        self._aim(frame_input.targets)
        goals, first = self._kinematic_goals(frame_input), self._steps
        last = max(math.ceil(time * self._rate - SAME_STEP), first)
        is_moved = np.maximum(np.abs(goals - self._goals), np.abs(goals - self._sent)).max(1) > SAME_POSE
        moved = np.flatnonzero(is_moved).tolist()
        # The last step may end after the frame. A kinematic body then goes on as it went.
        shares = (np.arange(first + 1, last + 1) / self._rate - self._time) / (time - self._time)
        poses = np.zeros((last - first, 0, 7))
        if moved and last > first:
            poses = np.array([between(self._goals[moved], goals[moved], share) for share in shares])
            self._sent[moved] = poses[-1]
        if last - first > 1 and last - time * self._rate > SAME_STEP:
            self.advance(last - first - 1, moved, poses[:-1])
            self._after, poses = self.read_motion(), poses[-1:]
        if last > first:
            self.advance(len(poses), moved, poses)
            self._before, self._after = self._after, self.read_motion()
        self._steps, self._goals = last, goals
        self._show(time)

    def _kinematic_goals(self, frame_input: FrameInput) -> Array:
        goals, asset = self._goals.copy(), self.asset
        for index, pose in frame_input.bodies.items():
            if (body := asset.bodies[index]).settings.kind == "KINEMATIC":
                goals[index] = as_rows(pose)[0]
            elif np.abs(pose - body.node.pose).max() > SAME_POSE:
                self._cannot_move(body.node.name)
        for index in frame_input.animated:
            message = f"no file holds the switch, so {self.title} moves it from the first frame"
            self.report.dropped(asset.bodies[index].node.name, "animated", message)
        for index, pose in frame_input.colliders.items():
            node = asset.colliders[index].node
            body = self._owners[node]
            if np.abs(pose - (invert_pose(body.node.pose) @ node.pose if body else node.pose)).max() > 10 * SAME_POSE:
                self._cannot_move(node.name)
        return goals

    def _cannot_move(self, name: str) -> None:
        self.report.dropped(name, "animation", f"in {self.title} it collides where it starts; make it a kinematic body")

    def _show(self, time: float) -> None:
        motion = self._after
        if len(lost := np.flatnonzero(~np.isfinite(np.hstack(motion[:4])).all(1))):
            problem = f"in {self.title} its motion is no longer a number at {time:.2f} s; more steps a second may help"
            raise UnstableError.about(self.asset.bodies[lost[0]].node.name, problem)
        if (early := self._steps - time * self._rate) > SAME_STEP:
            rows = between(np.hstack(motion[:2]), np.hstack(self._before[:2]), early)
            motion = motion._replace(positions=rows[:, :3], orientations=rows[:, 3:])
        poses = poses_of(motion.positions, motion.orientations)
        loads = self.read_loads(poses) if self._steps else np.zeros((len(self.asset.joints), 6))
        joints = self.meter.measure(
            poses, motion.linear_velocities, motion.angular_velocities, loads, time - self._time
        )
        self._time, self._shown = time, (motion, joints)

    def frame(self, *, with_contacts: bool) -> Frame:
        (motion, joints), notes, self._told = self._shown, tuple(self.report)[self._told :], len(self.report)
        return Frame(*motion, self._masses, joints, self.read_contacts() if with_contacts else None, notes)
