"""A stage's units and up axis, against the model's metres, kilograms, radians and Z."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics

from ...model.settings.declaration import same_value
from ...model.settings.units import Unit
from ...model.transforms import Y_UP_TO_Z_UP, Array


class Timeline(NamedTuple):
    start: float
    """The time code at which the simulation starts."""
    rate: float
    """Time codes a second."""

    def convert(self, time_code: float, other: "Timeline") -> float:
        """The other's time code for the same moment."""
        return other.start + (time_code - self.start) / self.rate * other.rate


@dataclass(frozen=True)
class StageUnits:
    metres: float = 1.0
    kilograms: float = 1.0
    up_axis: str = "Z"

    @classmethod
    def of(cls, stage: Usd.Stage) -> Self:
        lengths, masses = UsdGeom.GetStageMetersPerUnit(stage), UsdPhysics.GetStageKilogramsPerUnit(stage)
        return cls(lengths, masses, UsdGeom.GetStageUpAxis(stage))

    def matches(self, other: "StageUnits") -> bool:
        """An operator holds its options in single precision."""
        sizes = same_value((self.metres, self.kilograms), (other.metres, other.kilograms))
        return sizes and self.up_axis == other.up_axis

    @property
    def turn(self) -> Array:
        """The 4x4 rotation from the stage's world to the model's."""
        return Y_UP_TO_Z_UP if self.up_axis == "Y" else np.eye(4)

    def factor(self, unit: Unit, *, in_radians: bool = False) -> float:
        """What a stored number is multiplied by to give the model's. USD's angles are degrees."""
        return unit.factor(self.metres, self.kilograms, 1.0 if in_radians else math.pi / 180)

    def to_model(self, world: Array) -> Array:
        """Geometry is rescaled too, so only the translation changes with the unit."""
        matrix = self.turn @ world
        matrix[:3, 3] *= self.metres
        return matrix

    def to_stage(self, world: Array) -> Array:
        return self.turn.T @ self.local_to_stage(world)

    def local_to_stage(self, local: Array) -> Array:
        matrix = local.copy()
        matrix[..., :3, 3] /= self.metres
        return matrix

    def reorder_world_axes(self, flags: tuple[bool, bool, bool]) -> tuple[bool, bool, bool]:
        """Flags by world axis, in either direction."""
        x, y, z = flags
        return (x, z, y) if self.up_axis == "Y" else flags
