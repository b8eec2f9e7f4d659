"""Faults that other tools have shipped, each with its right value."""

import math

import bpy
import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from physics_assets.model.mass import mass_properties
from support.usd import BODY, COLLIDER, add_cube, converted, exported, imported, named, placed, read, write_usda

pytestmark = pytest.mark.usefixtures("scene")


def _jointed(folder, kind, apis, attributes, metadata='metersPerUnit = 1; upAxis = "Z"'):
    prims = f"""
        def Cube "Part" {BODY} {{ double size = 20; float physics:density = 0.001 }}
        def PhysicsScene "Scene" {{ float physics:gravityMagnitude = 981 }}
        def {kind} "Joint" (prepend apiSchemas = {apis}) {{
            rel physics:body1 = </World/Part>
            {attributes}
        }}"""
    return write_usda(folder, prims, metadata)


def test_joint_frames_scale_with_their_bodies(tmp_path):
    prims = f"""
        def Cube "A" {BODY} {{ {placed(0, 0, 0, (10, 100, 10))} }}
        def Cube "B" {BODY} {{ {placed(0, 120, 0, (0.1, 1, 0.1))} }}
        def PhysicsFixedJoint "Joint" {{
            rel physics:body0 = </World/A>
            rel physics:body1 = </World/B>
            point3f physics:localPos0 = (0, 0.6, 0)
            point3f physics:localPos1 = (0, -60, 0)
        }}"""
    path = write_usda(tmp_path, prims)
    joint = imported(path)[0].joints[0]
    np.testing.assert_allclose([joint.frame0[:3, 3], joint.frame1[:3, 3]], [[0, 60, 0]] * 2, atol=1e-4)
    stage, _ = converted(path)
    written = UsdPhysics.Joint(stage.GetPrimAtPath("/World/Joint"))
    assert written.GetLocalPos0Attr().Get()[1] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("kind", "instance", "gains"),
    [("PhysicsRevoluteJoint", "angular", (22918.31, 4583.66)), ("PhysicsPrismaticJoint", "linear", (400, 80))],
)
def test_angular_gains_are_per_degree(tmp_path, kind, instance, gains):
    attributes = f"float drive:{instance}:physics:stiffness = 400; float drive:{instance}:physics:damping = 80"
    asset, _ = imported(_jointed(tmp_path, kind, f'["PhysicsDriveAPI:{instance}"]', attributes))
    drive = getattr(asset.joints[0].settings, instance).drive
    assert (drive.stiffness, drive.damping) == pytest.approx(gains, rel=1e-6)


def test_limit_tuning_uses_each_axis_own_instance(tmp_path):
    stiffness = {"transX": 11, "transY": 22, "transZ": 33, "linear": 99}
    apis = [f"PhysxLimitAPI:{name}" for name in stiffness] + [f"PhysicsLimitAPI:trans{axis}" for axis in "XYZ"]
    attributes = "; ".join(f"float physxLimit:{name}:stiffness = {value}" for name, value in stiffness.items())
    asset, report = imported(_jointed(tmp_path, "PhysicsJoint", str(apis).replace("'", '"'), attributes))
    settings = asset.joints[0].settings
    assert [axis.stiffness for axis in (settings.linear_x, settings.linear_y, settings.linear_z)] == [11, 22, 33]
    assert settings.linear.stiffness == 0
    assert "PhysxLimitAPI:linear" in str(report)


def test_angular_limit_tuning_is_per_radian(tmp_path):
    path = _jointed(
        tmp_path, "PhysicsRevoluteJoint", '["PhysxLimitAPI:angular"]', "float physxLimit:angular:stiffness = 5"
    )
    assert read(path)[0].joints[0].settings.angular.stiffness == 5


def test_a_drive_under_a_wrong_instance_is_warned_about_and_kept(tmp_path):
    path = _jointed(tmp_path, "PhysicsRevoluteJoint", '["PhysicsDriveAPI:X"]', "float drive:X:physics:stiffness = 5")
    asset, report = imported(path)
    assert not asset.joints[0].settings.angular.drive.enabled
    assert [(entry.subject, entry.field) for entry in report] == [("/World/Joint", "PhysicsDriveAPI:X")]
    stage, _ = converted(path)
    assert stage.GetAttributeAtPath("/World/Joint.drive:X:physics:stiffness").Get() == 5


def test_stage_units(tmp_path):
    attribute = "float drive:angular:physics:stiffness = 10000"
    path = _jointed(
        tmp_path, "PhysicsRevoluteJoint", '["PhysicsDriveAPI:angular"]', attribute, 'metersPerUnit = 0.01; upAxis = "Z"'
    )
    asset, _ = imported(path)
    properties = mass_properties(asset.bodies[0], asset.colliders)
    assert bpy.data.objects["Part"].dimensions[:] == pytest.approx((0.2,) * 3)
    assert asset.bodies[0].settings.density == pytest.approx(1000)
    assert properties.mass == pytest.approx(8)
    assert np.diag(properties.inertia) == pytest.approx([0.053333] * 3, rel=1e-4)
    assert asset.gravity == pytest.approx((0, 0, -9.81))
    assert asset.joints[0].settings.angular.drive.stiffness == pytest.approx(57.296, rel=1e-4)


