"""The small things that every part of a document is written with: ids, names, poses, extras and table rows."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ....model.settings.declaration import same_value, settings_of
from ....model.transforms import Array, quaternion_from_rotation
from ...common.numbers import format_coordinates, format_number
from ...common.xml_tree import Element
from ..mapping import NOTES_PROFILE, PX_PROFILE, Flags, Table, Value

# Letters that every edition of XML allows in a name: Latin, Greek, Cyrillic, kana, CJK and Hangul.
_LETTERS = "A-Za-z_À-ÖØ-öø-ıĴ-ľŁ-ňŊ-žΑ-ΡΣ-ώА-яぁ-ゔァ-ヺ一-龥가-힣"
_NOT_IN_NAME = re.compile(f"[^{_LETTERS}0-9.ー-]")
_NAME_START = re.compile(f"[{_LETTERS}]")


class Ids:
    """Unique ids in plain ASCII, which need no escaping in a URL or a sid path."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._tries: Counter[str] = Counter()

    def new(self, name: str, suffix: str = "") -> str:
        stem = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_]", "_", name) + (f"-{suffix}" if suffix else "")
        unique = stem
        while unique in self._taken:
            self._tries[stem] += 1
            unique = f"{stem}-{self._tries[stem]}"
        self._taken.add(unique)
        return unique


def xml_name(name: str) -> str:
    """COLLADA 1.4 allows only XML names in `name`. Where this changes one, `add_notes` keeps the original."""
    plain = _NOT_IN_NAME.sub("_", name)
    return plain if _NAME_START.match(plain) else f"_{plain}"


def add_notes(element: Element, name: str | None = None, **notes: str) -> None:
    """To be called last, since the schema puts `extra` there."""
    if name is not None and name != element.get("name"):
        notes = {"name": name, **notes}
    if any(notes.values()):
        technique = element.add("extra").add("technique", profile=NOTES_PROFILE)
        for key, text in notes.items():
            if text:
                technique.add("param", text, name=key, type="string")


def add_px(element: Element, root: str) -> Element:
    return element.add("extra").add("technique", profile=PX_PROFILE).add(f"px:{root}")


def add_pose(element: Element, pose: Array) -> None:
    element.add("translate", format_coordinates(pose[:3, 3]))
    quaternion = quaternion_from_rotation(pose)
    if (sine := math.hypot(*quaternion[:3])) > 1e-12:
        angle = math.degrees(2 * math.atan2(sine, quaternion[3]))
        element.add("rotate", f"{format_coordinates(quaternion[:3] / sine)} {format_number(angle)}")


def px_pose(pose: Array) -> str:
    return f"{format_coordinates(quaternion_from_rotation(pose))} {format_coordinates(pose[:3, 3])}"


def add_rows(
    element: Element,
    table: Table,
    settings: object,
    *,
    prefix: str = "px:",
    flags: Iterable[str] = (),
    keep: bool = False,
) -> None:
    """The rows that differ from what their absence would mean, or with `keep` all of them. `flags` are set besides."""
    for row in table:
        if isinstance(row, Flags):
            on = [
                f
                for f, names in row.flags.items()
                if f in flags or (names and all(getattr(settings, n) for n in names))
            ]
            if tuple(on) != row.default:
                element.add(prefix + row.element, " ".join(on))
        elif (value := _stored(row, getattr(settings, row.setting))) is not None and (
            keep or not is_default(value, row.default) or _absence_is_automatic(row, settings)
        ):
            element.add(prefix + row.element, _text(value))


def is_default(value: object, default: object) -> bool:
    return value == default or same_value(value, default)


def _absence_is_automatic(row: Value, settings: object) -> bool:
    return settings_of(type(settings))[row.setting].default is None


def _stored(row: Value, value: Any) -> Any:
    if isinstance(value, float):
        return min(math.degrees(value) if row.degrees else value, row.infinite_from)
    return value


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(str(word % 2**32) for word in value)
    return format_number(value) if isinstance(value, float) else str(value)
