"""Chains: joints from each object to the next."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from bpy.types import Object

from ...model.report import AssetError
from ...model.shapes import Mesh
from ...model.transforms import Array
from ..properties.access import has_part, has_physics, physics_of
from .colliders import fit_collider, scale_of
from .filters import filter_pairs
from .joints import new_joint
from .meeting import nearest_points, principal_axes, touching_points
from .objects import Family, Geometry, body_of, is_dynamic
from .parts import (
    frame_along,
    make_dynamic,
    make_holder,
    members_of,
    refuse_jointed,
    refuse_unfit,
    surface_of,
    up_direction,
)
from .settings import assign

LINK_KINDS = ("SPHERICAL", "REVOLUTE", "FIXED")
NEAR = 0.1
"""As a share of the smaller one's size: links whose bounds are this near each other touch."""


def add_chain(
    objects: list[Object], anchor: Object | None = None, kind: str = "SPHERICAL", *, pin: bool = False
) -> list[Object]:
    """Returns the joints from the anchor's end on."""
    if kind not in LINK_KINDS:
        raise AssetError(f"{kind} is no kind of joint for a chain; choose from {', '.join(LINK_KINDS)}")
    if len(objects) + bool(anchor or pin) < 2:
        raise AssetError("a chain needs two objects or more")
    if anchor and pin:
        raise AssetError(f"{anchor.name}: a chain starts at an anchor or is pinned to the world, but not both")
    family, geometry = Family(), Geometry()
    refuse_unfit(anchor, objects, family)
    surfaces = {obj: surface_of(members_of(obj, family, objects), geometry) for obj in objects}
    # An Empty marks a point to hang from.
    hook = geometry.surface(members_of(anchor, family, objects)) if anchor else None
    mark = geometry.matrix(anchor)[:3, 3] if anchor and hook is None else None
    links = _in_order(surfaces, hook or mark)
    if pin and _center(surfaces[links[0]]) @ up_direction() < _center(surfaces[links[-1]]) @ up_direction() - 1e-6:
        links.reverse()
    holder = body_of(anchor) if body_of(anchor) not in links else None
    refuse_jointed(pairwise([*filter(None, [holder or anchor]), *links]))

    patches = [touching_points(surfaces[first], surfaces[second]) for first, second in pairwise(links)]
    if anchor or pin:
        first = surfaces[links[0]]
        tip = _free_end(first, patches[0].mean(0) if patches else _center(first) - up_direction())
        patches.insert(0, touching_points(hook, first) if hook else tip if mark is None else mark[None])
    _make_links(links, family, geometry)
    ends = [*([make_holder(anchor) if hook else holder or anchor] if anchor else [None] if pin else []), *links]
    joints = []
    for (first, second), patch in zip(pairwise(ends), patches, strict=True):
        assert second is not None
        joint = new_joint(f"{second.name} Joint", kind, first, second, _frame(patch, surfaces[second]))
        joint.empty_display_size = float(np.ptp(surfaces[second].vertices, axis=0).max()) / 3
        assign(physics_of(joint).joint, {"axis": "Z" if kind == "REVOLUTE" else "X"})
        joints.append(joint)
    # Two links meet inside the one between them, and would push each other sideways.
    for first, second in zip(links, links[2:], strict=False):
        if _touch(surfaces[first], surfaces[second]):
            filter_pairs([first, second])
    return joints


def links_among(objects: Iterable[Object], anchor: Object | None) -> list[Object]:
    """Of a selection. The children of a link move with it, unless they are bodies or are like other links."""
    chosen = sorted((obj for obj in objects if obj != anchor and not has_part(obj, "joint")), key=lambda obj: obj.name)
    return [obj for obj in chosen if obj.parent not in chosen or is_link_among(obj, chosen)]


