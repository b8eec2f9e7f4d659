"""Small robots for the tests."""

import math

import bpy
import numpy as np

from physics_assets.addon import api

from .props import box, primitive, select

REACH = 0.4
"""The length of each link of the arm."""
HEIGHT = 1.0


def link(name, location, size, mass=1.0, **placement):
    obj = box(name, location, size, **placement)
    api.add_body(obj, colliders=True, mass=mass)
    return obj


def limited(lower, upper, **more):
    return {"motion": "LIMITED", "lower": lower, "upper": upper, **more}


def weld_down(base, *, articulated=True):
    weld = api.add_joint(None, base, "FIXED", base.location, name="Weld")
    weld.physics_assets.articulation.enabled = articulated
    return weld


def arm(*, articulated=True):
    """Along X: two hinges about Y, and two fingers that slide along Y, of which the second mimics the first."""
    base = link("Base", (-0.05, 0, HEIGHT), (0.1, 0.1, 0.1), 5)
    upper = link("Upper", (REACH / 2, 0, HEIGHT), (REACH, 0.05, 0.05), 2)
    fore = link("Fore", (1.5 * REACH, 0, HEIGHT), (REACH, 0.05, 0.05))
    weld_down(base, articulated=articulated)
    api.add_joint(base, upper, location=(0, 0, HEIGHT), axis="Y", name="Shoulder", angular=limited(-5, 5))
    api.add_joint(upper, fore, location=(REACH, 0, HEIGHT), axis="Y", name="Elbow", angular=limited(-2.5, 2.5))
    leader = None
    for name, side in (("Left", 1), ("Right", -1)) if articulated else ():
        finger = link(f"{name} Finger", (2 * REACH + 0.04, side * 0.015, HEIGHT), (0.08, 0.02, 0.02), 0.1)
        mimic = {"leader": leader, "mimic": {"enabled": True, "ratio": -1}} if leader else {}
        travel = limited(*sorted((0, side * 0.04)))
        leader = api.add_joint(fore, finger, "PRISMATIC", finger.location, "Y", name, linear=travel, **mimic)
    select(fore)
    return fore


def fore_center(shoulder, elbow):
    """Where the arm's second link is, in closed form."""
    along = REACH * np.exp(-1j * shoulder) + REACH / 2 * np.exp(-1j * (shoulder + elbow))
    return along.real, 0, HEIGHT + along.imag


def rover():
    """A chassis on two driven wheels, with ordinary joints."""
    chassis = link("Chassis", (0, 0, 0.15), (0.4, 0.3, 0.1), 5)
    for name, side in (("Left", 1), ("Right", -1)):
        wheel = primitive(
            "cylinder", f"{name} Wheel", (0, side * 0.2, 0.1), (math.pi / 2, 0, 0), radius=0.1, depth=0.05
        )
        api.add_body(wheel, colliders=True, mass=1)
        motor = {"drive": {"enabled": True, "damping": 1, "target_velocity": 2}}
        api.add_joint(chassis, wheel, location=wheel.location, axis="Y", name=name, angular=motor)
    select(chassis)
    return chassis


def drive_of(name, block="angular"):
    return getattr(bpy.data.objects[name].physics_assets.joint, block).drive


def place_of(name):
    bpy.context.view_layer.update()
    return np.array(bpy.data.objects[name].matrix_world.translation)
