"""The preview's rigid-body stepper: an asset in, poses out. It needs NumPy and `model`, and no Blender."""

from .joint_states import JointStates
from .simulation import Simulation
from .state import SimulationError, Snapshot
from .trajectory import record_trajectory

__all__ = ["JointStates", "Simulation", "SimulationError", "Snapshot", "record_trajectory"]