def is_link_among(obj: Object, others: list[Object]) -> bool:
    """Whether it is a dynamic body, or has no physics and the shape of another, as links have and anchors do not."""
    if has_physics(obj):
        return is_dynamic(obj)
    geometry = Geometry()

    def shape(each: Object) -> tuple[float, ...]:
        mesh = geometry.mesh(each)
        return (len(mesh.vertices), *np.ptp(mesh.vertices, axis=0) * scale_of(each, geometry)) if mesh else (0, 0, 0, 0)

    own = shape(obj)
    return bool(own[0]) and any(np.allclose(own, shape(each), rtol=0.01) for each in others if each != obj)


def _center(mesh: Mesh) -> Array:
    return (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2


def _touch(first: Mesh, second: Mesh) -> bool:
    one, other = first.vertices, second.vertices
    size = min(np.ptp(each, axis=0).max() for each in (one, other))
    return bool(np.maximum(one.min(0) - other.max(0), other.min(0) - one.max(0)).max() < NEAR * size)


def _in_order(surfaces: dict[Object, Mesh], anchor: Mesh | Array | None) -> list[Object]:
    """As given if each touches the next, and else along the shortest path found. It starts at the anchor's end."""
    links = list(surfaces)
    if not all(_touch(surfaces[first], surfaces[second]) for first, second in pairwise(links)):
        centers = np.array([_center(each) for each in surfaces.values()])
        distances = np.linalg.norm(centers[:, None] - centers, axis=2)
        paths = np.vstack([np.arange(len(links)), _nearest_first(distances)])
        lengths = distances[paths[:, :-1], paths[:, 1:]].sum(1)
        links = [links[index] for index in paths[np.argmax(lengths <= lengths.min() * (1 + 1e-6))]]
    if anchor is None:
        return links
    ends = np.array([_center(surfaces[links[0]]), _center(surfaces[links[-1]])])
    gaps = nearest_points(ends, anchor)[1] if isinstance(anchor, Mesh) else np.linalg.norm(ends - anchor, axis=1)
    return links[::-1] if gaps[1] < gaps[0] else links


def _nearest_first(distances: Array) -> Array:
    """(n, n) from each start, the path that always goes on to the nearest that is left."""
    count = len(distances)
    rows, path, taken = np.arange(count), [np.arange(count)], np.eye(count, dtype=bool)
    for _ in range(count - 1):
        path.append(np.where(taken, np.inf, distances[path[-1]]).argmin(1))
        taken[rows, path[-1]] = True
    return np.transpose(path)


def _free_end(link: Mesh, joined_at: Array) -> Array:
    """(1, 3) the point of the link opposite to its joint."""
    center = _center(link)
    away = (center - joined_at) / (np.linalg.norm(center - joined_at) or 1)
    return (center + away * ((link.vertices - center) @ away).max())[None]


def _make_links(links: list[Object], family: Family, geometry: Geometry) -> None:
    """A hollow link gets a primitive: nothing has to pass through it, and its pieces would make a long chain slow."""
    bare = [
        each
        for link in links[:-1] or links
        for each in members_of(link, family, links)
        if not has_part(each, "collider")
    ]
    shapes = {len(mesh.vertices) for each in bare if (mesh := geometry.mesh(each))}
    # The last is often a hook or a bucket, which has to stay hollow.
    if (last := geometry.mesh(links[-1])) and len(last.vertices) in shapes and not has_part(links[-1], "collider"):
        bare.append(links[-1])
    make_dynamic([link for link in links if not has_part(link, "body") or is_dynamic(link)])
    for obj in bare:
        if has_part(obj, "collider") and physics_of(obj).collider.shape == "CONVEX_DECOMPOSITION":
            fit_collider(obj, "AUTO", geometry)


def _frame(patch: Array, link: Mesh) -> Array:
    """X points to the link, and Z lies along the seam, as a hinge between planks does."""
    origin, axes, _ = principal_axes(patch)
    toward = _center(link) - origin
    x = toward / np.linalg.norm(toward) if toward.any() else axes[2]
    z = next(each - x * (each @ x) for each in axes if abs(each @ x) < 0.8)
    return frame_along(origin, x, z / np.linalg.norm(z))
