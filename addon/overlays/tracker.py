"""Keeps the parts of a view layer up to date, reading only what an edit can have changed."""

import time
from collections import defaultdict
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object

from ...model.report import AssetError
from ...model.transforms import Array
from ..blender_types import Context
from ..properties.access import has_part, physics_of
from ..runtime import cooker
from ..scene.meshes import read_array
from ..scene.placement import unit_scale
from ..scene.reader import has_physics, read_scene
from ..scene.reader.scope import needed_for_physics
from .parts import ColliderPart, JointPart, Part, make_parts

QUICK_COST = 60
QUIET_SECONDS = 0.2
"""Dearer reading waits until the edits have paused this long. Meanwhile the figures only follow their objects."""


class Tracker:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        """The list is replaced and never changed in place, so its identity tells whether the parts are the same."""
        self.uids: Array = np.zeros(0, np.int32)
        """The `session_uid` of each of the view layer's objects, in their order."""
        self.problem = ""
        self.edits = 0
        """Counts the updates, any of which may have hidden or selected something."""
        self.moves = 0
        """Counts the updates and the frame changes."""
        self.redrawn: dict[str, int] = defaultdict(int)
        """By overlay, counts the changes to figures of parts that stayed."""
        self._users: dict[int, list[Part]] = {}
        self._keyed_joints: list[JointPart] = []
        self._deforming: set[int] = set()
        self._waiting: list[ColliderPart] = []
        self._stale: set[int] = set()
        self._all_stale = True
        self._file_has_physics = False
        self._edited_at = 0.0
        self._seen = (-1, -1)
        self._sizes: tuple[float, float] | None = None

    @property
    def is_behind(self) -> bool:
        """A later `refresh` has work to do."""
        return self._all_stale or bool(self._stale or self._waiting)

    def note_update(self, objects: Iterable[Object]) -> None:
        self.edits += 1
        self.moves += 1
        self.mark(obj.session_uid for obj in objects if self._matters(obj))

    def _matters(self, obj: Object) -> bool:
        if obj.session_uid in self._users or has_physics(obj):
            return True
        return self._file_has_physics and bool(needed_for_physics([obj]))

    def note_frame(self, *, previewing: bool) -> None:
        self.moves += 1
        if not previewing:
            self.mark(self._deforming)

    def mark(self, uids: Iterable[int]) -> None:
        if uids := set(uids):
            self._stale |= uids
            self._edited_at = time.monotonic()

    def mark_all(self) -> None:
        self._all_stale, self._edited_at = True, time.monotonic()
        self.note_update(())

    def refresh(self, context: Context) -> None:
        """Costs nothing where nothing has changed."""
        sizes = unit_scale(context.scene), physics_of(context.scene).overlays.joint_size
        if sizes != self._sizes:
            self._sizes = sizes
            self.mark_all()
        if not (self.parts or self.is_behind):
            return
        # Before any part is read again: a new one orders its cook only when its figures are made.
        self._collect_cooked()
        if self.edits != self._seen[0]:
            self._count_objects(context)
        if self._all_stale or self._stale:
            self._read_if_due(context, sizes[1])
        if self.moves != self._seen[1]:
            self._retarget(context)
        self._seen = self.edits, self.moves

    def await_cooks(self) -> None:
        """Call after figures were made, as they may have asked for some."""
        self._waiting = [part for part in self.parts if part.is_waiting and isinstance(part, ColliderPart)]

    def _collect_cooked(self) -> None:
        if self._waiting:
            cooker().work(0)
        if cooked := [part for part in self._waiting if not (part.order and part.order.is_open)]:
            for part in cooked:
                part.forget_figures()
            for overlay in ColliderPart.OVERLAYS:
                self.redrawn[overlay] += 1
            self.await_cooks()

    def _count_objects(self, context: Context) -> None:
        """Blender reports no update for an object that was deleted or excluded."""
        uids = read_array(context.view_layer.objects, "session_uid", 1, np.int32)
        if not np.array_equal(uids, self.uids):
            self.mark(np.setdiff1d(self.uids, uids).tolist() & self._users.keys())
            self.uids = uids

    def _retarget(self, context: Context) -> None:
        for part in self._keyed_joints:
            for index in np.flatnonzero(self.uids == part.key.anchor).tolist():
                part.retarget(physics_of(context.view_layer.objects[index]).joint, unit_scale(context.scene))
                self.redrawn["drives"] += 1

    def _read_if_due(self, context: Context, joint_scale: float) -> None:
        affected = {part for uid in self._stale for part in self._users.get(uid, ())}
        unknown = self._stale - self._users.keys()
        cost = sum(part.cost for part in (self.parts if self._all_stale else affected)) + len(unknown)
        if self.parts and cost > QUICK_COST and time.monotonic() - self._edited_at < QUIET_SECONDS:
            return
        # An unknown object from outside the view layer can only matter as part of an instance.
        whole = self._all_stale or not self.parts or not np.isin(list(unknown), self.uids).all()
        anchors = unknown | {part.key.anchor for part in affected}
        self._stale, self._all_stale, self.problem = set(), False, ""
        try:
            self._keep(self._read_all(context, joint_scale) if whole else self._read(context, anchors, joint_scale))
        except AssetError as error:
            self._keep([])
            self.problem = str(error)

    def _read_all(self, context: Context, joint_scale: float) -> list[Part]:
        self._file_has_physics = any(map(has_physics, bpy.data.objects))
        if not self._file_has_physics:
            return []
        return make_parts(context, read_scene(context, physics_only=True, animation=False), joint_scale)

    def _read(self, context: Context, anchors: set[int], joint_scale: float) -> list[Part]:
        """The parts, with those on the anchors and on all that they lean on read again."""
        objects = dict(zip(self.uids.tolist(), context.view_layer.objects, strict=True))
        chosen: dict[int, Object] = {}
        queue: list[Object | None] = [objects[uid] for uid in anchors if uid in objects]
        while queue:
            obj = queue.pop()
            if obj is not None and obj.session_uid in objects and obj.session_uid not in chosen:
                chosen[obj.session_uid] = obj
                joint = physics_of(obj).joint if has_part(obj, "joint") else None
                queue += [obj.parent, joint.body0, joint.body1] if joint else [obj.parent]
        source = read_scene(context, chosen.values(), physics_only=True, animation=False)
        # The rest of a compound came along for its mass, perhaps without its own parents or targets.
        fresh = [part for part in make_parts(context, source, joint_scale) if part.key.anchor in chosen]
        replaced = anchors | chosen.keys()
        return [part for part in self.parts if part.key.anchor not in replaced] + fresh

    def _keep(self, parts: list[Part]) -> None:
        self.parts, self._users = parts, {}
        for part in parts:
            for uid in part.needs:
                self._users.setdefault(uid, []).append(part)
        animated = [part for part in parts if part.animated]
        self._keyed_joints = [part for part in animated if isinstance(part, JointPart)]
        self._deforming = {part.key.source for part in animated if isinstance(part, ColliderPart)}
        self.await_cooks()
