import pytest

from physics_assets.stepper import Policy
from support.scenes import SweepsAlone


@pytest.fixture(params=["direct", "iterative"])
def solver(request):
    return request.param


@pytest.fixture
def policy(solver):
    """Runs a test as a small scene is solved, and again as it would be inside a large one."""
    return SweepsAlone() if solver == "iterative" else Policy()


@pytest.fixture(scope="session")
def read_usd():
    import bpy

    bpy.utils.expose_bundled_modules()
    from physics_assets.io.usd import read_file
    from physics_assets.model.report import Report

    return lambda path: read_file(path, Report())
