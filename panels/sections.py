"""What the panels are made of: sub-panels, rows with a label, computed values and lists."""

from collections.abc import Iterable, Mapping, Sequence

from bpy.types import Object, UILayout

from ..addon.blender_types import Context, PanelMixin, PropertyGroup
from ..addon.properties.access import physics_of
from .text import BOX_MARGIN, draw_hint, panel_width, text_width

LABEL_SHARE = 0.4
"""The share of a row that its label takes in Blender's own split properties."""
MAX_LABEL_SHARE = 0.6
LABEL_PADDING = 10
CELL_PADDING = 8
USUAL_NUMBER = "-0.000"
"""Room is always left for this, so that a table of changing values keeps its form."""


def split_layout(layout: UILayout) -> UILayout:
    layout.use_property_split = True
    layout.use_property_decorate = False
    return layout


def section(layout: UILayout, name: str, title: str, *, closed: bool = True) -> UILayout | None:
    """A sub-panel's body, or None while it is closed."""
    header, body = layout.panel(f"physics_assets_{name}", default_closed=closed)
    header.label(text=title)
    return body and split_layout(body)


def switched_section(
    layout: UILayout, name: str, title: str, group: PropertyGroup, switch: str = "enabled"
) -> UILayout | None:
    """A sub-panel with a checkbox in its header; its body is greyed while that is off."""
    is_on = getattr(group, switch)
    header, body = layout.panel(f"physics_assets_{name}", default_closed=not is_on)
    header.use_property_split = False
    # With the title as its text, the checkbox would take the click that is meant to open the sub-panel.
    header.prop(group, switch, text="")
    header.label(text=title)
    if body:
        body.active = is_on
    return body and split_layout(body)


def label_share(labels: Iterable[str], margin: float = 0) -> float:
    """The share of a row to give to these labels: Blender's own, or more if that would cut one of them off."""
    needed = (max(map(text_width, labels), default=0) + LABEL_PADDING) / max(panel_width() - margin, 1)
    return min(max(needed, LABEL_SHARE), MAX_LABEL_SHARE)


def labelled_row(layout: UILayout, *labels: str, share: float = LABEL_SHARE) -> UILayout:
    """The right-hand side of a row that lines up with Blender's own split properties. Each label is a line."""
    split = layout.split(factor=share, align=True)
    split.use_property_split = False
    left = split.column(align=True)
    for label in labels or ("",):
        _right_aligned(left, label)
    return split.row(align=True)


def _right_aligned(layout: UILayout, text: str) -> None:
    row = layout.row()
    row.alignment = "RIGHT"
    row.label(text=text)


def draw_readings(layout: UILayout, readings: Mapping[str, str | Sequence[str]]) -> None:
    """Computed values, which cannot be edited, by their labels. Vectors come last, beside their labels if they fit."""
    column, share = layout.box().column(align=True), label_share(readings, BOX_MARGIN)
    vectors = {}
    for label, value in readings.items():
        if isinstance(value, str):
            labelled_row(column, label, share=share).label(text=value, translate=False)
        else:
            vectors[label] = value
    widest = max(text_width(text) for texts in ([USUAL_NUMBER], *vectors.values()) for text in texts)
    is_beside = 3 * (widest + CELL_PADDING) <= (panel_width() - BOX_MARGIN) * (1 - share)
    if vectors:
        _draw_cells(labelled_row(column, share=share) if is_beside else column, "XYZ").active = False
    for label, texts in vectors.items():
        if not is_beside:
            draw_hint(column, label)
        _draw_cells(labelled_row(column, label, share=share) if is_beside else column, texts)


def _draw_cells(layout: UILayout, texts: Sequence[str]) -> UILayout:
    cells = layout.split(align=True)
    for text in texts:
        cells.label(text=text, translate=False)
    return cells


def draw_list(layout: UILayout, entries: Iterable[PropertyGroup], field: str, identifier: str, add_label: str) -> None:
    column = layout.column(align=True)
    for index, entry in enumerate(entries):
        row = column.row(align=True)
        row.prop(entry, field, text="")
        remove = row.operator("physics_assets.remove_list_entry", text="", icon="REMOVE")
        remove.list, remove.index = identifier, index
    column.operator("physics_assets.add_list_entry", text=add_label, icon="ADD").list = identifier


class PhysicsTabPanel(PanelMixin):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"
    part = ""
    """The panel shows while the object has this part."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        return obj is not None and (not cls.part or getattr(physics_of(obj), cls.part).enabled)


def draw_switch(layout: UILayout, obj: Object) -> None:
    """With the button that keys it."""
    row = layout.row()
    row.use_property_decorate = True
    row.prop(physics_of(obj), "animated")
