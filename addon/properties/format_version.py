"""The version of the data that we store in a `.blend`, stamped on each datablock that has physics.

Raise `FORMAT_VERSION`, and migrate in `_on_load`, when a stored property changes its name, meaning or default.
"""

from collections.abc import Iterator

import bpy
from bpy.types import ID

from .access import physics_of

FORMAT_VERSION = 1


def stamp(datablock: ID) -> None:
    stored = physics_of(datablock)
    # Newer data keeps its mark, so that the newer release does not migrate it twice.
    if stored.format_version < FORMAT_VERSION:
        stored.format_version = FORMAT_VERSION


def newer_warning(*datablocks: ID) -> str:
    """A sentence if any of these, or by default anything in the file, was stored by a later release."""
    newest = max((physics_of(each).format_version for each in datablocks or _stored()), default=0)
    if newest <= FORMAT_VERSION:
        return ""
    return (
        f"saved by a newer Physics Assets (format {newest}; this one reads {FORMAT_VERSION}): "
        "settings that it added are kept in the .blend, but not shown, simulated or exported"
    )


def _stored() -> Iterator[ID]:
    for datablocks in (bpy.data.scenes, bpy.data.objects, bpy.data.materials, bpy.data.collections):
        yield from (each for each in datablocks if each.is_property_set("physics_assets"))


def _on_load(*_: object) -> None:
    if warning := newer_warning():
        print(f"warning: {bpy.data.filepath}: {warning}")


HANDLERS = {"load_post": _on_load}
