"""A compound stool with a heavy seat, tilted past its tipping angle: `python examples/bar_stool.py [FOLDER]`."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api, Matrix, Vector = shop.api, shop.Matrix, shop.Vector

HEIGHT, TOP, FOOT, LEG = 0.72, 0.09, 0.17, 0.02
CORNERS = [(1, 1), (-1, 1), (-1, -1), (1, -1)]


def leg_point(corner: tuple[int, int], height: float) -> Any:
    spread = FOOT + (TOP - FOOT) * height / HEIGHT
    return Vector((corner[0] * spread, corner[1] * spread, height))


def build(tilt: float = math.radians(17)) -> Any:
    """Add the stool, standing on two legs, and a floor. Returns the stool's body."""
    wood = shop.look("Pine", (0.62, 0.42, 0.2), preset="PINE")
    stone = shop.look("Granite", (0.08, 0.09, 0.1), preset="GRANITE")
    seat = shop.rod("Stool", (0, 0, HEIGHT), (0, 0, HEIGHT + 0.04), 0.17, stone)
    for number, corner in enumerate(CORNERS, 1):
        shop.rod(f"Leg {number}", leg_point(corner, 0), leg_point(corner, HEIGHT), LEG, wood, parent=seat)
        ends = leg_point(corner, 0.25), leg_point(CORNERS[number % 4], 0.25)
        shop.rod(f"Rung {number}", *ends, 0.013, wood, parent=seat)

    # One body on the parent and a collider on each mesh. The densities put the center of mass just under the seat,
    # so the stool tips at 15 degrees; all of one material, it would stand until 19.
    api.add_body(seat, colliders=True)
    api.add_ground_plane()

    pivot = Matrix.Translation((FOOT, 0, 0))
    lift = Matrix.Translation((0, 0, LEG / 2))
    seat.matrix_world = lift @ pivot @ Matrix.Rotation(tilt, 4, "Y") @ pivot.inverted() @ seat.matrix_world
    return seat


if __name__ == "__main__":
    shop.run("bar_stool", build, seconds=3)
