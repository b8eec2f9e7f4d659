"""What the tools for doors, drawers, wheels and chains share: their parts' surfaces, physics and joints."""

import math
from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.geometry.cooking import SURFACE_SHAPES
from ...model.geometry.triangles import with_faces
from ...model.report import AssetError
from ...model.shapes import Mesh
from ...model.transforms import Array, compose
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..properties.stored import StoredJoint
from ..scene.placement import unit_scale
from ..scene.reader import SceneAsset, read_scene
from .bodies import add_body, add_compounds
from .colliders import add_collider
from .objects import Family, Geometry, body_of, current_scene, editable_physics, lineage


def read_physics() -> SceneAsset:
    return read_scene(current_context(), physics_only=True, animation=False)


def up_direction() -> Array:
    gravity = np.array(current_scene().gravity)
    return -gravity / np.linalg.norm(gravity) if gravity.any() else np.array([0.0, 0, 1])


def gravity_strength() -> float:
    """In m/s². Things that are rigged without gravity are rigged for the Earth's."""
    scene = current_scene()
    return scene.gravity.length * unit_scale(scene) or 9.81


def frame_along(origin: Array, x: Array, z: Array) -> Array:
    """From two unit vectors at right angles."""
    return compose(origin, np.column_stack([x, np.cross(z, x), z]))


def members_of(root: Object, family: Family, others: Iterable[Object] = ()) -> list[Object]:
    """The objects that move with `root`, once the `others` are bodies of their own."""
    below = {each for each in others if each != root and root in lineage(each)}
    return [each for each in family.compound(root) if below.isdisjoint(lineage(each))]


def surface_of(members: list[Object], geometry: Geometry) -> Mesh:
    """What is seen of the first of the objects and those that move with it, or else what only collides."""
    mesh = geometry.surface(each for each in members if not each.hide_render) or geometry.surface(members)
    if mesh and not np.isfinite(mesh.vertices).all():
        raise AssetError(f"{members[0].name}: its transform or one of its vertices is not a number")
    if mesh is None or not len((mesh := with_faces(mesh, np.ones(len(mesh.triangles), bool))).triangles):
        raise AssetError(f"{members[0].name}: there are no faces on it or below it to take its shape from")
    return mesh


def joints_in_scene() -> dict[Object, StoredJoint]:
    return {obj: physics_of(obj).joint for obj in current_scene().objects if has_part(obj, "joint")}


def refuse_unfit(holder: Object | None, parts: list[Object], family: Family) -> None:
    """Called before anything is changed."""
    in_scene = set(current_scene().objects)
    for obj in filter(None, (holder, *parts)):
        if obj not in in_scene:
            raise AssetError(f"{obj.name}: it is not in this scene")
        if has_part(obj, "joint"):
            raise AssetError(f"{obj.name}: it is a joint, and not a part to be joined")
        for member in family.compound(obj) if obj != holder or not _has_physics(obj, family) else ():
            editable_physics(member)
    for part in parts:
        if part == holder or parts.count(part) > 1:
            raise AssetError(f"{part.name}: it is given twice, and cannot be joined to itself")


def refuse_jointed(pairs: Iterable[tuple[Object, Object]]) -> None:
    """A second joint between the same two parts would lock the first."""
    existing = {frozenset((each.body0, each.body1)): obj for obj, each in joints_in_scene().items() if each.active}
    for first, second in pairs:
        if joint := existing.get(frozenset((first, second))):
            raise AssetError(f"{second.name}: {joint.name} joins it to {first.name} already; delete that joint first")


def refuse_outside(obj: Object, name: str, value: float, least: float = 0.0, most: float = math.inf) -> None:
    if not (isinstance(value, int | float) and math.isfinite(value) and least <= value <= most):
        span = f" from {least:g}" * (least > -math.inf) + f" to {most:g}" * (most < math.inf)
        raise AssetError(f"{obj.name}: {name} cannot be {value!r}; it takes a number{span}")


def make_dynamic(parts: list[Object]) -> None:
    """Colliders are kept, except for the triangle meshes that a part got while it stood still."""
    for part in parts:
        add_body(part)
    family, geometry = Family(), Geometry()
    for member in (each for part in parts for each in family.compound(part)):
        if has_part(member, "collider") and physics_of(member).collider.shape in SURFACE_SHAPES:
            add_collider(member, "AUTO", geometry)
    for part in parts:
        if not any(has_part(each, "collider") for each in family.compound(part)):
            add_compounds([part])


def make_holder(obj: Object) -> Object:
    """The body that the object is a part of. One with no physics becomes a static body."""
    if not _has_physics(obj, Family()):
        add_compounds([obj], "STATIC")
    return body_of(obj) or obj


def _has_physics(obj: Object, family: Family) -> bool:
    return body_of(obj) is not None or any(has_part(each, "collider") for each in family.compound(obj))
