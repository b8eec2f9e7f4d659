"""The Blender scene to the model. The preview, the checks and both exporters all start here."""

from ...properties.access import has_physics
from .context import SceneAsset
from .scene import read_scene

__all__ = ["SceneAsset", "has_physics", "read_scene"]
