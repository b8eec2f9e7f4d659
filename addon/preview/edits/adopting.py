"""Carries an edit that was made on the simulated pose back to the authored pose.

No operator is known by name. Each changed object is judged by what happened to it, with D the motion that the preview
had given it:

- If it stayed where it was shown, the operator only said the same pose in other terms, as parenting does. The authored
  pose is then D⁻¹ times the one shown. So no such edit, foreseen or not, can lose the pose.
- Otherwise its location and its rotation are taken one by one. One that is unchanged gets its authored value back. One
  that was cleared, or put at the 3D cursor, stays so. Any other was moved, and the authored one moves by as much.
- If the operator also transformed the geometry, as Apply Transform does, the geometry is brought to its authored place.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import bpy
from bpy.types import ID, Object, Scene
from mathutils import Matrix, Vector

from ...runtime import state
from ...scene import authored
from .ledger import Ledger, Transform, are_close, is_keyed

TRANSFORMABLE = (bpy.types.Mesh, bpy.types.Curve, bpy.types.Lattice, bpy.types.MetaBall, bpy.types.Armature)
REMEMBERED_EDITS = 256
"""Blender keeps no more undo steps."""
_NO_ROTATION, _IDENTITY, _ORIGIN = Matrix.Identity(3), Matrix.Identity(4), Vector()


@dataclass(frozen=True)
class Correction:
    """What an edited object is to be given once the preview has put it back."""

    identity: int
    edited: Transform
    """As the edit left it."""
    stored: tuple[float, ...]
    """The authored location and rotation that it then carried."""
    wanted: Transform
    geometry: Matrix | None
    """To transform its geometry by."""


def corrections_for(scene: Scene, ledger: Ledger, *, by_time: bool = False) -> list[Correction]:
    """For every edit since the ledger was last told. Call it while the objects still show the simulation."""
    adoption = _Adoption(scene, ledger, by_time)
    corrections = adoption.corrections()
    # The other users of a geometry that is to be transformed must make up for that.
    return adoption.corrections() if any(each.users > 1 for each in adoption.geometry) else corrections


class _Adoption:
    def __init__(self, scene: Scene, ledger: Ledger, by_time: bool) -> None:
        self._ledger, self._by_time, self._cursor = ledger, by_time, scene.cursor.location
        self._objects = {obj.session_uid: obj for obj in scene.objects}
        self._now = {identity: Transform.of(obj) for identity, obj in self._objects.items()}
        self.geometry: dict[ID, tuple[int, Matrix]] = {}
        """Each geometry that is to be transformed, with the object that decided how."""
        self._wanted: dict[int, Transform] = {}
        self._shown_before = _worlds(lambda identity: self._before(identity)[0])
        self._authored_before = _worlds(lambda identity: self._before(identity)[1])
        self._shown_now = _worlds(self._now.get)

    def _before(self, identity: int) -> tuple[Transform, Transform] | tuple[None, None]:
        obj, now = self._objects.get(identity), self._now.get(identity)
        known = self._ledger.identity_of(obj) if obj else identity
        if (before := self._ledger.before(known)) is None:
            return (now, now) if now else (None, None)
        if obj is None or now is None or not is_keyed(obj):
            return before
        # Keyframes change these from frame to frame, and will set them again.
        shown = replace(before[0], location=now.location, rotation=now.rotation, scale=now.scale)
        return shown, replace(before[1], scale=now.scale) if self._ledger.is_written(known) else shown

    def corrections(self) -> list[Correction]:
        self._wanted = {}
        authored_now, found = _worlds(self._wanted.get), []
        for identity in sorted(self._objects, key=lambda identity: _depth(self._objects[identity])):
            obj, now = self._objects[identity], self._now[identity]
            shown, kept = self._before(identity)
            assert shown and kept
            self._wanted[identity] = untouched = replace(kept, parent=now.parent, shape=now.shape)
            if now.is_like(shown):
                continue
            wanted = self._wanted[identity] = self._adopted(obj, now, shown, kept, authored_now(now.parent))
            decider, geometry = self.geometry.get(obj.data, (0, None)) if obj.data else (0, None)
            is_as_restored = wanted.is_like(untouched if authored.is_previewing(obj) else now)
            if decider == identity or not (is_as_restored and now.has_structure_of(shown)):
                found.append(Correction(identity, now, _stored(obj), wanted, geometry if decider == identity else None))
        return found

    def _adopted(self, obj: Object, now: Transform, shown: Transform, kept: Transform, parent: Matrix) -> Transform:
        identity, shown_parent = obj.session_uid, self._shown_now(now.parent)
        was, world = self._shown_before(identity), self._shown_now(identity)
        in_place = self._authored_before(identity) @ was.inverted_safe() @ world
        if not (are_close(now.delta_rotation, shown.delta_rotation) or are_close(now.rotation, shown.rotation)):
            # Transforms to Deltas means to keep the pose, but mixes up Euler orders.
            world, in_place = was, self._authored_before(identity)

        wanted = now
        if are_close(now.parent_inverse, shown.parent_inverse):
            wanted = replace(now, parent_inverse=kept.parent_inverse)
        elif now.parent and not are_close(now.parent_inverse, Matrix.Diagonal(now.parent_inverse.to_scale().to_4d())):
            # More than a scale: it was worked out from where the parent was shown, so their product is what counts.
            product = now.above(shown_parent) @ now.parent_inverse
            wanted = replace(now, parent_inverse=now.above(parent).inverted_safe() @ product)

        data, is_reshaped = obj.data, now.shape != shown.shape
        is_compensated = not are_close(now.basis, shown.basis)
        if is_compensated and data in self.geometry and self.geometry[data][0] != identity:
            return _placed(wanted, kept, parent, in_place @ self.geometry[data][1].inverted_safe())
        has_stayed = are_close(world.translation, was.translation) and are_close(_turn(world), _turn(was))
        can_transform = isinstance(data, TRANSFORMABLE) and data.is_editable and not getattr(data, "is_editmode", False)
        if has_stayed or (is_reshaped and not can_transform):
            return _placed(wanted, kept, parent, in_place)

        if is_reshaped:
            carried = _placed(wanted, kept, parent, in_place)
        elif not are_close(now.parent_inverse, shown.parent_inverse):
            # Its channels were rewritten, so only the world tells how it moved.
            carried = _placed(wanted, kept, parent, world @ was.inverted_safe() @ self._authored_before(identity))
        elif self._by_time or not self._ledger.is_written(self._ledger.identity_of(obj)):
            carried = now
        else:
            carried = _moved_alike(now, shown, kept, _space(wanted, parent).inverted_safe() @ _space(now, shown_parent))
        location, rotation = carried.location, carried.rotation
        if are_close(now.location, shown.location):
            location = kept.location
        elif are_close(now.location, _ORIGIN):
            location = now.location
        elif are_close(world.translation, self._cursor):
            location = _space(wanted, parent).inverted_safe() @ self._cursor - now.delta_location
        if are_close(now.rotation, shown.rotation):
            rotation = kept.rotation
        elif are_close(now.rotation, _NO_ROTATION):
            rotation = now.rotation
        wanted = replace(wanted, location=location, rotation=rotation)
        if is_reshaped and data and not are_close(fix := wanted.world(parent).inverted_safe() @ in_place, _IDENTITY):
            self.geometry[data] = identity, fix
        return wanted


def _worlds(transform_of: Callable[[int], Transform | None]) -> Callable[[int], Matrix]:
    """World matrices by `session_uid`, each worked out once."""
    known: dict[int, Matrix] = {}

    def world(identity: int) -> Matrix:
        chain = []
        while identity not in known and (transform := transform_of(identity)):
            chain.append((identity, transform))
            identity = transform.parent
        matrix = known.get(identity, _IDENTITY)
        for each, transform in reversed(chain):
            matrix = known[each] = transform.world(matrix)
        return matrix

    return world


def _depth(obj: Object) -> int:
    depth = 0
    while obj.parent:
        obj, depth = obj.parent, depth + 1
    return depth


def _turn(matrix: Matrix) -> Matrix:
    return matrix.decompose()[1].to_matrix()


def _space(transform: Transform, parent: Matrix) -> Matrix:
    """From the space of the object's channels to the world."""
    return transform.above(parent) @ transform.parent_inverse if transform.parent else _IDENTITY


