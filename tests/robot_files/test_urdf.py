"""URDF in and out, judged by MuJoCo's own URDF parser, by `pin` where it is at hand, and by closed forms."""

import math

import bpy
import numpy as np
import pytest
from lxml import etree

from physics_assets.addon import api
from physics_assets.io.formats import URDF
from physics_assets.model.kinematics import joint_trees
from physics_assets.model.report import AssetError, Report
from support import robot_judges as judges
from support.robot_files import ROVER, compiled, exported, joint, link, named, read, saved, stored_joint, urdf
from support.scenes import BALL_AND_SOCKET, Scene, limit

BOX = '<collision><geometry><box size="0.1 0.2 0.3"/></geometry></collision>'
LIMIT = '<limit lower="-1" upper="1" effort="1" velocity="1"/>'


def assert_alike(original, copy, base=None):
    worst, lost = judges.differences(original, copy, base)
    assert max(worst.values()) < 1e-5 and lost == []


@pytest.mark.parametrize("suffix", [".urdf", ".xml"])
@pytest.mark.parametrize("base", ["FIXED", "FLOATING"])
def test_mujoco_finds_the_same_links_and_masses_in_an_export(scene, tmp_path, suffix, base):
    api.import_file(ROVER, base=base)
    original, (copy, _) = compiled(ROVER), exported(tmp_path / f"copy{suffix}")
    for positions in (judges.random_positions(original, seed) for seed in range(3)):
        assert_alike(judges.read_with_mujoco(original, positions), judges.read_with_mujoco(copy, positions))
    assert copy.joint("shoulder").range == pytest.approx([-1.2, 0.7]) and not copy.joint("spool").limited
    assert copy.eq_data[0, :2] == pytest.approx([0.002, 0.01])


@pytest.mark.skipif(not judges.PIN_PYTHON, reason="PIN_PYTHON names no Python that has pin")
def test_pin_finds_the_same_robot_and_its_home_pose(scene, tmp_path):
    api.import_file(ROVER)
    api.set_joint_positions(bpy.data.objects["arm"], {"shoulder": 0.5})
    api.export_file(tmp_path / "copy.urdf")
    positions = {"shoulder": -0.8, "spool": 2.0, "finger": 0.01}
    original, copy = judges.read_with_pin((ROVER, positions), (tmp_path / "copy.urdf", positions))
    assert_alike(original, copy)
    assert copy.joints["shoulder"] == pytest.approx(original.joints["shoulder"])
    assert copy.home["shoulder"] == pytest.approx(0.5)


def test_the_settings_of_joints_and_which_links_are_bodies():
    asset, report = read(ROVER)
    joints, (tree,) = named(asset.joints), joint_trees(asset)
    assert list(report) == [] and set(named(asset.bodies)) == {"chassis", "arm", "finger", "drum"}
    assert tree.fixed_base and len(tree.links) == 4 and not tree.articulation.settings.self_collisions
    hinge = joints["shoulder"].settings.angular
    assert (hinge.lower, hinge.upper, hinge.drive.max_force, hinge.max_velocity) == (-1.2, 0.7, 30, 2.5)
    assert (hinge.viscous_friction, hinge.static_friction, hinge.dynamic_friction) == (0.4, 0.05, 0.05)
    assert joints["finger_joint"].leader is joints["spool"]


def test_a_mimic_of_a_continuous_joint_is_obeyed_in_the_preview(scene):
    api.import_file(ROVER)
    assert not {"mimic-needs-limits", "idle-mimic"} & {each.code for each in api.check()}
    api.set_joint_positions(bpy.data.objects["arm"], {"spool": 2.0})
    assert api.joint_positions(bpy.data.objects["arm"])["finger_joint"] == pytest.approx(0.022, abs=1e-6)


