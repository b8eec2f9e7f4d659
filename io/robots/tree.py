"""Any asset as one tree of links under the world, and the joints that are left over because they close loops."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ...model.asset import Asset, Body, Collider, Joint, Node
from ...model.d6 import D6_KINDS, as_d6
from ...model.joint_axes import moving_axes
from ...model.kinematics import as_weld, joint_trees
from ...model.mass import MassProperties, mass_properties
from ...model.report import AssetError, Report
from ...model.transforms import Array, invert_pose
from .axes import Coordinate, coordinates_of, place_chain
from .notes import Note, note_of


@dataclass(eq=False)
class Link:
    """A body, a frame on one, or a static thing that is referred to. The world's node is None."""

    node: Node | None
    note: Note = field(default_factory=Note)
    body: Body | None = None
    mass: MassProperties | None = None
    parent: "Link | None" = field(default=None, repr=False)
    children: "list[Link]" = field(default_factory=list, repr=False)
    pose: Array = field(default_factory=lambda: np.eye(4), repr=False)
    """In the world, with every coordinate at its `rest`."""
    joint: Joint | None = None
    chain: list[Coordinate] = field(default_factory=list)
    """From the parent to this link. With none it is welded on, unless it is free."""
    is_free: bool = False
    weld: str = ""
    """The name that the file gave the fixed joint to its parent, where that is no joint of ours."""
    colliders: list[Collider] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    """All that moves with it and is no link itself, and its own node."""

    @property
    def is_kinematic(self) -> bool:
        """Static things move too where they are animated."""
        if self.body and self.body.settings.kind != "STATIC":
            return self.body.settings.kind == "KINEMATIC"
        return self.node is not None and self.note.role != "frame" and _is_animated(self.node)

    def local(self, matrix: Array) -> Array:
        """Something that is fixed to it, from the asset's world into its own frame."""
        return invert_pose(self.node.pose) @ matrix if self.node else matrix

    def below(self) -> "Iterator[Link]":
        """Itself and its descendants, depth first."""
        waiting: list[Link] = [self]
        while waiting:
            yield (link := waiting.pop())
            waiting += link.children[::-1]


def _is_animated(node: Node) -> bool:
    return any(each.animation for each in node.lineage())


