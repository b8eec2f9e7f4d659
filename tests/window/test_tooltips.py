"""All that can be pointed at explains itself, and a physical quantity shows its unit."""

import bpy
import pytest

from physics_assets.model.settings.declaration import settings_of
from physics_assets.model.settings.units import Unit

BLENDER_UNITS = {"m": "LENGTH", "m/s": "VELOCITY", "m/s²": "ACCELERATION", "rad": "ROTATION"}
# Numbers that are no declared setting and have no one unit.
UNITLESS = {
    "damping_ratio",
    "joint_size",
    "spin_axis",
    "orientation",
    "joint_position",
    "joint_velocity",
}


def own_properties(struct):
    inherited = {each.identifier for each in struct.base.properties} if struct.base else set()
    return [each for each in struct.properties if each.identifier not in inherited | {"rna_type"}]


def groups(struct):
    """The struct, and the extension's structs that it leads to."""
    yield struct
    for each in own_properties(struct):
        if each.type in ("POINTER", "COLLECTION") and each.fixed_type.identifier.startswith("PhysicsAssets"):
            yield from groups(each.fixed_type)


@pytest.fixture
def stored(scene):
    owners = bpy.types.Object, bpy.types.Material, bpy.types.Collection, bpy.types.Scene
    found = [group for owner in owners for group in groups(owner.bl_rna.properties["physics_assets"].fixed_type)]
    return list({group.identifier: group for group in found}.values())


@pytest.fixture
def operators(scene):
    return [getattr(bpy.ops.physics_assets, name).get_rna_type() for name in dir(bpy.ops.physics_assets)]


def shown(structs):
    for struct in structs:
        for each in own_properties(struct):
            is_block = each.type == "POINTER" and each.fixed_type.identifier.startswith("PhysicsAssets")
            if not (is_block or each.is_hidden):
                yield f"{struct.identifier}.{each.identifier}", each


def test_every_operator_has_a_label_and_a_tooltip(operators):
    assert len(operators) > 30
    assert [each.identifier for each in operators if not each.name or "undocumented" in each.description] == []
    assert [each.identifier for each in operators if not each.description] == []


def test_every_property_and_choice_has_a_tooltip(stored, operators):
    properties = dict(shown(stored + operators))
    assert len(properties) > 300
    assert [path for path, each in properties.items() if not each.description] == []
    choices = {f"{path}.{item.name}": item for path, each in properties.items() for item in items_of(each)}
    assert [path for path, item in choices.items() if not item.description] == []


def items_of(prop):
    return prop.enum_items if prop.type == "ENUM" else ()


def test_every_quantity_has_its_unit(stored, operators):
    checked = 0
    for struct in stored + operators:
        kind = getattr(bpy.types.PropertyGroup.bl_rna_get_subclass_py(struct.identifier), "settings_class", None)
        declarations = settings_of(kind) if kind else {}
        for path, each in shown([struct]):
            if declared := declarations.get(each.identifier):
                assert has_declared_unit(each, declared.unit), path
                checked += 1
            elif each.type == "FLOAT" and each.unit == "NONE" and each.subtype not in ("FACTOR", "COLOR_GAMMA"):
                assert "(" in each.name + each.description or each.identifier in UNITLESS, path
    assert checked > 150


def has_declared_unit(prop, unit):
    if unit == Unit.ANGULAR_VELOCITY:
        return prop.unit == "ROTATION" and "(per second)" in prop.description
    if unit.symbol in BLENDER_UNITS:
        return prop.unit == BLENDER_UNITS[unit.symbol]
    return unit == Unit.NONE or f"({unit.symbol})" in prop.description
