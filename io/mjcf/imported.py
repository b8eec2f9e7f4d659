"""The values of a part that tell whether it has been edited since its import. If not, it is written as it came."""

from ...model.settings import TendonSettings
from ...model.settings.joint import DistanceLimit

DISTANCE_SLACK = 0.025
"""PhysX lets a distance joint pass its bounds by this much, unless they are equal. MuJoCo's tendons do not."""


def distance_values(limit: DistanceLimit) -> list[float]:
    bounds = [-1.0 if each is None else each for each in (limit.minimum, limit.maximum)]
    return [*bounds, float(limit.spring), limit.spring_stiffness, limit.spring_damping]


def tendon_values(shares: list[TendonSettings]) -> list[float]:
    """The root first."""
    root = shares[0]
    bounds = [-1e30 if root.lower is None else root.lower, 1e30 if root.upper is None else root.upper]
    spring = [float(root.active), root.stiffness, root.damping, root.rest_length, root.offset, root.limit_stiffness]
    return [*spring, *bounds, *(each.gearing for each in shares)]
