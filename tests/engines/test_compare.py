"""Compare and Match, with the real engines."""

import json
import math
import random

import bpy
import numpy as np
import pytest

from physics_assets import cli
from physics_assets.addon import api
from support.files import ROOT
from support.overlays import bounds
from support.physx import physx_python
from support.previewing import box, floor, hinge, ops, session, where
from support.props import build_example


@pytest.fixture
def physx(scene, monkeypatch):
    monkeypatch.setenv("PHYSICS_ASSETS_PHYSX_PYTHON", physx_python())


@pytest.mark.parametrize("engine", ["physx", "mujoco"])
def test_the_lamp_agrees(engine, scene, request, tmp_path, capsys):
    if engine == "physx":
        request.getfixturevalue("physx")
    build_example("desk_lamp")
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "lamp.blend"))
    assert cli.main(["compare", str(path), "--engine", engine]) == 0
    assert "agrees with the preview for 2 s" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["cabinet", "cart"])
def test_the_everyday_rigs_agree_with_physx(physx, name):
    build_example(name)
    assert api.compare() == []


def test_the_joint_that_opens_most_is_named(physx, capsys):
    assert cli.main(["compare", str(ROOT / "benchmarks" / "scenes" / "chain.usdc"), "--seconds", "1", "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    joints = [each for each in found["differences"] if each["kind"] == "joint"]
    assert joints[0]["distance"] == max(each["distance"] for each in joints) > 0.02
    assert f"opens most is {joints[0]['name']}." in found["verdict"]


def test_another_mass_is_the_cause(physx):
    bpy.ops.mesh.primitive_torus_add()
    api.add_body(ring := bpy.context.object)
    api.add_collider(ring, "CONVEX_DECOMPOSITION", max_hulls=2, export_pieces=False)
    bpy.context.scene.use_gravity = False
    (difference,) = api.compare(seconds=0.1)
    assert (difference.name, difference.cause) == ("Torus", "mass") and difference.mass_share > 0.01


def test_a_lost_setting_is_the_cause_and_the_ghost_is_where_that_engine_has_the_body(scene):
    joint = hinge(None, cube := box(), (0, 0, 1))
    joint.physics_assets.joint.use_break_force, joint.physics_assets.joint.break_force = True, 1
    (difference,) = api.compare("mujoco", 0.5)
    assert (difference.name, difference.cause) == ("Box", "setting") and "break" in difference.explanation
    assert difference.time == pytest.approx(math.sqrt(2 * 0.01 / 9.81), abs=0.04)
    ops.show_difference(index=0)
    session().refresh()
    assert bpy.context.object == cube and where(cube)[2] == pytest.approx(1 - 9.81 * (0.5 - 1 / 60) ** 2 / 2, abs=0.02)
    assert np.mean(bounds("ghost"), axis=0) == pytest.approx((0, 0, 1), abs=1e-3)


def test_a_tumbling_pile_is_no_fault(scene):
    floor()
    chance = random.Random(1)
    for index in range(8):
        place = chance.uniform(-0.1, 0.1), chance.uniform(-0.1, 0.1), 0.3 + 0.36 * index
        box(location=place, rotation_euler=[chance.uniform(0, 3) for _ in range(3)])
    differences = api.compare("mujoco", 2)
    assert differences and not any(each.is_fault for each in differences)


def test_match_raises_iterations_that_were_set_too_low(physx):
    build_example("desk_lamp")
    for obj in bpy.data.objects:
        if obj.physics_assets.body.enabled:
            obj.physics_assets.body.position_iterations = 2
    assert any(each.is_fault for each in api.compare(seconds=1))
    assert "the least with which PhysX agrees" in str(api.match(1))
    assert api.compare(seconds=1) == []
    assert 2 < bpy.data.objects["Head"].physics_assets.body.position_iterations < 255


def test_match_mends_a_cart_that_stalls(physx):
    cart = build_example("cart")
    for obj in bpy.data.objects:
        obj.physics_assets.body.position_iterations = obj.physics_assets.articulation.position_iterations = 2
    assert cart.name in [each.name for each in api.compare(seconds=1) if each.is_fault]
    api.match(1)
    assert api.compare(seconds=1) == []


def test_a_body_that_is_handed_over_differs_since_no_file_holds_the_switch(scene):
    api.hand_over(box(), 20)
    (difference,) = api.compare("mujoco", 0.5)
    assert difference.cause == "setting" and "switch" in difference.explanation
    assert difference.distance == pytest.approx(9.81 * 0.5**2 / 2, abs=0.02)
