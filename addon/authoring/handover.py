"""Keying the Animated switch."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.report import AssetError
from ..properties.access import has_part, physics_of
from ..scene.keyframes import CONSTANT, own_action, write_curve
from ..scene.ragdolls import pose_bones, root_of, roots_of
from ..scene.switches import SWITCH
from .objects import Family, body_of, editable_physics

MAX_FRAME = 1_048_574


def hand_over(objects: Iterable[Object], frame: int) -> list[Object]:
    """Key the switch on before the frame and off from it, in place of its other keys. Returns the keyed objects."""
    if not (isinstance(frame, int | float) and abs(frame) < MAX_FRAME and frame == int(frame)):
        raise AssetError(f"{frame!r} is no frame to hand over at")
    family = Family()
    holders = list(dict.fromkeys(each for obj in objects for each in _holders(obj, family)))
    for physics in [editable_physics(obj) for obj in holders]:
        physics.animated = True
    for obj in holders:
        own_action(obj)
        write_curve(obj, SWITCH, np.array([frame - 1, frame]), np.array([1, 0]), interpolation=CONSTANT)
        obj.update_tag(refresh={"OBJECT", "TIME"})
    return holders


def _holders(obj: Object, family: Family) -> list[Object]:
    """An armature, or the mesh that it deforms, stands for its ragdolls, and a collider for its body."""
    armature = obj if obj.type == "ARMATURE" else None if body_of(obj) else obj.find_armature()
    if armature and (roots := roots_of(armature)):
        return roots
    if armature and any(map(root_of, pose_bones(armature))):
        raise AssetError(f"{armature.name}: its ragdoll is of an older kind; delete that, and make a new one")
    holder = body_of(obj) or obj
    below = [child for each in family.compound(holder) for child in family.children[each]]
    bodies = [holder] if has_part(holder, "body") else [each for each in below if has_part(each, "body")]
    if not any(physics_of(each).body.kind == "DYNAMIC" for each in bodies):
        raise AssetError(f"{obj.name}: it has no dynamic body or ragdoll to hand over to physics")
    return [holder]
