"""Edits that move a mesh within its object, or reset an Empty, leave the physics where it was in the world."""

import bpy
import numpy as np
import pytest
from pytest import approx

from physics_assets.addon import api
from physics_assets.addon.scene.frame_records import RECORD_KEY
from physics_assets.model.mass import mass_properties
from physics_assets.model.shapes import Box, Cone, Plane, Sphere
from support.files import DATA, PARITY
from support.motion import assert_same_motion
from support.physx import run_physx
from support.props import asset, box, named, primitive, select
from support.usd import BODY, COLLIDER, exported, imported, read, write_usda

SHAPES = {
    "Crate": ("Cube", "double size = 1", (0.2, 0.3, 0.5)),
    "Mirrored": ("Cube", "double size = 1", (-0.2, 0.3, 0.5)),
    "Ball": ("Sphere", "double radius = 0.5", (0.4, 0.4, 0.4)),
    "Drum": ("Cylinder", 'double radius = 0.3; double height = 1; token axis = "X"', (0.8, 0.5, 0.5)),
    "Pill": ("Capsule", 'double radius = 0.2; double height = 1; token axis = "Y"', (0.5, 0.5, 0.5)),
    "Spike": ("Cone", "double radius = 0.3; double height = 1", (0.5, 0.5, -2)),
    "Floor": ("Plane", 'token axis = "Y"', (2, 2, 2)),
}
MASS = """point3f physics:centerOfMass = (0.1, -0.2, 0.05); float3 physics:diagonalInertia = (2, 3, 4)
    vector3f physics:angularVelocity = (10, 20, 30)"""
AXES = "; quatf physics:principalAxes = (0.8, 0.6, 0, 0)"


def apply(location=False, rotation=False, scale=False):
    bpy.ops.object.transform_apply(location=location, rotation=rotation, scale=scale, isolate_users=True)


def set_origin():
    bpy.context.scene.cursor.location = (0.3, -0.4, 0.2)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")


EDITS = {
    "scale": lambda: apply(scale=True),
    "rotation": lambda: apply(rotation=True),
    "location": lambda: apply(location=True),
    "all": lambda: apply(True, True, True),
    "origin": set_origin,
    "one by one": lambda: (apply(rotation=True), set_origin(), apply(scale=True), apply(location=True)),
}


@pytest.fixture
def shapes(scene, tmp_path):
    prims = [
        f"""def {kind} "{name}" {COLLIDER if kind == "Plane" else BODY} {{ {sizes}
            {"" if kind == "Plane" else MASS + AXES * (kind != "Cube")}
            double3 xformOp:translate = ({2 * index}, 1, {-3 if kind == "Plane" else 2})
            float3 xformOp:rotateXYZ = (100, 25, -40)
            float3 xformOp:scale = {scale}
            uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"] }}"""
        for index, (name, (kind, sizes, scale)) in enumerate(SHAPES.items())
    ]
    path = write_usda(tmp_path, "\n".join(prims))
    imported(path)
    return path


def select_all():
    select(*bpy.context.view_layer.objects)


def in_the_world(model):
    """Numbers that fix each primitive, body and joint in the world, however their axes are named."""
    facts = {}
    for collider in (each for each in model.colliders if each.mesh is None):
        shape, pose = collider.placed()
        axis, centre = pose[:3, 2], pose[:3, 3]
        if isinstance(shape, Box):
            numbers = [centre, (pose[:3, :3] * shape.half_extents) @ pose[:3, :3].T]
        elif isinstance(shape, Plane):
            numbers = [axis, axis @ centre]
        elif isinstance(shape, Sphere):
            numbers = [centre, shape.radius]
        else:
            numbers = [centre, shape.radius, shape.height, axis if isinstance(shape, Cone) else np.outer(axis, axis)]
        facts[collider.node.source.path or collider.node.name, type(shape).__name__] = numbers
    for body, colliders in list(model.colliders_by_body().items())[1:]:
        mass, pose = mass_properties(body, colliders), body.node.pose
        turn = pose[:3, :3]
        inertia = turn @ mass.inertia @ turn.T / mass.inertia.trace()
        facts[body.node.name, "body"] = [
            np.log(mass.mass),
            turn @ mass.center + pose[:3, 3],
            inertia,
            *body.world_velocities(),
        ]
    for joint in model.joints:
        facts[joint.node.name, "joint"] = [joint.frame0, joint.frame1]
    return {key: np.concatenate([np.ravel(each) for each in numbers]) for key, numbers in facts.items()}


