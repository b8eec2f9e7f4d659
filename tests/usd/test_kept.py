"""A whole export gives back what an imported file said, or says what it lost."""

import bpy
import numpy as np
import pytest
from pxr import Sdf, Usd, UsdGeom

from physics_assets.addon import api
from support.files import DATA
from support.stages import KEPT, colliding, differences, open_stage, statements, world_matrix
from support.textures import saved
from support.usd import BODY, add_cube, exported, imported, write_usda

pytestmark = pytest.mark.usefixtures("scene")

# The same place, frame or mesh may be said in other words.
RESTATED = ("xformOp", "physics:local", "points", "faceVertex", "variants", "type")


def kept(name):
    return DATA / "kept_usd" / f"{name}.usda"


def referenced(path, translation):
    stage = Usd.Stage.CreateInMemory()
    prim = UsdGeom.Xform.Define(stage, "/Holder")
    prim.AddTranslateOp().Set(translation)
    stage.DefinePrim("/Holder/Asset").GetReferences().AddReference(str(path))
    return stage


@pytest.mark.parametrize("source", KEPT, ids=lambda path: path.stem)
def test_all_that_a_file_says_comes_back(source, tmp_path):
    imported(source)
    stage, _ = exported(tmp_path / "out.usda")
    said, original = statements(source), open_stage(source)
    changed = [key for key in differences(source, tmp_path / "out.usda") if key in said]
    assert [key for key in changed if not key[1].startswith(RESTATED)] == []
    for prim in (each for each in original.Traverse() if each.IsA(UsdGeom.Xformable)):
        for time in (0, 12, 24):
            matrices = (world_matrix(each, prim.GetPath(), time) for each in (original, stage))
            assert np.allclose(*matrices, atol=1e-5), prim


def test_a_flattened_variant_set_is_reported(tmp_path):
    imported(kept("variants"))
    assert "flattened to light, without heavy" in str(exported(tmp_path / "out.usda")[1])


def test_omnipbr_shows_in_blender(tmp_path):
    saved((1, 0, 0), tmp_path / "rust.png")
    text = kept("omnipbr").read_text()
    extra = (
        "float inputs:metallic_constant = 0.75\nfloat inputs:reflection_roughness_constant = 0.25\ntoken outputs:out"
    )
    (tmp_path / "plain.usda").write_text(text.replace("token outputs:out\n", f"{extra}\n"))
    imported(tmp_path / "plain.usda")
    inputs = next(each for each in bpy.data.materials["Red"].node_tree.nodes if each.type == "BSDF_PRINCIPLED").inputs
    assert tuple(inputs["Base Color"].default_value) == (1, 0, 0, 1)
    assert (inputs["Metallic"].default_value, inputs["Roughness"].default_value) == (0.75, 0.25)
    texture = "asset inputs:diffuse_texture = @./rust.png@\ntoken outputs:out\n"
    (tmp_path / "textured.usda").write_text(text.replace("token outputs:out\n", texture))
    imported(tmp_path / "textured.usda")
    assert [
        each.image.size[0] > 0 for each in bpy.data.materials["Red"].node_tree.nodes if each.type == "TEX_IMAGE"
    ] == [True]


def test_an_edited_material_gets_blenders_shader_and_a_word(tmp_path):
    imported(kept("omnipbr"))
    shader = next(each for each in bpy.data.materials["Red"].node_tree.nodes if each.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = 0, 1, 0, 1
    stage, report = exported(tmp_path / "out.usda")
    colours = [each.GetAttribute("inputs:diffuseColor").Get() for each in stage.Traverse()]
    assert [tuple(each) for each in colours if each] == [(0, 1, 0)]
    assert not stage.GetPrimAtPath("/R/Red/S") and "Red" in str(report)


def test_a_referenced_robot_takes_its_nested_links_along(tmp_path):
    imported(kept("nested_links"))
    exported(tmp_path / "out.usda")
    assert np.allclose(
        world_matrix(referenced(tmp_path / "out.usda", (0, 10, 0)), "/Holder/Asset/A/B")[:3, 3], (3, 10, 0)
    )


def test_a_reference_brings_no_scene_floor_or_light(tmp_path):
    add_cube("Crate", body=True)
    api.add_ground_plane()
    bpy.ops.object.light_add()
    whole, _ = exported(tmp_path / "out.usda")
    stage = referenced(tmp_path / "out.usda", (0, 0, 0))
    surroundings = {"PhysicsScene", "Plane", "SphereLight"}
    assert surroundings <= {each.GetTypeName() for each in whole.Traverse()}
    assert not surroundings & {each.GetTypeName() for each in stage.Traverse()} and len(colliding(stage)) == 1


@pytest.mark.parametrize("edits_only", [False, True])
def test_a_kept_inertia_goes_when_the_inertia_is_edited(edits_only, tmp_path):
    imported(kept("newton_inertia"))
    bpy.data.objects["A"].physics_assets.body.inertia = 2, 2, 2
    stage, report = exported(tmp_path / "out.usda", edits_only=edits_only)
    assert not stage.GetPrimAtPath("/R/A").GetAttribute("newton:inertia").HasAuthoredValue()
    assert "newton:inertia" in str(report)


@pytest.mark.parametrize("edits_only", [False, True])
def test_a_mimic_goes_with_its_leader(edits_only, tmp_path):
    prims = f"""
        def Cube "A" {BODY} {{ }}
        def Cube "B" {BODY} {{ }}
        def PhysicsRevoluteJoint "Leader" {{ rel physics:body1 = </World/A> }}
        def PhysicsRevoluteJoint "Follower" (prepend apiSchemas = ["NewtonMimicAPI"]) {{
            rel physics:body1 = </World/B>
            rel newton:mimicJoint = </World/Leader> }}
    """
    imported(write_usda(tmp_path, prims))
    bpy.data.objects.remove(bpy.data.objects["Leader"])
    stage, report = exported(tmp_path / "out.usda", edits_only=edits_only)
    follower = stage.GetPrimAtPath("/World/Follower")
    assert "NewtonMimicAPI" not in follower.GetPrimTypeInfo().GetAppliedAPISchemas() and "no leader" in str(report)
    assert not any(Sdf.Path("/World/Leader") in each.GetTargets() for each in follower.GetRelationships())
