"""The manual's tables follow the mapping, and leave no setting out."""

from physics_assets.io.usd import opening, tables
from physics_assets.io.usd.reading.nodes import MAX_ANIMATION_SAMPLES
from physics_assets.model import settings
from physics_assets.model.settings import joint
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
    "Joint": {"kind": "the prim's type: " + ", ".join(f"`{name}`" for name in tables.JOINT_TYPES.values())},
    "Joint axis": {"motion": "no bounds is free; crossed bounds lock a D6 axis, and equal ones a hinge or slider"},
    "Drive": {"enabled": "`PhysicsDriveAPI:AXIS` is applied"},
}
COLLIDER = (tables.COLLISION, tables.PHYSX_COLLISION, tables.MESH_COLLISION, tables.MESH, tables.MASS)
AXIS = (tables.OWN_BOUNDS, tables.D6_BOUNDS, tables.LIMIT_RESPONSE, tables.JOINT_STATE)
DISTANCE = (tables.OWN_DISTANCE, tables.D6_DISTANCE, tables.DISTANCE_SPRING, tables.LIMIT_RESPONSE)
PARTS = {
    "Scene": ((settings.SceneSettings,), (tables.SCENE,)),
    "Body": ((settings.BodySettings,), (tables.BODY, tables.MASS, tables.PHYSX_BODY)),
    "Collider": (
        (settings.ColliderSettings,),
        (*COLLIDER, *tables.PRIMITIVE_SIZES.values(), *tables.SHAPE_TUNING.values()),
    ),
    "Material": ((settings.MaterialSettings,), (tables.MATERIAL, tables.PHYSX_MATERIAL)),
    "Collision group": ((settings.GroupSettings,), (tables.GROUP,)),
    "Articulation": ((settings.ArticulationSettings,), (tables.PHYSX_ARTICULATION,)),
    "Joint": ((settings.JointSettings,), (tables.JOINT, tables.PHYSX_JOINT, *tables.JOINT_KIND.values())),
    "Joint axis": ((joint.LinearAxis, joint.AngularAxis), AXIS),
    "Drive": ((joint.LinearDrive, joint.AngularDrive), (tables.DRIVE,)),
    "Cone": ((joint.ConeLimit,), (tables.CONE, tables.LIMIT_RESPONSE)),
    "Distance": ((joint.DistanceLimit,), DISTANCE),
}


def _unit_in_the_file(kinds, row):
    symbols = [settings_of(kind)[row.setting].unit.symbol for kind in kinds]
    if row.type == "rotation":
        return "quaternion"
    return " or ".join(dict.fromkeys(each if row.in_radians else each.replace("rad", "°") for each in symbols))


def _attribute_tables():
    for title, (kinds, schemas) in PARTS.items():
        yield f"### {title}\n\n| Setting | Attribute | Unit |\n|---|---|---|"
        otherwise, unsaid = SAID_OTHERWISE.get(title, {}), []
        for name in settings_of(kinds[0]):
            if rows := [row for schema in schemas for row in schema.rows if row.setting == name]:
                attributes = ", ".join(dict.fromkeys(f"`{row.attribute.format('AXIS')}`" for row in rows))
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
