"""What we write: valid, repeatable, readable by others, and the same physics when it is read again."""

import math
import zipfile

import collada
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from physics_assets.model.asset import Asset, Body, Collider, Joint, Material, Node
from physics_assets.model.geometry.moments import mesh_moments
from physics_assets.model.report import AssetError
from physics_assets.model.settings import BodySettings, ColliderSettings, JointSettings, MaterialSettings
from physics_assets.model.settings.joint import AngularAxis, AngularDrive, ConeLimit, DistanceLimit, LinearAxis
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import compose, rotation_from_euler, transform_points
from physics_assets.model.visuals import Texture
from support.collada import FIXTURES, axis_of, fields, load, mass_of, named, round_trip, schema_errors, texts, write

NAMES = ["crane.dae", "swings.dae", "arm.dae"]
TILTED = compose((1, 2, 3), rotation_from_euler((0.3, -0.5, 0.8)))
CORNER = Mesh(np.vstack([np.zeros(3), np.eye(3)]), np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]))
repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def one_body(*colliders, matrix=TILTED, **body):
    """The first collider is on the body's node, and each further one on a child, a metre along."""
    node = Node("Prop", matrix=matrix)
    hosts = [node] + [Node(f"Part{n}", node, matrix @ compose((n, 0, 0))) for n in range(1, len(colliders))]
    parts = [Collider(host, each, CORNER) for host, each in zip(hosts, colliders, strict=False)]
    return Asset(nodes=hosts, bodies=[Body(node, BodySettings(**body))], colliders=parts)


def one_joint(**joint):
    asset = one_body(ColliderSettings())
    asset.nodes.append(node := Node("Pivot", matrix=TILTED))
    asset.joints.append(Joint(node, JointSettings(**joint), None, asset.nodes[0], TILTED, TILTED))
    return asset


def assert_same_mass(first, second):
    (a, b), poses = (mass_of(each, each.bodies[0]) for each in (first, second)), (first, second)
    turn, other = (each.bodies[0].node.pose for each in poses)
    assert b.mass == approx(a.mass, rel=1e-5)
    assert transform_points(other, b.center) == approx(transform_points(turn, a.center), abs=1e-5)
    inertia = turn[:3, :3] @ a.inertia @ turn[:3, :3].T
    assert other[:3, :3] @ b.inertia @ other[:3, :3].T == approx(inertia, abs=1e-4 * inertia.trace())


@pytest.mark.parametrize("extras", [True, False])
@pytest.mark.parametrize("name", NAMES)
def test_valid_and_the_same_bytes_every_time(tmp_path, name, extras):
    for suffix in (".zae", ".dae"):
        paths = [write(tmp_path / each, load(FIXTURES / name)[0], each + suffix, extras=extras)[0] for each in "ab"]
        assert paths[0].read_bytes() == paths[1].read_bytes()
    assert (b"PhysX" in paths[0].read_bytes()) is extras
    assert schema_errors(paths[0]) == []


def test_an_empty_asset_is_valid(tmp_path):
    assert schema_errors(write(tmp_path, Asset())[0]) == []


@pytest.mark.parametrize("name", ["park.dae", "park.zae"])
def test_pycollada_reads_meshes_materials_and_images(tmp_path, name):
    path, _ = write(tmp_path, load(FIXTURES / "swings.dae")[0], name)
    read = collada.Collada(str(path))
    boards = [next(each.primitives()) for each in read.scene.objects("geometry")]
    assert [board.vertex.mean(0).tolist() for board in boards] == [approx([x, 0, 0.5], abs=1e-6) for x in (-1, 1)]
    assert boards[0].normal[boards[0].normal_index[0]] == approx(
        np.array([[0, 0, 1], [0.6, 0, 0.8], [0.6, 0, 0.8]]), abs=1e-6
    )
    assert boards[0].texcoordset[0][boards[0].texcoord_indexset[0][0]].tolist() == [[0, 0], [1, 0], [1, 0.5]]
    assert boards[0].material.effect.diffuse.sampler.surface.image.data == (FIXTURES / "grain.png").read_bytes()
    assert zipfile.is_zipfile(path) is name.endswith("zae")


