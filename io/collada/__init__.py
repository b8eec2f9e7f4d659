"""COLLADA 1.4 and 1.5 with the PhysX 3 extension: documents to the model and back."""

from .reading.asset import POSE_CHAINS, read_file
from .writing.asset import write_file

__all__ = ["POSE_CHAINS", "read_file", "write_file"]
