"""What collision detection hands to the solver."""

from dataclasses import dataclass

from ...model.transforms import Array
from .batches import Batch

SLOTS = 4
"""Most points in a manifold."""


@dataclass(eq=False)
class Manifolds(Batch):
    """Patches of up to four contact points that share a normal. Items are last; all is float64, in world space.

    A point keeps its slot from step to step while the contact lasts. An unused slot holds finite numbers.
    The arrays may be shared with the detector, so they must not be written to.
    """

    key: Array
    """(m,) int64, rising. The same patch has the same key in every step."""
    body_a: Array
    """(m,) body indices. Either side may be the static one."""
    body_b: Array
    normal: Array
    """(3, m) unit vectors from a to b."""
    point_a: Array
    """(3, 4, m) points on a's surface."""
    point_b: Array
    """(3, 4, m) points on b's surface."""
    separation: Array
    """(4, m) normal · (point_b − point_a) − rest offsets; negative in an overlap."""
    valid: Array
    """(4, m) which slots are in use: at least one, and not always the first."""
    material_a: Array
    """(m,) indices into `CollisionDetector.materials`."""
    material_b: Array

    def __len__(self) -> int:
        return len(self.key)
