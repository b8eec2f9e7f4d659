"""A ragdoll from an armature: makes the objects that `model.ragdolls` plans, tied as `scene.ragdolls` describes."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, cast

import bpy
import numpy as np
from bpy.types import CopyRotationConstraint, Object, PoseBone, TransformConstraint
from mathutils import Matrix

from ...model.checks.joint_axes import WIDEST_LIMIT
from ...model.geometry.primitives import primitive_mesh
from ...model.ragdolls.segments import DEFAULT_SWING, DEFAULT_TWIST, Range, Segment, plan_ragdoll
from ...model.ragdolls.shapes import Shape, fit_shape, touching
from ...model.ragdolls.skeleton import Bone, Skeleton, carriers, deforming
from ...model.report import AssetError
from ...model.settings.joint import ANGULAR_AXES, LINEAR_AXES
from ...model.transforms import compose, decompose, euler_from_rotation, invert_pose
from ..blender_types import current_context, find
from ..properties.access import physics_of
from ..scene.meshes import new_mesh
from ..scene.ragdolls import BODY_CONSTRAINTS, BONE_CONSTRAINTS, pose_bones, root_of
from ..scene.skeletons import add_skin, read_bones
from .collision_meshes import make_collision_only
from .filters import filter_pairs
from .joints import new_joint
from .objects import current_scene, editable_physics, new_object
from .settings import assign

JOINT_FRICTION = 4.0
"""1/s. The damping of each joint, as an acceleration drive, without which a ragdoll flails for long."""


def add_ragdoll(
    armature: Object,
    bones: Iterable[str] | None = None,
    mass: float | None = None,
    swing: float = DEFAULT_SWING,
    twist: float = DEFAULT_TWIST,
) -> dict[str, Object]:
    """Returns each bone's body."""
    names = None if bones is None else {bones} if isinstance(bones, str) else set(bones)
    depsgraph = current_context().evaluated_depsgraph_get()  # Brings the pose up to date.
    _refuse_unfit(armature, names)
    if not (mass is None or 0 < mass < math.inf) or not (0 <= swing < math.pi and 0 <= twist < math.pi):
        raise AssetError(f"{armature.name}: a ragdoll needs a mass above zero, and angles from 0 to under 180°")
    posed = {bone.name: bone for bone in pose_bones(armature)}
    everything = read_bones(armature, np.array(armature.matrix_world))
    add_skin(everything, armature, list(current_scene().objects), depsgraph)
    all_bones = list(everything.values())
    chosen = None if names is None else [bone for bone in all_bones if bone.name in names]
    if not (members := {*deforming(all_bones), *(chosen or ())}):
        raise AssetError(f"{armature.name}: none of its bones deforms; in Pose Mode, select those for the ragdoll")
    skeleton = Skeleton(all_bones, [bone for bone in all_bones if bone in members])
    segments = plan_ragdoll(skeleton, chosen, swing, twist)
    own = [each.bone for each in segments]
    moved = {each for bone in own for each in skeleton.below(bone)}
    moved |= {bone for bone in members if chosen is None and len(bone.skin)}
    carried = _with_their_supports([posed[bone.name] for bone in moved], armature, whole=chosen is None)
    for bone in carried:
        if old := root_of(bone):
            raise AssetError(f"{armature.name}: {bone.name} already follows {old.name}; delete that ragdoll first")

    carrier = carriers(skeleton, own)
    shapes = {
        each.bone: fit_shape(each, [bone for bone in all_bones if bone in moved and carrier[bone] is each.bone])
        for each in segments
    }
    root = new_object(f"{armature.name} Ragdoll", None, np.eye(4), parent=armature, beside=armature)
    root.empty_display_size = max(shape.radius for shape in shapes.values())
    bodies = {bone: _body(armature, bone, shapes[bone], root) for bone in own}
    volume = sum(shape.volume for shape in shapes.values())
    for bone, body in bodies.items():
        assign(physics_of(body).body, {"enabled": True, "mass": mass and mass * shapes[bone].volume / volume})
    for segment in segments:
        if segment.parent:
            limited = _with_own_limits(segment, posed[segment.bone.name], swing, twist)
            _joint(limited, segment.parent, bodies).empty_display_size = 1.5 * shapes[segment.bone].radius
    now = {bone: decompose(np.array(armature.matrix_world @ posed[bone.name].matrix))[0] for bone in own}
    pairs = touching(shapes, now) | touching(shapes, {bone: bone.frame for bone in own})
    pairs -= {frozenset((each.bone, each.parent)) for each in segments if each.parent}
    for first, second in sorted(sorted(map(own.index, pair)) for pair in pairs):
        filter_pairs([bodies[own[first]], bodies[own[second]]])
    for bone in carried:
        _let_preview_pose(bone, root)
    current_context().view_layer.update()
    return {bone.name: body for bone, body in bodies.items()}


def _refuse_unfit(armature: Object, names: set[str] | None) -> None:
    if not isinstance(armature.data, bpy.types.Armature):
        raise AssetError(f"{armature.name}: it is not an armature")
    if armature.data.is_editmode:
        raise AssetError(f"{armature.name}: leave Edit Mode first")
    editable_physics(armature)
    known = {bone.name for bone in pose_bones(armature)}
    if names and (unknown := names - known):
        raise AssetError(f"{armature.name}: it has no bone called {min(map(str, unknown))}")
    if not known or names == set():
        raise AssetError(f"{armature.name}: there are no bones to make a ragdoll of")
    if not np.linalg.det(np.array(armature.matrix_world)) > 0:
        raise AssetError(f"{armature.name}: its scale is zero or mirrored; apply the scale first")


