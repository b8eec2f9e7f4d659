"""Blender's images as files and back, whether they lie on disk, are packed, or exist in memory alone."""

import os
import re
import tempfile
from pathlib import Path
from typing import cast

import bpy
import numpy as np
from bpy.types import Image

from ....io.common.companions import UDIM
from ....io.common.file_names import readable
from ....model.report import AssetError
from ....model.visuals import Texture

_TILE_TOKEN = re.compile("<UDIM>|<UVTILE>")
_SUFFIXES = {"JPEG": ".jpg", "OPEN_EXR": ".exr", "TARGA": ".tga", "TARGA_RAW": ".tga", "TIFF": ".tif"}


def load_image(texture: Texture) -> Image:
    """An image from an archive is packed into the .blend, and a missing one keeps its path for Find Missing Files."""
    # A float image starts with the linear color space that such files have.
    is_float = texture.file_name.lower().endswith((".exr", ".hdr"))
    image = bpy.data.images.new(readable(texture.file_name), 1, 1, float_buffer=is_float)
    data = texture.data
    # Blender takes a backslash for a separator on every system, and so would not find this file.
    if texture.path and os.sep != "\\" and "\\" in str(texture.path) and os.access(texture.path, os.R_OK):
        data = texture.path.read_bytes()
    if data:
        image.pack(data=data, data_len=len(data))
    image.filepath_raw = str(texture.path) if texture.path else f"//textures/{texture.file_name}"
    image.source = "FILE"
    return image


def image_files(image: Image) -> tuple[str, dict[str, Texture]]:
    """The image's file name and its file under "", or for a tiled one a name with `UDIM` and each tile by number."""
    name = bpy.path.basename(image.filepath.replace("\\", "/")) or image.name
    if image.source == "TILED":
        return _tiles(image, name)
    if image.source == "GENERATED" or image.is_dirty:
        texture = _from_pixels(image, name)
    elif image.packed_file:
        texture = Texture(name if Path(name).suffix else name + _suffix(image), data=bytes(image.packed_file.data))
    else:
        texture = Texture(name, _path(image))
    return texture.file_name, {"": texture}


def _path(image: Image) -> Path:
    """A `.blend` keeps the separators of the system that saved it."""
    return Path(bpy.path.abspath(bpy.path.native_pathsep(image.filepath), library=image.library))


def _suffix(image: Image) -> str:
    return _SUFFIXES.get(image.file_format, f".{image.file_format.lower()}")


def _from_pixels(image: Image, name: str) -> Texture:
    """Pixels that are in no file yet. Packing encodes them in memory; it is done to a copy, which leaves the image."""
    copy = bpy.data.images.new("Export", *image.size, alpha=True, float_buffer=image.is_float)
    try:
        source, target = (cast("bpy.types.bpy_prop_array[float]", each.pixels) for each in (image, copy))
        pixels = np.ones((len(target) // 4, 4), np.float32)
        given = np.empty(len(source), np.float32)
        source.foreach_get(given)
        pixels[:, : 4 if image.channels == 4 else 3] = given.reshape(len(pixels), -1)
        target.foreach_set(pixels.ravel())
        copy.pack()
        assert copy.packed_file is not None
        suffix = ".exr" if image.is_float else ".png"
        return Texture(name.removesuffix(suffix) + suffix, data=bytes(copy.packed_file.data))
    finally:
        bpy.data.images.remove(copy)


def _tiles(image: Image, name: str) -> tuple[str, dict[str, Texture]]:
    name = _TILE_TOKEN.sub(UDIM, name) if _TILE_TOKEN.search(name) else f"{name}.{UDIM}{_suffix(image)}"
    if image.is_dirty or any(tile.is_generated_tile for tile in image.tiles):
        data = _tiles_in_memory(image, Path(name).suffix)
    else:
        data = {each.tile_number: bytes(each.packed_file.data) for each in image.packed_files if each.packed_file}
    tiles = {}
    for number in sorted(tile.number for tile in image.tiles):
        row, column = divmod(number - 1001, 10)
        path = str(_path(image)).replace(UDIM, str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        tiles[str(number)] = Texture(name.replace(UDIM, str(number)), Path(path), data.get(number))
    return name, tiles


def _tiles_in_memory(image: Image, suffix: str) -> dict[int, bytes]:
    """Scripts reach the pixels of the first tile only, so these go through files."""
    # Saving makes Blender forget that a tile was generated, but a copy of the image would lack what was painted.
    saved = image if image.is_dirty else image.copy()
    try:
        with tempfile.TemporaryDirectory() as folder:
            saved.save(filepath=str(Path(folder, f"tile.{UDIM}{suffix}")), save_copy=True)
            return {int(each.name.split(".")[1]): each.read_bytes() for each in Path(folder).iterdir()}
    except (OSError, RuntimeError) as error:
        raise AssetError(f"{image.name}: its unsaved tiles cannot be written: {str(error).strip()}") from error
    finally:
        if saved != image:
            bpy.data.images.remove(saved)
