"""The stepper's public face. For now bodies only fly freely."""

from dataclasses import dataclass

import numpy as np

from ..model.asset import Asset, Body, Collider, Joint
from ..model.report import Report
from ..model.transforms import Array, Numbers
from .algebra import split_poses, turned
from .state import Snapshot


@dataclass(frozen=True)
class JointStates:
    """Arrays in the order of `Asset.joints`."""

    position: Array
    """(k, 6) along and about the D6 axes; a hinge or slider is on X, and a hinge's angle is unwrapped."""
    velocity: Array
    force: Array
    """(k, 3) in world space, on the second body."""
    torque: Array
    gap: Array
    """(k,) how far the locked linear axes have opened."""
    broken: Array


class Simulation:
    def __init__(self, asset: Asset, report: Report | None = None) -> None:
        self.bodies, self.time, self._asset = asset.bodies, 0.0, asset
        self._x, self._q = split_poses(np.array([body.node.pose for body in self.bodies]).reshape(-1, 4, 4))
        self._v = np.array([body.world_velocities() for body in self.bodies]).reshape(-1, 6).T.copy()
        self._dynamic = np.array([body.settings.kind == "DYNAMIC" for body in self.bodies], bool)

    def advance(self, seconds: float) -> None:
        self._v[:3] += seconds * np.array(self._asset.gravity)[:, None]
        self._v *= self._dynamic
        self._x, self._q = self._x + seconds * self._v[:3], turned(self._q, seconds * self._v[3:])
        self.time += seconds

    def positions(self) -> Array:
        return self._x.T.copy()

    def orientations(self) -> Array:
        return self._q.T.copy()

    def linear_velocities(self) -> Array:
        return self._v[:3].T.copy()

    def angular_velocities(self) -> Array:
        return self._v[3:].T.copy()

    def asleep(self) -> Array:
        return np.zeros(len(self.bodies), bool)

    def masses(self) -> Array:
        return np.ones(len(self.bodies))

    def contact_points(self) -> tuple[Array, Array]:
        return np.zeros((0, 3)), np.zeros((0, 3))

    def joint_states(self) -> JointStates:
        k = len(self._asset.joints)
        return JointStates(*(np.zeros((k, size)) for size in (6, 6, 3, 3)), np.zeros(k), np.zeros(k, bool))

    def move_body(self, body: Body, pose: Array) -> None:
        index = [self.bodies.index(body)]
        self._x[:, index], self._q[:, index] = split_poses(pose[None])

    def move_collider(self, collider: Collider, pose: Array) -> None: ...

    def retune(self, asset: Asset) -> None: ...

    def set_joint_value(self, joint: Joint, path: str, value: float) -> None: ...

    def grab(self, body: Body, local_point: Numbers) -> None: ...

    def drag_to(self, world_point: Numbers) -> None: ...

    def release(self) -> None: ...

    def snapshot(self) -> Snapshot:
        return Snapshot((self.time, self._x.copy(), self._q.copy(), self._v.copy()), 104 * len(self.bodies))

    def restore(self, snapshot: Snapshot) -> None:
        self.time = snapshot.state[0]
        self._x, self._q, self._v = (each.copy() for each in snapshot.state[1:])
