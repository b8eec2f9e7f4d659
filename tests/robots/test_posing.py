"""Posing a rig by its joints, judged by closed forms and by where a simulation then starts."""

import json
import math

import bpy
import numpy as np
import pytest
from pxr import Usd

from physics_assets.addon import api, preview
from physics_assets.addon.robots import posing
from physics_assets.addon.robots.rig import authored_rig
from support.files import PARITY, shared_files
from support.physx import run_physx
from support.previewing import channels, key
from support.props import box, empty, select, track
from support.robots import arm, drive_of, fore_center, limited, link, place_of

pytestmark = pytest.mark.usefixtures("scene")
ops, POSE = bpy.ops.physics_assets, {"Shoulder": -0.7, "Elbow": 1.1}


def near(values, tolerance=1e-5):
    return pytest.approx(values, abs=tolerance)


def start_of(name):
    return track(api.simulate(0), name)[0]


@pytest.mark.parametrize("articulated", [True, False])
def test_links_move_at_once_and_the_simulation_starts_there(articulated):
    fore = arm(articulated=articulated)
    for shoulder, elbow in np.random.default_rng(1).uniform(-2.5, 2.5, (3, 2)).tolist():
        api.set_joint_positions(fore, {"Shoulder": shoulder, "Elbow": elbow})
        assert place_of("Fore") == near(fore_center(shoulder, elbow))
        assert [api.joint_positions(fore)[name] for name in POSE] == near([shoulder, elbow])
    assert start_of("Fore") == near(fore_center(shoulder, elbow))
    assert "frames-apart" not in {each.code for each in api.check()}


def test_a_mimic_follows_and_stops_its_leader_at_its_own_limit():
    fore = arm()
    api.set_joint_positions(fore, {"Left": 0.03})
    assert (place_of("Left Finger")[1], place_of("Right Finger")[1]) == near((0.045, -0.045))
    api.set_joint_positions(fore, api.joint_positions(fore))
    bpy.data.objects["Right"].physics_assets.joint.linear.lower = -0.035
    with pytest.raises(api.AssetError, match=r"Left: 0.038 is outside its limits, 0 to 0.035"):
        api.set_joint_positions(fore, {"Left": 0.038})


def test_whole_turns_are_kept():
    fore = arm()
    api.set_joint_positions(fore, {"Shoulder": 4.5})
    assert api.joint_positions(fore)["Shoulder"] == near(4.5)
    ops.preview_start()
    assert api.joint_positions(fore)["Shoulder"] == near(4.5)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"Elbow": 1, "Knee": 0}, "Knee: the rig of Base has no such joint"),
        ({"Shoulder": 1, "Elbow": 3}, "Elbow: 3 is outside its limits, -2.5 to 2.5 radians"),
        ({"Elbow": math.nan}, "Elbow: its position must be a finite number"),
        ({"Elbow": "1"}, "Elbow: its position must be a finite number"),
        ({"Elbow": 1, "Right": -0.02}, "Right: it mimics Left"),
        ([0, 1], "a dictionary of numbers"),
    ],
)
def test_bad_values_are_refused_and_move_nothing(values, message):
    fore = arm()
    before = channels()
    with pytest.raises(api.AssetError, match=message):
        api.set_joint_positions(fore, values)
    assert channels() == before


def test_what_cannot_be_posed_is_named():
    fore = arm()
    with pytest.raises(api.AssetError, match="Crate: it is in no rig"):
        api.joint_positions(link("Crate", (5, 0, 0), (1, 1, 1)))
    key(fore, "location", {1: 0.6, 10: 1})
    with pytest.raises(api.AssetError, match="Fore: its keyframes"):
        api.set_joint_positions(fore, POSE)


def test_the_rig_is_found_from_a_visual_a_joint_and_a_parent_of_it_all(scene):
    fore, root = arm(), empty("Robot")
    for obj in [each for each in scene.objects if each.parent is None and each != root]:
        obj.parent = root
    for obj in (box("Decal", parent=fore), bpy.data.objects["Weld"], root):
        assert list(api.joint_positions(obj)) == ["Shoulder", "Elbow", "Left", "Right"]


