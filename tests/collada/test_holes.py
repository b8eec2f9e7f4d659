"""Polygons with holes, as visuals and as colliders."""

import numpy as np
import pytest
from pytest import approx

from support.collada import body, geometry, physics, read, source

SHOWN = '<node id="a"><instance_geometry url="#mesh"/></node>'
STATIC = body('<dynamic>false</dynamic><shape><instance_geometry url="#mesh"/></shape>')


def rectangle(x, y, width, height):
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], float)


def star(centre, radii):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return centre + np.column_stack([np.cos(angles), np.sin(angles)]) * np.array(radii)[:, None]


def area(ring):
    (x, y), (next_x, next_y) = ring.T, np.roll(ring, -1, axis=0).T
    return (x * next_y - y * next_x).sum() / 2


def read_wall(folder, rings, turn):
    """The polygon's UVs are its own plane's coordinates."""
    flat = np.concatenate(rings)
    points = np.column_stack([flat, np.zeros(len(flat))]) @ turn
    outline, *holes = (
        " ".join(f"{each} {each}" for each in ring)
        for ring in np.split(range(len(flat)), np.cumsum([len(each) for each in rings])[:-1])
    )
    polygon = f"<ph><p>{outline}</p>{''.join(f'<h>{each}</h>' for each in holes)}</ph>"
    primitive = f'<polygons>VERTEX<input semantic="TEXCOORD" source="#uv" offset="1"/>{polygon}</polygons>'
    positions, uvs = (" ".join(f"{each:.6f}" for each in values.ravel()) for values in (points, flat))
    return read(folder, physics(STATIC, SHOWN, libraries=geometry(primitive, positions, source("uv", uvs, "ST"))))


WALLS = {
    "window": [rectangle(0, 0, 3, 3), rectangle(1, 1, 1, 1)[::-1]],
    "rows of windows": [rectangle(0, 0, 9, 7), *(rectangle(x, y, 1, 1) for x in (1, 3, 5, 7) for y in (1, 3, 5))],
    "door at its foot": [rectangle(0, 0, 5, 3), rectangle(1, 0, 1, 2), rectangle(3, 1, 1, 1)],
    "holes that touch": [rectangle(0, 0, 5, 5), rectangle(1, 1, 1, 1), rectangle(2, 2, 1, 1), rectangle(3, 2, 1, 2)],
    "concave": [star(0, [9, 3] * 6), star((1, 0), [0.9, 0.3] * 4), star((-1, 0), [0.8] * 20)[::-1]],
}
TURNS = {"flat": np.eye(3), "mirrored and askew": np.linalg.qr(np.arange(9).reshape(3, 3) ** 2 - 5.0)[0] * (1, 1, -1)}


@pytest.mark.parametrize("turn", TURNS.values(), ids=TURNS)
@pytest.mark.parametrize("rings", WALLS.values(), ids=WALLS)
def test_holes_stay_open(tmp_path, rings, turn):
    asset, report = read_wall(tmp_path, rings, turn)
    assert list(report) == []
    (visual,), mesh = asset.nodes[0].visuals, asset.colliders[0].mesh
    assert visual.uv_maps[0] == approx((visual.positions @ turn.T)[visual.corners, :2], abs=1e-5)
    for points, triangles in ((visual.positions, visual.corners.reshape(-1, 3)), (mesh.vertices, mesh.triangles)):
        areas = [area(each) for each in (points @ turn.T)[triangles][:, :, :2]]
        assert min(areas) > 0
        assert sum(areas) == approx(area(rings[0]) - sum(abs(area(each)) for each in rings[1:]), rel=1e-5)


@pytest.mark.parametrize(
    "holes",
    [
        [rectangle(9, 1, 1, 1)],
        [rectangle(-1, 1, 2, 1)],
        [rectangle(1, 1, 2, 2), rectangle(2, 2, 2, 2)],
        [rectangle(1, 1, 3, 3), rectangle(2, 2, 1, 1)],
    ],
    ids=["outside", "across the outline", "overlapping", "nested"],
)
def test_holes_that_make_no_surface_are_filled_with_a_warning(tmp_path, holes):
    asset, report = read_wall(tmp_path, [rectangle(0, 0, 5, 5), *holes], np.eye(3))
    assert asset.nodes[0].visuals[0].corners.tolist() == [0, 1, 2, 3]
    assert [(entry.subject, entry.field, entry.is_error) for entry in report] == [("mesh", "ph", True)]


def test_plain_polygons_beside_one_with_holes_stay_polygons(tmp_path):
    positions = "0 0 0  3 0 0  3 3 0  0 3 0  1 1 0  2 1 0  1 2 0"
    polygons = "<p>0 1 2 3</p><ph><p>0 1 2 3</p><h>4 5 6</h></ph><ph><p>3 2 1 0</p></ph><ph><h>4 5 6</h></ph>"
    asset, _ = read(
        tmp_path, physics("", SHOWN, libraries=geometry(f"<polygons>VERTEX{polygons}</polygons>", positions))
    )
    assert asset.nodes[0].visuals[0].face_sizes.tolist() == [4, *[3] * 7, 4]
