"""Small islands share a linear system, to save calls. That does not change their motion."""

import numpy as np

from ...model.algebra import marked
from ...model.transforms import Array

BIN_BODIES = 16
BIN_FREEDOM = 48


def bin_islands(members: Array, island: Array) -> tuple[Array, list[int]]:
    """The members in order of island, and where to cut them into bins of whole islands."""
    if len(members) <= BIN_BODIES or not np.count_nonzero(island.take(members) - island[members[0]]):
        return members, [0, len(members)]
    members = members.take(np.argsort(island.take(members), kind="stable"))
    cuts = [0]
    ends = [*(np.flatnonzero(np.diff(island.take(members))) + 1).tolist(), len(members)]
    for previous, end in zip([0, *ends], ends, strict=False):
        if end - cuts[-1] > BIN_BODIES and previous > cuts[-1]:
            cuts.append(previous)
    return members, [*cuts, len(members)]


def bin_articulated(chosen: Array, island: Array, freedom: Array) -> list[Array]:
    """The marked bodies as bins of whole islands."""
    members = marked(chosen)
    if freedom.take(members).sum() <= BIN_FREEDOM:
        return [members] if len(members) else []
    sizes, number, room = np.bincount(island.take(members), freedom.take(members), len(island)), 0, 0
    bin_of = np.zeros(len(island), int)
    for label in np.unique(island.take(members)).tolist():
        if sizes[label] > room:
            number, room = number + 1, BIN_FREEDOM
        bin_of[label], room = number, room - sizes[label]
    bins = bin_of.take(island.take(members))
    return [members[bins == each] for each in np.unique(bins)]
