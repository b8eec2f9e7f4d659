"""The model into the Blender scene. Both importers end here."""

from .scene import write_asset

__all__ = ["write_asset"]
