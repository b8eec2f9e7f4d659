"""The sidebar's buttons for setting physics up on the selection."""

from bpy.types import UILayout

from ..addon.blender_types import Context, Panel
from .sections import section


class PHYSICS_ASSETS_PT_set_up(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Physics"
    bl_label = "Set Up"
    bl_order = 5

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("physics_assets.add_body_with_colliders", icon="RIGID_BODY")
        column.operator("physics_assets.add_static_colliders", icon="MESH_ICOSPHERE")
        column.operator("physics_assets.add_ground_plane", icon="MESH_PLANE")
        column = self.layout.column(align=True)
        column.menu("PHYSICS_ASSETS_MT_joints", text="Add Joint", icon="RIGID_BODY_CONSTRAINT")
        column.operator("physics_assets.hold_pose", icon="PINNED").selected = True
        self.layout.operator_menu_enum("physics_assets.apply_material_preset", "preset", icon="MATERIAL")
        if more := section(self.layout, "more_tools", "More"):
            _draw_more(more)


def _draw_more(layout: UILayout) -> None:
    column = layout.column(align=True)
    column.operator("physics_assets.fit_collider").selected = True
    column.operator("physics_assets.add_collision_child")
    column.operator("physics_assets.adopt_collision_meshes")
    column.operator_menu_enum("physics_assets.colliders_to_meshes", "engine")
    column = layout.column(align=True)
    column.operator("physics_assets.add_to_group", text="Collision Group...")
    column.operator("physics_assets.filter_pair")
    column = layout.column(align=True)
    column.menu("PHYSICS_ASSETS_MT_ragdoll")
    column.operator("physics_assets.split_into_bodies")
    column.operator("physics_assets.convert_rigid_bodies")
    column = layout.column(align=True)
    column.operator("physics_assets.copy_physics")
    column.operator("physics_assets.remove_physics")


CLASSES = (PHYSICS_ASSETS_PT_set_up,)
