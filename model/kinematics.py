"""Joint trees: which bodies and joints an articulation takes in, and joint coordinates to poses and back.

A joint has six coordinates, which place its frame 1 in its frame 0: a translation, then a rotation vector.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .algebra import logarithm
from .asset import Articulation, Asset, Body, Joint, Node
from .d6 import D6_KINDS, as_d6
from .settings.joint import D6_AXES, JointSettings
from .transforms import Array, compose, invert_pose, quaternion_from_rotation, rotation_about

BASE = -1
"""In place of a parent's index, for a link that hangs on the base."""


def joint_motion(coordinates: Array) -> Array:
    """Frame 1 in frame 0, as a pose."""
    return compose(coordinates[:3], rotation_about(coordinates[3:], float(np.linalg.norm(coordinates[3:]))))


def joint_coordinates(frame0: Array, frame1: Array) -> Array:
    """The inverse of `joint_motion`, from the poses of both frames. The rotation is at most half a turn."""
    motion = invert_pose(frame0) @ frame1
    return np.array([*motion[:3, 3], *logarithm(quaternion_from_rotation(motion)[:, None])[:, 0]])


class Link(NamedTuple):
    """A rigid part, and the joint by which it hangs on its parent."""

    parent: int
    """The index of an earlier link, or `BASE`."""
    on_parent: Array
    """The joint's frame on the parent, in the parent's pose."""
    from_joint: Array
    """The link's pose in the joint's other frame."""
    is_reversed: bool = False
    """The link carries frame 0 and its parent frame 1."""


class PlacedLink(NamedTuple):
    pose: Array
    frame0: Array
    frame1: Array


def forward_kinematics(base: Array, links: Sequence[Link], coordinates: Sequence[Array] | Array) -> list[PlacedLink]:
    """Where the links and their joints' frames are, for a pose of the base and six coordinates for each link."""
    placed: list[PlacedLink] = []
    for link, own in zip(links, coordinates, strict=True):
        near, motion = (base if link.parent == BASE else placed[link.parent].pose) @ link.on_parent, joint_motion(own)
        far = near @ (invert_pose(motion) if link.is_reversed else motion)
        placed.append(PlacedLink(far @ link.from_joint, *((far, near) if link.is_reversed else (near, far))))
    return placed


def link_coordinates(base: Array, links: Sequence[Link], poses: Sequence[Array] | Array) -> Array:
    """The inverse of `forward_kinematics`: (n, 6) coordinates from the poses of the links."""
    rows = []
    for link, pose in zip(links, poses, strict=True):
        near = (base if link.parent == BASE else poses[link.parent]) @ link.on_parent
        far = pose @ invert_pose(link.from_joint)
        rows.append(joint_coordinates(far, near) if link.is_reversed else joint_coordinates(near, far))
    return np.array(rows).reshape(-1, 6)


@dataclass(frozen=True, eq=False)
class JointStates:
    """Arrays in the order of `Asset.joints`."""

    position: Array
    """(k, 6) along and about the D6 axes. A hinge or slider is on X, and a hinge's angle counts whole turns."""
    velocity: Array
    force: Array
    """(k, 3) on the second body, in world space; the mean over the last step."""
    torque: Array
    """(k, 3) likewise, about the origin of frame 1."""
    gap: Array
    """(k,) how far the locked linear axes have opened."""
    broken: Array


@dataclass(eq=False)
class JointTree:
    articulation: Articulation
    links: list[Body] = field(default_factory=list)
    """The root link first, and parents before their children."""
    joints: list[Joint] = field(default_factory=list)
    """The tree's joints, the one to the world included, from the root outward."""
    loop_joints: list[Joint] = field(default_factory=list)
    """Joints that close a loop although they are not excluded from the articulation."""
    fixed_base: bool = False
    """The first joint is to the world or to something static. As in PhysX it is then a weld, whatever its kind."""
    kinematic_joints: list[Joint] = field(default_factory=list)
    """Joints from a link to a kinematic body that are not excluded from the articulation, which is a mistake."""

    @property
    def moving_links(self) -> list[Body]:
        """The link that hangs on each of `joints`. The root link of a floating tree is its base instead."""
        return self.links if self.fixed_base else self.links[1:]

    def d6_joints(self) -> list[Joint]:
        """`joints` as PhysX moves them, with their own axes on X."""
        return [as_d6(as_weld(joint) if self.fixed_base and not at else joint) for at, joint in enumerate(self.joints)]

    def linkage(self, owners: dict[Node | None, Body | None], pose_of: Callable[[Body | None], Array]) -> list[Link]:
        """A link for each of `d6_joints`. `pose_of` gives the authored pose of any frame that is fixed in a body."""
        number: dict[Body | None, int] = {body: index for index, body in enumerate(self.moving_links)}
        links = []
        for joint, body in zip(self.d6_joints(), self.moving_links, strict=True):
            is_reversed = owners[joint.target0] is body
            parent = owners[joint.target1 if is_reversed else joint.target0]
            near, far = (joint.frame1, joint.frame0) if is_reversed else (joint.frame0, joint.frame1)
            on_parent, on_link = invert_pose(pose_of(parent)) @ near, invert_pose(pose_of(body)) @ far
            links.append(Link(number.get(parent, BASE), on_parent, invert_pose(on_link), is_reversed))
        return links

    def base(self, owners: dict[Node | None, Body | None]) -> Body | None:
        """The root link of a floating tree; else the body, if any, that the first joint holds the tree to."""
        if not self.fixed_base:
            return self.links[0]
        first, second = owners[self.joints[0].target0], owners[self.joints[0].target1]
        return second if first is self.links[0] else first


