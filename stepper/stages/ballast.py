"""Makes a light body heavier for the sweeps while a heavy one bears down on it.

A swept contact is as stiff as its lighter body is heavy, so a crate would press a pebble through the floor. With a
twentieth of the crate's mass the pebble holds, and the two together weigh little more.
"""

from dataclasses import replace

import numpy as np

from ...model.algebra import are_same, dot, marked
from ...model.transforms import Array
from ..bodies import Bodies
from ..constraints.contact_patches import Patches
from ..constraints.rows import by_side

LEAST_SLOPE = 0.1
"""The cosine between a contact's normal and the vertical, above which one body counts as lying on the other."""
HALF_LIFE = 1 / 60
"""s."""
REACH = 0.01
"""m. A contact that is no further than this from closing in the step counts."""


def next_ballast(
    ballast: Array,
    bodies: Bodies,
    patches: Patches,
    velocity: Array,
    gravity: Array,
    duration: float,
    ratio: float,
    assembly_mass: Array,
) -> Array:
    """The factor on each body's mass. It fades, since the forces that held a heavy body would hurl a light one.

    `assembly_mass` is that of the heaviest body that each is jointed to, directly or through others.
    """
    first, second = by_side(velocity[:3], patches.bodies)
    rise = -gravity.dot(patches.normal) / (np.linalg.norm(gravity) or 1)
    gap = patches.separation.min(0) - duration * np.maximum(dot(patches.normal, first - second), 0)
    bearing = marked((np.abs(rise) > LEAST_SLOPE) & (gap < REACH) & bodies.dynamic.take(patches.bodies).all(0))
    pairs = patches.bodies.take(bearing, 1)
    lower, upper = np.where(rise.take(bearing) > 0, pairs, pairs[::-1])
    load, passed = bodies.mass.copy(), None
    # Joints can bear down on a body too, from any side. That shows only once it starts to sink.
    sunk = patches.bodies[:, patches.separation.min(0) < -bodies.sunk_depth().take(patches.bodies).min(0)].ravel()
    load[sunk] = np.maximum(load[sunk], assembly_mass.take(sunk))
    while passed is None or not are_same(load, passed):
        passed, load = load, load.copy()
        np.maximum.at(load, lower, passed.take(upper))
    return np.maximum(np.maximum(load / (ratio * bodies.mass), ballast * 0.5 ** (duration / HALF_LIFE)), 1)


def with_ballast(bodies: Bodies, factor: Array) -> Bodies:
    thrust = bodies.thrust * np.where(bodies.thrust_is_acceleration, 1, factor)
    return replace(bodies, mass=factor * bodies.mass, inertia=factor * bodies.inertia, thrust=thrust)
