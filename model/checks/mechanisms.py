"""Mistakes in what only an articulation obeys: joint friction, armature, top speeds, envelopes, mimics and tendons."""

import math
from collections.abc import Iterator

from ..asset import Body, Joint
from ..couplings import TENDON_KINDS, is_endless, why_not_coupled
from ..joint_axes import friction_blocks
from ..kinematics import JointTree
from .articulating import Planner
from .findings import Finding, about
from .survey import Survey


def check(survey: Survey) -> Iterator[Finding]:
    asset = survey.asset
    tree_of = {joint: tree for tree in survey.trees for joint in tree.joints}
    planner = Planner(asset, survey.trees)
    for joint in asset.joints:
        if not joint.settings.active:
            continue
        if joint in tree_of:
            yield from _older_settings(joint)
        elif names := planner.needs(joint):
            problem = f"it has {' and '.join(names)}, but is in no articulation"
            yield about(joint.node, "needs-articulation", problem, fixable=planner.can_take_in(joint))
        for name, block in friction_blocks(joint.settings).items():
            # A static friction of zero is the way to ask for the same as the dynamic.
            if 0 < block.static_friction < block.dynamic_friction:
                yield about(joint.node, "friction-order", "its dynamic friction is above its static", f"joint.{name}")
        if joint.settings.mimic.enabled:
            yield from _mimic(joint, tree_of)
    for tree in survey.trees:
        yield from _tendons(tree, survey)


def _older_settings(joint: Joint) -> Iterator[Finding]:
    settings = joint.settings
    speed = settings.older_max_linear_velocity if settings.kind == "PRISMATIC" else settings.older_max_angular_velocity
    uses = {
        "armature": settings.older_armature and settings.armature,
        "friction": settings.older_friction,
        "top speed": speed < math.inf,
    }
    if friction_blocks(settings) and (names := [name for name, is_used in uses.items() if is_used]):
        yield about(joint.node, "older-joint-settings", f"it has its {' and '.join(names)} only in PhysxJointAPI")


def _mimic(joint: Joint, tree_of: dict[Joint, JointTree]) -> Iterator[Finding]:
    mimic, leader = joint.settings.mimic, joint.leader
    if leader is None or leader is joint:
        yield about(joint.node, "idle-mimic", "it has no other joint as its leader", "joint.mimic")
        return
    for each, axis in ((joint, mimic.axis), (leader, mimic.leader_axis)):
        if reason := why_not_coupled(each, axis, tree_of.get(each)):
            who = "it" if each is joint else f"its leader {leader.node.name}"
            yield about(joint.node, "idle-mimic", f"{who} {reason}", "joint.mimic")
            return
    if joint in tree_of and tree_of.get(leader, tree_of[joint]) is not tree_of[joint]:
        problem = f"its leader {leader.node.name} is in another articulation"
        yield about(joint.node, "idle-mimic", problem, "joint.mimic", other=leader.node.name)
        return
    for each, role in ((joint, "follows"), (leader, "leads")):
        if is_endless(each):
            yield about(each.node, "mimic-needs-limits", f"it {role} in a mimic, and lacks limits", "joint.angular")


def _tendons(tree: JointTree, survey: Survey) -> Iterator[Finding]:
    """A tendon runs outward from its root, over hinges and sliders that follow each other with no joint between."""
    if not any(joint.tendons for joint in tree.joints):
        return
    rooted = {tendon.name for joint in tree.joints for tendon in joint.tendons if tendon.is_root}
    arriving: dict[Body | None, set[str]] = {}
    for joint, link in zip(tree.joints, tree.moving_links, strict=True):
        parent = next(body for body in survey.ends(joint) if body is not link)
        arriving[link] = set()
        for tendon in joint.tendons:
            name = tendon.name
            if joint.settings.kind not in TENDON_KINDS:
                yield about(joint.node, "tendon-gap", f"it is in the tendon {name}, but is no hinge or slider")
                continue
            # One finding is enough for all the joints that lie beyond this one.
            arriving[link].add(name)
            if tendon.is_root or name in arriving.get(parent, ()):
                continue
            if name in rooted:
                yield about(joint.node, "tendon-gap", f"the tendon {name} does not run over the joint before it")
            else:
                yield about(
                    joint.node, "tendon-without-root", f"the tendon {name} has no root", "joint.tendons", other=name
                )
