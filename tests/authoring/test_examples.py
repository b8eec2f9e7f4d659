"""The examples, and the manual's pages on authoring and scripting."""

import math
import re
import subprocess
import sys

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from physics_assets.model.settings.presets import MATERIAL_PRESETS
from support.files import ROOT
from support.manual import assert_tables_are_current
from support.motion import assert_same_motion
from support.physx import run_physx
from support.props import build_example, mass_of, track, turn_about

EXAMPLES = ("desk_lamp", "bar_stool", "cabinet", "cart", "wrecking_ball", "gear_train", "ragdoll", "stairs")


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_has_no_mistakes(scene, name):
    build_example(name)
    assert api.check() == []


def test_the_lamps_base_sits_flat_and_its_head_stays_up(scene):
    build_example("desk_lamp")
    run = api.simulate(1)
    base, head = track(run, "Base"), track(run, "Head")
    assert np.abs(base).max() < 0.001
    assert track(run, "Base", "orientation")[-1] == pytest.approx((0, 0, 0, 1), abs=1e-3)
    assert math.dist(head[0], head[-1]) < 0.005


@pytest.mark.parametrize("heavy_seat", [True, False])
def test_the_stool_falls_because_its_seat_is_heavy(scene, heavy_seat):
    stool = build_example("bar_stool")
    if not heavy_seat:
        api.apply_preset(stool, "PINE")
    assert (mass_of("Stool").center[2] > -0.1) == heavy_seat
    height = track(api.simulate(1.5), "Stool")[-1, 2]
    assert height < 0.25 if heavy_seat else height > 0.7


def test_the_gears_turn_by_their_tooth_counts(scene):
    build_example("gear_train")
    run = api.simulate(0.5)
    turns = [turn_about(run, f"Gear {teeth}", "Z")[-1] for teeth in (12, 36, 20)]
    assert turns == pytest.approx([0.5, -0.5 * 12 / 36, 0.5 * 12 / 20], rel=0.02)
    assert track(run, "Rack")[-1, 1] == pytest.approx(0.05 * turns[2], rel=0.02)


def test_the_main_job_runs_as_a_script(tmp_path):
    command = [sys.executable, ROOT / "examples" / "desk_lamp.py", tmp_path / "new folder"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert sorted(path.suffix for path in (tmp_path / "new folder").iterdir()) == [".blend", ".dae", ".usda"]


@pytest.mark.physx
def test_physx_moves_the_lamp_and_the_gears_as_the_preview_does(scene, tmp_path):
    ours = {}
    for name in ("desk_lamp", "gear_train"):
        for obj in list(scene.objects):
            bpy.data.objects.remove(obj)
        build_example(name)
        api.export_file(tmp_path / f"{name}.usda")
        ours[name] = api.simulate(2)
    theirs = run_physx([tmp_path / f"{name}.usda" for name in ours], tmp_path, seconds=2, substeps=1)
    for name, run in ours.items():
        assert_same_motion(theirs[name] | {"tolerance": {"position": 0.003, "end": 0.003}}, run)


def test_the_code_in_the_scripting_page_runs(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "scripting.md").read_text(encoding="utf-8"), re.S)
    assert len(blocks) > 3
    names = {}
    for block in blocks:
        exec(block, names)


def test_the_scripting_page_names_every_function():
    page = (ROOT / "docs" / "scripting.md").read_text(encoding="utf-8")
    assert [name for name in api.__all__ if f"`{name}" not in page] == []


def test_the_authoring_page_lists_the_presets():
    lines = ["| Preset | Density (kg/m³) | Static friction | Dynamic friction | Restitution |", "|---|---|---|---|---|"]
    for name, each in MATERIAL_PRESETS.items():
        values = (each.density, each.static_friction, each.dynamic_friction, each.restitution)
        lines.append(f"| `{name}` | {' | '.join(f'{value:g}' for value in values)} |")
    assert_tables_are_current("authoring.md", presets=lines)
