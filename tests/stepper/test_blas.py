"""OpenBLAS's thread count belongs to the whole process, so a step must leave it as it was."""

import pytest

from physics_assets.stepper.blas import one_thread, thread_controls


@pytest.fixture
def get_count():
    """OpenBLAS has two threads when the test starts."""
    if thread_controls() is None:
        pytest.skip("this NumPy is not built on OpenBLAS")
    get_count, set_count = thread_controls()
    with one_thread():
        set_count(2)
        yield get_count


def test_openblas_has_one_thread_in_a_step_and_its_own_number_after(get_count):
    with one_thread():
        assert get_count() == 1
    assert get_count() == 2


def test_steps_that_overlap_leave_openblas_its_threads(get_count):
    first, second = one_thread(), one_thread()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert get_count() == 1
    second.__exit__(None, None, None)
    assert get_count() == 2
