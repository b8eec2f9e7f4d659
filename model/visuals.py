"""What a node looks like. USD does not use this, since Blender moves its visuals itself."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from .transforms import Array, invert, transform_points

Channel = Literal["color", "alpha", "emission", "normal"]


@dataclass(frozen=True, eq=False)
class Texture:
    """An image: a file on disk, or the bytes of one. With a path that does not exist, it is missing."""

    file_name: str
    path: Path | None = None
    data: bytes | None = None


@dataclass(eq=False)
class Look:
    """A visual material."""

    name: str
    color: tuple[float, float, float] = (0.8, 0.8, 0.8)
    alpha: float = 1.0
    emission: tuple[float, float, float] = (0.0, 0.0, 0.0)
    roughness: float = 0.5
    textures: dict[Channel, Texture] = field(default_factory=dict)
    """Each replaces the value of its name."""
    uv_map: int = 0
    """Which of `Visual.uv_maps` the textures use."""


@dataclass(eq=False)
class Visual:
    """A polygon mesh with its looks, in its node's own space. Nodes may share one."""

    name: str
    positions: Array
    """(n, 3)."""
    face_sizes: Array
    """(f,) corners in each face."""
    corners: Array
    """(c,) vertex indices, face after face, anticlockwise."""
    face_slots: Array
    """(f,) indices into `looks`."""
    looks: list[Look | None] = field(default_factory=lambda: [None])
    normals: Array | None = None
    """(c, 3) of unit length; a zero one is left to be computed."""
    uv_maps: list[Array] = field(default_factory=list)
    """Each (c, 2)."""
    colors: Array | None = None
    """(c, 4)."""
    lines: Array = field(default_factory=lambda: np.zeros((0, 2), int))
    """(e, 2) edges that belong to no face."""

    @property
    def face_starts(self) -> Array:
        return np.cumsum(self.face_sizes) - self.face_sizes

    def with_corners(self, chosen: Array) -> "Visual":
        """Everything that is stored by corner, picked by a mask or by indices. The faces are the caller's to fit."""
        return replace(
            self,
            corners=self.corners[chosen],
            normals=None if self.normals is None else self.normals[chosen],
            uv_maps=[uv_map[chosen] for uv_map in self.uv_maps],
            colors=None if self.colors is None else self.colors[chosen],
        )

    def transformed(self, matrix: Array) -> "Visual":
        """A mirror reverses the winding, so that the front stays outside."""
        moved = replace(self, positions=transform_points(matrix, self.positions))
        if self.normals is not None:
            normals = self.normals @ invert(matrix)[:3, :3]
            moved.normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        if np.linalg.det(matrix[:3, :3]) >= 0:
            return moved
        first_plus_last = np.repeat(2 * self.face_starts + self.face_sizes - 1, self.face_sizes)
        return moved.with_corners(first_plus_last - np.arange(len(self.corners)))


def join_visuals(parts: list[Visual], *, same_vertices: bool = False) -> Visual:
    """One mesh of several, named after the first. Corner data that only some have is filled in for the rest."""
    if len(parts) == 1:
        return parts[0]

    def gather(arrays: list[Array | None], filler: tuple[float, ...]) -> Array:
        blocks = zip(arrays, parts, strict=True)
        return np.concatenate([np.tile(filler, (len(part.corners), 1)) if a is None else a for a, part in blocks])

    counts = [0 if same_vertices else len(part.positions) for part in parts]
    first_vertices = np.cumsum(counts) - counts
    first_slots = np.cumsum([0] + [len(part.looks) for part in parts[:-1]])
    joined = Visual(
        parts[0].name,
        parts[0].positions if same_vertices else np.concatenate([part.positions for part in parts]),
        np.concatenate([part.face_sizes for part in parts]),
        np.concatenate([part.corners + first for part, first in zip(parts, first_vertices, strict=True)]),
        np.concatenate([part.face_slots + first for part, first in zip(parts, first_slots, strict=True)]),
        [look for part in parts for look in part.looks],
        lines=np.concatenate([part.lines + first for part, first in zip(parts, first_vertices, strict=True)]),
    )
    if any(part.normals is not None for part in parts):
        joined.normals = gather([part.normals for part in parts], (0.0, 0.0, 0.0))
    if any(part.colors is not None for part in parts):
        joined.colors = gather([part.colors for part in parts], (1.0, 1.0, 1.0, 1.0))
    for index in range(max(len(part.uv_maps) for part in parts)):
        maps = [part.uv_maps[index] if index < len(part.uv_maps) else None for part in parts]
        joined.uv_maps.append(gather(maps, (0.0, 0.0)))
    return joined
