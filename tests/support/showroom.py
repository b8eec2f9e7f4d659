"""A scene with every kind of collider and joint, set through the stored properties."""

from math import radians

import bpy

from physics_assets.model.settings.joint import D6_AXES, LINEAR_AXES

CUBE, TORUS, MONKEY = "cube", "torus", "monkey"


def store(group, **values):
    """`a__b=1` sets `group.a.b`."""
    for path, value in values.items():
        *blocks, name = path.split("__")
        owner = group
        for block in blocks:
            owner = getattr(owner, block)
        setattr(owner, name, value)


def part(name, location, shape="BOX", kind="DYNAMIC", mesh=CUBE, scale=(0.3, 0.3, 0.3), **collider):
    getattr(bpy.ops.mesh, f"primitive_{mesh}_add")(location=location)
    obj = bpy.context.view_layer.objects.active
    obj.name, obj.scale = name, scale
    store(obj.physics_assets.collider, enabled=True, shape=shape, **collider)
    if kind:
        store(obj.physics_assets.body, enabled=True, kind=kind)
    return obj


def joint(name, location, kind, body1, body0=None, **settings):
    obj = bpy.data.objects.new(name, None)
    obj.location, obj.empty_display_size = location, 0.45
    bpy.context.scene.collection.objects.link(obj)
    store(obj.physics_assets.joint, enabled=True, kind=kind, body0=body0, body1=body1, **settings)
    return obj


def limit(block, lower, upper):
    convert = radians if block.startswith("angular") else float
    return {f"{block}__motion": "LIMITED", f"{block}__lower": convert(lower), f"{block}__upper": convert(upper)}


def spring(block, target):
    values = {"enabled": True, "stiffness": 300, "damping": 30, "target_position": target}
    return {f"{block}__drive__{name}": value for name, value in values.items()}


def locked(*blocks):
    return {f"{block}__motion": "LOCKED" for block in blocks}


def colliders():
    part("Floor", (0, 0, 0), "PLANE", None, "plane", (4, 4, 4))
    part("Box", (-3, -2, 0.3)).physics_assets.body.starts_asleep = True
    ball = part("Sphere", (-2, -2, 0.3), "SPHERE", mesh="uv_sphere")
    store(ball.physics_assets.body, linear_velocity=(0, -1, 3), angular_velocity=(0, 0, 15))
    part("Capsule", (-1, -2, 0.5), "CAPSULE", mesh="cylinder", scale=(0.2, 0.2, 0.5))
    part("Cylinder", (0, -2, 0.3), "CYLINDER", "KINEMATIC", "cylinder")
    part("Cone", (1, -2, 0.3), "CONE", mesh="cone")
    part("Trigger", (2, -2, 0.3), kind=None, trigger=True)
    part("Hull", (-3, -0.8, 0.35), "CONVEX_HULL", mesh=MONKEY)
    part("Mesh", (-2, -0.8, 0.35), "TRIANGLE_MESH", None, "ico_sphere")
    part("Field", (-1, -0.8, 0.1), "SDF", mesh=TORUS, sdf_resolution=32)
    part("Fill", (0, -0.8, 0.3), "SPHERE_FILL", mesh="cone", max_spheres=8, fill_voxel_resolution=4000)
    part("Pieces", (1, -0.8, 0.1), "CONVEX_DECOMPOSITION", mesh=TORUS, max_hulls=6)
    part("Bounds", (2, -0.8, 0.5), "BOUNDING_SPHERE", mesh=MONKEY)


