"""Plays each benchmark scene through `scene.frame_set`, with the preview and with Blender's own Bullet world.

    python benchmarks/playback.py [SCENE...] [--frames 240] [--runs 3] [--physx PROGRAM] [--no-bullet] [--cpu-time]

Prints two Markdown tables: milliseconds a frame, and each scene's error, measured on the objects themselves.
"""

import json
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bullet import add_bullet_world
from errors import MEASURES, Measure
from measuring import (
    FRAME_RATE,
    SCENES,
    Stopwatch,
    add_physx_option,
    argument_parser,
    chatter_to_stderr,
    describe_machine,
    figure,
    new_scene,
    read_benchmark,
    run_physx,
    table,
    verdict,
)  # fmt: skip
from terrain import ground_height, terrain_asset
from wrecking import wrecking_asset

import physics_assets
from physics_assets.addon import preview
from physics_assets.addon.scene.meshes import read_array
from physics_assets.addon.scene.reader import SceneAsset, read_scene
from physics_assets.model.algebra import quaternion_of
from physics_assets.model.asset import Asset
from physics_assets.model.report import Report
from physics_assets.model.transforms import Array, compose, rotation_from_quaternion, transform_points
from physics_assets.stepper import Simulation

NAMES = ("pyramid", "pile", "crowd", "terrain", "wrecking", "stack", "ragdoll", "chain")
BUILT = {"terrain": terrain_asset, "wrecking": wrecking_asset}
"""The scenes that are made in code. The others are files."""
ABSENT = "–"


def depth_in_terrain(asset: Asset, positions: Array, orientations: Array) -> float:
    """The farthest that a rock's corner ends below the hills."""
    depth, compounds = 0.0, asset.colliders_by_body()
    for body, position, orientation in zip(asset.bodies, positions[-1], orientations[-1], strict=True):
        pose = compose(position, rotation_from_quaternion(orientation))
        x, y, z = transform_points(pose, compounds[body][0].mesh.vertices).T
        depth = max(depth, float((ground_height(x, y) - z).max()))
    return depth


ERRORS = {"terrain": Measure("final depth in the ground", depth_in_terrain, 0.01)} | MEASURES


@dataclass
class Run:
    milliseconds: float
    error: float
    """In metres."""


@dataclass
class Result:
    asset: Asset
    ours: Run
    awake: float
    """Milliseconds of the preview in the frames in which any body is awake."""
    stepper: float
    bullet: Run | None = None
    physx: Run | None = None


def load(name: str, frames: int) -> tuple[Any, SceneAsset]:
    scene = new_scene(frames, BUILT[name]() if name in BUILT else None)
    if name not in BUILT:
        bpy.ops.physics_assets.import_usd(filepath=str(SCENES / f"{name}.usdc"))
    return scene, read_scene(bpy.context, physics_only=True)


def play(name: str, scene: Any, found: SceneAsset, stopwatch: Stopwatch) -> tuple[Run, Array]:
    """Also returns each frame's milliseconds.

    The poses are read in a second pass, from the cache: a pause would be free time for the worker process.
    """
    place = {obj: index for index, obj in enumerate(bpy.data.objects)}
    bodies = [place[found.objects[body.node]] for body in found.asset.bodies]
    frames, positions, orientations = range(scene.frame_start, scene.frame_end + 1), [], []
    times = np.array([1e3 * stopwatch.seconds(scene.frame_set, frame) for frame in frames])[1:]
    for frame in frames:
        scene.frame_set(frame)
        columns = read_array(bpy.data.objects, "matrix_world", 16, np.float32).reshape(-1, 4, 4)[bodies].astype(float)
        axes = columns[:, :3, :3] / np.linalg.norm(columns[:, :3, :3], axis=2, keepdims=True)
        positions.append(columns[:, 3, :3])
        orientations.append(quaternion_of(axes.transpose(2, 1, 0)).T)
    error = ERRORS[name].of(found.asset, np.array(positions), np.array(orientations))
    return Run(float(times.mean()), error), times


