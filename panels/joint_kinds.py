"""The part of the Joint panel that depends on the kind of joint: motions, limits and drives."""

from bpy.types import UILayout

from ..addon.properties.stored import SettingsGroup, StoredJoint
from ..model.settings.joint import ANGULAR_AXES, D6_AXES
from .fields import draw_section, draw_settings
from .sections import section, split_layout, switched_section
from .text import ARTICULATION_ONLY, draw_hint, draw_text

RESPONSE = ("stiffness", "damping", "restitution", "bounce_threshold", "contact_distance")
RESPONSE_TITLE = "Soft Limit & Bounce"
ACCELERATION_UNITS = {"stiffness": "1/s²", "damping": "1/s"}
TARGETS = ("target_position", "target_velocity")
FRICTION = {"static_friction": "Static", "dynamic_friction": "Dynamic", "viscous_friction": "Viscous"}
SWINGS = ANGULAR_AXES[1:]
AXIS_TITLES = {name: f"{'Turn' if name in ANGULAR_AXES else 'Slide'} {name[-1].upper()}" for name in D6_AXES}


def _draw_one_axis(layout: UILayout, joint: StoredJoint) -> None:
    draw_settings(layout, joint, "axis")
    name = "angular" if joint.kind == "REVOLUTE" else "linear"
    draw_settings(layout, getattr(joint, name), "motion")
    _draw_axis(layout, joint, name)


def _draw_axis(layout: UILayout, joint: StoredJoint, name: str) -> None:
    axis = getattr(joint, name)
    if axis.motion == "LOCKED":
        draw_hint(layout, "Locked: it has no limits, and cannot be driven")
        # A drive that is on would be exported, so it stays within reach.
        if axis.drive.enabled:
            _draw_drive(layout, axis.drive, name)
        return
    if axis.motion == "LIMITED":
        _draw_limits(layout, joint, name)
    if name in ANGULAR_AXES and joint.slerp.enabled and _turns_every_way(joint):
        if body := section(layout, f"{name}_targets", _title("Slerp Targets", name), closed=False):
            draw_settings(body, axis.drive, *TARGETS)
    else:
        _draw_drive(layout, axis.drive, name)
    _draw_friction(layout, axis, name, "armature")
    draw_section(
        layout, f"{name}_start", _title("Start in Articulation", name), axis, "start_position", "start_velocity"
    )


def _draw_friction(layout: UILayout, block: SettingsGroup, name: str, *others: str) -> None:
    if body := section(layout, f"{name}_friction", _title("Friction & Speed", name)):
        draw_hint(body, ARTICULATION_ONLY)
        draw_settings(body, block, *FRICTION, *others, "max_velocity", labels=FRICTION)


def _draw_limits(layout: UILayout, joint: StoredJoint, name: str) -> None:
    axis = getattr(joint, name)
    is_swing = name in SWINGS and all(getattr(joint, each).motion == "LIMITED" for each in SWINGS)
    is_cone = is_swing and joint.swing_shape == "CONE"
    if is_swing:
        draw_settings(layout, joint, "swing_shape")
    if is_cone:
        draw_settings(layout, axis, "upper", labels={"upper": "Half Angle"})
    else:
        draw_settings(layout, axis, "lower", "upper")
    if body := section(layout, f"{name}_limit", _title(RESPONSE_TITLE, name)):
        if is_cone and name == "angular_y":
            draw_hint(body, "A cone is one limit, and uses the values of Turn Z")
            body.active = False
        draw_settings(body, axis, *RESPONSE)


def _title(text: str, name: str) -> str:
    """Blender does not indent nested sub-panels, so those of a D6 joint name their axis."""
    return f"{AXIS_TITLES[name]}: {text}" if name in AXIS_TITLES else text


