"""What an export adds so that PhysX does what was previewed: a collider's pieces, and the solver's settings."""

import itertools
import runpy

import bpy
import numpy as np
import pytest
from pxr import UsdGeom

from physics_assets.addon import api
from physics_assets.addon.scene.reader import read_scene
from physics_assets.model.settings import BodySettings
from support.files import ROOT
from support.physx import run_physx
from support.props import box, mass_of, select
from support.stages import colliding, differences, prims_with, world_matrix
from support.usd import add_cube, exported, imported, read, write_usda

pytestmark = pytest.mark.usefixtures("scene")

PARTS = (((0, 0, 0.5), (1.0, 0.4, 0.1)), ((-0.45, 0, 0.225), (0.1, 0.4, 0.45)), ((0.45, 0, 0.225), (0.1, 0.4, 0.45)))
VOLUME = sum(np.prod(size) for _, size in PARTS)
DEFAULT = BodySettings().position_iterations


def bench(shape="CONVEX_DECOMPOSITION"):
    parts = [box("Bench", *part) for part in PARTS]
    select(*reversed(parts))
    bpy.ops.object.join()
    api.add_body(parts[0], density=500)
    api.add_collider(parts[0], shape)
    return parts[0]


def corners(stage):
    """Of all the meshes that collide, in the stage's world."""
    meshes = [each for each in colliding(stage) if each.IsA(UsdGeom.Mesh) and "piece" in each.GetName()]
    points = [(np.array(each.GetAttribute("points").Get()), world_matrix(stage, each.GetPath())) for each in meshes]
    return np.vstack([local @ world[:3, :3].T + world[:3, 3] for local, world in points])


def test_the_previewed_hulls_and_mass_are_written_in_the_stages_units(tmp_path):
    bench().scale = 2, 1, 1
    stage, _ = exported(tmp_path / "out.usda", meters_per_unit=0.01, up_axis="Y")
    assert [each.GetAttribute("physics:approximation").Get() for each in colliding(stage)] == ["convexHull"] * 3
    assert np.allclose([corners(stage).min(0), corners(stage).max(0)], [(-100, 0, -20), (100, 55, 20)], atol=1e-3)
    (body,) = prims_with(stage, "PhysicsRigidBodyAPI")
    assert body.GetAttribute("physics:mass").Get() == pytest.approx(2 * 500 * VOLUME)


@pytest.mark.parametrize("shape", ["CONVEX_DECOMPOSITION", "SPHERE_FILL"])
def test_pieces_are_read_back_as_one_collider_however_often(shape, tmp_path):
    obj = bench(shape)
    obj.physics_assets.collider.fill_voxel_resolution, obj.physics_assets.collider.max_spheres = 10_000, 12
    api.filter_pairs([obj, add_cube("Ghost", body=True)])
    mass, paths = mass_of("Bench").mass, [tmp_path / f"{each}.usda" for each in range(3)]
    exported(paths[0])
    for source, target in itertools.pairwise(paths):
        asset, report = imported(source)
        (collider,) = [each for each in asset.colliders if each.settings.shape != "BOX"]
        assert (collider.settings.shape, collider.settings.collides, len(collider.mesh.vertices)) == (shape, True, 24)
        assert not list(report) and mass_of("Bench").mass == pytest.approx(mass)
        assert not any("piece" in each.name for each in (*bpy.data.objects, *bpy.data.meshes))
        exported(target)
    assert differences(paths[1], paths[2]) == []


def test_pieces_have_their_meshs_material_and_filters(tmp_path):
    obj = bench()
    api.apply_preset(obj, "OAK")
    obj.physics_assets.body.enabled = False
    api.filter_pairs([add_cube("Ghost", body=True), obj])
    api.add_to_group(obj, "Furniture").physics_assets.include_children = False
    stage, _ = exported(tmp_path / "out.usda")
    pieces = [each for each in colliding(stage) if each.IsA(UsdGeom.Mesh)]
    (ghost,) = prims_with(stage, "PhysicsRigidBodyAPI")
    (group,) = [each for each in stage.Traverse() if each.GetTypeName() == "PhysicsCollisionGroup"]
    assert len(pieces) == 3
    for piece in pieces:
        assert piece.GetRelationship("material:binding:physics").GetTargets()[0].name == "Oak"
        assert piece.GetPath() in group.GetRelationship("collection:colliders:includes").GetTargets()
        pairs = [each.GetRelationship("physics:filteredPairs") for each in (ghost, piece)]
        assert {ghost.GetPath(), piece.GetPath()} & {target for each in pairs if each for target in each.GetTargets()}