def _with_their_supports(bones: list[PoseBone], armature: Object, *, whole: bool) -> list[PoseBone]:
    """With the bones that would tear the skin if they stayed behind with the animation.

    Those are the handles of bendy bones. A whole character also takes the bones that objects hang on, and the parents
    that bones are connected to, since Blender lets no constraint part those.
    """
    by_name = {bone.name: bone for bone in pose_bones(armature)}
    holders = [obj.parent_bone for obj in armature.children if obj.parent_type == "BONE"] if whole else []
    names, found = [*(bone.name for bone in bones), *filter(by_name.__contains__, holders)], set()
    while names:
        if (name := names.pop()) not in found:
            found.add(name)
            bone = by_name[name].bone
            ties = [bone.parent] if whole and bone.use_connect else []
            if bone.use_deform and bone.bbone_segments > 1:
                ties += [bone.bbone_custom_handle_start, bone.bbone_custom_handle_end]
            names += [each.name for each in ties if each]
    return [bone for name, bone in by_name.items() if name in found]


def _body(armature: Object, bone: Bone, shape: Shape, root: Object) -> Object:
    """Its origin and axes are the bone's."""
    settings, name = shape.collider(), f"{armature.name} {bone.name.rpartition(':')[2]}"
    body = new_object(name, new_mesh(name, *primitive_mesh(settings)), bone.frame, beside=root)
    body.parent, body.lock_location, body.lock_rotation = root, (True,) * 3, (True,) * 3
    make_collision_only(body)
    collider = {"enabled": True, "shape": settings.shape, "axis": settings.axis, "rotation": settings.rotation}
    assign(physics_of(body).collider, collider)
    for kind, label in BODY_CONSTRAINTS.items():
        tie = cast(CopyRotationConstraint, body.constraints.new(cast(Literal["COPY_ROTATION"], kind)))
        tie.name, tie.target, tie.subtarget = label, armature, bone.name
    return body


def _joint(segment: Segment, parent: Bone, bodies: dict[Bone, Object]) -> Object:
    """Its frames are as in the rest pose. Reading the scene takes frame 1 along with the second body from there."""
    body, limits = bodies[segment.bone], segment.limits
    frame = invert_pose(parent.frame) @ compose(segment.bone.head, segment.neutral)
    joint = new_joint(f"{body.name} Joint", "D6" if len(limits) == 3 else "REVOLUTE", bodies[parent], body, frame)
    joint.matrix_parent_inverse = Matrix.Identity(4)
    settings: dict[str, object] = {"frame1_rotation": euler_from_rotation(segment.neutral.T @ segment.axes)}
    if len(limits) == 3:
        settings |= {block: {"motion": "LOCKED"} for block in LINEAR_AXES}
        settings |= {block: _axis(each) for block, each in zip(ANGULAR_AXES, limits, strict=True)}
    else:
        settings |= {"axis": "Z", "angular": _axis(limits)}
    assign(physics_of(joint).joint, settings)
    return joint


def _axis(limits: Range) -> dict[str, object]:
    lower, upper = limits
    drive = {"enabled": True, "mode": "ACCELERATION", "damping": JOINT_FRICTION}
    limited = {"motion": "LIMITED", "lower": lower, "upper": upper, "drive": drive}
    return limited if lower < upper else {"motion": "LOCKED"}


def _with_own_limits(segment: Segment, bone: PoseBone, swing: float, twist: float) -> Segment:
    """The joint's X, its twist axis, then lies along the bone's Y; so its Y and Z are the bone's Z and X."""
    own = [_bone_limits(bone, axis) for axis in "yzx"]
    if not any(own):
        return segment
    axes = np.roll(segment.bone.frame[:3, :3], -1, 1)
    limits = own[0] or (-twist, twist), own[1] or (-swing, swing), own[2] or (-swing, swing)
    return replace(segment, axes=axes, neutral=axes, limits=limits)


def _bone_limits(bone: PoseBone, axis: str) -> Range | None:
    """The bone's IK limits or its Limit Rotation constraint."""
    limit = next((each for each in bone.constraints if each.type == "LIMIT_ROTATION" and each.enabled), None)
    if getattr(bone, f"lock_ik_{axis}"):
        return 0.0, 0.0
    if getattr(bone, f"use_ik_limit_{axis}"):
        bounds = getattr(bone, f"ik_min_{axis}"), getattr(bone, f"ik_max_{axis}")
    elif limit and limit.owner_space == "LOCAL" and getattr(limit, f"use_limit_{axis}"):
        bounds = getattr(limit, f"min_{axis}"), getattr(limit, f"max_{axis}")
    else:
        return None
    return max(bounds[0], -WIDEST_LIMIT), min(bounds[1], WIDEST_LIMIT)


def _let_preview_pose(bone: PoseBone, root: Object) -> None:
    for name in BONE_CONSTRAINTS.values():
        if old := find(bone.constraints, name):
            bone.constraints.remove(old)
    # A rig's own constraints may stretch the bone toward a control that has stayed behind.
    may_stretch = len(bone.constraints) > 0
    for channel, name in BONE_CONSTRAINTS.items():
        if channel != "SCALE" or may_stretch:
            constraint = cast(TransformConstraint, bone.constraints.new("TRANSFORM"))
            constraint.name, constraint.target, constraint.enabled, constraint.show_expanded = name, root, False, False
            constraint.map_to = cast(Literal["ROTATION"], channel)
            constraint.mix_mode = constraint.mix_mode_rot = constraint.mix_mode_scale = "REPLACE"
            constraint.to_euler_order = "XYZ"
