"""What a drive pushes along, and how far it is from its target.

Sliding drives, and all drives of an articulation, act on the joint's own coordinates. The turning drives of an ordinary
joint act about the axes of frame 0, on the rotation δ = q target⁻¹ that is left to make, as they do in PhysX:

    twist:  2 δ.x        swing:  the tilt of δ's X axis        slerp:  δ.xyz, along its own gradient

So they take the short way round, and weaken far from the target.
"""

import numpy as np

from ...model.algebra import conjugate, cross, einsum, exponential, multiply
from ...model.transforms import Array
from .joint_axes import Frames
from .joint_table import JointTable
from .rows import Coordinates, rate_of, turn_jacobian


def target_orientation(angles: Array) -> Array:
    """Rz Ry Rx, as `model.d6.target_rotation`, for (3, k) angles."""
    turns = np.eye(3)[:, :, None] * angles
    x, y, z = exponential(turns.reshape(3, -1)).reshape(4, 3, -1).swapaxes(0, 1)
    return multiply(z, multiply(y, x))


def drive_errors(
    joints: JointTable, frames: Frames, axes: Coordinates, velocity: Array, targets: Array, orientation: Array
) -> tuple[Coordinates, Array]:
    """Coordinates that are zero at the (2, 6, k) position and velocity `targets`, and the rates to aim for."""
    errors = Coordinates(axes.position - targets[0], axes.rate.copy(), axes.jacobian.copy())
    speeds = targets[1]
    ordinary = joints.tree < 0
    if not ordinary.any():
        return errors, speeds

    left = multiply(frames.rotation, conjugate(orientation))
    left *= np.copysign(1, left[3])
    x, y, z, w = left
    # A lone swing axis has been renamed X, and keeps the law of a swing.
    angles = 2 * np.array([np.where(joints.first_axis, x * w, x), w * y - x * z, w * z + x * y])
    directions = frames.axes[0]
    if joints.slerp.any():
        # d(δ.xyz)/dt = ½ (w ω + ω × δ.xyz).
        identity = np.eye(3)[:, :, None]
        gradient = 0.5 * (w * identity + cross(left[:3], identity))
        springy = joints.slerp & (joints.drives.stiffness[3] > 0)
        gradient = np.where(springy, gradient, identity)
        angles = np.where(joints.slerp, left[:3], angles)
        directions = einsum("rjk,jik->rik", gradient, directions)
        speeds = np.concatenate([speeds[:3], einsum("rjk,jk->rk", gradient, speeds[3:])])

    jacobian = turn_jacobian(directions)
    np.copyto(errors.position[3:], angles, where=ordinary)
    np.copyto(errors.jacobian[3:], jacobian, where=ordinary)
    np.copyto(errors.rate[3:], rate_of(jacobian, velocity), where=ordinary)
    return errors, speeds
