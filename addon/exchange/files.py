"""A file into the scene, and the scene into a file."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

from bpy.types import Object

from ...io.common.documents import input_format_of
from ...io.common.file_names import readable
from ...io.common.garbage import collector_paused
from ...io.common.isolation import isolated_by
from ...io.formats import Format, OptionValue, format_of
from ...model.report import AssetError, Report
from .. import preview
from ..blender_types import Context
from ..runtime import cooker, state, workers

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


@contextmanager
def _in_readable_text(report: Report) -> Iterator[Report]:
    """Messages name files, whose names need not be text. Yields a report whose entries then go into `report`."""
    raw = Report()
    try:
        yield raw
    except AssetError as error:
        error.args = (readable(str(error)),)
        raise
    finally:
        report.extend(replace(each, subject=readable(each.subject), message=readable(each.message)) for each in raw)


@collector_paused()
def import_file(
    context: Context, path: Path, report: Report, kind: Format | None = None, **options: OptionValue
) -> list[Object]:
    """Add a file to the scene, and return the new objects. A failure leaves the scene as it was."""
    from ...engines.capped import run_capped

    with _in_readable_text(report) as raw, isolated_by(partial(run_capped, workers())):
        # Blender gives a dropped file to an importer by its suffix alone, and several formats use `.xml`.
        if kind is None or (Path(path).suffix.lower() == ".xml" and not options):
            kind = input_format_of(Path(path))
        return _route(kind).import_file(context, kind, Path(path), raw, **options)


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
    from ...io.robots.losses import report_idle_efforts
    from ...model.geometry.slow_cooks import cooked_by
    from ..checking.scene_checks import check_read_asset

    # Until then, an object that a script has just removed is listed as None.
    context.view_layer.update()
    with _in_readable_text(report) as raw, preview.authored_pose(), cooked_by(cooker().cook):
        kind = format_of(Path(path))
        asset = _route(kind).export_file(context, kind, Path(path), raw, objects, **options)
    if not kind.holds_efforts:
        report_idle_efforts(asset, kind, report)
    for body in (each for each in asset.bodies if each.has_switch):
        report.dropped(body.node.name, "animated", "no file holds the switch, so physics moves it from the first frame")
    for finding in check_read_asset(context, asset):
        tell = report.error if finding.level == "error" else report.warn
        tell(finding.subject, f"check {finding.code}", finding.message)
