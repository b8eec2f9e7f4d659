"""Nodes, meshes, materials and images."""

import numpy as np
import pytest
from pytest import approx

from physics_assets.io.collada.reading.polygons import triangulate
from support.collada import FIXTURES, fields, geometry, load, named, read, source, visual_scene

SHOWN = '<node id="a"><instance_geometry url="#mesh"/></node>'


def visual_of(folder, primitives, **options):
    asset, report = read(folder, visual_scene(SHOWN, geometry(primitives, **options)))
    return asset.nodes[0].visuals[0], report


def faces(visual):
    return [each.tolist() for each in np.split(visual.corners, visual.face_starts[1:])]


def look_of(folder, shading):
    library = f"""<library_effects><effect id="e"><profile_COMMON>
    <technique sid="t"><phong>{shading}</phong></technique></profile_COMMON></effect></library_effects>
    <library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>"""
    library += geometry('<triangles material="m">VERTEX<p>0 1 2</p></triangles>')
    return read(folder, visual_scene(SHOWN, library))[0].nodes[0].visuals[0].looks[0]


@pytest.mark.parametrize(
    ("primitives", "expected"),
    [
        ("<triangles>VERTEX<p>0 1 2 0 2 3</p></triangles>", [[0, 1, 2], [0, 2, 3]]),
        ("<polylist>VERTEX<vcount>4 3</vcount><p>0 1 2 3 0 1 4</p></polylist>", [[0, 1, 2, 3], [0, 1, 4]]),
        ("<polygons>VERTEX<p>0 1 2 3</p><p>0 1 4</p></polygons>", [[0, 1, 2, 3], [0, 1, 4]]),
        ("<trifans>VERTEX<p>0 1 2 3</p><p>4 0 1</p></trifans>", [[0, 1, 2], [0, 2, 3], [4, 0, 1]]),
        ("<tristrips>VERTEX<p>0 1 3 2</p></tristrips>", [[0, 1, 3], [3, 1, 2]]),
        ("<polygons>VERTEX<p>0 1 1 2</p><p>3 3 4</p><p>1 2</p><p/></polygons>", [[0, 1, 2]]),
    ],
)
def test_faces(tmp_path, primitives, expected):
    visual, report = visual_of(tmp_path, primitives)
    assert (faces(visual), list(report)) == (expected, [])


def test_lines(tmp_path):
    visual, _ = visual_of(tmp_path, "<lines>VERTEX<p>0 1</p></lines><linestrips>VERTEX<p>2 3 4</p></linestrips>")
    assert visual.lines.tolist() == [[0, 1], [2, 3], [3, 4]]


def test_corner_data_that_only_some_faces_have(tmp_path):
    sources = source("uv", "0 0 9 1 0 9 1 1 9", "STP") + source("tint", "1 0 0", "RGB")
    inputs = '<input semantic="TEXCOORD" source="#uv" offset="0"/><input semantic="COLOR" source="#tint" offset="2"/>'
    primitives = f'<triangles material="x">VERTEX{inputs}<p>0 7 0 1 7 0 2 7 0</p></triangles>'
    visual, _ = visual_of(tmp_path, primitives + "<triangles>VERTEX<p>0 2 3</p></triangles>", sources=sources)
    assert visual.uv_maps[0].tolist() == [[0, 0], [1, 0], [1, 1]] + [[0, 0]] * 3
    assert visual.colors.tolist() == [[1, 0, 0, 1]] * 3 + [[1, 1, 1, 1]] * 3
    assert visual.face_slots.tolist() == [0, 1]


def test_many_primitives_share_one_decoding_of_a_large_source(tmp_path):
    part = '<triangles>VERTEX<input semantic="NORMAL" source="#up" offset="0"/><p>0 1 2</p></triangles>'
    visual, _ = visual_of(tmp_path, part * 1000, sources=source("up", "0 0 2 " * 100_000, "XYZ"))
    assert visual.normals.tolist() == [[0, 0, 1]] * 3000


