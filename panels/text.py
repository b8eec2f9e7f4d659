"""Text that fits its place: measured in the interface's font, wrapped to the editor, and numbers kept short."""

import math
from collections.abc import Iterable

import blf
from bpy.types import UILayout

from ..addon.blender_types import Icon, current_context

# Widths are in pixels at an interface scale of 1.
UNIT_WIDTH = 20
"""The width of an icon, which is also the unit of `UILayout.ui_units_x`."""
MARGINS = {"WINDOW": 32, "UI": 56}
"""What a panel leaves of its region; the sidebar's has the tabs too."""
BOX_MARGIN = 14
POPOVER_WIDTH = 240
ARTICULATION_ONLY = "Acts only in an articulation"


def text_width(text: str) -> float:
    preferences = current_context().preferences
    scale = preferences.system.ui_scale or 1
    blf.size(0, preferences.ui_styles[0].widget.points * scale)
    return blf.dimensions(0, text)[0] / scale


def panel_width() -> float:
    context = current_context()
    if context.region is None or context.region.type not in MARGINS:
        return POPOVER_WIDTH
    return context.region.width / (context.preferences.system.ui_scale or 1) - MARGINS[context.region.type]


def wrap(text: str, width: float) -> list[str]:
    """A word that is wider than a line, such as a prim's path, is broken too."""
    lines = [""]
    for word in text.split():
        if text_width(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        for letter in word:
            if lines[-1] and text_width(lines[-1] + letter) > width:
                lines.append("")
            lines[-1] += letter
    return lines


def shortened(name: str, width: float) -> str:
    """Cut in the middle, since the names in one rig tend to differ at their ends."""
    kept = len(name)
    text = name
    while kept > 2 and text_width(text) > width:
        kept -= 1
        text = f"{name[: kept // 3]}…{name[kept // 3 - kept :]}"
    return text


def draw_text(layout: UILayout, text: str, icon: Icon = "NONE") -> None:
    width = panel_width() - BOX_MARGIN - (0 if icon == "NONE" else 1.3 * UNIT_WIDTH)
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(wrap(text, max(width, 4 * UNIT_WIDTH))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)


def draw_hint(layout: UILayout, text: str) -> None:
    """A greyed explanation."""
    column = layout.column()
    column.active = False
    draw_text(column, text)


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def fixed(values: Iterable[float]) -> list[str]:
    """Coordinates, with as many decimals as the largest leaves room for, up to three."""
    values = list(values)
    largest = max(map(abs, values))
    if not largest < 1e5:
        return [significant(each, 2) for each in values]
    decimals = 3 - sum(largest >= limit for limit in (10, 100, 1000))
    return [f"{round(each, decimals) + 0.0:.{decimals}f}" for each in values]


def significant(value: float, digits: int = 3) -> str:
    """An exponent is used only for the very large and the very small, and takes the place of a digit."""
    if not math.isfinite(value) or value == 0:
        return f"{value + 0.0:g}"
    if (1e-2 if digits <= 3 else 1e-4) <= abs(value) < 1e5:
        return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"
    mantissa, exponent = f"{value:.{max(digits - 2, 1)}e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"
