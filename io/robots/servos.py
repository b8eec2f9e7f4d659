"""MuJoCo's affine actuators and springs as drives, whether they come from MJCF or from USD that was made of it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeVar

from ...model.settings.joint import AngularDrive, LinearDrive
from ...model.transforms import Numbers

Key = TypeVar("Key")
GAINS = 4
"""How many of `drive_values` come before the targets."""


class Servo(NamedTuple):
    """force = pull - stiffness × position - damping × velocity. With no gains it is a motor."""

    stiffness: float = 0.0
    damping: float = 0.0
    pull: float = 0.0
    max_force: float = math.inf
    damping_ratio: float = 0.0
    """Where the file gives that in place of a damping."""

    @classmethod
    def of_actuator(
        cls, gain: float, bias: Sequence[float], control: float, controls: Numbers | None, forces: Numbers | None
    ) -> Self:
        """`controls` and `forces` are its ranges, where it has them."""
        most = math.inf if forces is None else float(max(map(abs, forces)))
        if controls is not None and not (bias[1] or bias[2]):
            most = min(most, float(max(abs(gain * each + bias[0]) for each in controls)))
        return cls(-bias[1] + 0.0, -bias[2] + 0.0, gain * control + bias[0], most)


def drive_values(drive: LinearDrive | AngularDrive) -> list[float]:
    """What tells whether a drive has been edited since its import."""
    gains = [float(drive.enabled) * (1 if drive.mode == "FORCE" else 2), drive.stiffness, drive.damping]
    return [*gains, min(drive.max_force, 1e30), drive.target_position, drive.target_velocity]


def shares_of(servo: Servo, terms: Mapping[Key, float]) -> dict[Key, Servo]:
    """A servo on the length Σ term × position, as one on each joint. It is exact while the joints move alike."""
    total = sum(map(abs, terms.values()))
    return {
        key: Servo(
            servo.stiffness * abs(term) * total,
            servo.damping * abs(term) * total,
            servo.pull * term,
            servo.max_force * abs(term),
            servo.damping_ratio,
        )
        for key, term in terms.items()
    }


def set_drive(
    drive: LinearDrive | AngularDrive, servos: Sequence[Servo], *, ref: float = 0.0, max_force: float = math.inf
) -> None:
    """The sum of all that act on a joint, whose position in MuJoCo is `ref` at our zero. A motor is a force limit."""
    with_gains = [each for each in servos if each.stiffness or each.damping]
    drive.max_force = min(sum(each.max_force for each in with_gains or servos) or math.inf, max_force)
    if not with_gains:
        return
    drive.enabled = True
    drive.stiffness, drive.damping, pull = (sum(each[place] for each in with_gains) for place in range(3))
    if drive.stiffness:
        drive.target_position = pull / drive.stiffness - ref
    else:
        drive.target_velocity = pull / drive.damping
