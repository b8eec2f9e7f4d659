"""Tables of the manual that follow from the code. `WRITE_DOCS=1` rewrites them instead of comparing."""

import os
import re

from .files import ROOT


def assert_tables_are_current(page, **tables):
    """Each table's lines stand between `<!-- NAME -->` and `<!-- end -->`."""
    path = ROOT / "docs" / page
    expected = text = path.read_text("utf-8")
    for name, lines in tables.items():
        table = "\n".join(lines).strip().replace("\\", "\\\\")
        expected, count = re.subn(f"(?s)(<!-- {name} -->).*?(<!-- end -->)", rf"\1\n{table}\n\2", expected)
        assert count == 1, name
    if os.environ.get("WRITE_DOCS"):
        path.write_text(text := expected, "utf-8")
    assert text == expected, "run the tests with WRITE_DOCS=1"
