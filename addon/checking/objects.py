"""Mistakes that only show in Blender: what else moves a body, and stored settings that the model leaves out."""

from collections.abc import Iterable, Iterator

import numpy as np
from bpy.types import Object

from ...model.analysis.fitting import CLOSE_FIT
from ...model.checks import Finding
from ...model.geometry.primitives import is_fitted
from ...model.settings import ColliderSettings
from ...model.settings.collider import FACE_SHAPES, MESH_SHAPES, PRIMITIVE_SHAPES
from ...model.settings.joint import ANGULAR_AXES, BLOCKS_IN_USE
from ..authoring.colliders import scale_of
from ..authoring.heaps import bare_instances, merged_parts
from ..authoring.objects import Geometry, body_of, is_dynamic
from ..properties.access import has_part, physics_of
from ..properties.generated import to_model
from ..scene.frame_records import follows_mesh, was_primitive_prim
from ..scene.meshes import MESH_LIKE, plain_mesh
from ..scene.ragdolls import BODY_CONSTRAINTS, bone_of


def check_objects(objects: Iterable[Object]) -> Iterator[Finding]:
    geometry, objects = Geometry(), list(objects)
    yield from _heaps(objects, geometry)
    for obj in objects:
        if has_part(obj, "body") and physics_of(obj).body.kind == "DYNAMIC":
            yield from _other_movers(obj)
        if has_part(obj, "collider") and obj.type in MESH_LIKE:
            stored = physics_of(obj).collider
            needs_mesh = stored.fit and stored.shape not in (*MESH_SHAPES, "PLANE")
            if needs_mesh and not (len(mesh.vertices) if (mesh := plain_mesh(obj)) else geometry.mesh(obj)):
                yield Finding("nothing-to-fit", obj.name, "its collider is fitted to a mesh with no vertices")
            if not stored.fit and stored.shape in PRIMITIVE_SHAPES and _differs_from_its_mesh(obj, geometry):
                problem = f"its {stored.shape.lower()} no longer matches the mesh that was imported to show it"
                yield Finding("stale-primitive", obj.name, problem, "collider.shape")
        if has_part(obj, "joint") and physics_of(obj).joint.kind == "SPHERICAL":
            yield from _unread_drives(obj)
        if has_part(obj, "joint") and physics_of(obj).is_property_set("home") and _is_away_from_home(obj):
            yield Finding("away-from-home", obj.name, "it is posed away from its home, and can have no start position")


def _is_away_from_home(obj: Object) -> bool:
    """A joint that has start positions starts at its home however it is posed."""
    home, stored = physics_of(obj).home, physics_of(obj).joint
    has_start = any(getattr(getattr(stored, name), "use_start_position", False) for name in BLOCKS_IN_USE[stored.kind])
    return home.is_set and not has_start and not np.allclose(home.posed, home.positions, atol=1e-3)


def _heaps(objects: list[Object], geometry: Geometry) -> Iterator[Finding]:
    """Many parts may well be one body, as the keys of a keyboard are. A body that is nothing else is suspect."""
    for obj, count in bare_instances(each for each in objects if body_of(each) or has_part(each, "collider")).items():
        yield Finding("bare-instances", obj.name, f"its {count} instances have no collider")
    for obj in objects:
        is_own = has_part(obj, "body") and is_dynamic(obj) and has_part(obj, "collider")
        is_one_shape = is_own and physics_of(obj).collider.fit and physics_of(obj).collider.shape not in FACE_SHAPES
        if is_one_shape and not physics_of(obj).is_property_set("usd") and (count := merged_parts(obj, geometry)):
            yield Finding("many-parts", obj.name, f"its mesh is {count} loose parts that are alike")


def _differs_from_its_mesh(obj: Object, geometry: Geometry) -> bool:
    """Only a mesh that was made to show the primitive should match it; any other is the object's look."""
    is_stand_in = was_primitive_prim(obj) or obj.hide_render
    if not (is_stand_in and follows_mesh(obj)) or obj.mode == "EDIT" or (mesh := geometry.mesh(obj)) is None:
        return False
    settings = to_model(physics_of(obj).collider, ColliderSettings, 1)
    is_sound = np.isfinite(mesh.vertices).all() and np.isfinite(settings.rotation).all()
    return bool(is_sound) and not is_fitted(settings, mesh.vertices, scale_of(obj, geometry), CLOSE_FIT)


def _unread_drives(obj: Object) -> Iterator[Finding]:
    """The model of a spherical joint has none, so they would be left out of a file without a word."""
    stored = physics_of(obj).joint
    for name in ("angular", *ANGULAR_AXES):
        if stored.is_property_set(name) and getattr(stored, name).drive.enabled:
            yield Finding("drive-on-spherical", obj.name, "it has a drive", f"joint.{name}.drive")


def _other_movers(obj: Object) -> Iterator[Finding]:
    if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
        yield Finding("two-simulations", obj.name, "it also has Blender's own rigid body")
    ours = BODY_CONSTRAINTS.values() if bone_of(obj) else ()
    active = (each for each in obj.constraints if each.enabled and each.influence > 0 and each.name not in ours)
    if constraint := next(active, None):
        yield Finding("constrained-body", obj.name, f"it is dynamic, but has the constraint {constraint.name}")
