"""The datablocks and the stored properties that a finding names."""

from typing import Any

import bpy

from ...model.checks import Finding
from ...model.report import AssetError
from ...model.settings.declaration import get_value
from ..authoring.objects import current_scene
from ..properties.access import has_part


def objects_of(finding: Finding) -> list[Any]:
    """The objects in the view layer that a finding is about, its own subject last."""
    context: Any = bpy.context
    subject, objects = subject_of(finding), context.view_layer.objects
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


def subject_of(finding: Finding) -> Any:
    kinds = {"scene": bpy.data.scenes, "material": bpy.data.materials, "group": bpy.data.collections}
    if (kind := finding.setting.partition(".")[0]) in kinds:
        return kinds[kind].get(finding.subject)
    return _object(finding.subject)


def other_of(finding: Finding) -> Any:
    if (other := _object(finding.other)) is None:
        raise AssetError(f"{finding.other}: it is gone; check again")
    return other


def _object(name: str) -> Any:
    """An override has the name of what it overrides; and the object of an instance is in no scene."""
    return current_scene().objects.get(name) or bpy.data.objects.get(name)


def at_fault(datablock: Any, finding: Finding, up: int = 0) -> Any:
    """The property group that the finding's setting names, or with `up` the one that holds the setting."""
    names = finding.setting.split(".")[not isinstance(datablock, bpy.types.Object) :]
    names = names[: len(names) - up]
    return get_value(datablock.physics_assets, ".".join(names)) if names else datablock.physics_assets