def test_nested_links_a_reversed_joint_and_a_unit_scale(scene):
    scene.unit_settings.scale_length = 0.01
    base = link("Base", (0, 0, 0), (10, 10, 10))
    slide = link("Slide", (20, 0, 0), (10, 10, 10), parent=base)
    link("Loose", (0, 50, 0), (10, 10, 10), parent=slide)
    api.add_joint(None, base, "FIXED")
    api.add_joint(slide, base, "PRISMATIC", axis="X", name="Rail", linear=limited(-30, 30))
    api.set_joint_positions(base, {"Rail": -25})
    assert (*place_of("Slide"), *place_of("Loose")) == near((45, 0, 0, 20, 50, 0), 1e-3)
    assert api.joint_positions(base) == near({"Rail": -25}, 1e-3)


@pytest.mark.parametrize("articulated", [True, False])
@pytest.mark.parametrize("kind", ["D6", "SPHERICAL"])
def test_a_joint_of_three_axes_is_measured_as_the_engine_measures_it(kind, articulated):
    base, ball = link("Base", (0, 0, 1), (0.1,) * 3), link("Ball", (0.3, 0, 1), (0.1,) * 3)
    api.add_joint(base, ball, kind, axis="Z", name="Hip")
    base.physics_assets.articulation.enabled = articulated
    values = {"Hip:angular_x": 0.9, "Hip:angular_y": -0.5, "Hip:angular_z": 0.7}
    api.set_joint_positions(ball, values)
    assert api.joint_positions(ball) == near(values)
    ops.preview_start()
    assert api.joint_positions(ball) == near(values)


def parallelogram():
    bars = [link(name, (x, 0, 1.2), (0.04, 0.04, 0.4)) for name, x in (("Crank", 0), ("Rocker", 1))]
    coupler = link("Coupler", (0.5, 0, 1.4), (1, 0.04, 0.04))
    for bar in bars:
        api.add_joint(None, bar, location=(bar.location.x, 0, 1), axis="Y", name=f"{bar.name} Foot")
        api.add_joint(bar, coupler, location=(bar.location.x, 0, 1.4), axis="Y", name=f"{bar.name} Head")
    return coupler


def test_a_loop_stays_closed_and_stops_where_a_follower_meets_its_limit():
    coupler = parallelogram()
    api.set_joint_positions(coupler, {"Crank Foot": 1.2})
    assert place_of("Coupler") == near((0.5 + 0.4 * math.sin(1.2), 0, 1 + 0.4 * math.cos(1.2)))
    assert api.check() == []
    api.set_joint_positions(coupler, {"Rocker Foot": 0})
    bpy.data.objects["Rocker Foot"].physics_assets.joint.angular.motion = "LIMITED"
    with pytest.raises(api.AssetError, match="Crank Foot: the loop that it is in stops it"):
        api.set_joint_positions(coupler, {"Crank Foot": 1.2})
    posing.slide(bpy.context, authored_rig(bpy.context, coupler), 0, 1.2)
    assert api.joint_positions(coupler)["Rocker Foot"] == near(math.pi / 4, 3e-3)


def test_hold_this_pose_holds_a_loop_with_one_drive_or_with_the_one_picked():
    coupler = parallelogram()
    api.set_joint_positions(coupler, {"Crank Foot": 1})
    (held,) = api.hold_pose(coupler)
    assert [obj for obj in bpy.data.objects if obj.physics_assets.joint.angular.drive.enabled] == [held]
    assert track(api.simulate(0.3), "Coupler")[-1] == near(place_of("Coupler"), 0.4 * math.radians(0.5))
    assert api.hold_pose(other := bpy.data.objects["Rocker Head"]) == [other]


@pytest.mark.parametrize("name", ["gear", "rack_and_pinion"])
def test_gears_follow_as_they_do_when_simulated(scene, name):
    api.import_file(PARITY / f"{name}.usda")
    body = next(obj for obj in scene.objects if obj.physics_assets.body.enabled)
    ops.preview_start()
    scene.frame_set(6)
    simulated = api.joint_positions(body)
    preview.stop(scene)
    (leader, position), (_, other) = simulated.items()
    assert min(abs(position), abs(other)) > 1e-2
    api.set_joint_positions(body, {leader: position})
    assert api.joint_positions(body) == near(simulated, 1e-3)


def test_in_a_preview_the_targets_move_and_the_authored_pose_stays(scene):
    fore = arm()
    before = channels()
    ops.preview_start()
    with pytest.raises(api.AssetError, match="Shoulder: it has no drive with stiffness"):
        api.set_joint_positions(fore, POSE)
    ops.tune_rig()
    scene.frame_set(2)
    api.set_joint_positions(fore, POSE)
    scene.frame_set(30)
    assert place_of("Fore") == near(fore_center(*POSE.values()), 0.02)
    preview.stop(scene)
    assert channels() == before