def test_kept_tags_survive_saving_and_follow_renames(scene, tmp_path):
    api.import_file(ROVER)
    bpy.data.objects["shoulder"].name, bpy.data.objects["arm"].name = "boom <&> é", "jib"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rover.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rover.blend"))
    api.export_file(tmp_path / "copy.urdf")
    root = etree.parse(tmp_path / "copy.urdf")
    paths = "transmission/joint/@name | ros2_control/joint/@name | gazebo/plugin/jointName/text()"
    assert root.xpath(paths) == ["boom <&> é"] * 3 and root.xpath("gazebo[mu1=0.9]/@reference") == ["jib"]
    assert root.xpath("joint[safety_controller/@k_velocity=10]/@name") == ["boom <&> é"]
    assert root.xpath("link/lab:serial/@number", namespaces={"lab": "urn:example:lab"}) == ["17"]
    assert root.xpath("joint[@type='fixed']/@name") == ["footprint_to_chassis", "arm_to_flange"]


@pytest.mark.parametrize("suffix", [".urdf", ".xml"])
def test_a_pose_is_exported_as_the_start_and_leaves_the_zero_alone(scene, tmp_path, suffix):
    api.import_file(ROVER)
    api.set_joint_positions(bpy.data.objects["arm"], {"shoulder": 0.5})
    copy, _ = exported(tmp_path / f"copy{suffix}")
    positions = judges.random_positions(original := compiled(ROVER), 0)
    assert_alike(judges.read_with_mujoco(original, positions), judges.read_with_mujoco(copy, positions))
    if suffix == ".urdf":
        assert named(read(tmp_path / "copy.urdf")[0].joints)[
            "shoulder"
        ].settings.angular.start_position == pytest.approx(0.5)
    else:
        assert copy.joint("shoulder").qpos0 == pytest.approx([0.5])


@pytest.mark.parametrize("suffix", [".usda", ".dae"])
def test_a_format_with_no_place_for_an_effort_says_so(scene, tmp_path, suffix):
    api.import_file(ROVER)
    assert "max_force" in {each.field for each in api.export_file(tmp_path / f"copy{suffix}")}


def _limbs(tmp_path, kind, step, count=2):
    parts = [link("base")]
    for side, number in ((side, number) for side in "ab" for number in range(count)):
        parent = f"{side}{number - 1}" if number else "base"
        parts += [
            link(f"{side}{number}"),
            joint(f"to_{side}{number}", kind, parent, f"{side}{number}", f'<origin xyz="{step}"/>{LIMIT}'),
        ]
    return urdf(tmp_path, *parts)


@pytest.mark.parametrize(
    ("kind", "step", "count", "is_fixed"),
    [
        ("revolute", "0 0 -0.2", 2, False),
        ("continuous", "0.1 0 0", 1, False),
        ("revolute", "0 0 0.05", 3, True),
        ("revolute", "0 0 -0.2", 1, True),
    ],
    ids=["legs", "wheels", "fingers", "doors"],
)
def test_the_base_floats_with_legs_or_wheels_unless_it_is_chosen(tmp_path, kind, step, count, is_fixed):
    path = _limbs(tmp_path, kind, step, count)
    for base, expected in (("AUTO", is_fixed), ("FIXED", True), ("FLOATING", False)):
        assert [tree.fixed_base for tree in joint_trees(read(path, base=base)[0])] == [expected]


def test_joints_straight_to_the_world_move_and_are_one_articulation(scene, tmp_path):
    sliders = [joint(f"to_{name}", "prismatic", "world", name, f'<axis xyz="0 0 1"/>{LIMIT}') for name in "ab"]
    path = urdf(tmp_path, '<link name="world"/>', link("a"), link("b"), *sliders)
    assert len(joint_trees(read(path)[0])) == 1
    api.import_file(path)
    for name in "ab":
        stored_joint(f"to_{name}").linear.max_velocity = math.inf
    ends = {body["name"]: body["position"][-1][2] for body in api.simulate(0.25)["bodies"]}
    assert ends["a"] == pytest.approx(-9.81 * 0.25**2 / 2, rel=0.03)
    api.export_file(tmp_path / "copy.urdf")
    assert etree.parse(tmp_path / "copy.urdf").xpath("link/@name") == ["world", "a", "b"]


