"""Colliders and visuals as geoms, with their meshes, materials and friction; and sites."""

import math
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from ....model.asset import Collider, Node
from ....model.geometry.polygons import fan_triangles
from ....model.settings import MaterialSettings
from ....model.shapes import Box, Capsule, Cylinder, Mesh, Plane, Sphere
from ....model.transforms import Array
from ....model.visuals import Look, Visual, join_visuals
from ...common.companions import Companion
from ...common.xml_tree import Element
from ...robots.losses import report_for_all
from ...robots.mesh_writing import obj_bytes
from ...robots.names import name_in_file
from ...robots.shapes import Shape, solid_shapes, triangle_visual, visible_shapes
from ...robots.spelling import amounts, coordinates
from ...robots.tree import Link
from .output import Output, placement

VISUAL_GROUP, COLLISION_GROUP = "2", "3"
_MOST_INLINE = 255
_THINNEST = 5e-5
_PNG = b"\x89PNG"


class GeomWriter:
    def __init__(self, output: Output) -> None:
        self._output, self._assets = output, output.sections["asset"]
        self._meshes: dict[tuple[Companion | str, bool], str] = {}
        self._materials: dict[Look, str] = {}

    def write(self) -> None:
        output = self._output
        for link, body in output.elements.items():
            children, body.children = body.children, []
            colliders = {collider.node: collider for collider in link.colliders}
            for node in link.nodes:
                self._write_node(link, node, colliders.get(node))
            inner = [each for each in children if each.tag == "body"]
            body.children = [*(each for each in children if each.tag != "body"), *body.children, *inner]
        self._report_materials()

    def _write_node(self, link: Link, node: Node, collider: Collider | None) -> None:
        output, kept = self._output, self._output.kept(node)
        body, shown = output.elements[link], [] if output.for_running else visible_shapes(node, capsules=True)
        if kept and kept.tag == "site":
            body.add("site", name=output.names.of("site", node), **placement(link.local(node.pose)), **kept.attributes)
        geoms = self._write_collider(link, collider) if collider else []
        # A geom that was imported as both stays one geom, and so does a primitive that shows itself.
        is_both = kept is not None and kept.tag == "geom" and len(shown) == 1 and not _is_textured_mesh(shown[0], geoms)
        if len(geoms) == len(shown) == 1 and (is_both or _is_same(geoms[0], self._primitive(link, shown[0]))):
            geoms[0].set(group=(kept.get("group") if kept else ""), material=self._material(shown[0].look))
            return
        for shape in filter(_has_area, shown):
            name = output.names.new("geom", f"{name_in_file(node)}_visual") if geoms else output.names.of("geom", node)
            geom = body.add("geom", name=name, **self._form(link, node, shape), contype="0", conaffinity="0")
            geom.set(group=(kept and not collider and kept.get("group")) or VISUAL_GROUP)
            geom.set(material=self._material(shape.look))

    def _write_collider(self, link: Link, collider: Collider) -> list[Element]:
        output, node = self._output, collider.node
        special = self._imported_form(link, collider)
        whole, solid = output.note(node).role == "shape", collider
        if output.kept(node) and not (collider.settings.collides or collider.settings.trigger):
            # A hidden geom that touches nothing goes out again as one.
            solid = replace(collider, settings=replace(collider.settings, collides=True))
        shapes = (
            [] if special else solid_shapes(solid, output.tree.moves(node), output.report, convex=True, whole=whole)
        )
        for form in [special] if special else [self._form(link, node, shape) for shape in shapes]:
            geom = output.elements[link].add("geom", name=output.names.of("geom", node))
            tuning = {"group": COLLISION_GROUP} | output.tuning(node, "geom")
            geom.set(
                **tuning | form | ({"size": tuning["size"]} if form["type"] == "plane" and "size" in tuning else {})
            )
            if solid is collider:
                self._write_friction(geom, collider)
            else:
                geom.set(contype="0", conaffinity="0")
            output.geoms[collider].append(geom)
        return output.geoms[collider]

    def _imported_form(self, link: Link, collider: Collider) -> dict[str, str]:
        """An ellipsoid or a height field that came in as a mesh, if the mesh still is one."""
        kept, (mesh, pose) = self._output.kept(collider.node), collider.placed()
        if not (kept and kept.children and isinstance(mesh, Mesh) and len(mesh.vertices)):
            return {}
        was, points, place = kept.children[0], mesh.vertices, placement(link.local(pose))
        size = np.maximum(np.abs(points).max(0), _THINNEST)
        if was.tag == "ellipsoid" and np.allclose(np.linalg.norm(points / size, axis=1), 1, atol=1e-4):
            return {"type": "ellipsoid", "size": amounts(*size), **place}
        if (
            was.tag == "hfield"
            and (heights := _heights(points, int(was.get("nrow")), int(was.get("ncol")))) is not None
        ):
            name, low = self._output.names.new("hfield", name_in_file(collider.node)), heights.min()
            extent = amounts(*size[:2], max(np.ptp(heights), _THINNEST), float(was.get("base")))
            rows = {"nrow": was.get("nrow"), "ncol": was.get("ncol"), "elevation": coordinates(heights[::-1] - low)}
            self._assets.add("hfield", name=name, size=extent, **rows)
            pose[:3, 3] += pose[:3, 2] * low
            return {"type": "hfield", "hfield": name, **placement(link.local(pose))}
        return {}

    def _primitive(self, link: Link, shape: Shape) -> dict[str, str]:
        match shape.form:
            case Box(half_extents=sizes):
                pass
            case Sphere(radius=radius) | Capsule(radius=radius, height=0):
                return {"type": "sphere", "size": amounts(max(radius, _THINNEST)), **placement(link.local(shape.pose))}
            case Capsule(radius=radius, height=height) | Cylinder(radius=radius, height=height):
                sizes = radius, height / 2
            case Plane():
                return {"type": "plane", "size": "0 0 0.05", **placement(link.local(shape.pose))}
            case _:
                return {}
        size = amounts(*(max(each, _THINNEST) for each in sizes))
        return {"type": type(shape.form).__name__.lower(), "size": size, **placement(link.local(shape.pose))}

    def _form(self, link: Link, node: Node, shape: Shape) -> dict[str, str]:
        if not isinstance(shape.form, Mesh | Visual):
            return self._primitive(link, shape)
        return {"type": "mesh", "mesh": self._mesh(node, shape), **placement(link.local(shape.pose))}

    def _mesh(self, node: Node, shape: Shape) -> str:
        form, output, name = shape.form, self._output, name_in_file(node)
        if isinstance(form, Mesh) and len(form.vertices) <= _MOST_INLINE:
            source = coordinates(form.vertices)
        else:
            visual = triangle_visual(name, form) if isinstance(form, Mesh) else form
            assert isinstance(visual, Visual)
            # MuJoCo wants four vertices.
            visual = visual if len(visual.positions) > 3 else join_visuals([visual, visual])
            uv_map = shape.look.uv_map if shape.look and shape.look.textures else None
            source = output.files.add(f"{name}.obj", obj_bytes(visual, uv_map))
        if (key := (source, isinstance(form, Mesh))) not in self._meshes:
            self._meshes[key] = output.names.new("mesh", name)
            # Masses are given, but MuJoCo refuses a mesh with no volume unless it is a shell.
            element = self._assets.add("mesh", name=self._meshes[key], inertia="shell")
            if isinstance(source, str):
                element.set(vertex=source)
            else:
                output.document.files.append((source, element))
        return self._meshes[key]

    def _material(self, look: Look | None) -> str:
        output = self._output
        if look is None or look in self._materials:
            return self._materials[look] if look else ""
        self._materials[look] = name = output.names.new("material", look.name)
        material = Element("material", {"name": name, "rgba": amounts(*look.color, look.alpha)})
        material.set(
            shininess=amounts(1 - look.roughness),
            emission=amounts(max(look.emission) / (max(look.color) or 1)) * any(look.emission),
        )
        for channel, texture in look.textures.items():
            image = output.files.image(texture) if channel == "color" else None
            if image and (image.contents[""] or b"").startswith(_PNG):
                element = self._assets.add("texture", name=output.names.new("texture", PurePath(image.name).stem))
                element.set(type="2d", content_type="image/png")
                output.document.files.append((image, element))
                material.set(texture=element.get("name"), rgba=amounts(1, 1, 1, look.alpha))
            else:
                output.report.dropped(look.name, channel, "MJCF gets only a PNG image, and only for the base color")
        self._assets.children.append(material)
        return name

    def _material_of(self, collider: Collider) -> MaterialSettings:
        return collider.material.settings if collider.material else self._output.asset.default_material

    def _write_friction(self, geom: Element, collider: Collider) -> None:
        material = self._material_of(collider)
        friction, imported = material.dynamic_friction, geom.get("friction").split()
        if geom.get("condim") != "1" or friction:
            geom.set(friction=" ".join([amounts(friction), *imported[1:]]))
            geom.set(condim="1" if not friction else geom.get("condim").replace("1", ""))
        if not imported and material.friction_combine in ("MIN", "MULTIPLY"):
            # Of two geoms MuJoCo takes the greater friction, unless one has priority.
            lowest = min(self._material_of(each).dynamic_friction for each in self._output.asset.colliders)
            geom.set(priority="1" if friction <= lowest else "")
        if material.restitution:
            decay = math.log(min(material.restitution, 0.99))
            step = float(self._output.sections["option"].get("timestep"))
            ratio = -decay / math.hypot(math.pi, decay)
            # Stiffness and damping of a spring whose half period, the time of a bounce, is ten steps.
            frequency = math.pi / (10 * step)
            geom.set(solref=amounts(-(frequency**2), -2 * ratio * frequency))

    def _report_materials(self) -> None:
        output = self._output
        authored = [each for each, geoms in output.geoms.items() if geoms and not output.kept(each.node)]
        materials = {each.material.name if each.material else "Scene": self._material_of(each) for each in authored}
        is_mixed = len({self._material_of(each).dynamic_friction for each in output.geoms}) > 1
        for field, message, applies in (
            ("static_friction", "MuJoCo has one friction, and gets the dynamic", _has_two_frictions),
            ("restitution", "MuJoCo has none, so the contact is a spring that bounces about as much", _bounces),
            ("friction_combine", "MuJoCo takes the greater of two frictions", lambda m: is_mixed and _mixes(m)),
        ):
            names = [name for name, settings in materials.items() if applies(settings)]
            report_for_all(output.report, names, field, message, dropped=False)


