"""How colliders meet: material presets, collision groups and filtered pairs."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Event, Scene

from ..addon.blender_types import Context, Operator, OperatorResult
from ..addon.properties.access import physics_of
from ..model.settings.presets import MATERIAL_PRESETS, preset_label
from .editing import UNSAVED, Edit

PRESET_ITEMS = [
    (
        key,
        preset_label(key),
        f"{each.density:g} kg/m³, friction {each.static_friction:g} and {each.dynamic_friction:g}, "
        f"restitution {each.restitution:g}",
    )
    for key, each in MATERIAL_PRESETS.items()
]


class PHYSICS_ASSETS_OT_apply_material_preset(Edit, Operator):
    """Take density, friction and bounce from a common material"""

    bl_idname = "physics_assets.apply_material_preset"
    bl_label = "Material Preset"

    preset: EnumProperty(name="Preset", description="The material", items=PRESET_ITEMS)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return getattr(context, "material", None) is not None or super().poll(context)

    def edit(self, context: Context) -> None:
        from ..addon.authoring.materials import give_preset, set_preset

        if material := getattr(context, "material", None):
            set_preset(material, self.preset)
        else:
            give_preset(self.objects(context), self.preset)


def _group_names(_operator: object, context: Any, _typed: str) -> list[str]:
    scene: Scene = context.scene
    return [each.name for each in scene.collection.children_recursive if physics_of(each).enabled]


class PHYSICS_ASSETS_OT_add_to_group(Edit, Operator):
    """Put the selected objects in a collision group, new or existing, and take them out of any other"""

    bl_idname = "physics_assets.add_to_group"
    bl_label = "Collision Group"

    name: StringProperty(
        name="Group", description="The name of the group's collection", default="Collision Group", search=_group_names
    )
    self_collision: BoolProperty(name="Members Collide", description="Let the members touch each other")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        return context.window_manager.invoke_props_dialog(self)

    def edit(self, context: Context) -> None:
        from ..addon.authoring.filters import add_to_group

        add_to_group(self.objects(context), self.name, self_collision=self.self_collision)


class PHYSICS_ASSETS_OT_filter_pair(Edit, Operator):
    """Make the selected objects, with all below them, pass through each other"""

    bl_idname = "physics_assets.filter_pair"
    bl_label = "Filter Pair"

    collide: BoolProperty(name="Collide Again", description="Remove the filter instead", options=UNSAVED)

    def edit(self, context: Context) -> None:
        from ..addon.authoring.filters import filter_pairs

        filter_pairs(self.objects(context), collide=self.collide)


CLASSES = (PHYSICS_ASSETS_OT_apply_material_preset, PHYSICS_ASSETS_OT_add_to_group, PHYSICS_ASSETS_OT_filter_pair)
