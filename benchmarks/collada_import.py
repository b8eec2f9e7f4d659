"""Times the import of a large COLLADA mesh against Blender 4.5's own importer.

    python benchmarks/collada_import.py [--triangles 500000]

Times are CPU seconds of this process. Blender's own importer is timed only where the `bpy` in use still has it.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

import physics_assets
from physics_assets.addon.exchange import import_file
from physics_assets.io.collada import write_file
from physics_assets.model.asset import Asset, Node
from physics_assets.model.report import Report
from physics_assets.model.visuals import Visual


def seconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def in_empty_scene(action: Callable[[], object]) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    return seconds(action)


def terrain(triangles: int) -> Asset:
    """A wavy square with UVs, and normals that are not the ones Blender would compute."""
    side = round((triangles / 2) ** 0.5) + 1
    uv = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2), axis=-1).reshape(-1, 2)
    positions = np.column_stack([100 * uv, np.sin(40 * uv).prod(axis=1)]).round(5)
    normals = np.column_stack([0.3 * np.cos(40 * uv), np.ones(len(uv))])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    cells = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    corners = (cells + np.array([0, 1, side + 1, 0, side + 1, side])).ravel()
    sizes = np.full(len(corners) // 3, 3)
    visual = Visual("Terrain", positions, sizes, corners, sizes * 0, normals=normals[corners], uv_maps=[uv[corners]])
    return Asset(nodes=[Node("Terrain", visuals=[visual])])


def time_mesh(path: Path, triangles: int) -> None:
    write_file(terrain(triangles), path, Report())
    print(f"{triangles:,} triangles with normals and UVs, {path.stat().st_size / 1e6:.0f} MB; the best of three")
    importers = {"ours": lambda: import_file(bpy.context, path, Report())}
    if getattr(bpy.app.build_options, "collada", False):
        importers["Blender's own"] = lambda: bpy.ops.wm.collada_import(filepath=str(path), custom_normals=True)
    for name, importer in importers.items():

        def until_evaluated(importer: Callable[[], object] = importer) -> None:
            importer()
            bpy.context.evaluated_depsgraph_get()

        print(f"  {name}: {min(in_empty_scene(until_evaluated) for _ in range(3)):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--triangles", type=int, default=500_000)
    arguments = parser.parse_args()
    physics_assets.register()
    print(f"Blender {bpy.app.version_string}")
    with tempfile.TemporaryDirectory() as folder:
        time_mesh(Path(folder) / "terrain.dae", arguments.triangles)


if __name__ == "__main__":
    main()
