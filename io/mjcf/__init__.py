"""MJCF, the format of MuJoCo. MuJoCo itself reads it, and writing it needs no library."""

from .opening import read_file
from .writing.asset import write_file

__all__ = ["read_file", "write_file"]
