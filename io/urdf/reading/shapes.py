"""A link's visuals and colliders, with their meshes and materials."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....model.geometry.polygons import fan_triangles
from ....model.report import AssetError
from ....model.settings import ColliderSettings
from ....model.shapes import Mesh
from ....model.transforms import Array, as_vector, compose
from ....model.visuals import Look, Texture, Visual
from ...common import limits
from ...common.references import file_name_of
from ...common.xml_tree import Element
from ...robots.shapes import primitive_visual
from ..packages import Packages
from .meshes import read_mesh
from .values import Values

PLANE_SIZE = 10.0


class LinkShape(NamedTuple):
    element: Element
    local: Array
    settings: ColliderSettings
    visual: Visual | None
    mesh: Mesh | None


class ShapeReader:
    def __init__(self, root: Element, values: Values, packages: Packages) -> None:
        self._values, self._packages = values, packages
        self._files: dict[Path, Visual | str] = {}
        self._found: dict[str, Path | None] = {}
        self._visuals: dict[tuple[object, ...], Visual] = {}
        self._meshes: dict[Visual, Mesh] = {}
        self._looks: dict[tuple[object, ...], Look] = {}
        self._size = 0
        defined = [*root.find_all("material"), *root.find_all("link/visual/material")]
        self._materials = {each.get("name"): each for each in reversed(defined) if each.children}

    def read(self, element: Element) -> LinkShape | None:
        """Of a `visual` or a `collision`. None, with a warning, if it gives no shape."""
        geometry = element.find("geometry")
        if not (geometry and geometry.children):
            self._values.error(element, "it has no geometry")
            return None
        form, local, is_shown = geometry.children[0], self._values.origin(element), element.tag == "visual"
        for other in geometry.children[1:]:
            self._values.error(other, "only the first shape of a geometry is read")
        look = self._look(element.find("material")) if is_shown else None
        if form.tag != "mesh":
            if not (settings := self._primitive(form)):
                return None
            return LinkShape(
                element, local, settings, primitive_visual(form.tag, settings, look) if is_shown else None, None
            )
        if not (visual := self._mesh(form, look)):
            return None
        if is_shown:
            return LinkShape(element, local, ColliderSettings(), visual, None)
        if visual not in self._meshes:
            self._meshes[visual] = Mesh(visual.positions, fan_triangles(visual.face_sizes, visual.corners)[0])
        return LinkShape(element, local, ColliderSettings("CONVEX_HULL"), None, self._meshes[visual])

    def _primitive(self, form: Element) -> ColliderSettings | None:
        values = self._values
        if form.tag == "plane":
            return ColliderSettings("PLANE", size=(PLANE_SIZE, PLANE_SIZE, 1.0))
        if form.tag == "box" and (size := values.numbers(form, "size", 3)) is not None and size.min() >= 0:
            return ColliderSettings("BOX", size=as_vector(size))
        if form.tag in ("sphere", "cylinder", "capsule"):
            radius, length = values.number(form, "radius", -1), values.number(form, "length", -(form.tag != "sphere"))
            if min(radius, length) >= 0:
                return ColliderSettings(form.tag.upper(), radius=radius, height=length or 1.0 * (form.tag == "sphere"))
        is_known = form.tag in ("box", "sphere", "cylinder", "capsule")
        values.error(form, f"{'its size is missing or below zero' if is_known else 'URDF has no such shape'}")
        return None

    def _mesh(self, form: Element, look: Look | None) -> Visual | None:
        reference, values = form.get("filename"), self._values
        if reference not in self._found:
            self._found[reference] = self._packages.find(reference)
        if not (path := self._found[reference]):
            values.warn(form, f"the mesh '{reference}' was not found: {self._packages.where_looked(reference)}")
            return None
        if path not in self._files:
            try:
                self._files[path] = read_mesh(path, values.report)
            except AssetError as error:
                self._files[path] = str(error)
        if isinstance(plain := self._files[path], str):
            values.warn(form, f"the mesh is left out: {plain}")
            return None
        scale = values.numbers(form, "scale", 1 if len(form.get("scale").replace(",", " ").split()) == 1 else 3)
        scale = np.ones(3) * (1 if scale is None else scale)
        # As in RViz, a mesh's own materials outrank the link's.
        looks = [self._shared(each) if each else look for each in plain.looks]
        if (key := (path, *scale.tolist(), *looks)) not in self._visuals:
            self._size += plain.positions.size + 6 * plain.corners.size
            limits.MESH_VALUES.check(self._size, values.file_name)
            self._visuals[key] = replace(plain.transformed(compose(scale=scale)), looks=looks)
        return self._visuals[key]

    def _look(self, material: Element | None) -> Look | None:
        if material is None:
            return None
        name = material.get("name")
        if not (source := material if material.children else self._materials.get(name)):
            self._values.warn(material, f"the material '{name}' is defined nowhere")
            return None
        look = Look(name or "Material")
        if (rgba := self._values.numbers(source.find("color"), "rgba", 4)) is not None:
            look.color, look.alpha = as_vector(rgba[:3].clip(0, 1)), float(rgba[3].clip(0, 1))
        if (texture := source.find("texture")) and (reference := texture.get("filename")):
            if not (path := self._packages.find(reference)):
                where = self._packages.where_looked(reference)
                self._values.warn(texture, f"the image '{reference}' was not found: {where}")
            path = path or self._packages.folder / file_name_of(reference)
            look.textures["color"] = Texture(path.name, path)
        return self._shared(look)

    def _shared(self, look: Look) -> Look:
        """The meshes of a robot repeat their materials."""
        images = [(channel, each.path, each.data) for channel, each in look.textures.items()]
        key = (look.name, look.color, look.alpha, look.emission, look.roughness, look.uv_map, *images)
        return self._looks.setdefault(key, look)
