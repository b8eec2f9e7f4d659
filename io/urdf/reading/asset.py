"""Reading a file, step by step."""

from pathlib import Path

import numpy as np

from ....model.asset import Asset, Joint, Node
from ....model.mass import MassProperties
from ....model.report import AssetError, Report
from ...common import limits
from ...common.documents import parse_document, read_bytes
from ...common.xml_tree import Element
from ...formats import named_values
from ...robots.assembly import Assembly, Part, is_single, mass_values
from ...robots.notes import HOME, keep
from ..kept import left_over
from ..packages import Packages
from .base import moves_about
from .joints import read_mimic, read_move, type_of
from .macros import expand, has_macros
from .shapes import LinkShape, ShapeReader
from .values import Values

BASES = ("AUTO", "FIXED", "FLOATING")
POINT_RADIUS = 0.01
"""A link with a mass, no inertia and no collider gets the inertia of a ball of this radius."""
_MOMENTS = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")


def read_file(path: Path | str, report: Report, *, base: str = "AUTO", package: str = "", xacro_arg: str = "") -> Asset:
    """Read URDF or xacro. Local damage is reported; a file that is no use raises `AssetError`.

    `package` is a list of NAME=DIR and `xacro_arg` one of NAME=VALUE, with commas between.
    """
    if base not in BASES:
        raise ValueError(f"base must be one of {', '.join(BASES)}, not {base!r}")
    path = Path(path)
    packages, arguments = Packages(path, named_values(package, "NAME=DIR")), named_values(xacro_arg, "NAME=VALUE")
    root = parse_document(read_bytes(path), path.name, "URDF", "robot", report, prefixes=True)
    if path.suffix.lower() == ".xacro" or has_macros(root):
        root = parse_document(
            expand(path, packages, arguments, report), path.name, "URDF", "robot", report, prefixes=True
        )
    elif arguments:
        report.warn(path.name, "xacro_arg", "the file has no macros, so the arguments are not used")
    return _Reader(root, Values(path.name, report), packages).read(root.get("name").strip() or path.stem, base)


