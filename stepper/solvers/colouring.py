"""Sorts pairs of bodies into colours within which no two share a body, so that a colour can be solved at once."""

import numpy as np

from ...model.algebra import marked
from ...model.transforms import Array

SHARED = 8
"""The last colour takes all that is left, such as the many contacts of a tray, and does share bodies."""

_LOWEST_CLEAR_BIT = np.array([(~mask & (mask + 1)).bit_length() - 1 for mask in range(1 << SHARED)])


def recolour(bodies: Array, dynamic: Array, colour: Array) -> Array:
    """Colours for (2, k) pairs. Those that have one (not −1) keep it; a steady order keeps resting bodies still."""
    count = len(dynamic)
    # A body that does not yield can be shared: the pair then names its other body twice.
    pair = np.where(dynamic.take(bodies), bodies, bodies[::-1])
    colour = np.where(colour == SHARED, -1, colour)
    # The ground must not end up in the shared colour, where a loaded tray's contact with it would be too soft.
    is_grounded = pair[0] == pair[1]
    if len(landing := pair[0, is_grounded & (colour < 0)]):
        crowded = np.zeros(count, bool)
        crowded[landing] = np.bincount(pair.ravel(), minlength=count).take(landing) > SHARED
        colour[crowded.take(pair).any(0) & ~is_grounded] = -1
    taken = np.zeros(count, int)
    bit = np.where(colour < 0, 0, 1 << colour.clip(0))
    taken += np.bincount(pair[0], bit, count).astype(int)
    taken += np.bincount(pair[1], bit * ~is_grounded, count).astype(int)

    # Each round, every waiting pair bids for the lowest colour free at both bodies, and the last bid for each wins.
    waiting = np.concatenate([marked((colour < 0) & ~is_grounded), marked((colour < 0) & is_grounded)])
    winner = np.empty(count * (SHARED + 1), int)
    while len(waiting):
        first, second = ends = pair.take(waiting, 1)
        bid = _LOWEST_CLEAR_BIT.take(taken.take(first) | taken.take(second))
        slots = ends * (SHARED + 1) + bid
        winner[slots.T.ravel()] = waiting.repeat(2)
        won = (winner.take(slots) == waiting).all(0) | (bid == SHARED)
        colour[waiting[won]] = bid[won]
        np.bitwise_or.at(taken, ends[:, won].ravel(), np.tile((1 << bid[won]) & ((1 << SHARED) - 1), 2))
        waiting = waiting[~won]
    return colour