def assert_unchanged(before, model=None):
    after = in_the_world(model or asset())
    assert after.keys() == before.keys()
    for key in before:
        assert after[key] == approx(before[key], abs=1e-4), key


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("route", ["usd", "collada", "fitted"])
def test_every_primitive_and_its_mass_stay_in_place(shapes, tmp_path, route, edit):
    if route == "collada":
        api.export_file(tmp_path / "shapes.dae")
        imported(tmp_path / "shapes.dae")
    for obj in bpy.data.objects if route == "fitted" else ():
        obj.physics_assets.collider.fit = True
        obj.physics_assets.body.local_velocity = True
    before = in_the_world(asset())
    select_all()
    EDITS[edit]()
    assert_unchanged(before)
    assert "stale-primitive" not in [each.code for each in api.check()]


def test_an_edited_file_exports_the_same_exact_shapes(shapes, tmp_path):
    before = sorted(map(np.linalg.norm, in_the_world(asset()).values()))
    select_all()
    apply(True, True, True)
    exported(tmp_path / "out.usda")
    assert sorted(map(np.linalg.norm, in_the_world(read(tmp_path / "out.usda")[0]).values())) == approx(
        before, abs=1e-4
    )


@pytest.mark.parametrize("name", ["Drum", "Spike", "Floor"])
def test_turning_the_mesh_in_edit_mode_is_as_turning_the_object(shapes, name):
    obj = bpy.data.objects[name]
    select(obj)
    apply(scale=True)
    turn = {"value": 0.7, "orient_axis": "X", "center_override": (1, 1, 1)}
    bpy.ops.transform.rotate(**turn)
    wanted = in_the_world(asset())
    bpy.ops.transform.rotate(**turn | {"value": -0.7})
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.rotate(**turn)
    shape = next(key for key in wanted if key[0] == f"/World/{name}")
    assert in_the_world(asset())[shape] == approx(wanted[shape], abs=1e-4)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_unchanged(wanted)


def move_a_vertex(obj):
    bpy.context.view_layer.update()
    max(obj.data.vertices, key=lambda vertex: vertex.co.z).co.z += 1
    obj.data.update()


def test_a_primitive_keeps_to_the_bounds_of_a_reshaped_mesh(shapes):
    move_a_vertex(bpy.data.objects["Crate"])
    settings = named(asset().colliders, "Crate").settings
    assert (settings.size, settings.offset) == (approx((1, 1, 2)), approx((0, 0, 0.5)))


def test_a_primitive_on_another_mesh_follows_it_only_as_a_whole(scene):
    monkey = primitive("monkey", "Monkey", (1, 2, 3), (0.3, 0.2, 1), (2, 2, 2))
    api.add_collider(monkey, "CAPSULE", radius=0.1, height=0.3, offset=(0.2, 0, 0), follow=True)
    before = in_the_world(asset())
    move_a_vertex(monkey)
    assert_unchanged(before)
    apply(True, True, True)
    assert_unchanged(before)


def test_a_size_that_was_typed_in_ignores_mesh_edits_but_not_apply_scale(scene):
    crate = box("Crate", scale=(2, 2, 2))
    api.add_collider(crate, "BOX", size=(1, 1, 1))
    before = in_the_world(asset())
    crate.location.x = 1
    bpy.context.view_layer.update()
    crate.location.x = 0
    bpy.context.view_layer.update()
    for vertex in crate.data.vertices:
        vertex.co.z *= 3
    assert_unchanged(before)
    apply(scale=True)
    assert_unchanged(before)


