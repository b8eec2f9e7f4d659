"""Mistakes in bodies, and in the transforms of anything that collides."""

from collections.abc import Iterator

import numpy as np

from ..asset import Body, Node
from ..settings.declaration import ZERO
from .findings import Finding, about
from .survey import ZERO_SCALE, Survey

SHEAR = 1e-3
"""The cosine between two axes, above the rounding that a chain of single-precision parents leaves."""


def check(survey: Survey) -> Iterator[Finding]:
    asset = survey.asset
    yield from _transforms(survey)
    jointed = {body for joint in asset.joints for body in survey.ends(joint)}
    for body in asset.bodies:
        node, settings = body.node, body.settings
        if any(above.instanced and above.source.path for above in node.lineage() if above is not node):
            yield about(node, "body-in-instance", "it lies inside an instanceable prim, which is exported as a copy")
        if settings.kind == "KINEMATIC" and settings.ccd:
            yield about(node, "ccd-kinematic", "it is kinematic, and has swept CCD", "body.ccd")
        yield from _ignored_settings(body)
        if settings.kind == "DYNAMIC" and not settings.disable_simulation:
            yield from _dynamic(body, survey, is_jointed=body in jointed)
    for collider in asset.colliders:
        body = survey.owners[collider.node]
        if (body is None or body.settings.kind == "STATIC") and _is_animated(collider.node, survey):
            yield about(body.node if body else collider.node, "animated-static", "it is static, but is animated")


def _ignored_settings(body: Body) -> Iterator[Finding]:
    node, settings, code = body.node, body.settings, "ignored-on-body"
    if settings.kind != "DYNAMIC" and settings.constant_force.enabled:
        problem = f"it is {settings.kind.lower()}, but has a constant force"
        yield about(node, code, problem, "body.constant_force.enabled", other_fix="reset_setting")
    if settings.kind == "STATIC" and settings.surface_velocity.enabled:
        yield about(node, code, "it is static, but has a surface velocity", "body.surface_velocity")
    if settings.kind == "STATIC" and not settings.solve_contacts:
        yield about(node, code, "it is static, but is set not to solve contacts", "body.solve_contacts")
    if settings.kind == "KINEMATIC" and settings.surface_velocity.enabled:
        for name in ("linear_velocity", "angular_velocity"):
            if any(getattr(settings, name)):
                problem = f"it is kinematic, and its surface velocity outranks its {name.replace('_', ' ')}"
                yield about(node, code, problem, f"body.{name}", other_fix="reset_setting")


def _dynamic(body: Body, survey: Survey, *, is_jointed: bool) -> Iterator[Finding]:
    node, settings = body.node, body.settings
    # A jointed link with a mass of its own is usual in a robot.
    if not survey.compounds[body] and not (is_jointed and settings.mass):
        yield about(node, "no-collider", "no collider is on it or below it")
    if (outer := survey.owners[node.parent]) and outer.settings.kind != "STATIC" and not is_jointed:
        problem = f"it is a body under the body {outer.node.name}, and no joint holds it"
        yield about(node, "nested-body", problem, other=outer.node.name)
    if _is_animated(node, survey) and not (body.has_switch or body.is_posed):
        yield about(node, "animated-dynamic", "it is dynamic, but is animated")
    if settings.ccd and not survey.asset.settings.ccd:
        yield about(node, "ccd-off", "it has swept CCD, which the scene does not allow", "body.ccd")
    velocities = settings.linear_velocity, settings.angular_velocity
    if velocities != (ZERO, ZERO) and not settings.local_velocity and node not in survey.unplaced:
        given = np.array(velocities)
        if np.abs(given @ node.pose[:3, :3] - given).max() > 1e-3 * np.abs(given).max():
            yield about(node, "turned-velocity", "it is rotated, and starts with a velocity", "body.linear_velocity")


def _is_animated(node: Node, survey: Survey) -> bool:
    """By its own keys or those of a parent, short of the next body above its own."""
    own = survey.owners[node]
    return any(each.animation for each in node.lineage() if survey.owners[each] in (own, None))


def _transforms(survey: Survey) -> Iterator[Finding]:
    asset = survey.asset
    for joint in asset.joints:
        if not np.isfinite(joint.frame0 + joint.frame1).all():
            yield about(joint.node, "bad-transform", "a frame of the joint is not a number")
    nodes = list(dict.fromkeys(part.node for part in (*asset.bodies, *asset.colliders)))
    matrices = np.array([node.matrix for node in nodes]).reshape(-1, 4, 4)
    broken, linear = (~np.isfinite(matrices)).sum((1, 2)) > 0, np.nan_to_num(matrices[:, :3, :3])
    scales = np.linalg.norm(linear, axis=1)
    axes = linear / np.maximum(scales, ZERO_SCALE)[:, None]
    sheared = np.abs(np.triu(axes.transpose(0, 2, 1) @ axes, 1)).max((1, 2)) > SHEAR
    flattened, mirrored = (scales <= ZERO_SCALE).any(1), np.linalg.det(axes) < 0
    for index in np.flatnonzero(broken | flattened | sheared | mirrored):
        node = nodes[index]
        if broken[index]:
            yield about(node, "bad-transform", "its transform is not a number")
        elif flattened[index]:
            yield about(node, "zero-scale", "its scale is zero along an axis")
        elif sheared[index]:
            yield about(node, "shear", "it is sheared, as by a rotation under an unevenly scaled parent")
        else:
            yield about(node, "mirrored", "its scale is negative")
