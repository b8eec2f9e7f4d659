"""A link's inertia, visuals and colliders, with their meshes and materials."""

import numpy as np

from ....model.asset import Node
from ....model.mass import MassProperties
from ....model.report import Report
from ....model.shapes import Box, Capsule, Cylinder, Mesh, Plane, Sphere
from ....model.transforms import Array, compose, euler_from_rotation
from ....model.visuals import Look, Visual
from ...common.companions import Companion
from ...common.xml_tree import Element
from ...robots.losses import report_for_all
from ...robots.mesh_writing import Files, obj_bytes, stl_bytes
from ...robots.names import FileNames, name_in_file
from ...robots.notes import kept_on, note_of
from ...robots.shapes import Shape, solid_shapes, visible_shapes
from ...robots.spelling import amounts, coordinates
from ...robots.tree import Link, LinkTree

SLAB = (100.0, 100.0, 1.0)
"""The box that stands for a plane."""


def add_origin(holder: Element, pose: Array) -> None:
    holder.add("origin", xyz=coordinates(pose[:3, 3]), rpy=coordinates(euler_from_rotation(pose)))


def add_inertial(link: Element, mass: MassProperties, frame: Array) -> None:
    """`frame` is that of `mass`, in the link."""
    inertial, tensor = link.add("inertial"), frame[:3, :3] @ mass.inertia @ frame[:3, :3].T
    add_origin(inertial, compose(frame[:3] @ (*mass.center, 1)))
    inertial.add("mass", value=amounts(mass.mass))
    tensor[np.abs(tensor) < 1e-7 * tensor.diagonal().min()] = 0
    entries = {f"i{'xyz'[row]}{'xyz'[column]}": tensor[row, column] for row in range(3) for column in range(row, 3)}
    inertial.add("inertia", **{name: amounts(value) for name, value in entries.items()})


class ShapeWriter:
    def __init__(self, tree: LinkTree, names: FileNames, report: Report) -> None:
        self._tree, self._names, self._report = tree, names, report
        self._files = Files(report)
        self.references: list[tuple[Companion, Element]] = []
        self.materials: dict[Look, Element] = {}
        self._replaced: dict[str, list[str]] = {}

    def write(self, link: Link, element: Element, to_link: Array) -> None:
        """`to_link` takes the asset's world into the frame that the link has in the file."""
        for node in link.nodes:
            for shape in visible_shapes(node, capsules=False):
                visual = self._add(element, "visual", node, shape, to_link)
                if shape.look:
                    visual.add("material", name=self._material(shape.look).get("name"))
        for collider in link.colliders:
            node, whole = collider.node, note_of(collider.node).role == "shape"
            for shape in solid_shapes(collider, self._tree.moves(node), self._report, convex=False, whole=whole):
                for piece in self._in_urdf_forms(node, shape):
                    self._add(element, "collision", node, piece, to_link)

    def report_replaced(self) -> None:
        for message, names in self._replaced.items():
            report_for_all(self._report, names, "shape", message, dropped=False)

    def _in_urdf_forms(self, node: Node, shape: Shape) -> list[Shape]:
        match shape.form:
            case Capsule(radius=radius, height=height):
                message = "URDF 1.0 has no capsule, so it becomes a cylinder and two spheres"
                ends = [Shape(Sphere(radius), shape.pose @ compose((0, 0, side * height / 2))) for side in (-1, 1)]
                pieces = [Shape(Cylinder(radius, height), shape.pose), *ends] if height else ends[:1]
            case Plane():
                message = f"URDF has no plane, so it becomes a box {SLAB[0]:g} m wide"
                pieces = [
                    Shape(Box((SLAB[0] / 2, SLAB[1] / 2, SLAB[2] / 2)), shape.pose @ compose((0, 0, -SLAB[2] / 2)))
                ]
            case _:
                return [shape]
        self._replaced.setdefault(message, []).append(node.name)
        return pieces

    def _add(self, link: Element, tag: str, node: Node, shape: Shape, to_link: Array) -> Element:
        note, name, kept = note_of(node), name_in_file(node), kept_on(node, "urdf")
        element = link.add(tag)
        if note.name or note.role != "shape":
            element.set(name=self._names.new(tag, name))
        add_origin(element, to_link @ shape.pose)
        geometry = element.add("geometry")
        match shape.form:
            case Box(half_extents=half):
                geometry.add("box", size=amounts(*(2 * each for each in half)))
            case Sphere(radius=radius):
                geometry.add("sphere", radius=amounts(radius))
            case Cylinder(radius=radius, height=height):
                geometry.add("cylinder", radius=amounts(radius), length=amounts(height))
            case Mesh() as mesh:
                self.references.append((self._files.add(f"{name}.stl", stl_bytes(mesh)), geometry.add("mesh")))
            case Visual() as visual:
                data = obj_bytes(visual, shape.look.uv_map if shape.look and shape.look.textures else None)
                self.references.append((self._files.add(f"{name}.obj", data), geometry.add("mesh")))
        if kept and kept.tag == tag:
            element.set(**kept.attributes)
            element.children += kept.children
        return element

    def _material(self, look: Look) -> Element:
        if look not in self.materials:
            self.materials[look] = material = Element("material", {"name": self._names.new("material", look.name)})
            color = (1, 1, 1) if "color" in look.textures else np.clip(look.color, 0, 1)
            material.add("color", rgba=amounts(*color, look.alpha))
            for channel, texture in look.textures.items():
                if channel == "color":
                    self.references.append((self._files.image(texture), material.add("texture")))
                else:
                    self._report.dropped(look.name, channel, "URDF has an image only for the base color")
            if any(look.emission):
                self._report.dropped(look.name, "emission", "a URDF material is a color or an image")
        return self.materials[look]
