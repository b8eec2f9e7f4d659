"""The tree of links and joints. A link's frame is its joint's, and the file's pose has every joint at zero."""

import math

import numpy as np

from ....model.asset import Node
from ....model.mass import MassProperties
from ....model.report import Report
from ....model.transforms import Array, invert_pose
from ...common.xml_tree import Element
from ...robots.assembly import LIGHT_SHARE, mass_values
from ...robots.axes import ENDLESS, Coordinate
from ...robots.losses import report_for_all
from ...robots.names import FileNames, name_in_file
from ...robots.notes import is_unchanged, kept_on, note_of, robot_of
from ...robots.spelling import amounts, coordinates
from ...robots.tree import Link, LinkTree
from .shapes import ShapeWriter, add_inertial, add_origin

ON_AXIS = 1e-6
"""A body's origin this near to its hinge's axis stays the origin of its link."""


class LinkWriter:
    def __init__(self, tree: LinkTree, names: FileNames, shapes: ShapeWriter, report: Report) -> None:
        self._tree, self._names, self._shapes, self._report = tree, names, shapes, report
        self.elements: list[Element] = []
        self.joints: dict[Coordinate, Element] = {}
        self.kept: list[tuple[Node | None, Element]] = []
        """What was put back, with the robot whose names it uses."""
        self._link_names: dict[Link, str] = {}
        self._frames: dict[Link, Array] = {}
        self._chained: list[str] = []

    def write(self) -> None:
        tree = self._tree
        links = list(tree.world.below())
        world_node = next((node for node in tree.world.nodes if note_of(node).role == "world"), None)
        is_needed = world_node is not None or not self._stands_alone()
        if is_needed:
            name = self._names.of("link", world_node) if world_node else self._names.new("link", "world")
            self._link_names[tree.world] = name
        self._link_names |= {link: self._names.of("link", link.node) for link in links if link.node}
        for link in links[not is_needed :]:
            self._frames[link] = link.pose
            if link.parent in self._link_names:
                self._write_joints(link)
            elif link.node and not np.allclose(link.node.pose, np.eye(4), atol=1e-6):
                self._report.dropped(link.node.name, "transform", "URDF has no place for the pose of the base")
            self._write_link(link, link.node or world_node)
        message = "it becomes a chain of single joints with very light links between"
        report_for_all(self._report, self._chained, "kind", message, dropped=False)

    def _stands_alone(self) -> bool:
        """One base that is free, or that its file did not fix either, needs no `world` link."""
        world = self._tree.world
        if len(world.children) != 1 or world.colliders or any(node.visuals for node in world.nodes):
            return False
        top = world.children[0]
        if top.is_free:
            return True
        is_implied = note_of(top.joint.node).role == "helper" if top.joint else top.note.order and not top.weld
        is_unmoved = np.allclose(top.pose, np.eye(4), atol=1e-6)
        return bool(is_implied and is_unmoved and not top.chain and not kept_on(top.node, "mjcf"))

    def _write_link(self, link: Link, node: Node | None) -> None:
        element, kept = Element("link", {"name": self._link_names[link]}), kept_on(node, "urdf")
        from_body = invert_pose(self._frames[link]) @ link.pose
        others = kept.children if kept and kept.tag == "link" else []
        imported = link.note.imported
        if link.mass and link.body and not (imported and is_unchanged(imported, mass_values(link.body.settings))):
            add_inertial(element, link.mass, from_body)
            others = [each for each in others if each.tag != "inertial"]
        self._shapes.write(link, element, from_body @ link.local(np.eye(4)))
        if node and kept and kept.tag == "link":
            self._put_back(node, element, kept, [each for each in others if each.tag != "joint"])
        self.elements.append(element)

    def _put_back(self, node: Node, element: Element, kept: Element, children: list[Element]) -> None:
        element.set(**kept.attributes)
        element.children += children
        self.kept += [(robot_of(node), each) for each in children]

    def _add_joint(self, name: str, kind: str, parent: tuple[str, Array], child: tuple[str, Array]) -> Element:
        """Both ends are a link's name and frame."""
        self.elements.append(joint := Element("joint", {"name": name, "type": kind}))
        add_origin(joint, invert_pose(parent[1]) @ child[1])
        joint.add("parent", link=parent[0])
        joint.add("child", link=child[0])
        return joint

    def _write_joints(self, link: Link) -> None:
        assert link.parent is not None and link.node is not None
        parent, name = (self._link_names[link.parent], self._frames[link.parent]), self._link_names[link]
        if (whole := _whole_type(link)) and link.joint:
            joint = self._add_joint(
                self._names.of("joint", link.joint.node), whole, parent, self._frame(link, link.chain[-1])
            )
            if whole == "planar":
                joint.add(
                    "axis", xyz=coordinates(next(each for each in link.chain if each.turns).line[1] @ link.pose[:3, :3])
                )
            if kept := kept_on(link.joint.node, "urdf"):
                self._put_back(link.joint.node, joint, kept, kept.children)
        elif not link.chain:
            kind = "floating" if link.is_free else "fixed"
            joint = self._add_joint(self._weld_name(link, kind), kind, parent, (name, link.pose))
            if (kept := kept_on(link.node, "urdf")) and (extras := kept.find("joint")):
                self._put_back(link.node, joint, extras, extras.children)
        else:
            self._write_chain(link, parent)

    def _weld_name(self, link: Link, kind: str) -> str:
        assert link.node is not None
        if link.joint:
            return self._names.of("joint", link.joint.node)
        owner = self._tree.owners[link.node]
        old = note_of(owner.node).weld if link.is_free and owner else link.weld
        name = self._names.new("joint", old or f"{self._link_names[link]}_{kind}")
        self._names.remember(robot_of(link.node), "joint", old or name, name)
        return name

    def _frame(self, link: Link, coordinate: Coordinate) -> tuple[str, Array]:
        """The link's name, and its frame: its own, moved onto the axis if it turns about another point."""
        frame, (anchor, direction) = link.pose.copy(), coordinate.line
        if coordinate.turns and np.linalg.norm(np.cross(frame[:3, 3] - anchor, direction)) > ON_AXIS:
            frame[:3, 3] = anchor
        self._frames[link] = frame
        return self._link_names[link], frame

    def _write_chain(self, link: Link, parent: tuple[str, Array]) -> None:
        assert link.joint is not None
        node, is_single = link.joint.node, len(link.chain) == 1
        self._chained += [node.name] * (not is_single)
        for each in link.chain:
            name = (
                self._names.of("joint", node)
                if is_single
                else self._names.new("joint", f"{name_in_file(node)}_{each.block}")
            )
            child = self._frame(link, each)
            if each is not link.chain[-1]:
                child = self._names.new("link", f"{name}_link"), child[1]
            kind = "prismatic" if not each.turns else "revolute" if each.limits else "continuous"
            self.joints[each] = joint = self._add_joint(name, kind, parent, child)
            joint.add("axis", xyz=coordinates(each.line[1] @ child[1][:3, :3]))
            self._write_axis(each, joint, kept_on(node, "urdf") if is_single else None)
            if each is not link.chain[-1]:
                self._write_light_link(link, child[0])
            parent = child

    def _write_light_link(self, link: Link, name: str) -> None:
        """MuJoCo refuses a moving link with no mass, and Gazebo leaves it out with all that hangs on it."""
        self.elements.append(element := Element("link", {"name": name}))
        if carried := next((each.mass for each in link.below() if each.mass), None):
            inertia = np.eye(3) * LIGHT_SHARE * np.trace(carried.inertia) / 3
            add_inertial(element, MassProperties(LIGHT_SHARE * carried.mass, np.zeros(3), inertia), np.eye(4))

    def _write_axis(self, coordinate: Coordinate, joint: Element, kept: Element | None) -> None:
        axis, others = coordinate.settings, {each.tag: each for each in kept.children} if kept else {}
        limit, dynamics = (others.get(tag) or Element(tag, {}) for tag in ("limit", "dynamics"))
        if bounds := coordinate.limits or (None if coordinate.turns else (-ENDLESS, ENDLESS)):
            limit.set(lower=amounts(bounds[0]), upper=amounts(bounds[1]))
        caps = {"effort": axis.drive.max_force, "velocity": axis.max_velocity}
        if limit.attributes or min(caps.values()) < math.inf:
            # Both are required.
            limit.set(
                **{
                    name: (cap == math.inf and limit.get(name)) or amounts(min(cap, ENDLESS))
                    for name, cap in caps.items()
                }
            )
            joint.children.append(limit)
        if dynamics.attributes or axis.viscous_friction or axis.dynamic_friction:
            dynamics.set(damping=amounts(axis.viscous_friction), friction=amounts(axis.dynamic_friction))
            joint.children.append(dynamics)
        if kept:
            is_replaced = {"limit": True, "dynamics": True, "mimic": coordinate.joint.settings.mimic.enabled}
            rest = [each for each in kept.children if not is_replaced.get(each.tag)]
            self._put_back(coordinate.joint.node, joint, kept, rest)


def _whole_type(link: Link) -> str:
    """`planar` or `floating`, for a joint that is still what such a joint was imported as."""
    chain = link.chain
    if not link.joint or not note_of(link.joint.node).name or any(each.limits for each in chain):
        return ""
    slides, turns = ({each.index % 3 for each in chain if each.turns == turning} for turning in (False, True))
    return "floating" if len(chain) == 6 else "planar" if len(turns) == 1 and slides == {0, 1, 2} - turns else ""
