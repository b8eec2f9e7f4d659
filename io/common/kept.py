"""Reports what parts have kept from files of other formats, which a writer cannot write."""

from ...model.asset import Asset
from ...model.report import Report
from ..formats import FORMATS, Format

BOOKKEEPING = "robot"
"""What is kept under this name only helps to write a file in its old shape, and is no loss to any format."""


def report_kept_for_others(asset: Asset, own: Format, report: Report) -> None:
    titles = {each.name: each.title for each in FORMATS}
    sources = [(part.name, part.source) for part in (*asset.nodes, *asset.materials, *asset.groups)]
    for subject, source in [*sources, ("Scene", asset.source)]:
        for name, text in source.kept.items():
            if text and name not in (own.name, BOOKKEEPING):
                report.dropped(subject, "foreign", f"the {titles.get(name, name)} data that was kept from an import")
