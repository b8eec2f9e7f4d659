"""Settings of a joint and an articulation. Limits and targets measure frame 1 against frame 0."""

import math
from dataclasses import dataclass

from .declaration import AXES, block, setting
from .units import Unit

JOINT_KINDS = {
    "FIXED": ("Fixed", "Welds the bodies together"),
    "REVOLUTE": ("Revolute", "A hinge: turns about one axis"),
    "PRISMATIC": ("Prismatic", "A slider: moves along one axis"),
    "SPHERICAL": ("Spherical", "A ball and socket, with an optional cone"),
    "D6": ("D6", "Each of six axes is locked, limited or free, and may be driven"),
    "DISTANCE": ("Distance", "A rope, rod or spring between two points"),
    "GEAR": ("Gear", "Couples two revolute joints"),
    "RACK_AND_PINION": ("Rack and Pinion", "Couples a revolute joint and a prismatic joint"),
}
MOTIONS = {
    "LOCKED": ("Locked", "No motion on this axis"),
    "LIMITED": ("Limited", "Motion between a lower and an upper limit"),
    "FREE": ("Free", "Any motion on this axis"),
}
DRIVE_MODES = {
    "FORCE": ("Force", "The gains give a force or torque"),
    "ACCELERATION": (
        "Acceleration",
        "The gains give an acceleration, whatever the mass: stiffness in 1/s², damping in 1/s",
    ),
}
SWING_SHAPES = {
    "PYRAMID": ("Pyramid", "The Y and Z rotations are limited separately"),
    "CONE": ("Cone", "The upper Y and Z limits are the half angles of one elliptical cone"),
}

LINEAR_AXES = ("linear_x", "linear_y", "linear_z")
ANGULAR_AXES = ("angular_x", "angular_y", "angular_z")
D6_AXES = LINEAR_AXES + ANGULAR_AXES

# The blocks of `JointSettings` that each kind of joint reads; it ignores the others.
BLOCKS_IN_USE = {
    "FIXED": (),
    "REVOLUTE": ("angular",),
    "PRISMATIC": ("linear",),
    "SPHERICAL": ("cone",),
    "D6": (*D6_AXES, "distance", "slerp"),
    "DISTANCE": ("distance",),
    "GEAR": (),
    "RACK_AND_PINION": (),
}

# What an axis and a ball's cone have alike, and only an articulation obeys.
AXIS_FRICTION = ("static_friction", "dynamic_friction", "viscous_friction", "max_velocity")
DRIVE_ENVELOPE = ("no_load_speed", "speed_drop", "effort_drop")
# The kinds of joint that can have a mimic or a share in a tendon.
COUPLED_KINDS = ("REVOLUTE", "PRISMATIC", "D6")


@dataclass(slots=True)
class Drive:
    """effort = stiffness (target - position) + damping (target velocity - velocity), capped by `max_force`."""

    enabled: bool = setting(False, "Drive", "Push toward a target with a spring and a damper")
    mode: str = setting("FORCE", "Mode", "What the gains give", choices=DRIVE_MODES)


@dataclass(slots=True)
class LinearDrive(Drive):
    stiffness: float = setting(
        0.0, "Stiffness", "Pull toward the target; zero makes a motor", Unit.STIFFNESS, minimum=0
    )
    damping: float = setting(0.0, "Damping", "Pull toward the target velocity", Unit.DAMPING, minimum=0)
    max_force: float = setting(
        math.inf, "Max Force", "The most that the drive can push", Unit.FORCE, minimum=0, when_on=100.0
    )
    target_position: float = setting(0.0, "Target", "Where the drive pulls to", Unit.LENGTH, animatable=True)
    target_velocity: float = setting(
        0.0, "Target Speed", "The speed that the drive aims for", Unit.VELOCITY, animatable=True
    )
    no_load_speed: float = setting(
        math.inf, "No-Load Speed", "An articulation's motor moves no faster", Unit.VELOCITY, minimum=0, when_on=1.0
    )
    speed_drop: float = setting(
        0.0, "Speed Drop", "How much of its no-load speed the motor loses with force", Unit.SPEED_PER_FORCE, minimum=0
    )
    effort_drop: float = setting(
        0.0, "Force Drop", "How much of its max force an articulation's motor loses with speed", Unit.DAMPING, minimum=0
    )


