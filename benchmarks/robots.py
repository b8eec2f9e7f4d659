"""Times real robots in the stepper, in the preview with their meshes, and in PhysX at 240 steps a second.

    python benchmarks/robots.py [FOLDER] [--frames 120] [--runs 3] [--physx PROGRAM] [--cpu-time]

FOLDER holds USD files. The robots are other people's work, and so are not in this repository.
"""

import re
import statistics
import sys
import tempfile
from pathlib import Path

import bpy
from measuring import (
    FRAME_RATE,
    SHARED,
    Stopwatch,
    add_physx_option,
    argument_parser,
    chatter_to_stderr,
    describe_machine,
    figure,
    new_scene,
    run_physx,
    table,
)

import physics_assets
from physics_assets.addon import preview
from physics_assets.addon.scene.reader import read_scene
from physics_assets.stepper import Simulation


def ours(path: Path, frames: int, stopwatch: Stopwatch) -> tuple[int, float, float]:
    """Its bodies, and milliseconds a frame of the stepper alone and of the preview."""
    scene = new_scene(frames)
    bpy.ops.physics_assets.import_usd(filepath=str(path))
    simulation = Simulation(read_scene(bpy.context, physics_only=True).asset)
    stepping = sum(stopwatch.seconds(simulation.advance, 1 / FRAME_RATE) for _ in range(frames))
    session = preview.start(bpy.context)
    playing = sum(stopwatch.seconds(scene.frame_set, scene.frame_start + 1 + frame) for frame in range(frames))
    if session.error:
        sys.exit(f"{path.name}: {session.error}")
    preview.stop(scene)
    return len(simulation.bodies), 1e3 * stepping / frames, 1e3 * playing / frames


def physx(program: str, paths: list[Path], frames: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        printed = run_physx(paths, folder, frames / FRAME_RATE, 4, program)
    if not printed:
        sys.exit("PhysX has run none of the files")
    return {name: float(time) for name, time in re.findall(r"(\S+): \d+ bodies, ([\d.]+) ms", printed)}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SHARED / "data" / "robots", metavar="FOLDER")
    add_physx_option(parser)
    parser.add_argument("--runs", type=int, default=3, help="how often to run each; the least times count")
    parser.set_defaults(frames=120)
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("*.usd*"))):
        parser.error(f"there is no USD file in {options.folder}")
    physics_assets.register()
    stopwatch, runs = Stopwatch(options.cpu_time), []
    with chatter_to_stderr():
        for _ in range(max(options.runs, 1)):
            theirs = physx(options.physx, paths, options.frames)
            runs.append([(*ours(path, options.frames, stopwatch), theirs[path.name]) for path in paths])

    rows, ratios = [], []
    for path, *results in zip(paths, *runs, strict=True):
        bodies, stepping, playing, in_physx = map(min, zip(*results, strict=True))
        ratios.append(stepping / in_physx)
        rows.append([f"`{path.stem}`", str(bodies), *map(figure, (playing, stepping, in_physx, ratios[-1]))])
    print(f"{describe_machine(stopwatch)} Milliseconds a frame, over {options.frames} frames.\n")
    print(table(("Robot", "Bodies", "Preview", "Stepper alone", "PhysX", "Stepper ÷ PhysX"), rows))
    print(f"\nGeometric mean of the ratio: {statistics.geometric_mean(ratios):.1f}.")


if __name__ == "__main__":
    main()
