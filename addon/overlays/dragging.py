"""Following the mouse with a handle, and storing its value."""

import math
from collections.abc import Iterable
from typing import cast

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...model.settings.declaration import get_value, set_value
from ...model.transforms import Array, Numbers
from ..properties.access import physics_of
from .handles import Handle

SAMPLES = 33
REFINEMENTS = 4
ANGLE_STEP = math.radians(5)
"""What Blender's own rotation snaps to."""
PRECISION = 0.1
"""The share of the mouse's movement that counts in a fine drag."""


def to_pixels(points: Array, projection: Array, region_size: tuple[int, int]) -> Array:
    """(n, 2) in the region; infinite for a point behind the eye."""
    clip = points @ projection[:, :3].T + projection[:, 3]
    seen = clip[:, 3:] > 1e-9
    return np.where(seen, (clip[:, :2] / np.where(seen, clip[:, 3:], 1) + 1) / 2 * region_size, math.inf)


def nearest_value(handle: Handle, projection: Array, region_size: tuple[int, int], pixel: Array, value: float) -> float:
    """Slide along the track from `value` for as long as that comes nearer to the pixel.

    Working on the screen serves every kind of track, and an arc that is seen edge on, where its plane is no help.
    """
    span = math.pi / 2 if handle.is_angle else _visible_length(handle, projection, value)
    refinements = 0
    for _ in range(4 * REFINEMENTS):
        values = np.linspace(value - span, value + span, SAMPLES)
        distances = np.linalg.norm(to_pixels(handle.track(values), projection, region_size) - pixel, axis=1)
        index = _downhill(distances.tolist(), SAMPLES // 2)
        value = float(np.clip(values[index], *handle.bounds))
        if 0 < index < SAMPLES - 1:
            span, refinements = span / (SAMPLES // 2), refinements + 1
        if refinements == REFINEMENTS:
            break
    return value


def _visible_length(handle: Handle, projection: Array, value: float) -> float:
    """The change of value that would cross a quarter of the view, if the track lay across it."""
    here, further = handle.track([value, value + 1])
    depth = abs(projection[3, :3] @ here + projection[3, 3])
    return float(0.5 * depth / (np.linalg.norm(projection[0, :3]) * np.linalg.norm(further - here)))


def _downhill(heights: list[float], index: int) -> int:
    step = 1 if heights[index + 1] < heights[index - 1] else -1
    # A track that is seen end on stays on one pixel, apart from rounding.
    while 0 <= index + step < len(heights) and heights[index + step] < heights[index] - 1e-4:
        index += step
    return index


def snapped(handle: Handle, projection: Array, value: float, *, fine: bool) -> float:
    """To 5°, or to a round length that suits the zoom."""
    if handle.is_angle:
        step = ANGLE_STEP / (5 if fine else 1)
    else:
        step = 10.0 ** (round(math.log10(_visible_length(handle, projection, handle.value))) - (2 if fine else 1))
    return float(np.clip(round(value / step) * step, *handle.bounds))


class MouseDrag:
    """Turns the places of the mouse into values of a handle.

    The frame stays the one at the press, so that a part that moves in the preview does not pull on the value.
    """

    def __init__(
        self,
        handle: Handle,
        frame: Array,
        unit_scale: float,
        view: Matrix,
        region_size: tuple[int, int],
        mouse: Numbers,
    ) -> None:
        self._handle, self._value, self._size, self._mouse = handle, handle.value, region_size, np.array(mouse)
        self._projection = np.array(view) @ np.diag([1 / unit_scale] * 3 + [1]) @ frame
        [self._aim] = to_pixels(handle.track([handle.value]), self._projection, region_size)

    def follow(self, mouse: Numbers, *, snap: bool = False, fine: bool = False) -> float:
        self._aim += (mouse - self._mouse) * (PRECISION if fine else 1)
        self._mouse = np.array(mouse)
        self._value = nearest_value(self._handle, self._projection, self._size, self._aim, self._value)
        return snapped(self._handle, self._projection, self._value, fine=fine) if snap else self._value


class Edit:
    """Stores a handle's values on an object, and can take them back."""

    def __init__(self, obj: Object, handle: Handle, unit_scale: float) -> None:
        self._stored, self._handle = physics_of(obj), handle
        self._factor = 1 if handle.is_angle else 1 / unit_scale
        self._before = {path: _copied(get_value(self._stored, path)) for path in handle.changes(handle.value)}

    def store(self, value: float) -> None:
        changes = self._handle.changes(value).items()
        self._write(
            {
                path: new if isinstance(new, bool | str) else np.multiply(new, self._factor).tolist()
                for path, new in changes
            }
        )

    def revert(self) -> None:
        self._write(self._before)

    def _write(self, values: dict[str, object]) -> None:
        for path, value in values.items():
            if _copied(get_value(self._stored, path)) != value:
                set_value(self._stored, path, value)


def _copied(value: object) -> object:
    return value if isinstance(value, bool | str | float) else list(cast("Iterable[float]", value))
