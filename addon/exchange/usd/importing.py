"""Import: read the physics, let Blender bring the visuals, and join the two."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Text
from mathutils import Matrix
from pxr import Usd

from ....io.usd import StageAsset, open_stage, read_stage
from ....io.usd.opening import path_for_other_readers
from ....io.usd.original import remember
from ....io.usd.reading.shading import read_shading
from ....io.usd.variants import Choices
from ....model.asset import Asset, Node, Source
from ....model.report import NOT_PHYSICS, Report
from ...blender_types import Context
from ...properties.access import physics_of
from ...scene.meshes import mesh_of, read_array, values_of
from ...scene.placement import unit_scale
from ...scene.writer import write_asset
from ...scene.writer.objects import as_primitive
from ...scene.writer.parts import store_source
from ..rollback import all_or_nothing
from .blender_calls import import_visuals
from .in_place import remember_import
from .records import new_record
from .shading import ShadingMaker

LIGHT_SIZES = ("shadow_soft_size", "size", "size_y")


def import_stage(context: Context, path: Path, report: Report, variant: Choices) -> list[Object]:
    stage = open_stage(path, report, variant)
    found = read_stage(stage, path, report)
    original = remember(stage, path)
    original.scene_path = found.asset.source.path
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    with all_or_nothing(context.view_layer), tempfile.TemporaryDirectory() as scratch:
        readable = path_for_other_readers(stage, Path(scratch))
        prim_map = import_visuals(readable, path.name)
        record = new_record(path)
        for part in (found.asset, *found.asset.nodes, *found.asset.materials, *found.asset.groups):
            part.source.origin = record.name_full
        objects = _objects_by_node(found, prim_map, record)
        scale = unit_scale(context.scene)
        _drop_file_links(objects, report, keep_meshes=readable.parent != Path(scratch) and found.units.metres == scale)
        looks = _materials_by_path(prim_map, stage, record)
        _fit_geometry(found, objects, looks, scale, report)
        materials = {each: looks[each.source.path] for each in found.asset.materials if each.source.path in looks}
        objects = write_asset(context, found.asset, objects, report, materials)
        _shade({prim: material for prim, material in looks.items() if material.users}, stage, report)
        bpy.data.batch_remove([material for material in looks.values() if not material.users])
        _settle_names(found.asset, objects)
        remember_import(context, record, original, objects.values(), path)
        return list(objects.values())


def _objects_by_node(found: StageAsset, prim_map: dict[str, list[ID]], record: Text) -> dict[Node, Object]:
    made = {path: each for path, ids in prim_map.items() for each in ids if isinstance(each, Object)}
    objects = {node: made.pop(node.source.path) for node in found.asset.nodes if node.source.path in made}
    # What is left stands for a folder of materials or the like, unless it is a prototype of a PointInstancer.
    instancers = tuple(f"{node.source.path}/" for node in objects if node.source.prim_type == "PointInstancer")
    for obj in (obj for path, obj in made.items() if path.startswith(instancers)):
        physics_of(obj).usd.record = record
    pieces = [obj for path, obj in made.items() if path.rpartition("/")[0] in found.pieces]
    folders = [obj for path, obj in made.items() if obj.type == "EMPTY" and not path.startswith(instancers)]
    bpy.data.batch_remove(list({*folders, *pieces, *(obj.data for obj in pieces if obj.data)}))
    return objects


def _settle_names(asset: Asset, objects: dict[Node, Object]) -> None:
    """Where prims share a name, Blender numbers all but one: that one should be the body or joint, or the parent."""
    first = {part.node for part in (*asset.bodies, *asset.joints)}
    holders = {obj.name: obj for obj in objects.values()}
    settled = set()
    for node in sorted(objects, key=lambda node: (node not in first, node.source.path.count("/"))):
        obj = objects[node]
        if obj.name != node.name and node.name not in settled:
            obj.rename(node.name, mode="ALWAYS" if node.name in holders else "NEVER")
        elif obj.name.rpartition(".")[0] != node.name and obj.name != node.name:
            # It still has its prim's name, and would pass for renamed beside its display name.
            obj.rename(node.name, mode="NEVER")
        settled.add(node.name)


def _drop_file_links(objects: dict[Node, Object], report: Report, *, keep_meshes: bool) -> None:
    """Blender streams animation from the file, in the file's units. Transforms become keyframes instead."""
    caches = set()
    for obj in objects.values():
        for constraint in [each for each in obj.constraints if isinstance(each, bpy.types.TransformCacheConstraint)]:
            caches.add(constraint.cache_file)
            obj.constraints.remove(constraint)
        streams = [each for each in obj.modifiers if isinstance(each, bpy.types.MeshSequenceCacheModifier)]
        for modifier in () if keep_meshes else streams:
            report.dropped(obj.name, "points", "the animation of its geometry is left out")
            caches.add(modifier.cache_file)
            obj.modifiers.remove(modifier)
    bpy.data.batch_remove([cache for cache in caches if cache and not cache.users])


