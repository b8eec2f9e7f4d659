"""The preview's rigid-body stepper: an asset in, poses out. It needs NumPy and `model`, and no Blender."""

from ..model.kinematics import JointStates
from .policy import Policy
from .simulation import Simulation, record_trajectory
from .state import SimulationError, Snapshot

__all__ = ["JointStates", "Policy", "Simulation", "SimulationError", "Snapshot", "record_trajectory"]
