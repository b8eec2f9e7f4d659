"""A PhysX that is missing, of another version, crashes or hangs. Small programs stand in for its Python."""

import sys
import tomllib

import pytest

from physics_assets import cli
from physics_assets.addon import api
from physics_assets.engines.physx import process
from physics_assets.model.report import AssetError
from support.files import PARITY, ROOT
from support.previewing import box, channels, ops, session

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")


def program(folder, line):
    (path := folder / "python").write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return str(path)


def with_version(folder, version):
    for name in ("ovphysx", "physx-usd-schemas", "newton-usd-schemas"):
        (info := folder / f"{name.replace('-', '_')}-{version}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    return program(folder, f'shift; PYTHONPATH="{folder}" exec "{sys.executable}" "$@"')


CASES = {
    "name it in the extension's preferences": lambda folder: "",
    "is not there": lambda folder: str(folder / "none"),
    "is no program": str,
    "it lacks ovphysx.*pip install": lambda folder: sys.executable,
    r"it has ovphysx 0\.2\.1, and": lambda folder: with_version(folder, "0.2.1"),
    "crashed with SIGSEGV": lambda folder: program(folder, "kill -SEGV $$"),
}


@pytest.mark.parametrize("cause", CASES)
def test_the_cause_is_given_and_the_scene_stays(scene, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("PHYSICS_ASSETS_PHYSX_PYTHON", CASES[cause](tmp_path))
    box()
    before, scene.physics_assets.preview.engine = channels(), "PHYSX"
    for action in (ops.preview_start, ops.bake, ops.compare, ops.test_physx, lambda: api.simulate(1)):
        with pytest.raises((RuntimeError, AssetError), match=cause):
            action()
        assert session() is None and channels() == before


def test_one_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "PATIENCE", 0.2)
    with pytest.raises(AssetError, match="gave no answer"):
        process.PhysxProcess(program(tmp_path, "exec sleep 600"))


def test_the_command_line_exits_with_2(scene, monkeypatch, capsys):
    monkeypatch.setenv("PHYSICS_ASSETS_PHYSX_PYTHON", "")
    assert cli.main(["compare", str(PARITY / "body_thrown.usda")]) == 2
    assert "pip install" in capsys.readouterr().err


def test_the_command_that_is_shown_installs_the_version_that_is_tested():
    (wanted, *_) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"]["physx"]
    assert (
        wanted.startswith(f"ovphysx>={process.SERIES},") and f"ovphysx=={process.SERIES}.*" in process.install_command()
    )