def _has_two_frictions(material: MaterialSettings) -> bool:
    return material.static_friction != material.dynamic_friction


def _bounces(material: MaterialSettings) -> bool:
    return material.restitution > 0


def _mixes(material: MaterialSettings) -> bool:
    return material.friction_combine != "MAX"


def _has_area(shape: Shape) -> bool:
    """MuJoCo refuses a mesh that is a point or a line, which shows nothing. A radius of zero hides a URDF's sphere."""
    if not isinstance(form := shape.form, Visual):
        return True
    a, b, c = form.positions[fan_triangles(form.face_sizes, form.corners)[0].T]
    return bool(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() > _THINNEST**2)


def _is_textured_mesh(shape: Shape, geoms: list[Element]) -> bool:
    """The mesh that collides has no UVs."""
    return bool(shape.look and shape.look.textures) and any(each.get("type") == "mesh" for each in geoms)


def _is_same(geom: Element, form: dict[str, str]) -> bool:
    return bool(form) and all(geom.get(name) == form.get(name, "") for name in ("type", "size", "pos", "quat"))


def _heights(points: Array, rows: int, columns: int) -> Array | None:
    """(rows, columns), if the points still stand over an even grid around the origin."""
    if len(points) != rows * columns:
        return None
    x, y = np.abs(points[:, :2]).max(0)
    grid = np.stack(np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows)), axis=-1).reshape(-1, 2)
    return points[:, 2].reshape(rows, columns) if np.allclose(points[:, :2], grid, atol=1e-5 * max(x, y)) else None
