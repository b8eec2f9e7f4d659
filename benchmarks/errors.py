"""How wrong a run of each benchmark scene is, from the asset and the bodies' poses alone, whatever moved them.

`positions` is (frames, bodies, 3) and `orientations` (frames, bodies, 4), as x, y, z, w. They are of each body's node,
in the order of `Asset.bodies`, and the first frame is the start. Results are in metres.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from physics_assets.model.algebra import rotation_of
from physics_assets.model.asset import Asset, Node
from physics_assets.model.shapes import Box
from physics_assets.model.transforms import Array, invert_pose


def drift(asset: Asset, positions: Array, orientations: Array) -> float:
    """The farthest that a body ends from where it started."""
    return float(np.linalg.norm(positions[-1] - positions[0], axis=1).max())


def peak_joint_gap(asset: Asset, positions: Array, orientations: Array) -> float:
    """The widest that the two frames of a joint ever part. For joints whose three linear axes are locked."""
    owners, number = asset.owners(), {body: index for index, body in enumerate(asset.bodies)}

    def path(target: Node | None, frame: Array) -> Array:
        body = owners[target]
        if body is None:
            return frame[:3, 3]
        local = (invert_pose(body.node.pose) @ frame)[:3, 3]
        return positions[:, number[body]] + np.einsum("ijn,j->ni", rotation_of(orientations[:, number[body]].T), local)

    gaps = [path(joint.target1, joint.frame1) - path(joint.target0, joint.frame0) for joint in asset.joints]
    return float(max(np.linalg.norm(gap, axis=-1).max() for gap in gaps))


def final_overlap(asset: Asset, positions: Array, orientations: Array) -> float:
    """The deepest overlap of two boxes in the last frame, by the separating axis test."""
    centre, axes, half = _boxes(asset, positions[-1], orientations[-1])
    radius = np.linalg.norm(half, axis=1)
    near = [
        (first, first + 1 + int(other))
        for first in range(len(centre))
        for other in np.flatnonzero(
            np.linalg.norm(centre[first + 1 :] - centre[first], axis=1) < radius[first + 1 :] + radius[first]
        )
    ]
    if not near:
        return 0.0
    a, b = np.array(near).T
    edges = np.cross(axes[a][:, :, None], axes[b][:, None]).reshape(-1, 9, 3)
    directions = np.concatenate([axes[a], axes[b], edges], 1)
    size = np.linalg.norm(directions, axis=2)

    def reach(box: Array) -> Array:
        return np.einsum("pdi,pi->pd", np.abs(directions @ axes[box].swapaxes(1, 2)), half[box])

    depth = reach(a) + reach(b) - np.abs(np.einsum("pdi,pi->pd", directions, centre[b] - centre[a]))
    return float(np.where(size > 1e-4, depth / np.maximum(size, 1e-4), np.inf).min(1).max(initial=0))


def _boxes(asset: Asset, positions: Array, orientations: Array) -> tuple[Array, Array, Array]:
    """Centres, axes (as rows) and half extents."""
    now = np.tile(np.eye(4), (len(positions), 1, 1))
    now[:, :3, :3], now[:, :3, 3] = rotation_of(orientations.T).transpose(2, 0, 1), positions
    moved = {body: pose @ invert_pose(body.node.pose) for body, pose in zip(asset.bodies, now, strict=True)}
    poses, halves = [], []
    for body, colliders in asset.colliders_by_body().items():
        for shape, pose in (collider.placed() for collider in colliders):
            if isinstance(shape, Box):
                poses.append(moved[body] @ pose if body else pose)
                halves.append(shape.half_extents)
    placed = np.array(poses)
    return placed[:, :3, 3], placed[:, :3, :3].swapaxes(1, 2), np.array(halves)


class Measure(NamedTuple):
    name: str
    of: Callable[[Asset, Array, Array], float]
    bound: float
    """What the preview must stay under."""


MEASURES = {
    "pyramid": Measure("drift", drift, 0.005),
    "pile": Measure("final overlap", final_overlap, 0.005),
    "crowd": Measure("joint gap", peak_joint_gap, 0.015),
    "wrecking": Measure("joint gap", peak_joint_gap, 0.005),
    "stack": Measure("drift", drift, 0.005),
    "ragdoll": Measure("joint gap", peak_joint_gap, 0.003),
    "chain": Measure("joint gap", peak_joint_gap, 0.001),
}
