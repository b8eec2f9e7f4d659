"""The Animated switch, by which a dynamic body follows its animation until it is handed over to physics."""

from bpy.types import Depsgraph, Object

from ..properties.access import has_part, physics_of
from .keyframes import current_value, is_animated

SWITCH = "physics_assets.animated"


def _is_keyed(obj: Object) -> bool:
    animation = obj.animation_data
    is_in_strip = animation is not None and bool(animation.nla_tracks) and physics_of(obj).is_property_set("animated")
    return animation is not None and (is_in_strip or is_animated(obj, SWITCH))


def switches_of(body: Object) -> list[Object]:
    """Of the body and those above it that are no bodies, the ones whose switch is on or keyed. Any can hold it."""
    found, obj = [], body
    while obj is not None and (obj == body or not has_part(obj, "body")):
        if obj.is_property_set("physics_assets") and (physics_of(obj).animated or _is_keyed(obj)):
            found.append(obj)
        obj = obj.parent
    return found


def is_always_on(switches: list[Object]) -> bool:
    return not all(map(_is_keyed, switches))


def is_on(switches: list[Object], depsgraph: Depsgraph) -> bool:
    return any(current_value(obj, SWITCH, depsgraph) for obj in switches)
