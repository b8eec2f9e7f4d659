"""Prim names: valid, unique among siblings, and unchanged where a part came from USD."""

import re
from collections import defaultdict
from collections.abc import Callable

from pxr import Sdf

from ....model.asset import Source

# Blender 4.5 cuts names at 63 bytes, and numbers those that clash.
CUT_NAME_BYTES = 56
BLENDER_NUMBER = re.compile(r"\.\d{3,}$")


def true_name(name: str, source: Source) -> str:
    """The name without what Blender did to it on import."""
    bare = BLENDER_NUMBER.sub("", name)
    was_cut = len(bare.encode()) >= CUT_NAME_BYTES and source.name.startswith(bare)
    return source.name if source.path and (source.name in (name, bare) or was_cut) else name


def identifier(name: str, source: Source) -> str:
    if source.path and true_name(name, source) == source.name:
        return source.path.rsplit("/", 1)[-1]
    letters = "".join(each if Sdf.Path.IsValidIdentifier(f"_{each}") else "_" for each in name)
    return letters if Sdf.Path.IsValidIdentifier(letters) else f"_{letters}"


class Namespace:
    """Hands out paths that nothing else has."""

    def __init__(self, is_reserved: Callable[[Sdf.Path], bool] = lambda _: False) -> None:
        self._is_reserved = is_reserved
        self._taken: set[Sdf.Path] = set()
        self._numbers: dict[Sdf.Path, int] = defaultdict(int)

    def claim(self, parent: Sdf.Path, name: str) -> Sdf.Path:
        path = wanted = parent.AppendChild(name)
        while path in self._taken or self._is_reserved(path):
            self._numbers[wanted] += 1
            path = parent.AppendChild(f"{name}_{self._numbers[wanted]}")
        self._taken.add(path)
        return path