@dataclass(slots=True)
class RotationDrive(Drive):
    """The gains of a turning drive. On its own it is the slerp drive, whose targets are those of the three axes."""

    stiffness: float = setting(
        0.0, "Stiffness", "Pull toward the target; zero makes a motor", Unit.ANGULAR_STIFFNESS, minimum=0
    )
    damping: float = setting(0.0, "Damping", "Pull toward the target velocity", Unit.ANGULAR_DAMPING, minimum=0)
    max_force: float = setting(
        math.inf, "Max Torque", "The most that the drive can turn with", Unit.TORQUE, minimum=0, when_on=100.0
    )


@dataclass(slots=True)
class AngularDrive(RotationDrive):
    target_position: float = setting(0.0, "Target", "The angle that the drive pulls to", Unit.ANGLE, animatable=True)
    target_velocity: float = setting(
        0.0, "Target Speed", "The spin that the drive aims for", Unit.ANGULAR_VELOCITY, animatable=True
    )
    no_load_speed: float = setting(
        math.inf,
        "No-Load Speed",
        "An articulation's motor turns no faster",
        Unit.ANGULAR_VELOCITY,
        minimum=0,
        when_on=math.tau,
    )
    speed_drop: float = setting(
        0.0, "Speed Drop", "How much of its no-load speed the motor loses with torque", Unit.SPIN_PER_TORQUE, minimum=0
    )
    effort_drop: float = setting(
        0.0,
        "Torque Drop",
        "How much of its max torque an articulation's motor loses with speed",
        Unit.ANGULAR_DAMPING,
        minimum=0,
    )


@dataclass(slots=True)
class LinearLimit:
    """What happens at a limit on a length."""

    restitution: float = setting(
        0.0, "Restitution", "Share of the speed that bounces off; needs the scene's PGS solver", minimum=0, maximum=1
    )
    bounce_threshold: float = setting(0.0, "Bounce Above", "Slower impacts do not bounce", Unit.VELOCITY, minimum=0)
    stiffness: float = setting(0.0, "Stiffness", "Above zero, the limit is a spring", Unit.STIFFNESS, minimum=0)
    damping: float = setting(0.0, "Damping", "Damping beyond a soft limit", Unit.DAMPING, minimum=0)
    contact_distance: float = setting(
        0.0,
        "Contact Distance",
        "How near the limit PhysX 3 starts to solve it",
        Unit.LENGTH,
        minimum=0,
        simulated=False,
    )


@dataclass(slots=True)
class AngularLimit:
    """What happens at a limit on an angle."""

    restitution: float = setting(
        0.0, "Restitution", "Share of the spin that bounces off; needs the scene's PGS solver", minimum=0, maximum=1
    )
    bounce_threshold: float = setting(
        0.0, "Bounce Above", "Slower impacts do not bounce", Unit.ANGULAR_VELOCITY, minimum=0
    )
    stiffness: float = setting(0.0, "Stiffness", "Above zero, the limit is a spring", Unit.ANGULAR_STIFFNESS, minimum=0)
    damping: float = setting(0.0, "Damping", "Damping beyond a soft limit", Unit.ANGULAR_DAMPING, minimum=0)
    contact_distance: float = setting(
        0.0, "Contact Distance", "How near the limit PhysX 3 starts to solve it", Unit.ANGLE, minimum=0, simulated=False
    )


@dataclass(slots=True)
class LinearAxis(LinearLimit):
    motion: str = setting("FREE", "Motion", "How the joint may slide on this axis", choices=MOTIONS)
    lower: float = setting(-0.5, "Lower", "The least travel", Unit.LENGTH)
    upper: float = setting(0.5, "Upper", "The most travel", Unit.LENGTH)
    start_position: float | None = setting(
        None, "Start Position", "Where an articulation's joint starts", Unit.LENGTH, when_on=0.0
    )
    start_velocity: float = setting(0.0, "Start Speed", "How fast an articulation's joint starts", Unit.VELOCITY)
    drive: LinearDrive = block(LinearDrive)
    static_friction: float = setting(
        0.0,
        "Static Friction",
        "The force that starts an articulation's joint sliding; at least the dynamic friction",
        Unit.FORCE,
        minimum=0,
    )
    dynamic_friction: float = setting(
        0.0, "Dynamic Friction", "The force against an articulation's joint while it slides", Unit.FORCE, minimum=0
    )
    viscous_friction: float = setting(
        0.0,
        "Viscous Friction",
        "Friction that grows with the speed of an articulation's joint",
        Unit.DAMPING,
        minimum=0,
    )
    armature: float | None = setting(
        None,
        "Armature",
        "Mass added along this axis in an articulation; outranks the joint's",
        Unit.MASS,
        minimum=0,
        when_on=0.0,
    )
    max_velocity: float = setting(
        math.inf, "Top Speed", "An articulation's joint never slides faster", Unit.VELOCITY, minimum=0, when_on=1.0
    )


