"""Blender's side of USD: its own importer and exporter move the visuals, and `io.usd` the physics."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ...io.garbage import collector_paused
from ...model.asset import Asset
from ...model.report import AssetError, Report

__all__ = ["export_usd", "import_usd"]


@collector_paused()
def import_usd(context: Any, path: Path, report: Report) -> list[Any]:
    """Add the file to the scene and return the new objects. A failure leaves the scene as it was."""
    _require_usd(path)
    from .importing import import_file

    return import_file(context, Path(path), report)


def export_usd(
    context: Any,
    path: Path,
    report: Report,
    *,
    objects: Iterable[Any] | None = None,
    meters_per_unit: float = 1.0,
    kilograms_per_unit: float = 1.0,
    up_axis: str = "Z",
    resolve_mass: bool = False,
    nested_bodies: str = "AUTO",
) -> Asset:
    """Write `objects`, or the view layer, and return the model that was written. A failure leaves the old file."""
    _require_usd(path)
    from ...io.usd import StageUnits, WriteOptions
    from .exporting import export_file

    options = WriteOptions(StageUnits(meters_per_unit, kilograms_per_unit, up_axis), resolve_mass, nested_bodies)
    return export_file(context, Path(path), report, objects, options)


def _require_usd(path: Path) -> None:
    # The bpy module hides `pxr` until asked.
    bpy.utils.expose_bundled_modules()
    if not bpy.app.build_options.usd or importlib.util.find_spec("pxr") is None:
        raise AssetError(
            f"{Path(path).name}: this build of Blender has no USD; use COLLADA, or a build from blender.org"
        )
