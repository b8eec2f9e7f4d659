"""Real PhysX judges the exported files: against its own motion of the source, and against the preview."""

import json
import math

import bpy
import numpy as np
import pytest
from pxr import Usd, UsdGeom

import physics_assets
from physics_assets.addon.preview.tools.recording import record_trajectory
from physics_assets.model.report import Report
from support.files import PARITY, STAGES, shared_file
from support.motion import assert_same_motion
from support.physx import run_physx
from support.usd import add_cube, add_empty, add_joint, empty_scene, exported, imported

pytestmark = pytest.mark.physx

SECONDS = 0.5
SCENES = sorted(path.stem for path in PARITY.glob("*.usda"))
OTHER_UNITS = {"meters_per_unit": 0.01, "kilograms_per_unit": 0.001, "up_axis": "Y"}
# PhysX disagrees with itself across step sizes on these, or they have no body.
UNSTABLE = ("conv_humanoid", "gz_upAxisZ", "newton_cartpole_mjc", "physx_links", "rust_", "c3pzero", "gz_double")


def _floor():
    return add_cube("Floor", (0, 0, -0.5), (20, 20, 1))


def _small(name, location, **options):
    return add_cube(name, location, (0.2, 0.2, 0.2), body=True, **options)


def pendulum_on_the_world():
    hinge = add_joint("ちょうつがい", "REVOLUTE", (0, 0, 1), None, _small("おもり", (0.5, 0, 1)))
    hinge.axis = "Y"
    return hinge


def articulation_on_the_world():
    pendulum_on_the_world().id_data.physics_assets.articulation.enabled = True


def hinge_inside_a_static_collider():
    post = add_cube("Post", (0, 0, 1), (0.9, 0.4, 2))
    add_joint("Hinge", "REVOLUTE", (0, 0, 1), post, _small("Bob", (0.5, 0, 1))).axis = "Y"


def hinge_inside_a_static_body():
    hinge_inside_a_static_collider()
    body = bpy.data.objects["Post"].physics_assets.body
    body.enabled, body.kind = True, "STATIC"


def unlimited_speeds():
    body = _small("Top", (0, 0, 1)).physics_assets.body
    body.use_max_angular_velocity = body.use_max_depenetration_velocity = False
    body.angular_velocity, body.local_velocity, body.linear_velocity = (0, 0, 3), True, (1, 0, 0)


def filters():
    _floor()
    shelves = add_empty("Shelves")
    for x in (0, 1):
        add_cube(f"Shelf{x}", (x, 0, 0.3), (0.5, 0.5, 0.1), parent=shelves)
    _small("Pair", (0, 0, 0.46)).physics_assets.filtered.add().object = shelves
    _small("Solid", (1, 0, 0.46))
    add_cube("Sensor", (3, 0, 0.3), (0.5, 0.5, 0.1)).physics_assets.collider.trigger = True
    _small("Through", (3, 0, 0.46))


def group_with_an_exception():
    floor, holder = _floor(), add_empty("Holder")
    _small("Ghost", (0, 0, 0.1), parent=holder)
    solid = _small("Solid", (1, 0, 0.1), parent=holder)
    group = bpy.data.collections.new("Ghosts")
    group.physics_assets.enabled = True
    group.physics_assets.filtered.add().group = group
    group.physics_assets.excludes.add().object = solid
    group.objects.link(floor)
    group.objects.link(holder)


def nested_bodies_with_a_filter():
    floor = _floor()
    outer = add_cube("Outer", (0, 0, 0.5), body=True)
    add_cube("Inner", (3, 0, 0), parent=outer, body=True)
    outer.physics_assets.filtered.add().object = floor


def slippery_instances():
    _floor()
    crate = _small("Crate", (0, 0, 0.1))
    crate.physics_assets.body.linear_velocity = (2, 0, 0)
    ice = crate.physics_assets.collider.material = bpy.data.materials.new("Ice")
    ice.physics_assets.enabled, ice.physics_assets.friction_combine = True, "MIN"
    ice.physics_assets.dynamic_friction = ice.physics_assets.static_friction = 0.05
    kit = bpy.data.collections.new("Kit")
    crate.users_collection[0].objects.unlink(crate)
    kit.objects.link(crate)
    for y in (0, 1):
        instancer = add_empty(f"Place{y}", (0, y, 0))
        instancer.instance_type, instancer.instance_collection = "COLLECTION", kit


