"""A COLLADA 1.5 kinematics model as joints between its links' bodies, and an articulation."""

import math
from dataclasses import dataclass, field

import numpy as np

from ....model.asset import Articulation, Asset, Body, Collider, Joint, Node
from ....model.kinematics import BASE, Link, forward_kinematics
from ....model.settings import BodySettings, JointSettings
from ....model.settings.joint import D6_AXES
from ....model.transforms import Array, compose, cycle_axes, decompose, invert_pose
from ...common import limits
from ...common.xml_tree import Element
from ..bounds import set_axis_bounds
from .document import Document, name_of
from .joint_kinds import simplify
from .models import Instances
from .nodes import NodeTree
from .robot_bindings import Robot, find_robots
from .transforms import frame_along, read_transform


@dataclass(eq=False)
class _Link:
    element: Element
    parent: "_Link | None"
    joint: Element | None
    node: Node | None
    pose: Array = field(default_factory=compose)
    """This and the joint's two frames are in the model's space."""
    frame0: Array = field(default_factory=compose)
    frame1: Array = field(default_factory=compose)
    position: float = 0.0
    """Of the joint, as the visual scene shows it."""


def read_robots(document: Document, tree: NodeTree, instances: Instances, asset: Asset) -> None:
    size = 0
    for robot in find_robots(document, tree):
        size += sum(1 for _ in robot.model.descendants()) // 8
        limits.INSTANCES.check(size, document.file_name)
        _RobotReader(document, tree, instances, asset, robot).read()


