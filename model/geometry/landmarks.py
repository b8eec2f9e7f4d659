"""A few points that stand for a whole mesh, and tell later how that mesh was transformed.

Each landmark is a fixed weighted sum of the vertices. So an affine map of the mesh is the same map of its landmarks,
and any other edit leaves them where no affine map could.
"""

import functools
import math
from collections.abc import Iterable

import numpy as np

from ..transforms import Array, compose, transform_points

COUNT = 8
"""Four would fix a map; the others test it."""
MOST_VERTICES = 4096
"""A denser mesh is sampled."""
ROUNDING = 2e-6
"""The most that single precision moves a landmark, as a share of the largest coordinate."""


@functools.cache
def _weights() -> Array:
    return np.random.default_rng(0).standard_normal((COUNT, MOST_VERTICES))


def landmarks(vertices: Array) -> Array:
    """(COUNT, 3), spread about as widely as the vertices. There must be at least one vertex."""
    sample = vertices[:: math.ceil(len(vertices) / MOST_VERTICES)].astype(float)
    mean = sample.mean(0)
    return mean + _weights()[:, : len(sample)] @ (sample - mean) / math.sqrt(len(sample))


def map_between(before: Array, after: Array, guesses: Iterable[Array] = ()) -> Array | None:
    """The affine map of one set of landmarks to another: the first guess that fits, or else a fitted one.

    None if there is none, or if it flattens the mesh.
    """
    if not np.isfinite(before + after).all():
        return None
    for guess in guesses:
        if _fits(guess, before, after):
            return guess
    old, new = before - before.mean(0), after - after.mean(0)
    _, spreads, axes = np.linalg.svd(old, full_matrices=False)
    rank = int((spreads > 4 * ROUNDING * np.abs(before).max()).sum())
    if rank < 2:
        return None
    images = np.linalg.lstsq(old @ axes[:rank].T, new, rcond=None)[0]
    if rank == 2:
        # A flat mesh does not say where its normal goes, so that stays normal, and grows as the mesh does.
        normal = np.cross(images[0], images[1])
        images = np.vstack([images, normal / math.sqrt(np.linalg.norm(normal) or 1)])
        axes[2] = np.cross(axes[0], axes[1])
    linear = images.T @ axes
    found = compose(after.mean(0) - linear @ before.mean(0), linear)
    stretches = np.linalg.svd(linear, compute_uv=False)
    return found if stretches[2] > 1e-6 * stretches[0] and _fits(found, before, after) else None


def _fits(matrix: Array, before: Array, after: Array) -> bool:
    size = np.abs(after).max() + (np.abs(matrix[:3, :3]) @ np.abs(before).max(0)).max()
    return bool(np.abs(transform_points(matrix, before) - after).max() <= ROUNDING * size)
