"""The preview's rigid-body stepper: an asset in, poses out. It needs NumPy and `model`, and no Blender."""

from .simulation import JointStates, Simulation
from .state import SimulationError, Snapshot
from .trajectory import record_trajectory

__all__ = ["JointStates", "Simulation", "SimulationError", "Snapshot", "record_trajectory"]
