"""Where PhysX reads a stage otherwise than the USD rules say. Each case was measured, and `test_physx` runs some."""

import bpy
import pytest
from pxr import UsdShade

from physics_assets.model.filtering import filtered_colliders
from support.usd import BODY, COLLIDER, add_cube, add_empty, add_joint, exported, imported, named, read, write_usda

pytestmark = pytest.mark.usefixtures("scene")

ICE = """def Material "Ice" (prepend apiSchemas = ["PhysicsMaterialAPI"]) {
    float physics:dynamicFriction = 0.05; float physics:staticFriction = 0.05; float physics:density = 900 }
"""
ON_ICE = "rel material:binding:physics = </World/Ice>"


def _instanced_crate(inside="", outside=""):
    return f"""{ICE}
    class Xform "Kit" {{
        def Cube "Shape" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]) {{ {inside} }} }}
    def Xform "Crate" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "MaterialBindingAPI"]; instanceable = true
        references = </World/Kit>) {{ {outside} }}"""


def _bound(stage, path):
    material, _ = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(path)).ComputeBoundMaterial("physics")
    return material.GetPrim().GetName() if material else None


def test_a_material_bound_inside_an_instance_is_ignored_with_a_word_and_written_back(tmp_path):
    asset, report = imported(write_usda(tmp_path, _instanced_crate(inside=ON_ICE)))
    assert asset.colliders[0].material is None
    assert any("PhysX ignores Ice" in str(entry) for entry in report)
    stage, _ = exported(tmp_path / "out.usda")
    assert (_bound(stage, "/World/Crate"), _bound(stage, "/World/Crate/Shape")) == (None, "Ice")


def test_a_material_bound_on_an_instance_stays_there(tmp_path):
    asset, _ = imported(write_usda(tmp_path, _instanced_crate(outside=ON_ICE)))
    assert asset.colliders[0].material.name == "Ice"
    stage, _ = exported(tmp_path / "out.usda")
    assert stage.GetPrimAtPath("/World/Crate").IsInstance() and _bound(stage, "/World/Crate") == "Ice"


def test_an_instance_of_two_materials_is_written_as_a_copy(tmp_path):
    kit = bpy.data.collections.new("Kit")
    crate = add_cube("Crate", body=True)
    runner = add_cube("Runner", (0, 0, -1), parent=crate)
    runner.physics_assets.collider.material = bpy.data.materials.new("Ice")
    bpy.data.materials["Ice"].physics_assets.enabled = True
    for obj in (crate, runner):
        obj.users_collection[0].objects.unlink(obj)
        kit.objects.link(obj)
    place = add_empty("Place")
    place.instance_type, place.instance_collection = "COLLECTION", kit
    stage, report = exported(tmp_path / "out.usda")
    assert not stage.GetPrimAtPath("/World/Place/Crate").IsInstance()
    assert any("one physics material" in str(entry) for entry in report)
    assert [each.material and each.material.name for each in read(tmp_path / "out.usda")[0].colliders] == [None, "Ice"]


def test_the_prototype_of_a_point_instancer_keeps_its_material(tmp_path):
    prims = f"""{ICE}
    def PointInstancer "Points" {{
        rel prototypes = </World/Points/Kit>; int[] protoIndices = [0]; point3f[] positions = [(0, 0, 1)]
        def Xform "Kit" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {{
            def Cube "Shape" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]) {{ {ON_ICE} }}
        }} }}"""
    assert imported(write_usda(tmp_path, prims))[0].colliders[0].material.name == "Ice"


def test_a_collider_mass_inside_an_instance_is_ignored_with_a_word_and_written_back(tmp_path):
    prims = _instanced_crate(inside="float physics:mass = 3; float physics:density = 200")
    asset, report = imported(
        write_usda(tmp_path, prims.replace('"PhysicsCollisionAPI"', '"PhysicsCollisionAPI", "PhysicsMassAPI"'))
    )
    assert (asset.colliders[0].settings.mass, asset.colliders[0].settings.density) == (None, 200)
    assert any("reads only the density" in str(entry) for entry in report)
    stage, _ = exported(tmp_path / "out.usda")
    assert stage.GetPrimAtPath("/World/Crate/Shape").GetAttribute("physics:mass").Get() == 3


def test_an_unused_material_goes_out_again(tmp_path):
    imported(write_usda(tmp_path, f'{ICE}\ndef Cube "Crate" {BODY} {{ }}'))
    stage, _ = exported(tmp_path / "out.usda")
    assert stage.GetPrimAtPath("/World/Ice").GetAttribute("physics:density").Get() == 900


def test_a_filtered_pair_on_a_plain_prim_is_ignored_and_kept(tmp_path):
    prims = f"""def Cube "Floor" {COLLIDER} {{ }}
    def Xform "Holder" (prepend apiSchemas = ["PhysicsFilteredPairsAPI"]) {{
        rel physics:filteredPairs = </World/Floor>
        def Cube "Crate" {BODY} {{ }} }}"""
    asset, report = imported(write_usda(tmp_path, prims))
    assert asset.filtered_pairs == [] and any("PhysX reads it on a body" in str(entry) for entry in report)
    stage, _ = exported(tmp_path / "out.usda")
    assert stage.GetPrimAtPath("/World/Holder").GetRelationship("physics:filteredPairs").GetTargets()
    assert not stage.GetPrimAtPath("/World/Holder/Crate").HasRelationship("physics:filteredPairs")


@pytest.mark.parametrize(("is_root", "covered"), [(False, {"Outer", "Part"}), (True, {"Outer", "Part", "Link"})])
def test_a_filtered_body_stands_for_its_compound_or_its_articulation(tmp_path, is_root, covered):
    outer = add_cube("Outer", body=True)
    add_cube("Part", (1, 0, 0), parent=outer)
    add_cube("Inner", (3, 0, 0), parent=outer, body=True)
    add_joint("Hinge", "REVOLUTE", (0, 1, 0), outer, add_cube("Link", (0, 2, 0), body=True))
    outer.physics_assets.articulation.enabled = is_root
    outer.physics_assets.filtered.add().object = add_cube("Floor", (0, 0, -2))
    exported(tmp_path / "out.usda", nested_bodies="KEEP")
    asset, _ = read(tmp_path / "out.usda")
    [(ours, _)] = filtered_colliders(asset)
    assert {asset.colliders[number].node.parent.name for number in ours} == covered
    assert named(asset.bodies, "Inner").node.parent.name == "Outer"


@pytest.mark.parametrize(("written", "meant"), [(None, 5e-3), (5e-5, 5e-5)])
def test_a_sleep_threshold_at_the_schemas_default_is_not_the_same_as_none(tmp_path, written, meant):
    line = f"float physxRigidBody:sleepThreshold = {written}" if written else ""
    schemas = '["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxRigidBodyAPI"]'
    asset, _ = imported(write_usda(tmp_path, f'def Cube "Crate" (prepend apiSchemas = {schemas}) {{ {line} }}'))
    assert asset.bodies[0].settings.sleep_threshold == pytest.approx(meant)
    stage, _ = exported(tmp_path / "out.usda")
    assert stage.GetPrimAtPath("/World/Crate").GetAttribute("physxRigidBody:sleepThreshold").Get() == pytest.approx(
        written
    )
