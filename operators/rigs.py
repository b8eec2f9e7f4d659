"""Whole rigs at once: from Blender's own rigid bodies, and from an armature."""

import math

from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import Object

from ..addon.blender_types import Context, Operator
from ..model.report import Report
from .editing import UNSAVED, Edit, ObjectModeEdit, counted, tell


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


def _armature(context: Context) -> Object | None:
    obj = context.object
    return obj and (obj if obj.type == "ARMATURE" else obj.find_armature())


class PHYSICS_ASSETS_OT_add_ragdoll(Edit, Operator):
    """Give the character's main bones, or in Pose Mode the selected ones, bodies and joints that move the armature"""

    bl_idname = "physics_assets.add_ragdoll"
    bl_label = "Ragdoll from Armature"

    mass: FloatProperty(name="Mass (kg)", description="Of the whole ragdoll; at zero it is as dense as water", min=0)
    swing: _angle("Swing", "How far a bone with no limits of its own may bend. Human limits change in proportion", 45)
    twist: _angle("Twist", "How far a bone with no limits of its own may twist. Human limits change in proportion", 20)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select an armature or its mesh, in Object Mode or Pose Mode")
        return _armature(context) is not None and context.mode in ("OBJECT", "POSE")

    def edit(self, context: Context) -> str:
        from ..addon.authoring.ragdoll import add_ragdoll

        armature = _armature(context)
        assert armature is not None
        picked = context.selected_pose_bones_from_active_object if context.mode == "POSE" else None
        bones = [bone.name for bone in picked] if picked else None
        bodies = add_ragdoll(armature, bones, self.mass or None, self.swing, self.twist)
        return f"Made {counted(len(bodies), 'body')}"


class PHYSICS_ASSETS_OT_hand_over(Edit, Operator):
    """Let the selected bodies or ragdolls follow their animation until this frame, and then go on by physics"""

    bl_idname = "physics_assets.hand_over"
    bl_label = "Hand Over to Physics"

    frame: IntProperty(
        name="Frame", description="The first frame that physics moves; at first, the current one", options=UNSAVED
    )

    def edit(self, context: Context) -> str:
        from ..addon.authoring.handover import hand_over

        if not self.properties.is_property_set("frame"):
            self.frame = context.scene.frame_current
        return f"Keyed {counted(len(hand_over(self.objects(context), self.frame)), 'object')} at frame {self.frame}"


class PHYSICS_ASSETS_OT_clear_ragdoll_bake(Edit, Operator):
    """Give the armature back the action and the pose that it had before its ragdoll was baked"""

    bl_idname = "physics_assets.clear_ragdoll_bake"
    bl_label = "Clear Ragdoll Bake"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return PHYSICS_ASSETS_OT_add_ragdoll.poll(context)

    def edit(self, context: Context) -> None:
        from ..addon.preview.tools.bone_keys import clear_bake

        armature = _armature(context)
        assert armature is not None
        clear_bake(armature)


CLASSES = (
    PHYSICS_ASSETS_OT_convert_rigid_bodies,
    PHYSICS_ASSETS_OT_add_ragdoll,
    PHYSICS_ASSETS_OT_hand_over,
    PHYSICS_ASSETS_OT_clear_ragdoll_bake,
)
