"""A ball on a chain swings through a wall of mortared blocks: `python examples/wrecking_ball.py [FOLDER]`."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api, bpy, Vector = shop.api, shop.bpy, shop.Vector

HOOK, SWING = Vector((-0.45, 0, 3.2)), math.radians(65)
LINKS, PITCH, WIRE, BALL = 10, 0.22, 0.024, 0.22
BLOCK, COLUMNS, COURSES = (0.12, 0.3, 0.2), 6, 7


def model_crane() -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    """The jib, and the links of the chain with the ball."""
    yellow = shop.look("Yellow", (0.85, 0.55, 0.02))
    steel = shop.look("Steel", (0.3, 0.3, 0.33), metallic=1, preset="STEEL")
    jib = shop.block("Crane", HOOK + Vector((0, 1, 0.08)), (0.16, 2.3, 0.16), yellow)
    shop.block("Mast", (HOOK.x, 2, HOOK.z / 2), (0.2, 0.2, HOOK.z), yellow, jib)
    along, parts = Vector((-math.sin(SWING), 0, -math.cos(SWING))), []
    for number in range(LINKS):
        bpy.ops.mesh.primitive_torus_add(major_radius=0.07, minor_radius=WIRE, major_segments=16, minor_segments=8)
        link = bpy.context.object
        link.name, link.location = f"Link {number + 1:02}", HOOK + along * PITCH * (number + 0.5)
        link.data.transform(shop.Matrix.Scale(PITCH / 2 / (0.07 - WIRE) * 0.95, 4, (1, 0, 0)))
        link.rotation_euler = (number % 2 * math.pi / 2, SWING + math.pi / 2, 0)
        link.data.materials.append(steel)
        parts.append(link)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=BALL, location=HOOK + along * (PITCH * LINKS + BALL))
    ball = bpy.context.object
    ball.name = "Ball"
    ball.data.materials.append(steel)
    ball.data.shade_smooth()
    return jib, [*parts, ball]


def model_wall() -> bpy.types.Object:
    """One block with two Array modifiers."""
    concrete = shop.look("Concrete", (0.55, 0.25, 0.16), preset="CONCRETE")
    wall = shop.block("Wall", (0, -BLOCK[1] * (COLUMNS - 1) / 2, BLOCK[2] / 2), BLOCK, concrete)
    wall.modifiers.new("Bevel", "BEVEL").width = 0.004
    for count, offset in ((COLUMNS, (0, 1, 0)), (COURSES, (0, 0, 1))):
        array = wall.modifiers.new("Array", "ARRAY")
        array.count, array.relative_offset_displace = count, offset
    return wall


def build() -> bpy.types.Object:
    """Add the crane, the wall and a floor to the current scene, and return the ball."""
    crane, chain = model_crane()
    wall = model_wall()

    api.add_ground_plane()
    api.add_chain(chain, anchor=crane)
    api.split_into_bodies(wall, weld=True)
    return chain[-1]


if __name__ == "__main__":
    shop.run("wrecking_ball", build, seconds=2)
