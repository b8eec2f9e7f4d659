"""What the examples share: the API, a few meshes to build with, and the run that simulates and saves.

Blender does not put a script's folder on the import path, so the examples load this file with `runpy`.
"""

import importlib
import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy  # isort: skip (as a module, bpy brings mathutils with it)
from mathutils import Matrix, Vector

# Inside Blender the package is called bl_ext.<repository>.physics_assets.
ENABLED = [each.module for each in bpy.context.preferences.addons if each.module.endswith(".physics_assets")]
PACKAGE = ENABLED[0] if ENABLED else "physics_assets"
importlib.import_module(PACKAGE).register()
api = importlib.import_module(f"{PACKAGE}.addon.api")

Point = Sequence[float]
SEGMENTS = 32


def look(name: str, color: Point, *, metallic: float = 0.0, preset: str = "") -> Any:
    """A material to be seen and, with a preset, to collide with."""
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.metallic, material.roughness = (*color, 1), metallic, 0.35
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    shader["Base Color"].default_value, shader["Metallic"].default_value = (*color, 1), metallic
    shader["Roughness"].default_value = material.roughness
    if preset:
        api.apply_preset(material, preset)
    return material


def solid(name: str, rings: Sequence[Sequence[Point]], matrix: Matrix, material: Any, parent: Any = None) -> Any:
    """A closed mesh through rings of points, each anticlockwise about Z, from the bottom up."""
    count, last = len(rings[0]), (len(rings) - 1) * len(rings[0])
    faces = [list(range(count))[::-1], list(range(last, last + count))]
    for start in range(0, last, count):
        ends = [(start + index, start + (index + 1) % count) for index in range(count)]
        faces += [[first, second, second + count, first + count] for first, second in ends]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([point for ring in rings for point in ring], [], faces, shade_flat=False)
    mesh.set_sharp_from_angle(angle=math.radians(35))
    mesh.materials.append(material)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.collection.objects.link(obj)
    obj.parent = parent
    bpy.context.view_layer.update()
    obj.matrix_world = matrix
    return obj


def turned(name: str, profile: Sequence[Point], start: Point, toward: Point, material: Any, parent: Any = None) -> Any:
    """A lathed part. `profile` lists (radius, distance) along the line from `start` toward another point."""
    angles = [index * math.tau / SEGMENTS for index in range(SEGMENTS)]
    rings = [[(radius * math.cos(angle), radius * math.sin(angle), z) for angle in angles] for radius, z in profile]
    rotation = Vector((0, 0, 1)).rotation_difference(Vector(toward) - Vector(start))
    return solid(name, rings, Matrix.LocRotScale(Vector(start), rotation, None), material, parent)


def rod(name: str, start: Point, end: Point, radius: float, material: Any, parent: Any = None) -> Any:
    """A cylinder with chamfered ends."""
    length = math.dist(start, end)
    edge = min(radius, length) / 8
    profile = [(radius - edge, 0), (radius, edge), (radius, length - edge), (radius - edge, length)]
    return turned(name, profile, start, end, material, parent)


def block(name: str, center: Point, size: Point, material: Any, parent: Any = None) -> Any:
    x, y, z = (each / 2 for each in size)
    rings = [[(-x, -y, height), (x, -y, height), (x, y, height), (-x, y, height)] for height in (-z, z)]
    return solid(name, rings, Matrix.Translation(center), material, parent)


def frame_view() -> None:
    """Aim the saved viewports at all but the floor."""
    bpy.context.view_layer.update()
    parts = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.name != "Ground"]
    corners = [obj.matrix_world @ Vector(corner) for obj in parts for corner in obj.bound_box]
    low, high = (Vector([pick(axis) for axis in zip(*corners, strict=True)]) for pick in (min, max))
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        view = area.spaces[0].region_3d
        view.view_location, view.view_distance = (low + high) / 2, 1.5 * (high - low).length


def run(name: str, build: Callable[[], Any], seconds: float) -> None:
    """Build in an empty file, check, simulate, and write into the folder named on the command line."""
    # Blender keeps a script's arguments after "--".
    in_blender = "--python" in sys.argv or "-P" in sys.argv
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [] if in_blender else sys.argv[1:]
    folder = Path(arguments[0] if arguments else "out").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    build()
    frame_view()

    for finding in api.check():
        print(finding)
    print(f"Simulated {seconds:g} s:")
    for body in api.simulate(seconds)["bodies"]:
        moved = math.dist(body["position"][0], body["position"][-1])
        print(f"  {body['name']:<14} {body['mass']:7.3f} kg, moved {1000 * moved:6.1f} mm")

    bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"))
    print(f"Wrote {folder / name}.blend")
    for path in (folder / f"{name}.usda", folder / f"{name}.dae"):
        if path.suffix == ".usda" and not bpy.app.build_options.usd:
            print(f"Skipped {path}: this Blender has no USD")
            continue
        report = api.export_file(path)
        print(f"Wrote {path}", *(f"  {entry}" for entry in report), sep="\n")