class LinkTree:
    def __init__(
        self, asset: Asset, report: Report, *, balls: bool, rest_of: Callable[[Coordinate], float] = lambda _: 0.0
    ) -> None:
        """With `balls` the format has ball joints. `rest_of` gives a coordinate's value in the file's pose."""
        self.asset, self._balls, self._rest_of = asset, balls, rest_of
        self.owners, self._trees = asset.owners(), joint_trees(asset)
        self.articulated = {joint for tree in self._trees for joint in tree.joints}
        self._welded = {tree.joints[0] for tree in self._trees if tree.fixed_base}
        self.world = Link(None)
        self.link_of: dict[Node | None, Link] = {None: self.world}
        """The link that each node moves with."""
        self.joints = [joint for joint in asset.joints if self._is_used(joint, report)]
        self.chains: dict[Joint, list[Coordinate]] = {}
        self.loops: list[Joint] = []
        self._edges: dict[Link, list[tuple[Link, Joint | None]]] = defaultdict(list)
        self._sets: dict[Link, Link] = {}
        links = self._find_links()
        self._choose_joints()
        self._grow(self.world)
        roots = {tree.links[0] for tree in self._trees}
        children = {self.link_of[joint.target1] for joint in self.joints if joint.settings.kind in D6_KINDS}
        for link in sorted(links, key=lambda each: (each.body not in roots, each in children)):
            if link.parent is None and link.body:
                self._float(link)
        for link in (self.world, *links):
            link.children.sort(key=lambda each: each.note.order or np.inf)

    def dissolve_mounts(self) -> None:
        """The mount that an articulation needs under a joint to the world is of no use in a file."""
        for link in list(self.world.children):
            if link.note.role == "helper" and not (link.chain or link.is_free or link.colliders):
                self._dissolve(link)

    def moves(self, node: Node | None) -> bool:
        body = self.owners[node]
        return bool(body and body.settings.kind == "DYNAMIC" and not body.settings.disable_simulation)

    def ends(self, joint: Joint) -> tuple[Link, Link]:
        return self.link_of[joint.target0], self.link_of[joint.target1]

    def hang(self, child: Link, parent: Link, joint: Joint, *, backwards: bool) -> None:
        """Attach a link by a joint. `backwards`, the parent carries frame 1."""
        moved = as_weld(joint) if joint in self._welded else joint
        chain = coordinates_of(moved, balls=self._balls, articulated=joint in self.articulated)
        d6 = as_d6(moved)
        near, far = (d6.frame1, d6.frame0) if backwards else (d6.frame0, d6.frame1)
        child.joint, child.chain = joint, chain[::-1] if backwards else chain
        end = place_chain(child.chain, parent.pose @ parent.local(near), -1 if backwards else 1, self._rest_of)
        child.pose, child.parent = end @ invert_pose(child.local(far)), parent
        parent.children.append(child)
        self.chains[joint] = chain

    def _is_used(self, joint: Joint, report: Report) -> bool:
        settings = joint.settings
        if not settings.active or settings.broken:
            report.dropped(joint.node.name, "active", "the joint is inactive or broken, so it is left out")
            return False
        if not np.isfinite([joint.frame0, joint.frame1]).all():
            raise AssetError.about(joint.node.name, "its frames are not numbers")
        is_idle = self.owners[joint.target0] is self.owners[joint.target1] or not (
            self.moves(joint.target0) or self.moves(joint.target1)
        )
        if is_idle and settings.kind in (*D6_KINDS, "DISTANCE"):
            report.dropped(joint.node.name, "kind", "the joint moves no dynamic body, so it is left out")
            return False
        return True

    def _find_links(self) -> list[Link]:
        asset = self.asset
        bodies, compounds = {body.node: body for body in asset.bodies}, asset.colliders_by_body()
        solid = {collider.node for collider in asset.colliders}
        named = {node for joint in self.joints for node in (joint.target0, joint.target1)}
        named |= {node for pair in asset.filtered_pairs for node in pair}
        busy = solid | {joint.node for joint in asset.joints} | {node.parent for node in asset.nodes}
        links = []
        for node in asset.nodes:
            above, note, body = self.link_of[node.parent], note_of(node), bodies.get(node)
            is_loose = self.owners[node] is None
            is_marker = not (is_loose or node in busy or node.visuals or node.source.kept or node.source.path)
            stands_alone = is_loose and (node in named or (node in solid and _is_animated(node)))
            if note.role == "world" or not (body or note.role == "frame" or is_marker or stands_alone):
                self.link_of[node] = above
            else:
                self.link_of[node] = link = Link(node, note, body)
                links.append(link)
                if is_marker and not body:
                    note.role = "frame"
                if body and (self.moves(node) or body.settings.mass):
                    link.mass = mass_properties(body, compounds[body])
                if not (body and self.moves(node)):
                    self._join(self.world if link.is_kinematic or (body and self.moves(node.parent)) else above, link)
            self.link_of[node].nodes.append(node)
        for collider in asset.colliders:
            self.link_of[collider.node].colliders.append(collider)
        return links

    def _set_of(self, link: Link) -> Link:
        while (above := self._sets.get(link, link)) is not link:
            self._sets[link] = link = self._sets.get(above, above)
        return link

    def _join(self, first: Link, second: Link, joint: Joint | None = None) -> bool:
        """False if something else connects the two already."""
        sets = self._set_of(first), self._set_of(second)
        if sets[0] is sets[1]:
            return False
        self._sets[sets[1]] = sets[0]
        self._edges[first].append((second, joint))
        self._edges[second].append((first, joint))
        return True

    def _choose_joints(self) -> None:
        """A loop is cut where the user has said so, and else at the joint that loses least."""

        def rank(joint: Joint) -> tuple[bool, bool, int]:
            is_ball = joint.settings.kind == "SPHERICAL"
            return joint not in self.articulated, joint.settings.exclude_from_articulation, is_plain(joint) + is_ball

        for joint in sorted((each for each in self.joints if each.settings.kind in D6_KINDS), key=rank):
            # MJCF keeps an imported equality as one, also where it holds a body that is otherwise free.
            is_equality = self._balls and note_of(joint.node).role == "loop"
            if is_equality or not self._join(*self.ends(joint), joint):
                self.loops.append(joint)

    def _float(self, link: Link) -> None:
        while above := next((each for each, joint in self._edges[link] if not joint and _is_above(each, link)), None):
            link = above
        assert link.node is not None
        link.parent, link.is_free = self.world, True
        link.pose = link.node.pose @ np.reshape(link.note.rest or np.eye(4), (4, 4))
        self.world.children.append(link)
        self._grow(link)

    def _grow(self, root: Link) -> None:
        reached = [root]
        for link in reached:
            for other, joint in self._edges[link]:
                if other is link.parent or other.node is None:
                    continue
                reached.append(other)
                if joint:
                    self.hang(other, link, joint, backwards=self.link_of[joint.target0] is other)
                else:
                    other.parent, other.pose = link, link.pose @ link.local(other.node.pose)
                    other.weld = (link if _is_above(link, other) else other).note.weld
                    link.children.append(other)

    def _dissolve(self, link: Link) -> None:
        if any(node.visuals for node in link.nodes):
            return
        place = self.world.children.index(link)
        self.world.children[place : place + 1] = link.children
        self.world.children.sort(key=lambda each: each.note.order or np.inf)
        for child in link.children:
            child.parent = self.world
        self.link_of |= dict.fromkeys(link.nodes, self.world)


def _is_above(frame: Link, link: Link) -> bool:
    return frame.note.above and frame.node is not None and link.node in list(frame.node.lineage())[1:]


def is_plain(joint: Joint) -> bool:
    """A weld, or a hinge or ball with no limit, drive or friction: equality constraints say all of it."""
    settings = joint.settings
    if settings.kind not in ("FIXED", "REVOLUTE", "SPHERICAL") or settings.mimic.enabled or joint.tendons:
        return False
    return not any(
        axis.motion == "LIMITED" or axis.drive.enabled or axis.dynamic_friction or axis.viscous_friction
        for axis in moving_axes(as_d6(joint).settings).values()
    )
