"""How a door swings and a drawer slides, from its shape and that of its frame. Meshes are in the world."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import cast

import numpy as np
from mathutils.bvhtree import BVHTree

from ...model.geometry.primitives import primitive_mesh
from ...model.geometry.triangles import area_normals, joined
from ...model.settings import ColliderSettings
from ...model.shapes import Mesh
from ...model.transforms import Array, compose, rotation_about

EDGES = {"LEFT": (0, -1), "RIGHT": (0, 1), "BOTTOM": (1, -1), "TOP": (1, 1)}
"""The axis and the side of each edge of a door, as seen from where it opens to."""
BULK = 0.15
"""What covers less than this share of a part's outline, such as a handle, is no part of its bulk."""
FLAT = 0.25
"""A part has a flat side where this share of its area is parallel."""
OFF_CENTER = 0.3
"""A handle points to an edge once it is this share of the way there."""
CLEARANCE = 0.005
"""As a share of a door's width: how far it may brush into its frame, as one that is modelled to fit exactly does."""
STEP = math.radians(1)
WIDE_OPEN = math.radians(60)
PULLED_OUT = 0.15
"""A drawer that stands out of its frame by more than this share of its length was modelled open."""
MOST_RAYS = 2000
HALF_TURN = (-1, 1, -1)


@dataclass(frozen=True, eq=False)
class Swing:
    """A door opens by a positive turn about `axis`."""

    origin: Array
    axis: Array
    outward: Array
    width: float
    height: float
    angle: float


@dataclass(frozen=True, eq=False)
class Slide:
    origin: Array
    outward: Array
    across: Array
    length: float
    pulled: float
    """How far it is open as modelled."""


def door_swing(door: Mesh, frame: Mesh, up: Array, widest: float, edge: str = "AUTO", *, flip: bool = False) -> Swing:
    axes, obstacle = _main_axes(door, up), _tree(frame)
    normal, frame_middle = axes[:, np.ptp(_bulk(door, axes), axis=0).argmin()], _middle(frame.vertices @ axes) @ axes.T
    others = [axis for axis in axes.T if abs(axis @ normal) < 0.5]
    # A lid has no top edge of its own, so its rear one counts as that.
    is_upright = bool(abs(normal @ up) < 0.7)
    toward_top = up if is_upright else np.roll(up, -1)
    top = max((sign * axis for axis in others for sign in (1, -1)), key=lambda axis: axis @ toward_top)
    ranked = []
    for outward in (normal, -normal):
        view = np.column_stack([np.cross(top, outward), top, outward])
        panel, points, middle = _bulk(door, view), door.vertices @ view, frame_middle @ view
        handle = _handle(points, panel)
        side = _hinge_edge(panel, handle, middle, is_upright) if edge == "AUTO" else EDGES[edge]
        swing = _swept(view, panel, handle, side, obstacle, max(widest, WIDE_OPEN))
        away = round((panel[:, 2].mean() - middle[2]) / np.ptp(panel[:, 0]) / CLEARANCE)
        ranked.append(((swing.angle >= WIDE_OPEN, away, points[:, 2].max() - panel[1, 2]), swing))
    best = sorted(ranked, key=lambda each: each[0])[0 if flip else 1][1]
    return replace(best, angle=min(best.angle, widest))


