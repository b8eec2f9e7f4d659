"""Gears and racks: a weighted sum of the coordinates of two other joints stays constant.

    gear:  ratio θ₀ + θ₁ = constant        rack and pinion:  θ − ratio · travel = constant

As in PhysX the row pushes on the two geared bodies only, and not on what carries their axles.
"""

from dataclasses import dataclass

import numpy as np

from ...model.asset import Joint
from ...model.report import Report
from ...model.transforms import Array
from ..bodies import Motion
from ..table import Table
from .joint_axes import place_frames, six_axes
from .joint_table import JointTable
from .rows import Coordinates

_SLIDE, _TURN = 0, 3
_COUPLED_KINDS = {"GEAR": ("REVOLUTE", "REVOLUTE"), "RACK_AND_PINION": ("REVOLUTE", "PRISMATIC")}


@dataclass(eq=False)
class Couplings(Table):
    """(2, k) for the two coupled joints of each joint; the weights are zero where it couples none."""

    joint: Array
    axis: Array
    side: Array
    """The side of the coupled joint that the geared body is on."""
    weight: Array

    def is_rack(self) -> Array:
        return self.axis[1] < _TURN


def read_couplings(joints: list[Joint], table: JointTable, dynamic: Array, report: Report) -> Couplings:
    """Also makes each coupling's two bodies, in `table`, those that it gears."""
    shape = (2, len(joints))
    couplings = Couplings(np.zeros(shape, int), np.full(shape, _TURN), np.zeros(shape, int), np.zeros(shape))
    number = {joint: index for index, joint in enumerate(joints)}
    for index, joint in enumerate(joints):
        settings, coupled = joint.settings, (joint.coupled0, joint.coupled1)
        kinds = _COUPLED_KINDS.get(settings.kind)
        if kinds is None:
            continue
        if not all(
            each in number and each.settings.kind in (kind, "D6") for each, kind in zip(coupled, kinds, strict=True)
        ):
            report.dropped(
                joint.node.name,
                "kind",
                f"not simulated: it must name a {kinds[0].lower()} joint and a {kinds[1].lower()} joint",
            )
            continue
        weights = (settings.gear_ratio, 1.0) if settings.kind == "GEAR" else (1.0, -settings.rack_ratio)
        own = table.bodies[:, index].tolist()
        for end, other in enumerate(number[each] for each in coupled if each):
            bodies = table.bodies[:, other].tolist()
            side = max((1, 0), key=lambda side: (dynamic[bodies[side]], bodies[side] == own[end], bodies[side] in own))
            table.bodies[end, index] = bodies[side]
            couplings.joint[end, index], couplings.side[end, index] = other, side
            couplings.weight[end, index] = weights[end] * (1 if side else -1)
            if kinds[end] == "PRISMATIC":
                couplings.axis[end, index] = _SLIDE + table.locked[:3, other].argmin()
    return couplings


def coupled_coordinates(
    couplings: Couplings, coupled: JointTable, motion: Motion, last: Array, duration: float
) -> tuple[Coordinates, Array]:
    """The weighted sum, and its (2, k) terms, which count turns from `last`. `coupled` holds the 2 k coupled joints."""
    axes = six_axes(coupled, place_frames(coupled, motion), motion, last.ravel(), duration)
    axis, item = couplings.axis, np.arange(couplings.axis.size).reshape(2, -1)
    terms = axes.position[axis, item]
    jacobian = axes.jacobian[axis, couplings.side, :, item].swapaxes(1, 2) * couplings.weight[:, None]
    position, rate = (couplings.weight * terms).sum(0), (couplings.weight * axes.rate[axis, item]).sum(0)
    return Coordinates(position[None], rate[None], jacobian[None]), terms
