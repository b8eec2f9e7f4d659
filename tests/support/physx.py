"""Real PhysX as the judge, through the shared `physx-run` tool."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from .files import shared_file


def run_physx(paths, out, seconds=0.5, substeps=2):
    """Each USD file's trajectory, by the file's stem. The calling test is skipped where PhysX cannot run."""
    tool = shared_file("tools/physx-run")
    if shutil.which("uv") is None:
        pytest.skip("physx-run needs uv on the PATH")
    # PhysX's threads wait for each other by spinning, which takes ten times as long on a busy machine.
    priority = ["nice", "-n", "-10"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [*priority, tool, "--out", out, "--seconds", str(seconds), "--substeps", str(substeps), *paths]
    run = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stderr[-2000:]
    return {Path(path).stem: json.loads((Path(out) / f"{Path(path).stem}.json").read_text()) for path in paths}
