"""A robot's mistakes are found and cured, and sound robots are left alone."""

import math

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.addon.authoring.objects import body_of
from support.files import shared_files
from support.physx import run_physx
from support.props import box, primitive, track
from support.robots import REACH, arm, fore_center, limited, link, place_of, rover, weld_down

pytestmark = pytest.mark.usefixtures("scene")


def found(seconds=0):
    return [(each.code, each.subject) for each in api.check(seconds)]


def cure(code, subject):
    assert found() == [(code, subject)]
    api.fix(api.check())
    assert found() == []


def held_arm(**options):
    api.hold_pose(fore := arm(**options))
    stored("Shoulder").joint.angular.lower, stored("Shoulder").joint.angular.upper = -3, 3
    assert found() == []
    return fore


def stored(name):
    return bpy.data.objects[name].physics_assets


def test_a_start_position_outside_the_limits():
    held_arm()
    stored("Elbow").joint.angular.start_position = -2.6
    assert api.check()[0].problem == "it starts 5.7° below its lower limit"
    cure("start-outside-limits", "Elbow")
    assert track(api.simulate(0), "Fore")[0] == pytest.approx(fore_center(0, -2.5), abs=1e-5)


@pytest.mark.parametrize("articulated", [True, False])
def test_a_pose_outside_the_limits(articulated):
    held_arm(articulated=articulated)
    elbow = stored("Elbow").joint.angular
    elbow.upper = elbow.drive.target_position = -0.3
    cure("start-outside-limits", "Elbow")
    assert place_of("Fore") == pytest.approx(fore_center(0, -0.3), abs=1e-5)


def test_an_arm_with_no_drives_holds_its_pose_after_the_fix():
    arm()
    cure("no-drives", "Weld")
    assert track(api.simulate(0.3), "Fore")[-1] == pytest.approx(fore_center(0, 0), abs=0.01)


def test_a_drive_that_cannot_carry_its_load_can_after_the_fix():
    api.hold_pose(arm())
    load = 9.81 * (2 * REACH / 2 + 1.5 * REACH + 0.2 * (2 * REACH + 0.04))
    drive = stored("Shoulder").joint.angular.drive
    drive.max_force = 1.02 * load
    assert found() == []
    drive.max_force = 0.98 * load
    cure("weak-drive", "Shoulder")
    assert drive.max_force == pytest.approx(2 * load, rel=1e-4)
    assert track(api.simulate(0.3), "Fore")[-1] == pytest.approx(fore_center(0, 0), abs=0.01)


def test_a_cabinet_and_a_double_pendulum_need_no_drives():
    weld_down(case := link("Case", (0, 0, 1), (0.5, 0.5, 2)))
    for level in range(4):
        drawer = link(f"Drawer {level}", (0.3, 0, 0.3 + 0.4 * level), (0.05, 0.4, 0.3))
        api.add_joint(case, drawer, "PRISMATIC", axis="X", linear=limited(0, 0.4))
    upper, lower = (link(name, (-0.4, 0, z), (0.05, 0.05, 0.4)) for name, z in (("Upper", 1.7), ("Lower", 1.2)))
    api.add_joint(case, upper, axis="X")
    api.add_joint(upper, lower, axis="X")
    assert found() == []


def welded_rover():
    weld_down(rover())
    api.add_ground_plane()
    stored("Chassis").body.center_of_mass = (0, 0, -0.1)
    cure("welded-wheels", "Weld")
    assert stored("Chassis").articulation.enabled


def test_a_welded_rover_drives_off_after_the_fix():
    welded_rover()
    assert track(api.simulate(1), "Chassis")[-1, 0] > 0.1


@pytest.mark.physx
def test_a_freed_rover_drives_off_in_physx(tmp_path):
    welded_rover()
    api.export_file(tmp_path / "rover.usda")
    assert track(run_physx([tmp_path / "rover.usda"], tmp_path / "out", 1)["rover"], "/World/Chassis")[-1, 0] > 0.1


def test_pulleys_high_on_a_stand_are_no_wheels():
    weld_down(stand := link("Stand", (0, 0, 0.5), (0.1, 0.1, 1)))
    for y in (-0.1, 0.1):
        pulley = primitive("cylinder", "Pulley", (0, y, 0.9), (math.pi / 2, 0, 0), radius=0.1, depth=0.05)
        api.add_body(pulley, colliders=True, mass=1)
        api.add_joint(stand, pulley, location=pulley.location, axis="Y")
    assert found() == []


MISFITS = [
    ("unlikely-inertia", "inertia", (30, 30, 30)),
    ("unlikely-inertia", "inertia", (1e-9, 1e-9, 1e-9)),
    ("far-center-of-mass", "center_of_mass", (0, 5, 0)),
]


@pytest.mark.parametrize(("code", "name", "value"), MISFITS)
def test_mass_properties_that_do_not_fit_the_link(code, name, value):
    api.add_body(held_arm(), **{name: value})
    cure(code, "Fore")


def test_the_extremes_of_a_real_link_are_left_alone():
    """All the mass at the two ends, and then a motor of 3 cm at one end."""
    fore = held_arm()
    api.add_body(fore, inertia=(1e-3, 0.2**2, 0.2**2))
    assert found() == []
    api.add_body(fore, inertia=(1.5e-4,) * 3, center_of_mass=(-0.19, 0, 0))
    assert found() == []


def test_unequal_masses_stretch_only_joints_outside_an_articulation():
    held_arm()
    stored("Upper").body.mass = 500
    assert "mass-ratio" not in dict(found())
    stored("Weld").articulation.enabled = False
    assert "mass-ratio" in dict(found())


@pytest.mark.parametrize(("limit", "codes"), [(64, []), (65, ["hull-vertices"])])
def test_a_hull_may_have_the_vertices_that_usd_gives_it_by_default(limit, codes):
    api.add_collider(primitive("uv_sphere", "Ball"), "CONVEX_HULL", hull_vertex_limit=limit)
    assert list(dict(found())) == codes


def test_a_floating_robot_is_told_that_it_falls_only_if_it_misses_a_floor():
    rover()
    assert list(dict(found(1))) == ["falls"]
    stored("Chassis").articulation.enabled = True
    assert found(1) == []
    api.add_collider(box("Floor", (5, 0, -0.5)))
    assert list(dict(found(1))) == ["falls"]


REAL = ("go1_stand", "panda_hold", "robotiq_urdf_lift", "ur5e_hold")


@pytest.mark.parametrize("path", shared_files("data/robots", *(f"{name}.usdc" for name in REAL)))
def test_a_real_robot_has_no_false_alarm_and_each_of_its_links_shows_a_misfit(scene, path):
    api.import_file(path)
    assert set(dict(found())) <= {"not-simulated"}
    solid = {body_of(obj) for obj in scene.objects if obj.physics_assets.collider.enabled} - {None}
    links = [obj for obj in solid if obj.physics_assets.body.kind == "DYNAMIC"]
    for code, name, value in MISFITS:
        for obj in links:
            setattr(obj.physics_assets.body, name, value)
        assert {subject for each, subject in found() if each == code} == {obj.name for obj in links}


@pytest.mark.parametrize("path", shared_files("data/robots", "turtlebot_drive.usdc"))
def test_a_real_wheeled_base_is_known_by_its_wheels(path):
    api.import_file(path)
    assert "welded-wheels" not in dict(found())
    api.add_joint(None, stored("wheel_left_joint").joint.body0, "FIXED", name="Weld")
    assert ("welded-wheels", "Weld") in found()
