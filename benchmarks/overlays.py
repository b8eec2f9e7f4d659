"""CPU time that the overlays take for a redraw, without the GPU's share: `python benchmarks/overlays.py [COUNT]`."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy

import physics_assets
from physics_assets.addon.overlays.handlers import sheet_of


def scatter(shape: str, count: int) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.3)
    first: Any = bpy.context.object
    first.physics_assets.body.enabled = first.physics_assets.collider.enabled = True
    first.physics_assets.collider.shape = shape
    for index in range(1, count):
        bpy.context.scene.collection.objects.link(copy := first.copy())
        copy.location = (*divmod(index, 32), 0)
    return first


def milliseconds(change: Callable[[int], Any], repeats: int = 9) -> float:
    """The median for bringing the strokes up to date after a change."""
    sheet, times = sheet_of(bpy.context), []
    for repeat in range(repeats):
        change(repeat)
        bpy.context.view_layer.update()
        start = time.process_time()
        sheet.strokes(bpy.context)
        while sheet.is_behind:
            sheet.strokes(bpy.context)
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def measure(shape: str, count: int) -> dict[str, float]:
    first = scatter(shape, count)
    times = {
        "first draw": milliseconds(lambda _: None, 1),
        "orbit": milliseconds(lambda _: None),
        "edit one": milliseconds(lambda repeat: setattr(first.location, "z", repeat)),
    }
    bpy.ops.physics_assets.preview_start()
    return times | {"preview frame": milliseconds(lambda repeat: bpy.context.scene.frame_set(repeat + 2))}


if __name__ == "__main__":
    physics_assets.register()
    colliders = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for kind in ("BOX", "CONVEX_HULL"):
        print(
            f"{colliders} × {kind}:", ", ".join(f"{name} {ms:.2f} ms" for name, ms in measure(kind, colliders).items())
        )
