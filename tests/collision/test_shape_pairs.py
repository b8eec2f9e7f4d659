"""Every pair of convex shapes at random poses, judged by their support functions alone."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from physics_assets.model.asset import Asset
from support.shapes import Probe, add, box_mesh, cloud, random_rotation, sheet

KINDS = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX_HULL")
POSES = 40
DIRECTIONS = np.random.default_rng(0).normal(size=(1500, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


class Solid:
    def __init__(self, kind, rng, scale):
        self.kind, self.rotation, self.position = kind, random_rotation(rng), np.zeros(3)
        self.size = rng.uniform(0.4, 1.6, 3) * scale
        self.points = box_mesh(self.size).vertices if kind == "BOX" else rng.uniform(-0.6, 0.6, (20, 3)) * self.size

    def height(self, directions):
        """The largest n · x over the solid, for each direction n."""
        local = directions @ self.rotation
        r, h, out, up = self.size[0] / 2, self.size[2] / 2, np.hypot(local[:, 0], local[:, 1]), local[:, 2]
        formulas = {
            "SPHERE": lambda: r,
            "CAPSULE": lambda: r + h * abs(up),
            "CYLINDER": lambda: r * out + h * abs(up),
            "CONE": lambda: np.maximum(h * up, r * out - h * up),
        }
        return formulas.get(self.kind, lambda: (self.points @ local.T).max(0))() + directions @ self.position

    def add_to(self, asset, body):
        sizes = {"size": tuple(self.size), "radius": self.size[0] / 2, "height": self.size[2]}
        offset = {"contact_offset": 0.05 * self.size.mean(), "min_thickness": 0}
        add(asset, self.kind, self.position, self.rotation, body, cloud(self.points), **sizes, **offset)


def highest(function, rounds=14):
    """The direction where a function is highest, and its value there, by sampling ever closer."""
    directions = DIRECTIONS
    for step in range(rounds):
        values = function(directions)
        best = directions[values.argmax()]
        directions = np.vstack([best, best + 0.2 * 0.62**step * DIRECTIONS[100 * step : 100 * step + 100]])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return best, values.max()


def widest_gap(a, b):
    return highest(lambda n: -b.height(-n) - a.height(n))


def outside_by(solid, point):
    return highest(lambda n: n @ point - solid.height(n), rounds=8)[1]


def near_pairs(kinds, seed, scale, gaps):
    """Pairs a little apart or overlapping, each far from the others and from the origin."""
    rng, asset, pairs = np.random.default_rng(seed), Asset(), []
    for number in range(POSES):
        a, b = (Solid(kind, rng, scale) for kind in kinds)
        a.position = np.array([10 * number * scale, 5000, -300])
        b.position = a.position + DIRECTIONS[rng.integers(1000)] * 0.8 * scale
        normal, gap = widest_gap(a, b)
        b.position = b.position + normal * (rng.uniform(*gaps) * scale - gap)
        a.add_to(asset, "DYNAMIC")
        b.add_to(asset, "DYNAMIC")
        pairs.append((a, b))
    return Probe(asset).detect(), pairs


@pytest.mark.parametrize("kinds", list(combinations_with_replacement(KINDS, 2)), ids="-".join)
def test_normal_depth_and_points_agree_with_the_support_functions(kinds):
    seed = KINDS.index(kinds[0]) * 10 + KINDS.index(kinds[1])
    scale = (0.02, 1, 20)[seed % 3]
    # Separated boxes are measured along their best separating axis, which between corners is not the nearest way.
    found, pairs = near_pairs(kinds, seed, scale, (-0.04, -0.002 if kinds == ("BOX", "BOX") else 0.03))
    assert len(found) == POSES
    tolerance = 2e-3 * scale
    for index in range(POSES):
        a, b = (pairs[(body - 1) // 2][(body - 1) % 2] for body in (found.body_a[index], found.body_b[index]))
        normal, valid = found.normal[None, :, index], found.valid[:, index]
        gap = -b.height(-normal)[0] - a.height(normal)[0]
        assert gap > widest_gap(a, b)[1] - tolerance
        assert found.separation[valid, index].min() == pytest.approx(gap, abs=tolerance)
        if index % 4 == 0:
            for solid, points in ((a, found.point_a), (b, found.point_b)):
                assert max(outside_by(solid, point) for point in points[:, valid, index].T) < 5 * tolerance


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("floor", ["PLANE", "BOX", "TRIANGLE_MESH"])
def test_the_lowest_point_is_found_on_a_tilted_floor(kind, floor):
    rng, asset = np.random.default_rng(KINDS.index(kind)), Asset()
    tilt = random_rotation(rng)
    up = tilt[None, :, 2]
    add(asset, floor, rotation=tilt, body=None, size=(400, 400, 0), mesh=sheet(400, 150))
    gaps = rng.uniform(-0.03, 0.03, POSES)
    for number, gap in enumerate(gaps):
        solid = Solid(kind, rng, 1)
        solid.position = tilt @ (4 * number - 80, 0, gap + solid.height(-up)[0])
        solid.add_to(asset, "DYNAMIC")
    found = Probe(asset).detect()
    assert sorted(found.body_b) == list(range(1, POSES + 1))
    assert np.allclose(found.normal.T, up)
    assert np.allclose(np.where(found.valid, found.separation, 1).min(0), gaps[found.body_b - 1], atol=1e-3)


@pytest.mark.parametrize("kinds", list(combinations_with_replacement(KINDS, 2)), ids="-".join)
def test_shapes_with_one_centre_get_a_finite_way_out(kinds):
    asset = Asset()
    for kind in kinds:
        add(asset, kind, mesh=box_mesh())
    found = Probe(asset).detect()
    assert np.linalg.norm(found.normal) == pytest.approx(1)
    assert -1.6 < found.separation[found.valid].min() < -0.6
