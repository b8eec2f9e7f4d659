"""Spatial vectors and their transforms, as in Featherstone's Rigid Body Dynamics Algorithms.

Items are on the first axis here, which is what matrix products want. A twist is (n, 6): the velocity of the point at
the frame's origin, then the spin. A pose (R, c) is the matrix that takes a twist into that frame:

    X = [[Rᵀ, −Rᵀ [c]×], [0, Rᵀ]],   and a pose P followed by Q within it has X(Q) X(P).
"""

import numpy as np

from ...model.algebra import LAST, NEXT, rotation_of
from ...model.transforms import Array

SWAP = np.array([3, 4, 5, 0, 1, 2])
"""Exchanges the linear and the angular half."""

_SKEW = np.zeros((3, 3, 3))
_SKEW[range(3), LAST, NEXT], _SKEW[range(3), NEXT, LAST] = 1, -1

CROSS = np.zeros((6, 6, 6))
"""CROSS[i] is the matrix of the cross product with the i-th unit twist."""
CROSS[:3, :3, 3:] = CROSS[3:, :3, :3] = CROSS[3:, 3:, 3:] = _SKEW

_CROSS_TABLE = CROSS.swapaxes(1, 2).reshape(36, 6)
_SHIFT = -CROSS[:3].reshape(3, 36)
_IDENTITY = np.eye(6).ravel()
_TURN = np.einsum("ab,ik,jl->ijalbk", np.eye(2), np.eye(3), np.eye(3)).reshape(9, 36)
_INVERSE = (SWAP[:, None] + 6 * SWAP).ravel()
_UNSKEW = -0.5 * _SKEW.reshape(3, 9).T

_PRODUCTS = np.zeros((6, 6, 12))
_PRODUCTS[3:, :3, :3] = _SKEW.swapaxes(1, 2)
_PRODUCTS[3 + NEXT, 3 + LAST, [9, 10, 11]] = 1
_PRODUCTS = _PRODUCTS.reshape(36, 12)


def transform(position: Array, orientation: Array) -> Array:
    """(n, 6, 6) from (n, 3) positions and (4, n) quaternions."""
    turn = rotation_of(orientation).reshape(9, -1).T.dot(_TURN)
    return turn.reshape(-1, 6, 6) @ (position.dot(_SHIFT) + _IDENTITY).reshape(-1, 6, 6)


def inverse(transforms: Array) -> Array:
    return transforms.reshape(-1, 36).take(_INVERSE, 1).reshape(-1, 6, 6)


def rotation_in(transforms: Array) -> Array:
    """(n, 3, 3) R."""
    return transforms[:, :3, :3].swapaxes(1, 2)


def position_in(transforms: Array) -> Array:
    """(n, 3) c."""
    return (rotation_in(transforms) @ transforms[:, :3, 3:]).reshape(-1, 9).dot(_UNSKEW)


def apply(transforms: Array, twists: Array) -> Array:
    return (transforms @ twists[:, :, None])[:, :, 0]


def cross_twists(a: Array, b: Array) -> Array:
    """The rate at which b changes if it is fixed in a frame that moves with a."""
    return (a[:, :, None] * b[:, None]).reshape(-1, 36).dot(_CROSS_TABLE)


def velocity_products(twists: Array) -> tuple[Array, Array]:
    """(ω × v, 0), and (0, ω₂ ω₃, ω₃ ω₁, ω₁ ω₂): the terms of Newton's and Euler's equations in a body's own frame."""
    products = (twists[:, :, None] * twists[:, None]).reshape(-1, 36).dot(_PRODUCTS)
    return products[:, :6], products[:, 6:]
