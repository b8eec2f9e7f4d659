"""The Physics Material panel, in the Material tab."""

from bpy.types import UILayout

from ..addon.blender_types import MaterialContext, Panel
from ..addon.properties.access import physics_of
from ..addon.properties.stored import SettingsGroup
from .fields import draw_section, draw_settings
from .sections import section, split_layout


def draw_material(layout: UILayout, material: SettingsGroup, place: str, *, with_density: bool = True) -> None:
    draw_settings(layout, material, "static_friction", "dynamic_friction", "restitution", *["density"] * with_density)
    draw_section(
        layout,
        f"{place}_combine",
        "Combine Modes",
        material,
        "friction_combine",
        "restitution_combine",
        "damping_combine",
    )
    if body := section(layout, f"{place}_compliant", "Compliant Contact"):
        units = {"compliant_stiffness": "1/s²", "compliant_damping": "1/s"} if material.compliant_acceleration else {}
        draw_settings(body, material, "compliant_stiffness", "compliant_damping", "compliant_acceleration", units=units)


class PHYSICS_ASSETS_PT_material(Panel):
    bl_label = "Physics Material"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "material"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: MaterialContext) -> bool:
        return context.material is not None

    def draw_header(self, context: MaterialContext) -> None:
        self.layout.prop(physics_of(context.material), "enabled", text="")

    def draw(self, context: MaterialContext) -> None:
        layout, material = split_layout(self.layout), physics_of(context.material)
        layout.operator_menu_enum("physics_assets.apply_material_preset", "preset", text="Preset", icon="PRESET")
        if material.enabled:
            draw_material(layout, material, "material")


CLASSES = (PHYSICS_ASSETS_PT_material,)
