"""Draws settings from their declarations: the switch, the unit, and the mark for what the preview ignores."""

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from ..addon.properties.generated import BLENDER_UNITS, NOT_SIMULATED
from ..model.settings.declaration import Setting, settings_of
from ..model.settings.units import Unit

NOT_SIMULATED_ICON = "HIDE_ON"
# In Blender's UI units and pixels, at a scale of 1.
UNIT_LETTER_WIDTH = 0.32
LETTER_PIXELS = 6.3
PANEL_MARGIN_PIXELS = 70


def split_layout(layout: Any) -> Any:
    layout.use_property_split = True
    layout.use_property_decorate = False
    return layout


def section(layout: Any, name: str, title: str, *, closed: bool = True) -> Any:
    """A sub-panel's body, or None while it is closed."""
    header, body = layout.panel(f"physics_assets_{name}", default_closed=closed)
    header.label(text=title)
    return body and split_layout(body)


def switched_section(layout: Any, name: str, title: str, group: Any, switch: str = "enabled") -> Any:
    """A sub-panel with a checkbox in its header; its body is greyed while that is off."""
    is_on = getattr(group, switch)
    header, body = layout.panel(f"physics_assets_{name}", default_closed=not is_on)
    header.use_property_split = False
    header.prop(group, switch, text=title)
    if body:
        body.active = is_on
    return body and split_layout(body)


def draw_section(layout: Any, name: str, title: str, group: Any, *settings: str) -> None:
    if body := section(layout, name, title):
        draw_settings(body, group, *settings)


def draw_settings(layout: Any, group: Any, *names: str, units: dict[str, str] | None = None) -> None:
    """`units` replaces the declared symbols."""
    declarations = settings_of(group.settings_class)
    chosen = [declarations[name] for name in names]
    all_ignored = not any(each.simulated for each in chosen)
    symbols = [(units or {}).get(name) or _symbol(each) for name, each in zip(names, chosen, strict=True)]
    width = max(map(len, symbols))
    column = layout.column()
    for name, declared, symbol in zip(names, chosen, symbols, strict=True):
        _draw_setting(column, group, name, declared, symbol, width, mark=not (declared.simulated or all_ignored))
    if not all(each.simulated for each in chosen):
        row = column.row()
        row.active = False
        row.label(text=NOT_SIMULATED, icon=NOT_SIMULATED_ICON)


def _symbol(declared: Setting) -> str:
    if declared.unit == Unit.ANGULAR_VELOCITY:
        return "/s"
    return "" if declared.unit in BLENDER_UNITS else declared.unit.symbol


def _draw_setting(
    layout: Any, group: Any, name: str, declared: Setting, symbol: str, width: int, *, mark: bool
) -> None:
    value = declared.example
    is_vector = isinstance(value, tuple)
    if isinstance(value, bool):
        labelled_row(layout, "", NOT_SIMULATED_ICON if mark else "NONE").prop(group, name)
        return
    fields = labelled_row(layout, declared.label, NOT_SIMULATED_ICON if mark else "NONE")
    if declared.has_switch:
        fields.prop(group, f"use_{name}", text="")
    values = fields.row(align=True)
    if declared.has_switch and not getattr(group, f"use_{name}"):
        if is_vector:
            return
        values.active = False
    if is_vector and isinstance(value[0], bool):
        for index, axis in enumerate("XYZ"):
            values.prop(group, name, index=index, text=axis, toggle=True)
    else:
        (values.column(align=True) if is_vector else values).prop(group, name, text="")
    if symbol:
        unit = values.row()
        unit.ui_units_x = 0.5 + UNIT_LETTER_WIDTH * width
        unit.label(text=symbol)
    if declared.animatable:
        fields.prop_decorator(group, name)


def labelled_row(layout: Any, label: str, icon: str = "NONE") -> Any:
    """The right-hand side of a row that lines up with Blender's own split properties."""
    split = layout.split(factor=0.4, align=True)
    split.use_property_split = False
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label, icon=icon)
    return split.row(align=True)


def draw_reading(layout: Any, label: str, *lines: str) -> None:
    """A computed value, which cannot be edited."""
    column = labelled_row(layout, label).column(align=True)
    for line in lines:
        column.label(text=line, translate=False)


def draw_text(layout: Any, text: str, icon: str = "NONE") -> None:
    """Text wrapped to the editor's width."""
    context = bpy.context
    pixels = context.region.width / (context.preferences.system.ui_scale or 1) - PANEL_MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, max(20, int(pixels / LETTER_PIXELS)))):
        column.label(text=line, icon=icon if number == 0 or icon == "NONE" else "BLANK1", translate=False)


def draw_list(layout: Any, entries: Iterable[Any], field: str, identifier: str, add_label: str) -> None:
    column = layout.column(align=True)
    for index, entry in enumerate(entries):
        row = column.row(align=True)
        row.prop(entry, field, text="")
        remove = row.operator("physics_assets.remove_list_entry", text="", icon="REMOVE")
        remove.list, remove.index = identifier, index
    column.operator("physics_assets.add_list_entry", text=add_label, icon="ADD").list = identifier


class PhysicsTabPanel:
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"
    part = ""
    """The panel shows while the object has this part."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return obj is not None and (not cls.part or getattr(obj.physics_assets, cls.part).enabled)
