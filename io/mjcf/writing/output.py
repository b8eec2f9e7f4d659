"""The document that is being written, and what became of each part in it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....model.analysis.springs import Mechanism
from ....model.asset import Asset, Body, Collider, Joint, Node
from ....model.report import Report
from ....model.transforms import Array, quaternion_from_rotation
from ...common.companions import Companion, Paths
from ...common.xml_tree import Element, serialize
from ...robots.axes import Coordinate
from ...robots.mesh_writing import Files
from ...robots.names import FileNames
from ...robots.notes import Note, kept_on, note_of
from ...robots.spelling import coordinates
from ...robots.tree import Link, LinkTree

RIGID = "rigid"
"""The class of all that did not come from MJCF. MuJoCo's own defaults are much softer than the preview."""
SECTIONS = ("compiler", "option", "size", "visual", "statistic", "default", "asset", "worldbody")
SECTIONS += ("contact", "equality", "tendon", "actuator", "sensor", "custom", "keyframe")


class JointName(NamedTuple):
    name: str
    shift: float = 0.0
    """MuJoCo's position, less ours."""


class Actuator(NamedTuple):
    name: str
    per_position: float
    per_velocity: float
    offset: float

    def control(self, target_position: float, target_velocity: float) -> float:
        """The `ctrl` that gives the drive these targets."""
        return self.per_position * target_position + self.per_velocity * target_velocity + self.offset


@dataclass
class Document:
    """An axis of a joint is named by its block of `JointSettings`: `angular`, `linear`, `angular_x` and so on."""

    root: Element = field(default_factory=lambda: Element("mujoco", {}))
    files: list[tuple[Companion, Element]] = field(default_factory=list)
    """Meshes and images, each with the element that is to name it."""
    bodies: dict[Body, str] = field(default_factory=dict)
    """Each has the frame of its node's `pose`. A file lacks the mounts that only an articulation needs."""
    mocap: dict[Node, str] = field(default_factory=dict)
    """The mocap body of each kinematic body's node, and of each animated static collider's."""
    joints: dict[tuple[Joint, str], JointName] = field(default_factory=dict)
    """The three turns of a ball have the same name."""
    equalities: dict[Joint, list[str]] = field(default_factory=dict)
    """Of joints that close a loop, of gears and racks, and of followers."""
    tendons: dict[Joint, str] = field(default_factory=dict)
    """Of distance joints."""
    actuators: dict[tuple[Joint, str], Actuator] = field(default_factory=dict)
    """Of drives, except those that are written as the actuators and springs that they were imported from."""
    key: str = ""
    """The keyframe that holds the start, if that differs from MuJoCo's own."""

    def text(self, paths: Paths | None = None) -> bytes:
        """Without `paths` it names the files as `assets` does."""
        for number, (file, element) in enumerate(self.files):
            element.set(file=f"{number}-{file.name}" if paths is None else paths[file])
        return serialize(self.root)

    def assets(self) -> dict[str, bytes]:
        """For `MjModel.from_xml_string`."""
        return {f"{number}-{file.name}": file.contents[""] or b"" for number, (file, _) in enumerate(self.files)}


class State(NamedTuple):
    """The start of one of MuJoCo's joints."""

    name: str
    position: list[float]
    velocity: list[float]
    is_default: bool


class Output:
    def __init__(self, asset: Asset, report: Report, *, for_running: bool) -> None:
        self.asset, self.report, self.for_running = asset, report, for_running
        self.document, self.names, self.files = Document(), FileNames(), Files(report)
        self.sections = {name: Element(name, {}) for name in SECTIONS}
        self.tree = LinkTree(asset, report, balls=True, rest_of=self._rest_of)
        if not for_running:
            self.tree.dissolve_mounts()
        self.robots = {
            node: kept for node in asset.nodes if self.note(node).role == "robot" and (kept := self.kept(node))
        }
        self.elements: dict[Link, Element] = {self.tree.world: self.sections["worldbody"]}
        self.body_names: dict[Link, str] = {self.tree.world: self.names.new("body", "world")}
        self.joint_elements: dict[Coordinate, Element] = {}
        self.geoms: dict[Collider, list[Element]] = defaultdict(list)
        self.states: list[State] = []
        self.controls: list[float] = []
        self.gains: dict[Coordinate, tuple[float, float]] = {}
        """The stiffness and damping of each drive that is written as an actuator of ours."""

    @cached_property
    def mechanism(self) -> Mechanism:
        return Mechanism(self.asset)

    def kept(self, node: Node | None) -> Element | None:
        return None if self.for_running else kept_on(node, "mjcf")

    def note(self, node: Node | None) -> Note:
        return Note() if self.for_running else note_of(node)

    def tuning(self, node: Node, tag: str) -> dict[str, str]:
        """The attributes that the part was imported with and that are no settings of ours, or else our class."""
        kept = self.kept(node)
        return dict(kept.attributes) if kept and kept.tag == tag else {"class": RIGID}

    def joint_name(self, coordinate: Coordinate) -> JointName:
        return self.document.joints[coordinate.joint, coordinate.block]

    def _rest_of(self, coordinate: Coordinate) -> float:
        """An imported joint keeps the file's pose. A ball has no `ref`, so its limit and its drives count from zero."""
        counts_from_zero = coordinate.in_ball and coordinate.joint.settings.kind == "D6"
        has_cone = coordinate.in_ball and coordinate.joint.settings.cone.angle0 is not None
        return 0.0 if counts_from_zero or has_cone or self.kept(coordinate.joint.node) else coordinate.start


def wxyz(pose: Array) -> Array:
    return np.roll(quaternion_from_rotation(pose), 1)


def placement(pose: Array) -> dict[str, str]:
    """Without what is at its default."""
    attributes = {"pos": coordinates(pose[:3, 3]), "quat": coordinates(wxyz(pose))}
    return {name: text for name, text in attributes.items() if text not in ("0 0 0", "1 0 0 0")}
