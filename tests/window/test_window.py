"""The real Blender window, driven by simulated events. The scripts in `scripts/` run inside it and assert there."""

from importlib import metadata
from math import radians
from pathlib import Path

import numpy as np
import pytest

from physics_assets.io.collada import read_file
from physics_assets.model.report import Report
from support.blender_program import install_wheels, run_in_window

SCRIPTS = Path(__file__).with_name("scripts")

pytestmark = pytest.mark.outside_program


def test_hinge_a_door_pull_it_open_and_export_it(tmp_path):
    run_in_window(SCRIPTS / "hinge_a_door.py", tmp_path)

    asset = read_file(tmp_path / "door.dae", Report())
    [hinge] = asset.joints
    assert (hinge.target0.name, hinge.target1.name, hinge.settings.kind) == ("Post", "Door", "REVOLUTE")
    assert (hinge.settings.angular.lower, hinge.settings.angular.upper) == pytest.approx(
        (radians(-45), radians(60)), abs=1e-4
    )
    assert hinge.target1.matrix[:3] == pytest.approx(np.column_stack([np.eye(3), (0.51, 0, 1)]), abs=1e-6)


def test_grab_a_loose_body(tmp_path):
    run_in_window(SCRIPTS / "grab_a_crate.py", tmp_path)


def test_pose_tune_and_test_an_arm(tmp_path):
    run_in_window(SCRIPTS / "pose_an_arm.py", tmp_path, size=(1000, 900))


def test_import_an_arm_and_verify_it_in_mujoco(tmp_path):
    install_wheels(tmp_path, f"mujoco-core=={metadata.version('mujoco-core')}")
    run_in_window(SCRIPTS / "verify_an_arm.py", tmp_path, size=(1000, 900))


def test_rig_furniture_a_vehicle_a_wall_and_a_character(tmp_path):
    install_wheels(tmp_path, f"coacd=={metadata.version('coacd')}")
    run_in_window(SCRIPTS / "everyday_jobs.py", tmp_path, size=(1000, 900))


def test_every_setting_panel_menu_and_overlay_is_drawn(tmp_path):
    install_wheels(tmp_path, f"mujoco-core=={metadata.version('mujoco-core')}")
    run_in_window(SCRIPTS / "draw_everything.py", tmp_path)
