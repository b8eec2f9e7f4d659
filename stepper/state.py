"""Everything that changes as a simulation runs, so that a copy of it can be continued."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..model.report import AssetError
from ..model.transforms import Array
from .bodies import Masses, Motion
from .collision import DetectorState, Manifolds
from .constraints.contacts import ContactMemory
from .constraints.grab import Grab
from .constraints.joints import JointMemory
from .handover import NO_HANDOVER, Handover
from .table import Table

WAKE_TIME = 0.4
"""s. How long a body must be calm before it sleeps, as in PhysX."""


class SimulationError(AssetError):
    """A body's motion stopped being finite. The simulation stays at its last good step."""


@dataclass(eq=False)
class Sleep(Table):
    awake: Array
    """True only for dynamic bodies."""
    island: Array
    """The label with which a body fell asleep."""
    countdown: Array
    drift: Array
    """(6, n) the summed velocities."""

    def wake(self, bodies: Array, dynamic: Array) -> None:
        """Wake these, and all that fell asleep with them, for the full time."""
        bodies = bodies[dynamic.take(bodies)]
        roused = np.zeros(len(dynamic), bool)
        roused[self.island.take(bodies[~self.awake.take(bodies)])] = True
        roused = roused.take(self.island) & dynamic & ~self.awake
        roused[bodies] = True
        self.awake |= roused
        self.countdown[roused] = np.maximum(self.countdown[roused], WAKE_TIME)
        self.drift[:, roused] = 0


@dataclass(eq=False)
class Pace(Table):
    """What bodies that are solved in joint coordinates carry from one step to the next."""

    acceleration: Array
    """(6, n) of the axes of the joint that each body hangs on, in the last substep."""
    age: Array
    """Half the length of that substep: how old the speeds are."""
    halvings: Array
    """How many times the step is to be halved for its first substep."""


@dataclass(eq=False)
class State:
    masses: Masses
    """Replaced when a collider moves within its body, and never written to."""
    motion: Motion
    sleep: Sleep
    contacts: ContactMemory
    joints: JointMemory
    stabilised_inertia: Array
    """(3, n) the inertia that each body last turned with: its own, or more under tension."""
    pace: Pace
    ballast: Array
    """(n,) the factor on each body's mass in the sweeps. Never written to."""
    swept_until: Array
    """(n,) the time until which the direct solver, having failed on a body, is not tried again. Never written to."""
    time: float = 0.0
    """At the end of the last step."""
    last_step: float = 0.0
    """Its length."""
    before: tuple[Array, Array] | None = None
    """Positions and orientations at its start, if anything moved in it."""
    deepest: float = 0.0
    """The deepest overlap that the last step began with, as a share of what would get a note."""
    disturbed: frozenset[int] = frozenset()
    """Bodies that were put somewhere else since, and wake what they now touch."""
    collider_poses: dict[int, Array] = field(default_factory=dict)
    grab: Grab | None = None
    handover: Handover = NO_HANDOVER
    upcoming: tuple[Array, Manifolds] | None = None
    """The contacts for the next step, if the last one had to find them, and the bodies that were awake for it."""

    def copy(self) -> "State":
        # The contacts, `before` and `upcoming` are replaced by each step, and never written to.
        own = {
            name: getattr(self, name).copy()
            for name in ("motion", "sleep", "joints", "stabilised_inertia", "pace", "collider_poses")
        }
        own["grab"] = self.grab and copy.copy(self.grab)
        return State(**vars(self) | own)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A moment to go back to with `Simulation.restore`."""

    time: float
    state: State
    detector: DetectorState
    destinations: dict[int, Array]

    @property
    def nbytes(self) -> int:
        """The memory that it holds on to, at most."""
        return _size_of(self) - _size_of(self.state.masses)

    def equals(self, other: "Snapshot") -> bool:
        return _are_equal(self, other)


def _are_equal(first: Any, second: Any) -> bool:
    """Quick for two snapshots of one moment, which share their parts."""
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, np.ndarray):
        return first.shape == second.shape and bool((first == second).all())
    if hasattr(first, "__dict__"):
        first, second = vars(first), vars(second)
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_are_equal(first[key], second[key]) for key in first)
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_are_equal, first, second))
    return first == second


def _size_of(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, tuple):
        return sum(map(_size_of, value))
    parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    # Most parts are arrays, and this is asked on every frame.
    return 8 + sum([each.nbytes if type(each) is np.ndarray else _size_of(each) for each in parts.values()])
