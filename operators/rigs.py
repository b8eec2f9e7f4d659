"""Whole rigs at once: from Blender's own rigid bodies, and from an armature."""

import math

from bpy.props import BoolProperty, FloatProperty

from ..addon.blender_types import Context, Operator
from ..model.report import Report
from .editing import Edit, ObjectModeEdit, counted, tell


class PHYSICS_ASSETS_OT_convert_rigid_bodies(ObjectModeEdit, Operator):
    """Convert the selected objects' Blender rigid bodies, and the constraints on them"""

    bl_idname = "physics_assets.convert_rigid_bodies"
    bl_label = "Convert Blender Rigid Bodies"

    keep: BoolProperty(name="Keep Originals", description="Leave Blender's own rigid bodies and constraints in place")

    def edit(self, context: Context) -> str:
        from ..addon.authoring.native import convert_native
        from ..addon.exchange import remember_report

        report = Report()
        converted = convert_native(self.objects(context), report, keep=self.keep)
        remember_report("Conversion", report)
        tell(self, report)
        return f"Converted {counted(len(converted), 'object')}" + (
            f", with {counted(len(report), 'warning')}" if report else ""
        )


def _angle(name: str, description: str, degrees: float) -> object:
    return FloatProperty(
        name=name, description=description, default=math.radians(degrees), min=0, max=math.radians(170), unit="ROTATION"
    )


class PHYSICS_ASSETS_OT_add_ragdoll(Edit, Operator):
    """Give the deforming bones, or in Pose Mode the selected ones, capsules and joints that the armature follows"""

    bl_idname = "physics_assets.add_ragdoll"
    bl_label = "Ragdoll from Armature"

    mass: FloatProperty(name="Mass (kg)", description="Of the whole ragdoll; at zero it is as dense as water", min=0)
    swing: _angle("Swing", "How far a bone with no limits of its own may bend to each side", 45)
    twist: _angle("Twist", "How far a bone with no limits of its own may turn about itself", 20)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select an armature, in Object Mode or Pose Mode")
        return context.object is not None and context.object.type == "ARMATURE" and context.mode in ("OBJECT", "POSE")

    def edit(self, context: Context) -> str:
        from ..addon.authoring.ragdoll import add_ragdoll

        assert context.object is not None
        picked = context.selected_pose_bones_from_active_object if context.mode == "POSE" else None
        bones = [bone.name for bone in picked] if picked else None
        bodies = add_ragdoll(context.object, bones, self.mass or None, self.swing, self.twist)
        return f"Made {counted(len(bodies), 'body')}"


CLASSES = (PHYSICS_ASSETS_OT_convert_rigid_bodies, PHYSICS_ASSETS_OT_add_ragdoll)
