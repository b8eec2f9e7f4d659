"""Dynamic bodies that follow their animation for a while, and are kinematic for that long."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from ..model.asset import Joint
from ..model.seating import seated
from ..model.transforms import Array
from .bodies import Bodies


@dataclass(frozen=True, eq=False)
class Handover:
    animated: frozenset[int] = frozenset()
    seats: dict[int, Array] = field(default_factory=dict)
    """By joint: the pose of frame 1 in frame 0 in which the animation left it."""

    def bodies(self, bodies: Bodies) -> Bodies:
        if not self.animated:
            return bodies
        held = np.isin(np.arange(len(bodies.mass)), list(self.animated))
        return dataclasses.replace(
            bodies,
            dynamic=bodies.dynamic & ~held,
            kinematic=bodies.kinematic | held,
            gravity=bodies.gravity * ~held,
            free=bodies.free * ~held,
            thrust=bodies.thrust * ~held,
            push_out=np.where(held, np.inf, bodies.push_out),
        )

    def joints(self, joints: list[Joint]) -> list[Joint]:
        return [seated(joint, self.seats[at]) if at in self.seats else joint for at, joint in enumerate(joints)]


NO_HANDOVER = Handover()
