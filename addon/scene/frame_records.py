"""An object's record of its transform and its mesh, by which `following` tells later what an edit did to them.

The record lies in the object, since Blender stores an undo step before it calls any handler. A step that is returned to
therefore still shows what is left to follow.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...model.geometry.landmarks import landmarks, map_between
from ...model.geometry.primitives import fitted, is_fitted
from ...model.reframing import carried_collider
from ...model.settings import ColliderSettings
from ...model.settings.collider import PRIMITIVE_SHAPES
from ...model.transforms import Array, decompose, rotation_from_euler, shear
from ..blender_types import items_of
from ..properties.access import has_part, has_physics, physics_of
from ..properties.generated import to_model
from ..properties.stored import StoredCollider
from .authored import is_previewing
from .meshes import mesh_of, read_array
from .placement import WorldMatrices
from .timeline import may_be_animated

RECORD_KEY = "_frame_record"
PRIMITIVE_PRIMS = ("Cube", "Sphere", "Capsule", "Cylinder", "Cone", "Plane")
DIRECTED_BLOCKS = ("constant_force", "surface_velocity")
SHEAR = 1e-3


@dataclass(frozen=True)
class Record:
    basis: Array
    world: Array
    vertex_count: int = 0
    wraps: bool = False
    """The primitive collider is just what a fit to the mesh would give."""
    landmarks: Array = field(default_factory=lambda: np.zeros((0, 3)))


def follows_mesh(obj: Object) -> bool:
    """An imported primitive does unless told otherwise, also in a file from before there was a switch."""
    physics = physics_of(obj)
    if physics.collider.is_property_set("follow"):
        return physics.collider.follow
    return was_primitive_prim(obj)


def was_primitive_prim(obj: Object) -> bool:
    return physics_of(obj).is_property_set("usd") and physics_of(obj).usd.prim_type in PRIMITIVE_PRIMS


def while_editing(
    obj: Object, settings: ColliderSettings, vertices: Array, world: Array, scale: float
) -> ColliderSettings:
    """What the collider will be once Edit Mode is left. All is in metres, of which a Blender unit has `scale`."""
    before, stored = read_record(obj), physics_of(obj).collider
    if before is None or not len(vertices) or obj.modifiers or not (stored.fit or follows_mesh(obj)):
        return settings
    change = None
    if before.vertex_count == len(vertices):
        change = map_between(before.landmarks * scale, landmarks(vertices), [np.eye(4)])
    return after_mesh_edit(settings, change, before, vertices, world)


def after_mesh_edit(
    settings: ColliderSettings, change: Array | None, before: Record, vertices: Array, world: Array
) -> ColliderSettings:
    if settings.shape not in PRIMITIVE_SHAPES:
        return settings
    if change is not None and is_regular(world):
        # A shape that the edit shears, as sliding one face of a box does, has no reason to turn.
        axes = rotation_from_euler(settings.rotation)
        if not before.wraps or shear((world @ change)[:3, :3] @ axes) <= SHEAR + shear(world[:3, :3] @ axes):
            return carried_collider(settings, change, world)
    return fitted(settings, vertices, decompose(world)[1]) if before.wraps else settings


def needs_record(obj: Object) -> bool:
    # Linked data cannot be edited, and the mesh of an override is linked too.
    return has_physics(obj) and not (obj.library or obj.override_library)


def record_of(obj: Object, vertices: Array, matrices: WorldMatrices) -> Record:
    basis = np.array(obj.matrix_basis)
    # Blender has not evaluated the objects of a file that has just been opened.
    world = matrices.of(obj) if is_still(obj) else np.array(obj.matrix_world)
    if not len(vertices):
        return Record(basis, world)
    wraps = has_part(obj, "collider") and _wraps(obj, physics_of(obj).collider, vertices, world)
    return Record(basis, world, len(vertices), wraps, landmarks(vertices))


def _wraps(obj: Object, stored: StoredCollider, vertices: Array, world: Array) -> bool:
    if stored.shape not in PRIMITIVE_SHAPES or stored.fit:
        return stored.fit
    return follows_mesh(obj) and is_fitted(to_model(stored, ColliderSettings, 1), vertices, decompose(world)[1])


def stored_vertices(obj: Object) -> Array:
    """As stored, without modifiers. Where the object has nothing that could follow them, they are not read."""
    mesh, physics = mesh_of(obj), physics_of(obj)
    is_primitive = has_part(obj, "collider") and physics.collider.shape in PRIMITIVE_SHAPES
    parts = [getattr(physics, name) for name in ("body", "collider") if has_part(obj, name)]
    switches = ("use_center_of_mass", "use_inertia", "use_principal_axes", "local_velocity", "use_spin_axis")
    is_placed = any(getattr(part, name, False) for part in parts for name in switches)
    is_directed = has_part(obj, "body") and any(
        physics.body.is_property_set(name) and getattr(physics.body, name).enabled for name in DIRECTED_BLOCKS
    )
    if mesh is None or not (is_primitive or is_placed or is_directed):
        return np.zeros((0, 3))
    return read_array(mesh.vertices, "co", 3, np.float32).astype(float)


def read_record(obj: Object) -> Record | None:
    stored = items_of(physics_of(obj)).get(RECORD_KEY)
    values = np.array([] if stored is None else list(stored), float)
    if len(values) < 34 or (len(values) - 34) % 3:
        return None
    basis, world = values[:32].reshape(2, 4, 4)
    return Record(basis, world, int(values[32]), bool(values[33]), values[34:].reshape(-1, 3))


def write_record(obj: Object, record: Record) -> None:
    parts = (record.basis, record.world, [record.vertex_count, record.wraps], record.landmarks)
    items_of(physics_of(obj))[RECORD_KEY] = np.concatenate([np.ravel(each) for each in parts]).tolist()


def lineage(obj: Object | None) -> Iterator[Object]:
    while obj is not None:
        yield obj
        obj = obj.parent


def is_still(obj: Object) -> bool:
    """Whether its world matrix follows from the stored transforms alone."""
    return not any(
        each.animation_data or each.type == "CURVE" or may_be_animated(each) or is_previewing(each)
        for each in lineage(obj)
    )


def is_regular(matrix: Array) -> bool:
    return bool(np.isfinite(matrix).all()) and abs(np.linalg.det(matrix[:3, :3])) > 1e-30