def test_an_imported_decomposition_is_left_to_physx(tmp_path):
    bench().physics_assets.collider.export_pieces = False
    exported(tmp_path / "first.usda")
    imported(tmp_path / "first.usda")
    stage, _ = exported(tmp_path / "second.usda")
    assert [each.GetAttribute("physics:approximation").Get() for each in colliding(stage)] == ["convexDecomposition"]


def test_pieces_whose_mesh_was_switched_on_elsewhere_are_plain_colliders(tmp_path):
    bench()
    exported(path := tmp_path / "out.usda")
    path.write_text(path.read_text().replace("collisionEnabled = 0", "collisionEnabled = 1"))
    assert len(read(path)[0].colliders) == 4


def test_a_layer_of_edits_keeps_renews_and_drops_the_files_pieces(tmp_path):
    bench()
    exported(source := tmp_path / "bench.usda")
    imported(source)
    mesh = next(each for each in bpy.data.objects if each.physics_assets.collider.enabled)
    assert not exported(tmp_path / "same.usda", edits_only=True)[0].GetRootLayer().rootPrims
    for vertex in mesh.data.vertices:
        vertex.co.y *= 2
    stage, _ = exported(tmp_path / "wider.usda", edits_only=True)
    assert len(colliding(stage)) == 3 and np.ptp(corners(stage)[:, 1]) == pytest.approx(0.8)
    mesh.physics_assets.collider.shape = "CONVEX_HULL"
    stage, _ = exported(tmp_path / "hull.usda", edits_only=True)
    assert [str(each.GetPath()) for each in colliding(stage)] == [mesh.physics_assets.usd.path]


def test_a_layer_of_edits_gives_pieces_to_a_mesh_that_is_its_own_body(tmp_path):
    bench().physics_assets.collider.export_pieces = False
    stage, _ = exported(tmp_path / "first.usda")
    mesh = colliding(stage)[0]
    arrays = (("point3f[]", "points"), ("int[]", "faceVertexCounts"), ("int[]", "faceVertexIndices"))
    text = "\n".join(f"{kind} {name} = {mesh.GetAttribute(name).Get()}" for kind, name in arrays)
    imported(write_usda(tmp_path, f'def Mesh "Bench" {{ {text} }}'))
    api.add_body(bpy.data.objects["Bench"])
    api.add_collider(bpy.data.objects["Bench"], "CONVEX_DECOMPOSITION")
    stage, report = exported(tmp_path / "edits.usda", edits_only=True)
    assert [each.GetPath().HasPrefix("/World/Bench") for each in colliding(stage)] == [True] * 3
    assert len(read(tmp_path / "edits.usda")[0].colliders) == 1 and "does not" not in str(report)


def iterations(stage):
    name = "physxRigidBody:solverPositionIterationCount"
    return {each.GetAttribute(name).Get() or DEFAULT for each in prims_with(stage, "PhysicsRigidBodyAPI")}


def test_a_rig_gets_iterations_unless_they_were_set_or_imported(tmp_path):
    runpy.run_path(str(ROOT / "examples" / "desk_lamp.py"))["build"]()
    stage, report = exported(tmp_path / "tuned.usda")
    assert min(iterations(stage)) >= 64 and "position_iterations" in str(report)
    assert {each.settings.position_iterations for each in read_scene(bpy.context).asset.bodies} == {DEFAULT}
    assert iterations(exported(tmp_path / "plain.usda", tune_solver=False)[0]) == {DEFAULT}
    next(
        each for each in bpy.data.objects if each.physics_assets.body.enabled
    ).physics_assets.body.position_iterations = 8
    assert iterations(exported(tmp_path / "set.usda")[0]) == {8, DEFAULT}
    imported(tmp_path / "plain.usda")
    assert iterations(exported(tmp_path / "again.usda")[0]) == {DEFAULT}


@pytest.mark.physx
def test_physx_rests_the_bench_on_the_floor_with_the_previewed_mass(tmp_path):
    bench()
    api.add_ground_plane()
    exported(tmp_path / "bench.usda")
    (body,) = run_physx([tmp_path / "bench.usda"], tmp_path, substeps=1)["bench"]["bodies"]
    assert body["mass"] == pytest.approx(500 * VOLUME, rel=1e-4)
    assert body["position"][-1][2] == pytest.approx(0.5, abs=1e-3)
