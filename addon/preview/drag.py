"""Pulling on a body while the preview runs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from mathutils import Vector

from ...model.mass import mass_properties
from ...model.report import AssetError
from ...model.transforms import Array, compose, invert_pose, rotation_from_quaternion, transform_points
from ..placement import unit_scale
from .cues import Grip
from .live_state import tag_watched

if TYPE_CHECKING:
    from .session import Session

SETTLING = (0.6, 0.3)
"""Seconds of pulling for a drop while the timeline stands still: to get there, then to make up for the sag."""
MOST_SAG = 0.02
"""Metres. A point that stays farther from its target is held back by a joint or a wall."""
UNTOUCHED = 1e-3


class Drag:
    """A spring from a point of a body to where that point began, plus `offset`. All is in Blender units, in the world.

    It pulls on each frame that is played, against the body's joints and contacts.
    """

    def __init__(self, session: "Session", index: int, point: Sequence[float] | None) -> None:
        assert session.playback is not None
        self._session, self._playback, self._scale = session, session.playback, unit_scale(session.scene)
        self.index = index
        self.constraint: Callable[[Vector], Sequence[float] | Vector] | None = None
        """Is given each new offset, and returns the one to use."""
        simulation, history = self._playback.simulation, self._playback.history
        body = simulation.bodies[index]
        if body.settings.kind != "DYNAMIC" or body.settings.disable_simulation:
            raise AssetError(f"{body.node.name}: only a dynamic body can be grabbed")
        if point is None:
            local = mass_properties(body, self._playback.scene_asset.asset.colliders_by_body()[body]).center
        else:
            local = transform_points(invert_pose(self._pose(index)), self._finite(point, "point") * self._scale)
        self._grip = Grip(body, local)
        self._origin, self._offset = self._held_point(), np.zeros(3)
        self._first_tick, self._set_at = history.tick, -1
        self._pull()

    def _finite(self, values: Any, what: str) -> Array:
        array = np.array(values, float)
        if array.shape != (3,) or not np.isfinite(array).all():
            name = self._playback.simulation.bodies[self.index].node.name
            raise AssetError(f"{name}: a drag's {what} must be three finite numbers")
        return array

    def _pose(self, index: int) -> Array:
        simulation = self._playback.simulation
        return compose(simulation.positions()[index], rotation_from_quaternion(simulation.orientations()[index]))

    def _held_point(self) -> Array:
        return transform_points(self._pose(self.index), self._grip.point)

    def _pull(self) -> None:
        self._playback.history.cut()
        self._playback.pull = self._grip, self._origin + self._offset * self._scale

    @property
    def is_held(self) -> bool:
        """False after the drop, and once the preview has stopped, gone back in time or been rebuilt."""
        return self._session.drag is self

    @property
    def offset(self) -> Vector:
        return Vector(self._offset.tolist() if self.is_held else (0, 0, 0)).freeze()

    @offset.setter
    def offset(self, value: Sequence[float] | Vector) -> None:
        if not self.is_held:
            raise AssetError(f"{self._grip.body.node.name}: it is no longer held")
        wanted = self._finite(value, "offset")
        self._offset = self._finite(self.constraint(Vector(wanted.tolist())), "offset") if self.constraint else wanted
        self._set_at = self._playback.history.tick
        self._pull()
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
            self._playback.pull = self._session.drag = None
            tag_watched()

    def drop(self) -> None:
        """Let go. If no frame was played since the offset was set, the body is first taken there, and left at rest."""
        if self.is_held and self._set_at == self._playback.history.tick and self._offset.any():
            self._commit()
        self.throw()
        self._session.refresh()

    def cancel(self) -> None:
        """Let go, and show what would have happened without the drag."""
        if self.is_held:
            self.throw()
            self._playback.history.seek(self._first_tick)
            self._playback.history.cut()
            self._session.refresh()

    def _commit(self) -> None:
        """Time stands still, so only the bodies to which the pull makes a difference may move."""
        simulation = self._playback.simulation
        now, target = simulation.snapshot(), self._origin + self._offset * self._scale
        try:
            simulation.release()
            simulation.advance(sum(SETTLING))
            unpulled = np.hstack([simulation.positions(), simulation.orientations()])
            simulation.restore(now)
            simulation.grab(self._grip.body, self._grip.point)
            aim = target
            for seconds in SETTLING:
                simulation.drag_to(aim)
                simulation.advance(seconds)
                sag = target - self._held_point()
                aim = target + sag * (np.linalg.norm(sag) < MOST_SAG)
            difference = np.abs(np.hstack([simulation.positions(), simulation.orientations()]) - unpulled).max(1)
            poses = {index: self._pose(index) for index in {self.index, *np.flatnonzero(difference > UNTOUCHED)}}
        finally:
            simulation.restore(now)
        simulation.release()
        for index, pose in poses.items():
            simulation.place_body(simulation.bodies[index], pose)
        self._playback.history.pin()
