"""Physics materials, shared or inline."""

from ....model.asset import Material
from ..mapping import MATERIAL, PX_MATERIAL
from ..xml_tree import Element
from .document import Document, name_of, px_extras
from .rows import read_rows


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._read: dict[Element, Material] = {}

    def all(self) -> list[Material]:
        """Those in use and those of the libraries, in the document's order."""
        for element in self._document.root.find_all("library_physics_materials/physics_material"):
            self._of(element)
        return [self._read[element] for element in sorted(self._read, key=lambda element: element.line)]

    def first_in(self, holders: list[Element]) -> Material | None:
        """The material of the first shape or body that has one."""
        for holder in holders:
            element = holder.find("physics_material")
            if not element and (instance := holder.find("instance_physics_material")):
                element = self._document.follow(instance, "url", "physics_material")
            if element:
                return self._of(element)
        return None

    def _of(self, element: Element) -> Material:
        if element not in self._read:
            self._read[element] = material = Material(name_of(element) or "Physics Material")
            read_rows(self._document, element.find_all("technique_common"), MATERIAL, material.settings)
            read_rows(self._document, px_extras(element, "px_material"), PX_MATERIAL, material.settings)
        return self._read[element]
