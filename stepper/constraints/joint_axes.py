"""The coordinates of a joint: frame 1 measured against frame 0."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.algebra import TINY, cross, dot, einsum, length, logarithm, multiply, relative, rotate, rotation_of
from ...model.transforms import Array
from ..bodies import Motion
from .joint_table import JointTable
from .rows import Coordinates, by_side, point_jacobian, rate_of, turn_jacobian


@dataclass(eq=False)
class Frames:
    """Both frames of k joints, in world space."""

    axes: Array
    """(2, 3, 3, k) by side, axis and component."""
    arms: Array
    """(2, 3, k) from each body's centre of mass to the origin of frame 1, where the joint's force acts."""
    offset: Array
    """(3, k) from frame 0 to frame 1."""
    orientations: Array
    """(4, 2 k) of every frame 0, then of every frame 1."""

    @cached_property
    def rotation(self) -> Array:
        """(4, k) frame 1 in frame 0, with w ≥ 0."""
        k = self.offset.shape[1]
        rotation = relative(self.orientations[:, :k], self.orientations[:, k:])
        return rotation * np.copysign(1, rotation[3])

    @cached_property
    def twist_and_swing(self) -> tuple[Array, Array, Array]:
        """rotation = swing · twist, the twist being about X. Its angle, then the swing's (2, k) y and z, and its w."""
        x, y, z, w = self.rotation
        half_twist = np.arctan2(x, w)
        cosine, sine = np.cos(half_twist), np.sin(half_twist)
        return 2 * half_twist, np.array([y * cosine - z * sine, z * cosine + y * sine]), x * sine + w * cosine

    @property
    def travel(self) -> Array:
        """(3, k) the offset along frame 0's axes."""
        return dot(self.axes[0], self.offset)


def place_frames(joints: JointTable, motion: Motion, precision: type = np.float64) -> Frames:
    """The precision is for directions and differences, and so for the Jacobians."""
    k, bodies = len(joints.tree), joints.bodies.ravel()
    orientation = multiply(motion.orientation.take(bodies, 1), joints.frame.reshape(4, -1))
    matrix = rotation_of(orientation)
    arms = rotate(matrix, joints.anchor.reshape(3, -1))
    origin = motion.position.take(bodies, 1) + arms
    offset = origin[:, k:] - origin[:, :k]
    arms[:, :k] += offset
    if precision is not np.float64:
        matrix, arms, offset = matrix.astype(precision), arms.astype(precision), offset.astype(precision)
    return Frames(
        matrix.reshape(3, 3, 2, k).transpose(2, 1, 0, 3), arms.reshape(3, 2, k).swapaxes(0, 1), offset, orientation
    )


def six_axes(joints: JointTable, frames: Frames, motion: Motion, last_twist: Array, duration: float) -> Coordinates:
    """Travel along frame 0's axes, then twist and the two swings. The twist counts turns from `last_twist`."""
    velocity = by_side(motion.velocity.astype(frames.axes.dtype, copy=False), joints.bodies)
    return joined([travel(frames, velocity, duration), _turn(joints, frames, velocity, last_twist, duration)])


