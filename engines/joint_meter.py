"""The states of joints, worked out from the motion of their bodies, for an engine that does not give them."""

import math

import numpy as np

from ..model.algebra import logarithm, quaternion_of
from ..model.asset import Asset, Body, Joint
from ..model.d6 import D6_KINDS, as_d6
from ..model.joint_axes import articulation_joints
from ..model.kinematics import JointStates
from ..model.settings.joint import D6_AXES
from ..model.transforms import Array, invert_pose

BROKEN_GAP, BROKEN_TURN = 0.02, math.radians(10)
"""A breakable joint whose locked axes have opened by this much has broken."""


class JointMeter:
    def __init__(self, asset: Asset, centers: Array) -> None:
        """`centers` are the bodies' centres of mass, each in its node's pose."""
        owners, world = asset.owners(), len(asset.bodies)
        numbers: dict[Body | None, int] = {body: index for index, body in enumerate(asset.bodies)}
        joints = [as_d6(each) if each.settings.kind in D6_KINDS else each for each in asset.joints]
        ends = [[numbers.get(owners[target], world) for target in (each.target0, each.target1)] for each in joints]
        self._ends = np.array(ends, int).reshape(-1, 2)
        into_bodies = np.array([*(invert_pose(body.node.pose) for body in asset.bodies), np.eye(4)])
        self._frames, self._authored_frames = (
            into_bodies[self._ends] @ np.reshape([(each.frame0, each.frame1) for each in listed], (-1, 2, 4, 4))
            for listed in (joints, asset.joints)
        )
        self._centers = np.vstack([centers, np.zeros(3)])[self._ends]
        self._locked = np.reshape([_locked_axes(each) for each in joints], (-1, 6)).astype(bool)
        links = set(articulation_joints(asset))
        self._is_ball = np.array([each in links for each in asset.joints], bool) & ~self._locked[:, 4:].all(1)
        limits = [min(each.settings.break_force, each.settings.break_torque) for each in joints]
        self._is_breakable = np.isfinite(limits)
        self._broken = np.array([each.settings.broken for each in joints], bool)
        self._twist = np.array([each.settings.angular_x.start_position or 0.0 for each in joints])

    def frames(self, poses: Array, *, as_authored: bool = False) -> Array:
        """(k, 2, 4, 4) both frames of each joint: as authored, or else with a hinge's or slider's axis on X."""
        bodies = np.concatenate([poses, np.eye(4)[None]])[self._ends]
        return bodies @ (self._authored_frames if as_authored else self._frames)

    def measure(self, poses: Array, linear: Array, angular: Array, loads: Array, elapsed: float) -> JointStates:
        """`loads` is (k, 6), and `elapsed` the time since the last call, by which whole turns are counted."""
        frames = self.frames(poses)
        axes, origins = frames[:, 0, :3, :3], frames[:, :, :3, 3]
        bodies = np.concatenate([poses, np.eye(4)[None]])[self._ends]
        linear, angular = (np.vstack([each, np.zeros(3)])[self._ends] for each in (linear, angular))
        centers = np.einsum("ksij,ksj->ksi", bodies[..., :3, :3], self._centers) + bodies[..., :3, 3]
        at_second_frame = linear + np.cross(angular, origins[:, 1:] - centers)
        offset, speed, spin = (
            np.einsum("kij,ki->kj", axes, each[:, 1] - each[:, 0]) for each in (origins, at_second_frame, angular)
        )
        rotation = quaternion_of(np.einsum("kij,kil->jlk", axes, frames[:, 1, :3, :3]))
        angles = np.where(self._is_ball, logarithm(rotation), self._twist_and_swings(rotation, spin[:, 0] * elapsed)).T
        gap = np.linalg.norm(offset * self._locked[:, :3], axis=1)
        bend = np.linalg.norm(angles * self._locked[:, 3:], axis=1)
        self._broken = self._broken | (self._is_breakable & ((gap > BROKEN_GAP) | (bend > BROKEN_TURN)))
        position, velocity = np.hstack([offset, angles]), np.hstack([speed, spin])
        return JointStates(position, velocity, loads[:, :3], loads[:, 3:], gap * ~self._broken, self._broken)

    def _twist_and_swings(self, rotation: Array, expected_turn: Array) -> Array:
        """rotation = swing · twist, the twist being about X."""
        x, y, z, w = rotation
        half = np.arctan2(x, w)
        cosine, sine = np.cos(half), np.sin(half)
        self._twist = 2 * half + math.tau * np.rint((self._twist + expected_turn - 2 * half) / math.tau)
        swing = np.array([y * cosine - z * sine, z * cosine + y * sine])
        return np.vstack([self._twist, 4 * np.arctan(swing / (1 + x * sine + w * cosine))])


def _locked_axes(joint: Joint) -> list[bool]:
    settings = joint.settings
    return [
        settings.active and settings.kind == "D6" and getattr(settings, each).motion == "LOCKED" for each in D6_AXES
    ]
