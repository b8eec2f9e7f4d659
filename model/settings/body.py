"""Settings of a rigid body."""

import math
from dataclasses import dataclass

from .declaration import ZERO, Vector, block, setting
from .units import Unit

BODY_KINDS = {
    "DYNAMIC": ("Dynamic", "Moved by gravity, contacts and joints"),
    "KINEMATIC": ("Kinematic", "Follows its animation, and pushes and carries other bodies"),
    "STATIC": ("Static", "Stays where it is put, and passes on no velocity"),
}
MASS_DISTRIBUTIONS = {
    "EVEN": ("Evenly", "Spread the body's mass evenly over the volume of its colliders"),
    "BY_DENSITY": ("By Density", "Keep the proportions that the colliders' masses and densities give"),
}
FORCE_MODES = {
    "FORCE": ("Force", "A force and a torque, which move a heavier body less"),
    "ACCELERATION": ("Acceleration", "Accelerations in m/s² and rad/s², whatever the mass"),
}
UNLOCKED = (False, False, False)


@dataclass(slots=True)
class ConstantForce:
    enabled: bool = setting(False, "Constant Force", "Push the body all the time, as a thruster does")
    mode: str = setting("FORCE", "Mode", "What the force and the torque give", choices=FORCE_MODES)
    force: Vector = setting(ZERO, "Force", "Pushes at the center of mass", Unit.FORCE)
    torque: Vector = setting(ZERO, "Torque", "Turns the body", Unit.TORQUE)
    local: bool = setting(True, "Local Space", "The force and the torque turn with the body")


@dataclass(slots=True)
class SurfaceVelocity:
    enabled: bool = setting(False, "Surface Velocity", "Carry what touches the body along, as a conveyor belt does")
    linear: Vector = setting(ZERO, "Linear", "Velocity of the surface", Unit.VELOCITY)
    angular: Vector = setting(ZERO, "Angular", "Spin of the surface, for a curve or a turntable", Unit.ANGULAR_VELOCITY)
    local: bool = setting(True, "Local Space", "Give the velocities along the body's own axes")


