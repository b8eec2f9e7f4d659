"""Where the test data lies. Other people's files are optional, and live beside the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
PARITY = DATA / "parity"
STAGES = DATA / "stages"
BENCH = ROOT / "benchmarks" / "scenes"
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.py") if "def build(" in path.read_text("utf-8"))
SHARED = ROOT.parent / "shared"


def shared_file(relative):
    """A file or folder under `../shared`; the calling test is skipped where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is not here")
    return path


def shared_files(folder, *patterns):
    """Parameters for each matching file in a shared folder, or one skipped case where there are none."""
    paths = sorted(path for pattern in patterns for path in (SHARED / folder).glob(pattern))
    absent = pytest.param(None, marks=pytest.mark.skip(reason=f"../shared/{folder} is not here"))
    return [pytest.param(path, id=path.name) for path in paths] or [absent]
