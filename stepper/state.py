"""Everything that changes as a simulation runs."""

from dataclasses import dataclass
from typing import Any

from ..model.report import AssetError


class SimulationError(AssetError):
    """A body's motion stopped being finite. The simulation stays at its last good step."""


@dataclass(frozen=True)
class Snapshot:
    state: Any
    nbytes: int