def _placed(transform: Transform, kept: Transform, parent: Matrix, world: Matrix) -> Transform:
    """With the location and rotation that put the object there. A delta takes them if the edit moved them into it."""
    local = _space(transform, parent).inverted_safe() @ world
    location = local.translation.copy()
    rotation = _turn(local @ Matrix.Diagonal(transform.scale.to_4d()).inverted_safe())
    if are_close(transform.delta_location, kept.delta_location):
        placed = replace(transform, location=location - transform.delta_location)
    else:
        placed = replace(transform, delta_location=location - transform.location)
    if are_close(transform.delta_rotation, kept.delta_rotation):
        placed = replace(placed, rotation=transform.delta_rotation.transposed() @ rotation)
    else:
        placed = replace(placed, delta_rotation=rotation @ transform.rotation.transposed())
    if placed.parent and not are_close(placed.world(parent), world):
        # Channels cannot hold a shear, but the parent inverse can.
        return replace(
            placed, parent_inverse=placed.above(parent).inverted_safe() @ world @ placed.basis.inverted_safe()
        )
    return placed


def _moved_alike(now: Transform, shown: Transform, kept: Transform, into_authored: Matrix) -> Transform:
    """The authored transform, shifted and turned in the world as the shown one was."""
    shift, turn = into_authored.to_3x3(), _turn(into_authored)
    delta = now.delta_rotation
    change = delta.transposed() @ turn @ delta @ now.rotation @ shown.rotation.transposed()
    change = change @ delta.transposed() @ turn.transposed() @ delta
    return replace(
        now, location=kept.location + shift @ (now.location - shown.location), rotation=change @ kept.rotation
    )


