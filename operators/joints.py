"""Adding joints, and setting their drives."""

import math

from bpy.props import EnumProperty, FloatProperty, StringProperty
from bpy.types import Event, Object, OperatorProperties

from ..addon.blender_types import Context, Operator, OperatorResult
from ..addon.properties.access import has_part, has_physics, physics_of
from ..model.report import AssetError
from ..model.settings.joint import JOINT_KINDS
from .editing import UNSAVED, Edit, ObjectModeEdit, counted, enum_items, select_only, selected_switch

PLACEMENTS = {
    "CONTACT": ("Where They Meet", "Where the two parts touch or come nearest; for one part, at its origin"),
    "CURSOR": ("3D Cursor", "At the 3D cursor"),
}
AXES = {"AUTO": ("Auto", "From the shapes: along the seam for a hinge, along the part for a slider")} | {
    axis: (axis, f"The world's {axis} axis") for axis in "XYZ"
}


class PHYSICS_ASSETS_OT_add_joint(ObjectModeEdit, Operator):
    """Join each selected part to the active one, or one part to the world. For a gear or a rack, select two joints"""

    bl_idname = "physics_assets.add_joint"
    bl_label = "Add Joint"

    kind: EnumProperty(
        name="Type", description="How the bodies may move", items=enum_items(JOINT_KINDS), default="REVOLUTE"
    )
    placement: EnumProperty(name="Place", description="Where the joint goes", items=enum_items(PLACEMENTS))
    axis: EnumProperty(
        name="Axis", description="The axis of a hinge, a slider or a cone", items=enum_items(AXES), options=UNSAVED
    )
    selected: selected_switch(True)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        usage = "Select the moving parts, then what holds them; one part alone is joined to the world"
        if properties.kind in ("GEAR", "RACK_AND_PINION"):
            usage = "Select the two joints"
        return f"{JOINT_KINDS[properties.kind][1]}.\n{usage}"

    def edit(self, context: Context) -> str:
        # A linked object cannot be changed, but can be held by a joint.
        objects = sorted(
            context.selected_objects if self.selected else [context.object], key=lambda obj: obj != context.object
        )
        is_coupling = self.kind in ("GEAR", "RACK_AND_PINION")
        objects = [obj for obj in objects if obj and has_part(obj, "joint") == is_coupling]
        joints, summary = (self._couple if is_coupling else self._join)(context, objects)
        select_only(context, joints)
        return summary

    def _couple(self, context: Context, joints: list[Object]) -> tuple[list[Object], str]:
        from ..addon.authoring.joints import couple_joints

        if len(joints) != 2:
            raise AssetError(f"select the two joints to couple; {len(joints)} are selected")
        return [couple_joints(joints[0], joints[1])], ""

    def _join(self, context: Context, objects: list[Object]) -> tuple[list[Object], str]:
        from ..addon.authoring.joints import add_joint, make_jointable
        from ..addon.authoring.objects import body_of, topmost

        if not objects:
            raise AssetError("select the parts to join, or one to join to the world")
        if len(objects) > 2:
            holder, *parts = dict.fromkeys(body_of(obj) or obj for obj in objects)
            # The children of a part that has no physics yet are caught in a box selection, and move with it.
            objects = [holder, *(obj for obj in parts if has_part(obj, "body") or obj in topmost(parts))]
        holder, parts = (objects[0], objects[1:]) if len(objects) > 1 else (None, objects)
        bare = [obj for obj in objects if not has_physics(obj)]
        location = context.scene.cursor.location[:] if self.placement == "CURSOR" else None
        pairs = self.each(parts, lambda part: make_jointable(holder, part))
        made = [
            f"{obj.name} is now a {physics_of(obj).body.kind.lower()} body" for obj in bare if has_part(obj, "body")
        ]
        return [add_joint(*pair, self.kind, location, self.axis) for pair in pairs], "; ".join(made)


class PHYSICS_ASSETS_OT_hold_pose(Edit, Operator):
    """Set drives that hold the pose now shown: of this joint, or of every joint in this body's rig"""

    bl_idname = "physics_assets.hold_pose"
    bl_label = "Hold This Pose"

    sag: FloatProperty(
        name="Sag",
        description="The most that a joint gives way under the weight it carries; less makes stiffer drives",
        default=math.radians(0.5),
        min=1e-5,
        soft_max=0.5,
        step=10,
        precision=2,
        unit="ROTATION",
    )
    selected: selected_switch(False)

    def execute(self, context: Context) -> OperatorResult:
        # Unlike other edits, this one is about the pose that the preview shows.
        return self.run(context)

    def edit(self, context: Context) -> str:
        from ..addon.authoring.drives import hold_pose

        return f"Set the drives of {counted(len(hold_pose(self.objects(context), self.sag)), 'joint')}"


class PHYSICS_ASSETS_OT_tune_spring(Edit, Operator):
    """Set stiffness and damping from a frequency and a damping ratio, for the masses that the joint moves"""

    bl_idname = "physics_assets.tune_spring"
    bl_label = "Tune Spring"

    block: StringProperty(
        name="Axis",
        description="angular, linear, linear_x to angular_z, slerp or distance; when empty, the first that can move",
        options={*UNSAVED, "HIDDEN"},
    )
    frequency: FloatProperty(
        name="Frequency (Hz)", description="Swings in a second, without damping", default=2, min=1e-3, soft_max=30
    )
    damping_ratio: FloatProperty(
        name="Damping Ratio",
        description="0 swings for ever; 1 is the quickest return that does not overshoot",
        default=1,
        min=0,
        soft_max=2,
    )

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        return context.window_manager.invoke_props_dialog(self)

    def edit(self, context: Context) -> str:
        from ..addon.authoring.drives import tune_spring

        if context.object is None:
            raise AssetError("there is no active joint")
        stiffness, damping = tune_spring(context.object, self.frequency, self.damping_ratio, self.block)
        return f"Stiffness {stiffness:.4g}, damping {damping:.4g}"


CLASSES = (PHYSICS_ASSETS_OT_add_joint, PHYSICS_ASSETS_OT_hold_pose, PHYSICS_ASSETS_OT_tune_spring)
