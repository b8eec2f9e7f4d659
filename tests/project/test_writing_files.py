"""An export is whole or leaves the old file, by the rules of every system, and what it writes can be read."""

import errno
import json
import os
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import bpy
import pytest

from physics_assets.addon import api, exchange
from physics_assets.addon.exchange import headless
from physics_assets.cli import main
from physics_assets.io.collada import write_file
from physics_assets.io.common import limits
from physics_assets.io.common.atomic import replacing, write_whole
from physics_assets.model.report import AssetError, Report
from support.collada import FIXTURES, load
from support.files import BENCH
from support.textures import GREEN, RED, add_textured_cube, painted, saved, shown_colors
from support.usd import add_cube, add_empty, empty_scene

pytestmark = pytest.mark.usefixtures("scene")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's file names, limits or /proc")
SUFFIXES = (".usda", ".usd", ".usdc", ".usdz", ".dae", ".zae")
NOT_UTF8 = "caf\udce9"


def contents(folder):
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def save(path):
    if path.suffix == ".json":
        headless.save_json(path, list(range(2000)))
    else:
        headless.save(path, Report())


@contextmanager
def files_limited_to(size):
    """Writes fail past this size as they do on a full disk, which only root could make."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    # Standard output is a file under pytest, and Blender aborts if it cannot print.
    with headless.quiet_blender():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


@linux_only
@pytest.mark.parametrize("suffix", [*SUFFIXES, ".blend", ".json"])
def test_without_room_the_old_file_and_its_images_stay(tmp_path, suffix):
    add_textured_cube("Crate", image := painted(RED))
    save(path := tmp_path / f"a{suffix}")
    old, size = contents(tmp_path), path.stat().st_size
    image.pixels = [*GREEN, 1] * 4
    for room in (0, size // 2, size - 20):
        with pytest.raises(AssetError, match=rf"a\{suffix}: "), files_limited_to(room):
            save(path)
        assert contents(tmp_path) == old and not list(tmp_path.glob(".*"))
    assert shown_colors() == {"Crate": GREEN}


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".json"])
def test_a_disk_that_loses_data_without_a_word_is_found_out(tmp_path, monkeypatch, suffix):
    add_cube("Crate", body=True)
    (path := tmp_path / f"a{suffix}").write_text("old")
    monkeypatch.setattr(os, "fsync", lambda file: os.ftruncate(file, 100))
    with pytest.raises(AssetError, match="did not keep what was written"):
        save(path)
    assert contents(tmp_path) == {path.name: b"old"}


def test_a_blend_that_is_cut_short_replaces_nothing(tmp_path, monkeypatch):
    (path := tmp_path / "a.blend").write_text("old")
    monkeypatch.setattr(os, "fsync", lambda file: os.ftruncate(file, os.fstat(file).st_size - 3000))
    with pytest.raises(AssetError, match=r"a\.blend: cannot be written"):
        save(path)
    assert contents(tmp_path) == {path.name: b"old"}


def test_a_converted_blend_still_finds_its_images_by_relative_paths(tmp_path):
    add_textured_cube("Crate", saved(RED, tmp_path / "in" / "color.png"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in" / "a.blend"))
    bpy.ops.file.make_paths_relative()
    save(tmp_path / "out" / "a.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out" / "a.blend"))
    assert bpy.data.images[0].filepath.replace("\\", "/") == "//../in/color.png"


EXPORT_THAT_WAITS = """
import sys
from physics_assets.io.common.atomic import replacing
from physics_assets.io.common.scratch import scratch_beside
with replacing(sys.argv[1]) as new:
    scratch_beside(new.parent, ".blend").write_text("whole")
    print(flush=True)
    input()
    scratch_beside(new.parent, ".blend").replace(new)
