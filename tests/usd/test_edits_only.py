"""An export of the edits only: a layer over the imported file, judged by composing it in USD."""

import random
import shutil

import bpy
import numpy as np
import pytest
from pxr import Sdf, UsdGeom

from physics_assets import cli
from physics_assets.addon import api
from physics_assets.addon.scene.reader import read_scene
from physics_assets.model.mass import mass_properties
from physics_assets.model.report import AssetError
from support.files import DATA, STAGES, shared_files
from support.stages import KEPT, colliding, differences, open_stage, prims_with, world_matrix
from support.usd import BODY, COLLIDER, add_cube, exported, imported, placed, read, write_usda

pytestmark = pytest.mark.usefixtures("scene")

TETRAHEDRON = """
    point3f[] points = [(0,0,0), (20,0,0), (0,20,0), (0,0,20)]
    int[] faceVertexCounts = [3, 3, 3, 3]
    int[] faceVertexIndices = [0,2,1, 0,1,3, 0,3,2, 1,2,3]
"""
CENTIMETERS = 'metersPerUnit = 0.01; upAxis = "Y"'


def kept(name, folder):
    shutil.copy(DATA / "kept_usd" / "notes.txt", folder)
    return shutil.copy(DATA / "kept_usd" / f"{name}.usda", folder) and folder / f"{name}.usda"


def edits(source):
    path = source.with_name("edits.usda")
    return path, exported(path, edits_only=True)[1]


def opinions(path):
    found, layer = [], Sdf.Layer.OpenAsAnonymous(str(path))
    layer.Traverse("/", lambda each: found.append(str(each)) if each.IsPropertyPath() else None)
    return found


def two_boxes(folder, **options):
    prims = f"""
        def Cube "A" {BODY} {{ float physics:mass = 2 {placed(0, 0, 0)} }}
        def Cube "B" {BODY} {{ float physics:mass = 3 {placed(5, 0, 0)} }}
        def PhysicsRevoluteJoint "Hinge" {{
            rel physics:body0 = </World/A>
            rel physics:body1 = </World/B>
            point3f physics:localPos0 = (5, 0, 0) }}
    """
    return write_usda(folder, prims, **options)


@pytest.mark.parametrize(
    "source",
    [*KEPT, *shared_files("data/usd", "gz_upAxisY.usda", "newton_ant.usda")],
    ids=lambda path: path and path.stem,
)
def test_with_no_edit_the_layer_is_empty(source, tmp_path):
    imported(source)
    stage, report = exported(tmp_path / "edits.usda", edits_only=True)
    assert not stage.GetRootLayer().rootPrims and all(each.field.startswith("check ") for each in report)
    assert stage.GetRootLayer().subLayerPaths[0].startswith("../")
    assert differences(source, tmp_path / "edits.usda") == []


def test_one_changed_mass_is_one_opinion_in_the_files_units(tmp_path):
    source = two_boxes(tmp_path, metadata=f"{CENTIMETERS}; kilogramsPerUnit = 0.001")
    before = source.read_bytes()
    imported(source)
    bpy.data.objects["A"].physics_assets.body.mass = 0.5
    path, _ = edits(source)
    assert opinions(path) == ["/World/A.physics:mass"]
    assert open_stage(path).GetAttributeAtPath("/World/A.physics:mass").Get() == pytest.approx(500)
    assert source.read_bytes() == before


def test_a_visual_asset_is_rigged_by_a_layer(tmp_path):
    meshes = "".join(
        f'def Mesh "{name}" {{ {TETRAHEDRON} {placed(x, 0, 0)} }}\n' for name, x in (("Lid", 0), ("Tub", 30))
    )
    source = write_usda(tmp_path, meshes, CENTIMETERS)
    imported(source)
    lid, tub = bpy.data.objects["Lid"], bpy.data.objects["Tub"]
    for each in (lid, tub):
        api.add_body(each, mass=1.5)
        api.add_collider(each, "CONVEX_HULL")
    api.add_joint(tub, lid, "REVOLUTE", location=(0.25, 0, 0), axis="Z", name="Hinge")
    path, _ = edits(source)
    stage = open_stage(path)
    assert not any("points" in each or "/Lid.xformOp" in each for each in opinions(path))
    assert (
        [each.GetName() for each in colliding(stage)]
        == ["Lid", "Tub"]
        == [each.GetName() for each in prims_with(stage, "PhysicsRigidBodyAPI")]
    )
    assert np.allclose(stage.GetAttributeAtPath("/World/Tub/Hinge.physics:localPos0").Get(), (-5, 0, 0), atol=1e-4)
    assert UsdGeom.GetStageUpAxis(stage) == "Y" and stage.GetDefaultPrim().GetName() == "World"


