"""Object > Physics Assets, and Add > Physics Assets."""

import bpy

from ..addon.blender_types import Context, Icon, Menu
from ..model.settings.joint import JOINT_KINDS

JOINT_ICONS: dict[str, Icon] = {
    "FIXED": "LOCKED",
    "REVOLUTE": "DRIVER_ROTATIONAL_DIFFERENCE",
    "PRISMATIC": "ARROW_LEFTRIGHT",
    "SPHERICAL": "SPHERE",
    "D6": "EMPTY_ARROWS",
    "DISTANCE": "DRIVER_DISTANCE",
    "GEAR": "PREFERENCES",
    "RACK_AND_PINION": "TRACKING_FORWARDS_SINGLE",
}


class PHYSICS_ASSETS_MT_joints(Menu):
    """Join each selected part to the active one, or one part to the world"""

    bl_label = "Joint"

    def draw(self, context: Context) -> None:
        for kind, (label, _) in JOINT_KINDS.items():
            if kind == "GEAR":
                self.layout.separator()
            self.layout.operator("physics_assets.add_joint", text=label, icon=JOINT_ICONS[kind]).kind = kind
        self.layout.separator()
        for name in ("door", "drawer", "wheels", "chain"):
            self.layout.operator(f"physics_assets.add_{name}", text=name.title())


class PHYSICS_ASSETS_MT_ragdoll(Menu):
    """Make a ragdoll, and go from animation to physics"""

    bl_label = "Ragdoll"

    def draw(self, context: Context) -> None:
        self.layout.operator("physics_assets.add_ragdoll", icon="ARMATURE_DATA")
        self.layout.operator("physics_assets.hand_over", icon="KEYFRAME")
        self.layout.operator("physics_assets.clear_ragdoll_bake")


class PHYSICS_ASSETS_MT_add(Menu):
    """Add objects that carry physics"""

    bl_label = "Physics Assets"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("physics_assets.add_ground_plane", icon="MESH_PLANE")
        layout.operator_menu_enum("physics_assets.add_collision_child", "shape", icon="SHADING_WIRE")
        layout.menu("PHYSICS_ASSETS_MT_joints", icon="RIGID_BODY_CONSTRAINT")
        layout.operator("physics_assets.add_ragdoll", icon="ARMATURE_DATA")


class PHYSICS_ASSETS_MT_object(Menu):
    """Set up physics on the selection"""

    bl_label = "Physics Assets"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("physics_assets.add_body_with_colliders", icon="RIGID_BODY")
        layout.operator("physics_assets.add_static_colliders")
        layout.operator("physics_assets.split_into_bodies")
        layout.operator_menu_enum("physics_assets.add_body", "kind")
        layout.separator()
        layout.operator_menu_enum("physics_assets.add_collider", "shape", icon="MESH_ICOSPHERE")
        layout.operator("physics_assets.fit_collider").selected = True
        layout.operator_menu_enum("physics_assets.add_collision_child", "shape")
        layout.operator("physics_assets.adopt_collision_meshes")
        layout.operator_menu_enum("physics_assets.colliders_to_meshes", "engine")
        layout.separator()
        layout.menu("PHYSICS_ASSETS_MT_joints", text="Add Joint", icon="RIGID_BODY_CONSTRAINT")
        layout.operator("physics_assets.hold_pose").selected = True
        layout.menu("PHYSICS_ASSETS_MT_ragdoll")
        layout.separator()
        layout.operator_menu_enum("physics_assets.apply_material_preset", "preset", icon="MATERIAL")
        layout.operator("physics_assets.add_to_group", text="Collision Group...")
        layout.operator("physics_assets.filter_pair")
        layout.separator()
        layout.operator("physics_assets.convert_rigid_bodies")
        layout.operator("physics_assets.copy_physics", icon="COPYDOWN")
        layout.operator("physics_assets.remove_physics", icon="X")


def _draw_object_entry(menu: Menu, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("PHYSICS_ASSETS_MT_object")


def _draw_add_entry(menu: Menu, _context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("PHYSICS_ASSETS_MT_add", icon="PHYSICS")


CLASSES = (PHYSICS_ASSETS_MT_joints, PHYSICS_ASSETS_MT_ragdoll, PHYSICS_ASSETS_MT_add, PHYSICS_ASSETS_MT_object)


def register() -> None:
    bpy.types.VIEW3D_MT_object.append(_draw_object_entry)
    bpy.types.VIEW3D_MT_add.append(_draw_add_entry)


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(_draw_add_entry)
    bpy.types.VIEW3D_MT_object.remove(_draw_object_entry)
