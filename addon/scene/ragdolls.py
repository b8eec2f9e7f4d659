"""How a ragdoll is tied to its armature.

Each body copies the location and rotation of its bone, so it goes wherever the character is put or posed. The bones
cannot depend on the bodies in turn. They have Transformation constraints instead, which are off until the preview
fills in a pose.
"""

from typing import cast

from bpy.types import CopyRotationConstraint, Object, PoseBone, TransformConstraint

from ..blender_types import find

BODY_CONSTRAINTS = {"COPY_ROTATION": "Ragdoll Bone", "COPY_LOCATION": "Ragdoll Bone Location"}
BONE_CONSTRAINTS = {"ROTATION": "Ragdoll", "LOCATION": "Ragdoll Location", "SCALE": "Ragdoll Scale"}


def pose_bones(armature: Object) -> list[PoseBone]:
    return list(armature.pose.bones) if armature.pose else []


def bone_of(body: Object) -> tuple[Object, str] | None:
    """The armature and the name of the bone, if the object is a ragdoll's body."""
    tie = find(body.constraints, BODY_CONSTRAINTS["COPY_ROTATION"]) if body.constraints else None
    if isinstance(tie, CopyRotationConstraint) and tie.enabled and (armature := tie.target) and armature.pose:
        return (armature, tie.subtarget) if find(armature.pose.bones, tie.subtarget) else None
    return None


def posing_constraints(bone: PoseBone) -> list[TransformConstraint]:
    names = BONE_CONSTRAINTS.values()
    return [each for each in bone.constraints if isinstance(each, TransformConstraint) and each.name in names]


def _target_of(bone: PoseBone) -> Object | None:
    tie = cast("TransformConstraint | None", find(bone.constraints, BONE_CONSTRAINTS["ROTATION"]))
    return getattr(tie, "target", None)


def root_of(bone: PoseBone) -> Object | None:
    """The Empty of the ragdoll that moves the bone. In a ragdoll of the first release, the bone's own body."""
    target = _target_of(bone)
    return target if target and target.users_scene else None


def roots_of(armature: Object) -> list[Object]:
    """The Empties of the armature's ragdolls."""
    targets = dict.fromkeys(_target_of(bone) for bone in pose_bones(armature))
    return [each for each in targets if each and each.type == "EMPTY" and each.users_scene]


def release_bones(armature: Object) -> None:
    """Give the bones back to their animation."""
    for bone in pose_bones(armature):
        for constraint in posing_constraints(bone):
            if constraint.enabled:
                constraint.enabled = False
