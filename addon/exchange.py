"""Import and export by file suffix, and the report of the last one."""

from pathlib import Path
from typing import Any

from ..io.garbage import collector_paused
from ..model.report import AssetError, Report
from . import preview

USD_SUFFIXES = (".usda", ".usd", ".usdc", ".usdz")
COLLADA_SUFFIXES = (".dae", ".zae")

last_report: tuple[str, Report] | None = None
"""Its title and entries, for the panel."""


def remember_report(title: str, report: Report) -> None:
    global last_report
    last_report = title, report


def import_file(context: Any, path: Path, report: Report, **options: Any) -> list[Any]:
    """Add a USD or COLLADA file to the scene, and return the new objects."""
    if _is_usd(path):
        from .usd import import_usd

        return import_usd(context, path, report, **options)
    from .collada import import_collada

    return import_collada(context, path, report, **options)


@collector_paused()
def export_file(context: Any, path: Path, report: Report, *, objects: list[Any] | None = None, **options: Any) -> None:
    """Write `objects`, or the view layer. What the checks find goes into the report, and blocks nothing."""
    if _is_usd(path):
        from .usd import export_usd as export
    else:
        from .collada import export_collada as export
    from .checking import check_read_asset

    # Until then, an object that a script has just removed is listed as None.
    context.view_layer.update()
    with preview.authored_pose():
        asset = export(context, path, report, objects=objects, **options)
    for finding in check_read_asset(context, asset):
        tell = report.error if finding.level == "error" else report.warn
        tell(finding.subject, f"check {finding.code}", finding.message)


def _is_usd(path: Path) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix not in USD_SUFFIXES + COLLADA_SUFFIXES:
        raise AssetError(f"{Path(path).name}: the name must end in {', '.join(USD_SUFFIXES + COLLADA_SUFFIXES)}")
    return suffix in USD_SUFFIXES
