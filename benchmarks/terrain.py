"""The `terrain` benchmark scene: 300 convex rocks dropped on hills of 100,352 triangles."""

import numpy as np

from physics_assets.model.asset import Asset, Body, Collider, Node
from physics_assets.model.geometry.hull import convex_hull
from physics_assets.model.settings import ColliderSettings
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import Array, compose, rotation_from_quaternion

WIDTH = 56.0
"""Metres."""
CELLS = 224
ROCK_POINTS = 32
ROCK_SPACING = 1.5


def ground_height(x: Array, y: Array) -> Array:
    """Hills with ripples on them, in a shallow bowl that keeps the rocks in."""
    return 0.8 * np.sin(x / 3) * np.cos(y / 4) + 0.08 * np.sin(1.9 * x + y) * np.sin(1.7 * y) + 0.003 * (x * x + y * y)


def terrain_asset(rocks: int = 300, seed: int = 0) -> Asset:
    """Every rock has a mesh of its own, about half a metre across."""
    rng, asset = np.random.default_rng(seed), Asset("terrain")
    ground = Node("Terrain")
    asset.nodes.append(ground)
    asset.colliders.append(Collider(ground, ColliderSettings(shape="TRIANGLE_MESH"), _ground_mesh()))
    side = int(np.ceil(np.sqrt(rocks)))
    for number in range(rocks):
        x, y = (np.array(divmod(number, side)) - (side - 1) / 2) * ROCK_SPACING
        position = x, y, ground_height(x, y) + rng.uniform(0.6, 2.5)
        node = Node(f"Rock{number:03}", matrix=compose(position, rotation_from_quaternion(rng.normal(size=4))))
        points = rng.normal(size=(ROCK_POINTS, 3))
        points *= rng.uniform(0.18, 0.35, 3) / np.linalg.norm(points, axis=1, keepdims=True)
        asset.nodes.append(node)
        asset.bodies.append(Body(node))
        asset.colliders.append(Collider(node, ColliderSettings(shape="CONVEX_HULL"), convex_hull(points).mesh))
    return asset


def _ground_mesh() -> Mesh:
    x, y = (np.indices((CELLS + 1, CELLS + 1)).reshape(2, -1) / CELLS - 0.5) * WIDTH
    index = np.arange(len(x)).reshape(CELLS + 1, -1)
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], -1)
    return Mesh(np.column_stack([x, y, ground_height(x, y)]), quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
