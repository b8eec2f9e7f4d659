"""Material presets, on a material or on the colliders of objects."""

from collections.abc import Iterable

import bpy
from bpy.types import Object

from ...model.report import AssetError
from ...model.settings import MaterialSettings
from ...model.settings.declaration import same_value, settings_of
from ...model.settings.presets import MATERIAL_PRESETS, preset_label
from ..properties.access import has_part, physics_of
from ..properties.generated import to_model
from .objects import Family, editable_physics
from .settings import assign

PRESET_FIELDS = ("static_friction", "dynamic_friction", "restitution", "density")


def set_preset(material: bpy.types.Material, preset: str) -> None:
    values = _values(preset)
    assign(editable_physics(material), {"enabled": True} | {name: getattr(values, name) for name in PRESET_FIELDS})


def give_preset(objects: Iterable[Object], preset: str) -> bpy.types.Material:
    """Point the colliders at and below the objects at one shared material, which is returned. Looks do not change."""
    family, objects = Family(), list(objects)
    colliders = [each for obj in objects for each in family.compound(obj) if has_part(each, "collider")]
    if not colliders:
        names = ", ".join(obj.name for obj in objects) or "the selection"
        raise AssetError(f"{names}: there is no collider to give a material to")
    stored = [editable_physics(obj).collider for obj in colliders]
    material = shared_material(preset)
    for collider in stored:
        collider.material = material
    return material


def _values(preset: str) -> MaterialSettings:
    if preset not in MATERIAL_PRESETS:
        raise AssetError(f"{preset} is no material preset; choose from {', '.join(MATERIAL_PRESETS)}")
    return MATERIAL_PRESETS[preset]


def shared_material(preset: str) -> bpy.types.Material:
    """The one made earlier, unless it has been edited since."""
    values, name = _values(preset), preset_label(preset)
    for material in bpy.data.materials:
        if material.name.startswith(name) and physics_of(material).enabled:
            found = to_model(physics_of(material), MaterialSettings, 1)
            if all(same_value(getattr(found, each), getattr(values, each)) for each in settings_of(MaterialSettings)):
                return material
    material = bpy.data.materials.new(name)
    set_preset(material, preset)
    return material
