"""A ragdoll from an armature: a capsule for each bone, limited D6 joints, and bones that follow the bodies.

Bones depend on bodies and never the other way, so the bodies are not children of the armature.
"""

import math
from collections.abc import Iterable
from typing import Literal, cast

import bpy
import numpy as np
from bpy.types import Object, PoseBone

from ...model.checks.joint_axes import WIDEST_LIMIT
from ...model.geometry.primitives import primitive_mesh
from ...model.report import AssetError
from ...model.settings import ColliderSettings
from ...model.settings.joint import LINEAR_AXES
from ...model.transforms import compose, cycle_axes
from ..blender_types import current_context, find
from ..properties.access import physics_of
from ..scene.meshes import new_mesh
from .bone_capsules import Capsule, fit_capsules, pose_bones, touching
from .collision_meshes import make_collision_only
from .filters import filter_pairs
from .joints import new_joint
from .objects import editable_physics, new_object
from .settings import assign

CONSTRAINT = "Ragdoll"
CONSTRAINT_NAMES: dict[Literal["COPY_ROTATION", "COPY_LOCATION"], str] = {
    "COPY_ROTATION": CONSTRAINT,
    "COPY_LOCATION": f"{CONSTRAINT} Location",
}
DEFAULT_SWING, DEFAULT_TWIST = math.radians(45), math.radians(20)
JOINT_FRICTION = 4.0
"""1/s. The damping of each joint, as an acceleration drive, without which a ragdoll flails for long."""
SHORTEST = 0.1
"""When no bones are chosen, one shorter than this share of the longest, such as a finger's, rides on its parent."""


def add_ragdoll(
    armature: Object,
    bones: Iterable[str] | None = None,
    mass: float | None = None,
    swing: float = DEFAULT_SWING,
    twist: float = DEFAULT_TWIST,
) -> dict[str, Object]:
    """Returns each bone's body. The ragdoll starts in the armature's present pose."""
    chosen = _chosen_bones(armature, bones)
    editable_physics(armature)
    if not (mass is None or 0 < mass < math.inf) or not (0 <= swing < math.pi and 0 <= twist < math.pi):
        raise AssetError(f"{armature.name}: a ragdoll needs a mass above zero, and angles from 0 to under 180°")
    current_context().evaluated_depsgraph_get()  # Brings the pose up to date.
    capsules = fit_capsules(armature, chosen)
    root = new_object(f"{armature.name} Ragdoll", None, np.eye(4), beside=armature)
    volume = sum(capsule.volume for capsule in capsules.values())
    bodies = {bone.name: _body(bone, capsules[bone.name], root) for bone in chosen}
    for name, body in bodies.items():
        assign(physics_of(body).body, {"enabled": True, "mass": mass and mass * capsules[name].volume / volume})

    jointed = set()
    for bone in chosen:
        if (parent := _holder(bone, chosen)) is not None:
            _joint(bone, bodies[parent.name], bodies[bone.name], capsules[bone.name], swing, twist)
            jointed.add(frozenset((parent.name, bone.name)))
    for pair in touching(capsules):
        if frozenset(pair) not in jointed:
            filter_pairs([bodies[name] for name in pair])
    for bone in chosen:
        _follow(bone, bodies[bone.name])
    return bodies


def _chosen_bones(armature: Object, names: Iterable[str] | None) -> list[PoseBone]:
    if not isinstance(armature.data, bpy.types.Armature):
        raise AssetError(f"{armature.name}: it is not an armature")
    if armature.data.is_editmode:
        raise AssetError(f"{armature.name}: leave Edit Mode first")
    bones = pose_bones(armature)
    if names is None:
        bones = [bone for bone in bones if bone.bone.use_deform]
        longest = max((bone.length for bone in bones), default=0)
        bones = [bone for bone in bones if bone.length > SHORTEST * longest]
    else:
        names = set(names)
        if unknown := names.difference(bone.name for bone in bones):
            raise AssetError(f"{armature.name}: it has no bone called {min(unknown)}")
        bones = [bone for bone in bones if bone.name in names]
    if not bones:
        raise AssetError(f"{armature.name}: there are no bones to make a ragdoll of")
    for bone in bones:
        old = cast("bpy.types.CopyRotationConstraint | None", find(bone.constraints, CONSTRAINT))
        if old and old.target and old.target.users_scene:
            raise AssetError(
                f"{armature.name}: {bone.name} already follows {old.target.name}; delete that ragdoll first"
            )
    return bones


