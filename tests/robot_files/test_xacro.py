"""Expanding xacro, and the caps on it."""

import sys

import bpy
import pytest

from physics_assets import cli
from physics_assets.addon import api
from physics_assets.io.formats import URDF, named_values
from physics_assets.io.urdf.reading import macros
from physics_assets.model.report import AssetError
from support.robot_files import named, read, saved

HEAD = '<robot name="$(arg name)" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:arg name="name" default="bot"/>'
PARTS = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:macro name="part" params="name mass">
<link name="${name}"><inertial><mass value="${mass}"/><inertia ixx="1" iyy="1" izz="1"/></inertial></link>
</xacro:macro></robot>"""
MAIN = """<xacro:include filename="$(find parts)/parts.xacro"/>
<xacro:property name="data" value="${xacro.load_yaml('data.yaml')}"/>
<xacro:part name="Größe" mass="${data['mass'] * $(arg count)}"/>"""


def xacro(folder, inside):
    return saved(folder / "bot" / "bot.urdf.xacro", f"{HEAD}{inside}</robot>")


@pytest.fixture
def path(tmp_path):
    saved(tmp_path / "parts" / "parts.xacro", PARTS.encode("utf-16"))
    saved(tmp_path / "bot" / "data.yaml", "mass: 1.5")
    return xacro(tmp_path, MAIN)


def test_the_command_line_expands_includes_yaml_and_arguments(scene, path, tmp_path, capsys):
    arguments = ["--xacro-arg", "count:=4", "--xacro-arg", "cuont=2", "--base", "floating"]
    assert cli.main(["convert", str(path), str(tmp_path / "out.urdf"), *arguments]) == 0
    assert "does not use the argument cuont" in capsys.readouterr().out
    assert named(read(tmp_path / "out.urdf")[0].bodies)["Größe"].settings.mass == 6


def test_the_dialog_has_a_field_for_each_argument(scene, path):
    assert URDF.offered_items(URDF.import_options[-1], path) == {"name": "bot", "count": ""}
    fields = [{"name": "count", "option": "xacro_arg", "default": "", "value": "2"}]
    assert bpy.ops.physics_assets.import_urdf(filepath=str(path), offered=fields) == {"FINISHED"}
    assert bpy.data.objects["Größe"].physics_assets.body.mass == 3


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        ('<link name="$(arg side)"/>', "needs the argument side"),
        ('<xacro:include filename="$(find gone)/a.xacro"/>', "a.xacro was not found.*the package gone"),
        ('<link name="${1/0}"/>', "division by zero"),
        ('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>', "limit on nesting"),
        ('<xacro:include filename="bot.urdf.xacro"/>', "limit on nesting"),
        ('<xacro:macro name="m"/>', "only defines macros"),
    ],
)
def test_a_file_that_cannot_be_expanded_is_refused_with_the_cause(tmp_path, inside, cause):
    with pytest.raises(AssetError, match=f"bot.urdf.xacro: .*{cause}"):
        read(xacro(tmp_path, inside))


def test_an_expression_that_never_ends_is_stopped(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(macros, "SECONDS", 0.5)
    with pytest.raises(AssetError, match=r"passes the limit of 0\.5 s"):
        api.import_file(xacro(tmp_path, '<link name="${python.sum(python.range(10**14))}"/>'))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_an_expression_that_fills_the_memory_is_stopped(scene, tmp_path):
    with pytest.raises(AssetError, match="1,024 MB of memory"):
        api.import_file(xacro(tmp_path, """<link name="${'a' * 2**31}"/>"""))


def test_lists_of_names_and_values():
    assert named_values("a=1, 2, b:=x y c:=", "NAME=VALUE") == {"a": "1, 2", "b": "x y", "c": ""}
    with pytest.raises(AssetError, match="'ur5' is not of the form NAME=VALUE"):
        named_values("ur5", "NAME=VALUE")
