"""Every setting, declared once with its name, unit, default, range and description."""

from .body import BodySettings
from .collider import ColliderSettings
from .joint import ArticulationSettings, JointSettings, TendonSettings
from .scene import GroupSettings, MaterialSettings, SceneSettings

__all__ = [
    "ArticulationSettings",
    "BodySettings",
    "ColliderSettings",
    "GroupSettings",
    "JointSettings",
    "MaterialSettings",
    "SceneSettings",
    "TendonSettings",
]
