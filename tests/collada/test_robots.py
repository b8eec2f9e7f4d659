"""COLLADA 1.5 kinematics."""

import math
import re

import numpy as np
from pytest import approx

from physics_assets.model.kinematics import joint_trees
from support.collada import FIXTURES, axis_of, load, mass_of, named, read

ARM = (FIXTURES / "arm.dae").read_text("utf-8")


def test_joints_limits_and_the_pose_shown():
    asset, report = load(FIXTURES / "arm.dae")
    shoulder, slide, mount = asset.joints
    assert [each.settings.kind for each in asset.joints] == ["REVOLUTE", "PRISMATIC", "FIXED"]
    assert [(each.target0.name, each.target1.name) for each in asset.joints] == [
        ("Base", "Upper"),
        ("Upper", "Lower"),
        ("Lower", "Tool"),
    ]
    hinge = shoulder.settings.angular
    assert np.degrees([hinge.lower, hinge.upper, hinge.start_position]) == approx([-200, 120, 90])
    assert (shoulder.frame0[:3, 3], axis_of(shoulder)) == (approx([5, 0, 1]), approx([0, 0, 1]))
    assert (shoulder.frame0[:3, 0], shoulder.frame1[:3, 0]) == (approx([1, 0, 0]), approx([0, 1, 0]))
    travel = sorted(axis_of(slide)[1] * bound for bound in (slide.settings.linear.lower, slide.settings.linear.upper))
    assert travel == approx([-0.3, 0.1])
    assert mount.frame0[:3, 3] == approx([5, 1.5, 1])
    assert [(entry.subject, entry.field) for entry in report] == [("Slide", "formula")]


def test_it_is_one_articulation_on_a_fixed_base():
    (tree,) = joint_trees(load(FIXTURES / "arm.dae")[0])
    assert (tree.fixed_base, [link.node.name for link in tree.links]) == (True, ["Upper", "Lower", "Tool"])


def test_shapes_and_mass_frames_are_in_the_models_frame():
    asset, _ = load(FIXTURES / "arm.dae")
    upper = named(asset.bodies, "Upper")
    assert mass_of(asset, upper).center == approx([0.5, 0, 0])
    assert asset.colliders_by_body()[upper][0].placed()[1][:3, 3] == approx([5, 0.5, 1])


def test_an_ignored_pair_covers_those_two_links_and_not_the_one_between():
    asset, _ = load(FIXTURES / "arm.dae")
    (pair,) = asset.filtered_pairs
    owners = asset.owners()
    covered = [[owners[c.node].node.name for c in asset.colliders if node in c.node.lineage()] for node in pair]
    assert covered == [["Upper"], ["Tool"]]


def test_links_are_matched_by_name_where_nothing_is_bound(tmp_path):
    text = re.sub("<instance_kinematics_scene.*</instance_kinematics_scene>", "", ARM, flags=re.DOTALL)
    text = text.replace("FirstLink", "Upper").replace("SecondLink", "Lower").replace("0 0 1 90", "0 0 1 0")
    asset, _ = read(tmp_path, text)
    assert [each.target1.name for each in asset.joints] == ["Upper", "Lower", "Tool"]
    assert asset.joints[2].frame0[:3, 3] == approx([6.5, 0, 1])


def test_a_robot_with_no_physics_gets_bodies_and_a_warning(tmp_path):
    asset, report = read(tmp_path, ARM.replace('<instance_physics_scene url="#physics"/>', ""))
    assert (len(asset.bodies), len(asset.joints), str(report).count("has no rigid body")) == (4, 3, 4)


def test_a_slanted_axis_and_a_joint_of_two_axes(tmp_path):
    second = "<revolute><axis>0 -1 0</axis><limits><min>-10</min><max>30</max></limits></revolute>"
    text = ARM.replace("<axis>-1 0 0</axis>", "<axis>1 0 1</axis>").replace("<axis>0 0 0</axis>", "<axis>1 0 0</axis>")
    text = text.replace("<min>0</min><max>0</max></limits></revolute>", f"</limits></revolute>{second}")
    _, slide, mount = read(tmp_path, text)[0].joints
    assert axis_of(slide) == approx([0, 0.5**0.5, 0.5**0.5])
    settings = mount.settings
    assert (settings.kind, settings.angular_x.motion, settings.angular_z.motion) == ("D6", "FREE", "LOCKED")
    assert (settings.angular_y.lower, settings.angular_y.upper) == approx((-math.pi / 6, math.pi / 18))


def test_a_loop_is_closed_outside_the_articulation(tmp_path):
    start = '<attachment_start joint="kinematics/shoulder"><translate>0 1.5 1</translate></attachment_start>'
    text = ARM.replace('<link sid="l0" name="Base">', f'<link sid="l0" name="Base">{start}')
    text = text.replace('name="Tool"/>', 'name="Tool"><attachment_end joint="kinematics/shoulder"/></link>')
    loop = read(tmp_path, text)[0].joints[-1]
    assert (loop.target0.name, loop.target1.name, loop.settings.exclude_from_articulation) == ("Base", "Tool", True)
    assert loop.frame0[:3, 3] == approx(loop.frame1[:3, 3])
