"""Which mimics and tendons PhysX obeys."""

import math
from collections.abc import Iterator

from .asset import Body, Joint, Node
from .joint_axes import moving_axes
from .kinematics import JointTree
from .settings.joint import COUPLED_KINDS, TendonSettings

TENDON_KINDS = ("REVOLUTE", "PRISMATIC")

TendonPath = list[tuple[Joint, TendonSettings]]
"""The root first."""


def why_not_coupled(joint: Joint, axis: str, tree: JointTree | None) -> str:
    """What keeps a joint from leading or following in a mimic, apart from `is_endless`; empty if nothing does."""
    settings = joint.settings
    if not settings.active:
        return "is not active"
    if settings.kind not in COUPLED_KINDS:
        return "is no revolute, prismatic or D6 joint"
    if settings.kind == "D6" and f"angular_{axis.lower()}" not in moving_axes(settings):
        return f"cannot turn about {axis}"
    return "is the weld at the articulation's base" if tree and tree.fixed_base and joint is tree.joints[0] else ""


def is_endless(joint: Joint) -> bool:
    """A hinge without two finite limits, which PhysX lets neither lead nor follow."""
    hinge = joint.settings.angular
    has_none = hinge.motion == "FREE" or (hinge.motion == "LIMITED" and math.isinf(hinge.upper - hinge.lower))
    return joint.settings.kind == "REVOLUTE" and has_none


def mimics(tree: JointTree, *, endless: bool = False) -> Iterator[tuple[Joint, Joint]]:
    """Each follower, and its leader. `endless` adds those that PhysX drops only because a hinge has no limits."""
    for joint in tree.joints:
        mimic, leader = joint.settings.mimic, joint.leader
        if mimic.enabled and leader and leader is not joint and leader in tree.joints:
            ends = (joint, mimic.axis), (leader, mimic.leader_axis)
            if not any(why_not_coupled(each, axis, tree) or (is_endless(each) and not endless) for each, axis in ends):
                yield joint, leader


def tendon_paths(tree: JointTree, owners: dict[Node | None, Body | None]) -> list[TendonPath]:
    """A tendon runs outward from its root, over hinges and sliders that follow each other with no joint between."""
    paths: list[TendonPath] = []
    arriving: dict[tuple[Body | None, str], TendonPath] = {}
    for joint, link in zip(tree.joints, tree.moving_links, strict=True):
        parent = owners[joint.target1 if owners[joint.target0] is link else joint.target0]
        for tendon in joint.tendons if joint.settings.kind in TENDON_KINDS else ():
            if tendon.is_root:
                paths.append([])
            if (path := paths[-1] if tendon.is_root else arriving.get((parent, tendon.name))) is not None:
                path.append((joint, tendon))
                arriving[link, tendon.name] = path
    return paths
