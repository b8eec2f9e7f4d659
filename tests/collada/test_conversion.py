"""Conversion through the Blender scene, to and from USD, with real PhysX as the judge."""

import json

import bpy
import pytest
from pytest import approx

import physics_assets
from physics_assets.addon.exchange import export_file, import_file
from physics_assets.model.report import Report
from support.collada import FIXTURES, load, mass_of, schema_errors
from support.files import PARITY, SHARED, shared_file
from support.motion import assert_same_motion
from support.physx import physx_python, run_physx

pytestmark = pytest.mark.physx

PATTERNS = ("revolute*", "prismatic*", "spherical*", "d6_*", "fixed*", "mass_*", "compound*")
SCENES = sorted(path for pattern in PATTERNS for path in PARITY.glob(f"{pattern}.usda"))
REAL_FILES = sorted(path for path in (SHARED / "data/collada").glob("*.?ae") if not path.name.startswith("handwritten"))


def convert(source, target):
    physics_assets.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    import_file(bpy.context, source, Report())
    export_file(bpy.context, target, Report())
    return target


def there_and_back(source, folder):
    return convert(convert(source, folder / f"{source.stem}.dae"), folder / source.name)


@pytest.fixture(scope="module")
def returned(tmp_path_factory):
    physx_python()
    folder = tmp_path_factory.mktemp("returned")
    return folder, run_physx([there_and_back(scene, folder) for scene in SCENES], folder, 2, 4)


@pytest.mark.parametrize("name", [scene.stem for scene in SCENES])
def test_parity_scenes_move_the_same_after_collada(returned, name):
    folder, trajectories = returned
    assert_same_motion(json.loads((PARITY / f"{name}.json").read_text()), trajectories[name])
    assert schema_errors(folder / f"{name}.dae") == []


def test_openusds_driven_joint_moves_the_same_after_collada(tmp_path):
    original = shared_file("data/usd/openusd_usdPhysicsJoints.usda")
    back = there_and_back(original, tmp_path).rename(tmp_path / "back.usda")
    trajectories = run_physx([original, back], tmp_path, 0.5, 4)
    assert_same_motion(trajectories[original.stem], trajectories["back"])


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    physx_python()
    folder = tmp_path_factory.mktemp("converted")
    return run_physx(
        [convert(path, folder / f"{path.stem}.usdc") for path in (*REAL_FILES, FIXTURES / "arm.dae")], folder, 1, 1
    )


@pytest.mark.parametrize("path", REAL_FILES, ids=lambda path: path.name)
def test_physx_finds_the_same_moving_bodies_and_masses(converted, path):
    asset, _ = load(path)
    moving = [body for body in asset.bodies if body.settings.kind != "STATIC"]
    found = list(converted[path.stem]["bodies"])
    assert len(found) == len(moving)
    for body in moving:
        start, mass = approx(body.node.matrix[:3, 3].tolist(), abs=1e-3), approx(mass_of(asset, body).mass, rel=0.01)
        same = [each for each in found if each["position"][0] == start and each["mass"] == mass]
        assert same, body.node.name
        found.remove(same[0])


def test_the_maya_export_weighs_what_it_should(converted):
    shared_file("data/collada/physx_clean.dae")
    assert sum(body["mass"] for body in converted["physx_clean"]["bodies"]) == approx(2876.6, abs=0.1)


def test_a_robot_holds_its_pose_on_a_fixed_base(converted):
    """Both of the arm's joints are level, so gravity moves nothing."""
    for body in converted["arm"]["bodies"]:
        assert body["position"][-1] == approx(body["position"][0], abs=1e-3)
    assert sorted(body["position"][0][1] for body in converted["arm"]["bodies"]) == approx([0, 1, 1.5], abs=1e-4)
