"""The fixes that findings offer, by the names in `model.checks.RULES`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model.checks import Finding
from ...model.checks.joint_axes import GAINS, TUNING
from ...model.checks.joints import joined_frame
from ...model.report import AssetError
from ...model.settings.declaration import get_value, settings_of
from ...model.transforms import decompose, euler_from_rotation
from ..authoring import bodies, colliders, drives, filters
from ..authoring.native import remove_native
from ..authoring.objects import Geometry, body_of, editable_physics, lineage
from ..authoring.settings import assign
from ..placement import unit_scale
from ..scene_reader import read_scene
from ..scene_reader.scope import has_part

CALM_SPRING = 2.0
"""Hz, for a drive that has no gains."""


class Fix(NamedTuple):
    label: str
    apply: Callable[[Any, Finding], Any]
    """Takes the finding's datablock."""


FIXES: dict[str, Fix] = {}


def apply_fixes(findings: list[Finding]) -> list[AssetError]:
    """Returns why any could not be applied."""
    failures, flipped = [], set()
    for finding in findings:
        try:
            if not finding.fix or (datablock := _subject_of(finding)) is None:
                raise AssetError(f"{finding.subject}: there is no plain fix for it")
            editable_physics(datablock)
            # Objects may share a mesh, and flipping it twice would undo the fix.
            if finding.fix != "flip_normals" or datablock.data not in flipped:
                FIXES[finding.fix].apply(datablock, finding)
            if finding.fix == "flip_normals":
                flipped.add(datablock.data)
        except AssetError as error:
            failures.append(error)
    return failures


def objects_of(finding: Finding) -> list[Any]:
    """The objects in the view layer that a finding is about, its own subject last."""
    subject, objects = _subject_of(finding), bpy.context.view_layer.objects
    if isinstance(subject, bpy.types.Collection):
        return [obj for obj in subject.all_objects if obj.name in objects]
    if isinstance(subject, bpy.types.Material):
        uses = (obj for obj in objects if has_part(obj, "collider"))
        return [
            obj for obj in uses if obj.physics_assets.collider.material == subject or subject.name in obj.material_slots
        ]
    if isinstance(subject, bpy.types.Object) and subject.name not in objects:
        return [
            obj for obj in objects if obj.instance_collection and subject.name in obj.instance_collection.all_objects
        ]
    return [objects[name] for name in (finding.other, finding.subject) if name in objects]


def _subject_of(finding: Finding) -> Any:
    kinds = {"scene": bpy.data.scenes, "material": bpy.data.materials, "group": bpy.data.collections}
    if (kind := finding.setting.partition(".")[0]) in kinds:
        return kinds[kind].get(finding.subject)
    return _object(finding.subject)


def _object(name: str) -> Any:
    """An override has the name of what it overrides; and the object of an instance is in no scene."""
    return bpy.context.scene.objects.get(name) or bpy.data.objects.get(name)


def _fix(label: str) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        FIXES[function.__name__] = Fix(label, function)
        return function

    return register


def _at_fault(datablock: Any, finding: Finding, up: int = 0) -> Any:
    """The property group that the finding's setting names, or with `up` the one that holds the setting."""
    names = finding.setting.split(".")[not isinstance(datablock, bpy.types.Object) :]
    names = names[: len(names) - up]
    return get_value(datablock.physics_assets, ".".join(names)) if names else datablock.physics_assets


def _reset(group: Any, name: str) -> None:
    declared = settings_of(group.settings_class)[name]
    setattr(group, name, declared.example)
    if declared.has_switch and declared.default == declared.when_off:
        setattr(group, f"use_{name}", False)


@_fix("Reset")
def reset_setting(datablock: Any, finding: Finding) -> None:
    _reset(_at_fault(datablock, finding, up=1), finding.setting.rpartition(".")[2])


@_fix("Set Scale to 1")
def reset_scale(obj: Any, _: Finding) -> None:
    for each in lineage(obj):
        for name in ("scale", "delta_scale"):
            if not all(getattr(each, name)):
                setattr(each, name, [value or 1 for value in getattr(each, name)])


@_fix("Stop Instancing")
def stop_instancing(obj: Any, _: Finding) -> None:
    for each in lineage(obj.parent):
        editable_physics(each).usd.instanced = False


@_fix("Choose a Shape")
def choose_shape(obj: Any, _: Finding) -> None:
    stored = obj.physics_assets.collider
    if Geometry().mesh(obj):
        colliders.add_collider(obj)
    else:
        thinnest = colliders.THINNEST * max(stored.size) or 1
        assign(stored, {"shape": "BOX", "size": [each or thinnest for each in stored.size]})


@_fix("Remove Collider")
def remove_collider(obj: Any, _: Finding) -> None:
    bodies.remove_physics([obj], "COLLIDER")


@_fix("Join the Parent")
def remove_body(obj: Any, _: Finding) -> None:
    bodies.remove_physics([obj], "BODY")


@_fix("Remove Root")
def remove_articulation(obj: Any, _: Finding) -> None:
    bodies.remove_physics([obj], "ARTICULATION")


@_fix("Remove Blender's")
def remove_native_body(obj: Any, _: Finding) -> None:
    remove_native(obj)


@_fix("Add Colliders")
def add_colliders(obj: Any, _: Finding) -> None:
    if not bodies.add_compounds([obj]):
        colliders.add_collider(obj)


