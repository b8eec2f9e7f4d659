"""File > Import and File > Export."""

from typing import Any

import bpy

from ..operators.exchange import MENU_LABELS


def _draw_import(menu: Any, _context: Any) -> None:
    for name, label in MENU_LABELS.items():
        menu.layout.operator(f"physics_assets.import_{name}", text=label)


def _draw_export(menu: Any, _context: Any) -> None:
    for name, label in MENU_LABELS.items():
        menu.layout.operator(f"physics_assets.export_{name}", text=label)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_draw_import)
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_draw_import)
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
