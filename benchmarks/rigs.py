"""Rigs of many kinds, as an artist would make them: with ordinary joints, and no solver setting touched."""

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from physics_assets.model.asset import Asset

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.scenes import Scene, drive, limit

ALONG_Y, ALONG_Z = {"axis": "Y"}, {"axis": "Z"}
LOCKED = {f"{kind}_{axis}.motion": "LOCKED" for kind in ("linear", "angular") for axis in "xyz"}
UP = 0, -math.pi / 2, 0
"""Turns a joint's X axis upward."""


def cart(mass: float, knuckle: float, slope: float) -> Asset:
    """Sprung and steered, with two driven wheels."""
    scene = Scene()
    scene.asset.gravity = -9.81 * math.sin(slope), 0.0, -9.81 * math.cos(slope)
    scene.ground()
    chassis, rubber = (
        scene.box((0, 0, 0.42), (1.6, 0.8, 0.15), mass=mass),
        scene.material(static_friction=1.2, dynamic_friction=1.0),
    )
    for x, y in ((0.6, 0.52), (0.6, -0.52), (-0.6, 0.52), (-0.6, -0.52)):
        wheel, hub = (
            scene.body((x, y, 0.25), mass=mass / 12),
            scene.box((x, 0.83 * y, 0.25), (0.06, 0.03, 0.1), mass=knuckle),
        )
        scene.collider(wheel.node, rubber, shape="CYLINDER", axis="Y", radius=0.25, height=0.14)
        spring = limit("linear_x", -0.1, 0.1) | drive("linear_x", stiffness=70 * mass, damping=7 * mass)
        steering = limit("angular_x", -0.5, 0.5) | drive("angular_x", stiffness=50 * mass, damping=2 * mass)
        scene.joint("D6", chassis, hub, (x, y, 0.25), LOCKED | spring | (steering if x > 0 else {}), UP)
        motor = drive("angular", damping=2 * mass, target_velocity=8, max_force=0.8 * mass) if x < 0 else {}
        scene.joint("REVOLUTE", hub, wheel, (x, y, 0.25), ALONG_Y | motor)
    return scene.asset


def arm(links: int, length: float, load: float, hertz: float, is_articulated: bool = False) -> Asset:
    """Held out level by its drives, with a load at its tip, while its first joint turns."""
    scene, last = Scene(), None
    for index in range(links):
        reach, size = (links - index) * length, (length, length / 8, length / 8)
        link = scene.box(((index + 0.5) * length, 0, 0), size, mass=load if index == links - 1 else 1.0)
        inertia, rate = (load + (links - index) / 3) * reach**2, math.tau * hertz
        spring = drive(
            "angular", stiffness=inertia * rate**2, damping=2 * inertia * rate, target_position=0.3 * (not index)
        )
        scene.joint("REVOLUTE", last, link, (index * length, 0, 0), (ALONG_Y if index else ALONG_Z) | spring)
        last = link
    if is_articulated:
        scene.asset.joints[0].target0 = (base := scene.body(mass=1.0)).node
        scene.articulate(scene.joint("FIXED", None, base, (0, 0, 0)))
    return scene.asset


def chain(links: int, weight: float, length: float = 0.1, is_articulated: bool = False) -> Asset:
    """Let go at 30 degrees. Each link weighs 0.1 kg."""
    scene, last, along = Scene(), None, length * np.array([0.5, 0, -math.sqrt(0.75)])
    for index in range(links):
        link = scene.ball(
            (index + 0.5) * along, 0.4 * length, mass=0.1 * (weight if index == links - 1 else 1), angular_damping=1.0
        )
        scene.joint("SPHERICAL", last, link, index * along)
        last = link
    if is_articulated:
        scene.asset.joints[0].target0 = (base := scene.body(mass=1.0)).node
        scene.articulate(scene.joint("FIXED", None, base, (0, 0, 0)))
    return scene.asset


def beam(parts: int, load: float) -> Asset:
    """Welded end to end, and to a wall."""
    scene, last = Scene(), None
    for index in range(parts):
        part = scene.box((0.3 * index + 0.15, 0, 0), (0.3, 0.1, 0.1), mass=load if index == parts - 1 else 1.0)
        scene.joint("FIXED", last, part, (0.3 * index, 0, 0))
        last = part
    return scene.asset


def bridge(planks: int, load: float) -> Asset:
    """It hangs in a V between two posts, with a heavy plank in the middle."""
    scene, last = Scene(), None
    ends = [np.array([0.3 * index, 0, 0.1 * abs(index - planks / 2)]) for index in range(planks + 1)]
    for index in range(planks):
        mass = load if index == planks // 2 else 1.0
        plank = scene.box((ends[index] + ends[index + 1]) / 2, (0.25, 0.8, 0.03), mass=mass, linear_damping=2.0)
        scene.joint("REVOLUTE", last, plank, ends[index], ALONG_Y)
        last = plank
    scene.joint("REVOLUTE", None, last, ends[-1], ALONG_Y)
    return scene.asset