def test_moved_added_and_removed_parts(tmp_path):
    source = two_boxes(tmp_path)
    imported(source)
    bpy.data.objects["A"].location.z = 4
    bpy.data.objects.remove(bpy.data.objects["Hinge"])
    api.remove_physics(bpy.data.objects["B"], "BODY")
    add_cube("New", (0, 7, 0), body=True)
    stage = open_stage(edits(source)[0])
    assert np.allclose(world_matrix(stage, "/World/A")[:3, 3], (0, 0, 4))
    assert np.allclose(world_matrix(stage, "/World/New")[:3, 3], (0, 7, 0))
    assert not stage.GetPrimAtPath("/World/Hinge").IsActive()
    assert [each.GetName() for each in prims_with(stage, "PhysicsRigidBodyAPI")] == ["A", "New"]


def test_it_works_after_the_blend_and_its_file_were_moved_together(tmp_path):
    (first := tmp_path / "first").mkdir()
    imported(two_boxes(first))
    bpy.ops.wm.save_as_mainfile(filepath=str(first / "rig.blend"))
    second = first.rename(tmp_path / "second")
    bpy.ops.wm.open_mainfile(filepath=str(second / "rig.blend"))
    bpy.data.objects["B"].physics_assets.body.mass = 8
    path, report = edits(second / "asset.usda")
    assert differences(second / "asset.usda", path) == [("/World/B", "physics:mass")] and not list(report)


def test_an_edit_inside_an_instance_opens_that_instance_alone(tmp_path):
    instances = "".join(
        f'def Xform "{name}" (instanceable = true; references = </World/Kit>) {{ {placed(x, 0, 0)} }}\n'
        for name, x in (("Left", 0), ("Right", 5))
    )
    source = write_usda(tmp_path, f'class Xform "Kit" {{ def Sphere "Ball" {COLLIDER} {{ }} }}\n{instances}')
    imported(source)
    bpy.data.objects["Left"].children[0].physics_assets.collider.collides = False
    path, report = edits(source)
    stage = open_stage(path)
    assert [str(each.GetPath()) for each in colliding(stage)] == ["/World/Right/Ball"]
    assert stage.GetPrimAtPath("/World/Right").IsInstance() and "no longer shared" in str(report)


def test_an_edited_mesh_overrides_its_points(tmp_path):
    source = write_usda(tmp_path, f'def Mesh "Rock" {{ {TETRAHEDRON} }}', CENTIMETERS)
    imported(source)
    bpy.data.objects["Rock"].data.vertices[1].co.x *= 2
    stage = open_stage(edits(source)[0])
    assert np.allclose(stage.GetAttributeAtPath("/World/Rock.points").Get()[1], (40, 0, 0))


def test_the_source_is_never_written(tmp_path):
    part = two_boxes(tmp_path, name="part")
    (source := tmp_path / "whole.usda").write_text("#usda 1.0\n(subLayers = [@./part.usda@])\n")
    imported(source)
    for target, cause in ((source, "this is the imported file"), (part, "a part of the imported file")):
        before = target.read_bytes()
        with pytest.raises(AssetError, match=cause):
            api.export_file(target, edits_only=True)
        assert target.read_bytes() == before


