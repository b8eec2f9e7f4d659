"""Other people's files, where they lie beside the checkout."""

import csv
import math
import re

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.geometry.primitives import primitive_mesh
from physics_assets.model.report import AssetError
from physics_assets.model.transforms import invert_pose, quaternion_from_rotation, transform_points
from support.collada import axis_of, load, mass_of, named, round_trip, schema_errors
from support.files import shared_file, shared_files

FILES = [each for each in shared_files("data/collada", "*.dae", "*.zae") if "handwritten" not in str(each.id)]
KINEMATICS_JOINTS = {"openrave_pumaarm": 6, "pycollada_wam": 7, "urdf_pr2": 87}
# Bodies whose shapes the file itself gives another size: a radius of 1 whatever the mesh, or a ramp shown elsewhere.
MISFITS = {
    "bullet_blender241_spherebox": "nxRigidBody[45]",
    "bullet_blender242_jenga": "(Font|Cone|Cylinder).*",
    "physx": "pCube1",
    "physx_clean": "pCube1",
}


def bounds(points):
    return np.array([np.min(points, axis=0), np.max(points, axis=0)])


@pytest.mark.parametrize("path", FILES)
def test_bodies_shapes_and_joints_are_those_of_the_manifest(tmp_path, path):
    with (path.parent / "MANIFEST.tsv").open(encoding="utf-8") as stream:
        (row,) = (row for row in csv.DictReader(stream, delimiter="\t") if row["file"] == path.name)
    expected = [
        int(row["rigid_body"]),
        int(row["shape"]),
        KINEMATICS_JOINTS.get(path.stem, int(row["rigid_constraint"])),
    ]
    if path.stem == "physx_gzip":  # It instances no physics scene.
        expected = [0, 0, 0]
    asset, _ = load(path)
    for node in asset.nodes:
        for look in (look for visual in node.visuals for look in visual.looks if look):
            look.textures.clear()
    for each in (asset, round_trip(tmp_path, asset)[0]):
        assert [len(each.bodies), len(each.colliders), len(each.joints)] == expected
    assert schema_errors(tmp_path / "written.dae") == []


@pytest.mark.parametrize("path", FILES)
def test_colliders_lie_on_their_visuals(path):
    asset, _ = load(path)
    owners, compounds = asset.owners(), asset.colliders_by_body()
    for body in asset.bodies:
        to_body = invert_pose(body.node.pose)
        nodes = [node for node in asset.nodes if owners[node] is body]
        shown = [transform_points(to_body @ node.matrix, each.positions) for node in nodes for each in node.visuals]
        felt = [
            transform_points(
                to_body @ each.node.matrix, each.mesh.vertices if each.mesh else primitive_mesh(each.settings)[0]
            )
            for each in compounds[body]
        ]
        if shown and felt and not re.fullmatch(MISFITS.get(path.stem, ""), body.node.name):
            seen, touched = bounds(np.vstack(shown)), bounds(np.vstack(felt))
            assert touched == approx(seen, abs=0.03 * np.ptp(seen, axis=0).max()), body.node.name


@pytest.mark.parametrize(
    ("name", "offsets"),
    [("openrave_pumaarm.zae", None), ("urdf_pr2.zae", None), ("pycollada_wam.zae", [0, 0, 0.552, 0.045, 0.3, 0, 0.06])],
)
def test_a_robots_joints_are_at_its_links(name, offsets):
    """The WAM's links have their origins off their joints, by the lengths of its arm; three PR2 nodes, by 3 cm."""
    asset, _ = load(shared_file(f"data/collada/{name}"))
    for joint in asset.joints:
        assert joint.frame0 == approx(joint.frame1)
        assert joint.target1.parent is joint.target0
    gaps = [np.linalg.norm(joint.frame1[:3, 3] - joint.target1.matrix[:3, 3]) for joint in asset.joints]
    assert gaps == approx(offsets or [0] * len(gaps), abs=0.03)


def test_the_malformed_file_is_refused():
    with pytest.raises(AssetError, match=r"handwritten_simple_arm\.dae: not well-formed XML at line 68, column 19"):
        load(shared_file("data/collada/handwritten_simple_arm.dae"))


