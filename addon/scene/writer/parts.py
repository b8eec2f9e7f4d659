"""Bodies, colliders, materials, joints and groups, into the properties of their datablocks."""

import bpy
import numpy as np
from bpy.types import ID, Object

from ....model.asset import Asset, Collider, Joint, Material, Node, Source
from ....model.report import Report
from ....model.settings import TendonSettings
from ....model.transforms import euler_from_rotation, invert_pose
from ...properties.access import physics_of
from ...properties.format_version import stamp
from ...properties.generated import from_model
from ...properties.stored import SettingsGroup, StoredJoint, StoredPart
from ..meshes import mesh_of, read_array


def store_source(datablock: ID, source: Source) -> None:
    if source.path:
        stamp(datablock)
        usd = physics_of(datablock).usd
        usd.path, usd.prim_type, usd.given_name = source.path, source.prim_type, source.name
        if source.origin or usd.is_property_set("record"):
            usd.record = bpy.data.texts.get(source.origin)
        # Blender copies what is stored each time that the object moves, so what is empty stays unset.
        for name in ("purpose", "foreign", "ignored_material"):
            if getattr(usd, name) != (text := getattr(source, name)):
                setattr(usd, name, text)
    # USD's text has been stored in `usd.foreign` since the first release.
    for name in source.kept.keys() - {"usd"}:
        kept = physics_of(datablock).kept
        item = kept.get(name) or kept.add()
        item.name, item.text = name, source.kept[name]


def _enable(group: StoredPart, settings: object, scale: float) -> None:
    group.enabled = True
    from_model(group, settings, scale)


def write_materials(asset: Asset, given: dict[Material, bpy.types.Material]) -> dict[Material, bpy.types.Material]:
    used = {material for collider in asset.colliders for material in (collider.material, *collider.face_materials)}
    materials = {}
    for material in asset.materials:
        datablock = given.get(material) or bpy.data.materials.new(material.name)
        materials[material] = datablock
        _enable(physics_of(datablock), material.settings, 1)
        store_source(datablock, material.source)
        datablock.use_fake_user = material not in used
    return materials


def write_parts(
    asset: Asset,
    objects: dict[Node, Object],
    materials: dict[Material, bpy.types.Material],
    scale: float,
    report: Report,
) -> None:
    for node, obj in objects.items():
        store_source(obj, node.source)
        if node.instanced:
            physics_of(obj).usd.instanced = True
    for body in asset.bodies:
        _enable(physics_of(objects[body.node]).body, body.settings, scale)
    for collider in asset.colliders:
        obj = objects[collider.node]
        stored = physics_of(obj).collider
        _enable(stored, collider.settings, scale)
        stored.fit = collider.mesh is not None
        if not stored.fit:
            stored.follow = True
        if collider.material:
            stored.material = materials[collider.material]
        if collider.face_materials:
            _write_face_materials(obj, collider, materials, report)
    for joint in asset.joints:
        _write_joint(joint, objects, scale)
    for articulation in asset.articulations:
        _enable(physics_of(objects[articulation.node]).articulation, articulation.settings, scale)
    for first, second in asset.filtered_pairs:
        physics_of(objects[first]).filtered.add().object = objects[second]


def _write_joint(joint: Joint, objects: dict[Node, Object], scale: float) -> None:
    stored = physics_of(objects[joint.node]).joint
    _enable(stored, joint.settings, scale)
    missing = list(joint.missing_targets)
    for name, target in (("body0", joint.target0), ("body1", joint.target1)):
        if target:
            setattr(stored, name, objects[target])
        elif missing and (name == "body1" or len(missing) == 2 or joint.target1):
            setattr(stored, f"{name}_name", missing.pop(0))
    for name, other in (("coupled0", joint.coupled0), ("coupled1", joint.coupled1), ("leader", joint.leader)):
        if other:
            setattr(stored, name, objects[other.node])
    for tendon in joint.tendons:
        store_tendon(stored, tendon, scale)
    offset = invert_pose(joint.frame0) @ joint.frame1
    if np.abs(offset - np.eye(4)).max() > 1e-7:
        stored.frame1_location = offset[:3, 3] / scale
        stored.frame1_rotation = euler_from_rotation(offset)


def store_tendon(joint: StoredJoint, tendon: TendonSettings, scale: float) -> SettingsGroup:
    entry = joint.tendons.add()
    # Blender finds an entry by its name only once that is set, even if it is the default.
    entry.name = tendon.name
    from_model(entry, tendon, scale)
    return entry


def _write_face_materials(
    obj: Object, collider: Collider, materials: dict[Material, bpy.types.Material], report: Report
) -> None:
    """Slots give per-face physics, so a face's look and its physics have to be one Blender material."""
    mesh = mesh_of(obj)
    assert mesh is not None and collider.mesh is not None and collider.mesh.material_slots is not None
    triangles = read_array(mesh.polygons, "loop_total", 1, np.int32) - 2
    if triangles.sum() != len(collider.mesh.triangles):
        report.dropped(
            obj.name, "face_materials", "Blender had to repair the faces, so their physics materials are lost"
        )
        return
    wanted = collider.mesh.material_slots[np.cumsum(triangles) - triangles]
    looks = list(mesh.materials) or [None]
    shown = np.minimum(read_array(mesh.polygons, "material_index", 1, np.int32), len(looks) - 1)
    pairs, slots = np.unique(np.stack([shown, wanted], axis=1), axis=0, return_inverse=True)
    mesh.materials.clear()
    for look, physics in ((looks[first], collider.face_materials[second]) for first, second in pairs):
        if physics is not None and look not in (None, materials[physics]):
            report.approximated(
                obj.name, "face_materials", f"{look.name} and {physics.name} are joined into one material"
            )
            look = look.copy()
            physics_of(look).property_unset("usd")
            _enable(physics_of(look), physics.settings, 1)
        mesh.materials.append(look or (materials[physics] if physics else None))
    mesh.polygons.foreach_set("material_index", slots.ravel().astype(np.int32))


def write_groups(asset: Asset, objects: dict[Node, Object], parent: bpy.types.Collection) -> None:
    collections = {group: bpy.data.collections.new(group.name) for group in asset.groups}
    for group, collection in collections.items():
        parent.children.link(collection)
        stored = physics_of(collection)
        _enable(stored, group.settings, 1)
        store_source(collection, group.source)
        for node in dict.fromkeys(group.includes):
            collection.objects.link(objects[node])
        for node in group.excludes:
            stored.excludes.add().object = objects[node]
        for other in group.filtered:
            stored.filtered.add().group = collections[other]
