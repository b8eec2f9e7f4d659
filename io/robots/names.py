"""Names in a file and in Blender. A file has one set of names for each kind of thing, and Blender one for all."""

import itertools
import re
from collections import defaultdict

from ...model.asset import Node
from .notes import note_of, robot_of

# Blender 4.5 cuts a name off after this many bytes.
_MOST_BYTES = 63
_KINDS = ("link", "joint", "geom", "site", "robot")
_COUNTER = re.compile(r"\.\d{3,}$")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _fitted(name: str, ending: str = "") -> str:
    if len((name + ending).encode()) <= _MOST_BYTES:
        return name + ending
    return name.encode()[: _MOST_BYTES - len(ending) - len(".001")].decode(errors="ignore") + ending


class ObjectNames:
    """For an import. A joint that has the name of a link gets `_joint` after it."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: dict[str, itertools.count[int]] = defaultdict(lambda: itertools.count(1))

    def new(self, name: str, kind: str) -> str:
        chosen = _fitted(name)
        if chosen in self._taken:
            chosen = stem = _fitted(name, f"_{kind}")
            while chosen in self._taken:
                chosen = f"{stem}.{next(self._counts[stem]):03}"
        self._taken.add(chosen)
        return chosen


def name_in_file(node: Node) -> str:
    """The name that its file gave it, unless the object has been renamed since."""
    old = note_of(node).name
    given = [_fitted(old), *(_fitted(old, f"_{kind}") for kind in _KINDS)]
    is_same = old and _COUNTER.sub("", node.name) in given
    return old if is_same else node.name


class FileNames:
    """For an export: names that are unique within their kind, and what became of each name of an imported file."""

    def __init__(self) -> None:
        self._taken: set[tuple[str, str]] = set()
        self._counts: dict[tuple[str, str], itertools.count[int]] = defaultdict(lambda: itertools.count(2))
        self._renamed: dict[tuple[Node | None, str, str], str] = {}

    def new(self, kind: str, name: str) -> str:
        chosen = name = _NOT_XML.sub("\ufffd", name) or kind
        while (kind, chosen) in self._taken:
            chosen = f"{name}_{next(self._counts[kind, name])}"
        self._taken.add((kind, chosen))
        return chosen

    def of(self, kind: str, node: Node) -> str:
        chosen = self.new(kind, name_in_file(node))
        if old := note_of(node).name:
            self.remember(robot_of(node), kind, old, chosen)
        return chosen

    def remember(self, robot: Node | None, kind: str, old: str, new: str) -> None:
        self._renamed.setdefault((robot, kind, old), new)

    def renamed(self, robot: Node | None, kind: str, old: str) -> str | None:
        """None if the part is not in this export."""
        return self._renamed.get((robot, kind, old))