def test_another_image_of_the_same_name_is_not_overwritten(tmp_path):
    (tmp_path / "textures").mkdir()
    (tmp_path / "textures" / "grain.png").write_bytes(b"theirs")
    asset, _ = load(FIXTURES / "swings.dae")
    look = next(node for node in asset.nodes if node.visuals).visuals[0].looks[0]
    look.textures["emission"] = Texture("../grain.png", data=b"ours")
    back = next(node for node in round_trip(tmp_path, asset)[0].nodes if node.visuals).visuals[0].looks[0]
    assert (tmp_path / "textures" / "grain.png").read_bytes() == b"theirs"
    assert back.textures["color"].path.read_bytes() == (FIXTURES / "grain.png").read_bytes()
    assert back.textures["emission"].path.parent == tmp_path / "textures"


@repeatable
@given(name=st.text("aZ09 _-.:#%/\\<>&'\"éßĳ×Ωя机ー・한🙂", min_size=1) | st.just('<a & "b">/机\t'))
def test_any_name_is_valid_and_comes_back(tmp_path_factory, name):
    folder, (asset, _) = tmp_path_factory.mktemp("names"), load(FIXTURES / "crane.dae")
    visual = asset.nodes[0].visuals[0]
    for each in (*asset.nodes, *asset.materials, visual, visual.looks[0]):
        each.name = name
    asset.colliders[0].settings.shape_name = name
    for extras in (False, True):
        back, _ = round_trip(folder, asset, extras=extras)
        visual = back.nodes[0].visuals[0]
        assert {each.name for each in (*back.nodes, *back.materials, visual, visual.looks[0])} == {name}
    assert back.colliders[0].settings.shape_name == name
    assert schema_errors(folder / "written.dae") == []


@repeatable
@given(
    shape=st.sampled_from(["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX_HULL"]),
    axis=st.sampled_from("XYZ"),
    scale=st.tuples(*[st.sampled_from([1.0, 0.5, 3.0, -2.0])] * 3),
    rotation=st.sampled_from([(0.0, 0.0, 0.0), (0.4, 0.2, -1.0), (math.pi, 0.0, 0.0)]),
    extras=st.booleans(),
    pose_chain=st.sampled_from(["AUTO", "STANDARD"]),
)
def test_a_shape_keeps_its_place_size_and_mass(tmp_path_factory, shape, axis, scale, rotation, extras, pose_chain):
    part = ColliderSettings(shape, size=(1, 2, 3), height=1.5, axis=axis, offset=(0.1, 0.2, 0.3), rotation=rotation)
    asset = one_body(ColliderSettings(), part, matrix=TILTED @ compose(scale=scale))
    back, _ = load(write(tmp_path_factory.mktemp("shapes"), asset, extras=extras)[0], pose_chain=pose_chain)
    (before, pose), (after, new_pose) = asset.colliders[1].placed(), back.colliders[1].placed()
    assert back.colliders[1].settings.shape == shape
    assert new_pose[:3, 3] == approx(pose[:3, 3], abs=1e-6)
    if shape in ("CAPSULE", "CYLINDER", "CONE"):
        assert (after.radius, after.height) == approx((before.radius, before.height))
        alignment = new_pose[:3, 2] @ pose[:3, 2]
        assert (alignment if shape == "CONE" else abs(alignment)) == approx(1)
    assert_same_mass(asset, back)
    assert (back.bodies[0].settings.mass, back.bodies[0].settings.inertia) == (None, None)


