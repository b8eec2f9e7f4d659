"""Mistakes in articulations."""

import math
from collections.abc import Iterator

from ..analysis.springs import movable_blocks
from ..asset import Articulation, Asset, Joint, Node
from ..d6 import as_d6
from ..kinematics import JointGraph
from ..settings.joint import LINEAR_AXES
from .findings import Finding, about
from .survey import Survey


def check(survey: Survey) -> Iterator[Finding]:
    roots = {root.node: None for root in survey.asset.articulations if root.settings.active}
    if not roots:
        return
    graph = JointGraph(survey.asset)
    for node in roots:
        if outer := next((above for above in node.lineage() if above is not node and above in roots), None):
            yield about(node, "nested-articulation", f"it lies under the root {outer.name}", other=outer.name)
        body = survey.owners[node]
        if body and body.node is node and body.settings.kind != "DYNAMIC":
            yield about(node, "articulation-link", f"the root is on a {body.settings.kind.lower()} body")
        else:
            yield from _misplaced_root(node, graph, survey)
    for tree in survey.trees:
        own = tree.articulation.node
        for node in [part.node for part in (*tree.links, *tree.joints) if part.node in roots]:
            if own not in node.lineage():
                problem = f"its joints are already in the articulation of {own.name}"
                yield about(node, "nested-articulation", problem, other=own.name)
        for joint in tree.loop_joints:
            yield about(joint.node, "articulation-loop", f"it closes a loop in the articulation of {own.name}")
        for joint in tree.kinematic_joints:
            yield about(joint.node, "kinematic-link", f"it joins a kinematic body to the articulation of {own.name}")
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


def better_roots(asset: Asset, root: Node) -> list[tuple[Node, list[Joint]]]:
    """Where to put a root instead so that all its joints move, each place with the joints to solve outside.

    That is on the base of each tree that it asks for, unless the tree is one of several and has a single link, as the
    door of a cabinet does. A tree that is rightly welded to the world keeps that joint as its base.
    """
    graph, owners = JointGraph(asset), asset.owners()
    bases = graph.bases(root)
    if not bases and (joint := next((each for each in asset.joints if each.node is root), None)):
        ends = (owners[joint.target0], owners[joint.target1])
        bases = [(body, None) for body in ends if body and body.settings.kind == "DYNAMIC"][:1]
    places = []
    for base, anchor in bases:
        tree = graph.grow(Articulation(root), base, None)
        if len(bases) == 1 or len(tree.links) > 1:
            stays_fixed = anchor and not _can_move(anchor) and graph.bases(anchor.node)
            places.append((anchor.node if anchor and stays_fixed else base.node, tree.kinematic_joints))
    return places


def _misplaced_root(root: Node, graph: JointGraph, survey: Survey) -> Iterator[Finding]:
    """One finding for a root, however many trees it has, since its fix deals with them all."""
    bases = graph.bases(root)
    anchors = [anchor for _, anchor in bases if anchor]
    other = bases[0][0].node.name if len(bases) == 1 else ""
    if kinematic := [anchor for anchor in anchors if graph.holds_kinematic(anchor)]:
        code, problem = "ignored-root", f"its base is jointed to a kinematic body by {_names(kinematic)}"
    elif movable := [anchor for anchor in anchors if _can_move(anchor)]:
        code, problem = "welded-base", f"the articulation has a base joint that is not fixed: {_names(movable)}"
    elif bases:
        return
    elif joint := next((each for each in survey.asset.joints if each.node is root), None):
        if not joint.settings.active:
            return
        code, problem = "ignored-root", "the root is on a joint that does not hold a dynamic body to the world"
    elif not graph.bodies_below(root):
        code, problem = "ignored-root", "no dynamic body is on it or below it"
    else:
        return
    other_fix = "" if better_roots(survey.asset, root) else "remove_articulation"
    yield about(root, code, problem, other=other, other_fix=other_fix)


def _names(joints: list[Joint]) -> str:
    return ", ".join(joint.node.name for joint in joints)
