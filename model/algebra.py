"""Vectors, quaternions and rotations in batches.

Items are on the last axis: vectors are (..., 3, n), quaternions (4, n) in the order x, y, z, w, and rotations
(3, 3, n). Products that are bilinear are one constant matrix times an outer product, which takes few NumPy calls.
"""

import sys
from collections.abc import Callable

import numpy as np

from .transforms import Array

TINY = 1e-30
"""Added to a length before dividing by it, so that a zero vector stays zero."""

NEXT, LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
"""For each of three axes, the one after it and the one after that."""
_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])

_MULTIARRAY = sys.modules.get("numpy._core.multiarray") or sys.modules.get("numpy.core.multiarray")
einsum: Callable[..., Array] = getattr(_MULTIARRAY, "c_einsum", np.einsum)
"""What `np.einsum` hands its work to, where it can be found. On short arrays the wrapper costs as much as the work."""


def marked(mask: Array) -> Array:
    """The indices at which a row of marks is true: `np.flatnonzero`, at a third of its cost."""
    return mask.nonzero()[0]


def are_same(a: Array, b: Array) -> bool:
    """`np.array_equal` for arrays of one type, likewise."""
    return a.shape == b.shape and a.tobytes() == b.tobytes()


def connected_labels(pairs: Array, count: int) -> Array:
    """For each of `count` items, the lowest index that the (2, k) pairs connect it to."""
    label, (first, second) = np.arange(count), pairs
    while len(first):
        # Hook each root onto a lower one that it touches, then let every item jump to its root.
        label[np.maximum(first, second)] = np.minimum(first, second)
        while not are_same(jumped := label.take(label), label):
            label = jumped
        first, second = label.take(first), label.take(second)
        apart = first != second
        first, second = first[apart], second[apart]
    return label


def dot(a: Array, b: Array) -> Array:
    return einsum("...in,...in->...n", a, b)


def length(vector: Array) -> Array:
    return np.sqrt(dot(vector, vector))


def cross(a: Array, b: Array) -> Array:
    product = a * b.take(NEXT, -2)
    product -= a.take(NEXT, -2) * b
    return product.take(NEXT, -2)


def perpendicular(unit: Array) -> Array:
    """Some unit vector at right angles to each of (3, n) unit vectors."""
    x, y, z = unit
    sign = np.copysign(np.ones_like(z), z)
    scale = -x / (sign + z)
    return np.array([1 + sign * x * scale, sign * y * scale, -sign * x])


def rotate(rotation: Array, vector: Array) -> Array:
    return einsum("ijn,jn->in", rotation, vector)


def unrotate(rotation: Array, vector: Array) -> Array:
    return einsum("jin,jn->in", rotation, vector)


def _hamilton_table() -> Array:
    """T such that (a b)_i = T_ijk a_j b_k."""
    table = np.zeros((4, 4, 4))
    table[3, 3, 3] = 1
    for i, j, k in zip(range(3), NEXT, LAST, strict=True):
        table[i, 3, i] = table[i, i, 3] = table[i, j, k] = 1
        table[i, k, j] = table[3, i, i] = -1
    return table


_HAMILTON = _hamilton_table()
_PRODUCT = _HAMILTON.reshape(4, 16)
_RELATIVE = (_HAMILTON * _CONJUGATE[:, None]).reshape(4, 16)
# Column j of a rotation is q e_j q*.
_ROTATION = einsum("imb,maj,b->ijab", _HAMILTON, _HAMILTON, _CONJUGATE)[:3, :3].reshape(9, 16)


def _outer(a: Array, b: Array) -> Array:
    return (a[:, None] * b).reshape(16, -1)


def multiply(a: Array, b: Array) -> Array:
    """a b: first b, then a."""
    return _PRODUCT.dot(_outer(a, b))


def relative(a: Array, b: Array) -> Array:
    """a⁻¹ b: b as seen from a."""
    return _RELATIVE.dot(_outer(a, b))


def conjugate(quaternion: Array) -> Array:
    return quaternion * _CONJUGATE[:, None]


def rotation_of(quaternion: Array) -> Array:
    return _ROTATION.dot(_outer(quaternion, quaternion)).reshape(3, 3, -1)


def quaternion_of(rotation: Array) -> Array:
    # The matrix below is 4 q qᵀ; its row with the largest diagonal is the best conditioned multiple of q.
    outer = (_ROTATION.T @ rotation.reshape(9, -1)).reshape(4, 4, -1)
    outer = (outer + outer.swapaxes(0, 1)) / 2 + np.eye(4)[:, :, None]
    best = einsum("iin->in", outer).argmax(0)
    quaternion = outer[best, :, np.arange(len(best))].T
    return np.ascontiguousarray(quaternion / length(quaternion))


def exponential(turn: Array) -> Array:
    """The quaternion of a rotation vector."""
    angle = length(turn) + TINY
    half = 0.5 * angle
    return np.concatenate([turn * (np.sin(half) / angle), np.cos(half)[None]])


def logarithm(quaternion: Array) -> Array:
    """The shortest rotation vector of a quaternion."""
    sine, cosine = length(quaternion[:3]) + TINY, quaternion[3]
    return quaternion[:3] * np.copysign(2 * np.arctan2(sine, np.abs(cosine)) / sine, cosine)


def turn_between(start: Array, end: Array) -> Array:
    """The rotation vector, in world space, that takes one orientation to another."""
    return logarithm(multiply(end, conjugate(start)))


def turned(orientation: Array, turn: Array) -> Array:
    """An orientation after a rotation vector in world space."""
    result = multiply(exponential(turn), orientation)
    return result / length(result)


def split_poses(poses: Array) -> tuple[Array, Array]:
    """(n, 4, 4) poses as (3, n) positions and (4, n) quaternions."""
    return np.ascontiguousarray(poses[:, :3, 3].T), quaternion_of(poses[:, :3, :3].transpose(1, 2, 0))