@pytest.mark.parametrize(
    ("body", "first", "second"),
    [
        ({}, {"mass": 1.0}, {"density": 30.0}),
        ({"mass": 10.0}, {"mass": 1.0}, {"density": 30.0}),
        ({"mass": 10.0, "mass_distribution": "BY_DENSITY"}, {"mass": 1.0}, {"density": 30.0}),
        ({"mass": 2000.0}, {}, {}),
        ({"density": 5.0, "center_of_mass": (1.0, 0.0, 0.0)}, {}, {"hollow": True}),
        ({"inertia": (3.0, 2.0, 4.0)}, {}, {}),
        ({}, {"center_of_mass": (0.0, 0.2, 0.0), "inertia": (1.0, 2.0, 3.0), "mass": 4.0}, {"trigger": True}),
        ({}, {"shape": "BOUNDING_SPHERE"}, {"shape": "SDF", "mass": 3.0}),
    ],
)
@pytest.mark.parametrize("extras", [True, False])
def test_mass_data(tmp_path, body, first, second, extras):
    asset = one_body(ColliderSettings(**first), ColliderSettings(**second), **body)
    back, _ = round_trip(tmp_path, asset, extras=extras)
    assert_same_mass(asset, back)
    if "mass" in body:
        assert back.bodies[0].settings.mass == body["mass"]


def test_a_body_with_no_collider_and_a_collider_with_no_body(tmp_path):
    asset = one_body()
    asset.nodes.append(ground := Node("Ground"))
    asset.colliders.append(Collider(ground, ColliderSettings("PLANE")))
    back, _ = round_trip(tmp_path, asset)
    assert ([each.node.name for each in back.bodies], [each.node.name for each in back.colliders]) == (
        ["Prop"],
        ["Ground"],
    )
    assert back.colliders[0].placed()[1][:3, 2] == approx([0, 0, 1])
    assert schema_errors(tmp_path / "written.dae") == []


def test_targets_have_no_scale_and_their_meshes_keep_size_and_facing(tmp_path):
    asset, _ = load(FIXTURES / "crane.dae")
    asset.nodes[0].matrix = compose(scale=(2, -3, 4))
    back, _ = round_trip(tmp_path, asset)
    node = back.bodies[0].node
    assert np.linalg.det(node.matrix) == approx(1)
    assert back.colliders[0].node is node
    assert transform_points(node.matrix, node.visuals[0].positions).max(0) == approx([1, 1.5, 6])
    a, b, c = back.colliders[0].mesh.vertices[back.colliders[0].mesh.triangles.T]
    assert (np.cross(a, b) * c).sum() / 6 == approx(mesh_moments(back.colliders[0].mesh, False).volume) == approx(12)


def test_materials_by_face_become_a_shape_each(tmp_path):
    asset = one_body(ColliderSettings("TRIANGLE_MESH"), kind="STATIC")
    asset.materials = [Material("Ice", MaterialSettings(0.1, 0.05))]
    asset.colliders[0].mesh = Mesh(CORNER.vertices, CORNER.triangles, np.array([0, 1, 1, 1]))
    asset.colliders[0].face_materials = [asset.materials[0], None]
    back, report = round_trip(tmp_path, asset)
    assert [(len(each.mesh.triangles), each.material) for each in back.colliders] == [(1, back.materials[0]), (3, None)]
    assert fields(report) == {"face_materials"}


def test_the_default_material_is_on_the_shapes_for_other_readers(tmp_path):
    asset = one_body(ColliderSettings())
    asset.default_material.static_friction = 0.9
    assert round_trip(tmp_path, asset)[0].default_material.static_friction == 0.9
    assert round_trip(tmp_path, asset, extras=False)[0].colliders[0].material.settings.static_friction == 0.9