@pytest.mark.parametrize(("kind", "dofs"), [("planar", 3), ("floating", 6)])
def test_planar_and_floating_joints_go_out_as_they_came(tmp_path, kind, dofs):
    path = urdf(tmp_path, link("a"), link("b"), joint("j", kind, "a", "b", '<origin xyz="1 2 3"/><axis xyz="0 -1 0"/>'))
    asset, _ = read(path, base="FIXED")
    settings = named(asset.joints)["j"].settings
    free = [f"{name}_{axis}" for name in ("linear", "angular") for axis in "xyz"]
    assert sum(getattr(settings, each).motion == "FREE" for each in free) == dofs
    URDF.write(asset, tmp_path / "copy.urdf", Report())
    (element,) = etree.parse(tmp_path / "copy.urdf").xpath("joint")
    assert (element.get("type"), element.xpath("origin/@xyz")) == (kind, ["1 2 3"])
    assert element.xpath("axis/@xyz") == ["0 -1 0"] * (kind == "planar")


def test_a_moving_link_with_no_mass_gets_one_and_goes_out_without(tmp_path):
    chain = [joint("j1", "revolute", "a", "bare", LIMIT), joint("j2", "revolute", "bare", "solid", LIMIT)]
    asset, report = read(urdf(tmp_path, link("a"), '<link name="bare"/>', f'<link name="solid">{BOX}</link>', *chain))
    assert {(each.subject, each.field) for each in report} == {("bare", "mass"), ("solid", "mass")}
    URDF.write(asset, tmp_path / "copy.urdf", Report())
    assert etree.parse(tmp_path / "copy.urdf").xpath("link[inertial]/@name") == ["a"]
    named(asset.bodies)["solid"].settings.density = 500
    URDF.write(asset, tmp_path / "copy.urdf", Report())
    assert etree.parse(tmp_path / "copy.urdf").xpath("link[@name='solid']//mass/@value") == ["3"]


def test_a_ball_becomes_a_chain_and_a_loop_is_cut(tmp_path):
    built, report = Scene(), Report()
    first, second = built.box((0, 0, 1), mass=2.0), built.box((0.5, 0, 1), mass=3.0)
    built.joint("REVOLUTE", None, first, (-0.2, 0, 1), limit("angular", -0.5, 0.25), angles=(0, 0, math.pi / 2))
    built.joint("D6", first, second, (0.25, 0, 1), BALL_AND_SOCKET)
    loop = built.joint("SPHERICAL", second, None, (0.8, 0, 1), {"exclude_from_articulation": True})
    URDF.write(built.asset, tmp_path / "rig.urdf", report)
    assert {(each.kind, each.subject) for each in report if each.field == "kind"} >= {("dropped", loop.node.name)}
    model = compiled(tmp_path / "rig.urdf")
    assert model.njnt == 4 and model.body_mass.sum() == pytest.approx(5, rel=1e-3)
    # A quarter turn about Y at x = -0.2 takes the far box from 0.7 beside the hinge to 0.7 below it.
    masses = judges.read_with_mujoco(model, {model.joint(0).name: math.pi / 2}).masses
    assert masses[model.joint(3).name][1] == pytest.approx([-0.2, 0, 0.3], abs=1e-6)


def test_an_export_as_a_package_is_found_again_from_its_uris(scene, tmp_path):
    bpy.ops.mesh.primitive_monkey_add()
    api.add_body(bpy.context.object)
    api.add_collider(bpy.context.object, "CONVEX_HULL")
    path = tmp_path / "head_description" / "urdf" / "head.urdf"
    api.export_file(path, package_name="head_description")
    names = etree.parse(path).xpath("//mesh/@filename")
    assert len(names) == 2 and all((tmp_path / each.removeprefix("package://")).is_file() for each in names)
    assert etree.parse(path.parents[1] / "package.xml").findtext("name") == "head_description"
    asset, report = read(path)
    assert list(report) == [] and [len(visual.face_sizes) for node in asset.nodes for visual in node.visuals] == [500]
    with pytest.raises(AssetError, match="would lie in the package head_description"):
        api.export_file(path, package_name="other")


