"""The scene as an export in place takes it: for the baseline at an import, and for an export of the edits only."""

from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import Object, Text
from pxr import UsdGeom

from ....io.common.companions import Companion
from ....io.usd import Looks, WriteOptions, save_layer
from ....io.usd.edits import refuse_unusable, write_baseline, write_edits
from ....io.usd.edits.preparing import collide_as_itself
from ....io.usd.original import Original
from ....io.usd.tables import GROUPING_TYPES, JOINT_TYPES
from ....io.usd.writing.kept_files import relative_path
from ....io.usd.writing.layout import is_type
from ....model.asset import Asset, Node, Source
from ....model.report import AssetError, Report
from ...blender_types import Context, find
from ...properties.access import physics_of, record_of
from ...scene.meshes import MeshReader, fans_of, is_plain, mesh_of
from ...scene.placement import unit_scale
from ...scene.reader import SceneAsset, read_scene
from ...scene.reader.scope import needed_for_physics
from . import records
from .fingerprints import material_print
from .looks import export_looks

LEFT_TO_THE_FILE = "a layer of edits leaves that to the imported file; export the whole scene to keep it"


def remember_import(context: Context, record: Text, original: Original, objects: Iterable[Object], path: Path) -> None:
    """Call this when the import has done all else."""
    objects = list(objects)
    groups = [each for each in bpy.data.collections if record_of(each) == record]
    original.names = {physics_of(each).usd.path: each.name for each in (*objects, *groups)}
    edits = records.Edits(record, original, unit_scale(context.scene))
    original.material_names = {prim: each.name for each, prim in edits.materials.items()}
    original.looks = {prim: material_print(each) for each, prim in edits.materials.items()}
    original.looks |= {physics_of(each).usd.path: edits.prints.of(each) for each in objects}
    found, looks, _ = _read_in_place(context, record, original, objects, edits, path, Report())
    write_baseline(found.asset, looks)
    records.store(record, original)


def export_edits(
    context: Context, path: Path, report: Report, objects: Iterable[Object] | None, options: WriteOptions
) -> Asset:
    """`objects` choose the imported file and the added objects. The edits of all that file's objects are written."""
    everything = list(context.view_layer.objects)
    chosen = everything if objects is None else list(objects)
    record = _one_record(chosen, everything, path)
    original = records.load(record, report)
    if original is None:
        raise AssetError(f"{path.name}: the record of the import is damaged; import the file again")
    refuse_unusable(original, path, options)
    edits = records.Edits(record, original, unit_scale(context.scene))
    written = _objects_to_write(record, chosen, everything, report)
    found, looks, companions = _read_in_place(context, record, original, written, edits, path, report)
    for material in edits.materials:
        if not edits.is_unedited(material):
            report.dropped(material.name, "shading", f"it was edited, but {LEFT_TO_THE_FILE}")
    layer = write_edits(found.asset, looks, options, path, report)
    source = layer.subLayerPaths[0]
    relative = relative_path(Path(source), path.parent.resolve())
    if relative is None:
        report.warn(path.name, "", f"{source} is on another drive, so it is named by its absolute path")
    save_layer(layer, path, report, companions, {source: relative or source})
    return found.asset


def _one_record(chosen: list[Object], everything: list[Object], path: Path) -> Text:
    found = {record_of(each) for each in chosen} - {None} or {record_of(each) for each in everything} - {None}
    if len(found) > 1:
        names = ", ".join(sorted(each.name.removeprefix(".") for each in found if each))
        raise AssetError(
            f"{path.name}: the edits are laid over one file, but these are imported: {names}; select the objects of one"
        )
    if found and (record := found.pop()):
        return record
    is_older = any(each.is_property_set("physics_assets") and physics_of(each).usd.path for each in chosen)
    cause = (
        "the USD file was imported by an earlier release; import it again" if is_older else "no USD file was imported"
    )
    raise AssetError(f"{path.name}: there are no edits to export, since {cause}")


