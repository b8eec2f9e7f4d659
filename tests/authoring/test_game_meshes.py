"""Colliders to Meshes, judged by the files that Blender's own exporters write."""

import json
import re

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from physics_assets.addon import api
from support.props import asset, box, primitive, select
from support.workpieces import open_crate

ops = bpy.ops.physics_assets


def in_world(obj):
    bpy.context.view_layer.update()
    return np.array([obj.matrix_world @ each.co for each in obj.data.vertices])


def is_convex_and_outward(obj):
    points, faces = in_world(obj), [list(face.vertices) for face in obj.data.polygons]
    sign = np.sign(obj.matrix_world.determinant())
    normals = [sign * np.cross(points[b] - points[a], points[c] - points[a]) for a, b, c, *_ in faces]
    return all(((points - points[face[0]]) @ normal).max() < 1e-4 for face, normal in zip(faces, normals, strict=True))


@pytest.mark.parametrize("unit", [1, 0.01])
def test_unreal_gets_a_prefix_for_each_shape_where_the_preview_has_it(scene, unit):
    scene.unit_settings.scale_length = unit
    root = box("Root", (1, 2, 3), (1, 2, 3), rotation=(0.3, 0, 1), scale=(2, 2, -2))
    ball = primitive("uv_sphere", "Ball", (3, 0, 0), parent=root)
    pipe = primitive("cylinder", "Pipe", (0, 4, 0), parent=root)
    pill = primitive("cylinder", "Pill", (0, -4, 0), parent=root, radius=0.2)
    api.add_collider(pill, "CAPSULE")
    api.add_body(root, colliders=True)
    report = api.Report()
    made = {obj.name: obj for obj in api.colliders_to_meshes(root, "UNREAL", report)}
    assert made.keys() == {"UBX_Root_00", "USP_Ball_00", "UCX_Pipe_00", "UCP_Pill_00"}
    assert [(each.kind, each.subject) for each in report] == [("approximated", "Pipe")]
    for obj, source in zip(made.values(), (each.parent for each in made.values()), strict=True):
        assert source in (root, ball, pipe, pill) and is_convex_and_outward(obj)
        for end in (np.min, np.max):
            assert end(in_world(obj), axis=0) == pytest.approx(
                end(in_world(source), axis=0), abs=0.25 if source == pill else 0.03
            )


def test_a_vessel_stays_hollow_in_the_fbx_and_comes_back_as_its_colliders(scene, tmp_path):
    select(crate := open_crate())
    api.add_body(crate, colliders=True)
    ops.colliders_to_meshes(engine="UNREAL")
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "crate.fbx"), use_selection=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.fbx_import(filepath=str(tmp_path / "crate.fbx"))
    hulls = [obj for obj in bpy.data.objects if obj.name != "Crate"]
    assert len(hulls) >= 5 and all(re.fullmatch(r"UCX_Crate_\d\d", obj.name) for obj in hulls)
    trees = [BVHTree.FromPolygons(in_world(obj).tolist(), [f.vertices for f in obj.data.polygons]) for obj in hulls]
    hits = [hit[2] for tree in trees if (hit := tree.ray_cast((0.01, 0.02, 1), (0, 0, -1))[0])]
    assert 0 < max(hits) < 0.03
    api.add_body(bpy.data.objects["Crate"], colliders=True)
    assert len(asset().colliders) == len(hulls)


def test_godot_gets_suffixes_and_a_second_run_replaces_the_first(scene, tmp_path):
    api.add_collider(ring := primitive("torus", "Ring"))
    api.add_body(crate := box("Crate", (3, 0, 0)), colliders=True)
    select(crate)
    ops.add_collision_child()
    api.colliders_to_meshes(crate, "UNREAL")
    select(ring, crate)
    ops.colliders_to_meshes(engine="GODOT")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.gltf"), export_format="GLTF_SEPARATE", use_selection=True)
    names = {node["name"] for node in json.loads((tmp_path / "a.gltf").read_text())["nodes"]}
    assert names == {"Ring", "Ring_00-colonly", "Crate", "Crate_00-convcolonly"}
    assert "UBX_Crate_00" not in bpy.data.objects


@pytest.mark.parametrize("engine", ["UNREAL", "GODOT"])
def test_the_copies_never_collide_here(scene, engine):
    api.add_body(crate := box("Crate"), colliders=True)
    api.colliders_to_meshes(crate, engine)
    api.add_body(crate, colliders=True)
    assert [each.node.name for each in asset().colliders] == ["Crate"]


def test_what_cannot_be_made_is_refused_with_the_cause(scene):
    api.add_collider(long := box("x" * 60))
    for obj, cause in ((box("Bare"), "no collider"), (api.add_ground_plane(), "plane"), (long, "shorten")):
        with pytest.raises(api.AssetError, match=cause):
            api.colliders_to_meshes(obj)
    assert len(scene.objects) == 3
