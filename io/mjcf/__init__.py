"""MJCF, the format of MuJoCo. MuJoCo itself reads it, and writing it needs no library."""

from .reading.asset import read_file
from .writing.asset import build_document, write_file
from .writing.output import Document

__all__ = ["Document", "build_document", "read_file", "write_file"]
