"""The commands, their output and their exit status."""

import json
import subprocess
import sys

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.cli import main
from support.files import PARITY
from support.motion import assert_same_motion
from support.props import box, primitive
from support.robots import rover
from support.usd import add_cube

BOUNCE = PARITY / "contact_bounce.usda"


@pytest.fixture
def run(capfd):
    def call(*arguments):
        capfd.readouterr()
        status = main([str(each) for each in arguments])
        return status, *capfd.readouterr()

    return call


@pytest.mark.parametrize("suffix", [".blend", ".usd", ".usdc", ".usdz", ".dae", ".zae"])
def test_convert_writes_each_format_and_info_reads_it(run, tmp_path, suffix):
    out = tmp_path / "new folder" / f"bäll{suffix}"
    assert run("convert", BOUNCE, out)[0] == 0
    status, text, _ = run("info", out, "--json")
    assert status == 0
    assert json.loads(text)["dynamic_mass"] == pytest.approx(4.18879, rel=1e-4)


def test_convert_prints_what_was_lost(run, tmp_path):
    status, text, _ = run("convert", PARITY / "gear.usda", tmp_path / "gear.dae")
    assert status == 0 and "dropped: Coupling" in text


def test_convert_passes_its_options_on(run, tmp_path):
    run("convert", BOUNCE, tmp_path / "out.usda", "--meters-per-unit", "0.01", "--up-axis", "y")
    assert 'upAxis = "Y"' in (text := (tmp_path / "out.usda").read_text()) and "metersPerUnit = 0.01" in text
    run("convert", BOUNCE, tmp_path / "out.dae", "--no-extras")
    assert "PhysX_3" not in (tmp_path / "out.dae").read_text()


@pytest.mark.parametrize("path", sorted(PARITY.glob("*.usda")), ids=lambda path: path.stem)
def test_simulate_agrees_with_physx_on_every_parity_scene(run, tmp_path, path):
    assert run("simulate", path, "--seconds", 2, "--trajectory", tmp_path / "out.json")[0] == 0
    assert_same_motion(*(json.loads(each.read_text()) for each in (path.with_suffix(".json"), tmp_path / "out.json")))


def test_check_exits_with_1_on_errors_only(run, scene, tmp_path):
    add_cube("Sheet", body=True, shape="PLANE")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "bad.blend"))
    status, text, _ = run("check", tmp_path / "bad.blend", "--json")
    assert status == 1 and "Sheet" in json.dumps(json.loads(text)["findings"])
    assert run("check", BOUNCE)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["info", "absent.usda"], "absent.usda"),
        (["info", "absent.blend"], "absent.blend"),
        (["info", "notes.txt"], "must end in"),
        (["convert", BOUNCE, "out.fbx"], "must end in"),
        (["convert", BOUNCE, "out.dae", "--up-axis", "Y"], "--up-axis is for USD"),
        (["convert", BOUNCE, BOUNCE / "under_a_file.usda"], "cannot be written"),
        (["simulate", BOUNCE, "--seconds", "nan"], "seconds"),
        (["simulate", BOUNCE, "--seconds", "-1"], "seconds"),
        (["unknown"], "invalid choice"),
        ([], "required"),
    ],
)
def test_unusable_input_exits_with_2_and_a_cause(run, arguments, cause):
    status, _, errors = run(*arguments)
    assert status == 2 and cause in errors and "Traceback" not in errors


@pytest.mark.parametrize("suffix", [".blend", ".usda", ".dae", ".zae"])
@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n", b"\x89PNG\r\n\x1a\n", None])
def test_a_broken_file_leaves_the_old_output(run, tmp_path, suffix, content):
    broken, out = tmp_path / f"broken{suffix}", tmp_path / "out.usda"
    if content is None:
        run("convert", BOUNCE, broken)
        content = broken.read_bytes()[: broken.stat().st_size // 2]
    broken.write_bytes(content)
    out.write_text("old")
    status, _, errors = run("convert", broken, out)
    assert (status, out.read_text()) == (2, "old")
    assert broken.name in errors and "unexpected" not in errors


def test_no_script_inside_a_blend_is_run(scene, tmp_path):
    marker = tmp_path / "ran"
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(marker)!r}, 'w').close()")
    script.use_module = True
    driver = add_cube("Crate", body=True).driver_add("scale", 0).driver
    driver.expression = f"open({str(marker)!r}, 'w').close() or 1"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scripted.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    marker.unlink(missing_ok=True)
    command = [
        sys.executable,
        "-P",
        "-m",
        "physics_assets",
        "simulate",
        tmp_path / "scripted.blend",
        "--seconds",
        "0.1",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "Crate" in done.stdout and not marker.exists()


def test_info_names_a_collider_by_its_object(run, scene, tmp_path):
    chassis = rover()
    api.add_collider(box("Bumper", (0.3, 0, 0), (0.1,) * 3, parent=chassis), "CAPSULE")
    api.add_collider(primitive("cone", "Pylon", (3, 0, 0)), "TRIANGLE_MESH")
    api.add_collider(primitive("monkey", "Statue", (6, 0, 0)), "SPHERE")
    api.export_file(path := tmp_path / "rover.usda")
    names = ["Bumper", "Chassis", "Left Wheel", "Pylon", "Right Wheel", "Statue"]
    assert sorted(each["name"] for each in json.loads(run("info", path, "--json")[1])["colliders"]) == names
    assert "  Bumper: capsule, on Chassis\n" in run("info", path)[1]


def test_like_findings_and_report_lines_are_counted_unless_all_are_asked_for(run, scene, tmp_path):
    for index in range(5):
        api.add_body(box(f"Crate {index}", (3 * index, 0, 0)), starts_asleep=True)
    api.export_file(path := tmp_path / "crates.usda")
    row, total = run("check", path)[1].splitlines()
    assert row.startswith("warning: Crate 0, Crate 1, Crate 2 and 2 more: ") and "(5 times)" in row
    assert total == "Errors: 0. Warnings: 5."
    assert run("check", path, "--all")[1].count("[no-collider]") == 5
    assert len(json.loads(run("check", path, "--json")[1])["findings"]) == 5
    convert = "convert", path, tmp_path / "crates.dae"
    assert [run(*convert, *flags)[1].count("starts_asleep") for flags in ([], ["--all"])] == [1, 5]