@dataclass(slots=True)
class AngularAxis(AngularLimit):
    motion: str = setting("FREE", "Motion", "How the joint may turn about this axis", choices=MOTIONS)
    lower: float = setting(-math.pi / 4, "Lower", "The least angle", Unit.ANGLE)
    upper: float = setting(math.pi / 4, "Upper", "The greatest angle", Unit.ANGLE)
    start_position: float | None = setting(
        None, "Start Angle", "Where an articulation's joint starts", Unit.ANGLE, when_on=0.0
    )
    start_velocity: float = setting(
        0.0, "Start Speed", "How fast an articulation's joint starts", Unit.ANGULAR_VELOCITY
    )
    drive: AngularDrive = block(AngularDrive)
    static_friction: float = setting(
        0.0,
        "Static Friction",
        "The torque that starts an articulation's joint turning; at least the dynamic friction",
        Unit.TORQUE,
        minimum=0,
    )
    dynamic_friction: float = setting(
        0.0, "Dynamic Friction", "The torque against an articulation's joint while it turns", Unit.TORQUE, minimum=0
    )
    viscous_friction: float = setting(
        0.0,
        "Viscous Friction",
        "Friction that grows with the speed of an articulation's joint",
        Unit.ANGULAR_DAMPING,
        minimum=0,
    )
    armature: float | None = setting(
        None,
        "Armature",
        "Rotor inertia added about this axis in an articulation; outranks the joint's",
        Unit.INERTIA,
        minimum=0,
        when_on=0.0,
    )
    max_velocity: float = setting(
        math.inf,
        "Top Speed",
        "An articulation's joint never turns faster",
        Unit.ANGULAR_VELOCITY,
        minimum=0,
        when_on=math.tau,
    )


@dataclass(slots=True)
class ConeLimit(AngularLimit):
    """A spherical joint's cone, which acts only when both angles are set."""

    angle0: float | None = setting(
        None,
        "First Angle",
        "Half angle of rotation about Y if the joint's axis is X, about Z if it is Y, and about X if it is Z",
        Unit.ANGLE,
        minimum=0,
        when_on=math.pi / 4,
    )
    angle1: float | None = setting(
        None,
        "Second Angle",
        "Half angle of rotation about the remaining axis",
        Unit.ANGLE,
        minimum=0,
        when_on=math.pi / 4,
    )

    static_friction: float = setting(
        0.0,
        "Static Friction",
        "The torque about each axis that starts an articulation's ball turning; at least the dynamic friction",
        Unit.TORQUE,
        minimum=0,
    )
    dynamic_friction: float = setting(
        0.0, "Dynamic Friction", "The torque about each axis against an articulation's ball", Unit.TORQUE, minimum=0
    )
    viscous_friction: float = setting(
        0.0,
        "Viscous Friction",
        "Friction that grows with the speed of an articulation's ball",
        Unit.ANGULAR_DAMPING,
        minimum=0,
    )
    max_velocity: float = setting(
        math.inf,
        "Top Speed",
        "An articulation's ball never turns faster about any axis",
        Unit.ANGULAR_VELOCITY,
        minimum=0,
        when_on=math.tau,
    )
    starts_at_zero: bool = setting(
        False, "Start at Zero", "An articulation's ball starts with its two frames aligned, however it is posed"
    )


@dataclass(slots=True)
class DistanceLimit(LinearLimit):
    """Bounds on the distance between the frames. A D6 joint has no minimum and no spring."""

    minimum: float | None = setting(
        None, "Min Distance", "The frames come no closer", Unit.LENGTH, minimum=0, when_on=0.0
    )
    maximum: float | None = setting(
        None, "Max Distance", "The frames go no farther apart", Unit.LENGTH, minimum=0, when_on=1.0
    )
    spring: bool = setting(False, "Spring", "Pull back with a spring beyond the bounds; replaces the limit's softness")
    spring_stiffness: float = setting(0.0, "Stiffness", "Stiffness of the spring", Unit.STIFFNESS, minimum=0)
    spring_damping: float = setting(0.0, "Damping", "Damping of the spring", Unit.DAMPING, minimum=0)


