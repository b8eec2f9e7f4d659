"""The simulated state of a body or a joint, while the preview runs."""

import math
from collections.abc import Iterable

from bpy.types import Object, Scene, UILayout

from ..addon import preview
from ..addon.properties.access import has_part, physics_of
from ..addon.properties.stored import ObjectPhysics
from ..addon.scene.placement import unit_scale
from .sections import draw_readings, section
from .text import draw_hint, fixed

DEGREES = math.degrees(1)


def draw_live_state(layout: UILayout, scene: Scene, obj: Object, part: str, title: str = "Live State") -> None:
    """A sub-panel for the object's "body" or "joint", if it has one that can move."""
    physics = physics_of(obj)
    if not has_part(obj, part) or (part == "body" and physics.body.kind == "STATIC"):
        return
    if not (body := section(layout, f"live_{part}", title)):
        return
    if preview.is_running(scene):
        read = _body_readings if part == "body" else _joint_readings
        draw_readings(body, read(physics, unit_scale(scene)))
    else:
        draw_hint(body, "Shown while the preview runs")


def _scaled(values: Iterable[float], factor: float) -> list[str]:
    return fixed(each * factor for each in values)


def _body_readings(physics: ObjectPhysics, metres: float) -> dict[str, str | list[str]]:
    state = physics.state
    readings: dict[str, str | list[str]] = {
        "Position (m)": _scaled(state.position, metres),
        "Rotation (°)": _scaled(state.rotation, DEGREES),
        "Velocity (m/s)": _scaled(state.linear_velocity, metres),
        "Spin (°/s)": _scaled(state.angular_velocity, DEGREES),
    }
    if physics.body.kind != "DYNAMIC":
        return readings
    return readings | {"Drag (m)": _scaled(state.drag_offset, metres), "Status": "Asleep" if state.asleep else "Awake"}


def _joint_readings(physics: ObjectPhysics, metres: float) -> dict[str, str | list[str]]:
    state, kind = physics.state, physics.joint.kind
    is_broken = state.joint_broken or physics.joint.broken
    readings: dict[str, str | list[str]] = {
        "Status": "Broken" if is_broken else "Holding" if physics.joint.active else "Inactive"
    }
    if kind in ("REVOLUTE", "PRISMATIC", "DISTANCE"):
        label, factor, unit = ("Angle", DEGREES, "°") if kind == "REVOLUTE" else ("Position", metres, " m")
        readings[label] = _scaled([state.joint_position], factor)[0] + unit
        readings["Speed"] = f"{_scaled([state.joint_velocity], factor)[0]}{unit}/s"
    if kind == "D6":
        readings["Offset (m)"] = _scaled(state.joint_offset, metres)
    if kind in ("D6", "SPHERICAL"):
        readings["Angles (°)"] = _scaled(state.joint_angles, DEGREES)
    return readings | {"Force (N)": fixed(state.joint_force), "Torque (N·m)": fixed(state.joint_torque)}
