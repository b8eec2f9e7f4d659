"""Mistakes in articulations."""

import math
from collections.abc import Collection, Iterator

from ..analysis.springs import movable_blocks
from ..asset import Joint, Node
from ..d6 import as_d6
from ..settings.joint import LINEAR_AXES
from .findings import Finding, about
from .survey import Survey


def check(survey: Survey) -> Iterator[Finding]:
    roots = {root.node: None for root in survey.asset.articulations if root.settings.active}
    for node in roots:
        if outer := next((above for above in node.lineage() if above is not node and above in roots), None):
            yield about(node, "nested-articulation", f"it lies under the root {outer.name}", other=outer.name)
        body = survey.owners[node]
        if body and body.node is node and body.settings.kind != "DYNAMIC":
            yield about(node, "articulation-link", f"the root is on a {body.settings.kind.lower()} body")
    yield from _ignored_roots(survey, roots)
    for tree in survey.trees:
        own = tree.articulation.node
        if tree.fixed_base and _can_move(anchor := tree.joints[0]):
            problem = f"{anchor.node.name} is the base of the articulation, and is not a fixed joint"
            yield about(own, "welded-base", problem, other=tree.links[0].node.name)
        for node in [part.node for part in (*tree.links, *tree.joints) if part.node in roots]:
            if own not in node.lineage():
                problem = f"its joints are already in the articulation of {own.name}"
                yield about(node, "nested-articulation", problem, other=own.name)
        for joint in tree.loop_joints:
            yield about(joint.node, "articulation-loop", f"it closes a loop in the articulation of {own.name}")
        for joint in tree.joints:
            yield from _tree_joint(joint)


def _can_move(joint: Joint) -> bool:
    return bool(movable_blocks(as_d6(joint)))


def _tree_joint(joint: Joint) -> Iterator[Finding]:
    settings = joint.settings
    if settings.kind == "D6" and any(getattr(settings, name).motion != "LOCKED" for name in LINEAR_AXES):
        yield about(joint.node, "articulation-joint", "it is a D6 joint that can slide")
    if min(settings.break_force, settings.break_torque) < math.inf:
        yield about(joint.node, "break-in-articulation", "it is set to break")


def _ignored_roots(survey: Survey, roots: Collection[Node]) -> Iterator[Finding]:
    """A root on a joint needs the world at the joint's other end, or a prim with no physics."""
    solid = {collider.node for collider in survey.asset.colliders}
    for joint in survey.asset.joints:
        ends = sorted((joint.target0, joint.target1), key=survey.is_dynamic)
        if joint.node in roots and survey.is_dynamic(ends[1]) and not survey.is_dynamic(ends[0]):
            holder, base = ends[0], survey.owners[ends[1]]
            if holder and base and (holder in solid or survey.owners[holder]):
                problem = f"the root is on a joint to {holder.name}, which is not the world"
                yield about(joint.node, "ignored-root", problem, other=base.node.name)
