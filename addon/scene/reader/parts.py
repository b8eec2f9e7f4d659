"""Bodies, colliders, materials, joints and groups, from the properties of their datablocks."""

import bpy
import numpy as np
from bpy.types import Object

from ....model.asset import Articulation, Body, Collider, Group, Joint, Material, Node
from ....model.geometry.primitives import fitted
from ....model.settings import (
    ArticulationSettings,
    BodySettings,
    ColliderSettings,
    GroupSettings,
    JointSettings,
    MaterialSettings,
    TendonSettings,
)
from ....model.settings.collider import FACE_SHAPES, MESH_SHAPES
from ....model.settings.joint import BLOCKS_IN_USE
from ....model.transforms import as_vector, compose, decompose, rotation_from_euler
from ...properties.access import has_part, physics_of
from ...properties.generated import to_model
from ...properties.stored import StoredJoint
from ..frame_records import while_editing
from ..keyframes import checksum_of_motion
from ..ragdolls import bone_of
from ..switches import is_always_on, switches_of
from .context import Reading, source_of


def read_parts(reading: Reading, *, unused_materials: bool) -> None:
    """`unused_materials` adds the imported physics materials that no collider uses, so that they go out again."""
    asset = reading.result.asset
    materials: dict[bpy.types.Material, Material] = {}
    joints: dict[Node, Joint] = {}
    for node, obj in reading.result.objects.items():
        if not obj.is_property_set("physics_assets"):
            continue
        physics = physics_of(obj)
        if has_part(obj, "body"):
            asset.bodies.append(_body(node, obj, reading))
        if has_part(obj, "collider"):
            asset.colliders.append(_collider(node, obj, materials, reading))
        if has_part(obj, "joint") and (joint := _joint(node, physics.joint, reading)):
            joints[node] = joint
        if has_part(obj, "articulation"):
            asset.articulations.append(Articulation(node, to_model(physics.articulation, ArticulationSettings, 1)))
        others = [reading.find(each.object, node) for each in physics.filtered]
        asset.filtered_pairs += [(node, other) for other in others if other]
    for node, joint in joints.items():
        _link_joint(joint, physics_of(reading.result.objects[node]).joint, joints, reading)
    for datablock in bpy.data.materials if unused_materials else ():
        if datablock.use_fake_user and source_of(datablock).path:
            _material(datablock, materials, reading)
    asset.joints = list(joints.values())
    asset.materials = list(materials.values())
    reading.result.materials = {material: datablock for datablock, material in materials.items()}
    asset.groups = _groups(reading)


def _body(node: Node, obj: Object, reading: Reading) -> Body:
    stored = physics_of(obj).body
    settings = to_model(stored, BodySettings, reading.scale)
    if stored.use_spin_axis:
        spin = np.array(stored.spin_axis.normalized()) * stored.spin_speed
        settings.angular_velocity = as_vector(spin if settings.local_velocity else node.pose[:3, :3] @ spin)
    switches = switches_of(obj) if settings.kind == "DYNAMIC" else []
    if is_always_on(switches):
        settings.kind, switches = "KINEMATIC", []
    if switches and node in reading.result.instancers:
        reading.report.dropped(obj.name, "animated", "the animation inside an instance is left out")
        switches = []
    is_baked = bool(checksum := physics_of(obj).baked) and checksum == checksum_of_motion(obj)
    return Body(node, settings, bool(switches), is_baked or bone_of(obj) is not None)


def _collider(node: Node, obj: Object, materials: dict[bpy.types.Material, Material], reading: Reading) -> Collider:
    stored = physics_of(obj).collider
    collider = Collider(node, to_model(stored, ColliderSettings, reading.scale))
    is_mesh = collider.settings.shape in MESH_SHAPES
    # An imported mesh is exported with its polygons, which PhysX cuts its own way.
    as_fans = node.source.prim_type == "Mesh" and collider.settings.shape in FACE_SHAPES
    mesh = reading.meshes.of(obj, as_fans=as_fans) if is_mesh or stored.fit else None
    if obj.mode == "EDIT" and (edited := reading.meshes.of(obj)):
        collider.settings = while_editing(obj, collider.settings, edited.vertices, node.matrix, reading.scale)
    if mesh and obj.modifiers and not obj.evaluated_get(reading.depsgraph).is_evaluated:
        reading.report.approximated(obj.name, "shape", "it is disabled in viewports, so its modifiers are not applied")
    if is_mesh:
        collider.mesh = mesh
    elif mesh and len(mesh.vertices):
        collider.settings = fitted(collider.settings, mesh.vertices, decompose(node.matrix)[1])
    if collider.settings.mass is None and collider.settings.density is None:
        collider.settings.density = _inherited_density(obj)

    slots = [_material(slot.material, materials, reading) for slot in obj.material_slots]
    if stored.material and not physics_of(stored.material).enabled:
        reading.report.warn(obj.name, "material", f"{stored.material.name} has no physics, so it is not used")
    collider.material = _material(stored.material, materials, reading)
    used = [slots[slot] for slot in _used_slots(collider, len(slots))]
    if len(set(used)) > 1 and is_mesh:
        collider.face_materials = slots
    if collider.material is None and not (collider.face_materials and collider.settings.shape == "TRIANGLE_MESH"):
        collider.material = next(filter(None, used), None)
    return collider


