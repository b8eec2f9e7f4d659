"""What every entry of the table of formats gets, and has to do."""

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.addon.scene.reader import read_scene
from physics_assets.addon.scene.writer import write_asset
from physics_assets.cli import build_parser
from physics_assets.io.formats import COLLADA, FORMATS, USD
from physics_assets.model.asset import Source
from physics_assets.model.report import Report
from support.collada import FIXTURES
from support.scenes import Scene

every_format = pytest.mark.parametrize("kind", FORMATS, ids=lambda kind: kind.name)


@every_format
def test_its_options_reach_its_operators_and_the_command_line(scene, kind):
    flags = vars(build_parser().parse_args(["convert", "in", "out"]))
    for verb, options in (("import", kind.import_options), ("export", kind.export_options)):
        properties = getattr(bpy.ops.physics_assets, f"{verb}_{kind.name}").get_rna_type().properties
        assert [properties[each.name].default for each in options] == [each.default for each in options]
        assert all(each.name in flags for each in options)


@every_format
def test_data_kept_for_another_format_survives_saving_and_is_reported(scene, tmp_path, kind):
    built = Scene()
    other = "mjcf" if kind.name == "urdf" else "urdf"
    built.box().node.source = Source(kept={other: "<gazebo/>"})
    write_asset(bpy.context, built.asset, {}, Report())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "kept.blend"))
    assert read_scene(bpy.context).asset.nodes[0].source.kept == {other: "<gazebo/>"}
    (entry,) = [each for each in api.export_file(tmp_path / f"out{kind.suffixes[0]}") if each.field == "foreign"]
    assert (entry.kind, entry.subject) == ("dropped", "Body0") and other.upper() in entry.message


def test_writing_usd_without_blender_reports_the_visuals_that_it_drops(tmp_path):
    asset, report = COLLADA.read(FIXTURES / "crane.dae", Report()), Report()
    USD.write(asset, tmp_path / "crane.usda", report, up_axis="Y")
    shown = {node.name for node in asset.nodes if node.visuals}
    assert shown and {each.subject for each in report if each.field == "visuals"} == shown
    assert 'upAxis = "Y"' in (tmp_path / "crane.usda").read_text()
