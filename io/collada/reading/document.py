"""A parsed document: its units, its references, and its small values, each read with a warning where damaged."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import unquote

import numpy as np

from ....model.report import Report
from ....model.transforms import Y_UP_TO_Z_UP
from ...common import limits
from ...common.numbers import DECIMAL_COMMA, parse_number
from ...common.xml_tree import Element
from ..habits import recognise_writer
from ..mapping import NOTES_PROFILE
from .duplicates import NAMED_TAGS, duplicates

Default = TypeVar("Default")

_TO_Z_UP = {
    "X_UP": np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]),
    "Y_UP": Y_UP_TO_Z_UP,
    "Z_UP": np.eye(4),
}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_SUBJECTS = {"node", "geometry", "material", "effect", "image", "joint", "link", "controller"}
_SUBJECTS |= {"rigid_body", "rigid_constraint", "physics_material", "physics_model"}


class Document:
    def __init__(self, root: Element, file_name: str, report: Report, ignore_unit: bool) -> None:
        self.root = root
        self.file_name = file_name
        self.report = report
        self.habits = recognise_writer(root)
        self._mesh_values = 0
        self._by_id: dict[str, list[Element]] = defaultdict(list)
        inner_assets, named = [], []
        for element in root.descendants():
            if element.tag in NAMED_TAGS:
                named.append(element)
            if "id" in element.attributes:
                self._by_id[element.attributes["id"].strip()].append(element)
            elif element.tag == "asset" and element.parent is not root:
                inner_assets.append(element)
        for element, message in duplicates(named):
            self.warn(element, message)

        asset = root.find("asset") or root
        stated_unit, up_axis = self._unit(asset) or 1.0, self._up_axis(asset) or "Y_UP"
        self.metres = 1.0 if ignore_unit else stated_unit
        """In one of the document's length units."""
        self.to_z_up = _TO_Z_UP[up_axis]
        for inner in inner_assets:
            if self._unit(inner) not in (None, stated_unit) or self._up_axis(inner) not in (None, up_axis):
                self.dropped(inner, "a unit or up axis of its own; the document's is used")

    def warn(self, element: Element, message: str) -> None:
        self.report.warn(self.subject(element), element.tag, f"line {element.line}: {message}")

    def error(self, element: Element, message: str) -> None:
        """A warning of damage, which `check` counts as an error."""
        self.report.error(self.subject(element), element.tag, f"line {element.line}: {message}")

    def dropped(self, element: Element, message: str) -> None:
        self.report.dropped(self.subject(element), element.tag, f"line {element.line}: {message}")

    def subject(self, element: Element | None) -> str:
        """The name of the nearest thing around an element that a user would know."""
        while element and not (element.tag in _SUBJECTS and name_of(element)):
            element = element.parent
        return name_of(element) if element else self.file_name

    def count_mesh_values(self, amount: int) -> None:
        self._mesh_values += amount
        limits.MESH_VALUES.check(self._mesh_values, self.file_name)

    def lookup(self, url: str, *tags: str) -> Element | None:
        """The first element of one of these kinds that a URL names. The `#` may be missing, and ids may repeat."""
        file, _, fragment = url.strip().rpartition("#")
        if file and not unquote(file).endswith(self.file_name):
            return None
        for key in (fragment, unquote(fragment)):
            for element in self._by_id.get(key, ()):
                if element.tag in tags:
                    return element
        return None

    def follow(self, element: Element, attribute: str, *tags: str) -> Element | None:
        """`lookup` on an attribute, with a warning where it leads nowhere."""
        url = element.get(attribute)
        if not (found := self.lookup(url, *tags)):
            where = "in another file, which is not read" if url.find("#") > 0 else "missing"
            self.warn(element, f"the {tags[0]} '{url}' is {where}")
        return found

    def numbers(
        self, element: Element | None, counts: Sequence[int], default: Default, *, infinite: bool = False
    ) -> list[float] | Default:
        """An element's numbers, of which there may be any of `counts`."""
        if element is None:
            return default
        values = [parse_number(word) for word in element.text.split()]
        if len(values) in counts and (not any(map(math.isnan, values)) if infinite else math.isfinite(sum(values))):
            self.notice_commas(element.text)
            return values
        wanted = "a" if counts[0] == 1 else counts[0]
        self.damaged(element, f"{wanted} {'' if infinite else 'finite '}number{'s' * (counts[0] > 1)}")
        return default

    def number(self, element: Element | None, default: Default, *, infinite: bool = False) -> float | Default:
        values = self.numbers(element, (1,), None, infinite=infinite)
        return values[0] if values else default

    def amount(self, element: Element | None) -> float | None:
        """A mass, a density or a time. Writers put zero for "none"."""
        value = self.number(element, 0.0)
        if element and value < 0:
            self.damaged(element, "zero or more")
        return value if value > 1e-30 else None

    def boolean(self, element: Element | None, default: bool) -> bool:
        if element is None:
            return default
        value = _BOOLEANS.get(element.text.strip().lower())
        if value is None:
            self.damaged(element, "true or false")
        return default if value is None else value

    def damaged(self, element: Element, wanted: str) -> None:
        text = " ".join(element.text[:200].split())
        self.error(element, f"'{text[:60]}{'...' * (len(text) > 60)}' is not {wanted}; the default is used")

    def notice_commas(self, text: str) -> None:
        if "," in text and DECIMAL_COMMA.search(text):
            self.report.warn(self.file_name, "", "numbers have decimal commas, which were read as decimal points")

    def _unit(self, asset: Element) -> float | None:
        unit = asset.find("unit")
        if unit is None:
            return None
        metres = parse_number(unit.get("meter").strip() or "1")
        self.notice_commas(unit.get("meter"))
        if 1e-12 <= metres <= 1e12:
            return metres
        self.warn(unit, f"'{unit.get('meter')}' is not a usable length in metres; 1 is used")
        return None

    def _up_axis(self, asset: Element) -> str | None:
        element = asset.find("up_axis")
        if element and element.text.strip().upper() not in _TO_Z_UP:
            self.damaged(element, "X_UP, Y_UP or Z_UP")
            return None
        return element.text.strip().upper() if element else None


def name_of(element: Element) -> str:
    return note(element, "name") or element.get("name") or element.get("id") or element.get("sid")


def note(element: Element, name: str) -> str:
    """One of the notes that our own writer leaves."""
    for technique in element.find_all("extra/technique"):
        if technique.get("profile") == NOTES_PROFILE:
            return next((param.text for param in technique.children if param.get("name") == name), "")
    return ""


def px_extras(element: Element | None, *roots: str) -> list[Element]:
    """An element's PhysX extras under any of these root names, whatever their namespace or PhysX 3 version."""
    found = []
    for technique in element.find_all("extra/technique") + element.find_all("technique") if element else ():
        if technique.get("profile").strip().startswith("PhysX_3."):
            if any(child.tag.startswith("px_") for child in technique.children):
                found += [child for child in technique.children if child.tag in roots]
            elif technique.children:
                found.append(technique)  # The Khronos wiki shows the values with no root.
    return found
