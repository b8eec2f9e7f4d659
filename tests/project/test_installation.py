"""The zips in the real Blender program, and the Python package installed outside the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile

import pytest

from support.blender_program import blender_command
from support.collada import FIXTURES, schema_errors
from support.files import PARITY, ROOT

pytestmark = pytest.mark.outside_program

PLATFORMS = ("linux_x64", "linux_arm64", "windows_x64", "windows_arm64", "macos_x64", "macos_arm64")
DECOMPOSE = """
import bpy, importlib
api = importlib.import_module("bl_ext.user_default.physics_assets.addon.api")
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.mesh.primitive_torus_add(major_segments=8, minor_segments=4)
api.add_body(bpy.context.object)
api.add_collider(bpy.context.object, "CONVEX_DECOMPOSITION", max_hulls=4, error_percentage=50)
print(*api.export_file({path!r}), sep="\\n")
"""


def _run(command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)


def _succeed(command, **options):
    done = _run(command, **options)
    assert done.returncode == 0 and "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done.stdout


def _succeed_with_pip(command):
    done = _run(command)
    if done.returncode and any(each in done.stderr for each in ("No matching distribution", "Failed to establish")):
        pytest.skip("pip reaches no package index")
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def zips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    _succeed_with_pip([sys.executable, ROOT / "tools" / "build_extension.py", "--out", folder])
    return {platform: next(folder.glob(f"*-{platform}.zip")) for platform in PLATFORMS}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_zip_holds_the_source_and_its_wheels_alone(zips, platform):
    names = zipfile.ZipFile(zips[platform]).namelist()
    tops = {"addon", "engines", "io", "model", "operators", "panels", "stepper", "wheels"}
    files = {"__init__.py", "cli.py", "blender_manifest.toml", "LICENSE", "README.md"}
    assert files <= set(names) and {name.split("/")[0] for name in names} <= tops | files
    wheels = {name.removeprefix("wheels/").partition("-")[0] for name in names if name.startswith("wheels/")}
    lacking = {"windows_arm64": {"coacd", "mujoco_core"}, "macos_x64": {"mujoco_core"}}.get(platform, set())
    assert wheels == {"coacd", "mujoco_core", "pyyaml", "xacro"} - lacking


def test_blender_on_an_intel_mac_takes_the_same_wheel_as_on_any_other(zips, monkeypatch):
    from bl_pkg.bl_extension_ops import _extensions_wheel_filter_for_this_system as taken_by_blender

    def wheel(platform, system):
        monkeypatch.setattr(sysconfig, "get_platform", lambda: system)
        with zipfile.ZipFile(zips[platform]) as archive:
            taken = taken_by_blender(tomllib.loads(archive.read("blender_manifest.toml").decode())["wheels"])
            (name,) = [each for each in taken if "coacd" in each]
            return archive.read(name.removeprefix("./"))

    assert wheel("macos_x64", "macosx-11.2-x86_64") == wheel("macos_arm64", "macosx-11.2-arm64")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_zip_passes_the_validator(zips, platform):
    assert "Success" in _succeed(blender_command("--command", "extension", "validate", zips[platform]), cwd=ROOT)


@pytest.fixture(scope="module")
def installed(zips, tmp_path_factory):
    """Runs a Blender that has the Linux zip enabled, from a folder that it may not write to."""
    if sys.platform != "linux":
        pytest.skip("this installs the Linux zip")
    home = tmp_path_factory.mktemp("blender")
    options = {"cwd": ROOT, "env": os.environ | {"BLENDER_USER_RESOURCES": str(home)}}
    install = "--command", "extension", "install-file", "--repo", "user_default", "--enable", zips["linux_x64"]
    _succeed(blender_command(*install), **options)
    folder = home / "extensions" / "user_default" / "physics_assets"
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}

    before = contents()
    yield lambda *arguments, run=_succeed: run(blender_command(*arguments), **options)
    # Permissions do not stop root, so look as well.
    assert contents() == before
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)


def _script(installed, path, *arguments):
    return installed("--background", "--python-exit-code", 1, "--python", path, "--", *arguments)


def test_a_background_script_runs_the_main_job(installed, tmp_path):
    _script(installed, ROOT / "examples" / "desk_lamp.py", tmp_path)
    assert (tmp_path / "desk_lamp.blend").exists() and schema_errors(tmp_path / "desk_lamp.dae") == []


def test_the_bundled_wheel_decomposes(installed, tmp_path):
    (tmp_path / "script.py").write_text(DECOMPOSE.format(path=str(tmp_path / "ring.dae")))
    assert "coacd" not in _script(installed, tmp_path / "script.py")
    assert (tmp_path / "ring.dae").read_text().count("<convex_mesh") > 1


def test_the_bundled_wheels_expand_xacro_and_read_mjcf(installed, tmp_path):
    link = '<link name="${name}"><inertial><mass value="${2 * 3}"/><inertia ixx="1" iyy="1" izz="1"/></inertial></link>'
    text = f'<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="name" value="six"/>{link}</robot>'
    (source := tmp_path / "one.xacro").write_text(text)
    installed("--command", "physics_assets", "convert", source, tmp_path / "one.xml", "--base", "FLOATING")
    assert "six: 6 kg" in installed("--command", "physics_assets", "simulate", tmp_path / "one.xml", "--seconds", 0.1)


def test_a_library_is_rigged_in_the_program(installed, tmp_path):
    (tmp_path / "wedge.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    installed("--command", "physics_assets", "rig", tmp_path / "wedge.obj", "--out", tmp_path / "props", "--to", "dae")
    assert schema_errors(tmp_path / "props" / "wedge.dae") == []


def test_the_commands_run_in_the_program(installed, tmp_path):
    command, source, blend = ("--command", "physics_assets"), FIXTURES / "crane.dae", tmp_path / "crane.blend"
    installed(*command, "convert", source, blend)
    installed(*command, "simulate", blend, "--seconds", 0.2, "--trajectory", tmp_path / "out.json")
    bodies = json.loads((tmp_path / "out.json").read_text())["bodies"]
    assert bodies and len(bodies[0]["position"]) == 13
    assert f'"{bodies[0]["name"]}"' in installed(*command, "info", source, "--json")
    assert "Errors:" in installed(*command, "check", blend, run=_run).stdout
    missing = installed(*command, "info", tmp_path / "absent.dae", run=_run)
    assert missing.returncode == 2 and "absent.dae" in missing.stderr


def test_a_program_without_usd_says_so(installed):
    if "USD True" in installed("--background", "--python-expr", "import bpy; print('USD', bpy.app.build_options.usd)"):
        pytest.skip("this Blender has USD")
    done = installed("--command", "physics_assets", "info", PARITY / "gear.usda", run=_run)
    assert done.returncode == 2 and "has no USD" in done.stderr and "Traceback" not in done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it is now, committed to a new repository."""
    if shutil.which("git") is None:
        pytest.skip("there is no git")
    folder = tmp_path_factory.mktemp("source") / "checkout"
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "out", "tests", "benchmarks")
    shutil.copytree(ROOT, folder, ignore=ignored)
    git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    for arguments in (("init",), ("add", "."), ("commit", "-m", "All")):
        _succeed([*git, *arguments], cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_runs_the_main_job(repository, tmp_path, source):
    venv.create(tmp_path / "venv")
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip, wanted = (sys.executable, "-m", "pip", "--quiet"), f"git+{repository.as_uri()}"
    if source == "wheel":
        _succeed_with_pip([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository])
        wanted = next(tmp_path.glob("*.whl"))
    _succeed_with_pip([*pip, "--python", programs / "python", "install", "--no-deps", wanted])
    # bpy is large, so this environment's is lent. A plain path does not bring the editable install along.
    packages = next(path for path in (tmp_path / "venv").rglob("site-packages"))
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()))

    def run(program, *arguments):
        return _succeed([programs / program, *arguments], cwd=tmp_path)

    assert run("python", "-c", "import physics_assets; print(physics_assets.__file__)").startswith(str(packages))
    run("python", repository / "examples" / "desk_lamp.py", tmp_path)
    run("physics-assets", "convert", "desk_lamp.dae", "again.usdz")
    assert "Simulated 4 bodies" in run("physics-assets", "simulate", "again.usdz", "--seconds", 0.1)
