"""The add and remove buttons of the lists in the panels, and the button that forgets imported USD data."""

from bpy.props import EnumProperty, IntProperty
from bpy.types import Object

from ..addon.blender_types import Context, ObjectContext, Operator, OperatorMixin, OperatorResult, PropertyGroup
from ..addon.properties.access import has_part, physics_of
from ..addon.properties.stored import Entries
from ..addon.runtime import notify_edit
from ..model.report import AssetError

LISTS = [
    ("OBJECT_FILTERED", "Filtered Pairs", "The objects that the active object passes through"),
    ("GROUP_FILTERED", "Filtered Groups", "The groups that the active collection passes through"),
    ("GROUP_EXCLUDES", "Group Exceptions", "The objects that the active collection's group leaves out"),
]


class ListOperator(OperatorMixin):
    bl_options = {"UNDO", "INTERNAL"}

    list: EnumProperty(name="List", description="The list to change", items=LISTS)

    def change(self, entries: "Entries[PropertyGroup]") -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> OperatorResult:
        kind, name = self.list.lower().split("_")
        owner = context.object if kind == "object" else context.collection
        if owner is None or not owner.is_editable:
            self.report({"ERROR"}, f"There is no active {kind} that can be edited")
            return {"CANCELLED"}
        self.change(getattr(physics_of(owner), name))
        notify_edit(physics_of(owner), name)
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_add_list_entry(ListOperator, Operator):
    """Add a row to this list"""

    bl_idname = "physics_assets.add_list_entry"
    bl_label = "Add"

    def change(self, entries: "Entries[PropertyGroup]") -> None:
        entries.add()


class PHYSICS_ASSETS_OT_remove_list_entry(ListOperator, Operator):
    """Remove this row"""

    bl_idname = "physics_assets.remove_list_entry"
    bl_label = "Remove"

    index: IntProperty(name="Row", description="The row to remove, from zero", min=0)

    def change(self, entries: "Entries[PropertyGroup]") -> None:
        entries.remove(self.index)


class TendonOperator(OperatorMixin):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and context.object.is_editable and has_part(context.object, "joint")

    def change(self, joint: Object) -> None:
        raise NotImplementedError

    def execute(self, context: ObjectContext) -> OperatorResult:
        try:
            self.change(context.object)
        except AssetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class PHYSICS_ASSETS_OT_add_tendon(TendonOperator, Operator):
    """Run the previous joint's tendon on over this joint, or start a new tendon here"""

    bl_idname = "physics_assets.add_tendon"
    bl_label = "Add Tendon"

    def change(self, joint: Object) -> None:
        from ..addon.authoring.tendons import add_tendon

        add_tendon(joint)


class PHYSICS_ASSETS_OT_remove_tendon(TendonOperator, Operator):
    """Take this joint out of the tendon"""

    bl_idname = "physics_assets.remove_tendon"
    bl_label = "Remove Tendon"

    index: IntProperty(name="Row", description="The joint's tendon to remove, from zero", min=0)

    def change(self, joint: Object) -> None:
        from ..addon.authoring.tendons import remove_tendon

        remove_tendon(joint, self.index)


class PHYSICS_ASSETS_OT_discard_foreign(Operator):
    """Forget the imported USD schemas and properties that are only kept, so that they are not exported"""

    bl_idname = "physics_assets.discard_foreign"
    bl_label = "Discard"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and context.object.is_editable

    def execute(self, context: ObjectContext) -> OperatorResult:
        physics_of(context.object).usd.foreign = ""
        return {"FINISHED"}


CLASSES = (
    PHYSICS_ASSETS_OT_add_list_entry,
    PHYSICS_ASSETS_OT_remove_list_entry,
    PHYSICS_ASSETS_OT_add_tendon,
    PHYSICS_ASSETS_OT_remove_tendon,
    PHYSICS_ASSETS_OT_discard_foreign,
)
