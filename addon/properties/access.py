"""Which parts an object has. Panels and polls ask, so this must load without the model."""

from typing import Any

PARTS = ("body", "collider", "joint", "articulation")


def has_part(obj: Any, part: str) -> bool:
    # Asking first avoids creating empty property groups on every object in the scene.
    if not obj.is_property_set("physics_assets"):
        return False
    physics = obj.physics_assets
    return physics.is_property_set(part) and getattr(physics, part).enabled


def has_physics(obj: Any) -> bool:
    return obj.is_property_set("physics_assets") and any(has_part(obj, part) for part in PARTS)