@_fix("Decompose")
def decompose_hull(obj: Any, _: Finding) -> None:
    obj.physics_assets.collider.shape = "CONVEX_DECOMPOSITION"


@_fix("Fit a Primitive")
def fit_primitive(obj: Any, _: Finding) -> None:
    colliders.fit_collider(obj)


@_fix("Flip Normals")
def flip_normals(obj: Any, _: Finding) -> None:
    if obj.type != "MESH" or obj.data.is_editmode or not obj.data.is_editable:
        raise AssetError(f"{obj.name}: only a mesh of this file, outside Edit Mode, can be flipped")
    obj.data.flip_normals()
    obj.data.update()


@_fix("Filter the Pair")
def filter_pair(obj: Any, finding: Finding) -> None:
    if (other := _object(finding.other)) is None:
        raise AssetError(f"{finding.other}: it is gone; check again")
    pair = [body_of(each) or each for each in (obj, other)]
    # A filter covers all below its objects, so that of a body would take in a body under it.
    is_nested = pair[0] in lineage(pair[1]) or pair[1] in lineage(pair[0])
    filters.filter_pairs([obj, other] if is_nested else pair)


@_fix("Make Kinematic")
def make_kinematic(obj: Any, _: Finding) -> None:
    bodies.add_body(obj, "KINEMATIC")


@_fix("Use Local Space")
def localize_velocity(obj: Any, _: Finding) -> None:
    stored, rotation = obj.physics_assets.body, decompose(Geometry().matrix(obj))[0][:3, :3]
    if not stored.local_velocity:
        stored.linear_velocity = np.array(stored.linear_velocity) @ rotation
        stored.angular_velocity = np.array(stored.angular_velocity) @ rotation
        stored.local_velocity = True


@_fix("Allow CCD")
def allow_ccd(_obj: Any, _: Finding) -> None:
    editable_physics(bpy.context.scene).ccd = True


@_fix("Use Speculative CCD")
def use_speculative_ccd(obj: Any, _: Finding) -> None:
    assign(obj.physics_assets.body, {"ccd": False, "speculative_ccd": True})


@_fix("Resolve into Lists")
def resolve_group(collection: Any, _: Finding) -> None:
    collection.physics_assets.keep_flags = False


@_fix("Solve Outside")
def exclude_joint(obj: Any, _: Finding) -> None:
    obj.physics_assets.joint.exclude_from_articulation = True


@_fix("Join the Frames")
def join_frames(obj: Any, _: Finding) -> None:
    read = read_scene(bpy.context, physics_only=True, animation=False)
    for joint in read.asset.joints:
        if read.objects[joint.node] == obj:
            relative, stored = joined_frame(joint), obj.physics_assets.joint
            stored.frame1_location = relative[:3, 3] / unit_scale(bpy.context.scene)
            stored.frame1_rotation = euler_from_rotation(relative)


@_fix("Swap")
def swap_limits(obj: Any, finding: Finding) -> None:
    axis = _at_fault(obj, finding)
    axis.lower, axis.upper = sorted((axis.lower, axis.upper))


@_fix("Swap")
def swap_distances(obj: Any, finding: Finding) -> None:
    limit = _at_fault(obj, finding)
    limit.minimum, limit.maximum = sorted((limit.minimum, limit.maximum))


@_fix("Stop at 180°")
def clamp_limits(obj: Any, finding: Finding) -> None:
    axis = _at_fault(obj, finding)
    axis.lower, axis.upper = np.clip([axis.lower, axis.upper], -math.pi, math.pi)


@_fix("Bring into Range")
def clamp_cone_angle(obj: Any, finding: Finding) -> None:
    cone, name = _at_fault(obj, finding, up=1), finding.setting.rpartition(".")[2]
    setattr(cone, name, np.clip(getattr(cone, name), math.radians(1), math.radians(179)))


@_fix("Use It for Both")
def complete_cone(obj: Any, finding: Finding) -> None:
    cone = _at_fault(obj, finding)
    cone.angle0 = cone.angle1 = cone.angle0 if cone.use_angle0 else cone.angle1


@_fix("Tune as a Spring")
def tune_drive(obj: Any, finding: Finding) -> None:
    drives.tune_spring(obj, CALM_SPRING, block=finding.setting.removeprefix("joint."))


@_fix("Switch Off")
def disable_drive(obj: Any, finding: Finding) -> None:
    _at_fault(obj, finding).enabled = False


@_fix("Aim at the Limit")
def clamp_target(obj: Any, finding: Finding) -> None:
    axis = _at_fault(obj, finding)
    axis.drive.target_position = np.clip(axis.drive.target_position, axis.lower, axis.upper)


@_fix("Use the Stiffer")
def match_swing_gains(obj: Any, _: Finding) -> None:
    joint = obj.physics_assets.joint
    _match(joint.angular_y.drive, joint.angular_z.drive, (*GAINS, "use_max_force"))


@_fix("Use the Stiffer")
def match_swing_limits(obj: Any, _: Finding) -> None:
    joint = obj.physics_assets.joint
    _match(joint.angular_y, joint.angular_z, TUNING)


def _match(first: Any, second: Any, names: tuple[str, ...]) -> None:
    weaker, stiffer = sorted((first, second), key=lambda each: (each.stiffness, each.damping))
    assign(weaker, {name: getattr(stiffer, name) for name in names})


@_fix("Reset")
def reset_tuning(obj: Any, finding: Finding) -> None:
    for name in TUNING:
        _reset(_at_fault(obj, finding), name)
