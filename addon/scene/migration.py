"""Brings what format 1 stored up to date: values that it kept as USD text become settings.

Linked data is migrated in memory, each time that it is loaded. Without `pxr` the text cannot be read, so whatever has
any stays in format 1 until a Blender with USD opens the file.
"""

import importlib.util
from collections import defaultdict
from collections.abc import Iterator
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Object

from ...model.asset import Articulation, Asset, Body, Joint, Material, Node
from ...model.kinematics import joint_trees
from ...model.report import Report
from ...model.settings import ArticulationSettings, BodySettings, MaterialSettings
from ...model.settings.collider import PIECE_SHAPES
from ...model.settings.declaration import blocks_of, same_value, settings_of
from ..blender_types import PropertyGroup, current_context, items_of
from ..properties.access import has_part, has_physics, physics_of
from ..properties.format_version import FORMAT_VERSION, MIGRATED_IN_MEMORY
from ..properties.generated import store_value, to_model
from ..properties.overrides import match_groups
from .placement import unit_scale
from .reader.context import source_of
from .reader.parts import joint_settings, joint_tendons
from .writer.parts import store_tendon

REWRITTEN = (
    "joint.armature",
    "body.linear_velocity",
    "body.angular_velocity",
    "articulation.self_collisions",
    "compliant_stiffness",
    "compliant_damping",
)
"""Settings of format 1 that the text may outrank. Any other that is set was set by the user, and stays."""


def migrate(outdated: list[ID]) -> None:
    for obj in (each for each in outdated if isinstance(each, Object) and has_part(each, "joint")):
        _mark_older_armature(obj)
    for obj in (each for each in outdated if isinstance(each, Object) and has_part(each, "collider")):
        _leave_pieces_to_physx(obj)
    waiting = {each for each in outdated if _may_hold_settings(each)}
    if waiting and _has_usd():
        report = Report()
        _migrate_materials([each for each in waiting if isinstance(each, bpy.types.Material)], report)
        for scale, objects in _by_unit_scale().items():
            if not waiting.isdisjoint(objects):
                _migrate_objects(objects, waiting, scale, report)
        for line in dict.fromkeys(f"warning: {entry.subject}: {entry.message}" for entry in report):
            print(line)
        waiting = set()
    for datablock in outdated:
        physics_of(datablock).format_version = 1 if datablock in waiting else FORMAT_VERSION
        match_groups(datablock)


def _mark_older_armature(obj: Object) -> None:
    """Format 1 imported an armature only from the name that PhysX no longer obeys."""
    joint = physics_of(obj).joint
    if source_of(obj).path and not joint.is_property_set("older_armature"):
        joint.older_armature = joint.armature > 0


def _leave_pieces_to_physx(obj: Object) -> None:
    """An imported decomposition is written back as it came."""
    collider = physics_of(obj).collider
    if source_of(obj).path and collider.shape in PIECE_SHAPES and not collider.is_property_set("export_pieces"):
        collider.export_pieces = False


def _may_hold_settings(datablock: ID) -> bool:
    text = source_of(datablock).foreign.lower()
    return isinstance(datablock, Object | bpy.types.Material) and ("phys" in text or "newton" in text)


def _has_usd() -> bool:
    bpy.utils.expose_bundled_modules()
    return importlib.util.find_spec("pxr") is not None


def _adopt(asset: Asset, report: Report) -> None:
    from ...io.usd.kept_settings import adopt_kept_settings

    adopt_kept_settings(asset, report)


def _migrate_materials(datablocks: list[bpy.types.Material], report: Report) -> None:
    materials = [
        Material(each.name, to_model(physics_of(each), MaterialSettings, 1), source_of(each)) for each in datablocks
    ]
    _adopt(Asset(materials=materials), report)
    for datablock, material in zip(datablocks, materials, strict=True):
        _store_changes(physics_of(datablock), material.settings, 1)
        physics_of(datablock).usd.foreign = material.source.foreign


def _by_unit_scale() -> dict[float, list[Object]]:
    """An object that is in no scene, as one just appended, is meant for the current one."""
    scales = {obj: unit_scale(scene) for scene in bpy.data.scenes if not scene.library for obj in scene.objects}
    current = unit_scale(current_context().scene or bpy.data.scenes[0])
    groups = defaultdict(list)
    for obj in (each for each in bpy.data.objects if each.is_property_set("physics_assets")):
        groups[scales.get(obj, current)].append(obj)
    return groups


