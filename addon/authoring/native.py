"""Blender's own rigid bodies and constraints, converted to ours."""

import math
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object, RigidBodyObject, Scene

from ...model.geometry.primitives import fitted
from ...model.report import AssetError, Report
from ...model.settings import ColliderSettings
from ...model.settings.collider import MESH_SHAPES
from ..blender_types import current_context
from ..properties.access import physics_of
from .colliders import add_collider
from .filters import add_to_group, set_listed
from .native_joints import convert_constraint, native_constraint
from .objects import Family, Geometry, current_scene, editable_physics
from .settings import assign


def convert_native(objects: Iterable[Object], report: Report, *, keep: bool = False) -> list[Object]:
    """Convert these objects, the parts of their compounds and the constraints between them. Returns all of those."""
    scene, family, geometry = current_scene(), Family(), Geometry()
    chosen = dict.fromkeys(objects)
    bodies = [obj for obj in chosen if obj.rigid_body]
    for obj in bodies:
        if _native_body(obj).collision_shape == "COMPOUND":
            bodies += [child for child in family.children[obj] if child.rigid_body and child not in chosen]
    constraints = [obj for obj in scene.objects if obj.rigid_body_constraint and (obj in chosen or _holds(obj, bodies))]
    if not bodies and not constraints:
        raise AssetError("the selection has none of Blender's own rigid bodies or constraints")
    for obj in (*bodies, *constraints):
        editable_physics(obj)
    materials: dict[tuple[float, float], bpy.types.Material] = {}
    for obj in bodies:
        _convert_body(obj, geometry, report)
        if _native_body(obj).collision_shape != "COMPOUND":
            physics_of(obj).collider.material = _material(_native_body(_root(obj)), materials)
    # A motor finds the hinge that it drives already made.
    for obj in sorted(constraints, key=lambda obj: native_constraint(obj).type == "MOTOR"):
        convert_constraint(obj, constraints, geometry, report)
    _convert_collections(bodies)
    _convert_world(scene, report)
    converted = list(dict.fromkeys((*bodies, *constraints)))
    for obj in () if keep else converted:
        remove_native(obj)
    return converted


def remove_native(obj: Object) -> None:
    """Remove Blender's own rigid body and constraint from the object.

    Only operators can do that. They need an object that is enabled in viewports and, in Blender 4.5, really active.
    """
    context = current_context()
    objects = context.view_layer.objects
    active, is_disabled = objects.active, obj.hide_viewport
    try:
        if obj.name in objects:
            objects.active = obj
        if is_disabled:
            obj.hide_viewport = False
        with context.temp_override(object=obj, active_object=obj):
            if obj.rigid_body_constraint:
                bpy.ops.rigidbody.constraint_remove()
            if obj.rigid_body:
                bpy.ops.rigidbody.object_remove()
    finally:
        objects.active = active
        if is_disabled:
            obj.hide_viewport = True


def _holds(obj: Object, bodies: list[Object]) -> bool:
    constraint = native_constraint(obj)
    return constraint.object1 in bodies or constraint.object2 in bodies


def _native_body(obj: Object) -> RigidBodyObject:
    assert obj.rigid_body is not None
    return obj.rigid_body


def _root(obj: Object) -> Object:
    """The object whose body this is: a compound's children only give it their shapes."""
    while obj.parent and obj.parent.rigid_body and obj.parent.rigid_body.collision_shape == "COMPOUND":
        obj = obj.parent
    return obj


def _convert_body(obj: Object, geometry: Geometry, report: Report) -> None:
    native, root = _native_body(obj), _native_body(_root(obj))
    is_dynamic = root.type == "ACTIVE" and root.enabled and not root.kinematic
    if _root(obj) == obj:
        kind = "DYNAMIC" if is_dynamic else "KINEMATIC" if native.kinematic else "STATIC"
        settings = {"enabled": True, "kind": kind}
        if is_dynamic:
            settings |= {
                "mass": native.mass,
                "linear_damping": _damping_rate(native.linear_damping),
                "angular_damping": _damping_rate(native.angular_damping),
                "starts_asleep": native.use_deactivation and native.use_start_deactivated,
            }
        assign(physics_of(obj).body, settings)
    if native.collision_shape != "COMPOUND":
        _convert_shape(obj, geometry, report, is_dynamic=is_dynamic)
    if is_dynamic and _root(obj) == obj and _is_off_center(obj, geometry):
        report.approximated(obj.name, "center_of_mass", "it is now that of the shape; Blender had it at the origin")


