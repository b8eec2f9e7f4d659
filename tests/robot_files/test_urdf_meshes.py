"""Finding and reading the meshes of a URDF file."""

import struct

import numpy as np
import pytest
from lxml import etree

from physics_assets.io.formats import URDF
from physics_assets.model.geometry.triangles import signed_volume
from physics_assets.model.report import Report
from support.robot_files import link, read, saved, urdf

CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3.0]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])
BINARY_STL = b"solid, but binary".ljust(80) + struct.pack("<I", 4)
BINARY_STL += b"".join(struct.pack("<12fH", 0, 0, 0, *CORNERS[face].ravel(), 0) for face in FACES)
TEXT_STL = (
    "solid a\r\n"
    + "".join(
        "facet normal 0 0 0\r\nouter loop\r\n"
        + "".join(f"  VERTEX {x:E} {y}\t{z}\r\n" for x, y, z in CORNERS[face])
        + "endloop\r\nendfacet\r\n"
        for face in FACES
    )
    + "endsolid a"
)
POINTS = "".join(f"v {x} {y} {z} 1 0 0\n" for x, y, z in CORNERS)
OBJ = POINTS + "".join(f"f {a - 4} {b - 4} \\\n {c - 4} # backwards\n" for a, b, c in FACES) + "f 1 1 2\n"
DAE = f"""<COLLADA><asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="12">{" ".join(map(str, 50 * CORNERS.ravel()))}</float_array><technique_common>
<accessor source="#a" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
</technique_common>
</source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices><triangles count="4">
<input semantic="VERTEX" source="#v" offset="0"/><p>{" ".join(map(str, FACES.ravel()))}</p></triangles>
</mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene><node><scale>2 2 2</scale><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes></COLLADA>"""


def with_mesh(folder, reference, tag="collision", scale="1 1 1", more=""):
    return urdf(
        folder, link("a", f'<{tag}><geometry><mesh filename="{reference}" scale="{scale}"/></geometry>{more}</{tag}>')
    )


@pytest.mark.parametrize(
    ("name", "content"), [("a.STL", BINARY_STL), ("b.stl", TEXT_STL), ("c.obj", OBJ), ("d.dae", DAE)], ids=range(4)
)
def test_each_kind_of_mesh_has_its_size_in_the_links_axes_and_stays_outward_when_mirrored(tmp_path, name, content):
    saved(tmp_path / name, content)
    asset, report = read(with_mesh(tmp_path, name, scale="0.1 -0.1 0.1"))
    mesh = asset.colliders[0].mesh
    assert list(report) == [] and len(mesh.triangles) == 4 and signed_volume(mesh) == pytest.approx(0.001)
    assert mesh.vertices.sum(0) == pytest.approx([0.1, -0.2, 0.3])


@pytest.mark.parametrize(
    ("document", "mesh", "reference"),
    [
        ("bot/urdf", "bot/meshes/a.stl", "package://bot/meshes/a.stl"),
        ("src/app/urdf", "src/bot/meshes/a.stl", "package://bot/meshes/a.stl"),
        ("src/app/urdf", "src/checkout/meshes/a.stl", "package://bot/meshes/a.stl"),
        ("renamed/urdf", "renamed/meshes/a b.stl", "package://bot/meshes/a%20b.stl"),
        ("bot/urdf", "bot/meshes/a.stl", "file://$(find bot)/meshes/a.stl"),
        ("bot/urdf", "bot/Meshes/A.STL", "..\\meshes\\a.stl"),
        ("bot/urdf", "bot/meshes/a.stl", "file:///home/someone/bot/meshes/a.stl"),
        ("elsewhere", "install/ros/share/bot/a.stl", "package://bot/a.stl"),
    ],
)
def test_meshes_are_found_without_ros(tmp_path, monkeypatch, document, mesh, reference):
    saved(tmp_path / mesh, BINARY_STL)
    saved(tmp_path / "src/checkout/package.xml", "<package><name>bot</name></package>")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install/ros"))
    asset, report = read(with_mesh(tmp_path / document, reference))
    assert list(report) == [] and len(asset.colliders) == 1


def test_a_missing_mesh_is_named_with_where_we_looked_and_is_written_back(tmp_path):
    saved(tmp_path / "far/away/a.stl", BINARY_STL)
    path = with_mesh(tmp_path / "here", "package://bot/a.stl")
    asset, (entry,) = read(path)
    assert len(asset.bodies) == 1 and all(
        each in entry.message for each in ("bot/a.stl", str(path.parent), "--package")
    )
    URDF.write(asset, tmp_path / "copy.urdf", Report())
    assert etree.parse(tmp_path / "copy.urdf").xpath("//mesh/@filename") == ["package://bot/a.stl"]
    assert len(read(path, package=f"bot={tmp_path}/far/away")[0].colliders) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.stl", BINARY_STL[:-30], "cut short"),
        ("a.stl", "version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("a.obj", POINTS + "f 1 2 9", "not in the file"),
        ("a.obj", "v 0 0 nan\n" + POINTS + "f 1 2 3", "not numbers"),
        ("a.ply", "ply", "only STL, OBJ and COLLADA"),
    ],
    ids=range(5),
)
def test_a_damaged_mesh_is_named_and_the_rest_is_read(tmp_path, name, content, cause):
    saved(tmp_path / name, content)
    asset, (entry,) = read(with_mesh(tmp_path, name))
    assert name in entry.message and cause in entry.message and len(asset.bodies) == 1


def test_a_meshs_own_material_outranks_the_links_and_its_texture_is_exported(tmp_path):
    image = saved(tmp_path / "textures/red wood.png", b"\x89PNG image")
    saved(tmp_path / "a.mtl", "newmtl wood\nKd 0.5 0.25 0\nmap_Kd C:\\art\\red wood.png\n")
    saved(tmp_path / "a.obj", f"mtllib a.mtl\n{POINTS}vt 0.25 0.75\nf 1 3 2\nusemtl wood\nf 1/1 2/1 4/1\n")
    asset, report = read(
        with_mesh(tmp_path, "a.obj", "visual", more='<material name="blue"><color rgba="0 0 1 0.5"/></material>')
    )
    (visual,) = (visual for node in asset.nodes for visual in node.visuals)
    blue, wood = (visual.looks[slot] for slot in visual.face_slots)
    assert list(report) == [] and (blue.color, blue.alpha, wood.textures["color"].path) == ((0, 0, 1), 0.5, image)
    URDF.write(asset, tmp_path / "out/copy.urdf", report)
    root = etree.parse(tmp_path / "out/copy.urdf")
    assert (tmp_path / "out" / root.xpath("material/texture/@filename")[0]).read_bytes() == image.read_bytes()
    assert (
        "vt 0.25 0.75" in (tmp_path / "out" / root.xpath("//visual[material/@name='wood']//@filename")[0]).read_text()
    )
