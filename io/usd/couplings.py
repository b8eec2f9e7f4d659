"""The numbers of mimics and tendons, whose units depend on whether each joint turns or slides."""

import math
from dataclasses import replace

from ...model.asset import Joint
from ...model.settings import TendonSettings
from ...model.settings.joint import Mimic
from .units import StageUnits

DEGREE = math.pi / 180


def _slides(joint: Joint) -> bool:
    return joint.settings.kind == "PRISMATIC"


def _position_unit(joint: Joint, units: StageUnits) -> float:
    return units.metres if _slides(joint) else DEGREE


def _ratio_unit(joint: Joint, units: StageUnits) -> float:
    return _position_unit(joint, units) / _position_unit(joint.leader or joint, units)


def mimic_from_stage(stored: Mimic, joint: Joint, units: StageUnits, *, is_physx: bool) -> Mimic:
    """`stored` is what the rows of either schema gave. PhysX's law is position + gearing × leader + offset = 0."""
    sign = -1.0 if is_physx else 1.0
    offset = sign * stored.angular_offset / DEGREE * _position_unit(joint, units) + 0.0
    return replace(
        stored,
        ratio=sign * stored.ratio * _ratio_unit(joint, units),
        angular_offset=0.0 if _slides(joint) else offset,
        linear_offset=offset if _slides(joint) else 0.0,
    )


def mimic_to_stage(joint: Joint, units: StageUnits, *, is_physx: bool) -> Mimic:
    mimic, sign = joint.settings.mimic, -1.0 if is_physx else 1.0
    offset = mimic.linear_offset if _slides(joint) else mimic.angular_offset
    return replace(
        mimic,
        ratio=sign * mimic.ratio / _ratio_unit(joint, units),
        angular_offset=sign * offset / _position_unit(joint, units) * DEGREE,
    )


def _tendon_units(joint: Joint, units: StageUnits) -> tuple[float, float]:
    """Of the gearing, a length for each degree, and of the leverage, a torque for each force; on a slider, none."""
    return (1.0, 1.0) if _slides(joint) else (units.metres / DEGREE, units.metres)


def tendon_from_stage(stored: TendonSettings, joint: Joint, units: StageUnits) -> TendonSettings:
    gearing, leverage = _tendon_units(joint, units)
    return replace(stored, gearing=stored.gearing * gearing, force_coefficient=stored.force_coefficient * leverage)


def tendon_to_stage(tendon: TendonSettings, joint: Joint, units: StageUnits) -> TendonSettings:
    gearing, leverage = _tendon_units(joint, units)
    return replace(tendon, gearing=tendon.gearing / gearing, force_coefficient=tendon.force_coefficient / leverage)
