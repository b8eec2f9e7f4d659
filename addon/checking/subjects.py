"""The datablocks and the stored properties that a finding names."""

import functools
from typing import cast

import bpy
from bpy.types import ID, Object

from ...model.checks import Finding
from ...model.report import AssetError
from ..authoring.objects import current_scene
from ..blender_types import current_context, find
from ..properties.access import has_part, physics_of
from ..properties.stored import SettingsGroup


def objects_of(finding: Finding) -> list[Object]:
    """The objects in the view layer that a finding is about, its own subject last."""
    context = current_context()
    subject, objects = subject_of(finding), context.view_layer.objects
    if isinstance(subject, bpy.types.Collection):
        return [obj for obj in subject.all_objects if obj.name in objects]
    if isinstance(subject, bpy.types.Material):
        uses = (obj for obj in objects if has_part(obj, "collider"))
        return [
            obj for obj in uses if physics_of(obj).collider.material == subject or subject.name in obj.material_slots
        ]
    if isinstance(subject, Object) and subject.name not in objects:
        return [
            obj for obj in objects if obj.instance_collection and subject.name in obj.instance_collection.all_objects
        ]
    return [objects[name] for name in (finding.other, finding.subject) if name in objects]


def subject_of(finding: Finding) -> ID | None:
    kinds = {"scene": bpy.data.scenes, "material": bpy.data.materials, "group": bpy.data.collections}
    if (kind := finding.setting.partition(".")[0]) in kinds:
        return find(kinds[kind], finding.subject)
    return _object(finding.subject)


def other_of(finding: Finding) -> Object:
    if (other := _object(finding.other)) is None:
        raise AssetError(f"{finding.other}: it is gone; check again")
    return other


def _object(name: str) -> Object | None:
    """An override has the name of what it overrides; and the object of an instance is in no scene."""
    return find(current_scene().objects, name) or find(bpy.data.objects, name)


def at_fault(datablock: ID, finding: Finding, up: int = 0) -> SettingsGroup:
    """The property group that the finding's setting names, or with `up` the one that holds the setting."""
    names = finding.setting.split(".")[not isinstance(datablock, Object) :]
    names = names[: len(names) - up]
    return cast(SettingsGroup, functools.reduce(getattr, names, physics_of(datablock)))
