"""The keys of a modal operator, in the status bar."""

from collections.abc import Mapping

from bpy.types import UILayout

from ..addon.blender_types import Icon, WindowContext

WIDE_ICONS = ("EVENT_ESC", "EVENT_CTRL")
"""They reach beyond the square that a label gives to an icon."""


def draw_keys(layout: UILayout, keys: Mapping[str, tuple[Icon, ...]]) -> None:
    """`keys` has the icons of each action, by its name."""
    for action, icons in keys.items():
        row = layout.row(align=True)
        for icon in icons:
            row.label(icon=icon)
            if icon in WIDE_ICONS:
                row.separator(factor=1.5)
        row.label(text=action)
        layout.separator()


def show_keys(context: WindowContext, keys: Mapping[str, tuple[Icon, ...]]) -> None:
    """Until `context.workspace.status_text_set(None)`."""
    context.workspace.status_text_set(lambda header, _context: draw_keys(header.layout, keys))
