"""A joint's list of tendons. A tendon starts at its root joint, and runs outward over the joints that name it."""

import itertools
from collections.abc import Iterable

from bpy.types import Object

from ...model.report import AssetError
from ..properties.access import has_part, physics_of
from ..properties.format_version import has_unsaved_tendons
from ..properties.stored import SettingsGroup, StoredJoint
from ..runtime import notify_edit
from .objects import body_of, current_scene, editable_physics
from .settings import copy_group


def add_tendon(joint: Object) -> SettingsGroup:
    """Continue a tendon of the previous joint that this one is not yet in, or else start one with a new name."""
    stored, joints = _editable(joint), _scene_joints()
    arriving = [name for name in _names(_previous(joint, joints)) if name not in _names([joint])]
    taken = set(_names([joint, *joints]))
    fresh = (name for number in itertools.count(1) if (name := f"tendon{number}") not in taken)
    entry = stored.tendons.add()
    entry.name, entry.is_root = arriving[0] if arriving else next(fresh), not arriving
    return entry


def remove_tendon(joint: Object, index: int) -> None:
    stored = _editable(joint)
    if not 0 <= index < len(stored.tendons):
        raise AssetError(f"{joint.name}: it has no tendon in row {index}")
    try:
        stored.tendons.remove(index)
    except TypeError:
        raise AssetError(f"{joint.name}: an override cannot remove a tendon of the linked joint") from None
    notify_edit(stored, "tendons")


def copy_tendons(source: Object, targets: list[Object]) -> None:
    """Give the targets the source's tendons in place of their own, so that each tendon still has one root."""
    originals = {each.name: each for each in physics_of(source).joint.tendons}
    for target in targets:
        entries = _editable(target).tendons
        for index in reversed([at for at, each in enumerate(entries) if each.name not in originals]):
            remove_tendon(target, index)
        for name, original in originals.items():
            entry = entries.get(name) or entries.add()
            # A root holds the spring of the whole tendon, which the other joints know nothing of.
            if original.is_root or not entry.is_root:
                entry.name = name
                copy_group(original, entry)
    joints = _scene_joints() if originals else []
    for target in targets:
        arriving = _names(_previous(target, joints))
        for entry in physics_of(target).joint.tendons:
            entry.is_root &= entry.name not in arriving


def _editable(joint: Object) -> StoredJoint:
    stored = editable_physics(joint).joint
    if has_unsaved_tendons(stored):
        raise AssetError(f"{joint.name}: to change its tendons, first open and save the file that it is linked from")
    return stored


def _scene_joints() -> list[Object]:
    return [obj for obj in current_scene().objects if has_part(obj, "joint")]


def _previous(joint: Object, joints: list[Object]) -> list[Object]:
    """The joints that move this one's first body."""
    holder = body_of(physics_of(joint).joint.body0)
    return [each for each in joints if holder and each != joint and body_of(physics_of(each).joint.body1) == holder]


def _names(joints: Iterable[Object]) -> list[str]:
    return [tendon.name for joint in joints for tendon in physics_of(joint).joint.tendons]
