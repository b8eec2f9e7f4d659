"""A `.blend` of any release opens whole, and physics outlives a Blender that has no extension.

`tests/data/released` keeps one file for each format version, beside the values that it held. They are never rewritten.
For a new version, `WRITE_RELEASE=1` with Blender 4.5 adds its pair.
"""

import json
import os
import subprocess
import sys

import bpy
import pytest

from physics_assets.addon.properties.format_version import FORMAT_VERSION
from physics_assets.addon.scene.reader import read_scene
from physics_assets.cli import main
from physics_assets.model.report import Report
from support.every_setting import CASES, came_back
from support.files import DATA
from support.stored import build_everything, stored_values, value_at
from support.usd import add_cube

pytestmark = pytest.mark.usefixtures("scene")

RELEASED = DATA / "released"


def test_this_format_version_has_its_file():
    path = RELEASED / f"format_{FORMAT_VERSION}.blend"
    if os.environ.get("WRITE_RELEASE") and not path.exists():
        build_everything()
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
        lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in stored_values().items())
        path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert path.exists()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_file_opens_whole(version):
    path = RELEASED / f"format_{version}.blend"
    saved = json.loads(path.with_suffix(".json").read_text())
    bpy.ops.wm.open_mainfile(filepath=str(path))
    found = {name: {each: value_at(name, each) for each in values} for name, values in saved.items()}
    for values in (*saved.values(), *found.values()):
        values.pop("format_version", None)
    assert found == saved

    # The values also still mean the same to the model.
    asset = read_scene(bpy.context).asset
    names = {name.split("/", 1)[1] for name in saved}
    known = [case for case in CASES if case.name in names]
    assert len(known) > 300
    assert [str(case) for case in known if not came_back(asset, case)] == []


def test_a_ragdoll_of_the_first_release_still_moves_its_armature():
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "format_1_ragdoll.blend"))
    head = bpy.data.objects["Figure"].pose.bones["Head"]
    bpy.ops.physics_assets.preview_start()
    bpy.context.scene.frame_set(24)
    assert head.head.z < 1 and head.head[:] == pytest.approx(
        bpy.data.objects["Figure Head"].matrix_world.translation[:], abs=1e-4
    )
    bpy.ops.physics_assets.preview_stop()
    assert head.head[:] == pytest.approx((0, 0, 1.52), abs=1e-5)


def test_whatever_gets_physics_is_stamped():
    build_everything()
    assert {values.get("format_version") for values in stored_values().values()} == {FORMAT_VERSION}


def test_a_newer_file_gets_a_warning_and_keeps_its_version(tmp_path, capfd):
    add_cube("Crate", body=True).physics_assets.format_version = FORMAT_VERSION + 1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "newer.blend"))
    capfd.readouterr()
    assert main(["info", str(tmp_path / "newer.blend")]) == 0
    assert "saved by a newer Physics Assets" in capfd.readouterr().out

    stored, report = bpy.data.objects["Crate"].physics_assets, Report()
    stored.body.mass = 3
    assert read_scene(bpy.context, report=report).asset.bodies[0].settings.mass == 3
    assert any("newer" in entry.message for entry in report) and stored.format_version == FORMAT_VERSION + 1


def test_a_file_saved_without_the_extension_keeps_its_physics(tmp_path):
    path = tmp_path / "all.blend"
    build_everything()
    before = stored_values()
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    resave = (
        "import bpy, sys; bpy.ops.wm.open_mainfile(filepath=sys.argv[1]);"
        "assert not hasattr(bpy.types.Object, 'physics_assets');"
        "bpy.data.objects.new('Added', None).use_fake_user = True; bpy.ops.wm.save_mainfile()"
    )
    subprocess.run([sys.executable, "-P", "-c", resave, path], check=True, timeout=120)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert "Added" in bpy.data.objects and stored_values() == before