def test_each_user_of_a_shared_mesh_follows_it(shapes):
    select(bpy.data.objects["Ball"])
    bpy.ops.object.duplicate(linked=True)
    set_origin()
    for collider in (each for each in asset().colliders if each.node.name.startswith("Ball")):
        obj = bpy.data.objects[collider.node.name]
        middle = obj.matrix_world @ (
            sum((each.co for each in obj.data.vertices), obj.location * 0) / len(obj.data.vertices)
        )
        assert collider.placed()[1][:3, 3] == approx(middle, abs=1e-4)


@pytest.mark.parametrize("edit", ["all", "rotation", "one by one"])
@pytest.mark.parametrize(
    "path", [PARITY / "desk_lamp.usda", DATA / "collada" / "crane.dae"], ids=lambda path: path.stem
)
def test_a_rig_survives_applying_the_transforms_of_everything(scene, path, edit):
    imported(path)
    for obj in [each for each in bpy.data.objects if each.parent is None]:
        obj.rotation_euler.z += 0.5
    for body in [each for each in bpy.data.objects if each.physics_assets.body.enabled]:
        api.add_body(
            body,
            body.physics_assets.body.kind,
            center_of_mass=(0.1, 0, 0.05),
            inertia=(2, 3, 4),
            principal_axes=(0.1, 0.2, 0),
        )
    before = in_the_world(asset())
    select_all()
    EDITS[edit]()
    assert_unchanged(before)
    for joint in asset().joints:
        assert bpy.data.objects[joint.node.name].matrix_world.translation[:] == approx(joint.frame0[:3, 3], abs=1e-4)


def test_clearing_or_typing_a_joints_location_still_moves_it(scene):
    imported(PARITY / "revolute_pendulum.usda")
    joint = next(obj for obj in bpy.data.objects if obj.physics_assets.joint.enabled)
    select(joint)
    for clear in (bpy.ops.object.location_clear, lambda: setattr(joint, "location", (0, 0, 0))):
        joint.location = (1, 2, 3)
        bpy.context.view_layer.update()
        clear()
        joint.physics_assets.joint.collide ^= True
        bpy.context.view_layer.update()
        assert joint.location[:] == (0, 0, 0)


def test_an_undo_step_that_was_stored_before_the_update_is_followed_again(scene):
    imported(PARITY / "desk_lamp.usda")
    before = in_the_world(asset())
    select_all()
    bpy.ops.ed.undo_push(message="Start")
    # As in the window, the operator stores its own step.
    bpy.ops.object.transform_apply("EXEC_DEFAULT", True, isolate_users=True)
    for step in (bpy.ops.ed.undo, bpy.ops.ed.redo):
        step()
        assert_unchanged(before)
    assert all(obj.location.length == 0 for obj in bpy.data.objects if obj.type == "MESH")


def test_a_released_file_follows_too(shapes, tmp_path):
    before = in_the_world(asset())
    select_all()
    for physics in (obj.physics_assets for obj in bpy.data.objects if obj.type == "MESH"):
        physics.collider.property_unset("follow")
        del physics[RECORD_KEY]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    apply(True, True, True)
    assert_unchanged(before)
    assert bpy.data.objects["Crate"].physics_assets.collider.follow


@pytest.mark.physx
def test_physx_moves_a_rig_the_same_after_its_transforms_are_applied(scene, tmp_path):
    imported(PARITY / "desk_lamp.usda")
    select_all()
    apply(rotation=True, scale=True)
    exported(tmp_path / "applied.usda")
    motion = run_physx([PARITY / "desk_lamp.usda", tmp_path / "applied.usda"], tmp_path, 1, 4)
    assert_same_motion(motion["desk_lamp"], motion["applied"])
