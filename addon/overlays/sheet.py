"""What is to be drawn of a view layer. Each step is kept until something that it depends on changes."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import bpy
import numpy as np

from ...model.transforms import Array
from .. import preview
from ..blender_types import Context
from ..preview.comparisons import last_comparisons
from ..properties.access import physics_of
from ..scene.meshes import read_array
from ..scene.placement import unit_scale
from . import body_figures
from .figures import Figure, Style, segments
from .frames import Frames, rescaled
from .ghosts import ghost_frames, ghost_layers
from .handles import Handle
from .layers import Buffers, Layer, make_layers
from .tracker import Tracker

if TYPE_CHECKING:
    from ..preview.session import Session
    from ..scene.reader import SceneAsset

Result = TypeVar("Result")

OPTIONS = {
    "colliders": (),
    "normals": ("normal_length",),
    "sdf_slice": ("slice_axis", "slice_position"),
    "mass_centers": (),
    "velocities": ("velocity_time",),
    "joints": (),
    "limits": (),
    "drives": (),
}
"""The overlays of parts, each switched by `show_<name>`, and the properties that shape their figures."""
MAKING_SECONDS = 0.25
"""Figures that take longer to make, such as a thousand different hulls, appear over several redraws."""
_TYPE_SWITCHES = [
    f"show_object_viewport_{name}" for name in ("mesh", "curve", "surf", "meta", "font", "empty", "armature")
]


@dataclass(frozen=True, eq=False)
class Stroke:
    """One draw call, in world space and metres."""

    points: Array
    cells: Array
    ink: str
    style: Style
    buffers: Buffers = field(default_factory=dict)
    """Where the painter keeps what it has sent to the GPU."""


class Sheet:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self._kept: dict[Hashable, tuple[tuple, Any]] = {}
        self._unfinished: set[str] = set()
        self._deadline = 0.0
        self._run: tuple[Session | None, SceneAsset | None] = (None, None)

    @property
    def is_behind(self) -> bool:
        """Another redraw would show more."""
        return self.tracker.is_behind or bool(self._unfinished)

    def _keep(self, name: Hashable, sources: tuple, make: Callable[[], Result]) -> Result:
        """The last result under this name, unless its sources were others. Lists and arrays count by identity."""
        kept = self._kept.get(name)
        if kept is None or len(kept[0]) != len(sources) or not all(map(_same, kept[0], sources)):
            kept = self._kept[name] = sources, make()
        return kept[1]

    def _refresh(self, context: Context) -> None:
        if session := _session(context):
            # Updates of the objects that a preview moves are ignored, so real edits show by its starting over.
            if self._run[0] is session and self._run[1] is not session.scene_asset:
                self.tracker.mark_all()
            self._run = session, session.scene_asset
        elif not preview.is_running(context.scene):
            self._run = None, None
        self.tracker.refresh(context)

    def strokes(self, context: Context) -> list[Stroke]:
        """For the context's viewport, if it has one. The same list comes back for as long as nothing changes."""
        self._refresh(context)
        if not self.tracker.parts or not len(self.tracker.uids):
            self._kept.clear()
            self._unfinished.clear()
            return []
        self._deadline = time.monotonic() + MAKING_SECONDS
        self._unfinished, unfinished = set(), self._unfinished
        for overlay in unfinished:
            self.tracker.redrawn[overlay] += 1
        layers = [self._layers(overlay, options) for overlay, options in _shown_overlays(context).items()]
        placed, visible, live = self._placed(context), self._visible(context), self._live(context)
        ghosts = self._ghosts(context)
        return self._keep(
            ("strokes", _view_of(context)),
            (placed, visible, live, ghosts, *layers),
            lambda: ghosts + _strokes([each for group in layers for each in group], *placed, visible, live),
        )

    def _ghosts(self, context: Context) -> list[Stroke]:
        scene = context.scene
        last = last_comparisons().get(scene.session_uid) if physics_of(scene).overlays.show_ghosts else None

        def make() -> list[Stroke]:
            if last is None or (frames := ghost_frames(last.comparison, scene)) is None:
                return []
            layers = self._keep("ghost layers", (last,), partial(ghost_layers, last.comparison))
            everything = np.ones(len(frames), bool)
            return _strokes(layers, frames, ~everything, everything, [])

        return self._keep("ghosts", (last, last and (scene.frame_current_final, scene.frame_start)), make)

    def handles(self, context: Context) -> list[tuple[Handle, Array]]:
        """Those of the active object that sit on a shown overlay, each with its frame in the world, in metres."""
        self._refresh(context)
        parts, active = self.tracker.parts, context.view_layer.objects.active
        if not parts or active is None:
            return []
        key = (active.session_uid, active.session_uid, 0)
        own = self._keep("active", (parts, key), lambda: [each for each in enumerate(parts) if each[1].key == key])
        sources = own, self.tracker.redrawn["drives"]
        found = self._keep(
            "handles", sources, lambda: [(index, each) for index, part in own for each in part.handles()]
        )
        shown = _shown_overlays(context).keys() - ({"colliders"} if preview.is_running(context.scene) else set())
        return [(each, self._placed(context)[0][index, each.frame]) for index, each in found if each.overlay in shown]

    def _layers(self, overlay: str, options: tuple) -> list[Layer]:
        def make() -> list[Layer]:
            figures = []
            for index, part in enumerate(self.tracker.parts):
                if overlay not in part.OVERLAYS:
                    continue
                if part.has_figures(overlay, options) or time.monotonic() < self._deadline:
                    figures += [(index, figure) for figure in part.figures(overlay, options)]
                else:
                    self._unfinished.add(overlay)
            self.tracker.await_cooks()
            return make_layers(figures)

        return self._keep(overlay, (self.tracker.parts, options, self.tracker.redrawn[overlay]), make)

    def _frames(self) -> Frames:
        return self._keep("frames", (self.tracker.parts,), lambda: Frames(self.tracker.parts))

    def _placed(self, context: Context) -> tuple[Array, Array]:
        tracker, frames, session = self.tracker, self._frames(), _session(context)

        def place() -> tuple[Array, Array]:
            placed = frames.now(context, tracker.uids, session)
            if session is None:
                # Keyed scale comes with no update.
                scaled = frames.anchors[rescaled(placed[0])]
                self._keep("rescaled", (context.scene.frame_current,), lambda: tracker.mark(scaled.tolist()))
            return placed

        return self._keep("placed", (frames, tracker.moves, session, session and session.revision), place)

    def _visible(self, context: Context) -> Array:
        tracker, frames, space = self.tracker, self._frames(), _space(context)
        only_selected = physics_of(context.scene).overlays.only_selected
        # Keyed visibility comes with no update either.
        disabled = self._keep(
            "disabled",
            (tracker.moves,),
            lambda: read_array(context.view_layer.objects, "hide_viewport", 1, bool).tobytes(),
        )
        view = space and (
            bool(space.local_view),
            space.use_local_collections,
            [getattr(space, each) for each in _TYPE_SWITCHES],
        )

        def find() -> Array:
            objects = context.view_layer.objects
            uids = [obj.session_uid for obj in objects if obj.visible_get(viewport=space)]
            visible = np.isin(frames.anchors, uids)
            if only_selected:
                selected = {obj.session_uid for obj in objects.selected}
                visible &= [not selected.isdisjoint(part.needs) for part in frames.parts]
            return visible

        return self._keep(
            ("visible", _view_of(context)), (frames, tracker.edits, disabled, only_selected, str(view)), find
        )

    def _live(self, context: Context) -> list[Figure]:
        """The figures that only a running preview has: contacts, and the line of a drag."""
        session, shown = _session(context), physics_of(context.scene).overlays

        def make() -> list[Figure]:
            figures = []
            if session and shown.show_contacts:
                if session.frame and session.frame.contacts:
                    points, normals = session.frame.contacts
                    figures += body_figures.contacts(points, normals, shown.normal_length * scale)
                else:
                    session.ask_for_contacts()
            if ends:
                line = segments(np.multiply(ends[0], scale), np.multiply(ends[1], scale))
                figures += [
                    line.drawn("position", Style.BOLD),
                    Figure(line.points, line.cells.T, "position", Style.DOTS),
                ]
            return figures

        scale = unit_scale(context.scene)
        ends = session and session.drag and (session.drag.point[:], session.drag.target[:])
        return self._keep(
            "live", (session, session and session.revision, ends, shown.show_contacts, shown.normal_length), make
        )


