"""A file's tree of links as bodies, frames, joints and articulations.

Links that are fixed to each other form a cluster. Those with mass become bodies, and the others hang on them as frames.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ...model.asset import Articulation, Asset, Body, Collider, Joint, Node
from ...model.joint_axes import FAR_LIMIT, moving_axes
from ...model.mass import MassProperties
from ...model.report import Report
from ...model.settings import ArticulationSettings, BodySettings, ColliderSettings, JointSettings
from ...model.shapes import Mesh
from ...model.transforms import Array, as_vector, compose, euler_from_rotation, invert_pose, rotation_about
from .losses import report_for_all
from .names import ObjectNames
from .notes import Note, Role

LIGHT_SHARE = 1e-4
"""A link that must be a body and has neither mass nor shape gets this share of the mass and inertia that it carries."""
_FALLBACK = MassProperties(1.0, np.zeros(3), np.eye(3) * 0.004)


@dataclass(eq=False)
class Move:
    """One of the joints between a link and its parent."""

    name: str
    settings: JointSettings
    frame: Array
    """In the link."""
    motion: Array = field(default_factory=lambda: np.eye(4))
    """Frame 1 in frame 0 at the start."""
    note: Note = field(default_factory=Note)


@dataclass(eq=False)
class Part:
    """A link as its file has it. The world is the one without a parent."""

    name: str
    parent: "Part | None" = field(default=None, repr=False)
    local: Array = field(default_factory=lambda: np.eye(4))
    """In its parent, with its joints at zero."""
    attachment: Literal["fixed", "jointed", "free", "kinematic"] = "fixed"
    moves: list[Move] = field(default_factory=list)
    mass: MassProperties | None = None
    is_solid: bool = False
    weld: str = ""
    """The file's name for a fixed or free attachment."""
    note: Note = field(default_factory=Note)
    children: "list[Part]" = field(default_factory=list, repr=False)
    node: Node = field(default_factory=lambda: Node(""))
    body: Body | None = None
    joints: list[Joint] = field(default_factory=list)
    """One for each move, or the weld of a body."""

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)

    def below(self, *, fixed_only: bool = False) -> "Iterator[Part]":
        """Itself and its descendants, depth first."""
        waiting: list[Part] = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += [each for each in part.children[::-1] if each.attachment == "fixed" or not fixed_only]


def axis_frame(direction: Array, anchor: Array | None = None) -> tuple[str, Array]:
    """The nearest of a joint's three axes, and a frame that is turned as little as puts that axis on `direction`."""
    index = int(np.abs(direction).argmax())
    own, wanted = np.eye(3)[index], direction / np.linalg.norm(direction)
    normal = np.cross(own, wanted)
    sine = float(np.linalg.norm(normal))
    turn = rotation_about(normal if sine > 1e-12 else np.roll(own, 1), float(np.arctan2(sine, own @ wanted)))
    return "XYZ"[index], compose((0, 0, 0) if anchor is None else anchor, turn)


def single_move(name: str, turns: bool, direction: Array, position: float, anchor: Array | None = None) -> Move:
    """A hinge or a slider that starts at `position`."""
    axis, frame = axis_frame(direction, anchor)
    settings, along = JointSettings(kind="REVOLUTE" if turns else "PRISMATIC", axis=axis), np.eye(3)["XYZ".index(axis)]
    (settings.angular if turns else settings.linear).start_position = position or None
    motion = compose(rotation=rotation_about(along, position)) if turns else compose(along * position)
    return Move(name, settings, frame, motion)


def couple(follower: Joint, leader: Joint, ratio: float, offset: float) -> None:
    mimic, follower.leader = follower.settings.mimic, leader
    mimic.enabled, mimic.ratio = True, ratio
    setattr(mimic, "linear_offset" if follower.settings.kind == "PRISMATIC" else "angular_offset", offset)
    # PhysX couples no hinge that has no limits.
    for hinge in (each.settings.angular for each in (follower, leader) if each.settings.kind == "REVOLUTE"):
        if hinge.motion == "FREE":
            hinge.motion, hinge.lower, hinge.upper = "LIMITED", -FAR_LIMIT, FAR_LIMIT


def is_single(joint: Joint) -> bool:
    return joint.settings.kind in ("REVOLUTE", "PRISMATIC") and len(moving_axes(joint.settings)) == 1


def mass_values(settings: BodySettings) -> list[float]:
    """What tells whether a body's mass has been edited since its import."""
    return [settings.mass or 0, settings.density or 0, *(settings.center_of_mass or ()), *(settings.inertia or ())]