@dataclass(slots=True)
class Mimic:
    """position = ratio × the leader's position + offset, in radians and metres. `Joint.leader` is the leader."""

    enabled: bool = setting(False, "Mimic", "Follow another joint of the same articulation, and push back on it")
    axis: str = setting("X", "Axis", "The rotation of this D6 joint that follows", choices=AXES)
    leader_axis: str = setting(
        "X", "Leader Axis", "The rotation that is followed, if the leader is a D6 joint", choices=AXES
    )
    ratio: float = setting(1.0, "Ratio", "How far this joint moves for each radian or meter of the leader")
    angular_offset: float = setting(0.0, "Offset", "This joint's angle while the leader is at zero", Unit.ANGLE)
    linear_offset: float = setting(0.0, "Offset", "This slider's travel while the leader is at zero", Unit.LENGTH)
    natural_frequency: float = setting(
        0.0, "Frequency", "With a damping ratio, makes the coupling a spring; in radians a second", Unit.RATE, minimum=0
    )
    damping_ratio: float = setting(0.0, "Damping Ratio", "At 1 the spring settles without overshoot", minimum=0)
    older_schema: bool = setting(
        False,
        "Older Schema",
        "Export as PhysxMimicJointAPI, which older PhysX reads too, even where NewtonMimicAPI would do",
        simulated=False,
    )


@dataclass(slots=True)
class TendonSettings:
    """A joint's share in a fixed tendon, which runs from its root joint outward through the joints that name it.

    length = offset + Σ gearing × position, in radians and metres. The settings after `is_root` count on the root only.
    """

    name: str = setting("tendon", "Tendon", "Joints that give the same name share a tendon")
    axis: str = setting(
        "X", "Axis", "Of a D6 joint, over which today's PhysX runs no tendon", choices=AXES, simulated=False
    )
    gearing: float = setting(1.0, "Gearing", "Meters of tendon for each radian or meter of this joint")
    force_coefficient: float = setting(1.0, "Leverage", "Torque or force on this joint for each newton of tension")
    is_root: bool = setting(False, "Root", "The tendon starts here; this joint is the one nearest the base")
    active: bool = setting(True, "Active", "When off, the tendon pulls nothing")
    stiffness: float = setting(0.0, "Stiffness", "Pull toward the rest length", Unit.STIFFNESS, minimum=0)
    damping: float = setting(0.0, "Damping", "Resistance to a change of length", Unit.DAMPING, minimum=0)
    rest_length: float = setting(0.0, "Rest Length", "The length at which the tendon is slack", Unit.LENGTH)
    offset: float = setting(0.0, "Offset", "Added to the length, as a motor that winds the tendon would", Unit.LENGTH)
    limit_stiffness: float = setting(
        0.0, "Limit Stiffness", "Pull back from beyond the limits", Unit.STIFFNESS, minimum=0
    )
    lower: float | None = setting(None, "Lower", "The least length", Unit.LENGTH, when_on=0.0)
    upper: float | None = setting(None, "Upper", "The greatest length", Unit.LENGTH, when_on=0.0)