@pytest.mark.parametrize("extras", [True, False])
@pytest.mark.parametrize("axis", "XYZ")
def test_a_driven_hinge_and_a_slider_keep_their_kind_and_direction(tmp_path, axis, extras):
    drive = AngularDrive(enabled=True, stiffness=30.0, damping=2.0, target_position=0.25)
    hinge = one_joint(kind="REVOLUTE", axis=axis, angular=AngularAxis(motion="LIMITED", lower=-0.1, drive=drive))
    slider = one_joint(kind="PRISMATIC", axis=axis, linear=LinearAxis(motion="LIMITED"))
    for asset in (slider, hinge):
        back, report = round_trip(tmp_path, asset, extras=extras)
        (joint,) = back.joints
        assert (joint.settings.kind, joint.node.name) == (asset.joints[0].settings.kind, "Pivot")
        assert axis_of(joint) == approx(axis_of(asset.joints[0]), abs=1e-7)
        assert joint.settings.axis == (axis if extras else "Z")
        assert (len(back.nodes), list(report)) == (2, [])
    found = joint.settings.angular
    assert (found.lower, found.drive.stiffness, found.drive.damping, found.drive.target_position) == approx(
        (-0.1, 30, 2, 0.25)
    )


def test_a_ball_joint_keeps_its_cone(tmp_path):
    asset = one_joint(kind="SPHERICAL", axis="Z", cone=ConeLimit(angle0=0.25, angle1=0.5, restitution=0.5))
    back, report = round_trip(tmp_path, asset)
    found = back.joints[0].settings
    assert (found.kind, found.axis, fields(report)) == ("SPHERICAL", "Z", {"solver"})
    assert (found.cone.angle0, found.cone.angle1, found.cone.restitution) == approx((0.25, 0.5, 0.5))


def test_limits_that_physx_3_cannot_hold_are_literal_with_a_warning(tmp_path):
    asset = one_joint(
        angular_y=AngularAxis(motion="LIMITED", lower=-0.1), linear_x=LinearAxis(motion="LIMITED", upper=2.0)
    )
    back, report = round_trip(tmp_path, asset)
    assert (back.joints[0].settings.angular_y.lower, back.joints[0].settings.linear_x.upper) == approx((-0.1, 2))
    assert [(entry.kind, entry.field) for entry in report] == [("warning", "limits")] * 2


def test_an_axis_that_gains_a_shared_drive_is_reported(tmp_path):
    _, report = round_trip(tmp_path, one_joint(angular_z=AngularAxis(drive=AngularDrive(enabled=True, damping=3.0))))
    assert fields(report) == {"angular_y.drive.enabled", "angular_y.drive.damping"}


def test_a_rope_becomes_equal_linear_limits(tmp_path):
    path, report = write(tmp_path, one_joint(kind="DISTANCE", distance=DistanceLimit(minimum=0.5, maximum=2.0)))
    assert texts(path, "max") == ["INF INF INF", "2 2 2"]
    kinds = {entry.field: entry.kind for entry in report}
    assert (kinds["distance.maximum"], kinds["distance.minimum"]) == ("approximated", "dropped")


def test_a_filtered_pair_is_a_free_joint_to_others_and_a_pair_to_us(tmp_path):
    asset, _ = load(FIXTURES / "arm.dae")
    back, _ = round_trip(tmp_path, asset)
    assert [[node.name for node in pair] for pair in back.filtered_pairs] == [["Upper Collider", "Tool"]]
    assert len(back.joints) == 3
    free = round_trip(tmp_path, asset, extras=False)[0].joints[-1]
    assert (free.target0.name, free.target1.name, free.settings.collide) == ("Upper", "Tool", False)
    assert {free.settings.linear_x.motion, free.settings.angular_z.motion} == {"FREE"}


def test_a_joint_on_a_part_of_a_body_holds_the_body(tmp_path):
    asset = one_body(ColliderSettings(), ColliderSettings())
    asset.nodes.append(node := Node("Weld"))
    asset.joints.append(Joint(node, JointSettings("FIXED"), asset.nodes[1], None))
    back, _ = round_trip(tmp_path, asset)
    assert back.joints[0].target0 is named(back.bodies, "Prop").node
    assert back.joints[0].frame0 == approx(np.eye(4), abs=1e-7)


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (tmp_path / "written.dae").write_text("old")
    with pytest.raises(AssetError, match="Prop: its transform is not a number"):
        write(tmp_path, one_body(matrix=np.full((4, 4), np.nan)))
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("written.dae", "old")]
