"""What the panels show that is computed: a body's mass, and a collider's real size. Kept until the next edit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bpy.types import Object, Scene

from ...model.report import AssetError
from ...model.settings.collider import PRIMITIVE_SHAPES
from ...model.settings.declaration import Vector
from .. import preview
from ..blender_types import SceneContext
from ..runtime import PROPERTY_EDIT, state

if TYPE_CHECKING:
    from ...model.shapes import Mesh, Primitive


@dataclass(frozen=True)
class Computed:
    shape: "Primitive | Mesh | None"
    """The object's own collider as one of `model.shapes`, if it is a primitive: fitted, scaled and in metres."""
    collider_count: int = 0
    mass: float = 0.0
    center: Vector = (0.0, 0.0, 0.0)
    """In metres along the body's axes."""
    inertia: Vector = (0.0, 0.0, 0.0)


class _Known(dict[int, Computed | None]):
    """By the object's `session_uid`."""


def computed(context: SceneContext, obj: Object) -> Computed | None:
    """None where the object cannot be read, which the checks explain."""
    known = state(_Known)
    if obj.session_uid not in known:
        known[obj.session_uid] = _compute(context, obj)
    return known[obj.session_uid]


def _compute(context: SceneContext, obj: Object) -> Computed | None:
    from ...model.mass import mass_properties
    from ...model.transforms import as_vector
    from ..scene.reader import read_scene

    try:
        found = read_scene(context, [obj], animation=False, physics_only=True)
    except AssetError:
        return None
    asset = found.asset
    collider = next((each for each in asset.colliders if found.objects[each.node] == obj), None)
    shape = collider.placed()[0] if collider and collider.settings.shape in PRIMITIVE_SHAPES else None
    body = next((each for each in asset.bodies if found.objects[each.node] == obj), None)
    if body is None:
        return Computed(shape)
    colliders = asset.colliders_by_body()[body]
    mass = mass_properties(body, colliders)
    return Computed(shape, len(colliders), mass.mass, as_vector(mass.center), as_vector(mass.principal()[0]))


def _forget(*_: object) -> None:
    state(_Known).clear()


def _forget_unless_playing(scene: object, *_: object) -> None:
    # A running preview updates the scene on every frame, and changes no mass.
    if state(_Known) and not (isinstance(scene, Scene) and preview.is_running(scene)):
        state(_Known).clear()


_EVENTS = ("depsgraph_update_post", "undo_post", "redo_post", "load_post")
HANDLERS = {PROPERTY_EDIT: _forget} | dict.fromkeys(_EVENTS, _forget_unless_playing)
