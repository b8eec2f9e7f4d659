"""MJCF, the format of MuJoCo. MuJoCo itself reads it, and writing it needs no library."""

from .writing.asset import write_file

__all__ = ["write_file"]