def drawer_slide(drawer: Mesh, frame: Mesh, up: Array, *, flip: bool = False) -> Slide:
    """It slides level, toward the side where the frame is open and the drawer stands farthest out."""
    axes, obstacle = _main_axes(drawer, up), _tree(frame)
    top = axes[:, np.abs(up @ axes).argmax()]
    views = [
        np.column_stack([np.cross(top, sign * axis), top, sign * axis])
        for axis in axes.T
        if abs(axis @ top) < 0.5
        for sign in (1, -1)
    ]

    def free_way(view: Array) -> float:
        """From the drawer's end to the frame, over most of its section. Its front may lie over the frame's sides."""
        points = drawer.vertices @ view
        starts = _middle(points) + np.ptp(points, axis=0) * list(product((-0.2, 0, 0.2), (-0.2, 0, 0.2), [0]))
        starts[:, 2] = start = _bulk(drawer, view)[1, 2] + CLEARANCE * np.ptp(points[:, 2])
        hits = [obstacle.ray_cast((view @ each).tolist(), view[:, 2].tolist())[3] for each in starts]
        return float(np.median([math.inf if hit is None else hit for hit in hits]) + start - points[:, 2].max())

    def rank(view: Array) -> tuple[bool, float]:
        depths = drawer.vertices @ view[:, 2]
        return free_way(view) > np.ptp(depths) / 2, depths.max() - (frame.vertices @ view[:, 2]).max()

    view = max(views, key=rank) * (HALF_TURN if flip else 1)
    points, front = drawer.vertices @ view, _bulk(drawer, view)[1, 2]
    length, proud = float(front - points[:, 2].min()), front - (frame.vertices @ view[:, 2]).max()
    pulled = 0.0
    if proud > PULLED_OUT * length:
        # It closes until its face is flush, or the back of its front or of its box meets the frame.
        inward, middle = (-view[:, 2]).tolist(), _middle(points)
        corners = (points + CLEARANCE * (middle - points) * (1, 1, 0))[:: len(points) // MOST_RAYS + 1] @ view.T
        hits = [obstacle.ray_cast(each, inward)[3] for each in corners.tolist()]
        pulled = min(proud, max(free_way(view * HALF_TURN), 0), *(hit for hit in hits if hit is not None))
    return Slide(view @ _middle(points), view[:, 2], view[:, 0], length, float(pulled))


def _tree(mesh: Mesh) -> BVHTree:
    return cast(BVHTree, BVHTree.FromPolygons(mesh.vertices.tolist(), mesh.triangles.tolist()))


def _middle(points: Array) -> Array:
    return (points.min(0) + points.max(0)) / 2


def _main_axes(mesh: Mesh, up: Array) -> Array:
    """Columns along which most of the surface faces. The object's own axes tell nothing once they have been applied."""
    normals = area_normals(mesh)
    areas = np.linalg.norm(normals, axis=1)
    normals = normals / areas[:, None]
    mean_axes = np.linalg.eigh(normals.T * areas @ normals)[1]
    first = _flat_side(normals, areas, mean_axes[:, 2])
    is_across = np.abs(normals @ first) < 0.5
    # A round door is as good one way as another, and then stands upright.
    usual = up if abs(up @ first) < 0.7 else np.roll(up, 1)
    second = _flat_side(normals[is_across], areas[is_across], usual)
    second = second - first * (second @ first)
    second /= np.linalg.norm(second)
    return np.column_stack([first, second, np.cross(first, second)])


def _flat_side(normals: Array, areas: Array, otherwise: Array) -> Array:
    """The direction that most of the area faces along or against. A bowed or a round surface has none."""
    candidates = normals[np.argsort(-areas)[:64]]
    flat = areas @ (np.abs(normals @ candidates.T) > math.cos(STEP))
    return candidates[flat.argmax()] if len(flat) and flat.max() > FLAT * areas.sum() else otherwise


def _bulk(mesh: Mesh, axes: Array) -> Array:
    """(2, 3) the bounds along the axes, without what is too slight to count."""
    heights, facing = mesh.vertices[mesh.triangles] @ axes, np.abs(area_normals(mesh) @ axes)
    bounds = np.array([heights.min((0, 1)), heights.max((0, 1))])
    for axis, (side, sign) in product(range(3), enumerate((-1, 1))):
        reach = (sign * heights[:, :, axis]).max(1)
        order = np.argsort(-reach)
        covered = np.cumsum(facing[order, axis])
        outline = min(covered[-1] / 2, 2 * np.prod(np.delete(np.ptp(heights, axis=(0, 1)), axis)))
        bounds[side, axis] = sign * reach[order][np.searchsorted(covered, BULK * outline)]
    return bounds


def _handle(points: Array, panel: Array) -> Array:
    """The points that stand farthest out of the panel. A modelled hinge or a moulding stands out less."""
    beyond = np.linalg.norm(points - points.clip(*panel), axis=1)
    return points[beyond > max(beyond.max() / 2, CLEARANCE * np.ptp(panel, axis=0).max() / 2)]


def _hinge_edge(panel: Array, handle: Array, frame_middle: Array, is_upright: bool) -> tuple[int, int]:
    """Away from the handle. With none, at the outer side of the frame, or else on the left or at a lid's rear."""
    middle, half = _middle(panel)[:2], np.ptp(panel, axis=0)[:2] / 2
    toward = (_middle(handle)[:2] - middle) / half if len(handle) else np.zeros(2)
    if np.abs(toward).max() > OFF_CENTER:
        # The knob of a cupboard is often in a corner, and its door still swings sideways.
        axis = 0 if is_upright and abs(toward[0]) > OFF_CENTER else int(np.abs(toward).argmax())
        return axis, -int(np.sign(toward[axis]))
    if is_upright:
        return 0, 1 if middle[0] - frame_middle[0] > OFF_CENTER * half[0] else -1
    return int(half.argmin()) if abs(half[0] - half[1]) > CLEARANCE * half.max() else 1, 1


def _swept(view: Array, panel: Array, handle: Array, edge: tuple[int, int], frame: BVHTree, widest: float) -> Swing:
    """Hinged at the outer corner of the edge, a door clears its frame and its neighbours, whether inset or overlaid."""
    (across, sign), size = edge, np.ptp(panel, axis=0)
    corner = _middle(panel)
    corner[across], corner[2] = panel[(sign + 1) // 2, across], panel[1, 2]
    origin, axis = view @ corner, np.cross(-sign * view[:, across], view[:, 2])
    margin = np.minimum(CLEARANCE * size[across], size / 4)
    boxes = [panel + np.array([margin, -margin]), *([np.array([handle.min(0), handle.max(0)])] if len(handle) else [])]
    solid = joined([_box(each) for each in boxes]).transformed(compose(-origin, view))

    def struck(angle: float) -> set[int]:
        turned = solid.transformed(compose(origin, rotation_about(axis, angle)))
        return {face for face, _ in frame.overlap(_tree(turned))}

    # A door may be sunk into a frame that has no opening for it.
    at_rest, angles = struck(0), np.arange(1, math.ceil(widest / STEP) + 1) * STEP
    angle = next((each - STEP for each in angles.tolist() if struck(each) - at_rest), widest)
    return Swing(origin, axis, view[:, 2], float(size[across]), float(size[1 - across]), angle)


def _box(bounds: Array) -> Mesh:
    corners, quads = primitive_mesh(ColliderSettings("BOX"))
    triangles = np.array(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh(_middle(bounds) + corners * np.ptp(bounds, axis=0), triangles)