def _fit_geometry(
    found: StageAsset, objects: dict[Node, Object], looks: dict[str, bpy.types.Material], scale: float, report: Report
) -> None:
    """Exact primitives for Blender's coarse ones, one mesh for all instances, and Blender units for the stage's."""
    factor = found.units.metres / scale
    shared: dict[str, Any] = {}  # By prototype: object data of any type.
    replaced = []
    for node in found.asset.nodes:
        obj, prototype = objects.get(node), found.prototypes.get(node)
        if node in found.primitives:
            data = shared.get(prototype or "") or _primitive(node, found, obj, looks, scale)
            if obj is None:
                obj = objects[node] = bpy.data.objects.new(node.name, data)
            if node in found.colours:
                obj.color = (*found.colours[node], 1)
        elif obj is None or obj.data is None:
            if node.source.prim_type.endswith(("Light", "Light_1", "Curves", "Patch", "Points", "Volume", "TetMesh")):
                report.dropped(
                    node.source.path, "", f"Blender does not import this {node.source.prim_type}", code=NOT_PHYSICS
                )
            continue
        elif (data := shared.get(prototype or "")) is None:
            data = obj.data
            _rescale(data, factor)
        if prototype:
            shared[prototype] = data
        if obj.data != data:
            replaced.append(obj.data)
            obj.data = data
    bpy.data.batch_remove([data for data in replaced if not data.users])


def _primitive(
    node: Node, found: StageAsset, coarse: Object | None, looks: dict[str, bpy.types.Material], scale: float
) -> bpy.types.Mesh:
    mesh = as_primitive((coarse and mesh_of(coarse)) or bpy.data.meshes.new(node.name), found.primitives[node], scale)
    if (look := looks.get(found.looks.get(node, ""))) and look not in mesh.materials.values():
        mesh.materials.append(look)
    return mesh


def _rescale(data: ID, factor: float) -> None:
    if factor == 1:
        return
    if isinstance(data, bpy.types.Light):
        for name in LIGHT_SIZES:
            if hasattr(data, name):
                setattr(data, name, getattr(data, name) * factor)
    elif isinstance(data, bpy.types.Camera):
        data.clip_start, data.clip_end = data.clip_start * factor, data.clip_end * factor
    elif isinstance(data, bpy.types.Mesh | bpy.types.Curve):
        data.transform(Matrix.Scale(factor, 4), shape_keys=True)
    elif isinstance(data, bpy.types.Armature):
        data.transform(Matrix.Scale(factor, 4))
    elif isinstance(data, bpy.types.Curves | bpy.types.PointCloud):
        for name, field, width in (("position", "vector", 3), ("radius", "value", 1), ("scale", "vector", 3)):
            if name in data.attributes:
                values = values_of(data.attributes[name])
                values.foreach_set(field, (read_array(values, field, width, np.float32) * np.float32(factor)).ravel())


def _materials_by_path(prim_map: dict[str, list[ID]], stage: Usd.Stage, record: Text) -> dict[str, bpy.types.Material]:
    materials = {path: each for path, ids in prim_map.items() for each in ids if isinstance(each, bpy.types.Material)}
    for path, material in materials.items():
        prim = stage.GetPrimAtPath(path)
        name = (prim.GetMetadata("displayName") if prim else "") or path.rsplit("/", 1)[-1]
        material.name = name
        store_source(material, Source(path, "Material", name, origin=record.name_full))
    return materials


def _shade(materials: dict[str, bpy.types.Material], stage: Usd.Stage, report: Report) -> None:
    maker = ShadingMaker()
    for path, material in materials.items():
        if (prim := stage.GetPrimAtPath(path)) and (shading := read_shading(prim, report)):
            maker.apply(shading, material)
