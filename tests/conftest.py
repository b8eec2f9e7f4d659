"""Fixtures for every test. Blender is the real `bpy` module."""

import os
import shutil
import tempfile

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_configure(config):
    import bpy

    # Nothing that an earlier run has cooked, and nothing left in the user's folders.
    os.environ["PHYSICS_ASSETS_CACHE"] = folder = tempfile.mkdtemp()
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))

    # Tests of `io.usd` import `pxr`, which the module hides until asked.
    bpy.utils.expose_bundled_modules()


@pytest.fixture
def scene():
    """An empty scene in a fresh file, with the extension registered."""
    import bpy

    import physics_assets

    physics_assets.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene
