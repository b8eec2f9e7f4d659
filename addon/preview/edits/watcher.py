"""Notices what was edited since a scene was read, and what that calls for."""

from collections.abc import Callable
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ....model.algebra import are_same
from ....model.asset import Node
from ....model.report import Report
from ....model.settings import TendonSettings
from ...blender_types import PropertyGroup, original, updates_of
from ...scene import authored
from ...scene.keyframes import is_animated
from ...scene.layer_context import LayerContext, identities
from ...scene.ragdolls import bone_of
from ...scene.reader import SceneAsset, has_physics
from . import fingerprints, tuning


@dataclass
class Edits:
    rebuild: bool = False
    tuned: set[ID] = field(default_factory=set)
    """Datablocks with new live settings."""
    retuned: bool = False
    """Some of those are no drive targets."""
    moved: set[Node] = field(default_factory=set)
    """What stands still or is kinematic, and was moved by hand."""
    animation: bool = False
    displaced: bool = False
    """An object that the preview has placed may have been moved by something else."""

    def __bool__(self) -> bool:
        return self.rebuild or self.animation or self.displaced or bool(self.tuned or self.moved)


class EditWatcher:
    """To be made with the scene at its first frame, in the authored pose."""

    def __init__(
        self, source: LayerContext, scene_asset: SceneAsset, report: Report, visit: Callable[[float], None]
    ) -> None:
        self._source, self._scene_asset = source, scene_asset
        scene, asset, objects = source.scene, scene_asset.asset, scene_asset.objects
        self._edits = Edits()
        self._nodes = {obj.session_uid: node for node, obj in objects.items()}
        self._instanced = {objects[node].session_uid for node in scene_asset.instancers}
        self._instancers = {obj.session_uid for obj in scene_asset.instancers.values()}
        self._listing = {objects[node] for node, _ in asset.filtered_pairs}
        self._listing |= {objects[joint.node] for joint in asset.joints if joint.tendons}
        self._in_file, self._in_layer = identities(bpy.data.objects), identities(source.view_layer.objects)
        self._scene, self._gravity = fingerprints.of_scene(scene, self._listing), self._read_gravity()
        self._objects = {obj.session_uid: self._fingerprint(obj) for obj in objects.values()}
        self._restless, self._deforming = _updated_by_time(lambda: visit(scene.frame_start))
        self._geometry: dict[int, int] = {}
        known: dict[ID, int] = {}
        for obj in (objects[collider.node] for collider in asset.colliders):
            if obj.session_uid not in self._deforming:
                self._geometry[obj.session_uid] = fingerprints.of_geometry(obj, source.depsgraph, known)
            elif obj.modifiers or getattr(obj.data, "shape_keys", None):
                report.approximated(obj.name, "shape", "if its mesh deforms, it collides as it is at the first frame")
        if self._gravity is None:
            report.dropped(scene.name, "gravity", "it is animated, and the value at the first frame is used")
        ties = filter(None, (bone_of(objects[body.node]) for body in asset.bodies))
        self._poses = {armature: fingerprints.of_pose(armature) for armature in {each for each, _ in ties}}
        self._animated: set[Object] = set()
        self._animation: list[object] = []

    def _read_gravity(self) -> tuple | None:
        scene = self._source.scene
        return None if is_animated(scene, "gravity") else (*scene.gravity, scene.use_gravity)

    def _fingerprint(self, obj: Object) -> tuple:
        return fingerprints.of_structure(obj), fingerprints.of_placement(obj, self._source.scene.frame_start)

    def watch_animation(self, objects: set[Object]) -> None:
        self._animated = objects
        self._animation = fingerprints.of_animation(objects, self._source.scene.frame_start)

    def ask_for_rebuild(self) -> None:
        self._edits.rebuild = True

    def has_edits(self) -> bool:
        return bool(self._edits)

    def take(self, *, check_animation: bool) -> Edits:
        """The edits since the last call. Blender has no event for keyframes that a script changes."""
        self._check_objects()
        if not self._edits.rebuild:
            self._check_scene()
        if not self._edits.rebuild:
            self._edits.rebuild = any(fingerprints.of_pose(each) != pose for each, pose in self._poses.items())
        if check_animation and self._animated and not self._edits.rebuild:
            before = self._animation
            self.watch_animation(self._animated)
            self._edits.animation |= before != self._animation
        edits, self._edits = self._edits, Edits()
        return edits

    def on_property(self, group: PropertyGroup, name: str) -> None:
        datablock, scene = group.id_data, self._source.scene
        if isinstance(datablock, Object):
            concerns_us = datablock.session_uid in self._nodes or datablock.name in scene.objects
        else:
            concerns_us = datablock == scene or not isinstance(datablock, Scene)
        effect = tuning.effect_of(group, name) if concerns_us else "none"
        is_tendon = getattr(group, "settings_class", None) is TendonSettings
        is_first_tendon = effect == "live" and is_tendon and datablock not in self._listing
        self._edits.rebuild |= effect == "rebuild" or is_first_tendon
        if effect == "live":
            self._edits.tuned.add(datablock)
            self._edits.retuned |= not name.startswith("target_")

    def on_update(self, depsgraph: Depsgraph, *, by_time: bool) -> list[Object]:
        """Returns the objects that may have been edited.

        `by_time` says that a change of frame caused the update, in which a script's edits may be mixed.
        """
        known: dict[ID, int] = {}
        touched = []
        for update in updates_of(depsgraph):
            datablock = original(update.id)
            if datablock.id_type == "ACTION":
                self._edits.animation |= not by_time and bool(self._animated)
            identity = datablock.session_uid
            if isinstance(datablock, Object) and not (by_time and identity in self._restless):
                touched.append(datablock)
            if identity in self._nodes and isinstance(datablock, Object) and not self._edits.rebuild:
                if update.is_updated_geometry and identity not in self._deforming:
                    self._check_geometry(datablock, depsgraph, known)
                if not (by_time and identity in self._restless):
                    self._check_object(datablock)
                    is_followed = update.is_updated_transform and datablock in self._animated
                    self._edits.animation |= is_followed
        if not by_time:
            self._check_objects()
            if not self._edits.rebuild:
                self._check_scene()
        return touched

    def _check_geometry(self, obj: Object, depsgraph: Depsgraph, known: dict[ID, int]) -> None:
        before = self._geometry.get(obj.session_uid)
        changed = before is not None and before != fingerprints.of_geometry(obj, depsgraph, known)
        self._edits.rebuild |= changed or obj.session_uid in self._instancers

    def _check_object(self, obj: Object) -> None:
        identity = obj.session_uid
        self._edits.displaced |= authored.is_previewing(obj)
        before, now = self._objects[identity], self._fingerprint(obj)
        if before == now:
            return
        self._objects[identity] = now
        only_moved = before[0] == now[0] and before[1] and now[1] and before[1][0] == now[1][0]
        if only_moved and identity not in self._instanced and self._can_move_live(self._nodes[identity]):
            self._edits.moved.add(self._nodes[identity])
        else:
            self._edits.rebuild = True

    def _can_move_live(self, node: Node) -> bool:
        """Whether the node is no part of a dynamic body, and takes a static or kinematic part along."""
        asset = self._scene_asset.asset
        owners = asset.owners()

        def is_dynamic(each: Node) -> bool:
            return (owner := owners[each]) is not None and owner.settings.kind == "DYNAMIC"

        parts = (*asset.bodies, *asset.colliders)
        return not is_dynamic(node) and any(not is_dynamic(each.node) and node in each.node.lineage() for each in parts)

    def _check_scene(self) -> None:
        scene = self._source.scene
        self._edits.rebuild |= fingerprints.of_scene(scene, self._listing) != self._scene
        if (gravity := self._read_gravity()) != self._gravity:
            self._edits.rebuild |= gravity is None or self._gravity is None
            self._edits.tuned.add(scene)
            self._edits.retuned = True
            self._gravity = gravity

    def _check_objects(self) -> None:
        """For objects that were added, deleted, linked or excluded."""
        layer = self._source.view_layer.objects
        in_file, in_layer = identities(bpy.data.objects), identities(layer)
        if are_same(in_file, self._in_file) and are_same(in_layer, self._in_layer):
            return
        gone = np.concatenate([np.setdiff1d(self._in_file, in_file), np.setdiff1d(self._in_layer, in_layer)])
        new = set(np.setdiff1d(in_layer, self._in_layer).tolist())
        added = [obj for obj in layer if obj.session_uid in new]
        self._edits.rebuild |= not self._nodes.keys().isdisjoint(gone.tolist())
        self._edits.rebuild |= any(has_physics(obj) or obj.is_instancer or authored.is_previewing(obj) for obj in added)
        self._in_file, self._in_layer = in_file, in_layer


def _updated_by_time(change_frame: Callable[[], None]) -> tuple[set[int], set[int]]:
    """The objects that any change of frame updates, and those of them whose geometry it updates."""
    updated: set[int] = set()
    deformed: set[int] = set()

    def note(_scene: Scene, depsgraph: Depsgraph) -> None:
        for update in updates_of(depsgraph):
            updated.add(original(update.id).session_uid)
            if update.is_updated_geometry:
                deformed.add(original(update.id).session_uid)

    handlers: list[Callable[..., None]] = bpy.app.handlers.frame_change_post
    handlers.append(note)
    try:
        change_frame()
    finally:
        handlers.remove(note)
    return updated, deformed
