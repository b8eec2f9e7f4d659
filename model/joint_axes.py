"""The axes on which a joint moves, and where they stand in the authored pose."""

import math

from .asset import Asset, Joint
from .d6 import D6_BLOCK, as_d6
from .kinematics import joint_coordinates, joint_trees
from .settings.joint import BLOCKS_IN_USE, D6_AXES, AngularAxis, ConeLimit, JointSettings, LinearAxis

# In metres or radians. Frames nearer than this differ only by the single precision of files and of Blender.
AT_ZERO = 2e-5
FAR_LIMIT = 1000 * math.tau
"""A hinge in an articulation counts its turns, so this limit leaves it as good as free."""

Axis = LinearAxis | AngularAxis


def moving_axes(settings: JointSettings) -> dict[str, Axis]:
    """The axes of a hinge, slider or D6 joint that are not locked, by the name of their block."""
    blocks = {name: getattr(settings, name) for name in BLOCKS_IN_USE[settings.kind]}
    return {name: block for name, block in blocks.items() if isinstance(block, Axis) and block.motion != "LOCKED"}


def friction_blocks(settings: JointSettings) -> dict[str, Axis | ConeLimit]:
    """The blocks whose friction and top speed count."""
    return {"cone": settings.cone} if settings.kind == "SPHERICAL" else {**moving_axes(settings)}


def armature_of(settings: JointSettings, axis: Axis) -> float:
    """What an articulation adds to the inertia about one of a joint's axes."""
    return settings.armature * (not settings.older_armature) if axis.armature is None else axis.armature


def articulation_joints(asset: Asset) -> list[Joint]:
    """The joints that an articulation moves. That leaves out the one that holds a fixed base, which is a weld."""
    return [joint for tree in joint_trees(asset) for joint in tree.joints[tree.fixed_base :]]


def posed_positions(joint: Joint) -> dict[str, float]:
    """Where the frames put each moving axis, a ball's being those of a D6 joint. Empty if all are at zero."""
    d6 = as_d6(joint)
    coordinates = joint_coordinates(d6.frame0, d6.frame1).tolist()
    names = moving_axes(d6.settings if joint.settings.kind == "SPHERICAL" else joint.settings)
    positions = {name: coordinates[D6_AXES.index(D6_BLOCK.get(name, name))] for name in names}
    if joint.settings.kind == "REVOLUTE" and positions:
        positions["angular"] = within_limits(positions["angular"], joint.settings.angular)
    return positions if any(abs(each) > AT_ZERO for each in positions.values()) else {}


def within_limits(angle: float, axis: Axis) -> float:
    """A pose does not say how many whole turns a hinge has made, but its limits may."""
    if axis.motion != "LIMITED":
        return angle
    turns = (angle, angle - math.tau, angle + math.tau)
    return min(turns, key=lambda each: max(axis.lower - each, each - axis.upper, 0))


def nearest_turn(angle: float, near: float) -> float:
    """The same direction, within half a turn of `near`."""
    return angle + math.tau * round((near - angle) / math.tau)