def _armature_of(bone: PoseBone) -> Object:
    return cast(Object, bone.id_data)


def _holder(bone: PoseBone, chosen: list[PoseBone]) -> PoseBone | None:
    """The nearest chosen ancestor; or, for branches from a bone that was left out, the first of them."""
    ancestors = bone.parent_recursive
    if holder := next((each for each in ancestors if each in chosen), None):
        return holder
    kin = (each for each in chosen if ancestors and ancestors[-1] in each.parent_recursive)
    first = next((each for each in kin if not any(above in chosen for above in each.parent_recursive)), bone)
    return None if first == bone else first


def _body(bone: PoseBone, capsule: Capsule, root: Object) -> Object:
    """Its origin and axes are the bone's, so that the bone can copy them."""
    settings = ColliderSettings(
        "CAPSULE", radius=capsule.radius, height=capsule.height, axis="Y", offset=capsule.offset
    )
    name = f"{_armature_of(bone).name} {bone.name}"
    body = new_object(name, new_mesh(name, *primitive_mesh(settings)), capsule.frame, beside=root)
    body.parent = root
    make_collision_only(body)
    assign(physics_of(body).collider, {"enabled": True, "shape": "CAPSULE", "axis": "Y"})
    return body


def _joint(bone: PoseBone, parent: Object, body: Object, capsule: Capsule, swing: float, twist: float) -> None:
    """The joint's X, its twist axis, lies along the bone's Y; so its Y and Z are the bone's Z and X."""
    turn = compose(rotation=cycle_axes("X", "Y"))
    joint = new_joint(f"{body.name} Joint", "D6", parent, body, capsule.frame @ turn)
    joint.empty_display_size = 1.5 * capsule.radius
    settings: dict[str, object] = {block: {"motion": "LOCKED"} for block in LINEAR_AXES}
    for block, axis, angle in (("angular_x", "y", twist), ("angular_y", "z", swing), ("angular_z", "x", swing)):
        lower, upper = _bone_limits(bone, axis) or (-angle, angle)
        drive = {"enabled": True, "mode": "ACCELERATION", "damping": JOINT_FRICTION}
        limited = {"motion": "LIMITED", "lower": lower, "upper": upper, "drive": drive}
        settings[block] = limited if lower < upper else {"motion": "LOCKED"}
    assign(physics_of(joint).joint, settings)


def _bone_limits(bone: PoseBone, axis: str) -> tuple[float, float] | None:
    """The bone's IK limits or its Limit Rotation constraint, counted from the present pose and not from rest."""
    limit = next((each for each in bone.constraints if each.type == "LIMIT_ROTATION" and each.enabled), None)
    if getattr(bone, f"lock_ik_{axis}"):
        return 0.0, 0.0
    if getattr(bone, f"use_ik_limit_{axis}"):
        bounds = getattr(bone, f"ik_min_{axis}"), getattr(bone, f"ik_max_{axis}")
    elif limit and limit.owner_space == "LOCAL" and getattr(limit, f"use_limit_{axis}"):
        bounds = getattr(limit, f"min_{axis}"), getattr(limit, f"max_{axis}")
    else:
        return None
    local = _armature_of(bone).convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")
    posed = getattr(local.to_euler(), axis)
    return max(min(bounds[0] - posed, 0), -WIDEST_LIMIT), min(max(bounds[1] - posed, 0), WIDEST_LIMIT)


def _follow(bone: PoseBone, body: Object) -> None:
    """Location and rotation only, since the armature may be scaled and the bodies are not."""
    for kind, name in CONSTRAINT_NAMES.items():
        if old := find(bone.constraints, name):
            bone.constraints.remove(old)
        constraint = cast(
            "bpy.types.CopyRotationConstraint | bpy.types.CopyLocationConstraint", bone.constraints.new(kind)
        )
        constraint.name, constraint.target = name, body
