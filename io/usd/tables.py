"""Each setting's USD attribute. The reader, the writer and the manual all follow these rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    setting: str
    attribute: str
    """`{}` stands for the instance name of a multiple-apply schema."""
    type: str = "float"
    """An Sdf type name, or `axes` (three bits in an int), `rotation` (a quatf that we hold as an Euler), `not` (a bool
    that says the opposite of the setting) or `first` (an array of floats, of which PhysX reads one)."""
    off: Any = None
    """The stored value that means None in the model."""
    fallback: Any = None
    """What an absent attribute means, in the model's units, where that is not the setting's default."""
    tokens: Mapping[str, str] | None = None
    uniform: bool = False
    in_radians: bool = False
    """PhysX reads this angle or angular gain per radian, whatever its documentation says."""
    always: bool = False
    """Written even at its default, because engines disagree on that."""


@dataclass(frozen=True)
class Schema:
    api: str
    """The applied schema without which the rows mean nothing; empty for a prim type's own attributes."""
    rows: tuple[Row, ...]
    needs_api: bool = True
    """False where PhysX obeys the attributes even if the schema is not applied."""

    def name(self, instance: str) -> str:
        return self.api.format(instance)


def schema(api: str, *rows: Row, needs_api: bool = True) -> Schema:
    return Schema(api, rows, needs_api)


def _same_tokens(*tokens: str) -> dict[str, str]:
    return {token.upper(): token for token in tokens}


NOWHERE = (-math.inf,) * 3
AXIS_TOKENS = _same_tokens("X", "Y", "Z")
ROTATION_TOKENS = {axis: f"rot{axis}" for axis in "XYZ"}
MODE_TOKENS = _same_tokens("force", "acceleration")
COMBINE_TOKENS = _same_tokens("average", "min", "multiply", "max")

SCENE = schema(
    "PhysxSceneAPI",
    Row("steps_per_second", "physxScene:timeStepsPerSecond", "uint"),
    Row("solver", "physxScene:solverType", "token", tokens=_same_tokens("TGS", "PGS"), uniform=True),
    Row("ccd", "physxScene:enableCCD", "bool"),
    Row("bounce_threshold", "physxScene:bounceThreshold"),
    Row("invert_group_filter", "physxScene:invertCollisionGroupFilter", "bool"),
    Row("gpu_dynamics", "physxScene:enableGPUDynamics", "bool"),
    Row("gpu_max_contacts", "physxScene:gpuMaxRigidContactCount", "uint"),
    Row("gpu_max_patches", "physxScene:gpuMaxRigidPatchCount", "uint"),
)

