"""What every engine offers: an asset and each frame's input go in, and frames come out.

Bodies, colliders and joints are named by their places in the asset's lists. All values are in SI units and world space.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from ..model.algebra import are_same, rotation_of
from ..model.asset import Asset
from ..model.kinematics import JointStates
from ..model.report import AssetError, Entry, Report
from ..model.settings.declaration import Vector
from ..model.transforms import Array


class UnstableError(AssetError):
    """The engine's own numbers have blown up, so it cannot go on."""


class Pull(NamedTuple):
    """The user's drag on a body."""

    body: int
    point: Vector
    """The point that is held, in the pose of the body's node."""
    target: Vector


@dataclass(eq=False)
class FrameInput:
    """How things are to be at the end of one frame."""

    bodies: dict[int, Array] = field(default_factory=dict)
    """The poses of the nodes of kinematic and static bodies."""
    colliders: dict[int, Array] = field(default_factory=dict)
    """The poses of colliders' nodes, each in its body's node."""
    targets: dict[tuple[int, str], float] = field(default_factory=dict)
    """Drive targets, by joint and dotted path."""
    pull: Pull | None = None
    animated: dict[int, Array] = field(default_factory=dict)
    """The poses of the nodes of those dynamic bodies that follow their animation in this frame."""

    def equals(self, other: "FrameInput") -> bool:
        return (self.targets, self.pull) == (other.targets, other.pull) and all(
            own.keys() == theirs.keys() and all(are_same(own[index], theirs[index]) for index in own)
            for own, theirs in (
                (self.bodies, other.bodies),
                (self.colliders, other.colliders),
                (self.animated, other.animated),
            )
        )


class Contacts(NamedTuple):
    points: Array
    """(c, 3)."""
    normals: Array


@dataclass(frozen=True, eq=False)
class Frame:
    """An asset at one moment. Arrays are in the order of its bodies, and must not be written to."""

    positions: Array
    """(n, 3) of each body's node."""
    orientations: Array
    """(n, 4) quaternions x, y, z, w."""
    linear_velocities: Array
    """(n, 3) of each centre of mass."""
    angular_velocities: Array
    asleep: Array
    masses: Array
    joints: JointStates
    contacts: Contacts | None = None
    """Only where they were asked for, since finding them costs as much as a step."""
    notes: tuple[Entry, ...] = ()
    """What the engine has to tell the user that it has not told before."""

    @property
    def nbytes(self) -> int:
        parts = (*vars(self).values(), *vars(self.joints).values(), *(self.contacts or ()))
        return sum([each.nbytes for each in parts if isinstance(each, np.ndarray)])

    def poses(self) -> Array:
        """(n, 4, 4) of each body's node."""
        return poses_of(self.positions, self.orientations)


def poses_of(positions: Array, orientations: Array) -> Array:
    poses = np.zeros((len(positions), 4, 4))
    poses[:, :3, :3], poses[:, :3, 3], poses[:, 3, 3] = rotation_of(orientations.T).transpose(2, 0, 1), positions, 1
    return poses


class Checkpoint(Protocol):
    """An engine's whole state at one moment."""

    @property
    def nbytes(self) -> int: ...


class EngineSettings(NamedTuple):
    physx_python: str = ""
    tune_solver: bool = True
    """As the option of the USD export."""


class Engine(ABC):
    """Runs in the worker process. The methods that are not abstract are abilities that an engine may lack."""

    title: ClassVar[str]
    can_go_back: ClassVar[bool] = False
    """It has `save` and `restore`. Without them, going back starts the run again, and no frame is run ahead."""
    can_drag: ClassVar[bool] = False
    """It obeys `FrameInput.pull`, and has `drop`."""
    can_retune: ClassVar[bool] = False
    """Its `retune` takes all the live settings. Otherwise it is called only for new drive targets."""
    lacks: ClassVar[str] = ""
    """What else the user should know that it cannot do."""

    @classmethod
    def prepare(cls, asset: Asset, report: Report, settings: EngineSettings) -> dict[str, object]:
        """Runs in the caller's process, which has Blender's libraries. Returns more arguments for `__init__`."""
        return {}

    @abstractmethod
    def __init__(self, asset: Asset) -> None: ...

    @abstractmethod
    def step(self, time: float, frame_input: FrameInput) -> None:
        """Simulate until `time`, in seconds since the start."""

    @abstractmethod
    def frame(self, *, with_contacts: bool) -> Frame: ...

    def save(self) -> Checkpoint:
        raise self._lacks("go back")

    def restore(self, checkpoint: Checkpoint) -> None:
        raise self._lacks("go back")

    def retune(self, asset: Asset) -> None:
        """Go on with the gains, limits, materials and gravity of an asset that has the same parts."""
        raise self._lacks("change settings while it runs")

    def drop(self, pull: Pull) -> None:
        """With no time passing, take a held body as near to the target as its joints allow, and leave it at rest."""
        raise self._lacks("drag bodies")

    def _lacks(self, ability: str) -> AssetError:
        return AssetError(f"the {self.title} engine cannot {ability}")
