"""Ordinary variations of a file read the same; broken files are refused; local damage gets a warning."""

import io
import zipfile

import bpy
import pytest

from physics_assets.addon.exchange import import_file
from physics_assets.io.usd import opening
from physics_assets.model.analysis.summary import summarize
from physics_assets.model.report import AssetError, Report
from support.files import BENCH, PARITY
from support.usd import BODY, COLLIDER, add_cube, converted, imported, write_usda

pytestmark = pytest.mark.usefixtures("scene")

CLEAN = PARITY / "mesh_two_materials.usda"
VARIANTS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: (text + "# café\n").encode("latin-1"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank first line": lambda text: f"\n{text}".encode(),
}
BROKEN = {
    "the file is empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "not a USD file": b"<?xml version='1.0'?><COLLADA/>",
    "not a readable USD file": CLEAN.read_bytes()[:900],
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variations_read_as_the_clean_file(tmp_path, variant):
    path = tmp_path / "Ünï cødé.USDA"
    path.write_bytes(VARIANTS[variant](CLEAN.read_text()))
    assert summarize(imported(path)[0]) == summarize(imported(CLEAN)[0])
    imported(path)
    assert len(bpy.data.objects["Floor"].data.polygons) == 4


def test_a_format_under_another_formats_suffix_is_read(tmp_path):
    (tmp_path / "crate.usda").write_bytes((BENCH / "stack.usdc").read_bytes())
    (tmp_path / "text.usdc").write_bytes(CLEAN.read_bytes())
    assert len(imported(tmp_path / "crate.usda")[0].bodies) == 20
    assert len(imported(tmp_path / "text.usdc")[0].bodies) == 2


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused_by_name_and_cause(tmp_path, cause):
    (tmp_path / "bad.usda").write_bytes(BROKEN[cause])
    with pytest.raises(AssetError, match=f"bad.usda: .*{cause}"):
        import_file(bpy.context, tmp_path / "bad.usda", Report())
    assert not bpy.data.objects


@pytest.mark.parametrize("length", [20, 500, 2000])
def test_a_crate_that_is_cut_short_is_refused(tmp_path, length):
    (tmp_path / "cut.usdc").write_bytes((BENCH / "stack.usdc").read_bytes()[:length])
    with pytest.raises(AssetError, match=r"cut\.usdc"):
        import_file(bpy.context, tmp_path / "cut.usdc", Report())


def _zipped(members, method=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


PACKAGE = {"scene.usda": CLEAN.read_bytes(), "grain.png": b"pixels"}
BROKEN_PACKAGES = {
    "damaged or cut short": _zipped(PACKAGE)[:-30],
    "'scene.usda' in it is compressed": _zipped(PACKAGE, zipfile.ZIP_DEFLATED),
    "'scene.usda' in it is damaged": _zipped(PACKAGE).replace(b"Floor", b"Flour"),
    "must start with its USD file, not 'grain.png'": _zipped(dict(reversed(PACKAGE.items()))),
    "no USD file in it": _zipped({}),
    "parse error": _zipped({"scene.usda": "#usda 1.0\ndef {"}),
    "truncated": _zipped({"scene.usdc": (BENCH / "stack.usdc").read_bytes()[:900]}),
}


@pytest.mark.parametrize("cause", BROKEN_PACKAGES)
def test_a_broken_package_is_refused_with_its_cause(tmp_path, cause):
    (tmp_path / "bad.usdz").write_bytes(BROKEN_PACKAGES[cause])
    with pytest.raises(AssetError, match=f"bad.usdz: .*{cause}"):
        imported(tmp_path / "bad.usdz")


def test_a_damaged_or_missing_image_of_a_package_is_named(tmp_path):
    shader = 'def Shader "Image" { asset inputs:file = @./gone.png@ }'
    members = {"scene.usda": write_usda(tmp_path, f'def Cube "Good" {BODY} {{ }}\n{shader}').read_bytes()}
    (tmp_path / "a.usdz").write_bytes(_zipped(members | {"grain.png": b"pixels"}).replace(b"pixels", b"pixies"))
    asset, report = imported(tmp_path / "a.usdz")
    assert len(asset.bodies) == 1
    assert "'grain.png' in it is damaged" in str(report) and "'./gone.png' was not found" in str(report)


def test_a_decimal_comma_is_named(tmp_path):
    with pytest.raises(AssetError, match="decimal comma"):
        imported(write_usda(tmp_path, f'def Sphere "Ball" {BODY} {{ double radius = 0,5 }}'))


def test_a_failed_import_leaves_the_scene_as_it_was(scene, monkeypatch):
    old = add_cube("Old")

    def fail(*_):
        raise AssetError("out of memory")

    monkeypatch.setattr("physics_assets.addon.scene.writer.scene.write_groups", fail)
    with pytest.raises(RuntimeError, match="out of memory"):
        bpy.ops.physics_assets.import_usd(filepath=str(CLEAN))
    assert (list(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.materials)) == ([old], 1, 0)
    assert bpy.context.selected_objects == [old]


FACES = "point3f[] points = [(0,0,0), (1,0,0), (0,1,0)]; int[] faceVertexCounts = [3, 3]"
DAMAGE = {
    "physics:mass": f'def Cube "Bad" {BODY} {{ float physics:mass = nan }}',
    "physics:density": f'def Cube "Bad" {BODY} {{ float physics:density = -3 }}',
    "physics:velocity": f'def Cube "Bad" {BODY} {{ vector3f physics:velocity = (inf, 0, 0) }}',
    "radius": f'def Sphere "Bad" {BODY} {{ double radius = nan }}',
    "physics:axis": 'def PhysicsRevoluteJoint "Bad" { uniform token physics:axis = "W" }',
    "physics:localPos0": 'def PhysicsFixedJoint "Bad" { point3f physics:localPos0 = (nan, 0, 0) }',
    "physics:restitution": 'def Material "Bad" (prepend apiSchemas = ["PhysicsMaterialAPI"]) '
    "{ float physics:restitution = 2 }",
    "faceVertexIndices": f'def Mesh "Bad" {COLLIDER} {{ {FACES}; int[] faceVertexIndices = [0, 1, 2, 0, 1, 900000] }}',
    "faceVertexCounts": f'def Mesh "Bad" {COLLIDER} {{ {FACES}; int[] faceVertexIndices = [0, 1, 2] }}',
    "points": f'def Mesh "Bad" {COLLIDER} {{ point3f[] points = [(nan, 0, 0)] }}',
    "xformOpOrder": f'def Cube "Bad" {BODY} {{ double3 xformOp:translate = (nan, 0, 0)\n'
    'uniform token[] xformOpOrder = ["xformOp:translate"] }',
    "gone.usda": 'def Xform "Bad" (prepend references = @./gone.usda@) { }',
    "Cycle": 'def Xform "Bad" { def Xform "Inner" (prepend references = </World/Bad>) { } }',
}


@pytest.mark.parametrize("field", DAMAGE)
def test_local_damage_is_named_and_the_rest_is_imported(tmp_path, field):
    path = write_usda(tmp_path, f'def Cube "Good" {BODY} {{ }}\n{DAMAGE[field]}')
    asset, report = imported(path)
    assert "Good" in [body.node.name for body in asset.bodies]
    assert any("Bad" in str(entry) and field in str(entry) for entry in report), str(report)
    stage, _ = converted(path)
    assert "nan" not in stage.GetRootLayer().ExportToString()


def test_instances_that_multiply_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MAX_PRIMS", 5000)
    levels = ['class Xform "L0" { def Cube "Leaf" { } }']
    for level in range(1, 12):
        copies = "\n".join(
            f'def Xform "C{n}" (instanceable = true; references = </World/L{level - 1}>) {{ }}' for n in range(10)
        )
        levels.append(f'{"def" if level == 11 else "class"} Xform "L{level}" {{\n{copies}\n}}')
    with pytest.raises(AssetError, match="limit of 5,000 prims"):
        imported(write_usda(tmp_path, "\n".join(levels)))


@pytest.mark.parametrize("depth", [300, 50_000])
def test_nesting_past_the_limit_is_refused(tmp_path, depth):
    with pytest.raises(AssetError, match="nest deeper"):
        imported(write_usda(tmp_path, 'def Xform "A" {\n' * depth + "}\n" * depth))


def test_a_unit_of_zero_is_refused(tmp_path):
    with pytest.raises(AssetError, match="metersPerUnit is 0"):
        imported(write_usda(tmp_path, "", "metersPerUnit = 0"))
