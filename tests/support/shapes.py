"""Meshes and small assets for the tests of geometry and collision."""

import numpy as np

from physics_assets.model.asset import Asset, Body, Collider, Node
from physics_assets.model.report import Report
from physics_assets.model.settings import BodySettings, ColliderSettings
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import compose, rotation_from_quaternion
from physics_assets.stepper.collision import CollisionDetector

CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def from_quads(vertices, quads):
    return Mesh(np.array(vertices, float), np.array(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def box_mesh(size=(1, 1, 1)):
    return from_quads((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size, CUBE_FACES)


def _grid_quads(rows, columns):
    index = np.arange(rows * columns).reshape(rows, columns)
    return np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], -1).reshape(-1, 4)


def sheet(size, cells, height=lambda x, y: 0 * x):
    """A square height field that faces up."""
    x, y = (np.indices((cells + 1, cells + 1)).reshape(2, -1) / cells - 0.5) * size
    return from_quads(np.column_stack([x, y, height(x, y)]), _grid_quads(cells + 1, cells + 1))


def lathe(profile, segments=16):
    """A profile of (radius, z), which runs anticlockwise, turned about Z. The seam and the poles are not welded."""
    angle = np.linspace(0, 2 * np.pi, segments + 1)
    vertices = [(r * np.cos(a), r * np.sin(a), z) for a in angle for r, z in profile]
    return from_quads(vertices, _grid_quads(segments + 1, len(profile)))


def cup(segments=16):
    """0.6 m wide and 0.4 m high on z = 0, with walls and a bottom of 5 cm."""
    return lathe([(0, 0), (0.3, 0), (0.3, 0.4), (0.25, 0.4), (0.25, 0.05), (0, 0.05)], segments)


def torus(major=0.3, minor=0.08, segments=24, sides=12):
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    return lathe([(major + minor * np.cos(a), minor * np.sin(a)) for a in angles], segments)


def spiral_sphere(count):
    """Points spread evenly over the unit sphere."""
    index = np.arange(count) + 0.5
    z = 1 - 2 * index / count
    return np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(index * 2.399963), np.sqrt(1 - z * z) * np.sin(index * 2.399963), z]
    )


def cloud(points):
    return Mesh(np.array(points, float), np.zeros((0, 3), int))


def random_rotation(rng):
    return rotation_from_quaternion(rng.normal(size=4))


def add(asset, shape, position=(0, 0, 0), rotation=None, body="DYNAMIC", mesh=None, parent=None, **settings):
    """Add a node with a collider, and a body of this kind unless `body` is None. Returns the collider."""
    node = Node(f"{shape.title()}{len(asset.nodes)}", parent, compose(position, rotation))
    asset.nodes.append(node)
    asset.colliders.append(Collider(node, ColliderSettings(shape=shape, **settings), mesh))
    if body:
        asset.bodies.append(Body(node, BodySettings(kind=body)))
    return asset.colliders[-1]


class Probe:
    """A detector whose bodies are placed by hand. Body i is `asset.bodies[i - 1]`."""

    def __init__(self, asset: Asset):
        self.report = Report()
        frames = np.array([np.eye(4), *(body.node.pose for body in asset.bodies)])
        self.awake = np.array([False, *(body.settings.kind == "DYNAMIC" for body in asset.bodies)])
        index = {None: 0} | {body: number for number, body in enumerate(asset.bodies, 1)}
        self.detector = CollisionDetector(asset, index, frames, self.awake.copy(), self.report)
        self.position, self.rotation = frames[:, :3, 3].T.copy(), frames[:, :3, :3].transpose(1, 2, 0).copy()
        self.travel, self.turn = np.zeros_like(self.position), np.zeros(len(frames))

    def detect(self):
        return self.detector.detect(self.position, self.rotation, self.travel, self.turn, self.awake)

    def touching(self):
        found = self.detect()
        return {tuple(sorted(pair)) for pair in zip(found.body_a.tolist(), found.body_b.tolist(), strict=True)}
