"""Mistakes in a whole rig: where it starts, whether anything drives it, and whether it is free to drive off."""

import math
from collections.abc import Iterator

import numpy as np

from ..analysis.springs import Mechanism
from ..rigs import robots_of
from ..robot import Dof, Robot
from ..transforms import rotation_about
from .findings import Finding, about
from .joints import FRAME_GAP, FRAME_TURN
from .survey import Survey

ROUND = 0.15
"""A wheel's reach from its axle differs by less than this share all round. As near is it to the rig's lowest point."""
LEVEL = math.sin(math.radians(30))
"""A wheel's axle is within this of the horizontal."""
LIMB = 3
"""So many limited hinges and sliders in a row make a robot's limb. With motors' data, two do."""


def check(survey: Survey) -> Iterator[Finding]:
    if survey.unplaced:
        return
    mechanism = Mechanism(survey.asset)
    for robot in robots_of(survey.asset):
        yield from _starts(robot)
        yield from _overloaded(robot, mechanism)
        wheels = _wheels(robot, survey)
        yield from _welded(robot, wheels)
        yield from _undriven(robot, wheels, survey)


def _starts(robot: Robot) -> Iterator[Finding]:
    for dof, start in zip(robot.dofs, robot.start.tolist(), strict=True):
        low, high = dof.limits
        excess = max(low - start, start - high)
        # Pressing on a soft limit is how a spring is preloaded.
        is_soft = dof.axis.stiffness > 0 and not dof.is_articulated
        if excess > (FRAME_TURN if dof.is_angle else FRAME_GAP) and not is_soft:
            amount = f"{math.degrees(excess):.1f}°" if dof.is_angle else f"{1000 * excess:.1f} mm"
            problem = f"it starts {amount} {'below its lower' if start < low else 'above its upper'} limit"
            yield about(dof.joint.node, "start-outside-limits", problem, f"joint.{dof.block or 'cone'}")


def _overloaded(robot: Robot, mechanism: Mechanism) -> Iterator[Finding]:
    for dof, start in zip(robot.dofs, robot.start.tolist(), strict=True):
        drive = dof.axis.drive
        if not (dof.block and dof.is_articulated and drive.enabled and drive.stiffness and drive.max_force < math.inf):
            continue
        load = mechanism.weight_on(dof.joint, dof.block)
        is_at_stop = abs(dof.limits[load > 0] - start) < (FRAME_TURN if dof.is_angle else FRAME_GAP)
        if abs(load) > drive.max_force + dof.axis.static_friction and not is_at_stop:
            unit = "N·m" if dof.is_angle else "N"
            problem = f"it takes {abs(load):.3g} {unit} to hold its load, and its drive gives {drive.max_force:.3g}"
            yield about(dof.joint.node, "weak-drive", problem, f"joint.{dof.block}.drive.max_force")


def _wheels(robot: Robot, survey: Survey) -> list[Dof]:
    """Endless hinges with a level axle, whose own link is round and reaches as low as any part of the rig."""
    gravity = np.array(survey.asset.gravity)
    endless = [dof for dof in robot.dofs if dof.block == "angular" and dof.limits[1] - dof.limits[0] > 2 * math.tau]
    solid = [body for body in robot.bodies if body in survey.body_bounds]
    if len(endless) < 2 or not solid or not 0 < np.linalg.norm(gravity) < math.inf:
        return []
    down = gravity / np.linalg.norm(gravity)
    lowest = max(survey.reach(body, down[None])[0] for body in solid)
    wheels = []
    for dof in endless:
        index, frame = robot.dofs.index(dof), dof.joint.frame0
        axle = frame[:3, "XYZ".index(dof.joint.settings.axis)]
        carried = [body for body in solid if robot.carries[body][index]]
        if abs(axle @ down) > LEVEL or not carried:
            continue
        below = (down - axle * (axle @ down)) / math.sqrt(1 - (axle @ down) ** 2)
        spokes = np.array([rotation_about(axle, angle) @ below for angle in np.arange(8) * math.tau / 8])
        radii = np.max([survey.reach(body, spokes) for body in carried], axis=0) - spokes @ frame[:3, 3]
        depth = max(survey.reach(body, down[None])[0] for body in carried)
        if np.ptp(radii) < ROUND * radii.max() and lowest - depth < ROUND * radii.max():
            wheels.append(dof)
    return wheels


def _welded(robot: Robot, wheels: list[Dof]) -> Iterator[Finding]:
    """Gears on a stand are round and low too, but they drive each other, and not the ground."""
    geared = {each for joint in robot.asset.joints for each in (joint.coupled0, joint.coupled1)}
    anchors = [joint for joint in robot.joints if None in robot.ends(joint)]
    count = sum(dof.joint not in geared for dof in wheels)
    if count >= 2 and len(anchors) == 1 and not robot.places(anchors[0]):
        base = next(filter(None, robot.ends(anchors[0])))
        problem = f"it welds {base.node.name}, which has {count} wheels, in place"
        yield about(anchors[0].node, "welded-wheels", problem, other=base.node.name)


def _undriven(robot: Robot, wheels: list[Dof], survey: Survey) -> Iterator[Finding]:
    """A cabinet, a chain or a ragdoll needs no drive. A robot is an articulation with a limb, or with motors' data."""
    dofs = [dof for dof in robot.dofs if dof.is_articulated and dof.block in ("angular", "linear")]
    drives = [*(dof.axis.drive for dof in robot.dofs), *(dof.joint.settings.slerp for dof in robot.dofs)]
    is_pulled = any(tendon.active and tendon.stiffness for dof in dofs for tendon in dof.joint.tendons)
    if not dofs or is_pulled or any(each.enabled and (each.stiffness or each.damping) for each in drives):
        return
    motorised = {dof for dof in dofs if _has_motor_data(dof)}
    bounded = np.array([dof in motorised or (dof in dofs and math.isfinite(dof.limits[0])) for dof in robot.dofs])
    longest = max(int(np.count_nonzero(robot.carries[body] * bounded)) for body in robot.bodies)
    if longest >= (2 if motorised else LIMB) or motorised.intersection(wheels):
        root = next(tree.articulation.node for tree in survey.trees if dofs[0].joint in tree.joints)
        problem = f"none of the {len(dofs)} joints of its articulation has a drive with gains"
        yield about(root, "no-drives", problem, other=dofs[0].joint.node.name)


def _has_motor_data(dof: Dof) -> bool:
    return bool(dof.armature) or min(dof.axis.max_velocity, dof.axis.drive.max_force) < math.inf
