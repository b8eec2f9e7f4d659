"""The Rigid Body panel."""

from bpy.types import UILayout

from ..addon.blender_types import ObjectContext, Panel
from ..addon.checking.inspection import computed
from ..addon.properties.access import physics_of
from ..addon.properties.stored import StoredBody
from .fields import draw_section, draw_settings, draw_with_unit
from .live_state import draw_live_state
from .sections import PhysicsTabPanel, draw_readings, draw_switch, labelled_row, section, split_layout, switched_section
from .text import draw_hint, draw_text, fixed, significant


class PHYSICS_ASSETS_PT_body(PhysicsTabPanel, Panel):
    bl_label = "Physics Body"
    bl_order = 2
    part = "body"

    def draw(self, context: ObjectContext) -> None:
        layout, obj = split_layout(self.layout), context.object
        body = physics_of(obj).body
        draw_settings(layout, body, "kind")
        if body.kind == "DYNAMIC":
            draw_switch(layout, obj)
            _draw_mass(layout, context, body)
        draw_live_state(layout, context.scene, obj, "body")
        if body.kind != "STATIC":
            _draw_velocity(layout, body)
        _draw_constant_force(layout, body)
        _draw_surface_velocity(layout, body)
        if body.kind == "DYNAMIC":
            draw_section(
                layout, "inertia", "Center of Mass & Inertia", body, "center_of_mass", "inertia", "principal_axes"
            )
            draw_section(layout, "damping", "Damping", body, "linear_damping", "angular_damping")
            draw_section(
                layout,
                "body_limits",
                "Limits & Locks",
                body,
                "max_linear_velocity",
                "max_angular_velocity",
                "max_depenetration_velocity",
                "lock_position",
                "lock_rotation",
                "disable_gravity",
                "gyroscopic",
            )
            draw_section(
                layout,
                "sleep",
                "Sleep",
                body,
                "starts_asleep",
                "sleep_threshold",
                "wake_counter",
                "stabilization_threshold",
            )
        if body.kind != "STATIC":
            draw_section(
                layout, "ccd", "Continuous Collision", body, "ccd", "speculative_ccd", "ccd_friction", "min_ccd_advance"
            )
            draw_section(
                layout, "body_solver", "Solver", body, "solve_contacts", "position_iterations", "velocity_iterations"
            )
        draw_section(
            layout,
            "body_flags",
            "PhysX 3 Flags (COLLADA)",
            body,
            "disable_simulation",
            "dominance_group",
            "owner_client",
            "contact_report_threshold",
            "send_sleep_notifies",
            "query_kinematic_target",
            "visualization",
        )


def _draw_mass(layout: UILayout, context: ObjectContext, body: StoredBody) -> None:
    draw_settings(layout, body, "mass", "density", *["mass_distribution"] * body.use_mass)
    if (result := computed(context, context.object)) is None:
        return
    readings = {
        "Total Mass": f"{significant(result.mass, 4)} kg",
        "Colliders": str(result.collider_count),
        "Center (m)": fixed(result.center),
        "Inertia (kg·m²)": [significant(each) for each in result.inertia],
    }
    draw_readings(layout, readings)
    if not result.collider_count:
        draw_text(layout, "With no collider, it touches nothing", "INFO")


def _draw_velocity(layout: UILayout, body: StoredBody) -> None:
    title = "Initial Velocity" if body.kind == "DYNAMIC" else "Velocity"
    if not (inside := section(layout, "velocity", title)):
        return
    if body.kind == "KINEMATIC":
        draw_hint(inside, "The body stays put, and carries what touches it")
    draw_settings(inside, body, "local_velocity", "linear_velocity")
    labelled_row(inside).prop(body, "use_spin_axis")
    if body.use_spin_axis:
        inside.prop(body, "spin_axis")
        draw_with_unit(inside, body, "spin_speed", "/s")
    else:
        draw_settings(inside, body, "angular_velocity")


def _draw_constant_force(layout: UILayout, body: StoredBody) -> None:
    push = body.constant_force
    # One that is on would be exported, so it stays within reach.
    if body.kind != "DYNAMIC" and not push.enabled:
        return
    if inside := switched_section(layout, "constant_force", "Constant Force", push):
        if body.kind != "DYNAMIC":
            draw_text(inside, "It moves only a dynamic body", "ERROR")
        is_acceleration = push.mode == "ACCELERATION"
        units = {"force": "m/s²", "torque": "rad/s²"} if is_acceleration else {}
        labels = {"force": "Linear", "torque": "Angular"} if is_acceleration else {}
        draw_settings(inside, push, "mode", "local", "force", "torque", units=units, labels=labels)


def _draw_surface_velocity(layout: UILayout, body: StoredBody) -> None:
    surface = body.surface_velocity
    if inside := switched_section(layout, "surface_velocity", "Surface Velocity", surface):
        if body.kind == "STATIC":
            draw_text(
                inside, "A static body carries nothing: make it kinematic", "ERROR" if surface.enabled else "INFO"
            )
        draw_settings(inside, surface, "local", "linear", "angular")


CLASSES = (PHYSICS_ASSETS_PT_body,)
