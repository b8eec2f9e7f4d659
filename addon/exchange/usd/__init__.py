"""The route of USD: Blender's own importer and exporter move the visuals, and `io.usd` the physics."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import Object

from ....io.formats import Format, OptionValue
from ....model.asset import Asset
from ....model.report import AssetError, Report
from ...blender_types import Context


def import_file(context: Context, _kind: Format, path: Path, report: Report) -> list[Object]:
    _require_usd(path)
    from .importing import import_stage
    from .textures import pack_aliased

    images = set(bpy.data.images)
    objects = import_stage(context, path, report)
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
    _require_usd(path)
    from ....io.usd import WriteOptions
    from .exporting import export_stage

    return export_stage(context, path, report, objects, WriteOptions.from_keywords(options))


def _require_usd(path: Path) -> None:
    # The bpy module hides `pxr` until asked.
    bpy.utils.expose_bundled_modules()
    if not bpy.app.build_options.usd or importlib.util.find_spec("pxr") is None:
        raise AssetError(
            f"{Path(path).name}: this build of Blender has no USD; use COLLADA, or a build from blender.org"
        )