def test_drives_that_hold_the_pose_go_along_and_others_do_not():
    fore = arm()
    api.hold_pose(fore)
    drive_of("Elbow").target_position = 2
    api.set_joint_positions(fore, POSE)
    assert [drive_of(name).target_position for name in POSE] == near([POSE["Shoulder"], 2])


def test_go_home_undoes_any_posing_until_a_home_is_set():
    fore = arm()
    for elbow in (1, -2):
        api.set_joint_positions(fore, {"Elbow": elbow, "Shoulder": 4})
    ops.go_home()
    assert place_of("Fore") == near(fore_center(0, 0))
    assert start_of("Fore") == near(fore_center(0, 0))


def home_then_elsewhere(**options):
    fore = arm(**options)
    api.hold_pose(fore)
    api.set_joint_positions(fore, POSE)
    ops.set_home_pose()
    api.set_joint_positions(fore, {"Shoulder": 0.3, "Elbow": -1})
    return fore


@pytest.mark.parametrize("suffix", [".usda", ".dae", ".blend"])
def test_every_format_starts_at_home_wherever_the_sliders_were_left(tmp_path, suffix):
    fore, path = home_then_elsewhere(), tmp_path / f"arm{suffix}"
    assert place_of("Fore") == near(fore_center(0.3, -1))
    assert api.joint_positions(fore)["Elbow"] == near(-1)
    if suffix == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
        bpy.ops.wm.open_mainfile(filepath=str(path))
    else:
        api.export_file(path)
        bpy.ops.wm.read_homefile(use_empty=True)
        api.import_file(path)
    assert track(api.simulate(0.3), "Fore")[[0, -1]] == near(np.tile(fore_center(*POSE.values()), (2, 1)), 0.01)
    if suffix == ".usda":
        stage = Usd.Stage.Open(str(path))
        elbow = next(prim for prim in stage.Traverse() if prim.GetName() == "Elbow")
        assert elbow.GetAttribute("state:angular:physics:position").Get() == near(math.degrees(1.1), 1e-3)


@pytest.mark.physx
def test_physx_starts_at_home_and_stays(tmp_path):
    home_then_elsewhere()
    api.export_file(tmp_path / "arm.usda")
    positions = track(run_physx([tmp_path / "arm.usda"], tmp_path / "out")["arm"], "/World/Fore")
    assert np.abs(positions[1:] - fore_center(*POSE.values())).max() < 0.01


def test_ordinary_joints_start_as_posed_and_a_check_says_so():
    home_then_elsewhere(articulated=False)
    findings = [each for each in api.check() if each.code == "away-from-home"]
    assert {each.subject for each in findings} == set(POSE)
    api.fix(findings)
    assert start_of("Fore") == near(fore_center(*POSE.values()))
    assert "away-from-home" not in {each.code for each in api.check()}


def test_a_home_set_in_a_preview_is_the_targets_and_not_the_sag(scene):
    fore = arm()
    ops.tune_rig()
    ops.preview_start()
    api.set_joint_positions(fore, POSE)
    scene.frame_set(5)
    ops.set_home_pose()
    preview.stop(scene)
    assert place_of("Fore") == near(fore_center(*POSE.values()))


def test_a_start_position_that_a_script_sets_is_where_posing_starts_from():
    fore = arm()
    bpy.data.objects["Shoulder"].physics_assets.joint.angular.start_position = 0.5
    assert place_of("Fore") == near(fore_center(0, 0))
    assert api.joint_positions(fore)["Shoulder"] == 0.5
    api.set_joint_positions(fore, {"Elbow": 1})
    assert place_of("Fore") == near(fore_center(0.5, 1))


@pytest.mark.parametrize("path", shared_files("data/robots", "go1_stand.usdc", "panda_hold.usdc"))
def test_go_home_shows_a_real_robot_where_physx_starts_it(scene, path):
    api.import_file(path)
    select(next(obj for obj in scene.objects if obj.physics_assets.body.enabled))
    ops.go_home()
    for body in json.loads(path.with_suffix(".json").read_text())["bodies"]:
        assert place_of(body["name"].rpartition("/")[2]) == near(body["position"][1], 3e-3)


def test_collada_loses_no_start_position_that_its_frames_can_tell(tmp_path):
    fore = home_then_elsewhere()

    def lost():
        return [each.subject for each in api.export_file(tmp_path / "arm.dae") if "start_position" in each.field]

    assert lost() == []
    api.set_joint_positions(fore, {"Shoulder": 4})
    ops.set_home_pose()
    assert lost() == ["Shoulder"]