"""


def test_a_killed_export_is_cleared_up_and_a_running_one_is_not(tmp_path):
    def start(name):
        command = [sys.executable, "-P", "-c", EXPORT_THAT_WAITS, tmp_path / name]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    with start("running") as running, start("killed") as killed:
        killed.kill()
        killed.wait()
        for each in tmp_path.iterdir():  # Age must not count against an export that still runs.
            os.utime(each, (0, 0))
        assert len(list(tmp_path.iterdir())) == 4
        api.export_file(tmp_path / "next.dae")
        assert len(list(tmp_path.glob(".writing-*"))) == 2
        running.communicate(b"\n")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["next.dae", "running"]
    assert (tmp_path / "running").read_text() == "whole"


def test_a_scratch_folder_without_a_lock_is_cleared_up_once_it_is_old(tmp_path):
    for name, age in ((".writing-starting", 0), (".writing-old", 86_400)):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    write_whole(tmp_path / "a", b"")
    assert sorted(each.name for each in tmp_path.iterdir()) == [".writing-starting", "a"]


@linux_only
def test_a_folder_without_locks_can_still_be_written_to(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with replacing(tmp_path / "first") as new:
        new.write_text("first")
        write_whole(tmp_path / "second", b"second")
    assert contents(tmp_path) == {"first": b"first", "second": b"second"}


class Watch:
    """Python's audit events for deleting and renaming. A hook cannot be removed, so there is one for all tests."""

    listener = None

    @classmethod
    def hook(cls, event, arguments):
        if cls.listener and event in ("os.remove", "os.rename"):
            paths, folders = arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]
            bases = [Path.cwd() if each == -1 else Path(f"/proc/self/fd/{each}") for each in folders]
            cls.listener(*(base.joinpath(path).resolve() for base, path in zip(bases, paths, strict=True)))


@pytest.fixture
def watch(monkeypatch):
    if "is_added" not in vars(Watch):
        Watch.is_added = True
        sys.addaudithook(Watch.hook)
    return lambda listener: monkeypatch.setattr(Watch, "listener", listener)


def held_files():
    mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    return mapped | {os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()}


@linux_only
@pytest.mark.parametrize("suffix", [*SUFFIXES[2:], ".usda", ".blend"])
def test_no_file_is_deleted_or_replaced_while_it_is_open_or_mapped(tmp_path, watch, suffix):
    """Windows refuses that."""
    touched, held, held_before = [], [], held_files()
    watch(lambda *paths: (touched.extend(paths), held.extend(held_files() & set(map(str, paths)))))
    add_textured_cube("Crate", painted(RED))
    bpy.ops.mesh.primitive_uv_sphere_add()  # USD maps only large arrays.
    api.add_body(ball := bpy.context.object, "KINEMATIC")
    api.add_collider(ball, "TRIANGLE_MESH")
    for frame in (1, 3):
        ball.location.z = frame
        ball.keyframe_insert("location", frame=frame)
    save(path := tmp_path / f"a{suffix}")
    headless.load(path, Report())
    save(path)
    if suffix == ".usdc":
        headless.load(path.rename(tmp_path / "misnamed.usda"), Report())
    assert path in touched and held == []
    assert [
        each for each in held_files() - held_before if each.startswith((str(tmp_path), f"{tempfile.gettempdir()}/tmp"))
    ] == []


@linux_only
@pytest.mark.parametrize("suffix", [".usda", ".usdz", ".dae", ".blend", ".json"])
def test_no_file_comes_out_of_a_private_folder(tmp_path, watch, suffix):
    """On Windows it would keep that folder's access rights, which shut out everyone else."""
    add_textured_cube("Crate", painted(RED))
    modes = []
    watch(lambda source, *target: target and modes.extend(stat.S_IMODE(each.stat().st_mode) for each in within(source)))

    def within(source):
        return source.parents[: len(source.relative_to(tmp_path / "shared").parts)]

    before = os.umask(0o022)
    try:
        save(tmp_path / "shared" / f"a{suffix}")
    finally:
        os.umask(before)
    assert set(modes) == {0o755}