def test_a_concave_face_is_cut_within_its_outline(tmp_path):
    outline = "2 0 0  2 1 0  1 1 0  1 2 0  0 2 0  0 0 0"
    visual, _ = visual_of(
        tmp_path, "<polygons>VERTEX<p>0 1 2 3 4 5</p><p>5 4 3 2 1 0</p></polygons>", positions=outline
    )
    a, b, c = visual.positions[triangulate(visual).T]
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert (np.abs(areas).sum(), areas[:4].sum(), areas[4:].sum()) == approx((6, 3, -3))


@pytest.mark.parametrize(("up", "expected"), [("Z_UP", (1, 2, 3)), ("Y_UP", (1, -3, 2)), ("X_UP", (-2, -3, 1))])
def test_unit_and_up_axis(tmp_path, up, expected):
    asset, _ = read(tmp_path, visual_scene("<node><translate>10 20 30</translate></node>", meter=0.1, up=up))
    assert asset.nodes[0].matrix[:3, 3] == approx(expected)


@pytest.mark.parametrize(
    ("transforms", "expected"),
    [
        ("<rotate>0 0 1 90</rotate><translate>1 0 0</translate><scale>2 2 2</scale>", (-2, 3, 2)),
        ("<matrix>0 -1 0 5 1 0 0 6 0 0 1 7 0 0 0 1</matrix>", (4, 7, 8)),
        ("<lookat>5 0 0 0 0 0 0 0 1</lookat>", (6, 1, 1)),
        ("<skew>45 0 1 0 1 0 0</skew>", (2, 1, 1)),
    ],
)
def test_transforms(tmp_path, transforms, expected):
    asset, _ = read(tmp_path, visual_scene(f"<node>{transforms}</node>"))
    assert (asset.nodes[0].matrix @ (1, 1, 1, 1))[:3] == approx(expected)


def test_instances_share_their_mesh_with_its_normals_uvs_and_texture():
    asset, _ = load(FIXTURES / "swings.dae")
    first, second = (node for node in asset.nodes if node.name == "Seat")
    assert [each.name for each in second.lineage()] == ["Seat", "Swing", "Right"]
    (visual,) = {*first.visuals, *second.visuals}
    assert (visual.positions[1], visual.normals[1], visual.uv_maps[0][2]) == (
        approx([0.2, 0, 0.1]),
        approx([0.6, 0.8, 0]),
        approx([1, 0.5]),
    )
    (look,) = visual.looks
    assert (look.name, look.alpha, look.emission, look.roughness) == ("Wood", 0.5, (0.1, 0, 0), 0.5)
    assert look.textures["color"].path == FIXTURES / "grain.png"


@pytest.mark.parametrize(
    ("shading", "alpha"),
    [
        ("<diffuse><color>1 0 0 0</color></diffuse>", 1),
        ("<transparency><float>0.25</float></transparency>", 0.25),
        ("<transparent><color>1 1 1 1</color></transparent><transparency><float>0</float></transparency>", 1),
        ('<transparent opaque="RGB_ZERO"><color>0.25 0.25 0.25 1</color></transparent>', 0.75),
    ],
)
def test_opacity(tmp_path, shading, alpha):
    assert look_of(tmp_path, shading).alpha == approx(alpha)


def test_a_skin_shows_its_rest_shape_and_what_is_not_read_is_reported(tmp_path):
    skin = '<skin source="#mesh"><bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 5 0 0 0 1</bind_shape_matrix></skin>'
    libraries = f'<library_controllers><controller id="c">{skin}</controller></library_controllers>'
    libraries += "<library_animations><animation/></library_animations>" + geometry(
        "<triangles>VERTEX<p>0 1 2</p></triangles>"
    )
    nodes = (
        '<node name="Hero"><instance_controller url="#c"/><instance_camera url="#x"/><instance_light url="#y"/></node>'
    )
    asset, report = read(tmp_path, visual_scene(nodes, libraries))
    assert named(asset.nodes, "Hero").visuals[0].positions[0] == approx([0, 0, 5])
    assert fields(report) == {"skin", "animation", "instance_camera", "instance_light"}
    assert {entry.kind for entry in report} == {"dropped"}
