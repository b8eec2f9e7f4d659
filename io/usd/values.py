"""One setting's value, between the model and a USD attribute."""

import math
from typing import Any

import numpy as np
from pxr import Gf

from ...model.settings import MaterialSettings
from ...model.settings.body import ConstantForce
from ...model.settings.declaration import Setting, settings_of
from ...model.settings.joint import Drive
from ...model.transforms import (
    Array,
    euler_from_rotation,
    quaternion_from_rotation,
    rotation_from_euler,
    rotation_from_quaternion,
)
from .tables import Row
from .units import StageUnits

# Writers say "no limit" with the largest float, rescaled by whatever units they met.
PRACTICALLY_INFINITE = 1e30
VECTOR_TYPES = ("vector3f", "point3f", "float3")


def stored_factor(row: Row, settings: object, units: StageUnits) -> float:
    """Stored value × this = the model's value."""
    unit = settings_of(type(settings))[row.setting].unit
    if isinstance(settings, Drive) and settings.mode == "ACCELERATION" and row.setting in ("stiffness", "damping"):
        return unit.factor(radians=math.pi / 180)
    if isinstance(settings, ConstantForce) and settings.mode == "ACCELERATION":
        return units.metres if row.setting == "force" else 1.0
    if isinstance(settings, MaterialSettings) and settings.compliant_acceleration and row.setting != "density":
        return 1.0
    return units.factor(unit, in_radians=row.in_radians)


def rotation_of(quaternion: Gf.Quatf | Gf.Quatd) -> Array:
    return rotation_from_quaternion(np.array([*quaternion.imaginary, quaternion.real]))


def quaternion_of(rotation: Array) -> Gf.Quatf:
    x, y, z, w = quaternion_from_rotation(rotation).tolist()
    return Gf.Quatf(w, x, y, z)


def decode(row: Row, declared: Setting, stored: Any, factor: float) -> object:
    """The model's value. Raises ValueError, TypeError or AttributeError for one that makes no sense."""
    if row.tokens:
        for choice, token in row.tokens.items():
            if token == stored:
                return choice
        raise ValueError(f"it is none of {', '.join(row.tokens.values())}")
    if row.type in ("bool", "string"):
        return type(declared.default)(stored)
    if row.type == "not":
        return not stored
    if row.type == "first":
        if not len(stored):
            raise ValueError("it is empty")
        stored = stored[0]
    if row.type == "axes":
        return tuple(bool(int(stored) >> axis & 1) for axis in range(3))
    if row.type == "rotation":
        return euler_from_rotation(_without_nan(rotation_of(stored))) if stored.GetLength() else None
    if row.type in VECTOR_TYPES:
        x, y, z = _without_nan(stored)
        if (x, y, z) == row.off:
            return None
        return tuple(_in_range(declared, _finite(each) * factor) for each in (x, y, z))
    number = _without_nan(float(stored))
    if abs(number) >= PRACTICALLY_INFINITE:
        number = math.copysign(math.inf, number)
    if number == row.off or (row.off is not None and row.off < 0 and number < 0 <= declared.minimum):
        return declared.default
    if row.type in ("int", "uint"):
        return _in_range(declared, int(_finite(number)))
    if declared.default is None and number == math.inf:
        return None
    unbounded = declared.has_switch or row.setting in ("lower", "upper")
    return _in_range(declared, (number if unbounded else _finite(number)) * factor)


def _without_nan(value: Any) -> Any:
    if np.isnan(value).any():
        raise ValueError("it is not a number")
    return value


def _finite(number: float) -> float:
    if math.isinf(number):
        raise ValueError("it is infinite")
    return number


def _in_range(declared: Setting, number: float) -> float:
    if number < declared.minimum:
        raise OutOfRangeError(f"it is below {declared.minimum:g}")
    if number > declared.maximum:
        raise OutOfRangeError(f"it is above {declared.maximum:g}", declared.maximum)
    return number


class OutOfRangeError(ValueError):
    """Too large a value is clamped to `nearest`; too small a one has no meaning, and takes the default."""

    def __init__(self, message: str, nearest: float | None = None) -> None:
        super().__init__(message)
        self.nearest = nearest


def encode(row: Row, value: Any, factor: float) -> object:
    """The stored value, for a model's value that is not None."""
    if row.tokens:
        return row.tokens[value]
    if row.type == "not":
        return not value
    if row.type == "first":
        return [value / factor]
    if row.type == "axes":
        return sum(locked << axis for axis, locked in enumerate(value))
    if row.type == "rotation":
        return quaternion_of(rotation_from_euler(value))
    if row.type in VECTOR_TYPES:
        return Gf.Vec3f(*(each / factor for each in value))
    if row.type in ("float", "double"):
        return value / factor
    return value


def off_value(row: Row) -> object:
    """The stored value that means None in the model; None if only leaving the attribute out says that."""
    if row.type == "rotation":
        return Gf.Quatf(0, 0, 0, 0)
    return Gf.Vec3f(*row.off) if row.type in VECTOR_TYPES and row.off else row.off
