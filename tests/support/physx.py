"""Real PhysX as the judge, through `tools/run_physx.py`."""

import runpy
from pathlib import Path

import pytest

from .files import ROOT

_TOOL = runpy.run_path(str(ROOT / "tools" / "run_physx.py"))


def physx_python():
    """The calling test is skipped where there is none."""
    return _TOOL["physx_python"]() or pytest.skip("there is no PhysX; `python tools/run.py physx` installs it")


def run_physx(paths, out, seconds=0.5, substeps=2):
    """Each USD file's trajectory, by the file's stem. They are also left in `out`, to be looked at after a failure."""
    physx_python()
    return {Path(path).stem: _TOOL["record"](Path(path), Path(out), seconds, substeps)[0] for path in paths}
