"""Every image of an export stays itself, whatever it is called and wherever its pixels are."""

import shutil
import zipfile
from pathlib import Path

import bpy
import pytest
from pxr import Sdf, Usd, UsdUtils

from physics_assets.addon import api
from physics_assets.io.common.companions import Companion, write_with_companions
from physics_assets.io.common.file_names import folded, portable, windows_refuses
from support.textures import BLUE, GREEN, RED, add_textured_cube, color_of, painted, saved, shown_colors, shown_images
from support.usd import empty_scene

pytestmark = pytest.mark.usefixtures("scene")
every_container = pytest.mark.parametrize("suffix", [".usda", ".usdz", ".dae", ".zae"])


def file_names(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return [Path(each).name for each in archive.namelist()]
    return [each.name for each in path.parent.rglob("*")]


@every_container
def test_images_of_one_name_stay_apart(tmp_path, suffix):
    source = tmp_path / "source"
    packed = saved((1, 1, 0), source / "a" / "color.png")
    packed.pack()
    (source / "a" / "color.png").unlink()
    repainted = saved(RED, source / "d" / "color.png")
    repainted.pixels = [0, 1, 1, 1] * 4
    images = {
        "Packed": packed,
        "SamePath": saved(RED, source / "a" / "color.png"),
        "OtherFolder": saved(GREEN, source / "b" / "color.png"),
        "OtherCase": saved(BLUE, source / "c" / "Color.PNG"),
        "Repainted": repainted,
        "Generated": painted((1, 0, 1)),
        "Float": painted((0.25, 0.5, 1), "color.exr", float_buffer=True),
        "Device": saved((1, 1, 1), source / "e" / "x.png"),
    }
    images["Device"].pack()
    images["Device"].filepath_raw = "//aux.a@b[1].png"
    for name, image in images.items():
        add_textured_cube(name, image)
    colors, path = shown_colors(), tmp_path / "out" / f"a{suffix}"
    assert len(set(colors.values())) == len(images)

    assert list(api.export_file(path)) == []
    assert shown_images() == images and len(bpy.data.images) == len(images) and repainted.is_dirty
    names = file_names(path)
    assert len(set(map(folded, names))) == len(names) and not any(map(windows_refuses, names))
    first = path.read_bytes()
    api.export_file(path)
    assert (path.read_bytes(), sorted(file_names(path))) == (first, sorted(names))

    shutil.rmtree(source)
    empty_scene()
    assert list(api.import_file(path)) == []
    assert shown_colors() == colors


@every_container
def test_a_missing_image_is_reported_and_does_not_become_its_namesake(tmp_path, suffix):
    add_textured_cube("Gone", saved(RED, tmp_path / "a" / "color.png"))
    add_textured_cube("Here", saved(GREEN, tmp_path / "b" / "color.png"))
    (tmp_path / "a" / "color.png").unlink()
    assert "color.png: the image cannot be copied" in str(api.export_file(path := tmp_path / "out" / f"a{suffix}"))
    empty_scene()
    assert "was not found" in str(api.import_file(path))
    assert (shown_colors().get("Gone"), shown_colors()["Here"]) == (None, GREEN)


@pytest.mark.parametrize(("first", "second"), [("a.usda", "a.usdc"), ("a.dae", "b.dae")])
def test_an_export_leaves_the_images_of_another_file(tmp_path, first, second):
    for name, color in ((first, RED), (second, GREEN)):
        empty_scene()
        add_textured_cube("Crate", painted(color))
        api.export_file(tmp_path / name)
    for name, color in ((first, RED), (second, GREEN)):
        empty_scene()
        api.import_file(tmp_path / name)
        assert shown_colors() == {"Crate": color}


def test_a_name_that_a_parallel_export_takes_meanwhile_is_given_up(tmp_path):
    ours, theirs = (Companion("color.png", {"": data}) for data in (b"ours", b"theirs"))

    def document(paths):
        write_with_companions(tmp_path / "theirs", lambda paths: paths[theirs].encode(), [theirs], "textures")
        return paths[ours].encode()

    write_with_companions(tmp_path / "ours", document, [ours], "textures")
    assert [(tmp_path / (tmp_path / each).read_text()).read_text() for each in ("ours", "theirs")] == ["ours", "theirs"]


def tiled(folder, colors):
    first, *_ = (saved(color, folder / f"wall.{number}.png") for number, color in enumerate(colors, 1001))
    first.source = "TILED"
    first.reload()
    assert len(first.tiles) == len(colors)
    return first


@pytest.mark.parametrize("suffix", [".usda", ".usdz"])
def test_udim_sets_of_one_name_keep_their_tiles(tmp_path, suffix):
    colors = {"Files": [RED, GREEN], "Packed": [RED, BLUE], "Painted": [GREEN, GREEN]}
    images = {name: tiled(tmp_path / name, each) for name, each in colors.items()}
    images["Packed"].pack()
    shutil.rmtree(tmp_path / "Packed")
    images["Painted"].pixels, colors["Painted"][0] = [*BLUE, 1] * 4, BLUE
    images["Generated"], colors["Generated"] = bpy.data.images.new("wall", 2, 2, tiled=True), [(0, 0, 0)]
    for name, image in images.items():
        add_textured_cube(name, image)
    api.export_file(path := tmp_path / "out" / f"a{suffix}")
    assert images["Painted"].is_dirty and images["Generated"].tiles[0].is_generated_tile
    assert UsdUtils.ComputeAllDependencies(str(path))[2] == []

    stage = Usd.Stage.Open(str(path))
    if suffix == ".usdz":
        shutil.unpack_archive(path, path.parent, "zip")
    for name, expected in colors.items():
        pattern = stage.GetAttributeAtPath(f"/World/Looks/{name}/Image_Texture.inputs:file").Get().path
        files = sorted(path.parent.glob(pattern.replace("<UDIM>", "1???")))
        assert [color_of(bpy.data.images.load(str(each))) for each in files] == expected
    empty_scene()
    assert list(api.import_file(path)) == []
    assert shown_colors() == {name: each[0] for name, each in colors.items()}


def test_collada_gets_the_first_tile_of_a_udim_set_and_says_so(tmp_path):
    add_textured_cube("Wall", tiled(tmp_path, [RED, GREEN]))
    assert [entry.field for entry in api.export_file(tmp_path / "a.zae")] == ["tiles"]
    empty_scene()
    api.import_file(tmp_path / "a.zae")
    assert shown_colors() == {"Wall": RED}


def test_a_package_is_aligned_as_openusd_requires(tmp_path):
    for number, name in enumerate(("a", "größe", "木目 " * 9)):
        add_textured_cube(f"Crate{number}", painted((number / 2, 0, 0), name))
    api.export_file(tmp_path / "木.usdz")
    package = (getattr(Sdf, "ZipFile", None) or Usd.ZipFile).Open(str(tmp_path / "木.usdz"))
    members = [package.GetFileInfo(name) for name in package.GetFileNames()]
    assert [(each.dataOffset % 64, each.compressionMethod) for each in members] == [(0, 0)] * 4


@pytest.mark.parametrize(
    "name", ["CON", "nul.png", "com1 .a.png", "a:b.png", "what?.png", "end.", "end ", "a\\b", "a\n"]
)
def test_names_that_windows_refuses_are_replaced(name):
    assert windows_refuses(name) and not windows_refuses(portable(name))
    assert portable("console größe.1001.png") == "console größe.1001.png"