@pytest.mark.parametrize("geometry", ["Cube", "Mesh"])
def test_a_physics_binding_and_a_look_are_both_kept(tmp_path, geometry):
    triangle = """point3f[] points = [(0,0,0), (1,0,0), (0,1,0)]
        int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0,1,2]"""
    prims = f"""
        def Material "Paint" {{
            token outputs:surface.connect = </World/Paint/Shader.outputs:surface>
            def Shader "Shader" {{
                uniform token info:id = "UsdPreviewSurface"
                color3f inputs:diffuseColor = (1, 0, 0)
                token outputs:surface
            }}
        }}
        def Material "Grip" (prepend apiSchemas = ["PhysicsMaterialAPI"]) {{ float physics:dynamicFriction = 0.9 }}
        def {geometry} "Part" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]) {{
            {triangle if geometry == "Mesh" else ""}
            rel material:binding = </World/Paint>
            rel material:binding:physics = </World/Grip>
        }}"""
    path = write_usda(tmp_path, prims)
    assert imported(path)[0].colliders[0].material.settings.dynamic_friction == pytest.approx(0.9)
    assert bpy.data.objects["Part"].active_material.name == "Paint"
    stage, _ = converted(path)
    binding = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath("/World/Part"))
    assert binding.ComputeBoundMaterial("physics")[0].GetPath() == "/World/Grip"
    look = binding.ComputeBoundMaterial()[0]
    assert look.GetPath() == "/World/Paint"
    assert look.ComputeSurfaceSource()[0].GetInput("diffuseColor").Get() == (1, 0, 0)


def test_velocities_are_in_world_space_and_degrees(tmp_path):
    prims = f"""def Cube "Part" {BODY} {{
        vector3f physics:velocity = (1, 0, 0); vector3f physics:angularVelocity = (0, 0, 90)
        {placed(0, 0, 0, turn=90)}
    }}"""
    linear, angular = imported(write_usda(tmp_path, prims))[0].bodies[0].world_velocities()
    np.testing.assert_allclose([linear, angular], [[1, 0, 0], [0, 0, math.pi / 2]], atol=1e-6)


def test_a_static_board_works_when_referenced(tmp_path):
    add_cube("Board", scale=(0.4, 0.4, 0.02))
    stage, _ = exported(tmp_path / "board.usda")
    assert UsdGeom.GetStageMetersPerUnit(stage) == 1
    outer = Usd.Stage.CreateInMemory()
    holder = UsdGeom.Xform.Define(outer, "/Holder")
    holder.GetPrim().GetReferences().AddReference(str(tmp_path / "board.usda"))
    holder.AddScaleOp().Set((0.3, 0.3, 0.3))
    assert not any(prim.HasAPI(UsdPhysics.RigidBodyAPI) for prim in outer.Traverse())
    (collider,) = (prim for prim in outer.Traverse() if prim.HasAPI(UsdPhysics.CollisionAPI))
    bounds = UsdGeom.BBoxCache(0, ["default", "guide"]).ComputeWorldBound(collider).ComputeAlignedRange()
    assert bounds.GetSize()[0] == pytest.approx(0.12)


def test_a_primitive_is_fitted_to_the_bounds_not_the_origin(tmp_path):
    pillar = add_cube("Pillar", body=True)
    for vertex in pillar.data.vertices:
        vertex.co.z = 2 * vertex.co.z + 1
    stage, _ = exported(tmp_path / "pillar.usda", resolve_mass=True)
    collider = stage.GetPrimAtPath("/World/Pillar/Collider")
    bounds = UsdGeom.BBoxCache(0, ["guide"]).ComputeWorldBound(collider).ComputeAlignedRange()
    np.testing.assert_allclose([bounds.GetSize(), bounds.GetMidpoint()], [[1, 1, 2], [0, 0, 1]], atol=1e-6)
    assert UsdPhysics.MassAPI(stage.GetPrimAtPath("/World/Pillar")).GetCenterOfMassAttr().Get() == (0, 0, 1)


def test_a_density_between_body_and_collider_is_ignored_with_a_warning(tmp_path):
    prims = f"""def Xform "Body" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {{
        def Xform "Between" (prepend apiSchemas = ["PhysicsMassAPI"]) {{
            float physics:density = 5
            def Cube "Shape" {COLLIDER} {{ double size = 1 }}
        }}
    }}"""
    asset, report = imported(write_usda(tmp_path, prims))
    assert mass_properties(named(asset.bodies, "Body"), asset.colliders).mass == pytest.approx(1000)
    assert "/World/Body/Between: PhysicsMassAPI" in str(report)
