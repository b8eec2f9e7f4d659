"""Our own stepper as an engine."""

from dataclasses import dataclass, replace

import numpy as np

from ..model.algebra import are_same
from ..model.asset import Asset
from ..model.report import Report
from ..model.transforms import Array, transform_points
from ..stepper import Simulation, Snapshot
from .engine import Checkpoint, Contacts, Engine, Frame, FrameInput, Pull, poses_of

DROP_SECONDS = (0.6, 0.3)
"""How long a drop pulls: to get to the target, and then to make up for the sag."""
MOST_SAG = 0.02
"""m. A point that stays farther from its target is held back by a joint or a wall."""
UNTOUCHED = 1e-3
"""A body whose pose differs by less with and without a pull is left where it is by the drop."""


@dataclass(frozen=True, eq=False)
class _Checkpoint:
    snapshot: Snapshot
    pull: Pull | None
    animated: set[int]

    @property
    def nbytes(self) -> int:
        return self.snapshot.nbytes


class NumpyEngine(Engine):
    title = "NumPy"
    can_go_back = can_drag = can_retune = True

    def __init__(self, asset: Asset) -> None:
        self._asset, self._report, self._told = asset, Report(), 0
        self._simulation = Simulation(asset, self._report)
        self._masses = self._simulation.masses()
        self._dynamic = np.array([body.settings.kind == "DYNAMIC" for body in asset.bodies], bool)
        self._pull: Pull | None = None
        self._animated: set[int] = set()
        self._resting: Frame | None = None
        """The last frame, if every dynamic body slept in it and nothing has been changed since."""

    def step(self, time: float, frame_input: FrameInput) -> None:
        simulation, asset = self._simulation, self._asset
        for index, pose in frame_input.bodies.items():
            simulation.move_body(asset.bodies[index], pose)
        for index, pose in frame_input.colliders.items():
            simulation.move_collider(asset.colliders[index], pose)
        for (index, path), value in frame_input.targets.items():
            simulation.set_joint_value(asset.joints[index], path, value)
        simulation.animate({asset.bodies[index]: pose for index, pose in frame_input.animated.items()})
        self._animated, pull = set(frame_input.animated), frame_input.pull
        self._hold(None if pull and pull.body in self._animated else pull)
        simulation.advance(time - simulation.time)

    def _hold(self, pull: Pull | None) -> None:
        held, self._pull = self._pull, pull
        if pull is None:
            self._simulation.release()
            return
        if held is None or (held.body, held.point) != (pull.body, pull.point):
            self._simulation.grab(self._asset.bodies[pull.body], pull.point)
        self._simulation.drag_to(pull.target)

    def frame(self, *, with_contacts: bool) -> Frame:
        simulation = self._simulation
        frame = self._resting if self._resting and self._is_at(self._resting) else self._read_frame()
        self._resting = frame if frame.asleep[self._dynamic].all() else None
        if with_contacts:
            frame = replace(frame, contacts=Contacts(*simulation.contact_points()))
        if len(self._report) > self._told:
            frame, self._told = replace(frame, notes=tuple(self._report)[self._told :]), len(self._report)
        return frame

    def _motion(self) -> tuple[Array, Array, Array, Array, Array]:
        simulation = self._simulation
        velocities = simulation.linear_velocities(), simulation.angular_velocities()
        return simulation.positions(), simulation.orientations(), *velocities, simulation.asleep()

    def _is_at(self, frame: Frame) -> bool:
        return all(map(are_same, self._motion(), vars(frame).values()))

    def _read_frame(self) -> Frame:
        return Frame(*self._motion(), self._masses, self._simulation.joint_states())

    def save(self) -> Checkpoint:
        return _Checkpoint(self._simulation.snapshot(), self._pull, self._animated)

    def restore(self, checkpoint: Checkpoint) -> None:
        assert isinstance(checkpoint, _Checkpoint)
        self._simulation.restore(checkpoint.snapshot)
        self._pull, self._animated, self._resting = checkpoint.pull, checkpoint.animated, None

    def retune(self, asset: Asset) -> None:
        self._simulation.retune(asset)
        self._resting = None

    def drop(self, pull: Pull) -> None:
        """The pull is simulated aside, and only the bodies to which it makes a difference take their poses from it."""
        if pull.body in self._animated:
            return
        simulation, now, target = self._simulation, self.save(), np.array(pull.target)
        try:
            self._hold(None)
            simulation.advance(sum(DROP_SECONDS))
            unpulled = np.hstack([simulation.positions(), simulation.orientations()])
            self.restore(now)
            self._pull = None
            self._hold(pull)
            for seconds in DROP_SECONDS:
                simulation.advance(seconds)
                poses = poses_of(simulation.positions(), simulation.orientations())
                sag = target - transform_points(poses[pull.body], pull.point)
                simulation.drag_to(target + sag * (np.linalg.norm(sag) < MOST_SAG))
            pulled = simulation.positions(), simulation.orientations()
        finally:
            self.restore(now)
        self._hold(None)
        is_moved, poses = np.abs(np.hstack(pulled) - unpulled).max(1) > UNTOUCHED, poses_of(*pulled)
        for index in {pull.body, *np.flatnonzero(is_moved).tolist()}:
            simulation.place_body(self._asset.bodies[index], poses[index])