def measure(name: str, frames: int, stopwatch: Stopwatch, *, with_bullet: bool) -> Result:
    scene, found = load(name, frames)
    simulation, awake, stepping = Simulation(found.asset), [], 0.0
    for _ in range(frames):
        awake.append(not simulation.asleep().all())
        stepping += stopwatch.seconds(simulation.advance, 1 / FRAME_RATE)

    session = preview.start(bpy.context)
    ours, times = play(name, scene, found, stopwatch)
    if session.error:
        sys.exit(f"{name}: {session.error}")
    preview.stop(scene)
    result = Result(found.asset, ours, float(times[awake].mean()), 1e3 * stepping / frames)
    if with_bullet:
        scene.frame_set(scene.frame_start)
        add_bullet_world(scene, found)
        result.bullet = play(name, scene, found, stopwatch)[0]
    return result


def quickest(results: list[Result]) -> Result:
    """A shared machine only ever slows a run, so each time is the least of its kind."""
    best = min(results, key=lambda each: each.ours.milliseconds)
    best.stepper = min(each.stepper for each in results)
    best.bullet = min((each.bullet for each in results if each.bullet), key=lambda run: run.milliseconds, default=None)
    return best


def add_physx(results: dict[str, Result], program: str, frames: int) -> None:
    from physics_assets.io.usd import write_file

    with tempfile.TemporaryDirectory() as folder:
        paths = {name: (Path(folder) if name in BUILT else SCENES) / f"{name}.usdc" for name in results}
        for name in BUILT.keys() & paths.keys():
            write_file(BUILT[name](), paths[name], Report())
        printed = run_physx(paths.values(), folder, frames / FRAME_RATE, program=program)
        for name, milliseconds in re.findall(r"(\w+)\.usdc: \d+ bodies, ([\d.]+) ms", printed):
            asset = BUILT[name]() if name in BUILT else read_benchmark(name)
            tracks = json.loads(Path(folder, f"{name}.json").read_text())["bodies"]
            by_name = {track["name"].rpartition("/")[2]: track for track in tracks}
            poses = (
                np.stack([by_name[body.node.name][key] for body in asset.bodies], 1)
                for key in ("position", "orientation")
            )
            results[name].physx = Run(float(milliseconds), ERRORS[name].of(asset, *poses))


def speed_row(name: str, result: Result) -> list[str]:
    ours, bullet = result.ours.milliseconds, result.bullet and result.bullet.milliseconds
    speeds = bullet and bullet / ours, 1e3 / FRAME_RATE / ours
    figures = ours, result.awake, result.stepper, bullet, result.physx and result.physx.milliseconds, *speeds
    return [f"`{name}`", str(len(result.asset.bodies)), *(ABSENT if each is None else figure(each) for each in figures)]


def error_row(name: str, result: Result) -> list[str]:
    cells = [figure(1e3 * run.error) if run else ABSENT for run in (result.ours, result.bullet, result.physx)]
    kind = ERRORS[name]
    return [f"`{name}`", kind.name, *cells, f"{1e3 * kind.bound:g}", verdict(result.ours.error < kind.bound)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(NAMES)}; all by default")
    add_physx_option(parser)
    parser.add_argument("--runs", type=int, default=3, help="how often to play the scenes; the least times count")
    parser.add_argument("--no-physx", action="store_true")
    parser.add_argument("--no-bullet", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.scenes) - set(NAMES):
        parser.error(f"there is no scene {', '.join(sorted(unknown))}")
    physics_assets.register()
    bpy.utils.expose_bundled_modules()
    stopwatch, names = Stopwatch(options.cpu_time), options.scenes or NAMES
    with chatter_to_stderr():
        runs = [
            {name: measure(name, options.frames, stopwatch, with_bullet=not options.no_bullet) for name in names}
            for _ in range(max(options.runs, 1))
        ]
    results = {name: quickest([each[name] for each in runs]) for name in names}
    if not options.no_physx:
        add_physx(results, options.physx, options.frames)

    print(f"{describe_machine(stopwatch)} Milliseconds a frame, over {options.frames} frames.\n")
    times = "Preview", "While awake", "Stepper alone", "Bullet", "PhysX"
    header = "Scene", "Bodies", *times, "× Bullet", "× real time"
    print(table(header, [speed_row(*each) for each in results.items()]), end="\n\n")
    header = "Scene", "Error, mm", "Preview", "Bullet", "PhysX", "Bound", "Within it"
    print(table(header, [error_row(*each) for each in results.items()]))


if __name__ == "__main__":
    main()
