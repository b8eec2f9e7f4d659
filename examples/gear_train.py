"""A motor, three gears and a rack: `python examples/gear_train.py [FOLDER]`."""

import math
import runpy
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api, Matrix = shop.api, shop.Matrix

MODULE = 0.005
"""A gear's pitch diameter for each tooth."""
TEETH = (12, 36, 20)
WIDTH, LEVEL = 0.015, 0.02
MOTOR_SPEED = 1.0


def model_gear(teeth: int, x: float, phase: float, material: Any) -> Any:
    """At a `phase` of 0 a tooth points along +X, and at 0.5 a gap."""
    tooth = [(-0.3, -1.25), (-0.13, 1), (0.13, 1), (0.3, -1.25)]
    polar = [
        ((n + phase + at) * math.tau / teeth, MODULE * (teeth / 2 + out)) for n in range(teeth) for at, out in tooth
    ]
    rings = [[(r * math.cos(angle), r * math.sin(angle), z) for angle, r in polar] for z in (0, WIDTH)]
    return shop.solid(f"Gear {teeth}", rings, Matrix.Translation((x, 0, LEVEL)), material)


def model_rack(x: float, material: Any) -> Any:
    """Along Y, with its teeth toward -X."""
    tooth = [(0.3, 1.25), (0.13, -1), (-0.13, -1), (-0.3, 1.25)]
    edge = [(MODULE * out, (n + 0.5 + at) * math.pi * MODULE) for n in range(2, -12, -1) for at, out in tooth]
    outline = [*edge, (0.02, edge[-1][1]), (0.02, edge[0][1])]
    rings = [[(*point, z) for point in outline] for z in (0, WIDTH)]
    return shop.solid("Rack", rings, Matrix.Translation((x, 0, LEVEL)), material)


def build() -> dict[str, Any]:
    """Add the train to the current scene. Returns its gears, its rack and their joints."""
    brass = shop.look("Brass", (0.8, 0.55, 0.18), metallic=1, preset="BRASS")
    steel = shop.look("Steel", (0.55, 0.57, 0.6), metallic=1, preset="STEEL")
    plate = shop.block("Plate", (0.16, 0, 0.005), (0.44, 0.4, 0.01), shop.look("Blue Paint", (0.03, 0.1, 0.25)))
    api.add_collider(plate)

    gears, hinges, x = [], [], -MODULE * TEETH[0] / 2
    for number, teeth in enumerate(TEETH):
        radius = MODULE * teeth / 2
        gear = model_gear(teeth, x + radius, number % 2 / 2, brass)
        shop.rod(f"Axle {teeth}", (x + radius, 0, 0.01), (x + radius, 0, 0.042), 0.006, steel, parent=plate)
        x += 2 * radius
        # The couplings carry the motion, so a plain cylinder that stays clear of the next is collider enough.
        api.add_body(gear)
        api.add_collider(gear, "CYLINDER", radius=radius - MODULE, height=WIDTH, offset=(0, 0, WIDTH / 2))
        gears.append(gear)
        hinges.append(api.add_joint(plate, gear, "REVOLUTE", gear.location, "Z"))
    for (first, driving), (second, driven) in pairwise(zip(hinges, TEETH, strict=True)):
        api.couple_joints(first, second, ratio=driving / driven, name=f"Mesh {driving} to {driven}")

    rack = model_rack(x, steel)
    api.add_body(rack)
    api.add_collider(rack, "BOX")
    slider = api.add_joint(plate, rack, "PRISMATIC", rack.location, "Y")
    api.couple_joints(hinges[-1], slider, ratio=2 / (MODULE * TEETH[-1]))

    # A drive with no stiffness is a motor.
    motor = hinges[0].physics_assets.joint.angular.drive
    motor.enabled, motor.damping, motor.target_velocity = True, 10, MOTOR_SPEED
    return {"gears": gears, "hinges": hinges, "rack": rack, "slider": slider}


if __name__ == "__main__":
    shop.run("gear_train", build, seconds=3)
