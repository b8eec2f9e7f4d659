"""The record of each USD import, in a text datablock that the imported objects, materials and groups point to.

So it is saved, undone, appended and linked along with them, and goes away with the last of them.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import bpy
from bpy.types import ID, Material, Text

from ....io.common.file_names import readable
from ....io.usd.original import Original
from ....model.report import Report
from ...properties.access import import_of, physics_of, record_of
from ...properties.imported_files import absolute_path
from .fingerprints import ObjectPrints, is_same, material_print

DATA_KEY = "physics_assets_record"
Datablock = TypeVar("Datablock", bound=ID)


def new_record(path: Path) -> Text:
    # Blender's menus do not list a name that starts with a dot.
    record = bpy.data.texts.new(f".{readable(path.name)}")
    record.use_fake_user = False
    record.write("Physics Assets keeps here what it remembers of an imported USD file.\n")
    # A property holds valid text only. The record has the path too, in any spelling.
    if readable(location := str(path.resolve())) == location:
        import_of(record).filepath = location
    return record


def store(record: Text, original: Original) -> None:
    record[DATA_KEY] = original.to_bytes()


def load(record: Text, report: Report) -> Original | None:
    try:
        original = Original.from_bytes(bytes(record[DATA_KEY]))
    except (KeyError, TypeError, ValueError, zlib.error):
        report.warn(record.name, "", "this record of an import is damaged; what only it held is lost")
        return None
    given = [Path(absolute_path(record))] if import_of(record).filepath else []
    places = [*given, original.path]
    original.path = next((each for each in places if each.is_file()), places[0])
    return original


def first_copies(datablocks: Iterable[Datablock], record: Text, names: dict[str, str]) -> dict[Datablock, str]:
    """The datablocks that stand for the file's prims, with their paths. A duplicate has the same path, but is new."""
    by_path: dict[str, list[Datablock]] = defaultdict(list)
    for each in datablocks:
        if record_of(each) == record and (path := physics_of(each).usd.path):
            by_path[path].append(each)
    return {
        min(copies, key=lambda each: (each.name != names.get(path), each.name_full)): path
        for path, copies in by_path.items()
    }


class Edits:
    """Tells what was edited of one import's looks."""

    def __init__(self, record: Text, original: Original, scale: float) -> None:
        self._original = original
        self.materials = first_copies(bpy.data.materials, record, original.material_names)
        self.prints = ObjectPrints(scale, lambda material: self.materials.get(material, material.name_full))

    def is_unedited(self, datablock: bpy.types.Object | Material) -> bool:
        now = material_print(datablock) if isinstance(datablock, Material) else self.prints.of(datablock)
        return is_same(self._original.looks.get(physics_of(datablock).usd.path), now)
