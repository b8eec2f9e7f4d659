"""Rotation matrices as the values of Blender's rotation channels, many at once. Items are first."""

import numpy as np

from ....model.algebra import quaternion_of
from ....model.transforms import Array


def channel_values(rotations: Array, mode: str) -> Array:
    """(n, 3) Euler angles, or (n, 4) values with w or the angle first."""
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        return _euler_angles(rotations, mode)
    quaternions = quaternion_of(rotations.transpose(1, 2, 0))[[3, 0, 1, 2]].T
    quaternions *= np.copysign(1, quaternions[:, :1])
    return quaternions if mode == "QUATERNION" else _axis_angles(quaternions)


def channel_tracks(rotations: Array, mode: str, start: Array) -> Array:
    """The same for (frames, n, 3, 3), each frame's values the nearest to those before, from `start` on."""
    if mode == "AXIS_ANGLE":
        return _axis_angle_tracks(np.array([channel_values(each, mode) for each in rotations]), start)
    tracks = [start]
    for values in (channel_values(each, mode) for each in rotations):
        if mode == "QUATERNION":
            tracks.append(values * np.copysign(1, (values * tracks[-1]).sum(1, keepdims=True)))
        else:
            tracks.append(_nearest_euler(values, tracks[-1], "XYZ".index(mode[1])))
    return np.array(tracks[1:])


def _euler_angles(rotations: Array, order: str) -> Array:
    """R = R_k(c) R_j(b) R_i(a). Taking a from R_k(-c) R keeps the result right in gimbal lock, where c is noise."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    r, angles = rotations.transpose(1, 2, 0), np.empty((3, len(rotations)))
    angles[k] = np.arctan2(sign * r[j, i], r[i, i])
    angles[j] = np.arctan2(-sign * r[k, i], np.hypot(r[i, i], r[j, i]))
    row = np.cos(angles[k]) * r[j] - sign * np.sin(angles[k]) * r[i]
    angles[i] = np.arctan2(-sign * row[k], row[j])
    return angles.T


def _nearest_euler(angles: Array, previous: Array, middle: int) -> Array:
    other = angles + np.pi
    other[:, middle] = np.pi - angles[:, middle]
    both = np.array([angles, other])
    both -= 2 * np.pi * np.round((both - previous) / (2 * np.pi))
    distance = np.abs(both - previous).sum(2, keepdims=True)
    return np.where(distance[0] <= distance[1], both[0], both[1])


def _axis_angles(quaternions: Array) -> Array:
    sine = np.linalg.norm(quaternions[:, 1:], axis=1, keepdims=True)
    axes = np.where(sine > 1e-9, quaternions[:, 1:] / np.maximum(sine, 1e-9), (0, 0, 1))
    return np.hstack([2 * np.arctan2(sine, quaternions[:, :1]), axes])


def _axis_angle_tracks(tracks: Array, previous: Array) -> Array:
    """An axis and its opposite, and angles whole turns apart, are the same rotation."""
    for values in tracks:
        unturned = np.abs(values[:, 0]) < 1e-6
        values[unturned, 1:] = previous[unturned, 1:]
        values *= np.copysign(1, (values[:, 1:] * previous[:, 1:]).sum(1, keepdims=True))
        values[:, 0] -= 2 * np.pi * np.round((values[:, 0] - previous[:, 0]) / (2 * np.pi))
        previous = values
    return tracks
