"""A cabinet of two doors and three drawers, each given a push: `python examples/cabinet.py [FOLDER]`."""

import runpy
from pathlib import Path
from types import SimpleNamespace

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api, bpy = shop.api, shop.bpy

WIDTH, DEPTH, HEIGHT, BOARD, GAP = 1.35, 0.45, 0.8, 0.018, 0.003
BAY, FRONT = WIDTH / 3, -(DEPTH + BOARD) / 2


def model_cabinet() -> tuple[bpy.types.Object, list[bpy.types.Object], list[bpy.types.Object]]:
    """The carcass, the doors and the drawers, with no physics yet but that of their materials."""
    oak = shop.look("Oak", (0.42, 0.25, 0.11), preset="OAK")
    paint = shop.look("Painted Pine", (0.25, 0.4, 0.42), preset="PINE")
    brass = shop.look("Brass", (0.8, 0.55, 0.18), metallic=1, preset="BRASS")
    carcass = shop.block("Cabinet", (0, 0, BOARD / 2), (WIDTH, DEPTH, BOARD), oak)
    shop.block("Top", (0, -0.015, HEIGHT + BOARD / 2), (WIDTH + 0.03, DEPTH + 0.03, BOARD), oak, carcass)
    shop.block("Back", (0, (DEPTH - BOARD) / 2, HEIGHT / 2), (WIDTH, BOARD, HEIGHT), oak, carcass)
    for x in (-(WIDTH - BOARD) / 2, -BAY / 2, BAY / 2, (WIDTH - BOARD) / 2):
        shop.block("Upright", (x, 0, HEIGHT / 2), (BOARD, DEPTH, HEIGHT), oak, carcass)

    doors, drawers = [], []
    for name, side in (("Left Door", -1), ("Right Door", 1)):
        door = shop.block(name, (side * BAY, FRONT, HEIGHT / 2), (BAY - GAP, BOARD, HEIGHT - 4 * GAP), paint)
        door.modifiers.new("Bevel", "BEVEL").width = 0.002
        x = side * (BAY / 2 + 0.05)
        shop.rod(f"{name} Knob", (x, FRONT - BOARD / 2, 0.65), (x, FRONT - 0.04, 0.65), 0.012, brass, door)
        doors.append(door)
    for level, name in enumerate(("Bottom Drawer", "Middle Drawer", "Top Drawer")):
        pitch, inner, length = (HEIGHT - 3 * GAP) / 3, BAY - 3 * BOARD, DEPTH - 2 * BOARD
        z, y = 1.5 * GAP + (level + 0.5) * pitch, (length - DEPTH) / 2
        drawer = shop.block(name, (0, FRONT, z), (BAY - GAP, BOARD, pitch - GAP), paint)
        shop.block(f"{name} Floor", (0, y, z - 0.09), (inner, length, 0.008), paint, drawer)
        shop.block(f"{name} Back", (0, y + length / 2 - 0.006, z), (inner, 0.012, 0.18), paint, drawer)
        for x in (-inner / 2, inner / 2):
            shop.block(f"{name} Side", (x, y, z), (0.012, length, 0.18), paint, drawer)
        shop.rod(f"{name} Knob", (0, FRONT - BOARD / 2, z), (0, FRONT - 0.04, z), 0.012, brass, drawer)
        drawers.append(drawer)
    return carcass, doors, drawers


def build() -> bpy.types.Object:
    """Add the rigged cabinet to the current scene, and return its carcass."""
    carcass, doors, drawers = model_cabinet()

    for door in doors:
        api.add_door(carcass, door)
    for drawer in drawers:
        api.add_drawer(carcass, drawer)

    # The pushes are only there to show the motion.
    for part, speed in zip((*doors, *drawers), (0.55, 0.7, 0.55, 0.45, 0.3), strict=True):
        api.add_body(part, linear_velocity=(0, -speed, 0))
    return carcass


if __name__ == "__main__":
    shop.run("cabinet", build, seconds=2)
