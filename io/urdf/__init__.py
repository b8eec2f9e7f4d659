"""URDF, the robot description of ROS, and xacro, its macro language. Neither needs ROS here."""

from .reading.asset import read_file
from .reading.macros import declared_arguments
from .writing.asset import write_file

__all__ = ["declared_arguments", "read_file", "write_file"]
