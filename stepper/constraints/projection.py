"""A joint's own projection: where its locked axes have opened past a tolerance, one body is put back within it."""

import numpy as np

from ...model.algebra import TINY, einsum, length, logarithm
from ...model.transforms import Array
from ..bodies import Motion
from .joint_axes import place_frames, six_axes
from .joint_table import JointTable


def snap_joints(joints: JointTable, motion: Motion) -> None:
    """Each pass moves every such body at once, so a correction travels one link down a chain."""
    item = np.arange(len(joints.tree))
    moved, sign = joints.bodies[joints.projected_side, item], 1 - 2 * joints.projected_side
    for _ in range(2 * len(item)):
        frames = place_frames(joints, motion)
        axes = six_axes(joints, frames, motion, np.zeros(len(item)), 0)
        error = (axes.position - joints.limits.lower[:6]) * joints.locked
        error[3:] = np.where(joints.locked[3:].all(0), logarithm(frames.rotation), error[3:])
        slide = einsum("rk,rik->ik", _excess(error[:3], joints.projection[0]), frames.axes[0])
        turn = einsum("rk,rik->ik", _excess(error[3:], joints.projection[1]), axes.jacobian[3:, 1, 3:])
        excess = sign * np.concatenate([slide, turn])
        beyond = np.flatnonzero(length(excess) > 1e-7)
        if not len(beyond):
            return
        own = motion.take(moved[beyond])
        own.displace(excess[:, beyond])
        motion[..., moved[beyond]] = own


def _excess(error: Array, tolerance: Array) -> Array:
    return error * np.maximum(1 - tolerance / (length(error) + TINY), 0)
