"""The numbers and the wrapping of the panels."""

import math

import pytest

from physics_assets.panels.text import fixed, significant, text_width, wrap


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (-0.0, "0"), (0.35, "0.35"), (113.14, "113"), (2876.6, "2877"), (1.234e-5, "1.2e-5"), (2e7, "2e7")],
)
def test_a_computed_value_is_short(value, text):
    assert significant(value) == text


def test_a_changing_vector_keeps_its_decimals_in_line():
    assert fixed([1, -0.0001, 0.25]) == ["1.000", "0.000", "0.250"]
    assert fixed([-123.44, 5, 0]) == ["-123.4", "5.0", "0.0"]
    assert fixed([3.21e8, 0, math.inf]) == ["3.2e8", "0", "inf"]


def test_wrapped_text_fits_and_loses_nothing(scene):
    text = "Mesh /World/Kitchen/Props/North/NorthWall/Shelf/Bottle is kept, and written back as it is"
    lines = wrap(text, 120)
    assert len(lines) > 3 and all(0 < text_width(line) <= 120 for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