@linux_only
@pytest.mark.parametrize("suffix", [".usda", ".usdz", ".dae"])
@pytest.mark.parametrize(
    "name",
    ["a\\b", "a\\b/c", NOT_UTF8, f"{NOT_UTF8}/c", "anon:[@\n#%20]<UDIM>", "x:SDF_FORMAT_ARGS:y/c", "x" * 250],
    ids=lambda name: ascii(name[:12]),
)
def test_any_file_name_is_written_and_read(tmp_path, name, suffix):
    add_textured_cube("Crate", painted(RED))
    api.export_file(path := tmp_path / f"{name}{suffix}")
    empty_scene()
    assert list(api.import_file(path)) == []
    assert bpy.data.objects["Crate"].physics_assets.body.enabled and shown_colors() == {"Crate": RED}
    (image,) = bpy.data.images
    assert image.packed_file or Path(image.filepath).is_relative_to(tmp_path)


@linux_only
@pytest.mark.parametrize(("kind", "suffix"), [("usd", ".usdc"), ("collada", ".zae")])
def test_a_name_that_is_not_utf8_is_spelled_out_in_messages(tmp_path, capfd, kind, suffix):
    path, spelled = tmp_path / f"{NOT_UTF8}{suffix}", rf"caf\\xe9\{suffix}"
    export, import_ = (getattr(bpy.ops.physics_assets, f"{verb}_{kind}") for verb in ("export", "import"))
    with pytest.raises(RuntimeError, match=f"^Error: .*{spelled}: cannot be read"):
        import_(filepath=str(path))
    with pytest.raises(AssetError, match=spelled):
        api.import_file(path)
    add_cube("Sheet", body=True, shape="PLANE")  # A mistake, so that there is a report to tell of.
    assert export(filepath=str(path)) == import_(filepath=str(path)) == {"FINISHED"}
    assert exchange.last_report()[0] == rf"Import of caf\xe9{suffix}"
    assert main(["convert", str(path), str(path.with_suffix(".blend"))]) == 0
    assert main(["simulate", str(path.with_suffix(".blend")), "--seconds=0", f"--trajectory={path}.json"]) == 0
    assert json.loads(Path(f"{path}.json").read_text())["bodies"]
    assert "Traceback" not in "".join(capfd.readouterr())


def add_chain(depth):
    parent = None
    for number in range(depth - 1):
        parent = add_empty(f"Link{number}", parent=parent)
    add_textured_cube("Crate", painted(RED))
    bpy.data.objects["Crate"].parent = parent


@pytest.mark.parametrize(("suffix", "depth", "limit"), [(".usdc", 254, "256"), (".dae", 1990, "1,990")])
def test_the_deepest_hierarchy_that_is_written_is_read_and_a_deeper_one_is_refused(tmp_path, suffix, depth, limit):
    add_chain(depth)
    api.export_file(path := tmp_path / f"a{suffix}")
    old = contents(tmp_path)
    for _ in range(2):
        top = next(obj for obj in bpy.data.objects if obj.parent is None)
        top.parent = add_empty("Above", parent=add_empty("Top"))
        with pytest.raises(AssetError, match=limit):
            api.export_file(path)
    assert contents(tmp_path) == old
    empty_scene()
    api.import_file(path)
    assert bpy.data.objects["Crate"].physics_assets.body.enabled


@pytest.mark.parametrize("limit", ["UNPACKED_SIZE", "ELEMENTS", "INSTANCES"])
def test_collada_that_an_import_would_refuse_is_not_written(tmp_path, monkeypatch, limit):
    asset, _ = load(FIXTURES / "crane.dae")
    monkeypatch.setattr(limits, limit, limits.Limit(2, "things"))
    with pytest.raises(AssetError, match=r"a\.zae: cannot be written: passes the limit of 2 things"):
        write_file(asset, tmp_path / "a.zae", Report())
    assert contents(tmp_path) == {}


def test_usd_that_an_import_would_refuse_is_not_written(tmp_path, monkeypatch):
    api.import_file(BENCH / "stack.usdc")
    monkeypatch.setattr("physics_assets.io.usd.opening.MAX_PRIMS", 10)
    with pytest.raises(AssetError, match=r"a\.usdz: cannot be written: .* limit of 10 prims"):
        api.export_file(tmp_path / "a.usdz")
    assert contents(tmp_path) == {}
