"""Slow cooks in the worker process, and what becomes of those that crash, hang or are no longer wanted."""

import os
from collections import OrderedDict

import numpy as np
import pytest

from physics_assets.engines.cook_store import CookStore
from physics_assets.engines.cooking import Cooker
from physics_assets.model.asset import Asset
from physics_assets.model.geometry.cache import slow_cooks
from physics_assets.model.geometry.cooking import slow_cooks_of
from physics_assets.model.geometry.distance_field import DistanceField
from physics_assets.model.geometry.slow_cooks import Outcome, SlowCook
from support import jobs
from support.shapes import add, box_mesh


@pytest.fixture
def cooker(workers):
    return Cooker(workers)


def slow(*attempts):
    return SlowCook(object(), attempts)


@pytest.mark.parametrize(
    ("first", "words"), [(jobs.crash, "crashed"), (jobs.fail, "no good"), (jobs.hang, "took over")]
)
def test_a_failed_attempt_is_followed_by_the_next(cooker, first, words):
    outcome = cooker.cook(SlowCook(object(), (first, jobs.spheres), 2 if first is jobs.hang else 60))
    assert outcome.result.shape == (1, 4)
    assert len(outcome.failures) == 1 and words in outcome.failures[0]


def test_a_cook_whose_attempts_all_fail_is_not_tried_again(cooker):
    hopeless = slow(jobs.crash, jobs.fail)
    outcome = cooker.cook(hopeless)
    assert outcome.result is None and len(outcome.failures) == 2
    assert cooker.order(hopeless).outcome is outcome and not cooker.is_busy


@pytest.mark.parametrize("ending", ["cancelled", "forgotten"])
def test_a_cook_that_is_no_longer_wanted_holds_up_no_other(cooker, ending):
    order = cooker.order(slow(jobs.hang))
    cooker.work(0), cooker.work(0.5)
    assert order.is_open and cooker.is_busy
    if ending == "cancelled":
        cooker.cancel()
        assert not order.is_open and order.outcome is None
    else:
        del order
    assert cooker.cook(slow(jobs.spheres)).failures == ()


@pytest.mark.parametrize("shape", ["SDF", "SPHERE_FILL", "CONVEX_DECOMPOSITION"])
def test_a_result_on_disk_is_not_cooked_again_and_a_damaged_one_is(workers, tmp_path, monkeypatch, shape):
    asset = Asset()
    add(asset, shape, mesh=box_mesh((1, 2, 3.14)), sdf_resolution=9, fill_voxel_resolution=999)
    (cook,) = slow_cooks_of(asset)

    def in_a_new_blender():
        monkeypatch.setattr(slow_cooks, "_entries", OrderedDict())
        return Cooker(workers, CookStore(tmp_path))

    first = in_a_new_blender().cook(cook)
    again = in_a_new_blender().order(cook).outcome
    assert plain(again.result) == plain(first.result)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:200])
    assert in_a_new_blender().order(cook).is_open


def plain(result):
    if isinstance(result, DistanceField):
        result = [result.mesh.vertices, result.mesh.triangles, result.origin, np.array(result.cell), result.values]
    return [each.tolist() for each in result]


def test_the_store_stays_under_its_cap_and_keeps_what_was_used_last(tmp_path):
    store = CookStore(tmp_path, max_bytes=30_000)
    for age, key in enumerate("abc"):
        store.save(key, Outcome(np.zeros(1000)))
        os.utime(store._path(key), (age, age))
    store.load("a"), store.save("d", Outcome(np.zeros(1000))), store.save("failed", Outcome(None))
    assert [key for key in ("a", "b", "c", "d", "failed") if store.load(key)] == ["a", "c", "d"]


def test_a_store_that_cannot_be_written_costs_nothing_but_time(workers, tmp_path):
    (tmp_path / "file").touch()
    assert Cooker(workers, CookStore(tmp_path / "file" / "below")).cook(slow(jobs.spheres)).failures == ()