def door(mass: float, hinge: float) -> Asset:
    """With a closer. Where the hinge has a mass, it is a small part of its own, welded to the wall."""
    scene = Scene()
    leaf, post = scene.box((0.45, 0, 1), (0.9, 0.04, 2), mass=mass), None
    if hinge:
        scene.joint("FIXED", None, post := scene.box((0, 0, 1), (0.04, 0.04, 0.1), mass=hinge), (0, 0, 1))
    scene.joint(
        "REVOLUTE",
        post,
        leaf,
        (0, 0, 1),
        ALONG_Z | drive("angular", stiffness=2 * mass, damping=mass, target_position=1.0),
    )
    return scene.asset


def crank(piston: float, speed: float) -> Asset:
    """A motor drives a piston through a rod, which closes a loop."""
    scene = Scene()
    wheel, rod = (
        scene.box((0, 0, 0), (0.25, 0.02, 0.25), mass=2.0),
        scene.box((0.3, 0.05, 0), (0.4, 0.02, 0.02), mass=0.3),
    )
    head = scene.box((0.5, 0.15, 0), (0.1, 0.1, 0.1), mass=piston)
    scene.joint(
        "REVOLUTE", None, wheel, (0, 0, 0), ALONG_Y | drive("angular", damping=20 * piston, target_velocity=speed)
    )
    scene.joint("REVOLUTE", wheel, rod, (0.1, 0.05, 0), ALONG_Y)
    scene.joint("REVOLUTE", rod, head, (0.5, 0.05, 0), ALONG_Y)
    scene.joint("PRISMATIC", None, head, (0.5, 0.15, 0))
    return scene.asset


def walker(mass: float, hertz: float) -> Asset:
    """It stands on four bent legs of two 0.5 kg links."""
    scene = Scene()
    scene.ground(scene.material(static_friction=1.5, dynamic_friction=1.5))
    trunk, rate = scene.box((0, 0, 0.43), (0.6, 0.25, 0.1), mass=mass), math.tau * hertz
    spring = ALONG_Y | drive("angular", stiffness=0.01 * mass * rate**2, damping=0.02 * mass * rate)
    for x, y in ((0.25, 0.17), (0.25, -0.17), (-0.25, 0.17), (-0.25, -0.17)):
        thigh, shin = (
            scene.box((x - 0.05, y, z), (0.04, 0.04, 0.22), mass=0.5, angles=(0, lean, 0))
            for z, lean in ((0.32, 0.46), (0.11, -0.46))
        )
        scene.joint("REVOLUTE", trunk, thigh, (x, y, 0.42), spring)
        scene.joint("REVOLUTE", thigh, shin, (x - 0.1, y, 0.215), spring)
    return scene.asset


def lift(stages: int, load: float) -> Asset:
    """A telescope of sliders raises a platform."""
    scene, last = Scene(), None
    for index in range(stages):
        stage = scene.box((0, 0, 0.3 * index), (0.2, 0.2, 0.2), mass=load if index == stages - 1 else 1.0)
        spring = drive("linear", stiffness=1000 * load, damping=300 * load, target_position=0.2)
        scene.joint("PRISMATIC", last, stage, (0, 0, 0.3 * index), ALONG_Z | spring)
        last = stage
    return scene.asset


CASES: dict[Callable[..., Asset], list[tuple[float, ...]]] = {
    cart: [(60, 3, 0.26), (60, 10, 0), (20, 2, 0.15), (200, 3, 0.2), (800, 15, 0.1)],
    arm: [
        (1, 0.4, 1, 3),
        (2, 0.3, 1, 3),
        (3, 0.3, 3, 3),
        (3, 0.05, 1, 10),
        (4, 0.3, 1, 10),
        (6, 0.2, 2, 5),
        (3, 2, 10, 2),
        (7, 0.2, 10, 8),
        (6, 0.2, 5, 20, True),
        (3, 0.4, 10, 4, True),
    ],
    chain: [
        (1, 1),
        (5, 1),
        (5, 30),
        (15, 1),
        (15, 20),
        (30, 1),
        (30, 100),
        (10, 1000),
        (40, 5000),
        (8, 10, 1),
        (30, 100, 0.1, True),
    ],
    beam: [(2, 1), (4, 1), (4, 20), (8, 1), (12, 10)],
    bridge: [(7, 1), (11, 20), (21, 80)],
    door: [(25, 0), (25, 0.5), (3, 0.2)],
    crank: [(1, 5), (20, 5), (3, 20)],
    walker: [(5, 8), (15, 8), (60, 10)],
    lift: [(1, 50), (3, 10), (4, 300)],
}
OTHER_CASES: dict[Callable[..., Asset], list[tuple[float, ...]]] = {
    cart: [(35, 1, 0.2), (120, 6, 0.25), (400, 20, 0)],
    arm: [(2, 0.8, 6, 4), (4, 0.1, 3, 6), (5, 0.4, 1, 4), (4, 0.3, 20, 10, True)],
    chain: [(3, 200), (10, 5), (20, 50), (50, 1), (12, 3, 0.02)],
    beam: [(3, 5), (6, 3)],
    bridge: [(15, 5), (9, 100)],
    door: [(80, 2)],
    crank: [(8, 10)],
    walker: [(30, 6)],
    lift: [(2, 1000)],
}
"""These were not used to choose the rule."""


def rigs(cases: dict[Callable[..., Asset], list[tuple[float, ...]]]) -> Iterator[tuple[str, Callable[[], Asset]]]:
    for build, values in cases.items():
        for each in values:
            yield "_".join([build.__name__, *(f"{value:g}".replace(".", "p") for value in each)]), partial(build, *each)