@dataclass(slots=True)
class JointSettings:
    kind: str = setting("D6", "Type", "How the bodies may move against each other", choices=JOINT_KINDS)
    active: bool = setting(True, "Active", "When off, the joint holds nothing")
    collide: bool = setting(False, "Bodies Collide", "Let the two jointed bodies touch each other")
    axis: str = setting("X", "Axis", "The axis of a hinge, a slider or a cone", choices=AXES)

    angular: AngularAxis = block(AngularAxis)
    linear: LinearAxis = block(LinearAxis)
    cone: ConeLimit = block(ConeLimit)
    distance: DistanceLimit = block(DistanceLimit)

    linear_x: LinearAxis = block(LinearAxis)
    linear_y: LinearAxis = block(LinearAxis)
    linear_z: LinearAxis = block(LinearAxis)
    angular_x: AngularAxis = block(AngularAxis)
    angular_y: AngularAxis = block(AngularAxis)
    angular_z: AngularAxis = block(AngularAxis)
    swing_shape: str = setting(
        "PYRAMID", "Swing Shape", "How the Y and Z rotation limits combine", choices=SWING_SHAPES
    )
    slerp: RotationDrive = block(RotationDrive)

    gear_ratio: float = setting(1.0, "Ratio", "The second hinge turns this many times as fast, the other way")
    rack_ratio: float = setting(
        1.0, "Ratio", "Turn of the pinion for each meter that the rack travels", Unit.ANGLE_PER_LENGTH
    )

    break_force: float = setting(
        math.inf, "Break Force", "A greater force breaks the joint for good", Unit.FORCE, minimum=0, when_on=1000.0
    )
    break_torque: float = setting(
        math.inf, "Break Torque", "A greater torque breaks the joint for good", Unit.TORQUE, minimum=0, when_on=1000.0
    )
    broken: bool = setting(False, "Already Broken", "The joint starts broken")

    exclude_from_articulation: bool = setting(
        False, "Outside Articulation", "Solve as an ordinary joint, as one that closes a loop must be"
    )
    armature: float = setting(
        0.0, "Armature", "Rotor inertia added to an articulation's joint (a mass, on a slider)", Unit.INERTIA, minimum=0
    )

    inverse_mass_scale0: float = setting(
        1.0, "First Mass", "This joint sees the first body's inverse mass times this", minimum=0
    )
    inverse_inertia_scale0: float = setting(
        1.0, "First Inertia", "This joint sees the first body's inverse inertia times this", minimum=0
    )
    inverse_mass_scale1: float = setting(
        1.0, "Second Mass", "This joint sees the second body's inverse mass times this", minimum=0
    )
    inverse_inertia_scale1: float = setting(
        1.0, "Second Inertia", "This joint sees the second body's inverse inertia times this", minimum=0
    )

    project_to_body0: bool = setting(
        False, "To First Body", "Snap the second body back when the joint opens past a tolerance"
    )
    project_to_body1: bool = setting(
        False, "To Second Body", "Snap the first body back when the joint opens past a tolerance"
    )
    projection_distance: float = setting(
        math.inf, "Distance", "Gap on the locked axes that projection allows", Unit.LENGTH, minimum=0, when_on=0.01
    )
    projection_angle: float = setting(
        math.pi, "Angle", "Turn on the locked axes that projection allows", Unit.ANGLE, minimum=0
    )

    drive_limits_are_forces: bool = setting(
        True,
        "Limits as Forces",
        "COLLADA stores the drives' force limits as forces; when off, as impulses per step. The motion is the same",
        simulated=False,
    )
    improved_slerp: bool = setting(False, "Improved Slerp", "PhysX 3's better conditioned slerp drive", simulated=False)
    reporting: bool = setting(False, "Report Force", "Tell the application the joint's force", simulated=False)
    visualization: bool = setting(False, "Debug Drawing", "Show the joint in PhysX's debug view", simulated=False)

    mimic: Mimic = block(Mimic)
    older_armature: bool = setting(
        False,
        "Older PhysX Only",
        "Keep the joint's armature under its old USD name alone, which today's PhysX and the preview ignore",
    )
    older_friction: float = setting(
        0.0,
        "Older Friction",
        "Friction as a share of the load on the joint, which only older PhysX obeys",
        minimum=0,
        simulated=False,
    )
    older_max_angular_velocity: float = setting(
        math.inf,
        "Older Top Speed",
        "A top speed of turning that only older PhysX obeys",
        Unit.ANGULAR_VELOCITY,
        minimum=0,
        when_on=math.tau,
        simulated=False,
    )
    older_max_linear_velocity: float = setting(
        math.inf,
        "Older Top Speed",
        "A slider's top speed that only older PhysX obeys",
        Unit.VELOCITY,
        minimum=0,
        when_on=1.0,
        simulated=False,
    )


@dataclass(slots=True)
class ArticulationSettings:
    active: bool = setting(True, "Active", "When off, the joints are solved as ordinary joints")
    self_collisions: bool = setting(True, "Self Collisions", "Let links that share no joint touch each other")
    position_iterations: int = setting(
        32, "Position Iterations", "PhysX solver passes over positions", minimum=1, maximum=255, simulated=False
    )
    velocity_iterations: int = setting(
        1, "Velocity Iterations", "PhysX solver passes over velocities", minimum=0, maximum=255, simulated=False
    )
