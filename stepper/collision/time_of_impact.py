"""Speculative contacts with the normal at the time of impact, rather than at the start of the step.

The plane between the nearest features would stop a shape that is only flying past a corner. So a pair that would
cross that plane is moved along its path to just beyond it and looked at again (conservative advancement), until it
touches or passes. The plane found there still separates the shapes where they are now.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...model.algebra import dot
from ...model.transforms import Array
from .batches import clamp
from .pairs import ContactPoints, Pairs

MAX_ADVANCES = 6
OVERSHOOT = (0.02, 0.25)
"""How far past the first touch to look, at least and at most, as a share of the size.

A box then finds the top of a tile that is flush with the one under it, rather than its side.
"""


def at_time_of_impact(collide: Callable[[Pairs], ContactPoints], pairs: Pairs) -> ContactPoints:
    contacts = collide(pairs)
    present_gap = contacts.gap.copy()
    for rows, shift, found in _conservative_advancement(collide, pairs, contacts):
        _move_back(found, shift)
        outdated = np.zeros(len(pairs), bool)
        outdated[rows] = True
        contacts = contacts.with_points((~outdated.take(contacts.owner)).nonzero()[0])
        contacts.update(rows, found)
    contacts.gap = present_gap
    return contacts


def at_time_of_impact_in_stages(
    find_axes: Callable[[Pairs], ContactPoints],
    find_points: Callable[[Pairs, ContactPoints], ContactPoints],
    pairs: Pairs,
) -> ContactPoints:
    """The same for a test that finds normals and gaps first. Its points are then found once, after the last look."""
    axes = find_axes(pairs)
    present_gap, shifts = axes.gap.copy(), None
    for rows, shift, found in _conservative_advancement(find_axes, pairs, axes):
        shifts = np.zeros_like(pairs.travel) if shifts is None else shifts
        axes.normal[:, rows], axes.gap[rows], shifts[:, rows] = found.normal, found.gap, shift
    contacts = find_points(pairs if shifts is None else replace(pairs, shift=shifts), axes)
    if shifts is not None:
        _move_back(contacts, shifts)
    contacts.gap = present_gap
    return contacts


def _conservative_advancement(
    look: Callable[[Pairs], ContactPoints], pairs: Pairs, found: ContactPoints
) -> Iterator[tuple[Array, Array, ContactPoints]]:
    """For each advance: the rows of the pairs that need it, how far their b's are moved, and what is found there."""
    shapes = pairs.shapes
    # What gravity alone adds to a resting body's travel is no impact.
    least = 1.5 * shapes.fall
    approach = -dot(found.normal, pairs.travel)
    if not (approach > least).any():
        return
    rest = shapes.rest_offset.take(pairs.a) + shapes.rest_offset.take(pairs.b)
    overshoot = clamp(OVERSHOOT[0] * pairs.size, least, OVERSHOOT[1] * pairs.size)
    rows, time = np.arange(len(pairs)), np.zeros(len(pairs))
    for advance in range(MAX_ADVANCES):
        gap, beyond = found.gap - rest.take(rows), overshoot.take(rows)
        apart = gap > (beyond if advance else -0.05 * beyond)
        again = (apart & (approach > least) & (approach * (1 - time) > gap)).nonzero()[0]
        if not len(again):
            return
        rows = rows.take(again)
        time = np.minimum(time.take(again) + (gap + beyond).take(again) / approach.take(again), 1)
        later = pairs.take(rows)
        shift = later.shift = later.travel * time
        found = look(later)
        approach = -dot(found.normal, later.travel)
        yield rows, shift, found


def _move_back(contacts: ContactPoints, shift: Array) -> None:
    contacts.point -= shift.take(contacts.owner, -1)
    rise = dot(contacts.normal, shift)
    contacts.separation -= rise.take(contacts.owner)
    contacts.slide = shift - contacts.normal * rise
