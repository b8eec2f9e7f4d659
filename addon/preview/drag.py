"""Pulling on a body while the preview runs."""

from collections.abc import Callable, Sequence

import numpy as np
from mathutils import Vector

from ...engines.engine import Pull
from ...model.mass import mass_properties
from ...model.report import AssetError
from ...model.transforms import Array, as_vector, compose, invert_pose, rotation_from_quaternion, transform_points
from ..properties.live_state import tag_watched
from .playback import Playback


class Drag:
    """A spring from a point of a body to where that point began, plus `offset`. All is in Blender units, in the world.

    It pulls on each frame that is played, against the body's joints and contacts.
    """

    def __init__(
        self, playback: Playback, index: int, point: Sequence[float] | None, scale: float, refresh: Callable[[], None]
    ) -> None:
        """`scale` is metres in a Blender unit, and `refresh` shows the scene's frame again."""
        self._playback, self._scale, self._refresh = playback, scale, refresh
        self.index = index
        self.constraint: Callable[[Vector], Sequence[float] | Vector] | None = None
        """Is given each new offset, and returns the one to use."""
        asset = playback.scene_asset.asset
        body = asset.bodies[index]
        self._name = body.node.name
        if body.settings.kind != "DYNAMIC" or body.settings.disable_simulation:
            raise AssetError(f"{self._name}: only a dynamic body can be grabbed")
        if point is None:
            local = mass_properties(body, asset.colliders_by_body()[body]).center
        else:
            local = transform_points(invert_pose(self._pose()), self._finite(point, "point") * scale)
        self._local = as_vector(local)
        self._origin, self._offset = self._held_point(), np.zeros(3)
        self._first_tick, self._set_at = playback.tick, -1
        self._pull = self._new_pull()

    def _finite(self, values: Sequence[float] | Vector, what: str) -> Array:
        array = np.array(values, float)
        if array.shape != (3,) or not np.isfinite(array).all():
            raise AssetError(f"{self._name}: a drag's {what} must be three finite numbers")
        return array

    def _pose(self) -> Array:
        frame = self._playback.frame
        assert frame is not None
        return compose(frame.positions[self.index], rotation_from_quaternion(frame.orientations[self.index]))

    def _held_point(self) -> Array:
        return transform_points(self._pose(), self._local)

    def _new_pull(self) -> Pull:
        playback = self._playback
        playback.forget_future()
        playback.pull = Pull(self.index, self._local, as_vector(self._origin + self._offset * self._scale))
        return playback.pull

    @property
    def is_held(self) -> bool:
        """False after the drop, and once the preview has stopped, gone back in time or been rebuilt."""
        return self._playback.pull is self._pull

    @property
    def offset(self) -> Vector:
        return Vector(self._offset.tolist() if self.is_held else (0, 0, 0)).freeze()

    @offset.setter
    def offset(self, value: Sequence[float] | Vector) -> None:
        if not self.is_held:
            raise AssetError(f"{self._name}: it is no longer held")
        wanted = self._finite(value, "offset")
        self._offset = self._finite(self.constraint(Vector(wanted.tolist())), "offset") if self.constraint else wanted
        self._set_at = self._playback.tick
        self._pull = self._new_pull()
        tag_watched()

    @property
    def point(self) -> Vector:
        """Where the point that is held is now."""
        return Vector((self._held_point() / self._scale).tolist())

    @property
    def target(self) -> Vector:
        """Where it is pulled to."""
        return Vector((self._origin / self._scale + self._offset).tolist())

    def throw(self) -> None:
        """Let go at once. The body keeps its pose and its velocity."""
        if self.is_held:
            self._playback.pull = None
            tag_watched()

    def drop(self) -> None:
        """Let go. If no frame was played since the offset was set, the body is first taken there, and left at rest."""
        if self.is_held and self._set_at == self._playback.tick and self._offset.any():
            self._playback.cache.drop(self._playback.tick, self._pull)
        self.throw()
        self._refresh()

    def cancel(self) -> None:
        """Let go, and show what would have happened without the drag."""
        if self.is_held:
            self.throw()
            self._playback.rewind(self._first_tick)
            self._refresh()
