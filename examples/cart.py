"""A sprung cart that drives off in a curve: `python examples/cart.py [FOLDER]`."""

import runpy
from math import radians
from pathlib import Path
from types import SimpleNamespace

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api, bpy = shop.api, shop.bpy

RADIUS = 0.25


def model_cart() -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    """The bed and the wheels, the front ones first, with no physics yet but that of the wood."""
    pine = shop.look("Pine", (0.6, 0.42, 0.2), preset="PINE")
    tire = shop.look("Tire", (0.03, 0.03, 0.03), preset="RUBBER")
    paint = shop.look("Red Paint", (0.55, 0.03, 0.02))
    bed = shop.block("Cart", (0, 0, 0.4), (1.6, 0.8, 0.06), pine)
    for side in (-1, 1):
        shop.block("Side", (0, side * 0.385, 0.53), (1.6, 0.03, 0.2), pine, bed)
        shop.block("End", (side * 0.785, 0, 0.53), (0.03, 0.74, 0.2), pine, bed)
    shop.block("Crate", (-0.4, 0.1, 0.63), (0.45, 0.45, 0.4), pine, bed).modifiers.new("Bevel", "BEVEL").width = 0.01

    wheels = []
    for end, x in (("Front", 0.55), ("Rear", -0.55)):
        for name, side in (("Left", 1), ("Right", -1)):
            wheel = shop.rod(f"{end} {name}", (x, side * 0.5, RADIUS), (x, side * 0.55, RADIUS), RADIUS, tire)
            shop.block(f"{end} {name} Spoke", (x, side * 0.552, RADIUS), (0.4, 0.004, 0.05), paint, wheel)
            wheels.append(wheel)
    return bed, wheels


def build() -> bpy.types.Object:
    """Add the rigged cart and a floor to the current scene, and return the cart."""
    bed, wheels = model_cart()

    api.add_ground_plane()
    api.add_wheels(bed, wheels, steered=wheels[:2], driven=wheels[2:], speed=1.5, steering=radians(15))
    return bed


if __name__ == "__main__":
    shop.run("cart", build, seconds=2)
