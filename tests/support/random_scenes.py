"""Seeded scenes of any size, weight and build, and what must hold in all of them."""

import numpy as np

from physics_assets.model.mass import mass_properties
from physics_assets.model.transforms import rotation_from_quaternion
from physics_assets.stepper import Simulation

from .scenes import GRAVITY, Scene, limit, run

COUNTS = (2, 3, 4, 8, 9, 12, 13, 21, 22, 48, 49, 70)
"""On both sides of the policy's numbers, as are the mass ratios."""
MASS_RATIOS = (1, 19, 21, 300, 10_000)
BUILDS = ("loose", "loose", "chain", "tree", "loops")
JOINTS = (
    ("SPHERICAL", {}),
    ("REVOLUTE", {}),
    ("REVOLUTE", limit("angular", -0.7, 0.7)),
    ("FIXED", {}),
)


def random_scene(seed, counts=COUNTS):
    """Bodies of 1 cm to 20 m fall to the ground from a block of cells. Returns the asset and a description."""
    random, scene = np.random.default_rng(seed), Scene()
    size, count = 0.02 * 1000 ** random.random(), int(random.choice(counts))
    ratio, build = int(random.choice(MASS_RATIOS)), str(random.choice(BUILDS))
    is_hung, is_articulated = random.random(2) < ((0.4, 0.3) if build != "loose" else 0)
    scene.ground()
    fall = 0, 0, -np.sqrt(GRAVITY * size)
    side, cells = int(np.ceil(count ** (1 / 3))), []
    for index in range(count):
        # Back and forth, so that each cell is beside the last.
        row, layer = index // side, index // side**2
        x, y = index % side, row % side
        cells.append(np.array([side - 1 - x if row % 2 else x, side - 1 - y if layer % 2 else y, layer]))
        place = size * (1.8 * cells[-1] + (0, 0, 1) + random.uniform(-0.02, 0.02, 3))
        mass = 100 * size**3 * ratio ** float(random.choice([0, 1, random.random()]))
        body, extents = (
            scene.body(place, random.uniform(-3, 3, 3), mass=mass, linear_velocity=fall),
            size * random.uniform(0.5, 1, 3),
        )
        shape = str(random.choice(["BOX", "BOX", "SPHERE", "CAPSULE", "CYLINDER"]))
        scene.collider(body.node, shape=shape, size=tuple(extents), radius=extents[0] / 2, height=0.7 * extents[1])

    bodies, pairs = scene.asset.bodies, []
    for index in range(1, count if build != "loose" else 0):
        beside = [other for other in range(index) if np.abs(cells[other] - cells[index]).sum() == 1]
        parent = index - 1 if build == "chain" else int(random.choice(beside))
        pairs.append((parent, index, False))
        pairs += [
            (other, index, True) for other in beside if build == "loops" and other != parent and random.random() < 0.3
        ]
    for first, second, closes_loop in pairs:
        kind, settings = JOINTS[0 if closes_loop else random.integers(len(JOINTS))]
        middle = (bodies[first].node.matrix[:3, 3] + bodies[second].node.matrix[:3, 3]) / 2
        settings = settings | {"exclude_from_articulation": closes_loop}
        scene.joint(kind, bodies[first], bodies[second], middle, settings, random.uniform(-3, 3, 3))
    if is_hung:
        scene.joint("SPHERICAL", None, bodies[-1], bodies[-1].node.matrix[:3, 3] + (0, 0, size))
    if is_articulated:
        scene.articulate(bodies[0])
    kinds = " hung" * bool(is_hung) + " articulated" * bool(is_articulated)
    return scene.asset, f"seed {seed}: {count} bodies of {size:.3g} m, {ratio} : 1, {build}{kinds}"


def faults(asset, count, seconds):
    """Of the asset's first `count` bodies, and of its joints: a sentence for each property that fails."""
    simulation, compounds, bodies = Simulation(asset), asset.colliders_by_body(), asset.bodies[:count]
    inertia = np.array([mass_properties(body, compounds[body]).inertia for body in bodies])
    mass = simulation.masses()[:count]

    def measure():
        height, velocity = simulation.positions()[:count, 2], simulation.linear_velocities()[:count]
        rotation = np.array([rotation_from_quaternion(each) for each in simulation.orientations()[:count]])
        spin = np.einsum("nji,nj->ni", rotation, simulation.angular_velocities()[:count])
        energy = mass @ (GRAVITY * height + (velocity**2).sum(1) / 2) + np.einsum("ni,nij,nj", spin, inertia, spin) / 2
        return energy, height.min(), simulation.joint_states().gap.max(initial=0)

    start = measure()[0]
    energy, lowest, gap = run(simulation, seconds, measure).T
    found = {
        f"the energy rose by {energy.max() / start - 1:.1%}": energy.max() > 1.01 * start,
        f"a body's centre is {-lowest.min():.3g} m under the floor": lowest.min() < 0,
        f"a joint opened by {1e3 * gap.max():.1f} mm": gap.max() > 0.005,
    }
    return [sentence for sentence, is_fault in found.items() if is_fault]
