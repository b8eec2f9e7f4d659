"""An inertia or a centre of mass that was typed in, and does not fit the body's shape."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..asset import Body, Collider
from ..mass import mass_properties
from ..transforms import Array, invert_pose, transform_points
from .findings import Finding, about
from .survey import Survey, local_bounds_of, placed_bounds

TOO_WIDE = 2.0
"""No solid's radius of gyration exceeds its reach from its centre. Colliders may leave parts out, hence the margin."""
TOO_TIGHT = 1000.0
"""A moment that is this many times less than the shape's has the mass in a thirtieth of the link's size."""
TOO_FAR = 1.0
"""In lengths of the link's diagonal, outside its box."""


def check(survey: Survey) -> Iterator[Finding]:
    anchors: dict[Body | None, list[Array]] = defaultdict(list)
    for joint in survey.asset.joints:
        for body, frame in zip(survey.ends(joint), (joint.frame0, joint.frame1), strict=True):
            anchors[body].append(frame[:3, 3])
    for body in survey.asset.bodies:
        parts = [each for each in (body, *survey.compounds[body]) if _is_typed(each)]
        if parts and survey.is_dynamic(body.node) and survey.unplaced.isdisjoint(each.node for each in parts):
            yield from _misfits(body, parts, np.array(anchors[body]).reshape(-1, 3), survey)


def _is_typed(part: Body | Collider) -> bool:
    return part.settings.inertia is not None or part.settings.center_of_mass is not None


def _misfits(body: Body, parts: list[Body | Collider], anchors: Array, survey: Survey) -> Iterator[Finding]:
    """A link reaches at least over its colliders and to its joints."""
    colliders, pose = survey.compounds[body], body.node.pose
    if not (pieces := [survey.pieces[each] for each in colliders if each in survey.pieces]):
        return
    corners = placed_bounds(pieces, local_bounds_of(pieces), pose).reshape(-1, 3)
    points = np.concatenate([corners, transform_points(invert_pose(pose), anchors)])
    low, high, own = points.min(0), points.max(0), mass_properties(body, colliders)
    size, outside = float(np.linalg.norm(high - low)), float(np.linalg.norm(own.center - own.center.clip(low, high)))
    if not (size > 0 and np.isfinite(own.inertia).all()):
        return
    if outside > TOO_FAR * size:
        problem = f"its center of mass lies {outside:.3g} m outside a link that is {size:.3g} m across"
        yield from _on_typed(parts, "center_of_mass", "far-center-of-mass", problem)
    moments, center = np.linalg.eigvalsh(own.inertia), own.center.clip(low, high)
    untyped = [replace(each, settings=replace(each.settings, inertia=None, center_of_mass=None)) for each in colliders]
    plain = replace(body, settings=replace(body.settings, inertia=None, center_of_mass=None))
    expected = np.linalg.eigvalsh(mass_properties(plain, untyped).inertia)
    reach = math.hypot(*np.maximum(high - center, center - low))
    is_too_large = moments[-1] > own.mass * (TOO_WIDE * reach) ** 2
    if is_too_large or (moments * TOO_TIGHT < expected).any():
        worst = -1 if is_too_large else int(np.argmin(moments / expected))
        problem = (
            f"it has an inertia of {moments[worst]:.3g} kg·m², where its shape and mass give {expected[worst]:.3g}"
        )
        yield from _on_typed(parts, "inertia", "unlikely-inertia", problem)


def _on_typed(parts: list[Body | Collider], name: str, code: str, problem: str) -> Iterator[Finding]:
    """On the body's setting, or else on that of the first collider that has one."""
    for part in [each for each in parts if getattr(each.settings, name) is not None][:1]:
        yield about(part.node, code, problem, f"{'body' if isinstance(part, Body) else 'collider'}.{name}")
