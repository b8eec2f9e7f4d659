"""Slow cooks in the worker process, and what becomes of those that crash, hang or are no longer wanted."""

import pytest

from physics_assets.engines import cooking
from physics_assets.engines.cooking import Cooker
from physics_assets.model.geometry.slow_cooks import SlowCook
from support import jobs


@pytest.fixture
def cooker(workers):
    return Cooker(workers)


def slow(*attempts):
    return SlowCook(object(), attempts)


@pytest.mark.parametrize(
    ("first", "words"), [(jobs.crash, "crashed"), (jobs.fail, "no good"), (jobs.hang, "took over")]
)
def test_a_failed_attempt_is_followed_by_the_next(cooker, monkeypatch, first, words):
    if first is jobs.hang:
        monkeypatch.setattr(cooking, "TIME_LIMIT", 2)
    outcome = cooker.cook(slow(first, jobs.spheres))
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
