"""The keys of a modal operator, in the status bar."""

from collections.abc import Mapping
from typing import Any

WIDE_ICONS = ("EVENT_ESC", "EVENT_CTRL")
"""They reach beyond the square that a label gives to an icon."""


def draw_keys(layout: Any, keys: Mapping[str, tuple[str, ...]]) -> None:
    """`keys` has the icons of each action, by its name."""
    for action, icons in keys.items():
        row = layout.row(align=True)
        for icon in icons:
            row.label(icon=icon)
            if icon in WIDE_ICONS:
                row.separator(factor=1.5)
        row.label(text=action)
        layout.separator()


def show_keys(context: Any, keys: Mapping[str, tuple[str, ...]]) -> None:
    """Until `context.workspace.status_text_set(None)`."""
    context.workspace.status_text_set(lambda header, _context: draw_keys(header.layout, keys))
