"""What cannot be used is refused with its name and the cause; local damage is named, and the rest is read."""

import gzip
import io
import zipfile

import numpy as np
import pytest

from physics_assets.io.common import limits
from physics_assets.model.report import AssetError
from support.collada import (
    BALL,
    FIXTURES,
    body,
    constraint,
    document,
    geometry,
    load,
    physics,
    read,
    source,
    visual_scene,
)

CRANE = (FIXTURES / "crane.dae").read_bytes()
SHOWN = '<node id="a"><instance_geometry url="#mesh"/></node>'


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def doubling(opening, instance, closing):
    """Thirty levels, each of which instances the next twice."""
    return "".join(opening.format(n) + instance.format(n + 1) * 2 * (n < 30) + closing for n in range(31))


def with_entities(declarations, content):
    return document(content).replace("<COLLADA", f"<!DOCTYPE COLLADA [{declarations}]><COLLADA")


NODE_BOMB = doubling('<node id="n{}">', '<instance_node url="#n{}"/>', "</node>")
MODEL_BOMB = doubling('<physics_model id="m{}">', '<instance_physics_model url="#m{}"/>', "</physics_model>")
NODE_CHAIN = "".join(f'<node id="n{n}"><instance_node url="#n{n + 1}"/></node>' for n in range(2100))
REFUSED = {
    "empty": (b"", "empty"),
    "blank": (b" \r\n", "empty"),
    "cut short": (CRANE[:3000], r"line \d+, column \d+: the file is cut short"),
    "cut gzip": (gzip.compress(CRANE)[:500], "gzip data is damaged or cut short"),
    "cut zip": (zipped("a.dae", CRANE)[:500], "zip archive is damaged or cut short"),
    "zip of something else": (zipped("a.usda", "#usda 1.0"), "no .dae file"),
    "Git LFS pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "Git LFS pointer"),
    "USD": (b"#usda 1.0\n", "a USD file"),
    "other XML": (b"<robot/>", "root element is <robot>"),
    "text": (b"v 0 0 0\n", "line 1, column 1"),
    "binary": (bytes(range(256)), "line 1"),
    "mismatched tag": (CRANE.replace(b"</mass>", b"</weight>"), "line 84, column 23: mismatched tag"),
    "deep elements": (document("<a>" * 2100 + "</a>" * 2100), "limit of 2,000 levels"),
    "deep instances": (visual_scene('<instance_node url="#n0"/>', NODE_CHAIN), "limit of 2,000 levels"),
    "many elements": (document("<a/>" * 5_000_000), "limit of 5,000,000 XML elements"),
    "node expansion": (visual_scene('<node><instance_node url="#n0"/></node>', NODE_BOMB), "instance expansion"),
    "model expansion": (physics('<instance_physics_model url="#m0"/>', libraries=MODEL_BOMB), "instance expansion"),
    "nested entities": (with_entities('<!ENTITY a "&b;&b;"><!ENTITY b "ha">', "&a;"), "entity expansion"),
    "long entities": (with_entities(f'<!ENTITY a "{"a" * 10_000}">', "&a;" * 10_000), "entity expansion"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(tmp_path, content, cause):
    with pytest.raises(AssetError, match=rf"^scene\.dae: .*{cause}"):
        read(tmp_path, content)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "absent.dae", tmp_path):
        with pytest.raises(AssetError, match=f"{path.name}: cannot be read"):
            load(path)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped("a.dae", content), bytes])
def test_the_unpacked_size_is_limited(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "UNPACKED_SIZE", limits.Limit(2**20, limits.UNPACKED_SIZE.what))
    with pytest.raises(AssetError, match="limit of 1,048,576 bytes of unpacked size"):
        read(tmp_path, pack(CRANE + b" " * 2**20))


def test_copies_of_a_mesh_are_limited(tmp_path):
    mesh = geometry(f"<triangles>VERTEX<p>{'0 1 2 ' * 10_000}</p></triangles>")
    with pytest.raises(AssetError, match="mesh values"):
        read(tmp_path, visual_scene("<node>" + '<instance_geometry url="#mesh"/>' * 2000 + "</node>", mesh))


def test_a_deep_hierarchy_within_the_limit_is_read(tmp_path):
    asset, _ = read(tmp_path, visual_scene("<node><translate>1 0 0</translate>" * 1500 + "</node>" * 1500))
    assert asset.nodes[-1].matrix[0, 3] == 1500


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "part.txt").write_text("<node/>")
    text = visual_scene("<node/>&part;").replace(
        "<COLLADA", '<!DOCTYPE COLLADA [<!ENTITY part SYSTEM "part.txt">]><COLLADA'
    )
    asset, report = read(tmp_path, text)
    assert (len(asset.nodes), "external entity 'part'" in str(report)) == (1, True)


