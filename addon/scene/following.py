"""Keeps physics in place when Blender moves the geometry within an object, as Apply Scale and Set Origin do.

Blender tells nobody of these edits, so each object is compared with its record after each update.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...model.geometry.landmarks import map_between
from ...model.reframing import carried_body, carried_collider, former_axes, turn_of
from ...model.settings import BodySettings, ColliderSettings
from ...model.settings.declaration import blocks_of, same_value, settings_of
from ...model.transforms import Array, decompose, invert
from ..properties.access import has_part, physics_of
from ..properties.generated import to_model
from ..properties.stored import SettingsGroup
from .authored import is_previewing
from .frame_records import (
    Record,
    after_mesh_edit,
    follows_mesh,
    is_regular,
    is_still,
    lineage,
    needs_record,
    read_record,
    record_of,
    stored_vertices,
    write_record,
)
from .meshes import mesh_of
from .placement import WorldMatrices
from .reader.scene import read_compound

PLACED_SETTINGS = {
    "enabled",
    "size",
    "radius",
    "height",
    "axis",
    "offset",
    "rotation",
    "center_of_mass",
    "principal_axes",
}
"""Whoever sets one of these means the mesh as it is then."""
SAME = 1e-5


@dataclass(frozen=True)
class Update:
    """What is known of the edits to an object since the last update."""

    obj: Object
    moved: bool
    reshaped: bool
    """Applying a transform counts as reshaping even an Empty, whereas moving it does not."""
    edited: set[str] = field(default_factory=set)
    """The names of our own properties that were set."""


@dataclass(frozen=True)
class Move:
    """Of the geometry within an object. `change` and `world` are as in `model.reframing`."""

    obj: Object
    change: Array
    world: Array
    is_applied: bool
    """The object's transform changed to make up for it, so that nothing moved in the world."""


def start_records(objects: Iterable[Object]) -> None:
    """Take the objects as they are now to be right."""
    matrices = WorldMatrices(None, 1)
    for obj in filter(needs_record, objects):
        if has_part(obj, "collider") and follows_mesh(obj) and not physics_of(obj).collider.follow:
            # From a file that has no such switch. The panel should show what happens.
            physics_of(obj).collider.follow = True
        write_record(obj, record_of(obj, stored_vertices(obj), matrices))


def follow_updates(depsgraph: Depsgraph, updates: list[Update], *, after_undo: bool) -> None:
    matrices, meshless, moves = WorldMatrices(None, 1), [], []
    for update in (each for each in updates if needs_record(each.obj)):
        if not (mesh := mesh_of(update.obj)):
            meshless.append(update)
        elif (update.reshaped or after_undo) and not mesh.is_editmode:
            moves.append(_follow_mesh(update, matrices))
    any_applied = any(move and move.is_applied for move in moves)
    # Parents first, since a joint that is put back changes the transforms of its children.
    for update in sorted(meshless, key=lambda each: sum(1 for _ in lineage(each.obj))):
        may_be_applied = any_applied or (update.reshaped and not update.edited and not after_undo)
        moves.append(_follow_meshless(update.obj, may_be_applied=may_be_applied))
    # Last, since a body's axes of inertia may depend on its colliders.
    for move in moves:
        if move and has_part(move.obj, "body"):
            _carry_body(move, depsgraph)


def _follow_mesh(update: Update, matrices: WorldMatrices) -> Move | None:
    """Brings the collider and the record up to date, and returns the move that a body has to follow."""
    obj, vertices = update.obj, stored_vertices(update.obj)
    before, now = read_record(obj), record_of(obj, vertices, matrices)
    if before is None or not len(vertices) or update.edited & PLACED_SETTINGS or not is_regular(now.world):
        write_record(obj, now)
        return None
    unchanged, exact = np.eye(4), [invert(now.world) @ before.world, invert(now.basis) @ before.basis]
    change = None
    if before.vertex_count == now.vertex_count:
        change = map_between(before.landmarks, now.landmarks, [unchanged, *filter(is_regular, exact)])
    if change is unchanged:
        write_record(obj, now)
        return None
    # A record is not renewed for a mere move, so its matrices may be too old to give the change exactly.
    has_moved = update.moved and not _same(before.basis, now.basis)
    move = None if change is None else Move(obj, change, now.world, has_moved or any(change is each for each in exact))
    has_collider = has_part(obj, "collider")
    if move and move.is_applied:
        _carry_collider(move)
    elif has_collider and ((stored := physics_of(obj).collider).fit or follows_mesh(obj)):
        settings = to_model(stored, ColliderSettings, 1)
        _store(stored, settings, after_mesh_edit(settings, change, before, vertices, now.world))
    write_record(obj, record_of(obj, vertices, matrices))
    return move if move and (move.is_applied or (has_collider and follows_mesh(obj))) else None


