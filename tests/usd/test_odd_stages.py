"""Holes, hidden instances, concave polygons and several scenes, against recorded PhysX runs."""

import json

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from physics_assets.stepper import record_trajectory
from support.files import DATA
from support.motion import assert_same_motion
from support.physx import run_physx
from support.props import track
from support.usd import BODY, COLLIDER, exported, imported, named, read, write_usda

FOLDER = DATA / "odd_usd"
SCENES = sorted(FOLDER.glob("*.usda"))


def recording(path):
    return json.loads((FOLDER / f"{path.stem}.json").read_text())


@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.stem)
def test_it_moves_as_in_physx_from_the_file_and_from_blender(scene, path):
    for asset in (read(path)[0], imported(path)[0]):
        assert_same_motion(recording(path), record_trajectory(asset, 2))


@pytest.mark.physx
def test_physx_moves_it_the_same_after_a_round_trip(scene, tmp_path):
    for path in SCENES:
        imported(path)
        exported(tmp_path / path.name)
    motion = run_physx(sorted(tmp_path.glob("*.usda")), tmp_path, 2, 8)
    for path in SCENES:
        assert_same_motion(recording(path), motion[path.stem])


@pytest.mark.parametrize("name", ["concave_ngon", "concave_left_handed"])
def test_triangulating_opens_the_notch(scene, name):
    imported(FOLDER / f"{name}.usda")
    (finding,) = [each for each in api.check() if each.code == "concave-polygon"]
    api.fix(finding)
    assert "concave-polygon" not in [each.code for each in api.check()]
    assert track(api.simulate(0.6), "InNotch")[-1, 2] == pytest.approx(0.1, abs=0.01)


def test_a_hole_takes_its_uvs_and_its_place_in_a_subset_with_it(scene, tmp_path):
    prims = f"""
        def Material "Red" {{ }}
        def Mesh "Deck" {COLLIDER} {{
            point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0), (2, 1, 0)]
            int[] faceVertexCounts = [4, 4]
            int[] faceVertexIndices = [0, 1, 2, 3, 1, 4, 5, 2]
            int[] holeIndices = [0]
            texCoord2f[] primvars:st = [(0, 0), (0, 0), (0, 0), (0, 0), (1, 0), (2, 0), (2, 1), (1, 1)] (
                interpolation = "faceVarying"
            )
            def GeomSubset "Part" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
                uniform token familyName = "materialBind"
                int[] indices = [1]
                rel material:binding = </World/Red> }} }}
    """
    imported(write_usda(tmp_path, prims))
    mesh = bpy.data.objects["Deck"].data
    (face,) = mesh.polygons
    np.testing.assert_allclose([each.uv for each in mesh.uv_layers[0].data], [(1, 0), (2, 0), (2, 1), (1, 1)])
    assert mesh.materials[face.material_index].name == "Red"


def test_an_invisible_instance_is_not_rendered(scene):
    asset, _ = imported(FOLDER / "instancer_static.usda")
    assert [each.node.collision_only for each in asset.colliders if "Post" in each.node.name] == [False, True, False]


def test_what_names_only_a_missing_scene_is_switched_off(tmp_path):
    owner = "rel physics:simulationOwner = </Gone>"
    asset, report = read(
        write_usda(tmp_path, f'def Cube "A" {BODY} {{ {owner} }}\ndef Cube "B" {COLLIDER} {{ {owner} }}')
    )
    assert named(asset.bodies, "A").settings.disable_simulation
    assert not named(asset.colliders, "B").settings.collides
    assert [entry.subject for entry in report if entry.is_error] == ["/World/A", "/World/B"]
