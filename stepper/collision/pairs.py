"""What goes into a narrowphase test, and what comes out."""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import dot
from ...model.transforms import Array
from .batches import Batch
from .shapes import Poses, Shapes


@dataclass(eq=False)
class Pairs(Batch):
    shapes: Shapes
    poses: Poses
    a: Array
    b: Array
    travel: Array
    """(3, m) of b relative to a over the step."""
    margin: Array
    """The contact offsets, and how far turning may carry the two surfaces."""
    size: Array
    """The smaller of the two shapes' sizes."""
    shift: Array | None = None
    """(3, m) added to b's position, to look at the pair later in the step."""
    triangle: Array | None = None
    """Which triangle of a is meant, where a is a mesh."""

    def __len__(self) -> int:
        return len(self.a)

    def pose_a(self) -> tuple[Array, Array]:
        return self.poses.position.take(self.a, -1), self.poses.rotation.take(self.a, -1)

    def pose_b(self) -> tuple[Array, Array]:
        return self.position_b(), self.poses.rotation.take(self.b, -1)

    def position_b(self) -> Array:
        position = self.poses.position.take(self.b, -1)
        return position if self.shift is None else position + self.shift

    def swapped(self) -> "Pairs":
        return Pairs(self.shapes, self.poses, self.b, self.a, -self.travel, self.margin, self.size)

    def reach(self, normal: Array) -> Array:
        """The widest gap along `normal` that may close within the step."""
        return self.margin - np.minimum(dot(normal, self.travel), 0)


@dataclass(eq=False)
class ContactPoints:
    """A normal for each of m pairs, and any number of points. The points of one pair lie together."""

    normal: Array
    """(3, m) from a to b."""
    gap: Array
    """(m,) no more than the distance between the shapes; negative in an overlap."""
    owner: Array
    """(k,) each point's pair."""
    point: Array
    """(3, k) on b's surface."""
    separation: Array
    """(k,)"""
    slide: Array | None = None
    """(3, m) how far b moves across the normal before it touches. Its points meet a that much further on."""

    @staticmethod
    def without_points(normal: Array, gap: Array) -> "ContactPoints":
        return ContactPoints(normal, gap, np.zeros(0, int), np.zeros((3, 0)), np.zeros(0))

    def with_points(self, kept: Array) -> "ContactPoints":
        """Only the points with these indices."""
        points = self.owner.take(kept), self.point.take(kept, -1), self.separation.take(kept)
        return ContactPoints(self.normal, self.gap, *points, self.slide)

    def update(self, rows: Array, part: "ContactPoints") -> None:
        """Take over the results for the pairs `rows`, and add their points."""
        self.normal[:, rows], self.gap[rows] = part.normal, part.gap
        if part.slide is not None:
            self.slide = np.zeros_like(self.normal) if self.slide is None else self.slide
            self.slide[:, rows] = part.slide
        self.owner = np.concatenate([self.owner, rows.take(part.owner)])
        self.point = np.concatenate([self.point, part.point], -1)
        self.separation = np.concatenate([self.separation, part.separation])


def chosen(valid: Array) -> tuple[Array, Array]:
    """For a (c, m) mask of candidates: each valid one's pair, rising, and its index in the flattened mask."""
    owner, candidate = np.divmod(valid.T.ravel().nonzero()[0], len(valid))
    return owner, candidate * valid.shape[1] + owner
