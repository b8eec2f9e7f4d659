"""The route of USD: Blender's own importer and exporter move the visuals, and `io.usd` the physics."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.types import Object

from ....io.formats import Format, OptionValue
from ....model.asset import Asset
from ....model.report import Report
from ...blender_types import Context
from ...runtime import require_usd

if TYPE_CHECKING:
    from ....io.usd.variants import Choices


def import_file(context: Context, _kind: Format, path: Path, report: Report, variant: "Choices" = "") -> list[Object]:
    require_usd(Path(path).name)
    from .importing import import_stage
    from .textures import pack_aliased

    images = set(bpy.data.images)
    objects = import_stage(context, path, report, variant)
    pack_aliased(set(bpy.data.images) - images)
    return objects


def export_file(
    context: Context,
    _kind: Format,
    path: Path,
    report: Report,
    objects: Iterable[Object] | None,
    **options: OptionValue,
) -> Asset:
    """Returns the model that was written."""
    require_usd(Path(path).name)
    from ....io.usd import WriteOptions
    from .exporting import export_stage
    from .in_place import export_edits

    chosen = WriteOptions.from_keywords(options)
    return (export_edits if chosen.edits_only else export_stage)(context, path, report, objects, chosen)
