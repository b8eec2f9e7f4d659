import numpy as np
import pytest

from physics_assets.model.asset import Asset
from physics_assets.model.geometry.broadphase import overlapping_pairs
from physics_assets.model.geometry.bvh import BVHForest
from support.shapes import Probe, add


def random_boxes(rng, count, spread):
    """Mostly alike, with some huge ones, some far away, and many that share a coordinate."""
    center = rng.uniform(-1, 1, (3, count)) * np.array(spread)[:, None] * np.where(rng.random(count) < 0.01, 1e6, 1)
    half = rng.uniform(0, 1, (3, count)) * np.where(rng.random(count) < 0.01, 50, 1)
    return np.concatenate([center - half, -center - half]).round(1)


def meeting(first, second):
    return ((first[:3, :, None] <= -second[3:, None]) & (second[:3, None] <= -first[3:, :, None])).all(0)


@pytest.mark.parametrize("spread", [(12, 12, 12), (40, 40, 0), (0, 1, 300), (0, 0, 0)])
@pytest.mark.parametrize("share_moved", [0.01, 0.5, 1])
def test_each_overlapping_pair_is_found_once(spread, share_moved):
    rng = np.random.default_rng(sum(spread))
    boxes, moved = random_boxes(rng, 700, spread), rng.random(700) < share_moved
    a, b = overlapping_pairs(boxes, moved)
    assert np.array_equal(
        np.sort(a * 700 + b), np.flatnonzero(np.triu(meeting(boxes, boxes), 1) & (moved | moved[:, None]))
    )


def test_a_tree_finds_each_overlapping_leaf():
    rng = np.random.default_rng(0)
    lists = [random_boxes(rng, count, (5, 5, 5)) for count in (1, 8, 9, 700)]
    queries, tree = random_boxes(rng, 200, (5, 5, 5)), rng.integers(0, 4, 200)
    query, leaf = BVHForest(lists).query(tree, queries)
    own = tree[:, None] == np.repeat(range(4), (1, 8, 9, 700))
    assert np.array_equal(np.sort(query * 718 + leaf), np.flatnonzero(meeting(queries, np.hstack(lists)) & own))


@pytest.mark.parametrize(("count", "room"), [(250, 4), (30, 1.5)])
def test_remembered_contacts_stay_true_while_bodies_wander_and_doze(count, room):
    rng, asset = np.random.default_rng(1), Asset()
    for _ in range(count):
        add(asset, "SPHERE", rng.uniform(0, room, 3), radius=0.2)
    add(asset, "PLANE", body=None)
    probe = Probe(asset)
    for _ in range(40):
        probe.awake[1:] = rng.random(count) < 0.8
        probe.position += rng.normal(size=(3, count + 1)) * 10 ** rng.uniform(-5, -1, count + 1) * probe.awake
        found = probe.detect()
        gaps = np.linalg.norm(probe.position[:, :, None] - probe.position[:, None], axis=0) - 0.4
        gaps[0] = gaps[:, 0] = probe.position[2] - 0.2
        assert (np.diff(found.key) > 0).all()
        assert np.where(found.valid, found.separation, 1).min(0) == pytest.approx(
            gaps[found.body_a, found.body_b], abs=1e-4
        )
        due = np.argwhere(np.triu(gaps < 0.003, 1) & (probe.awake | probe.awake[:, None]))
        assert set(map(tuple, due.tolist())) <= probe.touching()
        assert (probe.awake[found.body_a] | probe.awake[found.body_b]).all()


def test_a_few_shapes_meet_however_far_apart_they_start():
    asset = Asset()
    add(asset, "SPHERE", (0, 0, 1), radius=0.5)
    add(asset, "SPHERE", (900, 0, 500), radius=0.5)
    add(asset, "PLANE", body=None)
    probe = Probe(asset)
    for share in np.linspace(1, 0, 30)[:-1]:
        probe.position[:, 2] = (900 * share + 0.8, 0, 500 * share + 0.5)
        assert not probe.touching()
    probe.position[:, 2] = (0.8, 0, 0.5)
    assert probe.touching() == {(0, 2), (1, 2)}
