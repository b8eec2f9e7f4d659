"""The Joint panel."""

from typing import Any

import bpy

from ..model.settings.joint import D6_AXES
from .fields import (
    PhysicsTabPanel,
    draw_section,
    draw_settings,
    draw_text,
    labelled_row,
    section,
    split_layout,
    switched_section,
)
from .preview import draw_joint_state

RESPONSE = ("stiffness", "damping", "restitution", "bounce_threshold", "contact_distance")
ACCELERATION_UNITS = {"stiffness": "1/s²", "damping": "1/s"}
AXIS_TITLES = {name: f"{'Slide' if name.startswith('linear') else 'Turn'} {name[-1].upper()}" for name in D6_AXES}


class PHYSICS_ASSETS_PT_joint(PhysicsTabPanel, bpy.types.Panel):
    bl_label = "Physics Joint"
    bl_order = 4
    part = "joint"

    def draw(self, context: Any) -> None:
        layout, obj = split_layout(self.layout), context.object
        joint = obj.physics_assets.joint
        draw_settings(layout, joint, "kind")
        for side in ("body0", "body1"):
            layout.prop(joint, side, placeholder="World")
            if not getattr(joint, side) and (name := getattr(joint, f"{side}_name")):
                draw_text(layout, f"{name} is gone, so the joint is inactive", "ERROR")
        DRAW_KIND.get(joint.kind, lambda *_: None)(layout, joint)
        draw_joint_state(layout, obj)
        draw_section(
            layout, "joint_options", "Options", joint, "active", "collide", "exclude_from_articulation", "armature"
        )
        draw_section(layout, "breaking", "Breaking", joint, "break_force", "break_torque", "broken")
        if body := section(layout, "frame1", "Second Frame"):
            body.prop(joint, "frame1_location")
            body.prop(joint, "frame1_rotation")
        draw_section(
            layout,
            "mass_scales",
            "Inverse Mass Scales",
            joint,
            "inverse_mass_scale0",
            "inverse_inertia_scale0",
            "inverse_mass_scale1",
            "inverse_inertia_scale1",
        )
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


def _draw_one_axis(layout: Any, joint: Any) -> None:
    draw_settings(layout, joint, "axis")
    name = "angular" if joint.kind == "REVOLUTE" else "linear"
    labelled_row(layout, "Motion").prop(getattr(joint, name), "motion", text="")
    _draw_axis(layout, joint, name)


def _draw_axis(layout: Any, joint: Any, name: str) -> None:
    axis = getattr(joint, name)
    if axis.motion == "LIMITED":
        is_cone = joint.kind == "D6" and name in ("angular_y", "angular_z") and _has_cone(joint)
        draw_settings(layout, axis, *(("upper",) if is_cone else ("lower", "upper")))
        draw_section(layout, f"{name}_limit", "Limit Softness & Bounce", axis, *RESPONSE)
    if joint.kind == "D6" and joint.slerp.enabled and name.startswith("angular"):
        draw_settings(layout, axis.drive, "target_position", "target_velocity")
    elif body := switched_section(layout, f"{name}_drive", "Drive", axis.drive):
        _draw_gains(body, axis.drive)
        draw_settings(body, axis.drive, "target_position", "target_velocity")
        row = body.row(align=True)
        row.operator("physics_assets.tune_spring", text="From Frequency").block = name
        row.operator("physics_assets.hold_pose", text="Hold This Pose")
    draw_section(layout, f"{name}_start", "Start in an Articulation", axis, "start_position", "start_velocity")


def _draw_gains(layout: Any, drive: Any) -> None:
    units = ACCELERATION_UNITS if drive.mode == "ACCELERATION" else None
    draw_settings(layout, drive, "mode", "stiffness", "damping", "max_force", units=units)


def _has_cone(joint: Any) -> bool:
    return joint.swing_shape == "CONE" and joint.angular_y.motion == joint.angular_z.motion == "LIMITED"


def _draw_d6(layout: Any, joint: Any) -> None:
    for name, title in AXIS_TITLES.items():
        header, body = layout.panel(f"physics_assets_{name}", default_closed=True)
        header.use_property_split = False
        header.label(text=title, icon="DRIVER" if getattr(joint, name).drive.enabled else "NONE")
        header.prop(getattr(joint, name), "motion", text="")
        if body:
            _draw_axis(split_layout(body), joint, name)
    if joint.angular_y.motion == joint.angular_z.motion == "LIMITED":
        draw_settings(layout, joint, "swing_shape")
    if body := switched_section(layout, "slerp", "Slerp Drive", joint.slerp):
        _draw_gains(body, joint.slerp)
        draw_text(body, "Replaces the three turning drives, and uses their targets", "INFO")
    draw_section(layout, "d6_distance", "Distance Limit", joint.distance, "maximum", *RESPONSE)


def _draw_spherical(layout: Any, joint: Any) -> None:
    draw_settings(layout, joint, "axis")
    draw_settings(layout, joint.cone, "angle0", "angle1")
    if joint.cone.use_angle0 != joint.cone.use_angle1:
        draw_text(layout, "The cone needs both angles", "ERROR")
    draw_section(layout, "cone_limit", "Limit Softness & Bounce", joint.cone, *RESPONSE)


def _draw_distance(layout: Any, joint: Any) -> None:
    draw_settings(layout, joint.distance, "minimum", "maximum")
    if body := switched_section(layout, "spring", "Spring", joint.distance, "spring"):
        draw_settings(body, joint.distance, "spring_stiffness", "spring_damping")
    draw_section(layout, "distance_limit", "Limit Softness", joint.distance, "stiffness", "damping")


def _draw_coupling(layout: Any, joint: Any) -> None:
    is_gear = joint.kind == "GEAR"
    layout.prop(joint, "coupled0", text="First Hinge" if is_gear else "Pinion Hinge")
    layout.prop(joint, "coupled1", text="Second Hinge" if is_gear else "Rack Slider")
    draw_settings(layout, joint, "gear_ratio" if is_gear else "rack_ratio")


DRAW_KIND = {
    "REVOLUTE": _draw_one_axis,
    "PRISMATIC": _draw_one_axis,
    "SPHERICAL": _draw_spherical,
    "D6": _draw_d6,
    "DISTANCE": _draw_distance,
    "GEAR": _draw_coupling,
    "RACK_AND_PINION": _draw_coupling,
}
CLASSES = (PHYSICS_ASSETS_PT_joint,)