def _stored(obj: Object) -> tuple[float, ...]:
    values = authored.channels(obj)
    return (*values["location"], *values[authored.rotation_path(authored.rotation_mode(obj))])


def _remembered() -> deque[list[Correction]]:
    return deque(maxlen=REMEMBERED_EDITS)


def apply_corrections(corrections: list[Correction]) -> None:
    """Call it once the objects are put back."""
    if not corrections:
        return
    objects = {obj.session_uid: obj for obj in bpy.data.objects}
    for each in corrections:
        obj, wanted = objects[each.identity], each.wanted
        now, path = Transform.of(obj), authored.rotation_path(obj.rotation_mode)
        for name, own in (("location",) * 2, ("delta_location",) * 2, ("matrix_parent_inverse", "parent_inverse")):
            if not are_close(getattr(now, own), getattr(wanted, own)):
                setattr(obj, name, getattr(wanted, own))
        for name, own in ((path, "rotation"), (f"delta_{path}", "delta_rotation")):
            if not are_close(getattr(now, own), getattr(wanted, own)):
                setattr(obj, name, _channel_values(getattr(wanted, own), obj.rotation_mode))
        if each.geometry is not None:
            _transform(obj.data, each.geometry)


def _channel_values(rotation: Matrix, mode: str) -> tuple[float, ...]:
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        return rotation.to_euler(mode)[:]  # pyright: ignore[reportArgumentType] (the other modes are Euler orders)
    quaternion = rotation.to_quaternion()
    return quaternion[:] if mode == "QUATERNION" else (quaternion.angle, *quaternion.axis[:])


def _transform(data: ID | None, matrix: Matrix) -> None:
    if isinstance(data, bpy.types.Mesh | bpy.types.Curve | bpy.types.Lattice):
        data.transform(matrix, shape_keys=True)
    elif isinstance(data, bpy.types.MetaBall | bpy.types.Armature):
        data.transform(matrix)
    if data:
        data.update_tag()


def remember(corrections: list[Correction]) -> None:
    """The window stores an operator's undo step before any handler runs, so that step holds the edit uncorrected."""
    if corrections:
        state(_remembered).append(corrections)


def corrections_for_undo_step() -> list[Correction]:
    """Those that were made for the state that undo or redo has just brought back. Call it before putting it back."""
    objects = {obj.session_uid: obj for obj in bpy.data.objects}

    def fits(each: Correction) -> bool:
        obj = objects.get(each.identity)
        return obj is not None and _stored(obj) == each.stored and Transform.of(obj).is_like(each.edited)

    return next((each for each in reversed(state(_remembered)) if all(map(fits, each))), [])