def _used_slots(collider: Collider, count: int) -> list[int]:
    mesh = collider.mesh
    if count < 2 or mesh is None or mesh.material_slots is None:
        return list(range(count))
    # A face may name a slot that is gone; Blender then shows the last one.
    np.minimum(mesh.material_slots, count - 1, out=mesh.material_slots)
    return np.unique(mesh.material_slots).tolist()


def _inherited_density(obj: Object) -> float | None:
    """From the nearest parent between the collider and its body."""
    while not has_part(obj, "body") and (parent := obj.parent) is not None:
        obj = parent
        if physics_of(obj).use_part_density and not has_part(obj, "body"):
            return physics_of(obj).part_density
    return None


def _material(
    datablock: bpy.types.Material | None, materials: dict[bpy.types.Material, Material], reading: Reading
) -> Material | None:
    if datablock is None or not physics_of(datablock).enabled:
        return None
    if datablock not in materials:
        settings = to_model(physics_of(datablock), MaterialSettings, reading.scale)
        materials[datablock] = Material(datablock.name, settings, source_of(datablock))
    return materials[datablock]


def joint_settings(stored: StoredJoint, scale: float) -> JointSettings:
    """Without the axes of other kinds of joint, which stay stored in case the kind is changed back."""
    return to_model(stored, JointSettings, scale, (*BLOCKS_IN_USE[stored.kind], "mimic"))


def joint_tendons(stored: StoredJoint, scale: float) -> list[TendonSettings]:
    return [to_model(each, TendonSettings, scale) for each in stored.tendons]


def _link_joint(joint: Joint, stored: StoredJoint, joints: dict[Node, Joint], reading: Reading) -> None:
    """Point the joint at the other joints that it names."""

    def joint_of(obj: Object | None) -> Joint | None:
        node = reading.find(obj, joint.node)
        return joints.get(node) if node else None

    if joint.settings.kind in ("GEAR", "RACK_AND_PINION"):
        joint.coupled0, joint.coupled1 = joint_of(stored.coupled0), joint_of(stored.coupled1)
    joint.leader = joint_of(stored.leader)
    if stored.leader and joint.leader is None and joint.settings.mimic.enabled:
        problem = f"its leader {stored.leader.name} is left out or is no joint, so it follows nothing"
        reading.report.dropped(joint.node.name, "mimic", problem)


def _joint(node: Node, stored: StoredJoint, reading: Reading) -> Joint | None:
    joint = Joint(node, joint_settings(stored, reading.scale), tendons=joint_tendons(stored, reading.scale))
    joint.frame0 = node.pose
    offset = np.array(stored.frame1_location) * reading.scale
    joint.frame1 = joint.frame0 @ compose(offset, rotation_from_euler(stored.frame1_rotation))
    for side, target, name in ((0, stored.body0, stored.body0_name), (1, stored.body1, stored.body1_name)):
        found = reading.find(target, node)
        setattr(joint, f"target{side}", found)
        if found or not (target or name):
            continue
        if target and (layer := reading.depsgraph.view_layer) and target.name in layer.objects:
            reading.report.dropped(node.name, f"body{side}", f"{target.name} is left out, and so is this joint")
            return None
        joint.missing_targets.append(target.name if target else name)
        joint.settings.active = False
        reading.report.warn(
            node.name, f"body{side}", f"{joint.missing_targets[-1]} is not in the scene, so the joint is inactive"
        )
    return joint


def _groups(reading: Reading) -> list[Group]:
    collections = [
        each for each in bpy.data.collections if each.is_property_set("physics_assets") and physics_of(each).enabled
    ]
    if not collections:
        return []
    nodes_of: dict[Object | None, list[Node]] = {}
    for node, obj in reading.result.objects.items():
        nodes_of.setdefault(obj, []).append(node)
    in_scene = set(reading.scene.collection.children_recursive)
    groups = {}
    for collection in collections:
        stored = physics_of(collection)
        members = sorted(collection.all_objects, key=lambda obj: obj.name_full)
        includes = [node for obj in members for node in nodes_of.get(obj, ())]
        if includes or (collection in in_scene and not members):
            excludes = [node for each in stored.excludes for node in nodes_of.get(each.object, ())]
            settings = to_model(stored, GroupSettings, 1)
            groups[collection] = Group(collection.name, settings, includes, excludes, source=source_of(collection))
    for collection, group in groups.items():
        group.filtered = [groups[each.group] for each in physics_of(collection).filtered if each.group in groups]
    return list(groups.values())
