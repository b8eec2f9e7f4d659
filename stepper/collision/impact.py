"""Speculative contacts with the normal of the impact, rather than that of the start of the step.

The plane between the nearest features would stop a shape that is only flying past a corner. So a pair that would
cross that plane is moved along its path to just beyond it and looked at again (conservative advancement), until it
touches or passes. The plane found there still separates the shapes where they are now.
"""

from collections.abc import Callable

import numpy as np

from ..algebra import dot
from .batches import clamp
from .pairs import Contacts, Pairs

MAX_ADVANCES = 6
OVERSHOOT = (0.02, 0.25)
"""How far past the first touch to look, at least and at most, as a share of the size.

A box then finds the top of a tile that is flush with the one under it, rather than its side.
"""


def at_impact(collide: Callable[[Pairs], Contacts], pairs: Pairs) -> Contacts:
    contacts = collide(pairs)
    shapes = pairs.shapes
    # What gravity alone adds to a resting body's travel is no impact.
    least = 1.5 * shapes.fall
    if not (dot(contacts.normal, pairs.travel) < -least).any():
        return contacts
    present_gap = contacts.gap.copy()
    rest = shapes.rest_offset.take(pairs.a) + shapes.rest_offset.take(pairs.b)
    overshoot = clamp(OVERSHOOT[0] * pairs.size, least, OVERSHOOT[1] * pairs.size)
    rows, time, found = np.arange(len(pairs)), np.zeros(len(pairs)), contacts
    for advance in range(MAX_ADVANCES):
        gap, beyond = found.gap - rest.take(rows), overshoot.take(rows)
        approach = -dot(found.normal, pairs.travel.take(rows, -1))
        apart = gap > (beyond if advance else -0.05 * beyond)
        again = (apart & (approach > least) & (approach * (1 - time) > gap)).nonzero()[0]
        if not len(again):
            break
        rows = rows.take(again)
        time = np.minimum(time.take(again) + (gap + beyond).take(again) / approach.take(again), 1)
        later = pairs.take(rows)
        shift = later.shift = later.travel * time
        found = collide(later)
        found.point -= shift.take(found.owner, -1)
        rise = dot(found.normal, shift)
        found.separation -= rise.take(found.owner)
        found.slide = shift - found.normal * rise
        outdated = np.zeros(len(pairs), bool)
        outdated[rows] = True
        contacts = contacts.with_points((~outdated.take(contacts.owner)).nonzero()[0])
        contacts.update(rows, found)
    contacts.gap = present_gap
    return contacts