class Assembly:
    """All objects go under one Empty, `robot`. The bodies lie side by side there, since a parent holds nothing."""

    def __init__(self, name: str, world: Part, report: Report, *, self_collisions: bool) -> None:
        self.asset, self.world, self._report = Asset(), world, report
        self._self_collisions = self_collisions
        self._names = ObjectNames()
        self._notes: dict[Node, Note] = {}
        self._weighed: dict[bool, list[str]] = {True: [], False: []}
        self.parts = list(world.below())
        # Links are named first and then joints, so that the file's own names stay as they are.
        for part in self.parts[not world.name :]:
            part.node = self.add_node(part.name, "link", None, np.eye(4), part.note)
        joint_nodes = {
            move: self.add_node(move.name, "joint", None, np.eye(4), move.note)
            for part in self.parts
            for move in part.moves
        }
        self.robot = self.add_node(name, "robot", None, np.eye(4), Note("robot"))
        if world.name:
            world.node.parent, world.note.role = self.robot, "world"
        self._base: Node | None = None
        self._hang_on_mount()
        for part in self.parts[1:]:
            self._place(part, joint_nodes)
        for part in self.parts[1:]:
            if part.attachment != "fixed" or part.parent is world:
                self._make_cluster(part)
        for computed, names in self._weighed.items():
            given = "the mass of its colliders at 1000 kg/m³" if computed else "a very small mass"
            message = f"it has no mass and must be a body, so it gets {given}"
            report_for_all(report, names, "mass", message, dropped=False)

    def add_node(self, name: str, kind: str, parent: Node | None, matrix: Array, note: Note) -> Node:
        """The note is stored by `finish`, and may be changed until then."""
        node = Node(self._names.new(name, kind), parent, matrix)
        note.name = note.name or name * (note.role not in ("helper", "shape"))
        self.asset.nodes.append(node)
        self._notes[node] = note
        return node

    def note(self, node: Node) -> Note:
        return self._notes[node]

    def add_shape(self, part: Part, name: str, local: Array, *, is_named: bool = True) -> Node:
        parent = part.node if part.name else self.robot
        return self.add_node(name, "geom", parent, parent.matrix @ local, Note("shape", name * is_named))

    def add_collider(self, node: Node, settings: ColliderSettings, mesh: Mesh | None = None) -> Collider:
        self.asset.colliders.append(collider := Collider(node, settings, mesh))
        node.collision_only = not node.visuals
        return collider

    def add_loop(self, name: str, settings: JointSettings, ends: tuple[Part, Part], frames: list[Array]) -> Joint:
        """A joint outside the articulations. Its frames are in the two links."""
        first, second = (part.node.matrix @ frame for part, frame in zip(ends, frames, strict=True))
        targets = [None if part is self.world else part.node for part in ends]
        node = self.add_node(name, "joint", targets[0] or self.robot, first, Note("loop"))
        self.asset.joints.append(joint := Joint(node, settings, targets[0], targets[1], first, second))
        return joint

    def finish(self) -> Asset:
        asset = self.asset
        paired = {node for pair in asset.filtered_pairs for node in pair}
        for root in (each for each in asset.articulations if each.node in paired):
            # To PhysX, a filter on an articulation's root is one on all its links.
            base = root.node
            root.node = self.add_node(f"{base.name}_articulation", "link", base.parent, base.matrix, Note("helper"))
            base.parent = root.node
        depths: dict[Node | None, int] = {None: 0}
        for node in asset.nodes:
            self._notes[node].store(node)
            unknown: list[Node] = []
            for each in node.lineage():
                if each in depths:
                    break
                unknown.append(each)
            for each in reversed(unknown):
                depths[each] = depths[each.parent] + 1
        asset.nodes.sort(key=depths.__getitem__)
        return asset

    def _hang_on_mount(self) -> None:
        """An articulation is fixed by one weld. So joints to the world, and several bases, need a body to hang on."""
        tops = [each for each in self.world.children if each.attachment in ("fixed", "jointed")]
        held = [each for each in tops if not self._is_static(each) and not _is_outside(each)]
        if len(held) > 1 or any(each.moves for each in held):
            self._base = self.add_node(f"{self.robot.name}_mount", "link", self.robot, np.eye(4), Note("helper"))
            self._add_body(self._base, _light(held[0]))
            self._articulate(self._weld(f"{self._base.name}_weld", "helper", None, self._base).node)

    def _is_static(self, top: Part) -> bool:
        return top.parent is self.world and all(each.attachment == "fixed" for each in top.below())

    def _holder(self, part: Part) -> Node | None:
        assert part.parent is not None
        return part.parent.node if part.parent is not self.world else None if _is_outside(part) else self._base

    def _place(self, part: Part, joint_nodes: dict[Move, Node]) -> None:
        assert part.parent is not None
        pose, holder = part.parent.node.matrix @ part.local, self._holder(part)
        for move in part.moves:
            node, target, hinge = joint_nodes[move], part.node, move.settings.angular
            if hinge.motion == "LIMITED" and not hinge.lower <= 0 <= hinge.upper:
                # Its frames alone could mean a whole turn further on, nearer to its limits.
                hinge.start_position = hinge.start_position or 0.0
            node.matrix, node.parent = pose @ move.frame, holder or self.robot
            pose = node.matrix @ move.motion @ invert_pose(move.frame)
            if move is not part.moves[-1]:
                target = self.add_node(f"{move.name}_link", "link", self.robot, pose, Note("helper"))
                self.note(target).order = part.note.order
                self._add_body(target, _light(part))
            part.joints.append(Joint(node, move.settings, holder, target, node.matrix, node.matrix @ move.motion))
            holder = target
        self.asset.joints += part.joints
        part.node.matrix = pose

    def _make_cluster(self, top: Part) -> None:
        cluster = list(top.below(fixed_only=True))
        if top.attachment == "kinematic" or self._is_static(top):
            self._make_unmoved(cluster)
            return
        bodies = [each for each in cluster if each.mass] or [each for each in cluster if each.is_solid] or [top]
        for part in cluster:
            part.node.parent, part.note.weld = part.parent and part.parent.node, part.weld
            part.note.role = "frame"
        for part in bodies:
            part.node.parent, part.note.role = self.robot, "" if part.mass else "massless"
            part.body = self._add_body(part.node, part.mass or (None if part.is_solid else _light(part)))
            if not part.mass:
                part.note.imported = mass_values(part.body.settings)
                self._weighed[part.is_solid].append(part.node.name)
        below = bodies[0]
        while below is not top and (above := below.parent):
            above.node.parent, above.note.above, above.note.weld = below.node, True, below.weld
            below = above
        for part in bodies[1:] + [top] * (top.attachment == "fixed"):
            name, role = (part.weld, "") if part.weld else (f"{part.name}_weld", "helper")
            part.joints.append(self._weld(name, role, self._holder(part), part.node))
        if top.attachment == "free":
            self.note(bodies[0].node).weld = top.weld
        self._root_tree(top, bodies)

    def _root_tree(self, top: Part, bodies: list[Part]) -> None:
        assert top.parent is not None
        carrier = top.parent
        while carrier.attachment == "fixed" and carrier.parent:
            carrier = carrier.parent
        if top.joints and carrier.attachment == "kinematic":
            top.joints[0].settings.exclude_from_articulation = True
        if top.attachment == "fixed" and not self._base:
            self._articulate(top.joints[0].node)
        elif top.attachment == "free" or top.joints[0].settings.exclude_from_articulation:
            is_jointed = any(each.moves and not _is_outside(each) for each in list(top.below())[1:])
            if len(top.moves) > 1 and (first := top.joints[0].target1):
                self._articulate(first)
            elif len(bodies) > 1 or is_jointed:
                self._articulate(bodies[0].node)

    def _make_unmoved(self, cluster: list[Part]) -> None:
        top = cluster[0]
        for part in cluster:
            assert part.parent is not None
            part.node.parent, part.note.weld = self.robot if part is top else part.parent.node, part.weld
            if part is top and top.attachment == "kinematic":
                part.body = self._add_body(part.node, part.mass, "KINEMATIC")
            elif part.mass and top.attachment == "fixed":
                part.body = self._add_body(part.node, part.mass, "STATIC")
            else:
                part.note.role = "frame"

    def _add_body(self, node: Node, mass: MassProperties | None, kind: str = "DYNAMIC") -> Body:
        # Neither format knows PhysX's default damping of a body's spin.
        settings = BodySettings(kind, angular_damping=0.0)
        if mass:
            settings.mass, settings.center_of_mass = mass.mass, as_vector(mass.center)
        if mass and mass.inertia.any():
            moments, axes = mass.principal()
            settings.inertia, settings.principal_axes = as_vector(moments), euler_from_rotation(axes)
        self.asset.bodies.append(body := Body(node, settings))
        return body

    def _weld(self, name: str, role: Role, holder: Node | None, held: Node) -> Joint:
        node = self.add_node(name, "joint", holder or self.robot, held.matrix, Note(role))
        self.asset.joints.append(joint := Joint(node, JointSettings("FIXED"), holder, held, held.matrix, held.matrix))
        return joint

    def _articulate(self, node: Node) -> None:
        self.asset.articulations.append(Articulation(node, ArticulationSettings(self_collisions=self._self_collisions)))


def _is_outside(part: Part) -> bool:
    return any(move.settings.exclude_from_articulation for move in part.moves)


def _light(part: Part) -> MassProperties:
    carried = next((each.mass for each in part.below() if each.mass and each.mass.inertia.any()), _FALLBACK)
    moment = LIGHT_SHARE * float(np.trace(carried.inertia)) / 3
    return MassProperties(LIGHT_SHARE * carried.mass, np.zeros(3), np.eye(3) * moment)