class _Reader:
    def __init__(self, root: Element, values: Values, packages: Packages) -> None:
        self._root, self._values = root, values
        self._shape_reader = ShapeReader(root, values, packages)
        self._links, self._joints = self._by_name("link"), self._by_name("joint")
        self._home = next((each for each in root.find_all("group_state") if each.get("name") == HOME), None)
        self._elements: dict[Part, tuple[Element, Element | None]] = {}
        self._shapes: dict[Part, list[LinkShape]] = {}
        self._mended: set[Part] = set()

    def read(self, name: str, base: str) -> Asset:
        if not self._links:
            has_macros_only = " If it only defines macros, import the file that uses them" * self._is_xacro()
            raise AssetError(f"{self._values.file_name}: the robot has no links.{has_macros_only}".rstrip("."))
        assembly = Assembly(name, self._read_tree(base), self._values.report, self_collisions=False)
        joints = {part.moves[0].name: part.joints[0] for part in self._elements if part.moves}
        for part in self._elements:
            self._add_shapes(assembly, part)
            self._keep(part, joints)
        others = [each for each in self._root.children if each.tag not in ("link", "joint", "material")]
        kept = Element(
            "robot", {key: text for key, text in self._root.attributes.items() if key not in ("name", "version")}
        )
        kept.children = [each for each in others if each is not self._home]
        _keep_on(assembly.robot, kept)
        return assembly.finish()

    def _is_xacro(self) -> bool:
        return self._values.file_name.lower().endswith(".xacro")

    def _by_name(self, tag: str) -> dict[str, Element]:
        found: dict[str, Element] = {}
        limits.LINKS.check(len(elements := self._root.find_all(tag)), self._values.file_name)
        for element in elements:
            if not (name := element.get("name").strip()):
                name = f"{tag}_at_line_{element.line}"
                self._values.error(element, f"it has no name, and is called {name}")
            if name in found:
                self._values.error(element, f"a {tag} of this name is at line {found[name].line}; this one is left out")
            element.set(name=name)
            found.setdefault(name, element)
        return found

    def _parents(self) -> dict[str, tuple[str, Element]]:
        """For each link but the roots: its parent, and the joint."""
        parents: dict[str, tuple[str, Element]] = {}
        for joint in self._joints.values():
            parent, child = (end.get("link").strip() if (end := joint.find(tag)) else "" for tag in ("parent", "child"))
            if parent == "world" and parent not in self._links:
                self._links = {parent: Element("link", {"name": parent}), **self._links}
            above = parent
            while above != child and above in parents:
                above = parents[above][0]
            if missing := [each for each in (parent, child) if each not in self._links]:
                self._values.error(joint, f"there is no link '{missing[0]}', so the joint is left out")
            elif child in parents or above == child:
                self._values.error(joint, f"it would close a loop at {child}, which URDF forbids, so it is left out")
            else:
                parents[child] = parent, joint
        return parents

    def _read_tree(self, base: str) -> Part:
        parents, world = self._parents(), Part("")
        children: dict[str, list[str]] = {}
        for child, (parent, _) in parents.items():
            children.setdefault(parent, []).append(child)
        roots = [name for name in self._links if name not in parents]
        if len(roots) > 1:
            message = f"nothing joins the links {', '.join(roots[:5])}, so each is a base of its own"
            self._values.report.error(self._values.file_name, "link", message)
        starts = {
            each.get("name"): self._values.number(each, "value", 0.0)
            for each in (self._home or Element("", {})).children
        }
        waiting = [(name, world, 1) for name in reversed(roots)]
        while waiting:
            name, parent, depth = waiting.pop()
            limits.DEPTH.check(depth, self._values.file_name)
            is_world = (
                name == "world" and name in roots and base != "FLOATING" and not self._links[name].find("inertial")
            )
            part = world if is_world else Part(name, parent)
            part.name, part.note.order = name, len(self._elements) + 1
            self._elements[part] = self._links[name], (joint := parents[name][1] if name in parents else None)
            self._read_link(part)
            if joint:
                self._attach(part, joint, starts.get(joint.get("name"), 0.0), base if parent is world else "")
            waiting += [(child, part, depth + 1) for child in reversed(children.get(name, ()))]
        for part in (each for each in world.children if each.name in roots):
            # PyBullet fixes a base whose mass is given as zero.
            is_fixed = part.name == "world" or (
                part.is_solid and not part.mass and self._links[part.name].find("inertial")
            )
            if base == "FLOATING" or (base == "AUTO" and not is_fixed and moves_about(part)):
                part.attachment = "free"
        return world

    def _attach(self, part: Part, joint: Element, start: float, base: str) -> None:
        """`base` is empty unless the joint is to the world."""
        kind, part.local = type_of(joint, self._values), self._values.origin(joint)
        if kind == "fixed" or (kind == "floating" and base):
            part.weld, part.attachment = joint.get("name"), "fixed" if kind == "fixed" or base == "FIXED" else "free"
        else:
            part.attachment, part.moves = "jointed", [read_move(joint, kind, start, self._values)]
            part.moves[0].settings.mimic.enabled = joint.find("mimic") is not None

    def _read_link(self, part: Part) -> None:
        values, link = self._values, self._elements[part][0]
        shapes = (self._shape_reader.read(each) for each in link.children if each.tag in ("visual", "collision"))
        self._shapes[part] = list(filter(None, shapes))
        part.is_solid = any(each.visual is None for each in self._shapes[part])
        if not (inertial := link.find("inertial")) or not (mass := values.amount(inertial.find("mass"), "value")):
            return
        frame, moments = values.origin(inertial), inertial.find("inertia")
        tensor = np.reshape([values.number(moments, name, 0.0) for name in _MOMENTS], (3, 3))
        principal, axes = np.linalg.eigh(frame[:3, :3] @ tensor @ frame[:3, :3].T)
        if principal[0] <= 0:
            self._mended.add(part)
            if principal[2] > 0:
                principal = np.maximum(principal, max(principal[2] - principal[1], 1e-4 * principal[2]))
                principal[:2] = np.maximum(principal[:2], principal[2] / 2 * (principal[:2].sum() < principal[2]))
                mend = "the smaller moments are raised"
            else:
                principal = np.full(3, 0.0 if part.is_solid else 0.4 * mass * POINT_RADIUS**2)
                mend = "that of its colliders is used" if part.is_solid else "that of a 2 cm ball is used"
            values.report.approximated(part.name, "inertia", f"the inertia is not above zero about every axis; {mend}")
        part.mass = MassProperties(mass, frame[:3, 3], (axes * principal) @ axes.T)

    def _add_shapes(self, assembly: Assembly, part: Part) -> None:
        for shape in self._shapes[part]:
            name = shape.element.get("name").strip()
            node = assembly.add_shape(
                part, name or f"{part.name}_{shape.element.tag}", shape.local, is_named=bool(name)
            )
            if shape.visual:
                node.visuals = [shape.visual]
            else:
                assembly.add_collider(node, shape.settings, shape.mesh)
            _keep_on(node, left_over(shape.element))

    def _keep(self, part: Part, joints: dict[str, Joint]) -> None:
        """What we do not model, and what could not be read, goes out again as it came."""
        link, joint = self._elements[part]
        read = {shape.element for shape in self._shapes[part]}
        kept = left_over(link)
        kept.children += [each for each in link.children if each.tag in ("visual", "collision") and each not in read]
        if (inertial := link.find("inertial")) and (part in self._mended or not part.mass):
            kept.children.append(inertial)
            part.note.imported = mass_values(part.body.settings) if part.body else []
        if joint:
            extras, own = left_over(joint), part.joints[0] if part.moves else None
            if own:
                own.settings.mimic.enabled = False
            if (mimic := joint.find("mimic")) and not (
                own and is_single(own) and read_mimic(mimic, own, joints, self._values)
            ):
                extras.children.append(mimic)
            if own:
                _keep_on(own.node, extras)
            elif extras.attributes or extras.children:
                kept.children.append(extras)
        _keep_on(part.node, kept)


def _keep_on(node: Node, element: Element) -> None:
    if element.attributes or element.children:
        keep(node, "urdf", element)
