"""A desk lamp whose drives hold it up: `python examples/desk_lamp.py [FOLDER]`."""

import runpy
from math import radians
from pathlib import Path
from types import SimpleNamespace
from typing import Any

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api, Vector = shop.api, shop.Vector

SHOULDER, ELBOW, WRIST = Vector((0, 0, 0.075)), Vector((-0.1, 0, 0.37)), Vector((0.17, 0, 0.52))
BEAM = Vector((0.55, 0, -0.83))
ACROSS = Vector((0, 1, 0))


def model_arm(name: str, start: Any, end: Any, spread: float, metal: Any, knobs: Any) -> Any:
    """Two bars on a pin."""
    pin = shop.rod(name, start - ACROSS * (spread + 0.012), start + ACROSS * (spread + 0.012), 0.013, knobs)
    for side, shift in (("L", ACROSS * spread), ("R", -ACROSS * spread)):
        shop.rod(f"{name} Bar {side}", start + shift, end + shift, 0.006, metal, parent=pin)
    return pin


def model_lamp() -> dict[str, Any]:
    """The meshes, with no physics yet but that of their materials. Returns the root of each part."""
    iron = shop.look("Red Iron", (0.55, 0.03, 0.02), preset="CAST_IRON")
    metal = shop.look("Aluminum", (0.8, 0.8, 0.82), metallic=1, preset="ALUMINUM")
    brass = shop.look("Brass", (0.8, 0.55, 0.18), metallic=1, preset="BRASS")
    glass = shop.look("Bulb", (1.0, 0.93, 0.7))
    desk = shop.block("Desk", (0.1, 0, -0.02), (1.0, 0.6, 0.04), shop.look("Oak", (0.42, 0.25, 0.11), preset="OAK"))

    base = shop.rod("Base", (0, 0, 0), (0, 0, 0.03), 0.085, iron)
    shop.rod("Post", (0, 0, 0.03), SHOULDER, 0.011, iron, parent=base)
    lower = model_arm("Lower Arm", SHOULDER, ELBOW, 0.03, metal, brass)
    upper = model_arm("Upper Arm", ELBOW, WRIST, 0.016, metal, brass)

    head = shop.rod("Head", WRIST - ACROSS * 0.028, WRIST + ACROSS * 0.028, 0.011, brass)
    neck = WRIST + Vector((0.036, 0, 0.012))
    shop.rod("Socket", neck - BEAM * 0.035, neck + BEAM * 0.035, 0.027, iron, parent=head)
    bell = [(0.027, 0.03), (0.044, 0.045), (0.06, 0.07), (0.073, 0.105), (0.082, 0.15)]
    inside = [(radius - 0.002, distance + 0.001) for radius, distance in reversed(bell)]
    shade = shop.turned("Shade", bell + inside, neck, neck + BEAM, iron, parent=head)
    globe = [
        (0.012, 0.04),
        (0.014, 0.06),
        (0.025, 0.08),
        (0.029, 0.097),
        (0.025, 0.113),
        (0.015, 0.123),
        (0.004, 0.126),
    ]
    shop.turned("Bulb", globe, neck, neck + BEAM, glass, parent=head)
    return {"desk": desk, "base": base, "lower": lower, "upper": upper, "head": head, "shade": shade}


def build() -> dict[str, Any]:
    """Add the rigged lamp and its desk to the current scene, and return the parts and joints by name."""
    parts = model_lamp()
    desk, base, lower, upper, head, shade = parts.values()

    # Each mesh gets the collider that fits it, and its mass from its material's density.
    api.add_collider(desk)
    api.add_collider(shade, "CYLINDER", radius=0.07, height=0.12, offset=(0, 0, 0.09))
    for part in (base, lower, upper, head):
        api.add_body(part, colliders=True)
    api.add_body(head, mass=0.35)  # It is sheet metal, and not solid.

    def swing(least: float, most: float) -> dict[str, Any]:
        return {"motion": "LIMITED", "lower": radians(least), "upper": radians(most)}

    joints = {
        "shoulder": api.add_joint(
            base, lower, "D6", SHOULDER, "X", "Shoulder",
            angular_x={"motion": "LOCKED"}, angular_y=swing(-45, 45), angular_z=swing(-80, 80),
        ),
        "elbow": api.add_joint(lower, upper, "REVOLUTE", ELBOW, "Y", "Elbow", angular=swing(-60, 55)),
        "wrist": api.add_joint(upper, head, "REVOLUTE", WRIST, "Y", "Wrist", angular=swing(-80, 30)),
    }  # fmt: skip
    api.hold_pose(base)
    return parts | joints


if __name__ == "__main__":
    shop.run("desk_lamp", build, seconds=2)
