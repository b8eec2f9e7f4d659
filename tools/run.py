"""Set up a virtual environment in the checkout, and run one of the project's tasks in it.

    python tools/run.py example [FOLDER]   build, simulate and export the desk lamp
    python tools/run.py test [PYTEST ARGS] run the tests
    python tools/run.py build [PLATFORM..] build the extension zips into dist/
    python tools/run.py lint               run ruff and pyright
    python tools/run.py physx              install NVIDIA's PhysX into .venv-physx, for the tests and benchmarks
    python tools/run.py python ARGS        run that environment's Python

It needs only Python 3.11 (Blender 4.5) or 3.13 (Blender 5) and pip.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
SUPPORTED = ("3.11", "3.13")
LINUX_LIBRARIES = "libx11-6 libxi6 libxxf86vm1 libxfixes3 libxrender1 libxkbcommon0 libsm6 libgl1 libegl1"


def call(*command: object) -> None:
    if status := subprocess.call([str(each) for each in command], cwd=ROOT):
        sys.exit(status)


def environment(name: str, *requirements: str) -> Path:
    """The Python of `.venv-NAME`, with the requirements installed. It is set up again when they change."""
    folder = ROOT / f".venv-{name}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = folder / "installed"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{requirements}".encode()).hexdigest()
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Setting up {folder.name}", flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        call(python, "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(wanted)
    return python


def blender_python() -> Path:
    if VERSION not in SUPPORTED:
        sys.exit(f"Blender's bpy module exists for Python {' and '.join(SUPPORTED)} only; this is {VERSION}.")
    python = environment(VERSION, "--editable", ".[test]")
    probe = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
    if probe.returncode:
        advice = f"\nOn Debian and Ubuntu: sudo apt-get install {LINUX_LIBRARIES}" if sys.platform == "linux" else ""
        sys.exit(f"bpy does not load: {probe.stderr.strip().splitlines()[-1:]}{advice}")
    return python


def dependency_group(name: str) -> list[str]:
    import tomllib

    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"][name]


def lint() -> None:
    # Apart from the real bpy, which would hide its own type stubs.
    python = environment("lint", *dependency_group("lint"))
    call(python, "-m", "ruff", "check", ".")
    call(python, "-m", "ruff", "format", "--check", ".")
    call(python, "-m", "pyright", "--pythonpath", python)


def main(task: str = "", *arguments: str) -> None:
    if task == "example":
        call(blender_python(), "examples/desk_lamp.py", *(Path(each).resolve() for each in arguments))
    elif task == "test":
        call(blender_python(), "-m", "pytest", *arguments)
    elif task == "python":
        call(blender_python(), *arguments)
    elif task == "build":
        call(sys.executable, "tools/build_extension.py", *arguments)
    elif task == "physx":
        print(environment("physx", *dependency_group("physx")))
    elif task == "lint":
        lint()
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
