"""Setting, resetting and copying stored properties by name."""

import math
from collections.abc import Iterable, Mapping
from typing import cast

import bpy
import numpy as np

from ...model.report import AssetError
from ...model.settings.declaration import settings_of
from ..blender_types import PropertyGroup, find
from ..properties.stored import Entries, SettingsGroup

NumericProperty = bpy.types.BoolProperty | bpy.types.IntProperty | bpy.types.FloatProperty


def assign(group: PropertyGroup, settings: Mapping[str, object]) -> None:
    """All is set, or none.

    A dictionary sets a nested block, and a list of them replaces a list. None or infinity switches a setting off.
    """
    validate(group, settings)
    _store(group, settings)


def validate(group: PropertyGroup, settings: Mapping[str, object]) -> None:
    """Blender would clamp a number that is out of range, without a word."""
    for name, value in settings.items():
        declared = find(group.bl_rna.properties, name)
        if declared is None or name == "rna_type":
            raise AssetError(f"{group.id_data.name}: {group.path_from_id()} has no setting called {name}")
        if declared.type == "POINTER" and declared.is_readonly and isinstance(value, dict):
            validate(getattr(group, name), value)
        elif declared.type == "COLLECTION" and isinstance(value, list | tuple) and all(map(_is_dict, value)):
            _validate_entries(getattr(group, name), value)
        elif not _switches_off(group, name, value) and (wanted := _unmet(declared, value)):
            raise AssetError(f"{group.id_data.name}: {name} cannot be {value!r}; it takes {wanted}")


def _is_dict(value: object) -> bool:
    return isinstance(value, dict)


def _validate_entries(entries: "Entries[PropertyGroup]", values: Iterable[Mapping[str, object]]) -> None:
    sample = entries.add()
    try:
        for each in values:
            validate(sample, each)
    finally:
        entries.remove(len(entries) - 1)


def _switches_off(group: PropertyGroup, name: str, value: object) -> bool:
    return (value is None or (isinstance(value, float) and value == math.inf)) and hasattr(group, f"use_{name}")


def _unmet(declared: bpy.types.Property, value: object) -> str:
    """What the property takes, if this value is not that."""
    if isinstance(declared, bpy.types.EnumProperty):
        choices = declared.enum_items.keys()
        return "" if isinstance(value, str) and value in choices else f"one of {', '.join(choices)}"
    if declared.type == "COLLECTION":
        return "a list of dictionaries of settings"
    if declared.type == "STRING":
        return "" if isinstance(value, str) else "text"
    if isinstance(declared, bpy.types.PointerProperty):
        if declared.is_readonly:
            return "a dictionary of settings"
        kind = declared.fixed_type
        assert kind is not None
        is_right = value is None or getattr(value, "bl_rna", None) == kind
        return "" if is_right else f"None or one of the file's {kind.name.lower()}s"
    return _unmet_numbers(cast(NumericProperty, declared), value)


def _unmet_numbers(declared: NumericProperty, value: object) -> str:
    length = declared.array_length
    low, high = (0, 1) if isinstance(declared, bpy.types.BoolProperty) else (declared.hard_min, declared.hard_max)
    low, high = -math.inf if low < -1e38 else low, math.inf if high > 1e38 else high
    try:
        numbers = np.array(value)
    except ValueError:
        numbers = np.array(None)
    is_numeric = numbers.dtype.kind in ("biuf" if declared.type == "FLOAT" else "biu")
    if is_numeric and numbers.shape == (length,) * bool(length) and ((low <= numbers) & (numbers <= high)).all():
        return ""
    noun = {"BOOLEAN": "truth value", "INT": "whole number", "FLOAT": "number"}[declared.type]
    span = f" from {low:g}" * (low > -math.inf) + f" to {high:g}" * (high < math.inf)
    return (f"{length} {noun}s" if length else f"a {noun}") + span * (declared.type != "BOOLEAN")


def _store(group: PropertyGroup, settings: Mapping[str, object]) -> None:
    # Setting an armature switches `older_armature` off, so that comes last.
    for name, value in sorted(settings.items(), key=lambda item: item[0] == "older_armature"):
        if isinstance(value, dict):
            _store(getattr(group, name), value)
        elif isinstance(value, list | tuple) and group.bl_rna.properties[name].type == "COLLECTION":
            getattr(group, name).clear()
            for each in value:
                entry = getattr(group, name).add()
                # Blender finds an entry by its name only once that is set, even if it is the default.
                _store(entry, {"name": entry.name, **each})
        elif _switches_off(group, name, value):
            setattr(group, f"use_{name}", False)
        else:
            setattr(group, name, value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def copy_group(source: PropertyGroup, target: PropertyGroup, skip: tuple[str, ...] = ()) -> None:
    """Make one property group like another of its kind."""
    # Setting a value turns its switch on, so the switches come last.
    for declared in sorted(source.bl_rna.properties, key=lambda each: each.identifier.startswith("use_")):
        name = declared.identifier
        if name in ("rna_type", *skip):
            continue
        if declared.type == "POINTER" and declared.is_readonly:
            if source.is_property_set(name) or target.is_property_set(name):
                copy_group(getattr(source, name), getattr(target, name))
        elif source.is_property_set(name) or target.is_property_set(name):
            setattr(target, name, getattr(source, name))


def reset(group: SettingsGroup, name: str) -> None:
    declared = settings_of(group.settings_class)[name]
    setattr(group, name, declared.example)
    if declared.has_switch and declared.default == declared.when_off:
        setattr(group, f"use_{name}", False)