BODY = schema(
    "PhysicsRigidBodyAPI",
    Row("linear_velocity", "physics:velocity", "vector3f"),
    Row("angular_velocity", "physics:angularVelocity", "vector3f"),
    Row("starts_asleep", "physics:startsAsleep", "bool", uniform=True),
)
# A key of the prim's custom data, not an attribute.
LOCAL_VELOCITY_KEY = "physics:localSpaceVelocities"
PHYSX_BODY = schema(
    "PhysxRigidBodyAPI",
    Row("linear_damping", "physxRigidBody:linearDamping"),
    Row("angular_damping", "physxRigidBody:angularDamping"),
    Row("max_linear_velocity", "physxRigidBody:maxLinearVelocity"),
    Row("max_angular_velocity", "physxRigidBody:maxAngularVelocity"),
    Row("max_depenetration_velocity", "physxRigidBody:maxDepenetrationVelocity"),
    Row("sleep_threshold", "physxRigidBody:sleepThreshold"),
    Row("stabilization_threshold", "physxRigidBody:stabilizationThreshold"),
    Row("position_iterations", "physxRigidBody:solverPositionIterationCount", "int"),
    Row("velocity_iterations", "physxRigidBody:solverVelocityIterationCount", "int"),
    Row("disable_gravity", "physxRigidBody:disableGravity", "bool"),
    Row("gyroscopic", "physxRigidBody:enableGyroscopicForces", "bool"),
    Row("lock_position", "physxRigidBody:lockedPosAxis", "axes"),
    Row("lock_rotation", "physxRigidBody:lockedRotAxis", "axes"),
    Row("ccd", "physxRigidBody:enableCCD", "bool"),
    Row("speculative_ccd", "physxRigidBody:enableSpeculativeCCD", "bool"),
    Row("solve_contacts", "physxRigidBody:solveContact", "bool"),
)
# PhysX softens an articulation's constraints by this times a link's inverse mass, even those that turn. In a stage
# whose unit is shorter than a metre, that makes a hinge's top speed give way, unless the value is scaled with the unit.
CFM_SCALE, CFM_IN_METRES = "physxRigidBody:cfmScale", 0.025
CONSTANT_FORCE = schema(
    "PhysxForceAPI",
    Row("enabled", "physxForce:forceEnabled", "bool", fallback=True),
    # Before the force and the torque, whose units depend on it.
    Row(
        "mode",
        "physxForce:mode",
        "token",
        fallback="ACCELERATION",
        tokens=MODE_TOKENS,
        uniform=True,
        always=True,
    ),
    Row("force", "physxForce:force", "vector3f"),
    Row("torque", "physxForce:torque", "vector3f"),
    Row("local", "physxForce:worldFrameEnabled", "not"),
)
SURFACE_VELOCITY = schema(
    "PhysxSurfaceVelocityAPI",
    Row("enabled", "physxSurfaceVelocity:surfaceVelocityEnabled", "bool", fallback=True, always=True),
    Row("linear", "physxSurfaceVelocity:surfaceVelocity", "vector3f"),
    Row("angular", "physxSurfaceVelocity:surfaceAngularVelocity", "vector3f"),
    Row("local", "physxSurfaceVelocity:surfaceVelocityLocalSpace", "bool", always=True),
)
DENSITY = schema("PhysicsMassAPI", Row("density", "physics:density", off=0.0))
MASS = schema(
    DENSITY.api,
    Row("mass", "physics:mass", off=0.0),
    *DENSITY.rows,
    Row("center_of_mass", "physics:centerOfMass", "point3f", off=NOWHERE),
    Row("inertia", "physics:diagonalInertia", "float3", off=(0.0, 0.0, 0.0)),
    Row("principal_axes", "physics:principalAxes", "rotation"),
)

COLLISION = schema("PhysicsCollisionAPI", Row("collides", "physics:collisionEnabled", "bool"))
PHYSX_COLLISION = schema(
    "PhysxCollisionAPI",
    Row("contact_offset", "physxCollision:contactOffset", off=-math.inf),
    Row("rest_offset", "physxCollision:restOffset", off=-math.inf),
)
TRIGGER_API = "PhysxTriggerAPI"
MESH_COLLISION = schema(
    "PhysicsMeshCollisionAPI",
    Row(
        "shape",
        "physics:approximation",
        "token",
        fallback="TRIANGLE_MESH",
        uniform=True,
        always=True,
        tokens={
            "TRIANGLE_MESH": "none",
            "SIMPLIFIED_MESH": "meshSimplification",
            "CONVEX_HULL": "convexHull",
            "CONVEX_DECOMPOSITION": "convexDecomposition",
            "BOUNDING_SPHERE": "boundingSphere",
            "BOUNDING_CUBE": "boundingCube",
            "SPHERE_FILL": "sphereFill",
            "SDF": "sdf",
        },
    ),
)
MESH = schema("", Row("double_sided", "doubleSided", "bool", uniform=True))

