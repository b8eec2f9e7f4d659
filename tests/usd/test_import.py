"""What an import makes of a stage."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector
from pxr import Usd, UsdGeom

from physics_assets.addon.exchange import import_file
from physics_assets.model.report import Report
from support.files import PARITY, shared_files
from support.usd import BODY, COLLIDER, add_cube, converted, imported, named, placed, write_usda

pytestmark = pytest.mark.usefixtures("scene")

QUAD = """point3f[] points = [(0,0,0), (1,0,0), (1,1,0), (0,1,0)]
    int[] faceVertexCounts = [4]; int[] faceVertexIndices = [0, 1, 2, 3]"""


@pytest.mark.parametrize("path", shared_files("data/usd", "*.usd*"))
def test_real_files_arrive_with_every_mesh_where_usd_has_it(path):
    asset, _ = imported(path)
    stage = Usd.Stage.Open(str(path))
    metres, y_up = UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage) == "Y"
    objects = {obj.physics_assets.usd.path: obj for obj in bpy.data.objects}
    shapes = [prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.IsA(UsdGeom.Gprim)]
    assert shapes or asset.bodies
    for prim in shapes:
        time = Usd.TimeCode(stage.GetStartTimeCode())
        corners = np.array(UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time))
        matrix = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time))
        expected = (corners @ matrix[:3, :3] + matrix[3, :3]) * metres
        expected = expected[:, [0, 2, 1]] * [1, -1, 1] if y_up else expected
        obj = objects[str(prim.GetPath())]
        found = [obj.matrix_world @ Vector(obj.bound_box[corner]) for corner in (0, 6)]
        np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-5, err_msg=str(prim.GetPath()))


def test_reset_stacks_typeless_parents_and_shear_keep_their_world_transforms(tmp_path):
    prims = f"""def Xform "Outer" {{
        {placed(1, 2, 3, (1, 2, 4), turn=30)}
        def Cube "Reset" {BODY} {{
            double3 xformOp:translate = (5, 0, 0)
            uniform token[] xformOpOrder = ["!resetXformStack!", "xformOp:translate"]
        }}
        def "Typeless" {{
            def Cube "Sheared" {{
                matrix4d xformOp:transform = ((1,0,0,0), (0.5,1,0,0), (0,0,1,0), (0,0,1,1))
                uniform token[] xformOpOrder = ["xformOp:transform"]
            }}
        }}
    }}"""
    path = write_usda(tmp_path, prims)
    source, (result, _) = Usd.Stage.Open(str(path)), converted(path)
    for prim_path in ("/World/Outer/Reset", "/World/Outer/Typeless/Sheared"):
        expected = np.array(UsdGeom.XformCache().GetLocalToWorldTransform(source.GetPrimAtPath(prim_path)))
        name = prim_path.rsplit("/", 1)[1]
        np.testing.assert_allclose(bpy.data.objects[name].matrix_world, expected.T, atol=1e-5)
        prim = next(each for each in result.Traverse() if each.GetName() == name)
        np.testing.assert_allclose(UsdGeom.XformCache().GetLocalToWorldTransform(prim), expected, atol=1e-5)


@pytest.mark.parametrize("up", "YZ")
def test_a_kinematic_body_brings_its_animation_and_takes_it_out_again(tmp_path, up):
    prims = f"""def Cube "Paddle" {BODY} {{
        bool physics:kinematicEnabled = 1
        double3 xformOp:translate.timeSamples = {{ 10: (0, 0, 0), 70: (300, 0, 0) }}
        float xformOp:rotateX.timeSamples = {{ 10: 0, 70: 360 }}
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateX"]
    }}
    def PhysicsRevoluteJoint "Hinge" (prepend apiSchemas = ["PhysicsDriveAPI:angular"]) {{
        rel physics:body1 = </World/Paddle>
        float drive:angular:physics:targetPosition.timeSamples = {{ 10: 0, 70: 90 }}
    }}"""
    metadata = f'metersPerUnit = 0.01; upAxis = "{up}"; startTimeCode = 10; endTimeCode = 70; timeCodesPerSecond = 30'
    stage, _ = converted(write_usda(tmp_path, prims, metadata), up_axis=up)
    scene, paddle = bpy.context.scene, bpy.data.objects["Paddle"]
    assert scene.render.fps == 30 and not paddle.constraints
    scene.frame_set(16)
    assert paddle.matrix_world.translation[:] == pytest.approx((0.75, 0, 0), abs=1e-5)
    assert bpy.data.objects["Hinge"].physics_assets.joint.angular.drive.target_position == pytest.approx(math.pi / 8)
    matrix = UsdGeom.XformCache(15).GetLocalToWorldTransform(stage.GetPrimAtPath("/World/Paddle"))
    np.testing.assert_allclose(matrix, [[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0.75, 0, 0, 1]], atol=1e-5)
    assert stage.GetAttributeAtPath("/World/Hinge.drive:angular:physics:targetPosition").Get(30) == pytest.approx(45)
    assert (stage.GetTimeCodesPerSecond(), stage.GetEndTimeCode()) == (30, 60)


def test_instanceable_references_share_one_mesh():
    asset, _ = imported(PARITY / "stage_instances.usda")
    shapes = [obj for obj in bpy.data.objects if obj.name.startswith("Shape")]
    assert len(shapes) == len(asset.bodies) == 3
    assert len({obj.data for obj in shapes}) == 1


@pytest.mark.parametrize(
    "prototype",
    [
        f'def Mesh "Tile" {BODY} {{ {QUAD} }}',
        'def Xform "Tile" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {\n'
        f'def Mesh "Shape" {COLLIDER} {{ {QUAD} }}\n}}',
    ],
)
def test_a_point_instancer_becomes_linked_bodies(tmp_path, prototype):
    prims = f"""def PointInstancer "Many" (inactiveIds = [2]) {{
        rel prototypes = [</World/Many/Tile>]
        int[] protoIndices = [0, 0, 0]
        point3f[] positions = [(0, 0, 100), (200, 0, 100), (400, 0, 100)]
        float3[] scales = [(1, 1, 1), (2, 2, 2), (1, 1, 1)]
        vector3f[] velocities = [(0, 0, 0), (100, 0, 0), (0, 0, 0)]
        {prototype}
    }}"""
    path = write_usda(tmp_path, prims, 'metersPerUnit = 0.01; upAxis = "Z"')
    asset, report = imported(path)
    assert [body.node.matrix[0, 3] for body in asset.bodies] == pytest.approx([0, 2])
    assert asset.bodies[1].settings.linear_velocity == pytest.approx((1, 0, 0))
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    assert [obj.dimensions.x for obj in meshes] == pytest.approx([0.01, 0.02])
    assert meshes[0].data == meshes[1].data
    assert "PointInstancer" in str(report)
    converted(path)
    assert len(imported(tmp_path / "asset_out.usda")[0].colliders) == 2


def test_a_point_instancer_without_physics_stays_blenders_own(tmp_path):
    prims = f"""def PointInstancer "Grass" {{
        rel prototypes = [</World/Grass/Blade>]
        int[] protoIndices = [0, 0]
        point3f[] positions = [(0, 0, 0), (2, 0, 0)]
        def Mesh "Blade" {{ {QUAD} }}
    }}"""
    stage, _ = converted(write_usda(tmp_path, prims))
    meshes = [prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.IsA(UsdGeom.Mesh)]
    assert sorted(UsdGeom.XformCache().GetLocalToWorldTransform(prim)[3][0] for prim in meshes) == [0, 2]


def test_left_handed_faces_keep_their_front(tmp_path):
    asset, _ = imported(
        write_usda(tmp_path, f'def Mesh "Sheet" {COLLIDER} {{\n{QUAD}\nuniform token orientation = "leftHanded"\n}}')
    )
    first, second, third = asset.colliders[0].mesh.vertices[asset.colliders[0].mesh.triangles[0]]
    assert np.cross(second - first, third - first)[2] < 0


def test_guides_are_hidden_from_renders_and_go_out_as_they_came(tmp_path):
    prims = f"""def Sphere "Guide" {COLLIDER} {{ uniform token purpose = "guide" }}
        def Mesh "Unseen" {{\n{QUAD}\ntoken visibility = "invisible"\n}}"""
    stage, _ = converted(write_usda(tmp_path, prims))
    assert bpy.data.objects["Guide"].hide_render and bpy.data.objects["Unseen"].hide_render
    assert UsdGeom.Sphere(stage.GetPrimAtPath("/World/Guide")).ComputePurpose() == "guide"
    assert UsdGeom.Mesh(stage.GetPrimAtPath("/World/Unseen")).ComputeVisibility() == "invisible"


def test_a_scene_with_physics_keeps_its_gravity_and_the_asset_its_friction(scene):
    add_cube("Old", body=True)
    scene.gravity = (0, 0, -1.6)
    report = Report()
    import_file(bpy.context, PARITY / "friction_scene_material.usda", report)
    assert scene.gravity.z == pytest.approx(-1.6)
    assert "gravity" in str(report)
    assert scene.physics_assets.default_material.dynamic_friction == 0.5
    assert bpy.data.objects["Box"].physics_assets.collider.material.physics_assets.dynamic_friction != 0.5


def test_the_scenes_unit_scale_is_a_boundary(scene):
    scene.unit_settings.scale_length = 0.01
    import_file(bpy.context, PARITY / "mesh_single_sided.usda", Report())
    assert bpy.data.objects["Sheet"].dimensions.x == pytest.approx(400)
    assert bpy.data.objects["Ball"].physics_assets.collider.radius == pytest.approx(10)
    assert scene.gravity.z == pytest.approx(-981)


def test_a_missing_joint_target_does_not_tie_the_body_to_the_world(tmp_path):
    prims = f"""def Cube "Part" {BODY} {{ }}
        def PhysicsFixedJoint "Weld" {{ rel physics:body0 = </World/Gone>; rel physics:body1 = </World/Part> }}"""
    asset, report = imported(write_usda(tmp_path, prims))
    weld = named(asset.joints, "Weld")
    assert not weld.settings.active and weld.missing_targets == ["/World/Gone"]
    assert "/World/Gone" in str(report)
