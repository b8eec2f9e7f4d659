"""A whole export: Blender writes the visuals, and the writer sets them into our own hierarchy."""

from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import Object

from ....io.usd import Looks, WriteOptions, save_layer, write_layer
from ....io.usd.writing.kept_files import carry_kept_files
from ....model.asset import Asset
from ....model.report import Report
from ...blender_types import Context, find
from ...properties.access import record_of
from ...scene.placement import unit_scale
from ...scene.reader import SceneAsset, read_scene
from . import records
from .looks import export_looks
from .textures import held_image


def export_stage(
    context: Context, path: Path, report: Report, objects: Iterable[Object] | None, options: WriteOptions
) -> Asset:
    found = read_scene(context, objects, report)
    looks = Looks(metres=unit_scale(context.scene), is_whole_scene=objects is None)
    companions = export_looks(context, found, looks, path, report)
    _recall_imports(context, found, looks, report)
    layer = write_layer(found.asset, report, options, looks)
    carried, paths = carry_kept_files(
        layer, looks.originals.values(), path, report, lambda name: held_image(name, report)
    )
    save_layer(layer, path, report, companions | carried, paths)
    return found.asset


def _recall_imports(context: Context, found: SceneAsset, looks: Looks, report: Report) -> None:
    """Add to `looks` the files that the scene's parts came from, and which of their looks are unedited."""
    shading = {path: find(bpy.data.materials, name) for path, (name, _, _) in looks.materials.items()}
    datablocks = (*found.objects.values(), *found.materials.values(), *filter(None, shading.values()), context.scene)
    for record in filter(None, dict.fromkeys(map(record_of, datablocks))):
        if (original := records.load(record, report)) is None:
            continue
        looks.originals[record.name_full] = original
        edits = records.Edits(record, original, looks.metres)
        looks.unedited |= {
            node for node, obj in found.objects.items() if record_of(obj) == record and edits.is_unedited(obj)
        }
        looks.unedited_materials |= {
            path for path, each in shading.items() if each and record_of(each) == record and edits.is_unedited(each)
        }
