"""The `wrecking` benchmark scene: a ball of 1,400 kg on a chain of 40 links swings into a wall of 300 bricks."""

import numpy as np

from physics_assets.model.asset import Asset, Body, Collider, Joint, Node
from physics_assets.model.settings import BodySettings, ColliderSettings, JointSettings
from physics_assets.model.transforms import Array, Numbers, compose, rotation_from_euler

LINKS, CHAIN, RADIUS = 40, 3.76, 0.35
SWING = 1.0
"""Radians from the vertical, at the start."""


def wrecking_asset() -> Asset:
    asset, ground = Asset("wrecking"), Node("Ground", matrix=compose((0, 0, -0.5)))
    asset.nodes.append(ground)
    asset.colliders.append(Collider(ground, ColliderSettings(size=(60, 60, 1))))

    def body(name: str, position: Numbers, mass: float, shape: ColliderSettings, tilt: float = 0) -> Node:
        asset.nodes.append(node := Node(name, matrix=compose(position, rotation_from_euler((0, tilt, 0)))))
        asset.bodies.append(Body(node, BodySettings(mass=mass)))
        asset.colliders.append(Collider(node, shape))
        return node

    def hang(upper: Node | None, lower: Node, position: Array) -> Node:
        asset.nodes.append(node := Node(f"{lower.name}Joint", matrix=compose(position)))
        asset.joints.append(Joint(node, JointSettings(kind="SPHERICAL"), upper, lower, node.matrix, node.matrix))
        return lower

    top, along, pitch = np.array([-0.6, 0, 5.4]), -np.array([np.sin(SWING), 0, np.cos(SWING)]), CHAIN / LINKS
    last = None
    for i in range(LINKS):
        shape = ColliderSettings(size=(0.03, 0.05, 0.95 * pitch))
        last = hang(last, body(f"Link{i}", top + along * pitch * (i + 0.5), 1, shape, SWING), top + along * pitch * i)
    ball = body("Ball", top + along * (CHAIN + RADIUS), 1400, ColliderSettings(shape="SPHERE", radius=RADIUS))
    hang(last, ball, top + along * CHAIN)
    for row, column in np.ndindex(20, 15):
        position = 0, 0.22 * (column - 7.5) + 0.11 * (row % 2), 0.05 + 0.1 * row
        body(f"Brick{row}_{column}", position, 5, ColliderSettings(size=(0.1, 0.215, 0.1)))
    return asset
