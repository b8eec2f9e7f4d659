"""An imported robot holds its pose, or has a check whose fix makes it."""

import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from support.files import ROOT, shared_file
from support.robot_files import ROVER, mjcf, saved, stored_joint

CONVERTED = """#usda 1.0
(metersPerUnit = 1; upAxis = "Z")
def Xform "Bot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"]) {
%s
    def PhysicsFixedJoint "Weld" {
        rel physics:body1 = </Bot/L0>
    }
    def MjcActuator "Servo" {
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [500]
        uniform double[] mjc:biasPrm = [0, -500, -20]
        uniform double[] mjc:gear = [2]
        uniform double mjc:forceRange:min = -40
        uniform double mjc:forceRange:max = 40
        rel mjc:target = </Bot/J1>
    }
    def MjcActuator "Motor" {
        uniform double[] mjc:gear = [25]
        uniform double mjc:ctrlRange:min = -2
        uniform double mjc:ctrlRange:max = 2
        rel mjc:target = </Bot/J2>
    }
}
"""
LINK = """
    def Sphere "L{0}" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {{
        double radius = 0.05
        double3 xformOp:translate = ({2}, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }}"""
HINGE = """
    def PhysicsRevoluteJoint "J{0}" {{
        rel physics:body0 = </Bot/L{1}>
        rel physics:body1 = </Bot/L{0}>
        point3f physics:localPos1 = (-0.2, 0, 0)
        uniform token physics:axis = "Y"
        custom float urdf:limit:effort = 12
    }}"""


def _travel(seconds=0.5):
    return max(math.dist(body["position"][0], body["position"][-1]) for body in api.simulate(seconds)["bodies"])


def _fix(*codes):
    findings = [each for each in api.check() if each.code in ("no-drives", "idle-motors", "no-floor")]
    assert [each.code for each in findings] == list(codes)
    api.fix(findings)
    assert not {each.code for each in api.check()} & set(codes)


def test_one_fix_turns_a_converters_actuators_and_efforts_into_drives(scene, tmp_path):
    prims = "".join((LINK + HINGE * (number > 0)).format(number, number - 1, 0.2 * number) for number in range(4))
    api.import_file(saved(tmp_path / "bot.usda", CONVERTED % prims))
    assert _travel() > 0.3
    _fix("idle-motors")
    servo, motor, effort = (stored_joint(f"J{number}").angular.drive for number in (1, 2, 3))
    assert (servo.stiffness, servo.damping) == (2000, 80)
    assert [each.max_force for each in (servo, motor, effort)] == [80, 50, 12] and _travel() < 0.01


def test_a_motor_beside_a_weak_spring_is_found_and_a_passive_joint_stays_passive(scene, tmp_path):
    bodies = '<body><joint name="driven" axis="0 1 0" stiffness="0.1"/><geom size="0.05" pos="0.3 0 0"/>'
    bodies += '<body pos="0.3 0 -0.2"><joint name="loose"/><geom size="0.02"/></body></body>'
    api.import_file(mjcf(tmp_path, bodies, '<actuator><motor joint="driven" ctrlrange="-9 9"/></actuator>'))
    _fix("idle-motors")
    assert _travel() < 0.01 and stored_joint("driven").angular.drive.max_force == 9
    assert not stored_joint("loose").angular.drive.enabled


def test_a_floating_robot_gets_a_floor_and_drives(scene, tmp_path):
    api.import_file(ROVER, base="FLOATING")
    assert not any("no-floor" in each.field for each in api.export_file(tmp_path / "copy.urdf"))
    _fix("no-drives", "no-floor")
    assert _travel() < 0.01


@pytest.mark.parametrize(("name", "fixes"), [("usd/conv_quadruped.usdc", 12), ("usd/conv_humanoid.usdc", 21)])
def test_real_converted_robots_get_a_drive_for_each_motor(scene, name, fixes):
    api.import_file(shared_file(f"data/{name}"))
    api.fix([each for each in api.check() if each.code == "idle-motors"])
    assert sum(obj.physics_assets.joint.angular.drive.enabled for obj in scene.objects) == fixes


@pytest.mark.parametrize("suffix", [".urdf", ".xml", ".usda", ".dae"])
def test_every_format_starts_at_the_home_pose(scene, tmp_path, suffix):
    api.import_file(ROOT / "examples" / "arm.urdf")
    bpy.context.view_layer.objects.active = hand = bpy.data.objects["hand"]
    api.set_joint_positions(hand, {"shoulder": 0.3, "elbow": 1.2})
    bpy.ops.physics_assets.set_home_pose()
    api.set_joint_positions(hand, {"shoulder": -1})
    api.export_file(path := tmp_path / f"arm{suffix}")
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_file(path)
    (start,) = [each["position"][0] for each in api.simulate(0)["bodies"] if each["name"] == "hand"]
    along = 0.35 * np.exp(0.3j) + 0.3 * np.exp(1.5j)
    assert start == pytest.approx((along.imag, 0, 0.18 + along.real), abs=1e-4)
