"""The real Blender program, for what the `bpy` module cannot do: windows, and installing the extension."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from .files import ROOT, SHARED

SCREEN = (1920, 1200)
FINISHED = "The script ran to its end"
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
        return [xvfb, "-a", "-s", "-screen 0 {}x{}x24".format(*SCREEN), *command]
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        pytest.skip("no display for Blender's window: install xvfb")
    return command


def run_in_window(script, folder, size=(900, 600), seconds=400):
    """Run a script that `tests/window/scripts/driver.py` plays, with a folder for its files and Blender's own."""
    arguments = "--factory-startup", "--window-geometry", 0, 0, *size, "--python", script, "--", folder
    environment = os.environ | {
        "BLENDER_USER_RESOURCES": str(folder),
        "TMPDIR": str(folder),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = blender_command("--python-exit-code", 1, *arguments, window=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=environment, start_new_session=True, **pipes) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            # Blender and the virtual screen are children of the process that was started.
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
            output = process.communicate()[0] + f"\nStopped after {seconds} s"
    faults = [line for line in output.splitlines() if "Traceback" in line or line.startswith(("rna_ui", "RNA_"))]
    assert FINISHED in output and not faults and process.returncode == 0, output


def install_wheels(folder, *requirements):
    """For the program's own Python, where `driver.py` finds them."""
    asked = blender_command("--background", "--python-expr", "import sys; print('Python %d.%d' % sys.version_info[:2])")
    version = re.search(r"Python (\S+)", subprocess.check_output(asked, cwd=ROOT, text=True))[1]
    options = "--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={version}", f"--target={folder}/wheels"
    if subprocess.call([sys.executable, "-m", "pip", "install", *options, *requirements]):
        pytest.skip(f"pip has no {', '.join(requirements)} for Python {version}")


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
