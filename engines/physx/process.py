"""The process that PhysX runs in. Whatever goes wrong there becomes an error that gives the cause."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from ...model.report import AssetError
from ..worker import Worker
from .runner import PACKAGES, SERIES

REQUIREMENTS = (f"{PACKAGES[0]}=={SERIES}.*", *PACKAGES[1:])
PATIENCE = 30.0
"""Seconds for a start or a frame, after which PhysX counts as hung."""
PATIENCE_FOR_A_FILE = 120.0
"""It cooks the meshes as it loads them."""


def install_command(python: str = "") -> str:
    return (
        subprocess.list2cmdline([python or "python", "-m", "pip", "install"])
        + " "
        + " ".join(f'"{each}"' if "*" in each else each for each in REQUIREMENTS)
    )


class PhysxProcess(Worker):
    title = "the PhysX process"

    def __init__(self, python: str) -> None:
        if not python:
            raise AssetError(
                f"PhysX needs a Python of its own: run `{install_command()}` with one, and name it in the "
                f"extension's preferences or in PHYSICS_ASSETS_PHYSX_PYTHON"
            )
        if shutil.which(python) is None:
            raise AssetError(
                f"{python}: the Python for PhysX is {'no program' if Path(python).exists() else 'not there'}"
            )
        self.python = python
        super().__init__()
        try:
            self.version: str = self.request("version")
        except AssetError as error:
            self.close()
            raise AssetError(f"{python}: {error}; it needs `{install_command(python)}`") from None

    def command(self, handle: int) -> list[str]:
        # Blender's PYTHONHOME and PYTHONPATH would be wrong for it.
        return [self.python, "-E", str(Path(__file__).with_name("runner.py")), str(handle)]

    def request(self, method: str, *arguments: object) -> Any:
        """Call a method of `runner.Runner`, and wait for what it returns."""
        call, seconds = (
            self.submit(method, *arguments),
            PATIENCE_FOR_A_FILE if "load" in method.split("_") else PATIENCE,
        )
        if not call.wait(seconds):
            self.close()
            raise AssetError(f"{self.title} gave no answer for {seconds:g} s, and was stopped")
        try:
            return call.result()
        except RuntimeError as error:
            raise AssetError(f"PhysX cannot run: {error}") from None


_running: dict[str, PhysxProcess] = {}


def process_of(python: str) -> PhysxProcess:
    """One is kept for the next run, since starting it takes seconds. It holds one scene at a time."""
    for other in [each for each in _running if each != python or not _running[each].becomes_idle(0)]:
        _running.pop(other).close()
    if python not in _running:
        _running[python] = PhysxProcess(python)
    return _running[python]


def version_in(python: str) -> str:
    return process_of(python).version