def as_weld(joint: Joint) -> Joint:
    """An articulation's joint to the world holds the base where it stands, unless it was a weld already."""
    d6 = as_d6(joint).settings
    if all(getattr(d6, name).motion == "LOCKED" for name in D6_AXES):
        return joint
    return replace(joint, settings=JointSettings(kind="FIXED"), frame1=joint.frame0)


def joint_trees(asset: Asset) -> list[JointTree]:
    """The trees of the active articulations. A root above several separate trees gives one for each."""
    roots = [each for each in asset.articulations if each.settings.active]
    if not roots:
        return []
    graph = JointGraph(asset)
    starts = [(root, *start) for root in roots for start in graph.bases(root.node)]
    # Where roots compete for a tree, which is a mistake, one that names its base outranks one above it.
    starts.sort(key=lambda start: (start[0].node is not start[1].node, start[2] is None))
    trees: list[JointTree] = []
    taken: set[Body] = set()
    for root, base, anchor in starts:
        # Where the base would hang on a kinematic body, PhysX makes no articulation at all.
        if base not in taken and not (anchor and graph.holds_kinematic(anchor)):
            trees.append(graph.grow(root, base, anchor))
            taken.update(trees[-1].links)
    return trees


class JointGraph:
    """The dynamic bodies and the joints between them, from which PhysX makes articulations. All else is None."""

    def __init__(self, asset: Asset) -> None:
        self._owners = asset.owners()
        self._bodies = {body.node: body for body in asset.bodies}
        self._solid = {collider.node for collider in asset.colliders}
        self._joints = {joint.node: joint for joint in asset.joints}
        self._below: dict[Node, list[Body]] = defaultdict(list)
        for body in asset.bodies:
            for node in body.node.lineage() if self._link(body.node) else ():
                self._below[node].append(body)
        self._neighbours: dict[Body | None, list[tuple[Joint, Body | None]]] = defaultdict(list)
        for joint in asset.joints:
            settings, first, second = joint.settings, self._link(joint.target0), self._link(joint.target1)
            can_join = settings.kind in D6_KINDS and settings.active and not settings.exclude_from_articulation
            if can_join and first is not second:
                self._neighbours[first].append((joint, second))
                self._neighbours[second].append((joint, first))

    def bases(self, root: Node) -> list[tuple[Body, Joint | None]]:
        """The base of each tree that a root on this node asks for, with the joint that fixes it, if any."""
        if root in self._bodies:
            # The base floats even if it is jointed to the world. A root on any other kind of body is ignored.
            return [(body, None)] if (body := self._link(root)) else []
        if joint := self._joints.get(root):
            for holder, end in ((joint.target0, joint.target1), (joint.target1, joint.target0)):
                is_world = holder not in self._solid and self._owners[holder] is None
                if is_world and (body := self._link(end)) and joint.settings.kind in D6_KINDS and joint.settings.active:
                    return [(body, joint)]
            return []
        # Only the bodies below the root count. Where their joints lie in the hierarchy does not matter.
        bases: list[tuple[Body, Joint | None]] = []
        seen: set[Body] = set()
        for body in self.bodies_below(root):
            if body not in seen and self._neighbours[body]:
                seen.update(links := self._jointed_to(body))
                bases.append(self._anchor(links) or (body, None))
        return bases

    def bodies_below(self, node: Node) -> list[Body]:
        """The dynamic ones, by their paths."""
        return sorted(self._below[node], key=_path)

    def holds_kinematic(self, joint: Joint) -> bool:
        ends = (self._owners[joint.target0], self._owners[joint.target1])
        return any(body and body.settings.kind == "KINEMATIC" for body in ends)

    def grow(self, root: Articulation, base: Body, anchor: Joint | None) -> JointTree:
        tree = JointTree(root, [base], [anchor] if anchor else [], fixed_base=anchor is not None)
        seen, reached = {anchor}, {base}
        for link in tree.links:
            for joint, other in self._neighbours[link]:
                if joint in seen:
                    continue
                seen.add(joint)
                if other is None:
                    tree.kinematic_joints += [joint] * self.holds_kinematic(joint)
                elif other in reached:
                    tree.loop_joints.append(joint)
                else:
                    reached.add(other)
                    tree.links.append(other)
                    tree.joints.append(joint)
        return tree

    def _link(self, node: Node | None) -> Body | None:
        body = self._owners[node]
        return body if body and body.settings.kind == "DYNAMIC" else None

    def _jointed_to(self, start: Body) -> list[Body]:
        """In the order in which PhysX meets them: depth first, and by the joints' paths."""
        links: dict[Body, None] = {}
        pending = [start]
        while pending:
            if (link := pending.pop()) not in links:
                links[link] = None
                onward = sorted(self._neighbours[link], key=lambda pair: _path(pair[0]), reverse=True)
                pending += [other for _, other in onward if other]
        return list(links)

    def _anchor(self, links: list[Body]) -> tuple[Body, Joint] | None:
        """Of several joints to what is not dynamic, PhysX fixes one, and leaves the others as ordinary joints."""
        anchors = {link: [joint for joint, other in self._neighbours[link] if other is None] for link in links}
        base = max(links, key=lambda link: (len(anchors[link]), len(self._neighbours[link])))
        return (base, max(anchors[base], key=_path)) if anchors[base] else None


def _path(part: Body | Joint) -> list[str]:
    return [node.name for node in part.node.lineage()][::-1]