def test_a_changed_or_missing_source_is_named(tmp_path):
    source = two_boxes(tmp_path)
    imported(source)
    bpy.data.objects["B"].physics_assets.body.mass = 8
    source.write_text(source.read_text().replace('"B"', '"C"').replace("/B>", "/C>"))
    report = str(edits(source)[1])
    assert "changed since the import" in report and "no longer has this prim" in report
    source.unlink()
    with pytest.raises(AssetError, match=r"asset\.usda: the imported file is not there"):
        edits(source)


def test_it_needs_one_imported_file_and_that_files_units(tmp_path):
    add_cube("Box", body=True)
    with pytest.raises(AssetError, match="no USD file was imported"):
        api.export_file(tmp_path / "edits.usda", edits_only=True)
    imported(two_boxes(tmp_path))
    with pytest.raises(AssetError, match="keep the units and up axis"):
        api.export_file(tmp_path / "edits.usda", edits_only=True, up_axis="Y")
    api.import_file(two_boxes(tmp_path, name="other"))
    with pytest.raises(AssetError, match="select the objects of one"):
        api.export_file(tmp_path / "edits.usda", edits_only=True)


def test_the_chosen_variant_is_imported_and_stays_chosen(tmp_path, capsys):
    source, path = kept("variants", tmp_path), tmp_path / "edits.usda"
    assert cli.main(["convert", str(source), str(path), "--edits-only", "--variant", "Payload=heavy"]) == 0
    stage = open_stage(path)
    assert stage.GetAttributeAtPath("/R/C.physics:mass").Get() == 9 and opinions(path) == []
    assert cli.main(["info", str(source), "--variant", "Payload=none"]) == 2
    assert "the file has Payload=heavy, Payload=light" in capsys.readouterr().err


def _edit_at_random(rng):
    objects = sorted(bpy.context.scene.objects, key=lambda each: each.name)
    obj, other = rng.choice(objects), rng.choice(objects)
    stored = obj.physics_assets
    match rng.randrange(8):
        case 0 if stored.body.enabled:
            stored.body.mass = rng.uniform(1, 9)
        case 1:
            obj.location.x += rng.uniform(1, 2)
        case 2:
            obj.rotation_mode, obj.rotation_euler.z = "XYZ", rng.uniform(0, 3)
        case 3 if not obj.children and len(objects) > 2:
            bpy.data.objects.remove(obj)
        case 4:
            api.remove_physics(obj)
        case 5 if obj.type == "MESH":
            api.add_collider(obj, rng.choice(["BOX", "SPHERE", "CONVEX_HULL"]))
        case 6 if obj is not other and stored.body.enabled and other.physics_assets.body.enabled:
            api.add_joint(obj, other, "SPHERICAL")
        case 7:
            add_cube("Added", (rng.uniform(0, 9), 9, 0), body=True)
    bpy.context.view_layer.update()


def _physics(asset):
    """Each body's mass and centre, and each joint's place, in an order that needs no names."""
    compounds = asset.colliders_by_body()
    bodies = [
        (body, mass_properties(body, compounds[body])) for body in asset.bodies if body.settings.kind == "DYNAMIC"
    ]
    rows = [[np.log(mass.mass), *(body.node.pose @ (*mass.center, 1))[:3]] for body, mass in bodies]
    rows += [[-50, *each.placed()[1][:3, 3]] for each in asset.colliders if each.settings.shape == "SPHERE"]
    return np.array(sorted(rows, key=lambda row: np.dot(row, (1, 0.731, 0.377, 0.119)))), len(asset.colliders)


@pytest.mark.parametrize("seed", range(16))
def test_the_layer_composes_to_the_edited_scene(seed, tmp_path):
    rng = random.Random(seed)
    imported(rng.choice([*KEPT, *sorted(STAGES.glob("*.usda"))]))
    for _ in range(5):
        _edit_at_random(rng)
    exported(tmp_path / "edits.usda", edits_only=True)
    scene, layer = read_scene(bpy.context).asset, read(tmp_path / "edits.usda")[0]
    (ours, our_colliders), (theirs, their_colliders) = _physics(scene), _physics(layer)
    assert (our_colliders, ours.shape) == (their_colliders, theirs.shape)
    assert np.allclose(ours, theirs, atol=2e-3)
