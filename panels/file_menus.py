"""File > Import and File > Export."""

import bpy

from ..addon.blender_types import Context, Menu
from ..operators.exchange import IMPORT_LABELS, MENU_LABELS


def _draw_import(menu: Menu, _context: Context) -> None:
    for name, label in IMPORT_LABELS.items():
        menu.layout.operator(f"physics_assets.import_{name}", text=label)


def _draw_export(menu: Menu, _context: Context) -> None:
    for name, label in MENU_LABELS.items():
        menu.layout.operator(f"physics_assets.export_{name}", text=label)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_draw_import)
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_draw_import)
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