def instances_with_a_collider_mass():
    slippery_instances()
    bpy.data.objects["Crate"].physics_assets.collider.mass = 3


def mirrored_and_sheared_compound():
    _floor()
    body = add_cube("Body", (0, 0, 0.6), (-0.2, 0.4, 0.2), body=True)
    body.physics_assets.body.mass = 3
    arm = add_cube("Arm", (0, 1, 1), parent=body, shape="CONVEX_HULL")
    arm.rotation_euler.z = math.radians(30)
    arm.physics_assets.collider.density = 5000
    body.physics_assets.body.angular_velocity = (1, 0, 0)
    bpy.context.scene.gravity = (0, 0, -1)


AUTHORED = {
    build.__name__: build
    for build in (
        pendulum_on_the_world,
        articulation_on_the_world,
        hinge_inside_a_static_collider,
        hinge_inside_a_static_body,
        unlimited_speeds,
        filters,
        group_with_an_exception,
        nested_bodies_with_a_filter,
        slippery_instances,
        instances_with_a_collider_mass,
        mirrored_and_sheared_compound,
    )
}


@pytest.fixture(scope="module")
def authored(tmp_path_factory):
    folder, previews = tmp_path_factory.mktemp("authored"), {}
    physics_assets.register()
    for name, build in AUTHORED.items():
        empty_scene()
        build()
        exported(folder / f"{name}.usda")
        previews[name] = record_trajectory(bpy.context, SECONDS, Report())
    outer = Usd.Stage.CreateNew(str(folder / "referenced.usda"))
    UsdGeom.SetStageMetersPerUnit(outer, 1)
    UsdGeom.SetStageUpAxis(outer, "Z")
    holder = UsdGeom.Xform.Define(outer, "/Holder")
    holder.AddTranslateOp().Set((5, 0, 0))
    holder.GetPrim().GetReferences().AddReference("./pendulum_on_the_world.usda")
    outer.Save()
    return previews, run_physx(sorted(folder.glob("*.usda")), folder, SECONDS, 4)


@pytest.mark.parametrize("name", AUTHORED)
def test_physx_does_what_the_preview_shows(authored, name):
    previews, physx = authored
    assert len(physx[name]["bodies"]) == len(previews[name]["bodies"])
    assert_same_motion(physx[name], previews[name])


def test_a_joint_to_the_world_moves_with_a_referenced_asset(authored):
    alone, moved = (authored[1][name]["bodies"][0]["position"] for name in ("pendulum_on_the_world", "referenced"))
    np.testing.assert_allclose(np.subtract(moved, alone), [[5, 0, 0]] * len(alone), atol=1e-3)


@pytest.fixture(scope="module")
def converted_parity(tmp_path_factory):
    """Every third scene goes out in centimetres, grams and Y up."""
    folder = tmp_path_factory.mktemp("parity")
    physics_assets.register()
    for number, name in enumerate(SCENES):
        imported(PARITY / f"{name}.usda")
        exported(folder / f"{name}.usda", **(OTHER_UNITS if number % 3 == 0 else {}))
    return run_physx(sorted(folder.glob("*.usda")), folder, 2, 1)


@pytest.mark.parametrize("name", SCENES)
def test_a_converted_parity_scene_stays_within_its_tolerance(converted_parity, name):
    assert_same_motion(json.loads((PARITY / f"{name}.json").read_text()), converted_parity[name])


def test_unusual_stages_move_the_same_after_conversion(scene, tmp_path):
    for path in STAGES.glob("*.usda"):
        imported(path)
        exported(tmp_path / path.name)
    for name, motion in run_physx(sorted(tmp_path.glob("*.usda")), tmp_path, SECONDS, 4).items():
        assert_same_motion(json.loads((STAGES / f"{name}.json").read_text()), motion)


def test_real_files_move_the_same_after_conversion(scene, tmp_path):
    sources = [path for path in sorted(shared_file("data/usd").glob("*.usd*")) if not path.name.startswith(UNSTABLE)]
    for path in sources:
        imported(path)
        exported(tmp_path / f"{path.stem}_after.usda")
    motion = run_physx([*sources, *sorted(tmp_path.glob("*.usda"))], tmp_path, SECONDS, 4)
    for path in sources:
        assert_same_motion(motion[path.stem], motion[f"{path.stem}_after"])
