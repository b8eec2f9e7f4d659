"""Draws settings from their declarations: the switch, the unit, and the mark for what the preview ignores."""

from collections.abc import Mapping

from bpy.types import UILayout

from ..addon.blender_types import PropertyGroup
from ..addon.properties.generated import BLENDER_UNITS, NOT_SIMULATED
from ..addon.properties.stored import SettingsGroup
from ..model.settings.declaration import Setting, settings_of
from ..model.settings.units import Unit
from .sections import LABEL_SHARE, label_share, labelled_row, section
from .text import UNIT_WIDTH, draw_hint, panel_width, text_width

MARK = "*"
UNIT_PADDING = 10
DOT_WIDTH = 28
LEAST_FIELD_WIDTH = 60


def draw_section(layout: UILayout, name: str, title: str, group: SettingsGroup, *settings: str) -> None:
    if body := section(layout, name, title):
        draw_settings(body, group, *settings)


def draw_settings(
    layout: UILayout, group: SettingsGroup, *names: str, units: Mapping[str, str] = {}, labels: Mapping[str, str] = {}
) -> None:
    """`units` and `labels` replace the declared ones, by the setting's name."""
    chosen = {name: settings_of(group.settings_class)[name] for name in names}
    ignored = [name for name, each in chosen.items() if not each.simulated]
    marked = ignored if len(ignored) < len(names) else []
    texts = {name: labels.get(name, each.label) + f" {MARK}" * (name in marked) for name, each in chosen.items()}
    symbols = {name: units.get(name, _symbol(each)) for name, each in chosen.items()}
    share = label_share(_labels(texts[name], each)[0] for name, each in chosen.items())
    tail = max(_tail_width(symbols[name], each.animatable) for name, each in chosen.items())
    column = layout.column()
    for name, declared in chosen.items():
        if declared.has_switch and _is_vector(declared):
            labelled_row(column, texts[name], share=share).prop(group, f"use_{name}", text="")
            if _is_off(group, name, declared):
                continue
        _draw_row(column, group, name, declared, texts[name], symbols[name], share, tail)
    if ignored:
        draw_hint(column, f"{MARK} {NOT_SIMULATED}" if marked else NOT_SIMULATED)


def _draw_row(
    layout: UILayout,
    group: SettingsGroup,
    name: str,
    declared: Setting,
    text: str,
    symbol: str,
    share: float,
    tail: float,
) -> None:
    has_tail = bool(symbol) or declared.animatable
    room = panel_width() * (1 - share) - tail - UNIT_WIDTH * declared.has_switch
    if has_tail and room < LEAST_FIELD_WIDTH and not _is_vector(declared):
        # In a narrow editor, 1000.0 would be cut down to 1.
        layout.label(text=text)
        row, share = layout.row(align=True), 0
        row.use_property_split = False
    else:
        row = labelled_row(layout, *_labels(text, declared, after_switch=True), share=share)
    if isinstance(declared.example, bool):
        row.prop(group, name, text=text)
    elif has_tail:
        field, after = _split_tail(row, tail, share)
        _draw_value(field, group, name, declared)
        _draw_tail(after, group, name, declared, symbol)
    else:
        _draw_value(row, group, name, declared)


def _symbol(declared: Setting) -> str:
    """What Blender's own field does not show."""
    if declared.unit == Unit.ANGULAR_VELOCITY:
        return "/s"
    return "" if declared.unit in BLENDER_UNITS else declared.unit.symbol


def _is_vector(declared: Setting) -> bool:
    return isinstance(declared.example, tuple) and isinstance(declared.example[0], float)


def _labels(text: str, declared: Setting, *, after_switch: bool = False) -> tuple[str, ...]:
    """The lines on the left. A checkbox has its label on the right, and a vector's switch has a row of its own."""
    if isinstance(declared.example, bool):
        return ("",)
    if not _is_vector(declared):
        return (text,)
    if declared.has_switch:
        return tuple("XYZ") if after_switch else (text,)
    return f"{text} X", "Y", "Z"


def _is_off(group: SettingsGroup, name: str, declared: Setting) -> bool:
    return declared.has_switch and not getattr(group, f"use_{name}")


def _draw_value(row: UILayout, group: SettingsGroup, name: str, declared: Setting) -> None:
    value = declared.example
    if declared.has_switch and not _is_vector(declared):
        row.prop(group, f"use_{name}", text="")
    is_toggles = isinstance(value, tuple) and isinstance(value[0], bool)
    fields = row.row(align=True) if is_toggles else row.column(align=True)
    fields.active = not _is_off(group, name, declared)
    if not isinstance(value, tuple):
        fields.prop(group, name, text="")
        return
    for index in range(len(value)):
        fields.prop(group, name, index=index, text="XYZ"[index] if is_toggles else "", toggle=is_toggles)


def _tail_width(symbol: str, animatable: bool = False) -> float:
    """Of what follows a field: its unit, and the dot that keys it."""
    return (text_width(symbol) + UNIT_PADDING if symbol else 0) + DOT_WIDTH * animatable


def _split_tail(row: UILayout, width: float, share: float) -> tuple[UILayout, UILayout]:
    """Left to itself, a row would shrink the unit along with the field."""
    split = row.split(factor=max(1 - width / max(panel_width() * (1 - share), 1), 0.3), align=True)
    return split.row(align=True), split.row(align=True)


def _draw_tail(row: UILayout, group: SettingsGroup, name: str, declared: Setting, symbol: str) -> None:
    if symbol:
        column = row.column(align=True)
        column.active = not _is_off(group, name, declared)
        for _ in range(3 if _is_vector(declared) else 1):
            column.label(text=f" {symbol}", translate=False)
    if declared.animatable:
        dot = row.row()
        dot.alignment = "RIGHT"
        dot.prop_decorator(group, name)


def draw_with_unit(layout: UILayout, group: PropertyGroup, name: str, symbol: str) -> None:
    """For a number that is no declared setting."""
    row = labelled_row(layout, group.bl_rna.properties[name].name)
    field, after = _split_tail(row, _tail_width(symbol), LABEL_SHARE)
    field.prop(group, name, text="")
    after.label(text=f" {symbol}", translate=False)
