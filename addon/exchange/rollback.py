"""Undoing a failed import."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import ID, ViewLayer

KINDS = (
    "objects", "collections", "meshes", "materials", "images", "actions", "lights", "cameras", "curves",
    "hair_curves", "pointclouds", "volumes", "armatures", "node_groups", "cache_files", "worlds", "scenes",
    "texts",
)  # fmt: skip


def _datablocks() -> set[ID]:
    return {each for kind in KINDS for each in getattr(bpy.data, kind)}


@contextmanager
def all_or_nothing(view_layer: ViewLayer) -> Iterator[None]:
    """If the block raises, remove every datablock that it made, and restore the selection."""
    before = _datablocks()
    objects = view_layer.objects
    active, selected = objects.active, list(objects.selected)
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(list(_datablocks() - before))
        view_layer.update()
        objects.active = active
        for obj in objects:
            obj.select_set(obj in selected)
        raise


@contextmanager
def scratch_data() -> Iterator[None]:
    """Remove every datablock that the block made, whatever happens."""
    before = _datablocks()
    try:
        yield
    finally:
        bpy.data.batch_remove(list(_datablocks() - before))