GROUPING_TYPES = ("", "Scope", "Xform")
PRIMITIVE_TYPES = {
    "BOX": "Cube",
    "SPHERE": "Sphere",
    "CAPSULE": "Capsule",
    "CYLINDER": "Cylinder",
    "CONE": "Cone",
    "PLANE": "Plane",
}
SHAPE_OF_TYPE = {type_name: shape for shape, type_name in PRIMITIVE_TYPES.items()}
_AXIS = Row("axis", "axis", "token", tokens=AXIS_TOKENS, uniform=True, always=True)
_RADIUS = Row("radius", "radius", "double", always=True)
_HEIGHT = Row("height", "height", "double", always=True)
PRIMITIVE_SIZES = {
    "BOX": schema(""),
    "SPHERE": schema("", _RADIUS),
    "CAPSULE": schema("", _RADIUS, _HEIGHT, _AXIS),
    "CYLINDER": schema("", _RADIUS, _HEIGHT, _AXIS),
    "CONE": schema("", _RADIUS, _HEIGHT, _AXIS),
    "PLANE": schema("", _AXIS),
}
# The attribute that gives a Plane's drawn size along X, Y and Z, by the plane's axis.
PLANE_EXTENTS = {"X": ("", "length", "width"), "Y": ("width", "", "length"), "Z": ("width", "length", "")}

_ROUNDED_EDGES = schema("", Row("margin", "physxConvexGeometry:margin"))
SHAPE_TUNING = {
    "CYLINDER": _ROUNDED_EDGES,
    "CONE": _ROUNDED_EDGES,
    "TRIANGLE_MESH": schema(
        "PhysxTriangleMeshCollisionAPI",
        Row("weld_tolerance", "physxTriangleMeshCollision:weldTolerance", off=-math.inf),
    ),
    "SIMPLIFIED_MESH": schema(
        "PhysxTriangleMeshSimplificationCollisionAPI",
        Row("simplification", "physxTriangleMeshSimplificationCollision:metric"),
        Row("weld_tolerance", "physxTriangleMeshSimplificationCollision:weldTolerance", off=-math.inf),
    ),
    "CONVEX_HULL": schema(
        "PhysxConvexHullCollisionAPI",
        Row("hull_vertex_limit", "physxConvexHullCollision:hullVertexLimit", "int", fallback=64),
        Row("min_thickness", "physxConvexHullCollision:minThickness"),
    ),
    "CONVEX_DECOMPOSITION": schema(
        "PhysxConvexDecompositionCollisionAPI",
        Row("max_hulls", "physxConvexDecompositionCollision:maxConvexHulls", "int"),
        Row("hull_vertex_limit", "physxConvexDecompositionCollision:hullVertexLimit", "int", fallback=64),
        Row("voxel_resolution", "physxConvexDecompositionCollision:voxelResolution", "int"),
        Row("error_percentage", "physxConvexDecompositionCollision:errorPercentage"),
        Row("min_thickness", "physxConvexDecompositionCollision:minThickness"),
        Row("shrink_wrap", "physxConvexDecompositionCollision:shrinkWrap", "bool"),
    ),
    "SPHERE_FILL": schema(
        "PhysxSphereFillCollisionAPI",
        Row("max_spheres", "physxSphereFillCollision:maxSpheres", "int"),
        Row("fill_seed_count", "physxSphereFillCollision:seedCount", "int"),
        Row("fill_voxel_resolution", "physxSphereFillCollision:voxelResolution", "int"),
        Row(
            "fill_mode",
            "physxSphereFillCollision:fillMode",
            "token",
            tokens=_same_tokens("flood", "raycast", "surface"),
            uniform=True,
        ),
    ),
    "SDF": schema(
        "PhysxSDFMeshCollisionAPI",
        Row("sdf_resolution", "physxSDFMeshCollision:sdfResolution", "int", uniform=True, always=True),
        Row("sdf_subgrid_resolution", "physxSDFMeshCollision:sdfSubgridResolution", "int", uniform=True),
        Row(
            "sdf_precision",
            "physxSDFMeshCollision:sdfBitsPerSubgridPixel",
            "token",
            tokens={f"BITS_{bits}": f"BitsPerPixel{bits}" for bits in (8, 16, 32)},
            uniform=True,
        ),
        Row("sdf_narrow_band", "physxSDFMeshCollision:sdfNarrowBandThickness", uniform=True),
        Row("sdf_margin", "physxSDFMeshCollision:sdfMargin", uniform=True),
        Row("sdf_remeshing", "physxSDFMeshCollision:sdfEnableRemeshing", "bool", uniform=True),
        Row("sdf_triangle_share", "physxSDFMeshCollision:sdfTriangleCountReductionFactor", uniform=True),
    ),
}

