"""Numbers and poses of a description, each read with a warning where it is damaged."""

import math
import re

import numpy as np

from ....model.report import Report
from ....model.transforms import Array, compose, rotation_from_euler, rotation_from_quaternion
from ...common.numbers import DECIMAL_COMMA, parse_number
from ...common.xml_tree import Element

LARGEST = 1e12
"""A length, a mass or an angle above this is taken for damage. Blender's single precision would overflow on it."""
_OPTIONAL_VARIABLE = re.compile(r"\$\(optenv\s+[^\s)]+\s*([^)]*)\)")


class Values:
    def __init__(self, file_name: str, report: Report) -> None:
        self.file_name, self.report = file_name, report

    def subject(self, element: Element) -> str:
        while element.parent and element.parent.tag != "robot":
            element = element.parent
        return element.get("name") or self.file_name

    def warn(self, element: Element, message: str) -> None:
        self.report.warn(self.subject(element), element.tag, f"line {element.line}: {message}")

    def error(self, element: Element, message: str) -> None:
        self.report.error(self.subject(element), element.tag, f"line {element.line}: {message}")

    def numbers(self, element: Element | None, attribute: str, count: int, *, endless: bool = False) -> Array | None:
        """None if it is absent or damaged."""
        if element is None or not (text := element.get(attribute)).strip():
            return None
        if (resolved := _OPTIONAL_VARIABLE.sub(r"\1", text)) != text:
            self.report.warn(
                self.file_name, "optenv", "it has unexpanded $(optenv …) in numbers; the defaults are used"
            )
        words = resolved.split()
        if len(words) != count or not all("," not in word or DECIMAL_COMMA.search(word) for word in words):
            words = resolved.replace(",", " ").split()
        values = np.array([parse_number(word) for word in words])
        if len(values) == count and (np.abs(values) <= (math.inf if endless else LARGEST)).all():
            return values
        wanted = "a usable number" if count == 1 else f"{count} usable numbers"
        self.error(element, f"{attribute} is '{text[:60]}', and not {wanted}; it is ignored")
        return None

    def number(self, element: Element | None, attribute: str, default: float, *, endless: bool = False) -> float:
        values = self.numbers(element, attribute, 1, endless=endless)
        return default if values is None else float(values[0])

    def amount(self, element: Element | None, attribute: str) -> float:
        """Zero if it is absent."""
        if (value := self.number(element, attribute, 0.0)) < 0 and element:
            self.error(element, f"{attribute} is below zero; it is ignored")
        return max(value, 0.0)

    def origin(self, holder: Element) -> Array:
        origin = holder.find("origin")
        position, angles = self.numbers(origin, "xyz", 3), self.numbers(origin, "rpy", 3)
        rotation = None if angles is None else rotation_from_euler(angles)
        if rotation is None and (quaternion := self.numbers(origin, "quat_xyzw", 4)) is not None:
            rotation = rotation_from_quaternion(quaternion)
        return compose((0, 0, 0) if position is None else position, rotation)
