"""The core schema's shapes, masses, models and constraints, and the habits of the programs that write them."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.geometry.moments import mesh_moments
from physics_assets.model.shapes import Box, Capsule, Cone, Cylinder, Plane, Sphere
from physics_assets.model.transforms import transform_points
from support.collada import (
    BALL,
    BULLET,
    EXPORTER,
    FIXTURES,
    MAYA,
    OLD_BLENDER,
    axis_of,
    body,
    constraint,
    fields,
    geometry,
    limits,
    load,
    mass_of,
    physics,
    read,
)

CYLINDER = "<cylinder><height>2</height><radius>0.5 0.5</radius></cylinder>"
CONE = "<tapered_cylinder><height>2</height><radius1>1 1</radius1><radius2>0 0</radius2></tapered_cylinder>"
TWO_NODES = '<node id="a"/><node id="b"><translate>1 0 0</translate></node>'


def collider_of(folder, shape, transform="", **options):
    text = physics(body(f"<shape><density>1</density>{shape}</shape>"), f'<node id="a">{transform}</node>', **options)
    asset, report = read(folder, text)
    return asset.colliders[0], report


def world_bounds(collider):
    mesh, pose = collider.placed()
    points = transform_points(pose, mesh.vertices)
    return np.array([points.min(0), points.max(0)])


@pytest.mark.parametrize(
    ("shape", "tool", "expected", "direction"),
    [
        ("<box><half_extents>1 2 3</half_extents></box>", "", Box((1, 2, 3)), (0, 0, 1)),
        ("<sphere><radius>2</radius></sphere>", "", Sphere(2), (0, 0, 1)),
        ("<capsule><height>2</height><radius>1 1</radius></capsule>", "", Capsule(1, 2), (0, 1, 0)),
        ("<capsule><height>2</height><radius>1 1 1</radius></capsule>", "", Capsule(1, 2), (0, 1, 0)),
        (CYLINDER, "", Cylinder(0.5, 2), (0, 1, 0)),
        (CYLINDER, BULLET, Cylinder(0.5, 4), (0, 1, 0)),
        (CYLINDER, OLD_BLENDER, Cylinder(0.5, 4), (0, 0, 1)),
        (CONE, "", Cone(1, 2), (0, -1, 0)),
        (CONE, OLD_BLENDER, Cone(1, 4), (0, 0, 1)),
        ("<plane><equation>0 -2 0 0</equation></plane>", "", Plane(), (0, -1, 0)),
    ],
)
def test_exact_shapes(tmp_path, shape, tool, expected, direction):
    collider, report = collider_of(tmp_path, shape, tool=tool)
    placed, pose = collider.placed()
    assert (placed, list(report)) == (expected, [])
    assert pose[:3, 2] == approx(direction)


@pytest.mark.parametrize(("tool", "height"), [("", -3), (BULLET, 3)])
def test_a_planes_distance(tmp_path, tool, height):
    collider, _ = collider_of(tmp_path, "<plane><equation>0 0 2 6</equation></plane>", tool=tool)
    assert collider.placed()[1][:3, 3] == approx([0, 0, height])


def test_tapered_and_elliptical_shapes_become_hulls_with_their_true_mass(tmp_path):
    ends = "<height>3</height><radius1>1 1</radius1><radius2>2 2</radius2>"
    cases = [
        (f"<tapered_cylinder>{ends}</tapered_cylinder>", [[-2, -1.5, -2], [2, 1.5, 2]], 7 * math.pi),
        (f"<tapered_capsule>{ends}</tapered_capsule>", [[-2, -3.5, -2], [2, 2.5, 2]], 13 * math.pi),
        ("<cylinder><height>2</height><radius>1 3</radius></cylinder>", [[-1, -1, -3], [1, 1, 3]], 6 * math.pi),
    ]
    for shape, bounds, volume in cases:
        collider, report = collider_of(tmp_path, shape)
        assert (collider.settings.shape, fields(report)) == ("CONVEX_HULL", {"shape"})
        assert world_bounds(collider) == approx(np.array(bounds))
        assert collider.settings.mass == approx(volume)
        assert mesh_moments(collider.mesh, False).volume == approx(volume, rel=0.08)


def test_a_targets_scale_applies_to_shapes_and_attachments(tmp_path):
    shape = f"<shape>{CYLINDER}<translate>1 0 0</translate></shape>"
    model = body(shape) + constraint(frame0="<translate>0 10 0</translate>", frame1="<translate>0 1 0</translate>")
    asset, _ = read(tmp_path, physics(model, '<node id="a"><scale>3 10 3</scale></node>', tool=MAYA))
    placed, pose = asset.colliders[0].placed()
    assert (placed, pose[0, 3]) == (Cylinder(1.5, 20), 3)
    assert asset.joints[0].frame1 == approx(asset.joints[0].frame0)


def test_a_mirror_turns_a_cone_over(tmp_path):
    collider, _ = collider_of(tmp_path, CONE, "<scale>1 -1 1</scale>")
    assert collider.placed()[1][:3, 2] == approx([0, 1, 0])


def test_a_box_turned_under_uneven_scale_is_its_exact_hull(tmp_path):
    shape = "<box><half_extents>1 1 1</half_extents></box><rotate>0 0 1 45</rotate>"
    collider, _ = collider_of(tmp_path, shape, "<scale>2 1 1</scale>")
    assert world_bounds(collider)[1] == approx([8**0.5, 2**0.5, 1])


def test_a_mesh_shape_sits_on_the_node_that_shows_it_and_else_on_a_child(tmp_path):
    library = geometry("<triangles>VERTEX<p>0 1 2 0 2 3 0 1 4</p></triangles>")
    library += (
        '<library_geometries><geometry id="hull"><convex_mesh convex_hull_of="mesh"/></geometry></library_geometries>'
    )
    shapes = '<shape><instance_geometry url="#hull"/></shape>'
    shapes += '<shape><instance_geometry url="#mesh"/><translate>0 0 2</translate></shape>'
    nodes = '<node id="a"><instance_geometry url="#mesh"/></node>'
    asset, _ = read(tmp_path, physics(body(f"<dynamic>0</dynamic>{shapes}"), nodes, libraries=library))
    hull, mesh = asset.colliders
    assert (hull.settings.shape, hull.node, hull.node.collision_only) == ("CONVEX_HULL", asset.bodies[0].node, False)
    assert (mesh.settings.shape, mesh.node.parent, mesh.node.collision_only) == ("TRIANGLE_MESH", hull.node, True)
    assert world_bounds(mesh)[:, 2] == approx([2, 3])


@pytest.mark.parametrize(("given", "mass", "center"), [("", 4, 0.75), ("<mass>10</mass>", 10, 0.5)])
def test_a_bodys_mass_outranks_its_shapes(tmp_path, given, mass, center):
    shape = "<shape><mass>{}</mass><sphere><radius>0.1</radius></sphere><translate>{} 0 0</translate></shape>"
    asset, _ = read(tmp_path, physics(body(given + shape.format(1, 0) + shape.format(3, 1))))
    found = mass_of(asset, asset.bodies[0])
    assert (found.mass, found.center[0]) == approx((mass, center))


def test_a_body_without_mass_is_warned_of_and_a_static_ones_is_ignored(tmp_path):
    static = body(f"<dynamic>false</dynamic><mass>5</mass><inertia>1 1 1</inertia>{BALL}", sid="b")
    asset, report = read(tmp_path, physics(body(BALL) + static, TWO_NODES))
    assert [(each.settings.kind, each.settings.mass) for each in asset.bodies] == [("DYNAMIC", None), ("STATIC", None)]
    assert [entry.subject for entry in report] == ["a"]


@pytest.mark.parametrize(("tool", "hollow"), [("", True), (MAYA, False)])
def test_hollow(tmp_path, tool, hollow):
    assert collider_of(tmp_path, f"<hollow>true</hollow>{CYLINDER}", tool=tool)[0].settings.hollow is hollow


def test_nested_and_repeated_models_with_overrides_in_centimetres_with_y_up():
    asset, report = load(FIXTURES / "swings.dae")
    assert fields(report) == {"shape"}
    assert asset.gravity == approx((0, 0, -9.81))
    left, left_post, right, right_post = asset.bodies
    assert np.array([left.node.matrix[:3, 3], right.node.matrix[:3, 3]]) == approx(
        np.array([[-1, 0, 0.5], [1, 0, 0.5]])
    )
    assert [mass_of(asset, each).mass for each in (left, right)] == approx([0.4 * 0.04 * 0.2 * 500, 7])
    assert right.settings.linear_velocity == approx((0, -1.5, 0))
    compounds = asset.colliders_by_body()
    assert [each.settings.shape for each in compounds[right] + compounds[right_post]] == [
        "SPHERE",
        "CONVEX_HULL",
        "CYLINDER",
    ]
    assert compounds[left][0].material is compounds[right][0].material is asset.materials[0]
    assert [(j.target0, j.target1) for j in asset.joints] == [
        (left_post.node, left.node),
        (right_post.node, right.node),
    ]
    for joint, x, axis in zip(asset.joints, (-1, 1), ((1, 0, 0), (0, 1, 0)), strict=True):
        assert joint.frame0 == approx(joint.frame1)
        assert (joint.frame0[:3, 3], axis_of(joint)) == (approx([x, 0, 2]), approx(axis))
        assert joint.settings.angular.drive.stiffness == approx(math.degrees(200e-4))


def test_an_outer_instance_binds_a_nested_models_body(tmp_path):
    inner = (
        f'<library_physics_models><physics_model id="inner">{body(sid="part")}</physics_model></library_physics_models>'
    )
    model = '<instance_physics_model sid="one" url="#inner"/><instance_physics_model sid="two" url="#inner"/>'
    bindings = '<instance_rigid_body body="two/part" target="#a"/><instance_rigid_body body="one/part" target="#b"/>'
    asset, report = read(tmp_path, physics(model, TWO_NODES, bindings, libraries=inner))
    assert ([each.node.name for each in asset.bodies], list(report)) == (["b", "a"], [])


@pytest.mark.parametrize(
    "reference", ["b", "#b", "./b", "#model/b", "placed/b", "scene.dae#model/b", "other.dae#model/b"]
)
def test_attachment_spellings(tmp_path, reference):
    nodes, bindings = '<node id="a"/><node id="far"/>', '<instance_rigid_body body="b" target="#far"/>'
    asset, _ = read(tmp_path, physics(body() + body(sid="b") + constraint(first=reference), nodes, bindings))
    assert asset.joints[0].target0.name == "far"


def test_an_attachment_may_name_a_node_and_sids_may_repeat(tmp_path):
    asset, _ = read(tmp_path, physics(body() + constraint(first="#b") * 2, TWO_NODES))
    assert [(joint.target0.name, joint.frame0[0, 3]) for joint in asset.joints] == [("b", 1)] * 2


@pytest.mark.parametrize(
    ("bounds", "kind"),
    [
        ("", "FIXED"),
        (limits(linear=("0 -1 0", "0 2 0")), "PRISMATIC"),
        (limits(("-INF -INF -INF", "INF INF INF")), "SPHERICAL"),
        (limits(("-10 -20 -INF", "10 20 INF")), "D6"),
        (limits(("0 0 1", "0 0 -1"), ("0 0 -1", "0 0 1")), "D6"),
    ],
)
def test_plain_joints_get_their_own_kind(tmp_path, bounds, kind):
    joint = read(tmp_path, physics(body() + constraint(bounds)))[0].joints[0]
    assert joint.settings.kind == kind
    if kind == "PRISMATIC":
        assert (axis_of(joint), joint.settings.linear.upper) == (approx([0, 1, 0]), 2)


@pytest.mark.parametrize(
    ("tool", "bound"), [(MAYA, 45), (BULLET, math.pi / 4), (OLD_BLENDER, 45), (OLD_BLENDER, math.pi / 4)]
)
def test_writers_that_twist_about_x(tmp_path, tool, bound):
    joint = read(tmp_path, physics(body() + constraint(limits((f"{-bound} 1 0", f"{bound} -1 0"))), tool=tool))[
        0
    ].joints[0]
    assert joint.frame0 == approx(np.eye(4))
    assert (joint.settings.angular_x.upper, joint.settings.angular_y.motion) == (approx(math.pi / 4), "FREE")


def test_an_older_exporter_without_extras_keeps_its_axes(tmp_path):
    asset, _ = read(tmp_path, physics(body() + constraint(limits(("0 0 -5", "0 0 5"))), tool=EXPORTER))
    assert (axis_of(asset.joints[0]), asset.gravity) == (approx([1, 0, 0]), (0, 0, 0))


@pytest.mark.parametrize(
    ("tool", "target", "driven", "rest"), [(MAYA, 0, False, 0), ("", 0, True, 0), ("NxuStream", 9, True, 0)]
)
def test_springs_that_mean_something_else(tmp_path, tool, target, driven, rest):
    spring = f"<spring><angular><stiffness>1</stiffness><target_value>{target}</target_value></angular></spring>"
    asset, _ = read(tmp_path, physics(body() + constraint(limits(("-9 0 0", "9 0 0")) + spring), tool=tool))
    drive = asset.joints[0].settings.angular.drive
    assert (drive.enabled, drive.target_position) == (driven, rest)


def test_bullets_world_joints_and_spin(tmp_path):
    attachment = '<attachment rigid_body="b"><translate>0 0 2</translate></attachment>'
    joint = f'<rigid_constraint sid="j">{attachment}</rigid_constraint>'
    binding = '<instance_rigid_body body="b" target="#b"><technique_common><angular_velocity>0 0 2</angular_velocity>'
    binding += "</technique_common></instance_rigid_body>"
    asset, _ = read(tmp_path, physics(body(sid="b") + joint, TWO_NODES, binding, tool=BULLET))
    assert (asset.joints[0].target0, asset.joints[0].frame0[:3, 3]) == (None, approx([1, 0, 2]))
    assert asset.bodies[0].settings.angular_velocity == (0, 0, 2)


def test_a_suspect_unit_is_warned_of_and_can_be_ignored(tmp_path):
    text = physics(body(), common="<gravity>0 0 -9.81</gravity>", meter=0.01)
    asset, report = read(tmp_path, text)
    assert (asset.gravity[2], fields(report)) == (approx(-0.0981), {"gravity"})
    asset, report = read(tmp_path, text, ignore_unit=True)
    assert (asset.gravity[2], asset.colliders[0].settings.radius, list(report)) == (-9.81, 0.5, [])