MATERIAL = schema(
    "PhysicsMaterialAPI",
    Row("static_friction", "physics:staticFriction", fallback=0.0, always=True),
    Row("dynamic_friction", "physics:dynamicFriction", fallback=0.0, always=True),
    Row("restitution", "physics:restitution", always=True),
    Row("density", "physics:density", off=0.0),
)
PHYSX_MATERIAL = schema(
    "PhysxMaterialAPI",
    Row("friction_combine", "physxMaterial:frictionCombineMode", "token", tokens=COMBINE_TOKENS, uniform=True),
    Row("restitution_combine", "physxMaterial:restitutionCombineMode", "token", tokens=COMBINE_TOKENS, uniform=True),
    Row("damping_combine", "physxMaterial:dampingCombineMode", "token", tokens=COMBINE_TOKENS, uniform=True),
    # Before the stiffness and the damping, whose units depend on it.
    Row("compliant_acceleration", "physxMaterial:compliantContactAccelerationSpring", "bool"),
    Row("compliant_stiffness", "physxMaterial:compliantContactStiffness"),
    Row("compliant_damping", "physxMaterial:compliantContactDamping"),
)

GROUP = schema(
    "",
    Row("invert", "physics:invertFilteredGroups", "bool"),
    Row("merge_name", "physics:mergeGroup", "string"),
)

ARTICULATION_API = "PhysicsArticulationRootAPI"
PHYSX_ARTICULATION = schema(
    "PhysxArticulationAPI",
    Row("active", "physxArticulation:articulationEnabled", "bool"),
    Row("self_collisions", "physxArticulation:enabledSelfCollisions", "bool"),
    Row("position_iterations", "physxArticulation:solverPositionIterationCount", "int"),
    Row("velocity_iterations", "physxArticulation:solverVelocityIterationCount", "int"),
)
NEWTON_ARTICULATION = schema(
    "NewtonArticulationRootAPI", Row("self_collisions", "newton:selfCollisionEnabled", "bool"), needs_api=False
)

JOINT_TYPES = {
    "FIXED": "PhysicsFixedJoint",
    "REVOLUTE": "PhysicsRevoluteJoint",
    "PRISMATIC": "PhysicsPrismaticJoint",
    "SPHERICAL": "PhysicsSphericalJoint",
    "D6": "PhysicsJoint",
    "DISTANCE": "PhysicsDistanceJoint",
    "GEAR": "PhysxPhysicsGearJoint",
    "RACK_AND_PINION": "PhysxPhysicsRackAndPinionJoint",
}
JOINT = schema(
    "",
    Row("active", "physics:jointEnabled", "bool"),
    Row("collide", "physics:collisionEnabled", "bool"),
    Row("break_force", "physics:breakForce"),
    Row("break_torque", "physics:breakTorque"),
    Row("exclude_from_articulation", "physics:excludeFromArticulation", "bool", uniform=True),
)
# Today's PhysX ignores this schema.
PHYSX_JOINT = schema(
    "PhysxJointAPI", Row("armature", "physxJoint:armature"), Row("older_friction", "physxJoint:jointFriction")
)
OLDER_TURNING_SPEED = schema(PHYSX_JOINT.api, Row("older_max_angular_velocity", "physxJoint:maxJointVelocity"))
OLDER_SLIDING_SPEED = schema(PHYSX_JOINT.api, Row("older_max_linear_velocity", "physxJoint:maxJointVelocity"))
NEWTON_ARMATURE = schema("NewtonJointAPI", Row("armature", "newton:armature"), needs_api=False)
# One value for all the axes of a joint. PhysX takes the friction as the static friction too.
NEWTON_AXES = schema(
    NEWTON_ARMATURE.api,
    Row("dynamic_friction", "newton:friction"),
    Row("viscous_friction", "newton:damping"),
    Row("max_velocity", "newton:velocityLimit"),
    needs_api=False,
)
AXIS_FRICTION = schema(
    "PhysxJointAxisAPI:{}",
    Row("static_friction", "physxJointAxis:{}:staticFrictionEffort"),
    Row("dynamic_friction", "physxJointAxis:{}:dynamicFrictionEffort"),
    Row("viscous_friction", "physxJointAxis:{}:viscousFrictionCoefficient"),
    Row("max_velocity", "physxJointAxis:{}:maxJointVelocity"),
)
AXIS_ARMATURE = schema(AXIS_FRICTION.api, Row("armature", "physxJointAxis:{}:armature", off=0.0))
_JOINT_AXIS = schema("", Row("axis", "physics:axis", "token", tokens=AXIS_TOKENS, uniform=True, always=True))
JOINT_KIND = {
    "REVOLUTE": _JOINT_AXIS,
    "PRISMATIC": _JOINT_AXIS,
    "SPHERICAL": _JOINT_AXIS,
    "GEAR": schema("", Row("gear_ratio", "physics:gearRatio", always=True)),
    "RACK_AND_PINION": schema("", Row("rack_ratio", "physics:ratio", always=True)),
}
COUPLED_JOINTS = {
    "GEAR": ("physics:hinge0", "physics:hinge1"),
    "RACK_AND_PINION": ("physics:hinge", "physics:prismatic"),
}

