"""Blender's own rigid-body world, at its defaults, built on the same objects from the same model."""

import math
from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Matrix

from physics_assets.addon.scene.reader import SceneAsset
from physics_assets.model.asset import Joint
from physics_assets.model.d6 import as_d6
from physics_assets.model.mass import mass_properties
from physics_assets.model.settings.joint import D6_AXES

SHAPES = {"BOX": "BOX", "SPHERE": "SPHERE", "CONVEX_HULL": "CONVEX_HULL", "TRIANGLE_MESH": "MESH"}


def add_bullet_world(scene: Any, found: SceneAsset) -> None:
    """For the benchmarks' kind of scene: each body is one object with one collider, and joints have no drives."""
    asset, objects = found.asset, found.objects
    bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.point_cache.frame_end = scene.frame_end
    anchor = _anchor(scene)
    world.collection = _collection("Bodies", [anchor, *(objects[collider.node] for collider in asset.colliders)])
    anchor.rigid_body.type, anchor.rigid_body.collision_collections = "PASSIVE", [False] * 20
    for body, colliders in asset.colliders_by_body().items():
        for collider in colliders:
            stored = objects[collider.node].rigid_body
            stored.collision_shape = SHAPES[collider.settings.shape]
            # Bullet multiplies the friction of the two sides.
            stored.friction = math.sqrt(asset.default_material.dynamic_friction)
            stored.type = "ACTIVE" if body else "PASSIVE"
            if body:
                stored.mass = mass_properties(body, colliders).mass
    if asset.joints:
        world.constraints = _collection("Constraints", [objects[joint.node] for joint in asset.joints])
    for joint in asset.joints:
        targets = [objects[target] if target else anchor for target in (joint.target0, joint.target1)]
        _set_constraint(objects[joint.node], as_d6(joint), *targets)


def _collection(name: str, objects: Iterable[Any]) -> Any:
    """Giving it to the world makes each of the objects a rigid body, or a constraint."""
    collection = bpy.data.collections.new(name)
    for obj in objects:
        collection.objects.link(obj)
    return collection


def _anchor(scene: Any) -> Any:
    """Blender's constraints need two bodies, so the world gets one that touches nothing."""
    mesh = bpy.data.meshes.new("Anchor")
    mesh.from_pydata([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)], [], [(0, 1, 2), (0, 1, 3)])
    anchor = bpy.data.objects.new("Anchor", mesh)
    scene.collection.objects.link(anchor)
    return anchor


def _set_constraint(obj: Any, joint: Joint, first: Any, second: Any) -> None:
    obj.matrix_world = Matrix(joint.frame0.tolist())
    constraint, axes = obj.rigid_body_constraint, {name: getattr(joint.settings, name) for name in D6_AXES}
    constraint.object1, constraint.object2 = first, second
    constraint.disable_collisions = not joint.settings.collide
    is_ball = [axis.motion for axis in axes.values()] == ["LOCKED"] * 3 + ["FREE"] * 3
    constraint.type = "POINT" if is_ball else "GENERIC"
    for name, axis in axes.items():
        limit = f"limit_{name[:3]}_{name[-1]}"
        lower, upper = (0, 0) if axis.motion == "LOCKED" else (axis.lower, axis.upper)
        if name.startswith("angular"):
            # Blender's angular limits run backwards.
            lower, upper = -upper, -lower
        setattr(constraint, f"use_{limit}", axis.motion != "FREE")
        setattr(constraint, f"{limit}_lower", lower)
        setattr(constraint, f"{limit}_upper", upper)