def _damping_rate(share: float) -> float:
    """Blender takes this share of the speed away each second: (1 − share)ᵗ = e^(−rate t)."""
    return -math.log(max(1 - share, 1e-6))


def _convert_shape(obj: Object, geometry: Geometry, report: Report, *, is_dynamic: bool) -> None:
    native, mesh = _native_body(obj), geometry.mesh(obj)
    shape = "TRIANGLE_MESH" if native.collision_shape == "MESH" else native.collision_shape
    if mesh is None:
        report.dropped(obj.name, "shape", "it has no vertices, so it gets no collider")
    elif shape == "TRIANGLE_MESH" and is_dynamic:
        shape = add_collider(obj, "AUTO", geometry).shape
        report.approximated(obj.name, "shape", f"PhysX moves no triangle mesh, so it is now {shape}")
    elif shape in MESH_SHAPES:
        add_collider(obj, shape, geometry)
    else:
        # Blender's primitives stand along Z.
        add_collider(obj, shape, geometry, axis="Z", rotation=(0, 0, 0))
    if native.use_margin and native.collision_margin:
        report.dropped(obj.name, "margin", "the collision margin is left out: surfaces now touch")
    if native.use_deform and native.collision_shape == "MESH":
        report.dropped(obj.name, "shape", "a collider does not deform; it keeps the shape of the first frame")


def _is_off_center(obj: Object, geometry: Geometry) -> bool:
    if _native_body(obj).collision_shape == "COMPOUND" or (mesh := geometry.mesh(obj)) is None:
        return _native_body(obj).collision_shape == "COMPOUND"
    box = fitted(ColliderSettings(), mesh.vertices)
    return bool(np.linalg.norm(box.offset) > 0.01 * max(box.size))


def _material(native: RigidBodyObject, materials: dict[tuple[float, float], bpy.types.Material]) -> bpy.types.Material:
    """Blender multiplies the two sides' friction, and their bounce."""
    friction, bounce = key = native.friction, min(native.restitution, 1)
    if key not in materials:
        materials[key] = bpy.data.materials.new(f"Friction {friction:.3g} Bounce {bounce:.3g}")
        settings = {"static_friction": friction, "dynamic_friction": friction, "restitution": bounce}
        settings |= {"friction_combine": "MULTIPLY", "restitution_combine": "MULTIPLY", "enabled": True}
        assign(physics_of(materials[key]), settings)
    return materials[key]


def _convert_collections(bodies: list[Object]) -> None:
    """Blender's bodies collide if they share a collision collection. Each set of those in use becomes a group."""
    members: dict[frozenset[int], list[Object]] = {}
    for obj in bodies:
        layers = frozenset(
            number for number, is_in in enumerate(_native_body(_root(obj)).collision_collections, 1) if is_in
        )
        members.setdefault(layers, []).append(obj)
    if all(first & second for first in members for second in members):
        return
    groups = {
        layers: add_to_group(own, f"Collision {' '.join(map(str, sorted(layers))) or 'None'}", self_collision=True)
        for layers, own in members.items()
    }
    for layers, group in groups.items():
        for others, other in groups.items():
            set_listed(physics_of(group), "group", other, listed=not layers & others)


def _convert_world(scene: Scene, report: Report) -> None:
    world = scene.rigidbody_world
    if world and world.time_scale != 1:
        report.dropped(scene.name, "time_scale", "the rigid body world's speed is left out")
    if world and world.effector_weights and world.effector_weights.gravity != 1:
        report.dropped(scene.name, "gravity", "the rigid body world's gravity weight is left out")
