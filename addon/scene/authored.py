"""The authored pose, kept on each object that the preview has moved.

It lies in the object itself, so that it travels with every copy of it: an undo step, an autosave, a duplicate.
"""

from collections.abc import Iterable, Mapping, Sequence

import bpy
from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion, Vector

from ..properties.access import physics_of
from ..properties.overrides import match_groups
from ..properties.stored import AuthoredPose, RotationMode
from .ragdolls import release_bones

_ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
_DELTA_PATHS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")


def rotation_path(mode: str) -> str:
    return _ROTATION_PATHS.get(mode, "rotation_euler")


def is_previewing(obj: Object) -> bool:
    # Asking first avoids creating empty property groups on every object in the file.
    if not obj.is_property_set("physics_assets"):
        return False
    physics = physics_of(obj)
    return physics.is_property_set("authored") and physics.authored.previewing


def store(obj: Object) -> None:
    """Keep the authored location and rotation. Call it before the preview first writes them."""
    stored, mode = physics_of(obj).authored, obj.rotation_mode
    stored.location = obj.location
    stored.rotation = (*getattr(obj, rotation_path(mode)), 0)[:4]
    stored.rotation_mode = mode
    stored.original = obj.session_uid
    stored.previewing = True
    match_groups(obj)


def original_of(obj: Object) -> int:
    """The `session_uid` of the object that the preview moved, which for a duplicate is another one."""
    return physics_of(obj).authored.original if is_previewing(obj) else obj.session_uid


def store_parent_inverse(obj: Object) -> None:
    """Keep the authored parent inverse. Call it before the preview first writes it."""
    stored = physics_of(obj).authored
    if not stored.has_parent_inverse:
        stored.parent_inverse = [value for row in obj.matrix_parent_inverse for value in row]
        stored.has_parent_inverse = True


def restore(objects: Iterable[Object] | None = None) -> None:
    """Put back those of the objects, or of the whole file, that the preview has moved."""
    candidates = list(bpy.data.objects if objects is None else objects)
    for armature in (obj for obj in candidates if obj.type == "ARMATURE"):
        release_bones(armature)
    for obj in filter(is_previewing, candidates):
        stored, mode = physics_of(obj).authored, obj.rotation_mode
        obj.location = stored.location
        if stored.has_parent_inverse:
            obj.matrix_parent_inverse = parent_inverse(obj)
        # If the mode was changed meanwhile, going by way of the old one makes Blender convert the authored rotation.
        if mode != stored.rotation_mode:
            obj.rotation_mode = stored.rotation_mode
        setattr(obj, rotation_path(stored.rotation_mode), _rotation(stored))
        if mode != stored.rotation_mode:
            obj.rotation_mode = mode
        forget(obj)
        if obj.animation_data:
            obj.update_tag(refresh={"OBJECT", "TIME"})


def forget(obj: Object) -> None:
    """The pose that is shown becomes the authored one."""
    if obj.override_library:
        # An override can only differ from its source in values.
        physics_of(obj).authored.previewing = physics_of(obj).authored.has_parent_inverse = False
    else:
        physics_of(obj).property_unset("authored")


def _rotation(stored: AuthoredPose) -> list[float]:
    return list(stored.rotation[: 4 if stored.rotation_mode in _ROTATION_PATHS else 3])


def parent_inverse(obj: Object) -> Matrix:
    if not (is_previewing(obj) and physics_of(obj).authored.has_parent_inverse):
        return obj.matrix_parent_inverse
    values = physics_of(obj).authored.parent_inverse
    return Matrix([values[start : start + 4] for start in range(0, 16, 4)])


def rotation_mode(obj: Object) -> RotationMode:
    return physics_of(obj).authored.rotation_mode if is_previewing(obj) else obj.rotation_mode


def channels(obj: Object) -> dict[str, list[float]]:
    """The authored transform channels that are in use, by data path."""
    rotation = rotation_path(rotation_mode(obj))
    values = {path: list(getattr(obj, path)) for path in ("location", rotation, "scale", *_DELTA_PATHS)}
    if is_previewing(obj):
        stored = physics_of(obj).authored
        values |= {"location": list(stored.location[:]), rotation: _rotation(stored)}
    return values


def rotations(obj: Object, values: dict[str, list[float]]) -> tuple[Matrix, Matrix]:
    """The delta rotation and the object's own, as 3x3 matrices, from its channels."""
    return rotations_in_mode(rotation_mode(obj), values)


def rotations_in_mode(mode: RotationMode, values: Mapping[str, Sequence[float]]) -> tuple[Matrix, Matrix]:
    paths = (f"delta_{rotation_path(mode)}", rotation_path(mode))
    if mode == "AXIS_ANGLE":
        angle, *axis = values["rotation_axis_angle"]
        return Matrix.Identity(3), Quaternion(axis, angle).to_matrix()
    if mode == "QUATERNION":
        delta, own = (Quaternion(values[path]).normalized().to_matrix() for path in paths)
    else:
        delta, own = (Euler(values[path], mode).to_matrix() for path in paths)
    return delta, own


def basis(obj: Object, values: dict[str, list[float]]) -> Matrix:
    """What `matrix_basis` would be with these channels."""
    delta, own = rotations(obj, values)
    location = Vector(values["location"]) + Vector(values["delta_location"])
    return Matrix.LocRotScale(location, delta @ own, Vector(values["scale"]) * Vector(values["delta_scale"]))
