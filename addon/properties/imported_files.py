"""The path of an imported file is saved relative to the `.blend`, so that the two can be moved together.

Blender does that for its own paths only.
"""

import contextlib
import os
from pathlib import Path

import bpy
from bpy.types import Text

from ..runtime import state
from .access import import_of


def absolute_path(record: Text) -> str:
    return os.path.normpath(
        bpy.path.abspath(bpy.path.native_pathsep(import_of(record).filepath), library=record.library)
    )


def _records() -> list[Text]:
    own = (each for each in bpy.data.texts if each.is_editable and each.is_property_set("physics_assets"))
    return [each for each in own if import_of(each).filepath]


def _before_save(path: str, *_: object) -> None:
    for record in _records() if path else ():
        # On Windows, there is no relative path to another drive.
        with contextlib.suppress(ValueError):
            import_of(record).filepath = bpy.path.relpath(absolute_path(record), start=str(Path(path).parent))
    state(_Saving).folder = str(Path(path).parent)


def _after_save(*_: object) -> None:
    """A copy may have been saved to another folder than the open file's."""
    for record in _records():
        stored = import_of(record)
        stored.filepath = os.path.normpath(bpy.path.abspath(stored.filepath, start=state(_Saving).folder or None))


class _Saving:
    folder = ""


HANDLERS = {"save_pre": _before_save, "save_post": _after_save, "save_post_fail": _after_save}