class _RobotReader:
    def __init__(self, document: Document, tree: NodeTree, instances: Instances, asset: Asset, robot: Robot) -> None:
        self._document = document
        self._tree = tree
        self._asset = asset
        self._robot = robot
        self._bodies = {body.node: body for body in asset.bodies}
        self._joints = {each.get("sid"): each for each in robot.model.find_all("technique_common/joint")}
        for instance in robot.model.find_all("technique_common/instance_joint"):
            if joint := document.follow(instance, "url", "joint"):
                self._joints[instance.get("sid")] = joint

        scope = [robot.root, *tree.below(robot.root)] if robot.root else list(tree.below(None))
        elements = [(node, tree.elements[node]) for node in reversed(scope) if node in tree.elements]
        self._transforms = {child.get("sid"): (node, child) for node, each in elements for child in each.children}
        self._named = {each.get(key): node for key in ("sid", "id", "name") for node, each in elements}
        inside = set(scope)
        self._named |= {each.name: each.body.node for each in reversed(instances.bodies) if each.body.node in inside}
        self._named.pop("", None)

    def read(self) -> None:
        document, model = self._document, self._robot.model
        by_sid: dict[str, Node] = {}
        loop_ends: dict[str, list[tuple[Element, Node, Array]]] = {}
        for root in model.find_all("technique_common/link"):
            links = self._walk(root)
            placement = self._placement(links)
            nodes = {link: self._body_node(link, placement) for link in links if len(links) > 1}
            for link in links:
                if link.parent and link.joint:
                    frames = placement @ link.frame0, placement @ link.frame1
                    self._add_joint(link.joint, nodes[link.parent], nodes[link], *frames, link.position)
            if nodes:
                self._add_articulation(nodes[links[0]])
            for link, node in nodes.items():
                by_sid[link.element.get("sid")] = node
                for end in link.element.find_all("attachment_start") + link.element.find_all("attachment_end"):
                    frame = placement @ link.pose @ self._pose(end)
                    loop_ends.setdefault(end.get("joint"), []).append((end, node, frame))
        for ends in loop_ends.values():
            self._close_loop(sorted(ends, key=lambda end: end[0].tag == "attachment_end"))
        self._read_ignored_pairs(by_sid)
        for formula in model.find_all("technique_common/formula") + model.find_all("technique_common/instance_formula"):
            joint = self._joints.get(formula.find_text("target/param").rpartition("/")[2])
            subject = name_of(joint or formula) or name_of(model)
            document.report.dropped(subject, "formula", "the joint moves on its own, not coupled to another")

    def _walk(self, root: Element) -> list[_Link]:
        """The links, parents first, posed as the visual scene shows their joints."""
        links = [_Link(root, None, None, self._node_named(root) or self._robot.root, self._pose(root))]
        linkage, coordinates = [], []
        for number, parent in enumerate(links, BASE):
            for attachment in parent.element.find_all("attachment_full"):
                if not (element := attachment.find("link")):
                    continue
                joint = self._joint_of(attachment)
                sid = self._robot.axis_sids.get(attachment.get("joint").rpartition("/")[2])
                node, transform = self._transforms.get(sid, (None, None)) if sid else (None, None)
                position, direction = self._shown_position(joint, transform)
                links.append(_Link(element, parent, joint, node or self._node_named(element), position=position))
                linkage.append(Link(number, self._pose(attachment), self._pose(element)))
                coordinates.append(position * direction)
        for link, placed in zip(links[1:], forward_kinematics(links[0].pose, linkage, coordinates), strict=True):
            link.pose, link.frame0, link.frame1 = placed
        return links

    def _pose(self, element: Element) -> Array:
        return decompose(read_transform(self._document, element))[0]

    def _node_named(self, link: Element) -> Node | None:
        return self._named.get(link.get("name")) or self._named.get(link.get("sid"))

    def _joint_of(self, attachment: Element) -> Element | None:
        if not (joint := self._joints.get(attachment.get("joint").rpartition("/")[2])):
            self._document.warn(attachment, f"the joint '{attachment.get('joint')}' is missing")
        return joint

    def _axes(self, joint: Element | None) -> list[tuple[Element, Array]]:
        """A joint's `revolute` and `prismatic` elements with their unit axes. One with no axis does not move."""
        axes = []
        for element in joint.children if joint else ():
            if element.tag in ("revolute", "prismatic"):
                axis = np.array(self._document.numbers(element.find("axis"), (3,), [0.0, 0.0, 0.0]))
                if (length := math.hypot(*axis)) > 1e-12:
                    axes.append((element, axis / length))
        return axes

    def _shown_position(self, joint: Element | None, transform: Element | None) -> tuple[float, Array]:
        """A joint's position, and its six coordinates per unit of that, by the node transform bound to it."""
        if transform and len(axes := self._axes(joint)) == 1:
            (element, axis), document = axes[0], self._document
            if (element.tag, transform.tag) == ("revolute", "rotate"):
                *about, angle = document.numbers(transform, (4,), [0.0] * 4)
                position = math.radians(angle) * float(np.sign(axis @ about))
                return position, np.array([0, 0, 0, *axis])
            if (element.tag, transform.tag) == ("prismatic", "translate"):
                position = float(axis @ document.numbers(transform, (3,), [0.0] * 3)) * document.metres
                return position, np.array([*axis, 0, 0, 0])
        return 0.0, np.zeros(6)

    def _placement(self, links: list[_Link]) -> Array:
        """The model's space to the world. Writers bind the root link's node or the one above: the better fit wins."""
        node, world = links[0].node, self._document.to_z_up
        if node is None:
            return world
        candidates = [node.pose @ invert_pose(links[0].pose), node.pose, node.parent.pose if node.parent else world]

        def misfit(placement: Array) -> float:
            gaps = (np.abs(placement @ link.pose - link.node.matrix).sum() for link in links if link.node)
            return round(float(sum(gaps)), 6)

        return min(candidates, key=misfit)

    def _body_node(self, link: _Link, placement: Array) -> Node:
        name = name_of(link.element) or "Link"
        link.node = link.node or self._tree.add(name, link.parent and link.parent.node, placement @ link.pose)
        if link.node not in self._bodies:
            self._bodies[link.node] = body = Body(link.node, BodySettings(mass_distribution="BY_DENSITY"))
            self._asset.bodies.append(body)
            self._document.warn(link.element, "the link has no rigid body, and is given one of 1 kg")
        return link.node

    def _add_joint(
        self, element: Element, first: Node, second: Node, frame0: Array, frame1: Array, position: float
    ) -> Joint:
        document, settings, axes = self._document, JointSettings(), self._axes(element)
        for name in D6_AXES:
            getattr(settings, name).motion = "LOCKED"
        # The frames turn as little as will put the first axis on a coordinate axis.
        turn = np.eye(4)
        if axes:
            nearest = cycle_axes("Z", "XYZ"[int(np.abs(axes[0][1]).argmax())])
            turn[:3, :3] = nearest @ frame_along(axes[0][1] @ nearest) @ nearest.T
        for motion, axis in axes:
            direction = axis @ turn[:3, :3]
            index, turning = int(np.abs(direction).argmax()), motion.tag == "revolute"
            block = getattr(settings, f"{'angular' if turning else 'linear'}_{'xyz'[index]}")
            if abs(direction[index]) < 1 - 1e-6 or block.motion != "LOCKED":
                document.dropped(motion, "an axis that is not square to the joint's others is locked")
                continue
            factor = math.pi / 180 if turning else document.metres
            lower = document.number(motion.find("limits/min"), -math.inf, infinite=True) * factor
            upper = document.number(motion.find("limits/max"), math.inf, infinite=True) * factor
            set_axis_bounds(block, *((lower, upper) if direction[index] > 0 else (-upper, -lower)))
            block.start_position = position or None
        node = self._tree.add(name_of(element) or "Joint", first, frame0 @ turn)
        joint = Joint(node, settings, first, second, frame0 @ turn, frame1 @ turn)
        simplify(joint, joint.frame0)
        self._asset.joints.append(joint)
        return joint

    def _add_articulation(self, base: Node) -> None:
        """A dynamic base floats, as the file says. For a fixed one, PhysX heeds a root only on a node above it."""
        root, above = base, base.parent
        if self._bodies[base].settings.kind != "DYNAMIC":
            alone = above not in self._bodies and not any(n in self._bodies for n in self._tree.below(above, {base}))
            name = name_of(self._robot.model) or "Robot"
            root = above if above and alone else self._tree.insert_above(base, name, base.pose)
        if all(articulation.node is not root for articulation in self._asset.articulations):
            self._asset.articulations.append(Articulation(root))

    def _close_loop(self, ends: list[tuple[Element, Node, Array]]) -> None:
        if len(ends) != 2:
            self._document.warn(ends[0][0], "a loop needs one attachment_start and one attachment_end")
        elif element := self._joint_of(ends[0][0]):
            (_, first, frame0), (_, second, frame1) = ends
            self._add_joint(element, first, second, frame0, frame1, 0.0).settings.exclude_from_articulation = True

    def _read_ignored_pairs(self, links: dict[str, Node]) -> None:
        pairs = self._robot.model.find_all("extra/technique/ignore_link_pair")
        owners = {each: link for link in links.values() for each in (link, *self._tree.below(link, self._bodies))}
        colliders: dict[Node | None, list[Collider]] = {}
        for collider in self._asset.colliders if pairs else ():
            colliders.setdefault(owners.get(collider.node), []).append(collider)
        for pair in pairs:
            first, second = (links.get(pair.get(key).rpartition("/")[2]) for key in ("link0", "link1"))
            if first and second:
                ours, theirs = ([self._leaf_of(each) for each in colliders.get(link, ())] for link in (first, second))
                self._asset.filtered_pairs += [(a, b) for a in ours or [first] for b in theirs or [second]]

    def _leaf_of(self, collider: Collider) -> Node:
        """A filtered pair covers whole subtrees, so a collider with further links below it moves to its own node."""
        node = collider.node
        if any(each in self._bodies for each in self._tree.below(node)):
            collider.node = self._tree.add(f"{node.name} Collider", node, node.matrix.copy(), collision_only=True)
        return collider.node
