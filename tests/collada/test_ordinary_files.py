"""A file as other systems, editors and locales save it gives the same result as the clean one."""

import codecs
import gzip
import re
import shutil
import zipfile

import pytest

from support.collada import FIXTURES, load, named, read, summary

CRANE = (FIXTURES / "crane.dae").read_text("utf-8")
SWINGS = (FIXTURES / "swings.dae").read_text("utf-8")
PIXELS = (FIXTURES / "grain.png").read_bytes()


def declared(encoding):
    return CRANE.replace("utf-8", encoding)


def zipped(folder, members, name="scene.zae"):
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return folder / name


def texture_of(asset):
    return next(node for node in asset.nodes if node.visuals).visuals[0].looks[0].textures["color"]


SAME = {
    "byte-order mark": codecs.BOM_UTF8 + CRANE.encode(),
    "UTF-16": declared("UTF-16").encode("utf-16"),
    "UTF-16 that says UTF-8": CRANE.encode("utf-16"),
    "UTF-16 big-endian without a mark": declared("UTF-16").encode("utf-16-be"),
    "UTF-32": declared("UTF-32").encode("utf-32"),
    "Latin-1": declared("ISO-8859-1").encode("latin-1"),
    "UTF-8 that says UTF-16": declared("UTF-16").encode(),
    "UTF-8 that says Latin-1": declared("ISO-8859-1").encode(),
    "CRLF": CRANE.replace("\n", "\r\n"),
    "CR": CRANE.replace("\n", "\r"),
    "one line": CRANE.replace("\n", ""),
    "blank lines first and padding last": f"\n\n  {CRANE}\0\0\x1a",
    "no declaration": CRANE.partition("\n")[2],
    "prefixed core": re.sub(r"<(/?)(?!px:)(\w)", r"<\1dae:\2", CRANE).replace("xmlns=", "xmlns:dae="),
    "COLLADA 1.5": CRANE.replace("2005/11", "2008/03").replace("1.4.1", "1.5.0"),
    "comments in numbers": CRANE.replace("12.5", "12<!-- kg -->.5").replace("3 2 1 0", "3 2 <?pi?>1 0"),
    "CDATA and an entity": CRANE.replace(">12.5<", "><![CDATA[12.5]]><")
    .replace("<COLLADA", '<!DOCTYPE COLLADA [<!ENTITY g "9.81">]><COLLADA')
    .replace("-9.81", "-&g;"),
    "padded values": re.sub(r">([-\w][^<|]*)</", ">\n\t\\1 </", CRANE),
    "Windows infinity": CRANE.replace("-INF", "-1.#INF").replace(" INF", " 1.#INF00"),
    "other infinities": CRANE.replace("-INF", "–inf").replace(" INF", " +Infinity"),
    "capital booleans": CRANE.replace(">true<", ">True<").replace(">false<", ">FALSE<"),
    "exponents and signs": CRANE.replace("12.5", "+1.25E+001").replace("0 0 1.5", "0 0 15e-1").replace(">9<", ">9.0<"),
    "gzip": gzip.compress(CRANE.encode()),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_result(tmp_path, content):
    asset, report = read(tmp_path, content, "Grue à tour 1.DAE")
    assert summary(asset) == summary(load(FIXTURES / "crane.dae")[0])
    assert not report


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (re.sub(r"(?<=\d)\.(?=\d)(?![^<>]*[?/]?>)", ",", CRANE), "decimal commas"),
        (CRANE.encode("latin-1"), "Latin-1"),
    ],
    ids=["decimal commas", "Latin-1 that says UTF-8"],
)
def test_the_same_result_with_one_warning(tmp_path, content, cause):
    asset, report = read(tmp_path, content)
    assert summary(asset) == summary(load(FIXTURES / "crane.dae")[0])
    assert [cause in entry.message for entry in report] == [True]


def test_a_multibyte_encoding(tmp_path):
    assert named(read(tmp_path, declared("Shift_JIS").replace("Mât", "柱").encode("shift_jis"))[0].bodies, "柱")


@pytest.mark.parametrize(
    ("reference", "place"),
    [
        (r"maps\wood grain.png", "maps/wood grain.png"),
        ("./maps/b%C3%B6is%20clair.png", "maps/böis clair.png"),
        (r"C:\Users\Art\maps\grain.png", "maps/grain.png"),
        ("file:///D:/work/grain.png", "textures/grain.png"),
        ("file://D:/work/grain.png", "grain.png"),
        (r"\\server\share\grain.png", "grain.png"),
        ("https://example.com/grain.png", "grain.png"),
        ("MAPS/Grain.PNG", "maps/grain.png"),
        ("100%.png", "100%.png"),
        ("file://{folder}/far/away/grain.png", "far/away/grain.png"),
    ],
)
def test_texture_paths(tmp_path, reference, place):
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(FIXTURES / "grain.png", tmp_path / place)
    asset, _ = read(tmp_path, SWINGS.replace("grain.png", reference.format(folder=tmp_path.as_posix())))
    assert texture_of(asset).path.samefile(tmp_path / place)


def test_a_missing_texture_is_named(tmp_path):
    asset, report = read(tmp_path, SWINGS.replace("grain.png", "https://example.com/grain.png"))
    assert texture_of(asset).path == tmp_path / "grain.png"
    assert "'https://example.com/grain.png' was not found" in str(report)


@pytest.mark.parametrize("manifest", ["<dae_root>./my%20models/park.dae#park</dae_root>", None])
def test_an_archive_with_its_textures(tmp_path, manifest):
    members = {"my models/park.dae": SWINGS.replace("grain.png", "../Maps/grain.png"), "maps/grain.png": PIXELS}
    path = zipped(tmp_path, members | ({"manifest.xml": manifest, "a.dae": CRANE} if manifest else {}), "PARK.ZAE")
    assert texture_of(load(path)[0]).data == PIXELS


def test_an_archive_puts_nothing_on_disk(tmp_path):
    (tmp_path / "inner").mkdir()
    path = zipped(tmp_path / "inner", {"a.dae": SWINGS.replace("grain.png", "../grain.png"), "../grain.png": PIXELS})
    assert texture_of(load(path)[0]).file_name == "grain.png"
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "inner", path]
