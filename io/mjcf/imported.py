"""The values of a part that tell whether it has been edited since its import. If not, it is written as it came."""

from ...model.settings import TendonSettings
from ...model.settings.joint import AngularDrive, DistanceLimit, LinearDrive

GAINS = 4
"""How many of `drive_values` come before the targets."""
DISTANCE_SLACK = 0.025
"""PhysX lets a distance joint pass its bounds by this much, unless they are equal. MuJoCo's tendons do not."""


def drive_values(drive: LinearDrive | AngularDrive) -> list[float]:
    gains = [float(drive.enabled) * (1 if drive.mode == "FORCE" else 2), drive.stiffness, drive.damping]
    return [*gains, min(drive.max_force, 1e30), drive.target_position, drive.target_velocity]


def distance_values(limit: DistanceLimit) -> list[float]:
    bounds = [-1.0 if each is None else each for each in (limit.minimum, limit.maximum)]
    return [*bounds, float(limit.spring), limit.spring_stiffness, limit.spring_damping]


def tendon_values(shares: list[TendonSettings]) -> list[float]:
    """The root first."""
    root = shares[0]
    bounds = [-1e30 if root.lower is None else root.lower, 1e30 if root.upper is None else root.upper]
    spring = [float(root.active), root.stiffness, root.damping, root.rest_length, root.offset, root.limit_stiffness]
    return [*spring, *bounds, *(each.gearing for each in shares)]
