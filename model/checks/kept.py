"""Physics that an import kept for export, and that the preview does not simulate."""

from collections.abc import Iterator

from ..unsimulated import CODE, find_unsimulated
from .findings import Finding
from .survey import Survey


def check(survey: Survey) -> Iterator[Finding]:
    for each in find_unsimulated(survey.asset):
        yield Finding(CODE, each.holders[0], each.description)