def joined(parts: list[Coordinates]) -> Coordinates:
    return Coordinates(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def travel(frames: Frames, velocity: Array, duration: float) -> Coordinates:
    """x = axis · offset, along each of frame 0's axes. `velocity` is (2, 6, k)."""
    jacobian = point_jacobian(frames.axes[0], frames.arms)
    rate = rate_of(jacobian, velocity)
    if duration:
        # Points move on arcs, so over a substep x changes by h u + ½ h² ẍ even at constant velocities.
        # Without this term every joint would open a little, and closing it again would drain energy.
        spin = velocity[:, 3:]
        circling = cross(spin, frames.arms)
        circling[0] += 2 * (velocity[1, :3] + circling[1] - velocity[0, :3] - circling[0])
        inward = cross(spin, circling)
        rate += 0.5 * duration * dot(frames.axes[0], inward[1] - inward[0])
    return Coordinates(frames.travel, rate, jacobian)


def joint_angles(joints: JointTable, frames: Frames, last_twist: Array) -> Array:
    """(3, k) the twist, counting turns from `last_twist`, and the two swings."""
    twist, swing, swing_w = frames.twist_and_swing
    twist = twist + math.tau * np.rint((last_twist - twist) / math.tau)
    angles = np.concatenate([twist[None], 4 * np.arctan(swing / (1 + swing_w))])
    # An articulation measures two or three rotations as a rotation vector.
    return np.where(joints.is_ball, logarithm(frames.rotation), angles) if joints.is_ball.any() else angles


def _turn(joints: JointTable, frames: Frames, velocity: Array, last_twist: Array, duration: float) -> Coordinates:
    axes = _untwisted_axes(joints, frames)
    if joints.is_ball.any():
        # An articulation pushes about frame 1's axes.
        axes = np.where(joints.is_ball, np.where(joints.locked[3:, None], frames.axes.mean(0), frames.axes[1]), axes)
    first, second = velocity[:, 3:]
    spin = second - first
    if duration:
        spin += 0.5 * duration * cross(second, first)
    return Coordinates(joint_angles(joints, frames, last_twist), dot(axes, spin), turn_jacobian(axes))


def _untwisted_axes(joints: JointTable, frames: Frames) -> Array:
    """Those of frame 1, with its twist undone."""
    twist, swing, swing_w = frames.twist_and_swing
    twist = twist.astype(frames.axes.dtype, copy=False)
    cosine, sine = np.cos(twist), np.sin(twist)
    along, second, third = frames.axes[1]
    axes = np.array([along, cosine * second - sine * third, sine * second + cosine * third])
    locked = joints.locked[3:]
    if (locked.sum(0) == 1).any():
        # A limit pushes about these axes, as in PhysX. A lock must hold its angle exactly, so it takes the gradient.
        tilt = swing / np.maximum(swing_w, 0.05)
        axes[0] += locked[0] * (tilt[0] * axes[2] - tilt[1] * axes[1])
        square = dot(swing, swing) / (1 + swing_w) ** 2
        axes[1:] *= np.where(locked[1:], (1 + square) ** 2 / np.maximum(1 - square, 0.05), 1)[:, None]
    return axes


def distance(axes: Coordinates, duration: float) -> Coordinates:
    """x = |travel|. Moving across the line at speed v adds v² / x to ẍ."""
    size = length(axes.position[:3])
    direction = axes.position[:3] / (size + TINY)
    row = _along(direction, axes, slice(3), size)
    across = dot(axes.rate[:3], axes.rate[:3]) - row.rate**2
    row.rate += duration * across / (size + np.sqrt(size**2 + duration**2 * np.abs(across)) + TINY)
    return row


def cone(axes: Coordinates, half_angles: Array) -> Coordinates:
    position, outward = beyond_cone(axes.position[4:], half_angles)
    return _along(outward, axes, slice(4, 6), position)


def beyond_cone(swing: Array, half_angles: Array) -> tuple[Array, Array]:
    """How far the swing lies outside the ellipse ρ = |swing / half angles| = 1, x = (ρ − 1) / |∇ρ|, and which way."""
    scaled = (swing + 1e-9) / half_angles
    gradient = scaled / half_angles
    size, steepness = length(scaled), length(gradient) + TINY
    return (size - 1) * size / steepness, gradient / steepness


def _along(direction: Array, axes: Coordinates, which: slice, position: Array) -> Coordinates:
    direction = direction.astype(axes.jacobian.dtype, copy=False)
    jacobian = einsum("rk,rsik->sik", direction, axes.jacobian[which])
    return Coordinates(position[None], dot(direction, axes.rate[which])[None], jacobian[None])
