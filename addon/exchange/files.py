"""A file into the scene, and the scene into a file."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from bpy.types import Object

from ...io.common.garbage import collector_paused
from ...io.formats import Format, OptionValue, format_of
from ...model.report import Report
from .. import preview
from ..blender_types import Context
from ..runtime import cooker, state

ROUTES = {"usd": ".usd"}
"""The formats whose visuals Blender's own importer and exporter move. Any other goes by `.through_model`."""


class _LastReport:
    shown: tuple[str, Report] | None = None


def last_report() -> tuple[str, Report] | None:
    """Its title and entries, for the panel."""
    return state(_LastReport).shown


def remember_report(title: str, report: Report) -> None:
    state(_LastReport).shown = title, report


def _route(kind: Format) -> ModuleType:
    return importlib.import_module(ROUTES.get(kind.name, ".through_model"), __package__)


@collector_paused()
def import_file(
    context: Context, path: Path, report: Report, kind: Format | None = None, **options: OptionValue
) -> list[Object]:
    """Add a file to the scene, and return the new objects. A failure leaves the scene as it was."""
    kind = kind or format_of(Path(path))
    return _route(kind).import_file(context, kind, Path(path), report, **options)


@collector_paused()
def export_file(
    context: Context,
    path: Path,
    report: Report,
    *,
    objects: Iterable[Object] | None = None,
    **options: OptionValue,
) -> None:
    """Write `objects`, or the view layer. What the checks find goes into the report, and blocks nothing."""
    from ...model.geometry.slow_cooks import cooked_by
    from ..checking.scene_checks import check_read_asset

    kind = format_of(Path(path))
    # Until then, an object that a script has just removed is listed as None.
    context.view_layer.update()
    with preview.authored_pose(), cooked_by(cooker().cook):
        asset = _route(kind).export_file(context, kind, Path(path), report, objects, **options)
    for finding in check_read_asset(context, asset):
        tell = report.error if finding.level == "error" else report.warn
        tell(finding.subject, f"check {finding.code}", finding.message)
