"""A ragdoll's motion in its bones' own channels: as keyframes, or as the armature's pose."""

import json
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Constraint, Object, PoseBone
from mathutils import Matrix

from ....model.report import AssetError, Report
from ....model.transforms import Array
from ...authoring.objects import editable_physics
from ...blender_types import find
from ...properties.access import physics_of
from ...scene.authored import rotation_path
from ...scene.keyframes import is_animated, remove_curves, write_transforms
from ...scene.ragdolls import pose_bones, posing_constraints

BAKED = "physics_assets_ragdoll"
"""A custom property that marks an action as a bake, for drivers to read."""
UNBAKED_POSE = "physics_assets_unbaked_pose"
"""Another, with the channels that the bones had before. Blender leaves them as the last action set them."""
DRIVER_VARIABLE = "ragdoll_bake"


def _bases(armature: Object, rows: list[int], matrices: Array) -> Iterator[tuple[PoseBone, list[Matrix]]]:
    """`matrices` are (frames, bones, 4, 4), in the armature's space."""
    bones = pose_bones(armature)
    row_of = {bone.name: row for row, bone in enumerate(bones)}
    for row in rows:
        bone, parent = bones[row].bone, bones[row].bone.parent
        above = matrices[:, row_of[parent.name]] if parent else np.tile(np.eye(4), (len(matrices), 1, 1))
        rest = bone.matrix_local, parent.matrix_local if parent else Matrix.Identity(4)
        yield (
            bones[row],
            [
                bone.convert_local_to_pose(
                    Matrix(own), rest[0], parent_matrix=Matrix(over), parent_matrix_local=rest[1], invert=True
                )
                for own, over in zip(matrices[:, row].tolist(), above.tolist(), strict=True)
            ],
        )


def _own_constraints(bone: PoseBone) -> list[Constraint]:
    ours = posing_constraints(bone)
    return [each for each in bone.constraints if each not in ours]


def key_bones(armature: Object, rows: list[int], frames: Array, matrices: Array, report: Report) -> None:
    """In a copy of the armature's action, which keeps the keys of the object and of the rig's controls."""
    animation = armature.animation_data or armature.animation_data_create()
    source = animation.action
    slot = animation.action_slot.identifier if animation.action_slot else ""
    action = source.copy() if source else bpy.data.actions.new("Ragdoll")
    action.name, action.use_frame_range, action.use_fake_user = f"{armature.name} Ragdoll", False, False
    if not action.get(BAKED):
        physics_of(armature).unbaked = source
        action[BAKED] = 1.0
        action[UNBAKED_POSE] = json.dumps({bone.name: _channels(bone) for bone in pose_bones(armature)})
    animation.action = action
    if slot:
        animation.action_slot = action.slots[slot]
    animation.action_blend_type, animation.action_influence = "REPLACE", 1
    for bone, bases in _bases(armature, rows, matrices):
        channels = tuple(f"{bone.path_from_id()}.{name}" for name in ("location", "rotation_", "scale"))
        remove_curves(armature, channels)
        if any(curve.data_path.startswith(channels) and not curve.mute for curve in animation.drivers):
            report.approximated(armature.name, "drivers", f"the drivers of {bone.name} overrule its baked keyframes")
        write_transforms(bone, frames, bases)
        for constraint in _own_constraints(bone):
            _silence_during_bake(constraint, armature, report)
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def _channels(bone: PoseBone) -> dict[str, list[float]]:
    return {name: list(getattr(bone, name)) for name in ("location", rotation_path(bone.rotation_mode), "scale")}


def clear_bake(armature: Object) -> None:
    """Give the armature back its action and its pose. The baked action stays in the file until that is saved."""
    animation = armature.animation_data
    if not (animation and (action := animation.action) and action.get(BAKED)):
        raise AssetError(f"{armature.name}: its action is no bake of a ragdoll")
    physics, slot = editable_physics(armature), animation.action_slot
    animation.action, physics.unbaked = physics.unbaked, None
    if animation.action and slot and (own := find(animation.action.slots, slot.identifier)):
        animation.action_slot = own
    pose: dict[str, dict[str, list[float]]] = json.loads(action.get(UNBAKED_POSE, "{}"))
    for bone in pose_bones(armature):
        for name, values in pose.get(bone.name, {}).items():
            setattr(bone, name, values)
    for curve in [each for each in animation.drivers if each.driver and DRIVER_VARIABLE in each.driver.variables]:
        constraint = armature.path_resolve(curve.data_path.rpartition(".")[0])
        animation.drivers.remove(curve)
        constraint.enabled = True
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def _silence_during_bake(constraint: Constraint, armature: Object, report: Report) -> None:
    """The keys already hold what the constraint did. A key on its switch would leave it off under other actions."""
    path = constraint.path_from_id("enabled")
    animation = armature.animation_data
    assert animation is not None
    old = animation.drivers.find(path)
    if old and old.driver and DRIVER_VARIABLE in old.driver.variables:
        return
    if is_animated(armature, path) or is_animated(armature, constraint.path_from_id("mute")):
        report.approximated(armature.name, "constraints", f"{constraint.name} is switched by the rig, and still acts")
    elif constraint.enabled:
        driver = animation.drivers.new(path).driver
        assert driver is not None
        variable = driver.variables.new()
        variable.name, driver.expression = DRIVER_VARIABLE, f"1 - {DRIVER_VARIABLE}"
        target = variable.targets[0]
        target.id, target.data_path, target.use_fallback_value = armature, f'animation_data.action["{BAKED}"]', True


def pose_armature(armature: Object, rows: list[int], matrices: Array, report: Report) -> None:
    """`matrices` are (bones, 4, 4), in the armature's space."""
    bones = pose_bones(armature)
    if any(each.enabled for row in rows for each in _own_constraints(bones[row])):
        report.dropped(armature.name, "", "its bones follow the controls of a rig, which cannot be posed; bake instead")
        return
    for bone, (basis,) in _bases(armature, rows, matrices[None]):
        bone.matrix_basis = basis
    if is_animated(armature, "pose.bones"):
        report.warn(armature.name, "animation", "its keyframes overrule the applied pose; delete them first")
