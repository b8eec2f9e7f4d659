"""The distance between convex cores, or the depth of their overlap, by one search on their Minkowski difference.

M = A − B overlaps the origin by depth(n) = max n · M along a direction n. The search looks for the n of least depth.
It is GJK: it finds the point of M nearest to a target, which is the origin while the cores may be apart. Once they
touch or overlap, the target is held just outside M, above the origin along the best n so far. Each projection of it
onto M then gives an n of less depth, so no tetrahedron or expanding polytope is needed.
"""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import NEXT, TINY, cross, dot, length, perpendicular
from ...model.transforms import Array
from .batches import Batch, clamp
from .solids import Solids

MAX_ITERATIONS = 40
HOVER = 0.05
"""How far outside M the target is held, as a share of the size."""
ACCURACY = 1e-5
"""Of the depth, as a share of the size."""
DEEP = 0.15
"""As a share of the size."""


@dataclass(eq=False)
class Nearest(Batch):
    normal: Array
    gap: Array
    """Negative in an overlap. Where the search gave up because the cores are far apart, a lower bound."""
    point_a: Array
    point_b: Array


@dataclass(eq=False)
class _Search(Batch):
    row: Array
    size: Array
    margin: Array
    travel: Array
    normal: Array
    """The best direction so far."""
    depth: Array
    overlapping: Array
    direction: Array
    """The one to try next."""
    triangle: Array
    """(3, 6, m) three points of M, each followed by its point of B."""
    nearest: Array
    """(6, m) the same for the triangle's point that is nearest to the target."""


def nearest_features(a: Solids, b: Solids, size: Array, margin: Array, travel: Array) -> Nearest:
    """The search gives up on a pair whose gap along some direction exceeds the margin plus the travel along it."""
    # The likeliest face of each core is often the answer, and is then exact.
    faces = a.likely_normal(b.position), -b.likely_normal(a.position)
    nearest = _run(a, b, _start(a, b, faces, size, margin, travel))
    # A deep overlap may have several ways out that are each better than those around them. Try from the sides too.
    if len(deep := (nearest.gap < -DEEP * size).nonzero()[0]):
        normal = nearest.normal.take(deep, -1)
        across = perpendicular(normal)
        sides = np.concatenate([across, -across, cross(normal, across), cross(across, normal)], -1)
        rows = np.tile(deep, 4)
        a, b = a.take(rows), b.take(rows)
        search = _start(a, b, (sides, sides), size.take(rows), margin.take(rows), travel.take(rows, -1))
        search.overlapping[:] = True
        others = _run(a, b, search)
        best = others.gap.reshape(4, -1).argmax(0) * len(deep) + np.arange(len(deep))
        better = others.gap.take(best) > nearest.gap.take(deep) + 0.1 * DEEP * size.take(deep)
        nearest.put(deep[better], others.take(best[better]))
    return nearest


def _run(a: Solids, b: Solids, search: _Search) -> Nearest:
    normal, gap, nearest = search.normal.copy(), -search.depth, search.nearest.copy()
    for iteration in range(MAX_ITERATIONS):
        point = _support(a, b, search.direction)
        done = _note_depth(search, point) | (iteration == MAX_ITERATIONS - 1)
        if done.any():
            rows, going = search.row[done], (~done).nonzero()[0]
            normal[:, rows], gap[rows] = search.normal[:, done], -search.depth[done]
            nearest[:, rows] = search.nearest[:, done]
            if not len(going):
                break
            search, a, b, point = search.take(going), a.take(going), b.take(going), point.take(going, -1)
        _approach_target(search, point)
    return Nearest(normal, gap, nearest[:3] + nearest[3:], nearest[3:])


def _support(a: Solids, b: Solids, direction: Array) -> Array:
    on_b = b.support(-direction)
    return np.concatenate([a.support(direction) - on_b, on_b])


def _start(a: Solids, b: Solids, guesses: tuple[Array, Array], size: Array, margin: Array, travel: Array) -> _Search:
    first, second = guesses
    on_first, on_second = _support(a, b, first), _support(a, b, second)
    better = dot(second, on_second[:3]) < dot(first, on_first[:3])
    normal, point = np.where(better, second, first), np.where(better, on_second, on_first)
    count = len(size)
    search = _Search(
        np.arange(count), size, margin, travel, normal, dot(normal, point[:3]), np.zeros(count, bool), normal,
        np.array([on_first, on_second, on_second]), point,
    )  # fmt: skip
    _approach_target(search, point)
    return search


def _note_depth(search: _Search, point: Array) -> Array:
    """Keep the direction just tried if it is the best so far. Returns which searches are over."""
    direction, accuracy = search.direction, ACCURACY * search.size
    depth = dot(direction, point[:3])
    gain = search.depth - depth
    search.normal = np.where(gain > 0, direction, search.normal)
    search.depth = np.minimum(depth, search.depth)
    arrived = depth - dot(direction, search.nearest[:3]) < accuracy
    target_stays = (gain < accuracy) | (search.depth < -HOVER * search.size)
    out_of_reach = -search.depth > search.margin - np.minimum(dot(search.normal, search.travel), 0)
    return (arrived & target_stays) | out_of_reach


def _approach_target(search: _Search, point: Array) -> None:
    """Of the three triangles that the new point makes with the old edges, keep the one nearest to the target."""
    hover = HOVER * search.size
    hovering = search.overlapping | (search.depth < hover)
    to_target = search.normal * (np.maximum(search.depth + hover, 0) * hovering) - point[:3]
    spokes = search.triangle - point
    u = spokes[:, :3]
    v = u.take(NEXT, 0)
    # The least |to_target − α u − β v| within each triangle, or else on its edge u.
    uu, uv, ut = dot(u, u), dot(u, v), dot(u, to_target)
    vv, vt = uu.take(NEXT, 0), ut.take(NEXT, 0)
    area, alpha, beta = uu * vv - uv * uv, ut * vv - vt * uv, vt * uu - ut * uv
    inside = (np.minimum(alpha, beta) >= 0) & (alpha + beta <= area) & (area > 1e-13 * uu * vv)
    area = np.where(inside, area, np.inf)
    alpha, beta = np.where(inside, alpha / area, clamp(ut / (uu + TINY), 0, 1)), beta / area
    steps = alpha[:, None] * spokes + beta[:, None] * spokes.take(NEXT, 0)
    misses = to_target - steps[:, :3]
    best, items = dot(misses, misses).argmin(0), np.arange(len(hover))
    step = steps[best, :, items].T
    miss = to_target - step[:3]
    distance = length(miss)
    search.nearest = point + step
    search.triangle = np.array([point, search.triangle[best, :, items].T, search.triangle[NEXT[best], :, items].T])
    search.direction = miss / (distance + TINY)
    if not hovering.all():
        sides = dot(cross(u, v), to_target)
        enclosed = ~hovering & ((sides.min(0) > 0) | (sides.max(0) < 0) | (distance < 0.1 * hover))
        search.overlapping = search.overlapping | enclosed
        # Try the way out through the nearest triangle. A point set back into M keeps the search from ending there.
        way_out = np.where(distance > 1e-6 * hover, -search.direction, search.normal)
        search.direction = np.where(enclosed, way_out, search.direction)
        search.nearest[:3] -= enclosed * hover * search.direction