def _migrate_objects(objects: list[Object], waiting: set[ID], scale: float, report: Report) -> None:
    asset, owners = _asset_of([each for each in objects if each in waiting or has_physics(each)], waiting, scale)
    _adopt(asset, report)
    _keep_leaders_in_their_rig(asset)
    for name, parts in (("body", asset.bodies), ("articulation", asset.articulations), ("joint", asset.joints)):
        for part in (each for each in parts if owners[each.node] in waiting):
            group = getattr(physics_of(owners[part.node]), name)
            if not group.is_property_set("enabled"):
                group.enabled = True
            _store_changes(group, part.settings, scale)
    for joint in (each for each in asset.joints if owners[each.node] in waiting):
        _store_couplings(joint, owners, scale)
    for node in (each for each in asset.nodes if owners[each] in waiting):
        physics_of(owners[node]).usd.foreign = node.source.foreign


def _asset_of(objects: list[Object], waiting: set[ID], scale: float) -> tuple[Asset, dict[Node, Object]]:
    """The settings and the connections alone, since these objects need not be in any scene."""
    asset = Asset()
    nodes: dict[Object, Node] = {}

    def node_of(obj: Object | None) -> Node | None:
        for each in reversed(list(_missing_lineage(obj, nodes))):
            source = source_of(each)
            if each not in waiting:
                source.foreign = ""
            # Only the scale counts, and Blender has not evaluated these objects yet.
            parent, matrix = each.parent and nodes[each.parent], np.array(each.matrix_basis)
            if parent:
                matrix = parent.matrix @ np.array(each.matrix_parent_inverse) @ matrix
            nodes[each] = Node(each.name, parent, matrix, source=source)
        return obj and nodes[obj]

    for obj in objects:
        node, physics = cast(Node, node_of(obj)), physics_of(obj)
        if has_part(obj, "body"):
            asset.bodies.append(Body(node, to_model(physics.body, BodySettings, scale)))
        if has_part(obj, "articulation"):
            asset.articulations.append(Articulation(node, to_model(physics.articulation, ArticulationSettings, 1)))
        if has_part(obj, "joint"):
            targets = node_of(physics.joint.body0), node_of(physics.joint.body1)
            asset.joints.append(Joint(node, joint_settings(physics.joint, scale), *targets))
    asset.nodes = list(nodes.values())
    return asset, {node: obj for obj, node in nodes.items()}


def _missing_lineage(obj: Object | None, known: dict[Object, Node]) -> Iterator[Object]:
    while obj is not None and obj not in known:
        yield obj
        obj = obj.parent


def _keep_leaders_in_their_rig(asset: Asset) -> None:
    """The text names a leader by its prim's path, which every duplicate of it has too."""
    for tree in joint_trees(asset):
        by_path = {joint.node.source.path: joint for joint in tree.joints}
        for joint in tree.joints:
            joint.leader = joint.leader and by_path.get(joint.leader.node.source.path, joint.leader)


def _store_couplings(joint: Joint, owners: dict[Node, Object], scale: float) -> None:
    stored = physics_of(owners[joint.node]).joint
    if joint.leader and not stored.leader:
        stored.leader = owners[joint.leader.node]
    names = {each.name for each in joint_tendons(stored, scale)}
    for tendon in (each for each in joint.tendons if each.name not in names):
        entry = store_tendon(stored, tendon, scale)
        if stored.id_data.library or stored.id_data.override_library:
            items_of(entry)[MIGRATED_IN_MEMORY] = [1]


def _store_changes(group: PropertyGroup, settings: object, scale: float) -> None:
    """Nothing else is written, so what format 1 stored stays the same to the last bit."""
    stored = to_model(group, type(settings), scale, blocks=())
    for name, declared in settings_of(type(settings)).items():
        value = getattr(settings, name)
        if not same_value(getattr(stored, name), value) and _may_change(group, name, value):
            store_value(group, name, declared, value, scale)
    for name, nested in blocks_of(type(settings)).items():
        if getattr(settings, name) != nested():
            _store_changes(getattr(group, name), getattr(settings, name), scale)


def _may_change(group: PropertyGroup, name: str, value: object) -> bool:
    """A setting may have been edited on a library override, or in a Blender without USD."""
    path, override = group.path_from_id(name), group.id_data.override_library
    if override and any(each.rna_path == path for each in override.properties):
        return False
    # The text has an armature under a newer name.
    is_live_again = name == "older_armature" and not value
    return is_live_again or path.endswith(REWRITTEN) or {name, f"use_{name}"}.isdisjoint(group.keys())