@dataclass(slots=True)
class BodySettings:
    kind: str = setting("DYNAMIC", "Type", "What moves the body", choices=BODY_KINDS)

    mass: float | None = setting(None, "Mass", "Total mass; outranks every density", Unit.MASS, minimum=0, when_on=1.0)
    density: float | None = setting(
        None, "Density", "For colliders with no mass or density of their own", Unit.DENSITY, minimum=0, when_on=1000.0
    )
    mass_distribution: str = setting(
        "EVEN", "Spread", "How a given mass is shared among the colliders", choices=MASS_DISTRIBUTIONS
    )
    center_of_mass: Vector | None = setting(
        None, "Center of Mass", "In the object's own space; scales with it", Unit.LENGTH, when_on=ZERO
    )
    inertia: Vector | None = setting(
        None, "Inertia", "Moments of inertia about the principal axes", Unit.INERTIA, minimum=0, when_on=(1.0, 1.0, 1.0)
    )
    principal_axes: Vector | None = setting(
        None, "Principal Axes", "Rotation of the axes of inertia (XYZ Euler)", Unit.ANGLE, when_on=ZERO
    )

    linear_velocity: Vector = setting(ZERO, "Linear", "Velocity of the center of mass at the start", Unit.VELOCITY)
    angular_velocity: Vector = setting(ZERO, "Angular", "Spin at the start", Unit.ANGULAR_VELOCITY)
    local_velocity: bool = setting(False, "Local Space", "Give the initial velocities along the body's own axes")

    linear_damping: float = setting(0.0, "Linear", "Rate at which the body loses speed", Unit.RATE, minimum=0)
    angular_damping: float = setting(0.05, "Angular", "Rate at which the body loses spin", Unit.RATE, minimum=0)
    max_linear_velocity: float = setting(
        math.inf, "Max Speed", "The body never moves faster", Unit.VELOCITY, minimum=0, when_on=100.0
    )
    max_angular_velocity: float = setting(
        100.0, "Max Spin", "The body never spins faster", Unit.ANGULAR_VELOCITY, minimum=0, when_on=100.0
    )
    max_depenetration_velocity: float = setting(
        3.0, "Max Push-Out", "Top speed at which an overlap is pushed apart", Unit.VELOCITY, minimum=0, when_on=3.0
    )
    disable_gravity: bool = setting(False, "Ignore Gravity", "The scene's gravity does not pull this body")
    gyroscopic: bool = setting(True, "Gyroscopic Torque", "Let an uneven spinning body precess and tumble")
    lock_position: tuple[bool, bool, bool] = setting(UNLOCKED, "Lock Position", "No movement along these world axes")
    lock_rotation: tuple[bool, bool, bool] = setting(UNLOCKED, "Lock Rotation", "No rotation about these world axes")

    starts_asleep: bool = setting(False, "Start Asleep", "Stay still until something touches the body")
    # The USD schema says 5e-5, but PhysX takes a hundred times that where none is written.
    sleep_threshold: float = setting(
        5e-3, "Threshold", "Kinetic energy per mass below which the body may sleep", Unit.ENERGY_PER_MASS, minimum=0
    )
    wake_counter: float = setting(0.4, "Wake Time", "How long the body stays awake at the start", Unit.TIME, minimum=0)
    stabilization_threshold: float = setting(
        1e-5,
        "Stabilization",
        "Kinetic energy per mass below which PhysX may calm the body",
        Unit.ENERGY_PER_MASS,
        minimum=0,
        simulated=False,
    )

    ccd: bool = setting(
        False, "Swept CCD", "Sweep the body along its path so that it cannot tunnel; the scene must allow CCD too"
    )
    speculative_ccd: bool = setting(
        False, "Speculative CCD", "Look for contacts as far ahead as the body moves and turns in a step"
    )
    ccd_friction: bool = setting(False, "CCD Friction", "Apply friction in swept contacts", simulated=False)
    min_ccd_advance: float = setting(
        0.15,
        "Min CCD Advance",
        "Least share of a step that a swept body advances",
        minimum=0,
        maximum=1,
        simulated=False,
    )

    position_iterations: int = setting(
        16, "Position Iterations", "PhysX solver passes over positions", minimum=1, maximum=255, simulated=False
    )
    velocity_iterations: int = setting(
        1, "Velocity Iterations", "PhysX solver passes over velocities", minimum=0, maximum=255, simulated=False
    )

    disable_simulation: bool = setting(False, "Disable Simulation", "The body neither moves nor collides")
    dominance_group: int = setting(
        0,
        "Dominance Group",
        "Group in the application's table of who pushes whom",
        minimum=0,
        maximum=31,
        simulated=False,
    )
    owner_client: int = setting(
        0, "Owner Client", "The PhysX 3 client that owns the body", minimum=0, maximum=255, simulated=False
    )
    contact_report_threshold: float = setting(
        math.inf,
        "Report Above",
        "Contact force above which the application is told",
        Unit.FORCE,
        minimum=0,
        when_on=1.0,
        simulated=False,
    )
    send_sleep_notifies: bool = setting(
        False, "Report Sleep", "Tell the application when the body sleeps or wakes", simulated=False
    )
    query_kinematic_target: bool = setting(
        False, "Query Next Pose", "Scene queries see a kinematic body at its next pose", simulated=False
    )
    visualization: bool = setting(True, "Debug Drawing", "Show the body in PhysX's debug view", simulated=False)

    solve_contacts: bool = setting(True, "Solve Contacts", "When off, the body passes through all that it touches")
    constant_force: ConstantForce = block(ConstantForce)
    surface_velocity: SurfaceVelocity = block(SurfaceVelocity)