def _summary(path):
    asset, report = read(path)
    assert not any(each.is_error for each in report)
    masses = {name: (body.settings.mass, body.settings.inertia) for name, body in named(asset.bodies).items()}
    return masses, {node.name: np.round(node.matrix, 9).tolist() for node in asset.nodes}


VARIANTS = {
    "crlf and a mark": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines first and a nul last": lambda text: f"\n\n{text}\0",
    "decimal commas": lambda text: text.replace('"0.1 0 0.05"', '"0,1 0 0,05"').replace('"4.5"', '"4,5"'),
    "commas between": lambda text: text.replace('"0.1 0 0.05"', '"0.1, 0, 0.05"').replace('"0 0 0.1"', '"0,0,0.1"'),
    "optenv": lambda text: text.replace('"0 0 0.1"', '"$(optenv HEIGHT 0 0 0.1)"'),
    "spaces in names and capitals": lambda text: text.replace('link="arm"', 'link=" arm "').replace(
        "revolute", "Revolute"
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, variant):
    assert _summary(saved(tmp_path / "rover.urdf", VARIANTS[variant](ROVER.read_text()))) == _summary(ROVER)


@pytest.mark.parametrize(
    ("old", "new", "subject", "cause"),
    [
        ('xyz="0.1 0 0.05"', 'xyz="0.1 nan 0.05"', "shoulder", "usable numbers"),
        ('xyz="0 -2 1"', 'xyz="0 0 0"', "shoulder", "no length"),
        ('<child link="drum"/>', '<child link="barrel"/>', "spool", "no link 'barrel'"),
        ('<child link="drum"/>', '<child link="chassis"/>', "spool", "close a loop"),
        ('type="continuous"', 'type="screw"', "spool", "type 'screw'"),
        ('mimic joint="spool"', 'mimic joint="finger"', "finger", "follow itself"),
        ('radius="0.01"', 'radius="-1"', "finger", "below zero"),
        ('<link name="flange"/>', '<link name="flange"/><link name="flange"/>', "flange", "left out"),
    ],
)
def test_damage_is_named_and_spoils_nothing_else(tmp_path, old, new, subject, cause):
    asset, report = read(saved(tmp_path / "rover.urdf", ROVER.read_text().replace(old, new)))
    assert [each for each in report if each.subject == subject and cause in each.message and each.is_error]
    assert len(asset.bodies) == 4 and np.isfinite([node.matrix for node in asset.nodes]).all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("<robot><link", "cut short"),
        ("<sdf/>", "root element is <sdf>"),
        ("<robot/>", "no links"),
        ("version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("<robot>" + "<link/>" * 10_001 + "</robot>", "limit of 10,000"),
    ],
    ids=range(6),
)
def test_what_is_no_robot_is_refused_and_leaves_the_scene_alone(scene, tmp_path, content, cause):
    with pytest.raises(AssetError, match=f"bad.urdf: .*{cause}"):
        api.import_file(saved(tmp_path / "bad.urdf", content))
    assert len(bpy.data.objects) == 0


def test_names_that_blender_must_change_come_back(scene, tmp_path):
    names = ["$(x) ${1/0} 肘 %s", "long_" * 60, "long_" * 60 + "er"]
    joints = [joint(name, "continuous", names[0], name) for name in names[1:]]
    for _ in range(2):
        imported = api.import_file(urdf(tmp_path, *map(link, names), *joints))
    assert list(imported) == []
    api.export_file(tmp_path / "copy.urdf", list(bpy.context.selected_objects))
    root = etree.parse(tmp_path / "copy.urdf")
    assert root.xpath("link/@name") == names and root.xpath("joint/@name") == names[1:]
