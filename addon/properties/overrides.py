"""Keeps what is set on a library override through saving.

Blender makes a nested property group when it is first used. If only one of an override and its source has a group,
Blender 5 records the difference as "replace the whole group", which it cannot load. So both are given every group.
"""

from typing import Any

import bpy

from ..runtime import PROPERTY_EDIT


def match_groups(datablock: Any) -> None:
    """To be called after a change, and before Blender next compares the two."""
    override = datablock.override_library
    if override and override.reference:
        _match(datablock, override.reference, ["physics_assets"])


def _match(own: Any, source: Any, names: list[str]) -> None:
    for name in names:
        if own.is_property_set(name) or source.is_property_set(name):
            group = getattr(own, name)
            nested = [each.identifier for each in group.bl_rna.properties if _is_group(each)]
            _match(group, getattr(source, name), nested)


def _is_group(declared: Any) -> bool:
    return declared.type == "POINTER" and declared.is_readonly and declared.identifier != "rna_type"


def _on_property(group: Any, _name: str) -> None:
    match_groups(group.id_data)


def _before_save(*_: Any) -> None:
    """Drawing a panel makes groups too."""
    for datablocks in (bpy.data.objects, bpy.data.materials, bpy.data.collections, bpy.data.scenes):
        for datablock in datablocks if bpy.data.libraries else ():
            match_groups(datablock)


HANDLERS = {PROPERTY_EDIT: _on_property, "save_pre": _before_save}