def _objects_to_write(record: Text, chosen: list[Object], everything: list[Object], report: Report) -> list[Object]:
    """The file's objects, and the added ones that have physics or lie above or below any of these."""
    own = {each for each in everything if record_of(each) == record}
    written = own.union(needed_for_physics([each for each in chosen if each not in own]))
    for obj in list(written):
        while (obj := obj.parent) is not None:
            written.add(obj)
    for obj in chosen:
        above = obj
        while above is not None and above not in written:
            above = above.parent
        if above is None:
            report.dropped(obj.name, "", "it has no physics and is no part of the imported asset")
        else:
            written.add(obj)
    # Blender makes objects of a PointInstancer's prototypes, which have no path.
    return [each for each in everything if each in written and (each not in own or physics_of(each).usd.path)]


def _read_in_place(
    context: Context,
    record: Text,
    original: Original,
    objects: list[Object],
    edits: records.Edits,
    path: Path,
    report: Report,
) -> tuple[SceneAsset, Looks, dict[str, Companion]]:
    found = read_scene(context, objects, report)
    _leave_out_points(found)
    _mark_copies_as_new(found, record, original, edits)
    origin, scale = record.name_full, unit_scale(context.scene)
    looks = Looks(metres=scale, originals={origin: original})
    for node, obj in found.objects.items():
        if node.source.origin != origin or not node.source.path:
            continue
        if edits.is_unedited(obj):
            looks.unedited.add(node)
        elif node.source.prim_type in ("PointInstancer", "Skeleton") or _is_deformed(obj):
            report.dropped(obj.name, "data", f"it was edited, but {LEFT_TO_THE_FILE}")
            looks.unedited.add(node)
    companions = export_looks(context, found, looks, path, report, left_out=looks.unedited)
    for prim, (name, _, material) in looks.materials.items():
        if find(bpy.data.materials, name) not in edits.materials:
            looks.materials[prim] = name, Source(), material
    _keep_geometry(found, looks, report)
    return found, looks, companions


def _is_deformed(obj: Object) -> bool:
    """By the file, which would deform the edited mesh again."""
    mesh = mesh_of(obj)
    return bool(mesh and mesh.shape_keys) or any(each.type == "ARMATURE" for each in obj.modifiers)


def _leave_out_points(found: SceneAsset) -> None:
    """A PointInstancer with no physics stays in the file, and with it what it shows."""
    for node, instancer in list(found.instancers.items()):
        if record_of(instancer) and physics_of(instancer).usd.prim_type == "PointInstancer":
            del found.objects[node], found.instancers[node]
    asset = found.asset
    asset.nodes = [node for node in asset.nodes if node in found.objects]
    asset.bodies = [each for each in asset.bodies if each.node in found.objects]
    asset.colliders = [each for each in asset.colliders if each.node in found.objects]


def _mark_copies_as_new(found: SceneAsset, record: Text, original: Original, edits: records.Edits) -> None:
    objects = records.first_copies(
        (obj for node, obj in found.objects.items() if node not in found.instancers), record, original.names
    )
    groups = {each.name for each in records.first_copies(bpy.data.collections, record, original.names)}
    for node, obj in found.objects.items():
        if obj not in objects or node in found.instancers:
            node.source.origin = ""
    for material, datablock in found.materials.items():
        if datablock not in edits.materials:
            material.source.origin = ""
    for group in found.asset.groups:
        if group.name not in groups:
            group.source.origin = ""


def _keep_geometry(found: SceneAsset, looks: Looks, report: Report) -> None:
    """Note the prims whose geometry stays in the file."""
    colliders = {each.node: each for each in found.asset.colliders}
    bodies = {each.node for each in found.asset.bodies}
    meshes = MeshReader(None, looks.metres)
    for node in (each for each in found.asset.nodes if each in looks.unedited and _has_geometry(each)):
        obj, collider = found.objects[node], colliders.get(node)
        if node in looks.primitives:
            continue
        mesh = mesh_of(obj)
        looks.kept[node] = fans_of(mesh)[1] if mesh and collider and collider.face_materials else None
        if (
            collider
            and node in bodies
            and node.source.prim_type == "Mesh"
            and is_plain(obj)
            and (own := meshes.of(obj))
        ):
            collide_as_itself(collider, own, report)


def _has_geometry(node: Node) -> bool:
    type_name = node.source.prim_type
    return type_name not in (*GROUPING_TYPES, *JOINT_TYPES.values()) and is_type(type_name, UsdGeom.Xformable)
