"""The add and remove buttons of the lists in the panels, and the button that forgets imported USD data."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..addon.runtime import notify_edit

LISTS = [
    ("OBJECT_FILTERED", "Filtered Pairs", "The objects that the active object passes through"),
    ("GROUP_FILTERED", "Filtered Groups", "The groups that the active collection passes through"),
    ("GROUP_EXCLUDES", "Group Exceptions", "The objects that the active collection's group leaves out"),
]


class ListOperator:
    bl_options = {"UNDO", "INTERNAL"}

    list: EnumProperty(name="List", description="The list to change", items=LISTS)

    def execute(self: Any, context: Any) -> Any:
        kind, name = self.list.lower().split("_")
        owner = context.object if kind == "object" else context.collection
        if owner is None or not owner.is_editable:
            self.report({"ERROR"}, f"There is no active {kind} that can be edited")
            return {"CANCELLED"}
        self.change(getattr(owner.physics_assets, name))
        notify_edit(owner.physics_assets, name)
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_add_list_entry(ListOperator, bpy.types.Operator):
    """Add a row to this list"""

    bl_idname = "physics_assets.add_list_entry"
    bl_label = "Add"

    def change(self, entries: Any) -> None:
        entries.add()


class PHYSICS_ASSETS_OT_remove_list_entry(ListOperator, bpy.types.Operator):
    """Remove this row"""

    bl_idname = "physics_assets.remove_list_entry"
    bl_label = "Remove"

    index: IntProperty(name="Row", description="The row to remove, from zero", min=0)

    def change(self, entries: Any) -> None:
        entries.remove(self.index)


class PHYSICS_ASSETS_OT_discard_foreign(bpy.types.Operator):
    """Forget the imported USD schemas and properties that are only kept, so that they are not exported"""

    bl_idname = "physics_assets.discard_foreign"
    bl_label = "Discard"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None and context.object.is_editable

    def execute(self, context: Any) -> Any:
        context.object.physics_assets.usd.foreign = ""
        return {"FINISHED"}


CLASSES = (PHYSICS_ASSETS_OT_add_list_entry, PHYSICS_ASSETS_OT_remove_list_entry, PHYSICS_ASSETS_OT_discard_foreign)
