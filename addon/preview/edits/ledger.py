"""What each object's transform was before an edit: as it was shown, and as it was authored.

Blender says that an object was updated, but not how, and it calls nothing before an operator runs. So the preview keeps
its own record to compare with. Matrices here are in Blender units.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ...scene import authored
from ...scene.keyframes import is_animated
from ..display.pose_writer import PoseWriter

Value = TypeVar("Value", Matrix, Vector)

SAME = 2e-5
"""Numbers that differ by less than this share are the same but for the rounding of single precision."""


def are_close(first: Value, second: Value) -> bool:
    if first == second:
        return True
    values = np.array(first)
    return bool(np.abs(values - np.array(second)).max() <= SAME * max(np.abs(values).max(), 1))


@dataclass(frozen=True)
class Transform:
    """An object's own transform, as plain values that outlast the object."""

    parent: int
    """Its `session_uid`, or 0."""
    socket: Matrix | None
    """Where the object hangs in its parent, if that is on a bone, vertices or a path."""
    is_on_vertex: bool
    parent_inverse: Matrix
    location: Vector
    rotation: Matrix
    """3x3, whatever the rotation mode."""
    rotation_mode: str
    scale: Vector
    delta_location: Vector
    delta_rotation: Matrix
    shape: tuple[float, ...]
    """A few points of its geometry, which change when an operator transforms that."""

    @staticmethod
    def of(obj: Object) -> "Transform":
        mode, parent, socket = obj.rotation_mode, obj.parent, None
        path = authored.rotation_path(mode)
        delta, own = authored.rotations_in_mode(
            mode, {each: getattr(obj, each, ()) for each in (path, f"delta_{path}")}
        )
        if parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE"):
            local = obj.matrix_parent_inverse @ obj.matrix_basis
            socket = parent.matrix_world.inverted_safe() @ obj.matrix_world @ local.inverted_safe()
        return Transform(
            parent.session_uid if parent else 0,
            socket,
            obj.parent_type == "VERTEX",
            obj.matrix_parent_inverse.copy(),
            obj.location.copy(),
            own,
            mode,
            obj.scale * obj.delta_scale,
            obj.delta_location.copy(),
            delta,
            _shape_of(obj),
        )

    @property
    def basis(self) -> Matrix:
        return Matrix.LocRotScale(self.location + self.delta_location, self.delta_rotation @ self.rotation, self.scale)

    def above(self, parent_world: Matrix) -> Matrix:
        """What the parent inverse is multiplied by."""
        above = parent_world if self.socket is None else parent_world @ self.socket
        return Matrix.Translation(above.translation) if self.is_on_vertex else above

    def world(self, parent_world: Matrix) -> Matrix:
        return self.above(parent_world) @ self.parent_inverse @ self.basis if self.parent else self.basis

    def has_structure_of(self, other: "Transform") -> bool:
        """Whether at most the location and rotation differ."""
        names = ("parent_inverse", "scale", "delta_location", "delta_rotation")
        is_close = all(are_close(getattr(self, name), getattr(other, name)) for name in names)
        return is_close and (self.parent, self.shape) == (other.parent, other.shape)

    def is_like(self, other: "Transform") -> bool:
        """A new rotation mode is no difference: putting the object back changes the authored rotation's mode too."""
        is_turned_alike = self.rotation_mode != other.rotation_mode or are_close(self.rotation, other.rotation)
        return is_turned_alike and are_close(self.location, other.location) and self.has_structure_of(other)


def _shape_of(obj: Object) -> tuple[float, ...]:
    data = obj.data
    if isinstance(data, bpy.types.Mesh):
        count = len(vertices := data.vertices)
        return tuple(value for index in (0, count // 2, count - 1) if count for value in vertices[index].co[:])
    return tuple(value for corner in obj.bound_box for value in corner[:]) if data else ()


class Ledger:
    """To be made with the scene in its authored pose."""

    def __init__(self, scene: Scene, writer: PoseWriter) -> None:
        self._writer = writer
        self._records = {obj.session_uid: Transform.of(obj) for obj in scene.objects}
        self._children: dict[int, list[int]] = defaultdict(list)
        for identity, record in self._records.items():
            self._children[record.parent].append(identity)
        self._objects = {obj.session_uid: obj for obj in scene.objects}

    def identity_of(self, obj: Object) -> int:
        """A duplicate of an object that the preview has moved counts as that object."""
        return obj.session_uid if obj.session_uid in self._records else authored.original_of(obj)

    def is_written(self, identity: int) -> bool:
        return self._writer.last_written(identity) is not None

    def before(self, identity: int) -> tuple[Transform, Transform] | None:
        """As it was shown, and as it was authored. None for an object that is new."""
        if (record := self._records.get(identity)) is None:
            return None
        if (written := self._writer.last_written(identity)) is None:
            return record, record
        return replace(record, location=written[0], rotation=written[1], parent_inverse=written[2]), record

    def is_displaced(self, identity: int) -> bool:
        """Whether the preview has moved the object or one above it."""
        while identity in self._records and not self.is_written(identity):
            identity = self._records[identity].parent
        return identity in self._records

    def needs_adopting(self, updated: Iterable[Object], *, by_time: bool) -> bool:
        """Whether an edit of these objects may have started from the pose that is shown. Other edits are noted.

        `by_time` says that a change of frame brought the edits to light, so a script has assigned them. Like a keyed
        value, a location or rotation that it assigns to a simulated object is then simply overwritten.
        """
        edited: dict[int, tuple[Object, Transform]] = {}
        for obj in updated:
            identity, now = self.identity_of(obj), Transform.of(obj)
            before = self.before(identity)
            if before is None:
                edited[obj.session_uid] = obj, now
            elif identity != obj.session_uid or self._is_rebased(obj, before[0], now, by_time=by_time):
                return True
            elif not (self.is_written(identity) or now.is_like(before[0])):
                edited[identity] = obj, now
        # An operator also changes children that are disabled in viewports, for which Blender reports no update.
        hidden = [each for identity in edited for each in self._children[identity] if self.is_written(each)]
        if any(self._is_hidden_and_changed(each) for each in hidden):
            return True
        for identity, (obj, now) in edited.items():
            self._records[identity], self._objects[identity] = now, obj
        return False

    def _is_rebased(self, obj: Object, shown: Transform, now: Transform, *, by_time: bool) -> bool:
        identity = obj.session_uid
        if not now.has_structure_of(shown):
            return self.is_displaced(identity) or self.is_displaced(now.parent)
        return self.is_written(identity) and not (by_time or is_keyed(obj) or now.is_like(shown))

    def _is_hidden_and_changed(self, identity: int) -> bool:
        obj, before = self._objects[identity], self.before(identity)
        try:
            return not obj.visible_get() and before is not None and not Transform.of(obj).is_like(before[0])
        except ReferenceError:
            return False


def is_keyed(obj: Object) -> bool:
    return obj.animation_data is not None and any(is_animated(obj, path) for path in ("location", "rotation_", "scale"))