def _draw_drive(layout: UILayout, drive: SettingsGroup, name: str) -> None:
    if body := switched_section(layout, f"{name}_drive", _title("Drive", name), drive):
        _draw_gains(body, drive)
        draw_settings(body, drive, *TARGETS)
        row = body.row(align=True)
        _draw_tuning(row, name)
        row.operator("physics_assets.hold_pose")
    has_envelope = drive.use_no_load_speed or drive.speed_drop or drive.effort_drop
    if (drive.enabled or has_envelope) and (
        body := section(layout, f"{name}_envelope", _title("Motor Envelope", name))
    ):
        body.active = drive.enabled
        draw_hint(body, ARTICULATION_ONLY)
        draw_settings(body, drive, "no_load_speed")
        draw_settings(body, drive, "speed_drop", "effort_drop")


def _draw_gains(layout: UILayout, drive: SettingsGroup) -> None:
    units = ACCELERATION_UNITS if drive.mode == "ACCELERATION" else {}
    draw_settings(layout, drive, "mode", "stiffness", "damping", units=units)
    draw_settings(layout, drive, "max_force")


def _draw_tuning(layout: UILayout, block: str) -> None:
    layout.operator("physics_assets.tune_spring", text="From Frequency...").block = block


def _turns_every_way(joint: StoredJoint) -> bool:
    return all(getattr(joint, name).motion != "LOCKED" for name in ANGULAR_AXES)


def _draw_d6(layout: UILayout, joint: StoredJoint) -> None:
    for name, title in AXIS_TITLES.items():
        axis = getattr(joint, name)
        header, body = layout.panel(f"physics_assets_{name}", default_closed=True)
        header.use_property_split = False
        split = header.split(factor=0.4)
        split.label(text=title)
        row = split.row()
        row.prop(axis, "motion", text="")
        row.label(icon="DRIVER" if axis.drive.enabled and axis.motion != "LOCKED" else "BLANK1")
        if body:
            _draw_axis(split_layout(body), joint, name)
    if body := switched_section(layout, "slerp", "Slerp Drive", joint.slerp):
        draw_hint(body, "Replaces the three turning drives, and uses their targets")
        if joint.slerp.enabled and not _turns_every_way(joint):
            draw_text(body, "It does nothing while a turning axis is locked", "ERROR")
        _draw_gains(body, joint.slerp)
        _draw_tuning(body, "slerp")
    if body := section(layout, "d6_distance", "Distance Limit"):
        draw_settings(body, joint.distance, "maximum")
        column = body.column()
        column.active = joint.distance.use_maximum
        draw_settings(column, joint.distance, *RESPONSE)


def _draw_spherical(layout: UILayout, joint: StoredJoint) -> None:
    draw_settings(layout, joint, "axis")
    first, second = ("XYZ"[("XYZ".index(joint.axis) + step) % 3] for step in (1, 2))
    labels = {"angle0": f"Cone About {first}", "angle1": f"About {second}"}
    draw_settings(layout, joint.cone, "angle0", "angle1", labels=labels)
    if joint.cone.use_angle0 != joint.cone.use_angle1:
        draw_text(layout, "The cone needs both angles", "ERROR")
    draw_section(layout, "cone_limit", RESPONSE_TITLE, joint.cone, *RESPONSE)
    _draw_friction(layout, joint.cone, "cone")
    draw_section(layout, "cone_start", "Start in Articulation", joint.cone, "starts_at_zero")


def _draw_distance(layout: UILayout, joint: StoredJoint) -> None:
    draw_settings(layout, joint.distance, "minimum", "maximum")
    if body := switched_section(layout, "spring", "Spring", joint.distance, "spring"):
        draw_settings(body, joint.distance, "spring_stiffness", "spring_damping")
        _draw_tuning(body, "distance")
    if body := section(layout, "distance_limit", "Soft Limit"):
        body.active = not joint.distance.spring
        draw_settings(body, joint.distance, "stiffness", "damping")


def _draw_coupling(layout: UILayout, joint: StoredJoint) -> None:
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
