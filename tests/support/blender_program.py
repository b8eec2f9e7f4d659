"""The real Blender program, for what the `bpy` module cannot do: windows, and installing the extension."""

import functools
import os
import shutil
import subprocess
import sys

import pytest

from .files import ROOT, SHARED

SCREEN = "1600x1000x24"
INSTALL_SECONDS = 1200


def blender_command(*args, window=False):
    """The command that runs Blender with `args`; the calling test is skipped where there is no Blender.

    Run it from `ROOT`: the shared launcher sees only the temporary folder and the parent of the current one.
    A window opens on a virtual screen where there is `xvfb-run`, and takes simulated events.
    """
    program = _program()
    if program is None:
        pytest.skip("no Blender program: set BLENDER, or put `blender` on the PATH")
    command = [program, *map(str, args)]
    if not window:
        return command
    command.insert(1, "--enable-event-simulate")
    if xvfb := shutil.which("xvfb-run"):
        return [xvfb, "-a", "-s", f"-screen 0 {SCREEN}", *command]
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        pytest.skip("no display for Blender's window: install xvfb")
    return command


@functools.cache
def _program():
    if chosen := os.environ.get("BLENDER"):
        return chosen
    launcher = SHARED / "tools" / "blender"
    return str(launcher) if _starts(launcher) else shutil.which("blender")


def _starts(launcher):
    """The launcher installs Blender on its first run, which needs root and a package mirror."""
    try:
        run = subprocess.run([launcher, "--version"], cwd=ROOT, capture_output=True, timeout=INSTALL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return run.returncode == 0