# A block of `JointSettings`, to the instance name of its limit, drive and state.
INSTANCES = {
    "angular": "angular",
    "linear": "linear",
    "cone": "cone",
    "distance": "distance",
    "linear_x": "transX",
    "linear_y": "transY",
    "linear_z": "transZ",
    "angular_x": "rotX",
    "angular_y": "rotY",
    "angular_z": "rotZ",
}
OWN_BOUNDS = schema(
    "",
    Row("lower", "physics:lowerLimit", fallback=-math.inf),
    Row("upper", "physics:upperLimit", fallback=math.inf),
)
D6_BOUNDS = schema(
    "PhysicsLimitAPI:{}",
    Row("lower", "limit:{}:physics:low", fallback=-math.inf),
    Row("upper", "limit:{}:physics:high", fallback=math.inf),
)
CONE = schema(
    "", Row("angle0", "physics:coneAngle0Limit", off=-1.0), Row("angle1", "physics:coneAngle1Limit", off=-1.0)
)
OWN_DISTANCE = schema(
    "", Row("minimum", "physics:minDistance", off=-1.0), Row("maximum", "physics:maxDistance", off=-1.0)
)
D6_DISTANCE = schema("PhysicsLimitAPI:{}", Row("maximum", "limit:{}:physics:high", off=math.inf))
DISTANCE_SPRING = schema(
    "PhysxPhysicsDistanceJointAPI",
    Row("spring", "physxPhysicsDistanceJoint:springEnabled", "bool"),
    Row("spring_stiffness", "physxPhysicsDistanceJoint:springStiffness"),
    Row("spring_damping", "physxPhysicsDistanceJoint:springDamping"),
)
LIMIT_RESPONSE = schema(
    "PhysxLimitAPI:{}",
    Row("restitution", "physxLimit:{}:restitution"),
    Row("bounce_threshold", "physxLimit:{}:bounceThreshold", in_radians=True),
    Row("stiffness", "physxLimit:{}:stiffness", in_radians=True),
    Row("damping", "physxLimit:{}:damping", in_radians=True),
)
DRIVE = schema(
    "PhysicsDriveAPI:{}",
    # First, because the unit of the gains depends on it.
    Row("mode", "drive:{}:physics:type", "token", tokens=MODE_TOKENS, uniform=True, always=True),
    Row("stiffness", "drive:{}:physics:stiffness", always=True),
    Row("damping", "drive:{}:physics:damping", always=True),
    Row("max_force", "drive:{}:physics:maxForce"),
    Row("target_position", "drive:{}:physics:targetPosition"),
    Row("target_velocity", "drive:{}:physics:targetVelocity"),
)
DRIVE_ENVELOPE = schema(
    "PhysxDrivePerformanceEnvelopeAPI:{}",
    Row("no_load_speed", "physxDrivePerformanceEnvelope:{}:maxActuatorVelocity"),
    Row("speed_drop", "physxDrivePerformanceEnvelope:{}:speedEffortGradient"),
    Row("effort_drop", "physxDrivePerformanceEnvelope:{}:velocityDependentResistance"),
)
JOINT_STATE = schema(
    "PhysicsJointStateAPI:{}",
    Row("start_position", "state:{}:physics:position"),
    Row("start_velocity", "state:{}:physics:velocity"),
)

