"""The manual's tables follow the mapping, and leave no setting out."""

from physics_assets.io.usd import opening, tables
from physics_assets.io.usd.splines import MAX_ANIMATION_SAMPLES
from physics_assets.model import settings
from physics_assets.model.settings import body, joint
from physics_assets.model.settings.declaration import settings_of
from support.manual import assert_tables_are_current

# What is written by code of its own, not by a row of `tables`.
SAID_OTHERWISE = {
    "Body": {
        "kind": "`physics:kinematicEnabled` on is kinematic; `physics:rigidBodyEnabled` off is static",
        "local_velocity": f"`{tables.LOCAL_VELOCITY_KEY}` in the prim's custom data",
        "mass_distribution": "the computed mass, center and inertia, where the choice matters",
    },
    "Collider": {
        "size": "a `Cube`'s `size` and scale",
        "offset": "the prim's translation",
        "rotation": "the prim's orientation",
        "trigger": f"`{tables.TRIGGER_API}`",
    },
    "Collision group": {
        "include_children": "`collection:colliders:expansionRule`",
        "keep_flags": "on for a group that is imported with one of the flags",
    },
    "Joint": {
        "kind": "the prim's type: " + ", ".join(f"`{name}`" for name in tables.JOINT_TYPES.values()),
        "older_armature": "`newton:armature` is left out",
    },
    "Mimic": {
        "axis": "`AXIS`, in `PhysxMimicJointAPI:AXIS`",
        "linear_offset": "the attributes of `angular_offset`, on a prismatic joint",
        "older_schema": "`PhysxMimicJointAPI` is applied",
    },
    "Tendon": {
        "name": "`NAME`, in `PhysxTendonAxisAPI:NAME`",
        "axis": f"`{tables.TENDON_AXIS.format('NAME')}`",
        "is_root": "`PhysxTendonAxisRootAPI:NAME` is applied",
    },
    "Cone": {"starts_at_zero": "a posed ball stays a `PhysicsSphericalJoint`, on which PhysX reads no state"},
    "Joint axis": {"motion": "no bounds is free; crossed bounds lock a D6 axis, and equal ones a hinge or slider"},
    "Drive": {"enabled": "`PhysicsDriveAPI:AXIS` is applied"},
}
COLLIDER = (tables.COLLISION, tables.PHYSX_COLLISION, tables.MESH_COLLISION, tables.MESH, tables.MASS)
AXIS = (tables.OWN_BOUNDS, tables.D6_BOUNDS, tables.LIMIT_RESPONSE, tables.JOINT_STATE, tables.AXIS_ARMATURE)
FRICTION = (tables.AXIS_FRICTION, tables.NEWTON_AXES)
OLDER = (tables.PHYSX_JOINT, tables.OLDER_TURNING_SPEED, tables.OLDER_SLIDING_SPEED)
DISTANCE = (tables.OWN_DISTANCE, tables.D6_DISTANCE, tables.DISTANCE_SPRING, tables.LIMIT_RESPONSE)
PARTS = {
    "Scene": ((settings.SceneSettings,), (tables.SCENE,)),
    "Body": ((settings.BodySettings,), (tables.BODY, tables.MASS, tables.PHYSX_BODY)),
    "Constant force": ((body.ConstantForce,), (tables.CONSTANT_FORCE,)),
    "Surface velocity": ((body.SurfaceVelocity,), (tables.SURFACE_VELOCITY,)),
    "Collider": (
        (settings.ColliderSettings,),
        (*COLLIDER, *tables.PRIMITIVE_SIZES.values(), *tables.SHAPE_TUNING.values()),
    ),
    "Material": ((settings.MaterialSettings,), (tables.MATERIAL, tables.PHYSX_MATERIAL)),
    "Collision group": ((settings.GroupSettings,), (tables.GROUP,)),
    "Articulation": ((settings.ArticulationSettings,), (tables.PHYSX_ARTICULATION, tables.NEWTON_ARTICULATION)),
    "Joint": ((settings.JointSettings,), (tables.JOINT, tables.NEWTON_ARMATURE, *OLDER, *tables.JOINT_KIND.values())),
    "Joint axis": ((joint.LinearAxis, joint.AngularAxis), (*AXIS, *FRICTION)),
    "Drive": ((joint.LinearDrive, joint.AngularDrive), (tables.DRIVE, tables.DRIVE_ENVELOPE)),
    "Cone": ((joint.ConeLimit,), (tables.CONE, tables.LIMIT_RESPONSE, *FRICTION)),
    "Distance": ((joint.DistanceLimit,), DISTANCE),
    "Mimic": ((joint.Mimic,), (tables.NEWTON_MIMIC, tables.PHYSX_MIMIC)),
    "Tendon": ((joint.TendonSettings,), (tables.TENDON_ROOT,)),
}


def _unit_in_the_file(kinds, row):
    symbols = [settings_of(kind)[row.setting].unit.symbol for kind in kinds]
    if row.type == "rotation":
        return "quaternion"
    return " or ".join(dict.fromkeys(each if row.in_radians else each.replace("rad", "°") for each in symbols))


def _attribute(row, title):
    name = row.attribute.format("NAME" if title == "Tendon" else "AXIS")
    return f"`{name}` is off" if row.type == "not" else f"`{name}`"


def _attribute_tables():
    for title, (kinds, schemas) in PARTS.items():
        yield f"### {title}\n\n| Setting | Attribute | Unit |\n|---|---|---|"
        otherwise, unsaid = SAID_OTHERWISE.get(title, {}), []
        for name in settings_of(kinds[0]):
            if rows := [row for schema in schemas for row in schema.rows if row.setting == name]:
                attributes = ", ".join(dict.fromkeys(_attribute(row, title) for row in rows))
                yield f"| `{name}` | {attributes} | {_unit_in_the_file(kinds, rows[0])} |"
            elif name in otherwise:
                unit = settings_of(kinds[0])[name].unit.symbol.replace("rad", "quaternion")
                yield f"| `{name}` | {otherwise[name]} | {unit} |"
            else:
                unsaid.append(f"`{name}`")
        yield f"\nNo attribute: {', '.join(unsaid)}.\n" if unsaid else ""


def test_the_tables_are_current():
    limits = (
        "| Most | Of | Past it |\n|---|---|---|",
        f"| {opening.MAX_PRIMS:,} | prims, with instances and PointInstancers expanded | refused |",
        f"| {opening.MAX_DEPTH} | levels of prims | refused |",
        f"| {MAX_ANIMATION_SAMPLES:,} | samples of one prim's animation | sampled more coarsely |",
    )
    assert_tables_are_current("usd.md", attributes=_attribute_tables(), limits=limits)
