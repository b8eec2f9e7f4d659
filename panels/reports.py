"""The rows of a report: a box for each object, with what happened to it."""

from bpy.types import UILayout

from ..addon.blender_types import Icon
from ..model.report import Entry
from .text import draw_hint, draw_text, sentence

ICONS: dict[str, Icon] = {"dropped": "TRASH", "approximated": "MOD_SMOOTH", "warning": "ERROR"}


def draw_entries(layout: UILayout, entries: list[Entry], most: int) -> None:
    by_subject: dict[str, list[Entry]] = {}
    for entry in entries[:most]:
        by_subject.setdefault(entry.subject, []).append(entry)
    for subject, own in by_subject.items():
        box = layout.box()
        draw_text(box, subject)
        for entry in own:
            column = box.column(align=True)
            kind, icon = ("Error", "CANCEL") if entry.is_error else (entry.kind.title(), ICONS[entry.kind])
            draw_text(column, f"{kind}: {entry.field}" if entry.field else kind, icon)
            draw_text(column, sentence(entry.message), "BLANK1")
    if len(entries) > most:
        draw_hint(layout, f"{len(entries) - most} more are listed in the Info editor")
