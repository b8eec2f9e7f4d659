"""Small stages that use USD in unusual ways, each beside PhysX's motion of it: 0.5 s at 240 Hz."""

import json

import bpy
import pytest

from physics_assets.addon.preview.tools.recording import record_trajectory
from physics_assets.model.report import Report
from support.files import STAGES
from support.motion import assert_same_motion
from support.usd import exported, imported


@pytest.mark.parametrize("path", sorted(STAGES.glob("*.usda")), ids=lambda path: path.stem)
def test_the_preview_moves_as_physx_does_before_and_after_an_export(scene, tmp_path, path):
    reference = json.loads(path.with_suffix(".json").read_text())
    imported(path)
    exported(tmp_path / "out.usda")
    before = record_trajectory(bpy.context, 0.5, Report())
    imported(tmp_path / "out.usda")
    for trajectory in (before, record_trajectory(bpy.context, 0.5, Report())):
        assert len(trajectory["bodies"]) == len(reference["bodies"])
        assert_same_motion(reference, trajectory)
