"""Seeded mutations of the fixtures. Each gives a sound asset, which can be written again, or a clear error."""

import copy
import gzip
import io
import os
import random
import zipfile

import numpy as np
import pytest
from lxml import etree

from physics_assets.model.report import AssetError
from physics_assets.model.settings.declaration import get_value, walk_settings
from support.collada import FIXTURES, load, read, write

RUNS = int(os.environ.get("FUZZ_RUNS", 150))
NAMES = ["crane.dae", "swings.dae", "arm.dae"]
WORDS = [
    "0",
    "-0",
    "1",
    "-1",
    "7",
    "0.5",
    "1e-300",
    "1e14",
    "1e29",
    "-1e29",
    "1e999",
    "NaN",
    "INF",
    "-INF",
    "1,5",
    "x",
    "",
]
WORDS += ["99999999999999999999", "2147483648", "²", "#", "/", "%00", "true", "../..", "1e-20"]


def mutate_tree(root, chance):
    elements = [each for each in root.iter() if isinstance(each.tag, str)]
    element, other = chance.choice(elements[1:]), chance.choice(elements)
    action = chance.randrange(9)
    if action == 0:
        element.getparent().remove(element)
    elif action == 1:
        other.append(copy.deepcopy(element))
    elif action == 2:
        element.addnext(copy.deepcopy(element))
    elif action == 3:
        element.tag = other.tag
    elif action in (4, 5):
        element = chance.choice([each for each in elements if each.attrib])
        values = [prefix + value for each in elements for value in each.attrib.values() for prefix in ("", "#")]
        element.set(chance.choice(element.keys()), chance.choice(values if action == 4 else WORDS))
    elif filled := [each for each in elements if each.text and each.text.strip()]:
        element = chance.choice(filled)
        words, word = element.text.split(), chance.choice(WORDS)
        words[chance.randrange(len(words))] = word
        element.text = " ".join([word] * len(words) if action == 8 else words)


def mutate_bytes(data, chance):
    start = chance.randrange(len(data))
    end = start + chance.choice([0, 1, 1, 8, 200, len(data)])
    return data[:start] + chance.randbytes(chance.randrange(3)) + data[end:]


def assert_sound(asset):
    seen = {None}
    for node in asset.nodes:
        assert node.parent in seen and np.isfinite(node.matrix).all()
        seen.add(node)
        for visual in node.visuals:
            assert np.isfinite(visual.positions).all() and (visual.face_sizes >= 3).all()
            assert visual.face_sizes.sum() == len(visual.corners) and len(visual.face_slots) == len(visual.face_sizes)
            assert all(0 <= index < len(visual.positions) for index in (*visual.corners, *visual.lines.ravel()))
    for parts in (asset.bodies, asset.colliders, asset.joints):
        assert len({part.node for part in parts} & seen) == len(parts)
    assert all(np.isfinite([joint.frame0, joint.frame1]).all() for joint in asset.joints)
    for part in (*asset.bodies, *asset.colliders, *asset.joints, *asset.materials):
        for path, declared in walk_settings(type(part.settings)):
            if not isinstance(value := get_value(part.settings, path), str | None):
                values = value if isinstance(value, tuple) else [value]
                assert all(declared.minimum <= each <= declared.maximum for each in values), path


def outcome(folder, data):
    try:
        asset, _ = read(folder, data)
    except AssetError as error:
        assert str(error).startswith("scene.dae: ")
        return None
    assert_sound(asset)
    return asset


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*NAMES, "rewritten"])
def test_mutated_elements(tmp_path, name):
    path = FIXTURES / name if name in NAMES else write(tmp_path, load(FIXTURES / "arm.dae")[0])[0]
    original = etree.parse(path).getroot()
    for seed in range(RUNS):
        chance, root = random.Random(seed), copy.deepcopy(original)
        for _ in range(chance.choice([1, 3, 10])):
            mutate_tree(root, chance)
        asset = outcome(tmp_path, etree.tostring(root))
        assert asset, "a well-formed document has only local damage"
        if seed % 5 == 0:
            assert_sound(load(write(tmp_path, asset, extras=seed % 2 == 0)[0])[0])


@pytest.mark.parametrize("container", ["plain", "utf-16", "gzip", "zip"])
def test_mutated_bytes(tmp_path, container):
    data = (FIXTURES / "swings.dae").read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        for name, content in {"manifest.xml": "<dae_root>a.dae</dae_root>", "a.dae": data, "grain.png": "x"}.items():
            members.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    packed = {
        "plain": data,
        "utf-16": data.decode().encode("utf-16"),
        "gzip": gzip.compress(data, mtime=0),
        "zip": archive.getvalue(),
    }
    outcomes = [outcome(tmp_path, mutate_bytes(packed[container], random.Random(seed))) for seed in range(RUNS)]
    assert None in outcomes
