"""Reports what parts have kept from files of other formats, which a writer cannot write."""

from ...model.asset import Asset
from ...model.report import Report
from ..formats import FORMATS, Format

BOOKKEEPING = "robot"
"""What is kept under this name only helps to write a file in its old shape, and is no loss to any format."""


def report_kept_for_others(asset: Asset, own: Format, report: Report) -> None:
    titles = {each.name: each.title for each in FORMATS}
    sources = [(part.name, part.source) for part in (*asset.nodes, *asset.materials, *asset.groups)]
    of_robots: dict[str, list[str]] = {}
    for subject, source in [*sources, ("Scene", asset.source)]:
        for name in (name for name, text in source.kept.items() if text and name not in (own.name, BOOKKEEPING)):
            if BOOKKEEPING in source.kept:
                of_robots.setdefault(name, []).append(subject)
            else:
                report.dropped(subject, "foreign", f"the {titles.get(name, name)} data that was kept from an import")
    # Nearly every part of a robot keeps something.
    for name, subjects in of_robots.items():
        others = f", here and on {len(subjects) - 1} others" * (len(subjects) > 1)
        report.dropped(subjects[0], "foreign", f"the {titles[name]} data that was kept from an import{others}")
