"""Which links of a rig touch each other, in random poses within its joints' ranges."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..asset import Body
from ..geometry.cooking import cook
from ..geometry.distance_field import DistanceField
from ..geometry.pieces import Piece
from ..report import AssetError, Report
from ..robot import Robot
from ..transforms import Array
from .overlaps import pieces_overlap
from .survey import Survey, local_bounds_of, placed_bounds

DEPTH = 1e-4
"""m. Faces that only lie against each other, to within rounding, push on nothing."""
POSES_AT_ONCE = 20


class LinkPair(NamedTuple):
    first: str
    second: str
    share: float
    """Of the poses in which they touch."""
    at_start: bool
    positions: dict[str, float]
    """Of the joints, in the first such pose."""


@dataclass
class SelfCollisions:
    rig: str
    """The name of its first body."""
    pairs: list[LinkPair]
    """The most frequent first."""
    poses: int
    are_off: bool
    """An articulation of the rig has its self collisions switched off, so these pairs pass through each other."""

    @property
    def always(self) -> list[LinkPair]:
        return [pair for pair in self.pairs if pair.share == 1]


def find_self_collisions(
    robot: Robot, poses: int, report: Report
) -> Generator[tuple[str, float], None, SelfCollisions]:
    """The first pose is the start. Pairs that a joint, a group or a filter keeps apart are left out."""
    survey, links = Survey(robot.asset), set(robot.bodies)
    colliders = [each for each in survey.pieces if survey.owners[each.node] in links]
    if len({survey.owners[each.node] for each in colliders}) < 2:
        raise AssetError(f"{robot.bodies[0].node.name}: fewer than two links of its rig have colliders that can touch")
    # A distance field is stood in for by the surface that it was baked from.
    pieces = [
        (collider, survey.pieces[collider] if isinstance(piece.geometry, DistanceField) else piece)
        for collider in colliders
        for piece in cook(collider, True, report)
    ]
    bodies = [survey.owners[collider.node] for collider, _ in pieces]
    allowed = {pair for pair in combinations(colliders, 2) if not survey.is_filtered(*pair)}
    pairs = [
        each for each in combinations(range(len(pieces)), 2) if (pieces[each[0]][0], pieces[each[1]][0]) in allowed
    ]
    touches: dict[frozenset[Body | None], set[int]] = defaultdict(set)
    tried: list[Array] = []
    random, (low, high) = np.random.default_rng(0), robot.ranges.T
    for first in range(0, poses if pairs else 0, POSES_AT_ONCE):
        placed: list[Piece] = []
        for number in range(first, min(first + POSES_AT_ONCE, poses)):
            drawn = random.uniform(low, high)
            tried.append(robot.moved(robot.start, {index: drawn[index] for index in robot.leaders if number}))
            motions = robot.motions(tried[-1])
            placed += [
                replace(own, pose=motions[body] @ own.pose) for body, (_, own) in zip(bodies, pieces, strict=True)
            ]
        for pair in _touching(placed, len(pieces), np.array(pairs)).tolist():
            touches[frozenset(bodies[each % len(pieces)] for each in pair)].add(first + pair[0] // len(pieces))
        yield "Trying poses", first / poses
    found = []
    for pair, numbers in touches.items():
        one, other = sorted(body.node.name for body in pair if body)
        positions = dict(zip((dof.name for dof in robot.dofs), tried[min(numbers)].tolist(), strict=True))
        found.append(LinkPair(one, other, len(numbers) / poses, 0 in numbers, positions))
    roots = [tree.articulation for tree in survey.trees if links.intersection(tree.links)]
    found.sort(key=lambda pair: (-pair.share, pair.first, pair.second))
    return SelfCollisions(
        robot.bodies[0].node.name, found, poses, any(not root.settings.self_collisions for root in roots)
    )


def _touching(placed: list[Piece], count: int, pairs: Array) -> Array:
    """`placed` has the same `count` pieces in one pose after another, and `pairs` are of the first of those."""
    boxes = placed_bounds(placed, np.tile(local_bounds_of(placed[:count]), (len(placed) // count, 1, 1)))
    pairs = (pairs + np.arange(0, len(placed), count)[:, None, None]).reshape(-1, 2)
    pairs = pairs[(boxes[pairs, 0].max(1) < boxes[pairs, 1].min(1)).all(1)]
    return pairs[pieces_overlap(placed, boxes, pairs, np.full(len(pairs), DEPTH))]
