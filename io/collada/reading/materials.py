"""Physics materials, shared or inline."""

from ....model.asset import Material
from ...common.xml_tree import Element
from ..mapping import MATERIAL, PX_MATERIAL
from .document import Document, name_of, note, px_extras
from .rows import read_rows


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._read: dict[Element, Material] = {}
        self.default: Material | None = None

    def all(self) -> list[Material]:
        """Those in use and those of the libraries, in the document's order, but for the scene's default."""
        for element in self._document.root.find_all("library_physics_materials/physics_material"):
            self._of(element)
        in_order = sorted(self._read.items(), key=lambda item: item[0].line)
        return [material for _, material in in_order if material is not self.default]

    def first_in(self, holders: list[Element]) -> Material | None:
        """The material of the first shape or body that has one."""
        for holder in holders:
            element = holder.find("physics_material")
            if not element and (instance := holder.find("instance_physics_material")):
                element = self._document.follow(instance, "url", "physics_material")
            if element:
                material = self._of(element)
                return None if material is self.default else material
        return None

    def _of(self, element: Element) -> Material:
        if element not in self._read:
            self._read[element] = material = Material(name_of(element) or "Physics Material")
            read_rows(self._document, element.find_all("technique_common"), MATERIAL, material.settings)
            read_rows(self._document, px_extras(element, "px_material"), PX_MATERIAL, material.settings)
            if not self.default and note(element, "scene_default"):
                self.default = material
        return self._read[element]
