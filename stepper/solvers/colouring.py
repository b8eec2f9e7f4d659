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
    taken = np.zeros(count, int)
    bit = np.where(colour < 0, 0, 1 << colour.clip(0))
    taken += np.bincount(pair[0], bit, count).astype(int)
    taken += np.bincount(pair[1], bit * (pair[0] != pair[1]), count).astype(int)

    # Each round, every waiting pair bids for the lowest colour free at both bodies, and a body takes one bid of each.
    waiting = marked(colour < 0)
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
