"""The figures of many parts joined into a few arrays, which move without a loop over the parts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ...model.transforms import Array
from .figures import Figure, Style, joined
from .frames import FRAMES

LAYER_POINTS = 50_000
"""A layer ends here, so that a large mesh that stands still is not sent to the GPU with every part that moves."""
Buffers = dict[Hashable, tuple[tuple, Any]]
"""GPU buffers by name, each with the objects that it was made from."""


class Layer:
    """Figures of one ink and style."""

    def __init__(self, figures: list[tuple[int, Figure]]) -> None:
        """Each figure comes with the index of its part."""
        self.ink, self.style = figures[0][1].ink, figures[0][1].style
        whole = joined(figure for _, figure in figures)
        parts = np.array([part for part, _ in figures])
        slots = np.repeat(parts * FRAMES, [len(figure.points) for _, figure in figures])
        start = 0
        for _, figure in figures:
            slots[start : (start := start + len(figure.points))] += figure.frame
        self._slots, self._slot_of_point = np.unique(slots, return_inverse=True)
        self._local = np.ascontiguousarray(whole.points.T, np.float32)
        self._cells = whole.cells.astype(np.int32)
        self._parts, self._cell_counts = parts, [len(figure.cells) for _, figure in figures]
        self._matrices: Array | None = None
        self._chosen: dict[bytes, Array] = {}
        self.points: Array = np.zeros((0, 3), np.float32)
        """In the world. Replaced only when some have moved."""
        self.buffers: Buffers = {}
        """Where the painter keeps what it has sent to the GPU."""

    def place(self, frames: Array) -> None:
        matrices = frames.reshape(-1, 4, 4)[self._slots, :3].astype(np.float32)
        if self._matrices is None or not np.array_equal(matrices, self._matrices):
            self._matrices = matrices
            each = matrices.transpose(1, 2, 0)
            each = each if len(matrices) == 1 else np.ascontiguousarray(each).take(self._slot_of_point, 2)
            x, y, z = self._local
            self.points = np.ascontiguousarray((each[:, 0] * x + each[:, 1] * y + each[:, 2] * z + each[:, 3]).T)

    def cells(self, chosen: Array) -> Array:
        """Those of the chosen parts: the same array for as long as the choice is the same."""
        own = chosen[self._parts]
        if (key := own.tobytes()) not in self._chosen:
            if len(self._chosen) > 8:
                self._chosen.clear()
            self._chosen[key] = self._cells[np.repeat(own, self._cell_counts)]
        return self._chosen[key]


def make_layers(figures: Iterable[tuple[int, Figure]]) -> list[Layer]:
    groups: dict[tuple[str, Style], list[list[tuple[int, Figure]]]] = defaultdict(lambda: [[]])
    room: dict[tuple[str, Style], int] = defaultdict(lambda: LAYER_POINTS)
    for part, figure in figures:
        key = figure.ink, figure.style
        if len(figure.cells):
            if len(figure.points) > room[key] and groups[key][-1]:
                groups[key].append([])
                room[key] = LAYER_POINTS
            groups[key][-1].append((part, figure))
            room[key] -= len(figure.points)
    return [Layer(each) for group in groups.values() for each in group]
