"""What an import remembers on a node, so that an export can give the file its old shape again."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Literal

import numpy as np

from ...model.asset import Node
from ...model.report import Report
from ..common.kept import BOOKKEEPING
from ..common.xml_tree import Element, parse, serialize

Role = Literal["", "robot", "world", "frame", "helper", "massless", "shape", "loop"]
HOME = "home"
"""The name of the start pose: of MJCF's keyframe, and of the group state that a URDF file gets."""


@dataclass
class Note:
    role: Role = ""
    """A `frame` is a link that is no body. A `helper` is a body or a weld that the file did not have.

    A `massless` body had no mass in the file, a `shape` is a visual, collider or site, and a `loop` is an equality.
    """
    name: str = ""
    """In the file."""
    order: int = 0
    """A link's place in the file, from 1. It decides the order of an export's joint coordinates."""
    above: bool = False
    """In the file, this frame was the parent of the link that it now hangs on."""
    weld: str = ""
    """The name of the fixed joint between this link and the one that it hangs on."""
    ref: float = 0.0
    """The file's value of a joint that is at our zero."""
    rest: list[float] = field(default_factory=list)
    """A free body's pose in the file, as a 4x4 matrix in the pose that it starts in."""
    imported: list[float] = field(default_factory=list)
    """The values that the import gave the part, which tell whether it has been edited since."""
    motor: float = 0.0
    """The force limit of a joint's motors, if none of them has gains."""
    unsimulated: list[str] = field(default_factory=list)
    """On the robot: what was kept and changes the motion in the file's own engine, but not here."""

    def store(self, node: Node) -> None:
        node.source.kept[BOOKKEEPING] = json.dumps({name: value for name, value in asdict(self).items() if value})


def note_of(node: Node | None) -> Note:
    stored = json.loads(node.source.kept.get(BOOKKEEPING, "{}")) if node else {}
    return Note(**{each.name: stored[each.name] for each in fields(Note) if each.name in stored})


def robot_of(node: Node) -> Node | None:
    """The Empty that holds all that came from the node's file."""
    return next((each for each in node.lineage() if note_of(each).role == "robot"), None)


def is_unchanged(imported: Sequence[float], values: Sequence[float]) -> bool:
    """Forgives the single precision in which Blender stores them."""
    return len(imported) == len(values) and bool(np.allclose(imported, values, rtol=1e-5, atol=1e-9))


def keep(node: Node, format_name: str, element: Element) -> None:
    node.source.kept[format_name] = serialize(element).decode().partition("\n")[2]


def kept_on(node: Node | None, format_name: str) -> Element | None:
    text = node.source.kept.get(format_name) if node else None
    return parse(text.encode(), node.name, Report(), prefixes=True) if node and text else None
