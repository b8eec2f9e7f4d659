"""What the joints are doing, for display and for scripts."""

from dataclasses import dataclass

import numpy as np

from ..model.transforms import Array
from .algebra import length
from .constraints.joint_axes import place_frames, six_axes
from .constraints.joint_table import JointTable
from .constraints.joints import JointMemory
from .motion import Motion


@dataclass(frozen=True, eq=False)
class JointStates:
    """Arrays in the order of `Asset.joints`."""

    position: Array
    """(k, 6) along and about the D6 axes. A hinge or slider is on X, and a hinge's angle counts whole turns."""
    velocity: Array
    force: Array
    """(k, 3) on the second body, in world space; the mean over the last step."""
    torque: Array
    """(k, 3) likewise, about the origin of frame 1."""
    gap: Array
    """(k,) how far the locked linear axes have opened."""
    broken: Array


def read_joint_states(joints: JointTable, memory: JointMemory, motion: Motion) -> JointStates:
    axes = six_axes(joints, place_frames(joints, motion), motion, memory.twist, 0)
    step = np.arange(6)[:, None]
    own_order = step // 3 * 3 + (step - joints.first_axis) % 3
    return JointStates(
        position=np.take_along_axis(axes.position, own_order, 0).T,
        velocity=np.take_along_axis(axes.rate, own_order, 0).T,
        force=memory.load[:3].T.copy(),
        torque=memory.load[3:].T.copy(),
        gap=length((axes.position - joints.limits.lower[:6])[:3] * joints.locked[:3]) * ~memory.broken,
        broken=memory.broken.copy(),
    )
