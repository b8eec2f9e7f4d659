"""Which element holds which setting. The reader, the writer, the report and the manual all follow these tables.

Rows are in the schemas' order. A default is what an absent element means, in the document's units.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

from ...model.settings.joint import ANGULAR_AXES, LINEAR_AXES

CORE_NAMESPACE = "http://www.collada.org/2005/11/COLLADASchema"
PX_NAMESPACE = "http://www.collada.org/2016/08/COLLADAPhysX3Schema"
PX_PROFILE = "PhysX_3.x"
# Our own notes, which other readers can do without: a name that is no XML name, and how the scene was arranged.
NOTES_PROFILE = "PhysicsAssets"


@dataclass(frozen=True, eq=False)
class Value:
    element: str
    setting: str
    default: Any
    degrees: bool = False
    infinite_from: float = math.inf


@dataclass(frozen=True, eq=False)
class Flags:
    element: str
    flags: dict[str, tuple[str, ...]]
    """The switches that each flag turns on."""
    default: tuple[str, ...] = ()


Table = tuple[Value | Flags, ...]

MATERIAL: Table = (
    Value("dynamic_friction", "dynamic_friction", 0.0),
    Value("restitution", "restitution", 0.0),
    Value("static_friction", "static_friction", 0.0),
)
PX_MATERIAL: Table = (
    Value("friction_combine_mode", "friction_combine", "AVERAGE"),
    Value("restitution_combine_mode", "restitution_combine", "AVERAGE"),
)

_BODY_FLAGS = Flags(
    "rigid_body_flags",
    {
        "KINEMATIC": (),  # Part of `kind`.
        "USE_KINEMATIC_TARGET_FOR_SCENE_QUERIES": ("query_kinematic_target",),
        "ENABLE_CCD": ("ccd",),
        "ENABLE_CCD_FRICTION": ("ccd_friction",),
    },
)
PX_BODY: Table = (
    Flags(
        "actor_flags",
        {
            "VISUALIZATION": ("visualization",),
            "DISABLE_GRAVITY": ("disable_gravity",),
            "SEND_SLEEP_NOTIFIES": ("send_sleep_notifies",),
            "DISABLE_SIMULATION": ("disable_simulation",),
        },
        ("VISUALIZATION",),
    ),
    Value("dominance_group", "dominance_group", 0),
    Value("owner_client", "owner_client", 0),
    _BODY_FLAGS,
    Value("min_ccd_advance_coefficient", "min_ccd_advance", 0.15),
    Value("max_depenetration_velocity", "max_depenetration_velocity", math.inf),
    Value("linear_damping", "linear_damping", 0.0),
    Value("angular_damping", "angular_damping", 0.0),
    Value("max_angular_velocity", "max_angular_velocity", 7.0),
    Value("sleep_threshold", "sleep_threshold", 5e-5),
    Value("stabilization_threshold", "stabilization_threshold", 1e-5),
    Value("wake_counter", "wake_counter", 0.4),
    Value("min_position_iters", "position_iterations", 4),
    Value("min_velocity_iters", "velocity_iterations", 1),
    Value("contact_report_threshold", "contact_report_threshold", math.inf),
)

PX_SHAPE: Table = (
    Value("simulation_filter_data", "simulation_filter", (0, 0, 0, 0)),
    Value("query_filter_data", "query_filter", (0, 0, 0, 0)),
    Value("contact_offset", "contact_offset", 0.02),
    Value("rest_offset", "rest_offset", 0.0),
    Flags(
        "shape_flags",
        {
            "SIMULATION_SHAPE": ("collides",),
            "SCENE_QUERY_SHAPE": ("scene_query",),
            "TRIGGER_SHAPE": ("trigger",),
            "VISUALIZATION": ("visualization",),
            "PARTICLE_DRAIN": ("particle_drain",),
        },
        ("SIMULATION_SHAPE", "SCENE_QUERY_SHAPE", "VISUALIZATION"),
    ),
    Value("name", "shape_name", ""),
)

PX_JOINT: Table = (
    Value("break_force", "break_force", math.inf),
    Value("break_torque", "break_torque", math.inf),
    Flags(
        "constraint_flags",
        {
            "BROKEN": ("broken",),
            "PROJECT_TO_ACTOR0": ("project_to_body0",),
            "PROJECT_TO_ACTOR1": ("project_to_body1",),
            "PROJECTION": ("project_to_body0", "project_to_body1"),
            "COLLISION_ENABLED": ("collide",),
            "REPORTING": ("reporting",),
            "VISUALIZATION": ("visualization",),
            "DRIVE_LIMITS_ARE_FORCES": ("drive_limits_are_forces",),
            "IMPROVED_SLERP": ("improved_slerp",),
        },
    ),
    Value("inv_mass_scale0", "inverse_mass_scale0", 1.0),
    Value("inv_inertia_scale0", "inverse_inertia_scale0", 1.0),
    Value("inv_mass_scale1", "inverse_mass_scale1", 1.0),
    Value("inv_inertia_scale1", "inverse_inertia_scale1", 1.0),
    Value("projection_linear_tolerance", "projection_distance", 1e10, infinite_from=1e10),
    Value("projection_angular_tolerance", "projection_angle", 180.0, degrees=True),
)

# The model's axes in the order of a constraint's two triples, by `Habits.angle_slots`.
# The model twists about X, so a twist about Z has its frames turned by a third about (1, 1, 1).
_TWIST_LAST = ("angular_y", "angular_z", "angular_x")
TRIPLES = {
    "XYZ, twist Z": {"swing_cone_and_twist": _TWIST_LAST, "linear": ("linear_y", "linear_z", "linear_x")},
    "YZX, twist X": {"swing_cone_and_twist": _TWIST_LAST, "linear": LINEAR_AXES},
    "XYZ, twist X": {"swing_cone_and_twist": ANGULAR_AXES, "linear": LINEAR_AXES},
}

# PhysX 3 has three limits, each shared by these axes of a D6 joint.
LIMIT_AXES = {
    "linear": LINEAR_AXES,
    "swing": ("angular_y", "angular_z"),
    "twist": ("angular_x",),
}
# In `limits_extra/linear_extra`, and as (swing, twist) pairs in `limits_extra/swing_cone_and_twist_extra`.
PX_LIMIT = (
    Value("restitution", "restitution", 0.0),
    Value("bounce_threshold", "bounce_threshold", 0.0),
    Value("contact_distance", "contact_distance", 0.0),
)
# A limit's softness: in the core's `spring/linear` and `spring/angular` (swing), and `spring_extra` (twist).
SPRING = (Value("stiffness", "stiffness", 1.0), Value("damping", "damping", 0.0))

# The blocks of `px_d6joint/drive`, and the drives of a D6 joint that each stands for.
DRIVE_BLOCKS = {
    "linear_x": ("linear_x.drive",),
    "linear_y": ("linear_y.drive",),
    "linear_z": ("linear_z.drive",),
    "swing": ("angular_y.drive", "angular_z.drive"),
    "twist": ("angular_x.drive",),
    "slerp": ("slerp",),
}
_DRIVE_FLAGS = Flags("drive_flags", {"ACCELERATION": ()})  # Part of `mode`.
PX_DRIVE: Table = (*SPRING, Value("force_limit", "max_force", math.inf), _DRIVE_FLAGS)

# Settings of the core schema that take more than a row to convert, with where they go.
SCENE_CORE = {"steps_per_second": "physics_scene: time_step"}
SCENE_EXTRAS = {"ccd": "on if any body has the flag ENABLE_CCD", "solver": "physics_scene: a note"}
MATERIAL_CORE = {"density": "shape: density"}
BODY_CORE = {
    "kind": "rigid_body: dynamic, with the flag KINEMATIC",
    "mass": "rigid_body: mass",
    "density": "shape: density",
    "mass_distribution": "shape: density",
    "center_of_mass": "rigid_body: mass_frame/translate",
    "inertia": "rigid_body: inertia",
    "principal_axes": "rigid_body: mass_frame/rotate",
    "linear_velocity": "instance_rigid_body: velocity",
    "angular_velocity": "instance_rigid_body: angular_velocity",
    "local_velocity": "instance_rigid_body: the velocities, in world space",
}
COLLIDER_CORE = {
    "shape": "shape: box, sphere, capsule, cylinder, tapered_cylinder, plane or instance_geometry",
    "size": "shape: half_extents",
    "radius": "shape: radius",
    "height": "shape: height",
    "axis": "shape: rotate",
    "offset": "shape: translate",
    "rotation": "shape: rotate",
    "mass": "shape: mass",
    "density": "shape: density",
    "hollow": "shape: hollow",
    "center_of_mass": "rigid_body: mass_frame/translate",
    "inertia": "rigid_body: inertia",
    "principal_axes": "rigid_body: mass_frame/rotate",
}
JOINT_CORE = {
    "kind": "rigid_constraint: limits",
    "active": "rigid_constraint: enabled",
    "collide": "rigid_constraint: interpenetrate",
    "axis": "rigid_constraint: rotate, in both attachments",
}
JOINT_EXTRAS = {"swing_shape": "rigid_constraint: limits"}


@functools.cache
def settings_in(table: Table) -> set[str]:
    values = {row.setting for row in table if isinstance(row, Value)}
    return values | {name for row in table if isinstance(row, Flags) for names in row.flags.values() for name in names}