def test_the_maya_export_bodies():
    asset, _ = load(shared_file("data/collada/physx_clean.dae"))
    assert (asset.gravity, len(asset.materials)) == (approx((0, 0, -9.81)), 8)
    visuals = [visual for node in asset.nodes for visual in node.visuals]
    assert (len(visuals), sum((each.face_sizes - 2).sum() for each in visuals)) == (10, 2648)
    masses = {body.node.name: mass_of(asset, body).mass for body in asset.bodies if body.settings.kind == "DYNAMIC"}
    assert masses == approx({"pCube2": 1000.06, "pSphere1": 523.63, "pCylinder1": 1351.87, "pCylinder2": 1}, abs=0.01)
    assert {each.settings.shape: len(each.mesh.vertices) for each in asset.colliders if each.mesh} == {
        "TRIANGLE_MESH": 80,
        "CONVEX_HULL": 40,
    }

    cube, thrown = named(asset.bodies, "pCube2"), named(asset.bodies, "pCylinder1")
    assert cube.node.matrix[:3, 3] == approx([-25.8335, -7.97298, 15.7215], abs=1e-4)
    assert np.linalg.norm(mass_of(asset, cube).center) < 1e-4
    assert thrown.settings.linear_velocity == approx((0, 0, 10))
    capsule, pose = asset.colliders_by_body()[thrown][0].placed()
    assert (capsule.radius, capsule.height) == approx((0.506755, 1), abs=1e-5)
    assert pose[:3, 2] * np.sign(pose[2, 2]) == approx([-0.00256, -0.01345, 0.99991], abs=1e-4)
    ground = named(asset.colliders, "groundPlane")
    assert (ground.placed()[1][:3, 2], ground.placed()[1][2, 3]) == (approx([0, 0, 1], abs=1e-6), approx(-2))
    assert (ground.material.settings.restitution, ground.material.settings.restitution_combine) == (1, "MIN")


@pytest.mark.parametrize("pose_chain", ["PHYSX", "STANDARD"])
def test_the_maya_export_joint(pose_chain):
    asset, _ = load(shared_file("data/collada/physx_clean.dae"), pose_chain=pose_chain)
    (joint,) = asset.joints
    settings = joint.settings
    assert (joint.target0, joint.target1.name, settings.collide, settings.break_force) == (
        None,
        "pCylinder2",
        False,
        math.inf,
    )
    assert [frame[:3, 3] for frame in (joint.frame0, joint.frame1)] == [approx([-8, 0, 10], abs=1e-5)] * 2
    assert quaternion_from_rotation(invert_pose(joint.frame0) @ joint.frame1)[3] == approx(0, abs=1e-5)
    motions = [getattr(settings, f"{kind}_{axis}").motion for kind in ("linear", "angular") for axis in "xyz"]
    assert motions == ["LOCKED"] * 3 + ["FREE", "LIMITED", "LOCKED"]
    swing = settings.angular_y
    assert (math.degrees(swing.upper), swing.restitution, swing.stiffness) == approx((44.99999, 0.4, 0))
    drives = [each.drive for each in (settings.linear_z, settings.angular_x, swing)]
    assert [(each.stiffness, each.damping, each.mode, each.max_force) for each in drives] == [
        (0, damping, "ACCELERATION", math.inf) for damping in (0.5, 0.523599, 0.523599)
    ]
    assert (settings.slerp.enabled, settings.slerp.max_force) == (False, 0)


def test_colladamayas_hinge():
    (joint,) = load(shared_file("data/collada/cts_springs_limits.dae"), ignore_unit=True)[0].joints
    hinge, offset = joint.settings.angular, invert_pose(joint.frame0) @ joint.frame1
    assert (joint.settings.kind, joint.settings.collide, hinge.drive.enabled) == ("REVOLUTE", False, False)
    assert (hinge.upper, axis_of(joint)) == (approx(math.pi / 2), approx([1, 0, 0], abs=1e-3))
    assert math.degrees(math.atan2(offset[2, 1], offset[1, 1])) == approx(-24.24, abs=0.01)
    assert np.linalg.norm(offset[:3, 3]) == approx(0.0068, abs=1e-4)