def _follow_meshless(obj: Object, *, may_be_applied: bool) -> Move | None:
    """An Empty has no geometry to take up a transform that is applied, and just loses it."""
    if any(map(is_previewing, lineage(obj))):
        return None
    before, now = read_record(obj), record_of(obj, np.zeros((0, 3)), WorldMatrices(None, 1))
    write_record(obj, now)
    if not (may_be_applied and before and is_still(obj) and _was_reset(before, now)):
        return None
    move = Move(obj, invert(now.world) @ before.world, now.world, is_applied=True)
    if has_part(obj, "joint") and not _same(decompose(before.world)[0], decompose(now.world)[0]):
        # Its pose is the joint's frame, so it goes back, while its children stay.
        for child in obj.children:
            child.matrix_parent_inverse = _matrix(invert(move.change)) @ child.matrix_parent_inverse
        obj.matrix_basis = _matrix(now.basis @ move.change)
        write_record(obj, Record(np.array(obj.matrix_basis), before.world))
        return None
    _carry_collider(move)
    return move


def _was_reset(before: Record, now: Record) -> bool:
    """Whether some channels of the transform were cleared and the others kept, which is what applying them does."""
    if _same(before.world, now.world) or not (is_regular(before.world) and is_regular(now.world)):
        return False
    # Where a parent is applied first, its children's channels take over their world transforms.
    starts = [before.basis, before.world] if _same(now.basis, now.world) else [before.basis]
    cleared, present = _channels(np.eye(4)), _channels(now.basis)
    return any(
        not _same(start, now.basis)
        and all(
            _same(new, old) or _same(new, none)
            for new, old, none in zip(present, _channels(start), cleared, strict=True)
        )
        for start in starts
    )


def _channels(matrix: Array) -> tuple[Array, Array, Array]:
    pose, scale = decompose(matrix)
    return pose[:3, 3], pose[:3, :3], scale


def _carry_collider(move: Move) -> None:
    if has_part(move.obj, "collider"):
        stored = physics_of(move.obj).collider
        settings = to_model(stored, ColliderSettings, 1)
        _store(stored, settings, carried_collider(settings, move.change, move.world))


def _carry_body(move: Move, depsgraph: Depsgraph) -> None:
    stored, turn = physics_of(move.obj).body, turn_of(move.change, move.world)
    settings = to_model(stored, BodySettings, 1)
    _store(stored, settings, carried_body(settings, move.change, move.world))
    if settings.inertia is not None and settings.principal_axes is None:
        stored.principal_axes = former_axes(*read_compound(depsgraph, move.obj), turn)
    if stored.use_spin_axis:
        stored.spin_axis = _matrix(turn) @ stored.spin_axis


def _store(group: SettingsGroup, old: object, new: object) -> None:
    for name in settings_of(type(new)):
        if not same_value(getattr(old, name), value := getattr(new, name)):
            setattr(group, name, value)
    for name in blocks_of(type(new)):
        if getattr(old, name) != getattr(new, name):
            _store(getattr(group, name), getattr(old, name), getattr(new, name))


def _same(first: Array, second: Array) -> bool:
    return bool(np.abs(first - second).max() <= SAME * max(1, np.abs(first).max()))


def _matrix(matrix: Array) -> Matrix:
    return Matrix(matrix.tolist())
