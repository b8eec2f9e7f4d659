"""Transforms as 4x4 matrices on column vectors. A pose is a rigid one; quaternions are x, y, z, w."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Numbers = Sequence[float] | Array

SHEAR_TOLERANCE = 1e-5
"""The most `shear` that is only the rounding of single precision."""
_IDENTITY = np.eye(4)
_CYCLES = [np.roll(np.eye(3), steps, axis=0) for steps in range(3)]
Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def compose(position: Numbers = (0, 0, 0), rotation: Array | None = None, scale: Numbers = (1, 1, 1)) -> Array:
    """translate × rotate × scale, from a 3x3 rotation."""
    matrix = _IDENTITY.copy()
    matrix[:3, :3] = (_IDENTITY[:3, :3] if rotation is None else rotation) * np.asarray(scale, float)
    matrix[:3, 3] = position
    return matrix


def decompose(matrix: Array) -> tuple[Array, Array]:
    """The nearest pose, and the scale along its axes. As in Blender and USD, a mirror negates all three scales."""
    # Spelled out, since this is called several times for each object, and NumPy's overhead would be most of it.
    (a, b, c, u), (d, e, f, v), (g, h, i, w) = matrix[:3].tolist()
    sign = -1.0 if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0 else 1.0
    x, y, z = sign * math.hypot(a, d, g), sign * math.hypot(b, e, h), sign * math.hypot(c, f, i)
    scale = np.array((x, y, z))
    if x * y * z != 0:
        a, b, c, d, e, f, g, h, i = a / x, b / y, c / z, d / x, e / y, f / z, g / x, h / y, i / z
        if abs(a * b + d * e + g * h) + abs(a * c + d * f + g * i) + abs(b * c + e * f + h * i) < 1e-6:
            return np.array((a, b, c, u, d, e, f, v, g, h, i, w, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4), scale
    pose = compose((u, v, w))
    if math.isfinite(x * x + y * y + z * z):
        # Sheared or flattened: the polar decomposition gives the nearest rotation.
        left, _, right = np.linalg.svd(matrix[:3, :3] / np.where(scale == 0, 1, scale))
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        pose[:3, :3] = left @ right
    return pose, scale


def shear(matrix: Array) -> float:
    """The largest cosine between two of the matrix's axes: 0 without shear."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = (matrix[:3, :3].T @ matrix[:3, :3]).tolist()
    x, y, z = (max(math.sqrt(each), 1e-30) for each in (xx, yy, zz))
    return max(abs(xy) / (x * y), abs(xz) / (x * z), abs(yz) / (y * z))


def invert_pose(pose: Array) -> Array:
    inverse = _IDENTITY.copy()
    inverse[:3, :3] = pose[:3, :3].T
    inverse[:3, 3] = -pose[:3, 3] @ pose[:3, :3]
    return inverse


def invert(matrix: Array) -> Array:
    """The inverse of any transform; an axis of zero scale is left unscaled."""
    try:
        return np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        pose, scale = decompose(matrix)
        return compose(scale=1 / np.where(scale == 0, 1, scale)) @ invert_pose(pose)


def transform_points(matrix: Array, points: Numbers) -> Array:
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def rotation_from_quaternion(quaternion: Numbers) -> Array:
    """A 3x3 rotation; the quaternion need not be normalised, and a zero one gives the identity."""
    x, y, z, w = map(float, quaternion)
    s = 2 / (x * x + y * y + z * z + w * w or 1)
    return np.array([
        [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
        [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
        [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
    ])  # fmt: skip


def quaternion_from_rotation(rotation: Array) -> Array:
    """The unit quaternion, with w >= 0, of a 3x3 rotation or a pose."""
    (a, b, c), (d, e, f), (g, h, i) = rotation[:3, :3].tolist()
    # Row k is 4 q_k q; the one with the largest q_k is the best conditioned.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    row = rows[max(range(4), key=lambda k: rows[k][k])]
    return np.array(row) / math.copysign(math.hypot(*row), row[3])


def rotation_about(axis: Numbers, angle: float) -> Array:
    """A 3x3 rotation; a zero axis gives the identity."""
    length = math.hypot(*axis)
    if length == 0:
        return np.eye(3)
    sine = math.sin(angle / 2) / length
    return rotation_from_quaternion([*(each * sine for each in axis), math.cos(angle / 2)])


def rotation_from_euler(angles: Numbers) -> Array:
    """Blender's XYZ Euler: Rz Ry Rx."""
    (cx, cy, cz), (sx, sy, sz) = map(math.cos, angles), map(math.sin, angles)
    return np.array([
        [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
        [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
        [-sy, sx * cy, cx * cy],
    ])  # fmt: skip


def euler_from_rotation(rotation: Array) -> tuple[float, float, float]:
    cosine = math.hypot(rotation[0, 0], rotation[1, 0])
    pitch = math.atan2(-rotation[2, 0], cosine)
    if cosine < 1e-6:
        return math.atan2(-rotation[1, 2], rotation[1, 1]), pitch, 0.0
    return math.atan2(rotation[2, 1], rotation[2, 2]), pitch, math.atan2(rotation[1, 0], rotation[0, 0])


def cycle_axes(source: str, target: str) -> Array:
    """The 3x3 rotation that takes the `source` axis to the `target` axis and keeps the order X, Y, Z, X."""
    return _CYCLES["XYZ".index(target) - "XYZ".index(source)].copy()


def as_vector(values: Numbers) -> tuple[float, float, float]:
    x, y, z = map(float, values)
    return x, y, z
