"""Messages that say the same become one row with a count, and no others do."""

import random

from physics_assets.model.checks.findings import Finding, folded, folded_text
from physics_assets.model.folding import folded_entries, folded_lines
from physics_assets.model.report import Report


def test_findings_that_differ_in_figures_and_objects_share_a_row():
    findings = [Finding("overlap", f"A{n}", f"it is {n}.5 mm inside B{n}", other=f"B{n}") for n in range(4)]
    (row,) = folded(findings)
    assert folded_text(row).startswith(
        "warning: A0, A1, A2 and 1 more: it is 0.5 mm inside B0 (the first of 4 like it)"
    )


def test_a_few_findings_and_other_problems_keep_their_own_rows():
    problems = ["it is in group1"] * 2 + ["it is in group2"] * 2
    findings = [Finding("several-groups", f"A{n}", each) for n, each in enumerate(problems)]
    assert [folded_text(row) for row in folded(findings)] == [str(each) for each in findings]


def test_report_lines_are_counted():
    report = Report()
    for name in "ABC":
        report.dropped(name, "armature", "the format cannot hold it")
    report.dropped("D", "mimic", "the format cannot hold it")
    assert folded_lines(report) == [
        "dropped: A, B, C: armature: the format cannot hold it (3 times)",
        "dropped: D: mimic: the format cannot hold it",
    ]


def test_no_entry_is_lost_and_no_row_mixes_kinds_or_fields():
    draw, report = random.Random(0), Report()
    for number in range(60):
        tell = draw.choice([report.dropped, report.approximated, report.warn])
        tell(f"Link {number}", draw.choice(["mass", "shape"]), f"it is off by {draw.random():.2e} m")
    rows = folded_entries(report)
    assert sorted(each.subject for row in rows for each in row) == sorted(each.subject for each in report)
    assert [len({(each.kind, each.field) for each in row}) for row in rows] == [1] * 6
