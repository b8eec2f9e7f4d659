"""Which joints need an articulation, and how to give them one without changing what is jointed to what."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ..asset import Articulation, Asset, Body, Joint, Node
from ..d6 import D6_KINDS
from ..joint_axes import Axis, friction_blocks
from ..kinematics import JointTree
from ..settings.joint import LINEAR_AXES


@dataclass
class Plan:
    root: Node | None = None
    """The body or weld that becomes the root. None if there is a root already, or if the mount's weld gets it."""
    mounted: list[Joint] = field(default_factory=list)
    """Joints to one thing that is not dynamic. PhysX would weld them or leave them out, so they move to a new link."""
    holder: Node | None = None
    """That thing, or None for the world."""
    included: list[Joint] = field(default_factory=list)
    """Joints that are excluded from articulations, and need not be."""
    old_roots: list[Articulation] = field(default_factory=list)
    """Roots that the new one replaces."""


class Planner:
    def __init__(self, asset: Asset, trees: list[JointTree]) -> None:
        self._asset, self._owners = asset, asset.owners()
        self._tree_of = {link: tree for tree in trees for link in tree.links}
        self._in_trees = {joint for tree in trees for joint in tree.joints}
        self._leaders = {joint.leader for joint in asset.joints if joint.settings.mimic.enabled}

    def needs(self, joint: Joint) -> list[str]:
        """What the joint has that only an articulation obeys, in words."""
        settings, blocks = joint.settings, list(friction_blocks(joint.settings).values())
        axes = [block for block in blocks if isinstance(block, Axis)]
        drives = [axis.drive for axis in axes if axis.drive.enabled]
        uses = {
            "friction": any(each.static_friction or each.dynamic_friction or each.viscous_friction for each in blocks),
            "armature": (settings.armature and not settings.older_armature) or any(axis.armature for axis in axes),
            "a top speed": any(each.max_velocity < math.inf for each in blocks),
            "a motor envelope": any(each.no_load_speed < math.inf or each.effort_drop for each in drives),
            "a leader": settings.mimic.enabled and joint.leader,
            "a follower": joint in self._leaders,
            "a tendon": joint.tendons,
        }
        return [name for name, is_used in uses.items() if is_used] if blocks else []

    def can_take_in(self, joint: Joint) -> bool:
        settings = joint.settings
        slides = settings.kind == "D6" and any(getattr(settings, name).motion != "LOCKED" for name in LINEAR_AXES)
        first, second = self._links(joint)
        if slides or first is second:
            return False
        if first is None or second is None:
            # A tree has one base.
            link = first or second
            return not any(tree.fixed_base for tree in self._trees_of(link))
        if settings.exclude_from_articulation:
            fixed = [any(tree.fixed_base for tree in self._trees_of(link)) for link in (first, second)]
            return self._islands[first] is not self._islands[second] and not all(fixed)
        return not self._trees_of(first)

    def plan(self, joint: Joint) -> Plan | None:
        """None if the joint is in an articulation already, or cannot be. Loops are left for the caller to cut."""
        if joint in self._in_trees or not self.can_take_in(joint):
            return None
        first, second = self._links(joint)
        if first is None or second is None:
            return self._plan_mount(joint)
        links = list(dict.fromkeys((*self._islands[first], *self._islands[second])))
        plan = Plan(included=[joint] * joint.settings.exclude_from_articulation)
        trees = sorted({*self._trees_of(first), *self._trees_of(second)}, key=lambda tree: not tree.fixed_base)
        if trees:
            plan.old_roots = [each for each in self._own_roots(links) if each is not trees[0].articulation]
            return plan
        members = set(links)
        anchors = [each for each in self._joinable if self._anchored_link(each) in members]
        if needy := next(filter(self._needs_mount, anchors), None):
            mount = self._plan_mount(needy)
            mount.included += plan.included
            return mount
        welds = [each for each in anchors if each.settings.kind == "FIXED" and self._holder(each) is None]
        held = [self._anchored_link(each) for each in anchors]
        plan.root = welds[0].node if welds else next(filter(None, held), links[0]).node
        plan.old_roots = self._own_roots(links)
        return plan

    def _plan_mount(self, joint: Joint) -> Plan:
        """All the doors and drawers of one cabinet share a mount, so that one of them can mimic another."""
        holder = self._holder(joint)
        plan = Plan(mounted=[joint], holder=holder, included=[joint] * joint.settings.exclude_from_articulation)
        links = dict.fromkeys(self._islands[self._anchored_link(joint)])
        for other in self._joinable:
            link = self._anchored_link(other)
            if link and link not in links and self._holder(other) is holder and self._needs_mount(other):
                plan.mounted.append(other)
                links |= dict.fromkeys(self._islands[link])
        plan.old_roots = self._own_roots(list(links))
        return plan

    def _needs_mount(self, joint: Joint) -> bool:
        return bool(self.needs(joint)) and self.can_take_in(joint)

    def _own_roots(self, links: list[Body]) -> list[Articulation]:
        """The roots on these links, active or not, and those elsewhere that make a tree of them."""
        nodes = {link.node for link in links}
        roots = [each for each in self._asset.articulations if each.node in nodes]
        return list(
            dict.fromkeys((*roots, *(self._tree_of[each].articulation for each in links if each in self._tree_of)))
        )

    def _links(self, joint: Joint) -> tuple[Body | None, Body | None]:
        first, second = (self._owners[node] for node in (joint.target0, joint.target1))
        return _if_dynamic(first), _if_dynamic(second)

    def _anchored_link(self, joint: Joint) -> Body | None:
        """The one dynamic body of a joint that has only one."""
        first, second = self._links(joint)
        return None if first and second else first or second

    def _holder(self, joint: Joint) -> Node | None:
        target = joint.target1 if self._links(joint)[0] else joint.target0
        body = self._owners[target]
        return body.node if body else target

    def _trees_of(self, link: Body | None) -> list[JointTree]:
        return [self._tree_of[link]] if link and link in self._tree_of else []

    @cached_property
    def _joinable(self) -> list[Joint]:
        joints = [joint for joint in self._asset.joints if joint.settings.kind in D6_KINDS and joint.settings.active]
        return [joint for joint in joints if not joint.settings.exclude_from_articulation]

    @cached_property
    def _islands(self) -> dict[Body | None, list[Body]]:
        """For each body, the dynamic ones that an articulation would take in with it."""
        neighbours: dict[Body, list[Body]] = defaultdict(list)
        for first, second in map(self._links, self._joinable):
            if first and second:
                neighbours[first].append(second)
                neighbours[second].append(first)
        islands: dict[Body | None, list[Body]] = {}
        for body in self._asset.bodies:
            if body not in islands:
                island = islands[body] = [body]
                for link in island:
                    for other in neighbours[link]:
                        if other not in islands:
                            islands[other] = island
                            island.append(other)
        return islands


def _if_dynamic(body: Body | None) -> Body | None:
    return body if body and body.settings.kind == "DYNAMIC" else None
