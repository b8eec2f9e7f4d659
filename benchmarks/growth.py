"""How the costs grow with a scene, and what the extension costs while it does nothing.

    python benchmarks/growth.py [PART...] [--frames 240] [--cpu-time]

Prints a Markdown table. Each part runs in a process of its own, so that memory and first imports count in full.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from measuring import (
    FRAME_RATE,
    SCENES,
    Stopwatch,
    argument_parser,
    chatter_to_stderr,
    describe_machine,
    figure,
    new_scene,
    read_benchmark,
    repeated,
    table,
    table_row,
    verdict,
)  # fmt: skip

import physics_assets
from physics_assets.addon import exchange, preview
from physics_assets.model.asset import Asset
from physics_assets.model.report import Report
from physics_assets.stepper import Simulation

COPIES = 10
MOST_GROWTH = 15
Rows = Iterator[tuple[str, str, str, bool | None]]
"""What was measured, the result, the target, and whether that is met."""

ENABLING = """
import time, bpy
start = time.{clock}()
import physics_assets
physics_assets.register()
print(time.{clock}() - start)
"""


def python_output(*arguments: str) -> str:
    # Importing bpy sets OCIO, and a Blender that finds it set says so on standard output.
    environment = {name: value for name, value in os.environ.items() if name != "OCIO"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def piles(copies: int) -> Asset:
    """Side by side, on one ground."""
    asset = repeated(read_benchmark("pile"), copies)
    ground, *others = asset.colliders_by_body()[None]
    ground.node.matrix[:2, :2] *= 4 * copies
    asset.colliders = [each for each in asset.colliders if each not in others]
    return asset


def play(scene: Any, stopwatch: Stopwatch) -> float:
    """Milliseconds a frame."""
    frames = range(scene.frame_start + 1, scene.frame_end + 1)
    return 1e3 * sum(stopwatch.seconds(scene.frame_set, frame) for frame in frames) / len(frames)


def bodies(stopwatch: Stopwatch, frames: int) -> Rows:
    def step(copies: int) -> float:
        advance = Simulation(piles(copies)).advance
        return 1e3 * sum(stopwatch.seconds(advance, 1 / FRAME_RATE) for _ in range(frames)) / frames

    small, large = step(1), step(COPIES)
    scene = new_scene(frames, piles(COPIES))
    session = preview.start(bpy.context)
    played = play(scene, stopwatch)
    result = f"{figure(large)} ms against {figure(small)} ms: {figure(large / small)} times"
    yield "A step of 10,000 boxes against 1,000", result, f"{MOST_GROWTH} times", large <= MOST_GROWTH * small
    yield "A frame of 10,000 boxes, with their objects", f"{figure(played)} ms", "", None
    cached, cap = session.playback.cache.nbytes / 2**20, scene.physics_assets.preview.cache_size
    yield "Their scrub cache at the end", f"{cached:.0f} MB", f"{cap} MB", cached <= cap
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        yield "Peak memory of that process, Blender included", f"{peak:.2f} GB", "2 GB", peak < 2


def asleep(stopwatch: Stopwatch, frames: int) -> Rows:
    asset = piles(1)
    for body in asset.bodies:
        body.settings.starts_asleep = True
    scene = new_scene(frames, asset)
    bare = play(scene, stopwatch)
    scene.frame_set(scene.frame_start)
    preview.start(bpy.context)
    result = f"{figure(play(scene, stopwatch))} ms; {figure(bare)} ms with no preview"
    yield "A frame of 1,000 sleeping boxes", result, "", None


def start(stopwatch: Stopwatch, frames: int) -> Rows:
    for name in ("pile", "crowd"):
        scene = new_scene(frames)
        exchange.import_file(bpy.context, SCENES / f"{name}.usdc", Report())
        seconds = stopwatch.seconds(bpy.ops.physics_assets.preview_start)
        seconds += stopwatch.seconds(scene.frame_set, scene.frame_start + 1)
        target = ("2 s", seconds < 2) if name == "pile" else ("", None)
        yield f"Starting the preview of `{name}`, with its first step", f"{figure(seconds)} s", *target


def time_blender_s_usd(stopwatch: Stopwatch) -> list[float]:
    """From now on, the seconds of each call to Blender's own USD importer or exporter are added to the list."""
    from physics_assets.addon.exchange.usd import blender_calls

    run, times = blender_calls._run, []
    blender_calls._run = lambda *arguments, **options: times.append(stopwatch.seconds(run, *arguments, **options))
    return times


def files(suffix: str, stopwatch: Stopwatch) -> Rows:
    crowd, blender_s = read_benchmark("crowd"), time_blender_s_usd(stopwatch)
    ours: dict[str, list[float]] = {"Export": [], "Import": []}
    for copies in (1, COPIES):
        new_scene(asset=repeated(crowd, copies))
        with tempfile.TemporaryDirectory() as folder:
            for verb, action in (("Export", exchange.export_file), ("Import", exchange.import_file)):
                blender_s.clear()
                seconds = stopwatch.seconds(action, bpy.context, Path(folder, f"crowd{suffix}"), Report())
                ours[verb].append(seconds - sum(blender_s))
                result = f"{figure(seconds)} s" + (
                    f", of which Blender {figure(sum(blender_s))} s" if blender_s else ""
                )
                if copies == 1:
                    yield f"{verb} of `crowd` as `{suffix}`", result, "5 s", seconds < 5
                else:
                    growth = ours[verb][1] / ours[verb][0]
                    result += f"; our code {figure(growth)} times as long"
                    yield f"{verb} of ten crowds as `{suffix}`", result, f"{MOST_GROWTH} times", growth <= MOST_GROWTH
                new_scene()


def idle(stopwatch: Stopwatch, frames: int) -> Rows:
    script = ENABLING.format(clock=stopwatch.now.__name__)
    seconds = min(float(python_output("-c", script).splitlines()[0]) for _ in range(3))
    yield "Enabling the extension", f"{figure(seconds)} s", "0.2 s", seconds < 0.2
    scene, enabled, disabled = new_scene(frames, piles(1)), [], []
    for _ in range(7):
        enabled.append(1e3 * play(scene, stopwatch))
        physics_assets.unregister()
        disabled.append(1e3 * play(scene, stopwatch))
        physics_assets.register()
    result = f"{min(enabled):.0f} µs; {min(disabled):.0f} µs with the extension disabled"
    yield "A frame change in `pile` with no preview", result, "", None


PARTS = {
    "bodies": bodies,
    "asleep": asleep,
    "start": start,
    "usd": lambda stopwatch, _: files(".usdc", stopwatch),
    "collada": lambda stopwatch, _: files(".dae", stopwatch),
    "idle": idle,
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rows", choices=PARTS, help="print just this part's rows, from this process")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    stopwatch = Stopwatch(options.cpu_time)
    if options.rows:
        physics_assets.register()
        with chatter_to_stderr():
            rows = list(PARTS[options.rows](stopwatch, options.frames))
        for *cells, is_met in rows:
            print(table_row([*cells, "" if is_met is None else verdict(is_met)]))
        return
    print(f"{describe_machine(stopwatch)} {options.frames} frames.\n")
    print(table(("What", "Measured", "Target", "Met")), flush=True)
    for part in options.parts or PARTS:
        arguments = "--rows", part, "--frames", str(options.frames), *["--cpu-time"] * options.cpu_time
        print(python_output(__file__, *arguments), end="", flush=True)


if __name__ == "__main__":
    main()
