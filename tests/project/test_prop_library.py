"""`physics-assets rig`."""

import json
import subprocess
import sys

import bpy
import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdPhysics

from physics_assets import cli
from support.props import primitive


@pytest.fixture
def library(scene, tmp_path):
    """A cube of 0.2 m, far from the origin, in four formats and with a camera; and a broken file."""
    (folder := tmp_path / "library").mkdir()
    primitive("cube", "Cube", (5, -3, 2), scale=(0.1, 0.1, 0.1))
    bpy.ops.object.camera_add()
    bpy.ops.export_scene.gltf(filepath=str(folder / "a.glb"))
    bpy.ops.export_scene.fbx(filepath=str(folder / "b.fbx"))
    bpy.ops.wm.obj_export(filepath=str(folder / "c.obj"))
    bpy.ops.wm.stl_export(filepath=str(folder / "c.stl"))
    (folder / "broken.glb").write_bytes((folder / "a.glb").read_bytes()[:100])
    return folder


def statuses(capsys, *arguments):
    status = cli.main(["rig", *map(str, arguments), "--json"])
    files = json.loads(capsys.readouterr().out)["files"]
    return status, [each["status"] for each in files], files


def test_each_file_becomes_a_prop_a_bad_one_stops_nothing_and_a_second_run_skips(library, tmp_path, capsys):
    capsys.readouterr()
    arguments = library, "--out", tmp_path / "out", "--material", "OAK"
    status, states, files = statuses(capsys, *arguments)
    assert (status, states) == (2, ["rigged", "rigged", "failed", "rigged", "rigged"])
    props = [each for each in files if each["output"]]
    assert len({each["output"] for each in props}) == 4
    for each in props:
        stage = Usd.Stage.Open(each["output"])
        (body,) = [prim for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
        bounds = UsdGeom.BBoxCache(0, ["default"]).ComputeWorldBound(body).ComputeAlignedRange()
        assert np.array([bounds.min, bounds.max]) == pytest.approx(
            np.array([(-0.1, -0.1, 0), (0.1, 0.1, 0.2)]), abs=1e-5
        )
        assert each["mass"] == pytest.approx(750 * 0.2**3, rel=1e-3)

    (library / "broken.glb").unlink()
    assert statuses(capsys, *arguments)[:2] == (0, ["up to date"] * 4)
    (library / "c.obj").write_text((library / "c.obj").read_text() + "# changed\n")
    (edited := tmp_path / "out" / "a.usda").write_text(text := edited.read_text() + "# mine\n")
    assert statuses(capsys, *arguments)[:2] == (2, ["failed", "up to date", "rigged", "up to date"])
    assert edited.read_text() == text


def test_runs_that_share_a_folder_make_each_prop_once(library, tmp_path):
    (library / "broken.glb").unlink()
    command = [sys.executable, "-P", "-m", "physics_assets", "rig", library, "--out", tmp_path / "out", "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    files = [each for run in runs for each in json.loads(run.communicate(timeout=300)[0])["files"]]
    assert sorted(each["status"] for each in files) == ["rigged"] * 4 + ["up to date"] * 4
    assert len(list((tmp_path / "out").glob("*.usda"))) == 4
