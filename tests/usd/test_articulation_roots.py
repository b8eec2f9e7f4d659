"""A cabinet with a drawer and a two-part door, and an articulation root in several places, beside PhysX's motion."""

import json

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from physics_assets.addon.scene.reader import read_scene
from physics_assets.model.kinematics import joint_trees
from support.files import DATA
from support.motion import assert_same_motion
from support.physx import run_physx
from support.props import track
from support.usd import exported, imported

SCENES = DATA / "articulation_roots"
EXPECTED = {
    # The finding, the links of each tree, and where the fix leaves roots.
    "on_a_static_collider": ("ignored-root", [], []),
    "on_a_static_body_above_its_doors": ("articulation-link", [], []),
    "on_a_static_collider_above_its_doors": ("welded-base", [["Door", "Flap"], ["Drawer"]], ["Door"]),
    "above_a_kinematic_body": ("ignored-root", [], ["Door"]),
    "on_a_joint_to_a_collider": ("ignored-root", [], ["Door"]),
}


def recorded(name):
    return json.loads((SCENES / f"{name}.json").read_text())


def fixed(name):
    imported(SCENES / f"{name}.usda")
    api.fix(api.check())


@pytest.mark.parametrize("name", EXPECTED)
def test_the_preview_moves_as_physx_does(scene, name):
    asset, _ = imported(SCENES / f"{name}.usda")
    assert [[link.node.name for link in tree.links] for tree in joint_trees(asset)] == EXPECTED[name][1]
    assert_same_motion(recorded(name), api.simulate(2))


@pytest.mark.parametrize("name", EXPECTED)
def test_one_fix_frees_every_door_and_drawer(scene, name):
    code, _, roots = EXPECTED[name]
    imported(SCENES / f"{name}.usda")
    (finding,) = api.check()
    assert finding.code == code
    api.fix(finding)
    assert api.check() == []
    assert [each.node.name for each in read_scene(bpy.context).asset.articulations] == roots
    motion = api.simulate(0.6)
    assert all(np.ptp(track(motion, part)[:, 2]) > 0.1 for part in ("Door", "Flap", "Drawer"))


@pytest.mark.physx
def test_physx_moves_the_exports_as_the_preview_does_before_and_after_the_fix(scene, tmp_path):
    previews = {}
    for name in EXPECTED:
        imported(SCENES / f"{name}.usda")
        exported(tmp_path / f"{name}.usda")
        fixed(name)
        exported(tmp_path / f"{name}_fixed.usda")
        previews[name] = api.simulate(2)
    physx = run_physx(sorted(tmp_path.glob("*.usda")), tmp_path, 2, 8)
    free = {"tolerance": recorded("on_a_static_collider")["tolerance"]}
    for name in EXPECTED:
        assert_same_motion(recorded(name), physx[name])
        assert_same_motion(free | physx[f"{name}_fixed"], previews[name])
