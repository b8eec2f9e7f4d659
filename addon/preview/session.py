"""A scene's running preview: keeps what is shown in step with the timeline and with the user's edits."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import Depsgraph, Object

from ...engines.cooking import Cooking
from ...engines.engine import Frame
from ...model.report import AssetError, Report
from ..blender_types import Context, PropertyGroup
from ..properties import live_state
from ..properties.access import physics_of
from ..runtime import cooker, redraw
from ..scene import authored
from ..scene.layer_context import LayerContext
from ..scene.placement import unit_scale
from ..scene.reader import SceneAsset, read_scene
from ..scene.timeline import current_frame, frames_per_second, is_visiting, visiting_frames
from . import render_lock
from .deferred import Deferred, is_transforming
from .drag import Drag
from .edits import adopting, tuning
from .edits.ledger import Ledger
from .edits.watcher import EditWatcher
from .playback import Playback

MEGABYTE = 1 << 20
PATIENCE = 0.1
"""Seconds of waiting for the engine after which the window gets its turn."""
AFTER_EDIT = 0.25
"""Seconds without another edit before a paused preview is brought up to date."""


class Session:
    def __init__(self, context: Context, report: Report, peers: Mapping[int, "Session"]) -> None:
        """`peers` are all the sessions, by key."""
        self._peers = peers
        self.key: int = context.scene.session_uid
        self.scene = context.scene
        self.report = report
        self.error = ""
        """Why the preview has stopped by itself."""
        self.playback: Playback | None = None
        """None while colliders are being cooked, and after an error."""
        self.cooking: Cooking | None = None
        self._drag: Drag | None = None
        self.revision = 0
        """Rises whenever what is shown changes."""
        self.is_behind = False
        """The scene's frame is not shown yet, and work goes on between the window's events."""
        self.was_dragged = False
        self.keeps_drags = False
        """Normally, going back to the first frame forgets them."""
        self._source = LayerContext(context)
        self._watcher: EditWatcher | None = None
        self._ledger: Ledger | None = None
        self._has_edit_to_adopt = False
        self._read: SceneAsset | None = None
        self._was_tuned = False
        self._is_busy = False
        self._pauses = 0
        self._tick = 0
        self._may_block = True
        self._later = Deferred(lambda: self.refresh(wait=False))
        live_state.add_reader(self._read_state)

    @property
    def scene_asset(self) -> SceneAsset | None:
        return self.playback.scene_asset if self.playback else None

    @property
    def frame(self) -> Frame | None:
        """The one that is shown."""
        return self.playback.frame if self.playback else None

    @property
    def drag(self) -> Drag | None:
        return self._drag if self._drag and self._drag.is_held else None

    @property
    def has_moved_on(self) -> bool:
        """Whether what is shown is no longer the start."""
        return self._tick > 0 or self.was_dragged

    def is_gone(self) -> bool:
        return all(scene.session_uid != self.key for scene in bpy.data.scenes)

    def _read_state(self, obj: Object, name: str) -> object:
        """A value of `object.physics_assets.state`, or None if this preview has none for the object."""
        playback = self.playback
        if playback is None or self._pauses:
            return None
        if name == "drag_offset":
            return self.drag.offset if self.drag and self.drag.index == playback.body_index(obj) else None
        return playback.read(obj, name)

    def grab(self, index: int, point: Sequence[float] | None) -> Drag:
        """Take hold of a body by its place in the asset, and let go of any other."""
        assert self.playback is not None
        if not (engine := self.playback.cache.engine).can_drag:
            raise AssetError(f"the {engine.title} engine cannot drag bodies; choose NumPy for that")
        self._drag = Drag(self.playback, index, point, unit_scale(self.scene), self.refresh)
        self.was_dragged = True
        return self._drag

    def on_property(self, group: PropertyGroup, name: str) -> None:
        if self._watcher and not self.is_gone():
            self._watcher.on_property(group, name)
            self._after_edit()

    def on_update(self, depsgraph: Depsgraph) -> None:
        if not (self._pauses or self.error):
            render_lock.lock(self.scene)
        if (
            self._watcher
            and not self._is_busy
            and (layer := depsgraph.view_layer)
            and layer.name == self._source.view_layer.name
        ):
            self._note_edits(depsgraph, by_time=False)
            self._after_edit()

    def stop_catching_up(self) -> None:
        """Take the timeline back to the frame that is shown."""
        self.go_to(self.scene.frame_start + self._tick)

    def ask_for_contacts(self) -> None:
        """Their overlay was just switched on, and the frame that is shown was made without them."""
        if self.playback and not self.playback.cache.with_contacts:
            self._later.run_in(0)

    def _after_edit(self) -> None:
        if self._has_edit_to_adopt or (self._watcher and self._watcher.has_edits()):
            self._later.run_in(AFTER_EDIT)

    def on_frame(self, depsgraph: Depsgraph, *, by_user: bool) -> None:
        if self._is_busy or self.error:
            return
        if render_lock.is_unsafe():
            self.report.warn(self.scene.name, "", "a render without Lock Interface shows the preview standing still")
            return
        is_viewport = depsgraph == self._source.depsgraph
        if is_viewport and self._watcher:
            self._note_edits(depsgraph, by_time=True)
        # A change of frame updates each view layer, and a render or an exporter brings a depsgraph of its own.
        is_other_layer = not is_viewport and any(depsgraph == each.depsgraph for each in self.scene.view_layers)
        if not (is_other_layer or self._pauses or is_visiting()):
            if self.playback and not is_viewport:
                self.playback.writer.write_all_next()
            with self._working():
                self._update(depsgraph, wait=self._may_block and not (by_user and is_viewport))
            if is_viewport:
                redraw()

    def go_to(self, frame: int) -> None:
        """Change the scene's frame as the user would: if that frame is slow to come, `is_behind` is set."""
        self._may_block = False
        try:
            self.scene.frame_set(frame)
        finally:
            self._may_block = True

    def refresh(self, *, wait: bool = True) -> None:
        """Act on edits and show the scene's frame, outside a change of frame."""
        if self._is_busy or self._pauses or self.error or self.is_gone():
            return
        self._source.view_layer.update()
        with self._working():
            self._update(None, wait=wait)
            self._source.view_layer.update()
        redraw()

    @contextmanager
    def _working(self) -> Iterator[None]:
        """Blender's events are our own doing in this block, and any failure in it ends the preview."""
        self._is_busy = True
        try:
            yield
        except Exception as error:
            self.error = str(error) if isinstance(error, AssetError) else f"{type(error).__name__}: {error}"
            self._discard()
            print(f"error: the preview has stopped: {self.error}")
            if not isinstance(error, AssetError):
                raise
        finally:
            self._is_busy = False

    def _update(self, depsgraph: Depsgraph | None, *, wait: bool) -> None:
        if self._has_edit_to_adopt:
            if is_transforming():
                return
            self._discard()
        render_lock.lock(self.scene)
        moment = max(current_frame(self.scene) - self.scene.frame_start, 0)
        self._act_on_edits(math.floor(moment))
        if self.playback is None:
            depsgraph = None
            self._build(wait=wait)
        self.is_behind = self.playback is None
        if playback := self.playback:
            stored = physics_of(self.scene)
            playback.cache.max_bytes = stored.preview.cache_size * MEGABYTE
            playback.cache.with_contacts = stored.overlays.show and stored.overlays.show_contacts
            self.is_behind = not playback.show(moment, depsgraph, math.inf if wait else time.monotonic() + PATIENCE)
            self._tick = playback.tick
        self.revision += 1
        if self.is_behind:
            self._later.run_in(0.01 if self.playback else 0.1)

    def _act_on_edits(self, tick: int) -> None:
        """Live edits change the run from here on. What lies before is then no longer what the scene would do."""
        if self._watcher is None:
            return
        playback, goes_back = self.playback, tick < self._tick
        is_cached = playback is not None and tick <= playback.cache.end
        edits = self._watcher.take(check_animation=is_cached)
        is_live = bool(edits.tuned or edits.moved or edits.animation)
        self._was_tuned |= is_live
        forgets_drags = self.was_dragged and goes_back and tick == 0 and not self.keeps_drags
        # A hand that moves a kinematic body at the first frame, and then plays, authors a new start.
        starts_over = goes_back or (is_live and self._tick == 0)
        must_start_again = edits.retuned and playback is not None and not playback.cache.engine.can_retune
        if edits.rebuild or must_start_again or forgets_drags or (self._was_tuned and starts_over):
            self._discard()
            return
        if playback is None:
            return
        if goes_back and self.drag:
            self.drag.throw()
        if edits.displaced:
            playback.writer.write_all_next()
        if is_live:
            playback.follow(edits.moved)
        if edits.tuned:
            tuning.take_settings(self.scene, playback.scene_asset, edits.tuned)
            playback.cache.retune(playback.tick, playback.scene_asset.asset)

    def _build(self, *, wait: bool) -> None:
        if self.cooking and not (wait or self.cooking.wait(0)):
            return
        with visiting_frames(self.scene) as visit:
            visit(self.scene.frame_start)
            if self._read is None or self._watcher is None:
                self.report = Report() if self.revision else self.report
                self._read = read_scene(self._source, None, self.report, physics_only=True, animation=False)
                self._watcher = EditWatcher(self._source, self._read, self.report, visit)
                self.cooking = Cooking(cooker(), self._read.asset)
                if not (wait or self.cooking.wait(0)):
                    return
            rate, engine = frames_per_second(self.scene), physics_of(self.scene).preview.engine
            self.playback = Playback(self._source, self._read, self.report, rate, engine)
            self._ledger, self.cooking = Ledger(self.scene, self.playback.writer), None
            self._watcher.watch_animation(self.playback.animated_objects())

    def _discard(self) -> None:
        """Forget the simulation, and put the objects back."""
        try:
            self._put_back()
        finally:
            if self.playback:
                self.playback.close()
        self.playback = self.cooking = self._drag = self._watcher = self._ledger = self._read = None
        self._was_tuned = self.was_dragged = self.is_behind = False
        self._tick = 0

    def _put_back(self, *, by_time: bool = False) -> None:
        """Every object returns to its authored pose, with any edits that were made on the simulated one."""
        corrections = []
        try:
            if self._ledger and self.playback and self.playback.writer.has_moved_any and not self.is_gone():
                corrections = adopting.corrections_for(self.scene, self._ledger, by_time=by_time)
        finally:
            # Not through the writer: its objects may have been deleted, or duplicated.
            authored.restore(obj for obj in bpy.data.objects if not self._is_shown_elsewhere(obj))
            if self.playback:
                self.playback.note_put_back()
        adopting.apply_corrections(corrections)
        adopting.remember(corrections)
        if corrections and self._watcher:
            self._watcher.ask_for_rebuild()
        self._has_edit_to_adopt = False
        self.revision += 1
        live_state.tag_watched()

    def _note_edits(self, depsgraph: Depsgraph, *, by_time: bool) -> None:
        """An edit that starts from the simulated pose pauses the preview, so the next finds the authored pose."""
        assert self._watcher is not None
        touched = self._watcher.on_update(depsgraph, by_time=by_time)
        if self._ledger and touched and not self._has_edit_to_adopt:
            self._has_edit_to_adopt = self._ledger.needs_adopting(touched, by_time=by_time)
        # A transform in progress writes the pose that it started from again at each move of the mouse.
        if self._has_edit_to_adopt and not is_transforming():
            with self._working():
                self._put_back(by_time=by_time)
                self._discard()
            self._later.run_in(AFTER_EDIT)

    def _is_shown_elsewhere(self, obj: Object) -> bool:
        return any(each is not self and each.playback and each.playback.moves(obj) for each in self._peers.values())

    def step_aside(self) -> None:
        """For someone who is looking at other frames, and must find the scene as it is authored."""
        if not self._is_busy and self.playback and self.playback.is_shown:
            self._put_back()

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self._is_busy or self.error or self.is_gone():
            yield
            return
        self._source.view_layer.update()
        self._pauses += 1
        try:
            with self._working():
                self._put_back()
                render_lock.unlock(self.scene)
                self._source.view_layer.update()
            yield
        finally:
            self._pauses -= 1
            if self._peers.get(self.key) is self:
                self.refresh(wait=not self.is_behind)

    def close(self) -> None:
        self._later.cancel()
        live_state.remove_reader(self._read_state)
        self._discard()
        # A cook that nobody else waits for is stopped.
        cooker().work(0)
        if not self.is_gone():
            render_lock.unlock(self.scene)
            self._source.view_layer.update()
        redraw()
