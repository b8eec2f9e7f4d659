"""What a `.blend` stores, as plain data, and a file in which all of it is in use."""

import bpy

from physics_assets.addon.scene.writer import write_asset
from physics_assets.model.report import Report

from .every_setting import every_setting_asset

KINDS = ("scenes", "objects", "materials", "collections")
# The preview's own: a file that is saved in mid-preview is put back when it opens.
TRANSIENT = ("authored", "state", "has_locked_interface")


def stored_properties(group):
    return [each for each in group.bl_rna.properties if each.identifier not in (*TRANSIENT, "name", "rna_type")]


def _is_group(declared):
    return declared.type == "POINTER" and declared.fixed_type.base.identifier == "PropertyGroup"


def _plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, float):
        return float(f"{value:.6g}")
    return value if value is None or isinstance(value, str | int) else [_plain(each) for each in value]


def _values(group, prefix):
    for declared in stored_properties(group):
        name = declared.identifier
        if not group.is_property_set(name):
            continue
        value = getattr(group, name)
        if _is_group(declared):
            yield from _values(value, f"{prefix}{name}.")
        elif declared.type == "COLLECTION":
            for index, item in enumerate(value):
                yield from _values(item, f"{prefix}{name}[{index}].")
        else:
            yield prefix + name, _plain(value)


def stored_values():
    """For each datablock with physics, as `kind/name`: the value at each path that is set."""
    return {
        f"{kind}/{each.name}": values
        for kind in KINDS
        for each in getattr(bpy.data, kind)
        if each.is_property_set("physics_assets") and (values := dict(_values(each.physics_assets, "")))
    }


def value_at(datablock, path):
    kind, name = datablock.split("/", 1)
    return _plain(getattr(bpy.data, kind)[name].physics_assets.path_resolve(path))


def _other_value(declared, value, targets):
    if declared.type == "POINTER":
        return targets[declared.fixed_type.identifier]
    if declared.type == "ENUM":
        return next(item.identifier for item in reversed(declared.enum_items) if item.identifier != value)
    if declared.type == "STRING":
        return "some text"

    def other(number):
        if declared.type == "BOOLEAN":
            return not number
        step = 1 if declared.type == "INT" else 0.125
        return number + step if number + step <= declared.hard_max else number - step

    return [other(each) for each in value] if declared.is_array else other(value)


def _fill(group, targets):
    for declared in stored_properties(group):
        name, value = declared.identifier, getattr(group, declared.identifier)
        if _is_group(declared):
            _fill(value, targets)
        elif declared.type == "COLLECTION":
            _fill(value.add(), targets)
        elif name != "format_version" and not declared.is_readonly:
            setattr(group, name, _other_value(declared, value, targets))


def build_everything():
    """A sound scene with a part for each setting; and a second scene with every property away from its default."""
    write_asset(bpy.context, every_setting_asset(), {}, Report())
    scene, material = bpy.data.scenes.new("All"), bpy.data.materials.new("All")
    obj, other, group = (
        bpy.data.objects.new("All", None),
        bpy.data.objects.new("Other", None),
        bpy.data.collections.new("All"),
    )
    scene.collection.children.link(group)
    for each in (obj, other):
        group.objects.link(each)
    for datablock in (scene, material, group, obj):
        targets = {"Object": other, "Material": material, "Collection": group, "Text": None, "Action": None}
        _fill(datablock.physics_assets, targets)