@pytest.mark.parametrize(
    ("indices", "positions", "warning", "faces"),
    [
        ("0 1 2 0 2 99", None, "index 99 is out of range", 1),
        ("0 1 2 0 2 -3", None, "index -3 is out of range", 1),
        ("0 1 2 0 x 3", None, "out of range", 1),
        ("0 1 2 0 2", None, "whole faces", 1),
        ("1 2 3 0 1 2", "NaN 0 0 1 0 0 1 1 0 0 1 0", "1 vertices are NaN", 1),
        ("1 2 3 0 1 2", "-1.#IND 0 0 1 0 0 1 1 0 0 1 0", "1 vertices are NaN", 1),
    ],
)
def test_damaged_faces_are_left_out(tmp_path, indices, positions, warning, faces):
    mesh = geometry(f"<triangles>VERTEX<p>{indices}</p></triangles>", *filter(None, [positions]))
    asset, report = read(tmp_path, visual_scene(SHOWN, mesh))
    (visual,), (entry,) = asset.nodes[0].visuals, report
    assert (len(visual.face_sizes), entry.subject) == (faces, "mesh")
    assert warning in entry.message
    assert visual.positions[visual.corners[1]].sum() > 0
    assert np.isfinite(visual.positions).all()


DAMAGED = {
    "geometry": (physics(body(), '<node id="a"><instance_geometry url="#gone"/></node>'), "'#gone' is missing"),
    "other file": (physics(body(), '<node id="a"><instance_node url="b.dae#n"/></node>'), "in another file"),
    "node cycle": (physics(body(), '<node id="a"><node><instance_node url="#a"/></node></node>'), "cycle is cut"),
    "model cycle": (physics(body() + '<instance_physics_model url="#model"/>'), "cycle is cut"),
    "target": (physics(body(), ""), "target node 'a' is missing"),
    "material": (physics(body(f'<mass>1</mass><instance_physics_material url="#gone"/>{BALL}')), "'#gone' is missing"),
    "attachment": (physics(body() + constraint(first="gone")), "'gone' is missing, so the joint is switched off"),
    "NaN mass": (physics(body(f"<mass>NaN</mass>{BALL}")), "'NaN' is not a finite number"),
    "negative mass": (physics(body(f"<mass>-2</mass>{BALL}")), "'-2' is not zero or more"),
    "NaN transform": (physics(body(), '<node id="a"><translate>nan 0 0</translate></node>'), "is not 3 finite numbers"),
    "short matrix": (physics(body(), '<node id="a"><matrix>1 0 0</matrix></node>'), "is not 16 finite numbers"),
    "huge scale": (physics(body(), '<node id="a"><scale>1e20 1 1</scale></node>'), "too large"),
    "zero quaternion": (physics(body(pose="0 0 0 0 0 0 0")), "is not a quaternion"),
    "unit": (physics(body(), meter="0"), "not a usable length"),
    "flag": (physics(body(pose="0 0 0 1 0 0 0", extras="<actor_flags>FLY</actor_flags>")), "unknown flags"),
}


@pytest.mark.parametrize(("content", "warning"), DAMAGED.values(), ids=DAMAGED)
def test_local_damage_is_named_with_its_line(tmp_path, content, warning):
    asset, report = read(tmp_path, content)
    assert any(warning in entry.message and entry.message.startswith("line ") for entry in report), str(report)
    assert (len(asset.bodies), len(asset.colliders)) == (1, 1)
    assert np.isfinite([node.matrix for node in asset.nodes]).all()


TRIANGLE = geometry("<triangles>VERTEX<p>0 1 2</p></triangles>")
REPEATED = {
    "geometry": visual_scene(SHOWN, TRIANGLE + TRIANGLE.replace("0 1 2", "0 1 4")),
    "source": visual_scene(SHOWN, geometry("", sources=source("positions", "0 0 9", "XYZ"))),
    "node": physics(body(), '<node id="a"/><node id="a"/>'),
    "rigid_body": physics(body() + body()),
    "physics_material": physics(body(), libraries='<physics_material id="ice"/>' * 3),
}


@pytest.mark.parametrize("tag", REPEATED)
def test_two_elements_that_a_reference_could_confuse_get_a_warning(tmp_path, tag):
    _, report = read(tmp_path, REPEATED[tag])
    assert [entry.field for entry in report if "may lead to the wrong one" in entry.message] == [tag]


def test_an_id_that_is_shared_between_kinds_or_meshes_confuses_nothing(tmp_path):
    _, report = read(tmp_path, visual_scene(SHOWN, TRIANGLE + TRIANGLE.replace('id="mesh"', 'id="a"')))
    assert list(report) == []
