"""A store of cooked geometry, keyed by what is in a mesh, which forgets the least recently used."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ..shapes import Mesh

Value = TypeVar("Value")

_digests: WeakKeyDictionary[Mesh, bytes] = WeakKeyDictionary()


def digest(mesh: Mesh) -> bytes:
    """Equal for meshes with the same content."""
    if (known := _digests.get(mesh)) is None:
        hasher = hashlib.sha1(usedforsecurity=False)
        for array in (mesh.vertices, mesh.triangles, mesh.material_slots):
            if array is not None:
                hasher.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
        known = _digests[mesh] = hasher.digest()
    return known


class Cache:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The stored value, or a new one."""
        if key not in self._entries:
            return self.store(key, make())
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def store(self, key: Hashable, value: Value) -> Value:
        size = _size(value)
        self._bytes += size - self._entries.pop(key, (None, 0))[1]
        self._entries[key] = value, size
        while self._bytes > self._max_bytes and len(self._entries) > 1:
            self._bytes -= self._entries.popitem(last=False)[1][1]
        return value


def _size(value: object) -> int:
    """Roughly, in bytes."""
    overhead = 128
    if isinstance(value, np.ndarray):
        return overhead + value.nbytes
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in fields(value)]
    return overhead + (sum(map(_size, value)) if isinstance(value, list | tuple) else 0)


quick_cooks = Cache(128 << 20)
slow_cooks = Cache(512 << 20)
"""Apart from the quick ones, so that a flood of hulls never pushes out minutes of work."""