# The ratios and gearings below are in the units of two joints, so `couplings.py` converts them. It also turns the sign
# of PhysX's mimic, and puts the offset of a slider, too, through `angular_offset`.
NEWTON_LEADER = "newton:mimicJoint"
NEWTON_MIMIC = schema(
    "NewtonMimicAPI",
    Row("enabled", "newton:mimicEnabled", "bool", fallback=True),
    Row("ratio", "newton:mimicCoef1"),
    Row("angular_offset", "newton:mimicCoef0"),
)
PHYSX_LEADER = "physxMimicJoint:{}:referenceJoint"
PHYSX_MIMIC = schema(
    "PhysxMimicJointAPI:{}",
    Row("leader_axis", "physxMimicJoint:{}:referenceJointAxis", "token", tokens=ROTATION_TOKENS, uniform=True),
    Row("ratio", "physxMimicJoint:{}:gearing", always=True),
    Row("angular_offset", "physxMimicJoint:{}:offset"),
    Row("natural_frequency", "physxMimicJoint:{}:naturalFrequency"),
    Row("damping_ratio", "physxMimicJoint:{}:dampingRatio"),
)
TENDON_AXIS = "physxTendon:{}:jointAxis"
TENDON = schema(
    "PhysxTendonAxisAPI:{}",
    Row("gearing", "physxTendon:{}:gearing", "first", always=True),
    Row("force_coefficient", "physxTendon:{}:forceCoefficient", "first", always=True),
)
TENDON_ROOT = schema(
    "PhysxTendonAxisRootAPI:{}",
    *TENDON.rows,
    Row("active", "physxTendon:{}:tendonEnabled", "bool"),
    Row("stiffness", "physxTendon:{}:stiffness"),
    Row("damping", "physxTendon:{}:damping"),
    Row("rest_length", "physxTendon:{}:restLength"),
    Row("offset", "physxTendon:{}:offset"),
    Row("limit_stiffness", "physxTendon:{}:limitStiffness"),
    Row("lower", "physxTendon:{}:lowerLimit", off=-math.inf),
    Row("upper", "physxTendon:{}:upperLimit", off=math.inf),
)


def older_schemas(kind: str) -> tuple[Schema, Schema]:
    return PHYSX_JOINT, OLDER_SLIDING_SPEED if kind == "PRISMATIC" else OLDER_TURNING_SPEED


def axis_instances(block: str) -> tuple[str, ...]:
    """The instances of `PhysxJointAxisAPI` that hold a block's friction. PhysX reads none for a D6 joint's slides."""
    if block == "cone":
        return tuple(ROTATION_TOKENS.values())
    return () if block.startswith("linear_") else (INSTANCES[block],)


def block_schemas(kind: str, block: str) -> tuple[Schema, ...]:
    """The schemas that hold one block of a joint of this kind, its drive aside."""
    if block == "cone":
        return CONE, LIMIT_RESPONSE
    if block == "distance":
        return (D6_DISTANCE, LIMIT_RESPONSE) if kind == "D6" else (OWN_DISTANCE, DISTANCE_SPRING, LIMIT_RESPONSE)
    return D6_BOUNDS if kind == "D6" else OWN_BOUNDS, LIMIT_RESPONSE, JOINT_STATE
