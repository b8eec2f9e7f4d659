"""Keeps what is set on a library override through saving.

Blender makes a nested property group when it is first used. If only one of an override and its source has a group,
Blender 5 records the difference as "replace the whole group", which it cannot load. So both are given every group.
"""

import bpy
from bpy.types import ID

from ..blender_types import PropertyGroup
from ..runtime import PROPERTY_EDIT


def match_groups(datablock: ID) -> None:
    """To be called after a change, and before Blender next compares the two."""
    override = datablock.override_library
    if override and override.reference:
        _match(datablock, override.reference, ["physics_assets"])


def _match(own: ID | PropertyGroup, source: ID | PropertyGroup, names: list[str]) -> None:
    for name in names:
        if own.is_property_set(name) or source.is_property_set(name):
            group = getattr(own, name)
            nested = [each.identifier for each in group.bl_rna.properties if _is_group(each)]
            _match(group, getattr(source, name), nested)


def _is_group(declared: bpy.types.Property) -> bool:
    return declared.type == "POINTER" and declared.is_readonly and declared.identifier != "rna_type"


def _on_property(group: PropertyGroup, _name: str) -> None:
    match_groups(group.id_data)


def _before_save(*_: object) -> None:
    """Drawing a panel also creates groups, without any edit, so every override is matched before saving."""
    for datablocks in (bpy.data.objects, bpy.data.materials, bpy.data.collections, bpy.data.scenes):
        for datablock in datablocks if bpy.data.libraries else ():
            match_groups(datablock)


HANDLERS = {PROPERTY_EDIT: _on_property, "save_pre": _before_save}
