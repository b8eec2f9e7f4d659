"""The Blender scene to the model. The preview, the checks and both exporters all start here."""

from .context import SceneAsset
from .scene import read_scene
from .scope import has_physics

__all__ = ["SceneAsset", "has_physics", "read_scene"]
