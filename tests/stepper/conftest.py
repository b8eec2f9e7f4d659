import pytest

from physics_assets.stepper.stages import plan


@pytest.fixture(params=["direct", "iterative"])
def solver(request, monkeypatch):
    """Runs a test as a small scene is solved, and again as it would be inside a large one."""
    if request.param == "iterative":
        monkeypatch.setattr(plan, "choose_ways", lambda awake, *_: (awake * plan.Way.SWEPT, awake & False))
    return request.param


@pytest.fixture(scope="session")
def read_usd():
    import bpy

    bpy.utils.expose_bundled_modules()
    from physics_assets.io.usd import read_file
    from physics_assets.model.report import Report

    return lambda path: read_file(path, Report())