def _same(first: object, second: object) -> bool:
    if isinstance(first, list | np.ndarray) or isinstance(second, list | np.ndarray):
        return first is second
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    return first == second


def _space(context: Context) -> bpy.types.SpaceView3D | None:
    space = context.space_data
    return space if isinstance(space, bpy.types.SpaceView3D) else None


def _view_of(context: Context) -> int:
    return space.as_pointer() if (space := _space(context)) else 0


def _session(context: Context) -> "Session | None":
    session = preview.current(context.scene)
    return session if session is not None and session.frame is not None else None


def _shown_overlays(context: Context) -> dict[str, tuple]:
    """With the values of their options, in SI."""
    scene, switches = context.scene, physics_of(context.scene).overlays
    values = {name: getattr(switches, name) for names in OPTIONS.values() for name in names}
    values["normal_length"] *= unit_scale(scene)
    under_way = _session(context) is not None and scene.frame_current > scene.frame_start
    return {
        overlay: tuple(values[name] for name in names)
        for overlay, names in OPTIONS.items()
        if getattr(switches, f"show_{overlay}") and not (overlay == "velocities" and under_way)
    }


def _strokes(layers: list[Layer], frames: Array, dimmed: Array, visible: Array, live: list[Figure]) -> list[Stroke]:
    strokes = [
        Stroke(each.points.astype(np.float32), each.cells.astype(np.int32), each.ink, each.style) for each in live
    ]
    for layer in layers:
        layer.place(frames)
        for ink, chosen in ((layer.ink, ~dimmed), (_dim(layer.ink), dimmed)):
            strokes.append(Stroke(layer.points, layer.cells(chosen & visible), ink, layer.style, layer.buffers))
    return sorted((each for each in strokes if len(each.cells)), key=lambda each: each.style.value)


def _dim(ink: str) -> str:
    return {"dynamic": "asleep", "inside": "inside", "outside": "outside"}.get(ink, "inactive")