def joints():
    hinged = locked("linear_x", "linear_y", "linear_z")
    motor = {"angular__drive__enabled": True, "angular__drive__damping": 5, "angular__drive__target_velocity": 2}
    rows = {
        "Hinge": ("REVOLUTE", {"axis": "Y", **limit("angular", -70, 40), **spring("angular", radians(-35))}),
        "Motor": ("REVOLUTE", {"axis": "Y", **motor}),
        "Slider": ("PRISMATIC", {"axis": "Z", **limit("linear", -0.3, 0.5), **spring("linear", 0.25)}),
        "Socket": ("SPHERICAL", {"cone__angle0": radians(45), "cone__angle1": radians(20)}),
        "Shoulder": (
            "D6",
            hinged | limit("angular_x", -50, 50) | limit("angular_y", -40, 30) | limit("angular_z", -20, 45)
            | spring("angular_y", -0.3) | spring("angular_z", 0.2),
        ),
        "Table": (
            "D6",
            locked("linear_y", "angular_x", "angular_y", "angular_z")
            | limit("linear_x", -0.3, 0.3) | limit("linear_z", -0.2, 0.4),
        ),
        "Rope": ("DISTANCE", {"distance__minimum": 0.2, "distance__maximum": 0.5, "frame1_location": (0.35, 0, 0)}),
        "Weld": ("FIXED", {"active": False}),
    }  # fmt: skip
    for index, (name, (kind, settings)) in enumerate(rows.items()):
        x, z = -2.4 + 1.5 * (index % 4), 2.9 - 1.3 * (index // 4)
        joint(name, (x, 1, z), kind, part(f"{name} Arm", (x + 0.4, 1, z), scale=(0.3, 0.04, 0.04)), **settings)


def build():
    colliders()
    joints()
    show_everything()


def show_everything():
    switches = bpy.context.scene.physics_assets.overlays
    for name in switches.bl_rna.properties.keys():  # noqa: SIM118 (this would iterate over the values)
        if name.startswith("show"):
            setattr(switches, name, True)
    switches.slice_axis = "Z"


def furnish():
    """The rest of what the panels can show."""
    objects = bpy.data.objects
    joint(
        "Gear",
        (4, 1, 3),
        "GEAR",
        objects["Motor Arm"],
        objects["Hinge Arm"],
        coupled0=objects["Hinge"],
        coupled1=objects["Motor"],
    )
    joint(
        "Rack",
        (4, 1, 2),
        "RACK_AND_PINION",
        objects["Slider Arm"],
        objects["Motor Arm"],
        coupled0=objects["Motor"],
        coupled1=objects["Slider"],
    )
    every_axis = {}
    for block in D6_AXES:
        every_axis |= limit(block, -0.3, 0.4) | spring(block, 0.1)
    free = part("Free Arm", (4.4, 1, 1))
    six = joint("Six Axes", (4, 1, 1), "D6", free, armature=0.1, **every_axis)
    cone = limit("angular_y", -30, 30) | limit("angular_z", -20, 20) | locked(*LINEAR_AXES)
    slerp = joint("Slerp", (4, 1, 1), "D6", free, swing_shape="CONE", slerp__enabled=True, active=False, **cone)
    store(six.physics_assets.joint, mimic__enabled=True, leader=slerp)
    store(six.physics_assets.joint.tendons.add(), name="Cord", is_root=True)
    store(free.physics_assets.body, mass=2, center_of_mass=(0, 0, 0.1), inertia=(1, 1, 1), principal_axes=(0, 0, 1))
    store(
        free.physics_assets.collider, fit=False, center_of_mass=(0, 0, 0), inertia=(1, 1, 1), principal_axes=(0, 0, 1)
    )
    objects["Capsule"].physics_assets.collider.fit = False
    objects["Cone"].physics_assets.body.use_spin_axis = True
    store(
        objects["Hull"].physics_assets.usd,
        path="/World/Kitchen_set/Props_grp/North_grp/NorthWall_grp/Hull",
        prim_type="Mesh",
        foreign='#usda 1.0\nover "Hull" (prepend apiSchemas = ["MjcCollisionAPI"])\n{\n    int mjc:condim = 4\n}\n',
    )
    part("Simplified", (3, -0.8, 0.35), "SIMPLIFIED_MESH", "STATIC", MONKEY)
    box, material = objects["Box"], bpy.data.materials.new("Rubber")
    material.physics_assets.enabled = box.users_collection[0].physics_assets.enabled = True
    box.data.materials.append(material)
    # Rendering its icon would take half a minute without a graphics card.
    picture = material.preview_ensure()
    picture.icon_size = picture.image_size = (1, 1)
    box.physics_assets.filtered.add().object = objects["Sphere"]
