"""Reading the rows of a mapping table into settings."""

import math
from collections.abc import Sequence
from typing import Any

from ....model.settings.declaration import Setting, settings_of
from ...common.xml_tree import Element, find_first
from ..mapping import Flags, Table, Value
from .document import Document


def read_rows(
    document: Document, sources: Sequence[Element], table: Table, settings: object, *, defaults: bool = True
) -> set[str]:
    """Fill `settings` from the first source that has each element, and return the flags that are set.

    An absent element gives the table's default, or with `defaults` off leaves the setting as it is.
    """
    elements = {child.tag: child for source in reversed(sources) for child in reversed(source.children)}
    declared = settings_of(type(settings))
    flags_set: set[str] = set()
    for row in table:
        element = elements.get(row.element)
        if element is None and not defaults:
            continue
        if isinstance(row, Flags):
            flags = _read_flags(document, element, row)
            flags_set |= flags
            switched_on = {name for flag in flags for name in row.flags[flag]}
            for names in row.flags.values():
                for name in names:
                    setattr(settings, name, name in switched_on)
        else:
            setattr(settings, row.setting, _read_value(document, element, row, declared[row.setting]))
    return flags_set


def read_pairs(document: Document, source: Element | None, table: Sequence[Value], pair: Sequence[object]) -> None:
    """Rows whose elements hold one number for each of two blocks of settings."""
    for row in table:
        if (element := find_first([source], row.element)) and (values := document.numbers(element, (2,), None)):
            for value, settings in zip(values, pair, strict=True):
                declared = settings_of(type(settings))[row.setting]
                setattr(settings, row.setting, _in_range(document, element, value, row, declared))


def _read_flags(document: Document, element: Element | None, row: Flags) -> set[str]:
    if element is None:
        return set(row.default)
    words = set(element.text.split())
    if unknown := words - row.flags.keys():
        document.warn(element, f"unknown flags are left out: {' '.join(sorted(unknown))[:200]}")
    return words - unknown


def _read_value(document: Document, element: Element | None, row: Value, declared: Setting) -> Any:
    if isinstance(row.default, str):
        return _read_text(document, element, row, declared) if element else row.default
    if isinstance(row.default, tuple):
        # PhysX's words are unsigned, and Blender's integers signed: the same 32 bits are kept.
        words = document.numbers(element, (len(row.default),), row.default)
        return tuple((int(word) + 2**31) % 2**32 - 2**31 for word in words)
    value = row.default
    if element and element.text.strip():  # To XML Schema, an empty element has its default.
        infinite = declared.has_switch and declared.when_off == math.inf
        value = _in_range(document, element, document.number(element, row.default, infinite=infinite), row, declared)
    if isinstance(row.default, int):
        return round(value)
    if value >= row.infinite_from:
        return math.inf
    if document.metres == 1 and not row.degrees:
        return value
    return value * declared.unit.factor(document.metres, radians=math.pi / 180 if row.degrees else 1.0)


def _read_text(document: Document, element: Element, row: Value, declared: Setting) -> str:
    if declared.choices is None:
        return element.text
    word = element.text.strip().upper() or row.default
    if word in declared.choices:
        return word
    document.damaged(element, f"one of {', '.join(declared.choices)}")
    return row.default


def _in_range(document: Document, element: Element, value: float, row: Value, declared: Setting) -> float:
    if value < declared.minimum:
        document.damaged(element, f"{declared.minimum:g} or more")
        return row.default
    if value > declared.maximum:
        document.warn(element, f"{value:g} is lowered to the maximum, {declared.maximum:g}")
        return declared.maximum
    return value
