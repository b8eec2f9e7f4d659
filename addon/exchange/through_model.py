"""The route of a format whose reader and writer carry the visuals in the model."""

from collections.abc import Iterable
from pathlib import Path

from bpy.types import Object

from ...io.formats import Format, OptionValue
from ...model.asset import Asset
from ...model.report import Report
from ..blender_types import Context
from ..scene.visuals.reading import read_with_visuals
from ..scene.visuals.writing import write_with_visuals
from .rollback import all_or_nothing


def import_file(context: Context, kind: Format, path: Path, report: Report, **options: OptionValue) -> list[Object]:
    asset = kind.read(path, report, **options)
    with all_or_nothing(context.view_layer):
        return write_with_visuals(context, asset, report)


def export_file(
    context: Context,
    kind: Format,
    path: Path,
    report: Report,
    objects: Iterable[Object] | None,
    **options: OptionValue,
) -> Asset:
    """Returns the model that was written."""
    asset = read_with_visuals(context, objects, report)
    kind.write(asset, path, report, **options)
    return asset
