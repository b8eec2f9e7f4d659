"""Every declared setting comes back from COLLADA, or is named in the report."""

import sys

import bpy
import pytest

from physics_assets.addon.exchange import export_file, import_file
from physics_assets.addon.scene.reader import read_scene
from physics_assets.addon.scene.writer import write_asset
from physics_assets.io.collada import mapping
from physics_assets.model.report import Report
from support.collada import load, schema_errors, write
from support.every_setting import CASES, came_back, every_setting_asset, is_reported

TABLES = {
    "body": mapping.PX_BODY,
    "collider": mapping.PX_SHAPE,
    "joint": mapping.PX_JOINT,
    "material": mapping.MATERIAL + mapping.PX_MATERIAL,
}


def unexplained(back, report):
    return [str(case) for case in CASES if not came_back(back, case) and not is_reported(report, case)]


def assert_tables_hold(back):
    in_tables = [case for case in CASES if case.path in mapping.settings_in(TABLES.get(case.kind, ()))]
    assert len(in_tables) > 50
    assert [str(case) for case in in_tables if not came_back(back, case)] == []


@pytest.fixture(autouse=True)
def one_hull_for_a_decomposition(monkeypatch):
    """Decomposing is slow, and is not what is tested here."""
    monkeypatch.setitem(sys.modules, "coacd", None)


def test_through_the_blender_scene(scene, tmp_path):
    report = Report()
    write_asset(bpy.context, every_setting_asset(), {}, Report())
    export_file(bpy.context, tmp_path / "all.dae", report)
    bpy.ops.wm.read_homefile(use_empty=True)
    import_file(bpy.context, tmp_path / "all.dae", Report())
    back = read_scene(bpy.context).asset
    assert unexplained(back, report) == []
    assert_tables_hold(back)
    assert back.gravity == pytest.approx((1, 2, -3))
    assert [error for error in schema_errors(tmp_path / "all.dae") if "MULTIPLY" not in error] == []


def test_without_extras(tmp_path):
    path, report = write(tmp_path, every_setting_asset(), extras=False)
    back, _ = load(path)
    for collider in back.colliders:  # With no notes, a body's one shape sits on the body's own node.
        collider.node.name = collider.node.name.removesuffix("_body").removesuffix("_body Collider")
    # A hinge points the same way, but by the specification's own axis, Z.
    assert unexplained(back, report) == ["joint.axis=Y"]
    assert schema_errors(path) == []
