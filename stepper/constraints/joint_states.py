"""What the joints are doing, for display and for scripts."""

import numpy as np

from ...model.algebra import length
from ...model.kinematics import JointStates
from ..bodies import Motion
from .joint_axes import place_frames, six_axes
from .joint_table import JointTable
from .joints import JointMemory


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
