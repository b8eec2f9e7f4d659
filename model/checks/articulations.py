"""Mistakes in articulations."""

import math
from collections.abc import Iterator

from ..asset import Joint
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
    for tree in survey.trees:
        own = tree.articulation.node
        for node in [part.node for part in (*tree.links, *tree.joints) if part.node in roots]:
            if own not in node.lineage():
                problem = f"its joints are already in the articulation of {own.name}"
                yield about(node, "nested-articulation", problem, other=own.name)
        for joint in tree.loop_joints:
            yield about(joint.node, "articulation-loop", f"it closes a loop in the articulation of {own.name}")
        for joint in tree.joints:
            yield from _tree_joint(joint)
    yield from _distance_joints(survey)


def _tree_joint(joint: Joint) -> Iterator[Finding]:
    settings = joint.settings
    if settings.kind == "D6" and any(getattr(settings, name).motion != "LOCKED" for name in LINEAR_AXES):
        yield about(joint.node, "articulation-joint", "it is a D6 joint that can slide")
    if min(settings.break_force, settings.break_torque) < math.inf:
        yield about(joint.node, "break-in-articulation", "it is set to break")


def _distance_joints(survey: Survey) -> Iterator[Finding]:
    """Between two links of one tree a distance joint is an ordinary one. It cannot be what makes a body a link."""
    links = {link for tree in survey.trees for link in tree.links}
    for joint in survey.asset.joints if links else ():
        settings = joint.settings
        if settings.kind == "DISTANCE" and settings.active and not settings.exclude_from_articulation:
            moving = [body for body in survey.ends(joint) if body and body.settings.kind == "DYNAMIC"]
            if len({body in links for body in moving}) == 2:
                yield about(joint.node, "articulation-joint", "a distance joint ties a body to an articulation")
