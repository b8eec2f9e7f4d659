"""The rows of a report: a box for each object, with what happened to it."""

import zlib

from bpy.types import UILayout

from ..addon.blender_types import Icon
from ..model.folding import folded_entries, listed, times
from ..model.report import Entry
from .sections import section
from .text import draw_hint, draw_text, sentence

ICONS: dict[str, Icon] = {"dropped": "TRASH", "approximated": "MOD_SMOOTH", "warning": "ERROR"}


def draw_entries(layout: UILayout, entries: list[Entry], most: int) -> None:
    by_subject: dict[str, list[list[Entry]]] = {}
    rows = folded_entries(entries)
    for row in rows[:most]:
        by_subject.setdefault(listed([each.subject for each in row]), []).append(row)
    for subject, own in by_subject.items():
        box = layout.box()
        draw_text(box, subject)
        for row in own:
            entry, column = row[0], box.column(align=True)
            kind, icon = ("Error", "CANCEL") if entry.is_error else (entry.kind.title(), ICONS[entry.kind])
            draw_text(column, f"{kind}: {entry.field}" if entry.field else kind, icon)
            draw_text(column, sentence(entry.message + times([each.message for each in row])), "BLANK1")
            # Blender keeps a sub-panel open or closed by its name, which must be short and the same at each redraw.
            name = f"entries_{zlib.crc32(str(entry).encode(errors='replace'))}"
            if len(row) > 1 and (each_one := section(box, name, "Each One")):
                _draw_each(each_one, row)
    if len(rows) > most:
        draw_hint(layout, f"{len(rows) - most} more are listed in the Info editor")


def _draw_each(layout: UILayout, row: list[Entry]) -> None:
    are_same = len({entry.message for entry in row}) == 1
    for entry in row:
        draw_text(layout, entry.subject if are_same else f"{entry.subject}: {entry.message}.")
