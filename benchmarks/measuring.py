"""What the playback and growth benchmarks share: clocks, scenes and Markdown tables."""

import argparse
import copy
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from physics_assets.addon.scene.writer import write_asset
from physics_assets.model.asset import Asset
from physics_assets.model.report import Report

SCENES = Path(__file__).parent / "scenes"
SHARED = Path(__file__).resolve().parents[2] / "shared"
RUN_PHYSX = Path(__file__).resolve().parents[1] / "tools" / "run_physx.py"
FRAMES = 240
FRAME_RATE = 60


class Stopwatch:
    def __init__(self, cpu_time: bool) -> None:
        self.now = time.process_time if cpu_time else time.perf_counter
        self.name = "CPU time" if cpu_time else "wall-clock time"

    def seconds(self, action: Callable[..., object], *arguments: Any, **options: Any) -> float:
        start = self.now()
        action(*arguments, **options)
        return self.now() - start


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=FRAMES, help="frames to play")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine: count CPU time, of all threads")
    return parser


def read_benchmark(name: str) -> Asset:
    bpy.utils.expose_bundled_modules()
    from physics_assets.io.usd import read_file

    return read_file(SCENES / f"{name}.usdc", Report())


def repeated(asset: Asset, copies: int) -> Asset:
    """Side by side, with names of their own."""
    whole = Asset()
    for index in range(copies):
        part = copy.deepcopy(asset)
        for placed in (*(node.matrix for node in part.nodes), *(f for j in part.joints for f in (j.frame0, j.frame1))):
            placed[1, 3] += 50 * index
        for node in part.nodes:
            node.name = f"{node.name}_{len(whole.nodes)}"
            whole.nodes.append(node)
        for name in ("bodies", "colliders", "joints", "materials"):
            getattr(whole, name).extend(getattr(part, name))
    return whole


def new_scene(frames: int = FRAMES, asset: Asset | None = None) -> Any:
    """An empty file at 60 frames a second, with the asset in it if there is one."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FRAME_RATE, scene.frame_start + frames
    if asset:
        write_asset(bpy.context, asset, {}, Report())
    return scene


@contextmanager
def chatter_to_stderr() -> Iterator[None]:
    """Blender prints as it works, from C too, and standard output is for the tables."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def describe_machine(stopwatch: Stopwatch) -> str:
    processor, details = platform.processor(), Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    versions = f"Blender {bpy.app.version_string}, Python {platform.python_version()}, NumPy {np.__version__}"
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}; {versions}; {stopwatch.name}."


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(header: Sequence[str], rows: Iterable[Sequence[str]] = ()) -> str:
    return "\n".join([table_row(header), "|" + "---|" * len(header), *map(table_row, rows)])


def figure(value: float) -> str:
    """About three digits, with no exponent."""
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def run_physx(paths: Iterable[Path], out: Path | str, seconds: float, substeps: int = 1, program: str = "") -> str:
    """Writes NAME.json for each file, and returns the lines with its time a frame. `program` replaces our runner."""
    command = [program] if program else [sys.executable, RUN_PHYSX]
    options = "--out", out, f"--seconds={seconds}", f"--substeps={substeps}"
    return subprocess.run([*command, *paths, *options], stdout=subprocess.PIPE, text=True, check=False).stdout


def add_physx_option(parser: argparse.ArgumentParser, *names: str) -> None:
    text = "a program to use in place of tools/run_physx.py, with the same arguments"
    parser.add_argument("--physx", *names, default="", metavar="PROGRAM", help=text)
