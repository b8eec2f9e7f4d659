"""Times COLLADA: a large mesh against Blender 4.5's own importer, and the crowd scene at one and ten times its size.

    python benchmarks/collada_import.py [--triangles 500000] [--copies 10]

Times are CPU seconds of this process. Blender's own importer is timed only where the `bpy` in use still has it.
"""

import argparse
import copy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

import physics_assets
from physics_assets.addon.collada import export_collada, import_collada
from physics_assets.io.collada import read_file, write_file
from physics_assets.model.asset import Asset, Node
from physics_assets.model.report import Report
from physics_assets.model.visuals import Visual

CROWD = Path(__file__).parent / "scenes" / "crowd.usdc"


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
    importers = {"ours": lambda: import_collada(bpy.context, path, Report())}
    if getattr(bpy.app.build_options, "collada", False):
        importers["Blender's own"] = lambda: bpy.ops.wm.collada_import(filepath=str(path), custom_normals=True)
    for name, importer in importers.items():

        def until_evaluated(importer: Callable[[], object] = importer) -> None:
            importer()
            bpy.context.evaluated_depsgraph_get()

        print(f"  {name}: {min(in_empty_scene(until_evaluated) for _ in range(3)):.2f} s")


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


def time_crowd(path: Path, copies: int) -> None:
    bpy.utils.expose_bundled_modules()
    from physics_assets.io import usd

    crowd = usd.read_file(CROWD, Report())
    print("crowd: bodies, then seconds to read, import (with reading), write, and export (with writing)")
    for count in (1, copies):
        asset = repeated(crowd, count)
        write = seconds(lambda asset=asset: write_file(asset, path, Report()))
        read = seconds(lambda: read_file(path, Report()))
        imported = in_empty_scene(lambda: import_collada(bpy.context, path, Report()))
        exported = seconds(lambda: export_collada(bpy.context, path, Report()))
        print(f"  {len(asset.bodies):6} {read:7.2f} {imported:7.2f} {write:7.2f} {exported:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--triangles", type=int, default=500_000, help="0 leaves the mesh out")
    parser.add_argument("--copies", type=int, default=10, help="0 leaves the crowd out")
    arguments = parser.parse_args()
    physics_assets.register()
    print(f"Blender {bpy.app.version_string}")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.triangles:
            time_mesh(Path(folder) / "terrain.dae", arguments.triangles)
        if arguments.copies:
            time_crowd(Path(folder) / "crowd.dae", arguments.copies)


if __name__ == "__main__":
    main()
