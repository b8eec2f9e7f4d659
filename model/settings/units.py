"""The physical units of settings, with the dimensions that a file boundary needs to convert them."""

from enum import Enum


class Unit(Enum):
    """A symbol, and the powers of length, mass and angle in it. Time is in seconds everywhere."""

    NONE = ("", 0, 0, 0)
    TIME = ("s", 0, 0, 0)
    RATE = ("1/s", 0, 0, 0)
    LENGTH = ("m", 1, 0, 0)
    VELOCITY = ("m/s", 1, 0, 0)
    ACCELERATION = ("m/s²", 1, 0, 0)
    ANGLE = ("rad", 0, 0, 1)
    ANGULAR_VELOCITY = ("rad/s", 0, 0, 1)
    ANGLE_PER_LENGTH = ("rad/m", -1, 0, 1)
    MASS = ("kg", 0, 1, 0)
    DENSITY = ("kg/m³", -3, 1, 0)
    INERTIA = ("kg·m²", 2, 1, 0)
    ENERGY_PER_MASS = ("J/kg", 2, 0, 0)
    FORCE = ("N", 1, 1, 0)
    TORQUE = ("N·m", 2, 1, 0)
    STIFFNESS = ("N/m", 0, 1, 0)
    DAMPING = ("N·s/m", 0, 1, 0)
    ANGULAR_STIFFNESS = ("N·m/rad", 2, 1, -1)
    ANGULAR_DAMPING = ("N·m·s/rad", 2, 1, -1)
    SPEED_PER_FORCE = ("m/s per N", 0, -1, 0)
    SPIN_PER_TORQUE = ("rad/s per N·m", -2, -1, 1)

    def __init__(self, symbol: str, length: int, mass: int, angle: int) -> None:
        self.symbol = symbol
        self.length = length
        self.mass = mass
        self.angle = angle

    def factor(self, metres: float = 1.0, kilograms: float = 1.0, radians: float = 1.0) -> float:
        """What a stored number is multiplied by to give SI, given the size of each stored base unit."""
        return metres**self.length * kilograms**self.mass * radians**self.angle
