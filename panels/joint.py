"""The Joint panel."""

from ..addon.blender_types import ObjectContext, Panel
from ..addon.properties.access import physics_of
from .fields import draw_section, draw_settings
from .joint_couplings import draw_mimic, draw_tendons
from .joint_kinds import DRAW_KIND
from .live_state import draw_live_state
from .sections import PhysicsTabPanel, section, split_layout
from .text import draw_hint, draw_text

SHARED_ARMATURE = "For each axis with no armature of its own; acts only in an articulation"
IGNORED_ARMATURE = "The preview and today's PhysX ignore this armature"
MASS_SCALES = ("inverse_mass_scale0", "inverse_inertia_scale0", "inverse_mass_scale1", "inverse_inertia_scale1")


class PHYSICS_ASSETS_PT_joint(PhysicsTabPanel, Panel):
    bl_label = "Physics Joint"
    bl_order = 4
    part = "joint"

    def draw(self, context: ObjectContext) -> None:
        layout, obj = split_layout(self.layout), context.object
        joint = physics_of(obj).joint
        draw_settings(layout, joint, "kind")
        for side in ("body0", "body1"):
            layout.prop(joint, side, placeholder="World")
            if not getattr(joint, side) and (name := getattr(joint, f"{side}_name")):
                draw_text(layout, f"{name} is gone, so the joint is inactive", "ERROR")
        DRAW_KIND.get(joint.kind, lambda *_: None)(layout, joint)
        draw_mimic(layout, joint)
        draw_tendons(layout, joint)
        draw_live_state(layout, context.scene, obj, "joint")
        if body := section(layout, "joint_options", "Options"):
            units = {"armature": "kg"} if joint.kind == "PRISMATIC" else {}
            draw_settings(body, joint, "active", "collide", "exclude_from_articulation", "armature", units=units)
            if joint.armature or joint.older_armature:
                draw_settings(body, joint, "older_armature")
                draw_hint(body, IGNORED_ARMATURE if joint.older_armature else SHARED_ARMATURE)
        draw_section(layout, "breaking", "Breaking", joint, "break_force", "break_torque", "broken")
        if body := section(layout, "frame1", "Second Frame"):
            draw_hint(body, "Where the second body is attached, measured from this object")
            body.prop(joint, "frame1_location")
            body.prop(joint, "frame1_rotation")
        if body := section(layout, "mass_scales", "Inverse Mass Scales"):
            draw_hint(body, "Below 1, a body seems heavier to this joint")
            draw_settings(body, joint, *MASS_SCALES)
        draw_section(
            layout,
            "projection",
            "Projection",
            joint,
            "project_to_body0",
            "project_to_body1",
            "projection_distance",
            "projection_angle",
        )
        if body := section(layout, "older", "Older PhysX (USD)"):
            top_speed = "older_max_linear_velocity" if joint.kind == "PRISMATIC" else "older_max_angular_velocity"
            labels = {"older_friction": "Friction", top_speed: "Top Speed"}
            draw_settings(body, joint, *labels, labels=labels)
        draw_section(
            layout,
            "joint_flags",
            "PhysX 3 Flags (COLLADA)",
            joint,
            "drive_limits_are_forces",
            "improved_slerp",
            "reporting",
            "visualization",
        )


CLASSES = (PHYSICS_ASSETS_PT_joint,)
