"""From any number of contact points to the four that matter, each in the slot that it had before."""

from itertools import permutations

import numpy as np

from ...model.algebra import TINY, cross, dot, einsum, perpendicular
from ...model.transforms import Array
from .batches import Runs

SLOTS = 4
"""Most points in a manifold."""
SPACING = 0.05
"""As a share of the size: a point that widens the patch by less than this adds nothing."""
GENTLE_SLOPE = 2e-3
"""A point that rises this steeply from the deepest one counts half, as others will touch before it."""

_ORDERS = np.array(list(permutations(range(SLOTS))))
_ORDER_MASKS = np.eye(SLOTS, dtype=np.float32)[_ORDERS].reshape(len(_ORDERS), -1)


def widest_four(patches: Runs, normal: Array, point: Array, separation: Array, size: Array) -> tuple[Array, Array]:
    """For each patch: the deepest point, the farthest from it, and the two that add the most area.

    Returns (4, m) indices of points, and which of them are worth keeping.
    """
    of, spacing = patches.of, SPACING * size
    tangent = perpendicular(normal)
    x, y = dot(tangent.take(of, -1), point), dot(cross(normal, tangent).take(of, -1), point)
    # The slight lean settles ties in favour of a corner.
    first = patches.argmax(1e-5 * (x + 0.37 * y) - separation)
    from_first = first.take(of)
    x, y = x - x.take(from_first), y - y.take(from_first)
    distance = np.sqrt(x * x + y * y)
    run = GENTLE_SLOPE * distance
    weight = run / (run + np.abs(separation - separation.take(from_first)) + TINY)

    def best(extent: Array, least: Array) -> tuple[Array, Array]:
        score = extent * weight * (extent > least.take(of))
        index = patches.argmax(score)
        return index, score.take(index) > 0

    second, has_second = best(distance, spacing)
    least_area = 0.2 * spacing * distance.take(second)
    x2, y2 = x.take(second), y.take(second)
    left_of_12 = x2.take(of) * y - y2.take(of) * x
    third, has_third = best(np.abs(left_of_12), least_area)
    # Twice the areas that a point makes with the triangle's edges add up to twice the triangle's own.
    area = left_of_12.take(third)
    side = np.copysign(1.0, area)
    left_of_12 *= side.take(of)
    left_of_31 = (side * y.take(third)).take(of) * x - (side * x.take(third)).take(of) * y
    left_of_23 = np.abs(area).take(of) - left_of_12 - left_of_31
    fourth, has_fourth = best(-np.minimum(np.minimum(left_of_12, left_of_31), left_of_23), least_area)

    has_third &= has_second
    valid = np.array([np.ones(len(first), bool), has_second, has_third, has_third & has_fourth])
    return np.where(valid, np.array([first, second, third, fourth]), first), valid


def slot_order(new: Array, new_valid: Array, old: Array, old_valid: Array) -> Array:
    """(4, m) for each slot, the new point that takes it: the match with the least sum of squared distances."""
    apart = old.astype(np.float32)[:, :, None] - new.astype(np.float32)[:, None]
    cost = einsum("iabm,iabm->abm", apart, apart)
    cost = (cost - (4 * cost.max((0, 1)) + 1e-9)) * (old_valid[:, None] & new_valid)
    return _ORDERS.take((cost.reshape(SLOTS * SLOTS, -1).T @ _ORDER_MASKS.T).argmin(1), 0).T
